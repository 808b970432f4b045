"""Each rung's plots."""

from functools import partial

from wmladder.ladder.report.plots import chance, decisions, errors
from wmladder.ladder.report.plots.plot import Plot
from wmladder.ladder.rungs.outcomes import MODEL_FREE
from wmladder.scenarios.core.tags import BEYOND

ON_THE_LINE = (
    "A response is how far apart the two branches take a body. A perfect prediction lies on the diagonal, and one "
    "that ignores the difference on the dotted line. Only readable frames count."
)


def _per_scene(metric: str) -> Plot:
    return Plot("scenes", "One dot for each scene; the bar is the mean. Lower is better.", errors.per_scene, metric)


PLOTS = {
    1: (_per_scene("error"),),
    2: (
        Plot(
            "horizon",
            f"Position error over time; lower is better. Faint lines are up to {errors.MAX_CURVES} single scenes.",
            errors.horizon,
            "error",
        ),
        _per_scene("late_error"),
    ),
    3: (
        Plot(
            "visibility",
            "Position error of the body that hides; lower is better. Frames cannot show it in the shaded span.",
            errors.visibility,
            "phase_curve",
        ),
        _per_scene("reappearance_error"),
    ),
    4: (
        Plot(
            "response", f"One mark for each scene and group of bodies. {ON_THE_LINE}", errors.response_by_group, "real"
        ),
        _per_scene("scene_response_error"),
    ),
    5: (
        Plot(
            "response",
            f"Changes within the training range. {ON_THE_LINE}",
            partial(errors.response_by_change, beyond=False),
            "real",
        ),
        Plot(
            "transfer",
            f"Changes beyond the training range. {ON_THE_LINE}",
            partial(errors.response_by_change, beyond=True),
            "real",
            BEYOND,
        ),
        _per_scene("scene_response_error"),
    ),
    6: (
        Plot(
            "fan", "The model's samples over the true futures, in one of the scenes above.", chance.fan, "energy_score"
        ),
        Plot(
            "ranks",
            "Where the true outcome falls among the samples. Level bars are best; high ends mean too little spread.",
            chance.ranks,
            "rank",
        ),
        Plot(
            "reliability",
            "How often outcomes happen, against their predicted probability. The diagonal is best.",
            chance.reliability,
            "rank",
        ),
        _per_scene("energy_score"),
    ),
    7: (
        Plot("success", "Episodes solved, with 95% intervals. Higher is better.", decisions.success, "success"),
        Plot("reward", "One dot for each episode; the bar is the mean. Higher is better.", decisions.rewards, "reward"),
        Plot(
            "ranking",
            "How well the model ranks random plans, in each scene. 1 is best, and 0 is chance.",
            decisions.ranking,
            "spearman",
        ),
        Plot(
            "returns",
            "The return (minus the cost) of each first plan. Below the line, it did worse than the model predicted.",
            decisions.returns,
            "predicted_cost",
        ),
        Plot(
            "policy",
            "How the model-free policy, a baseline, learned. Higher is better.",
            decisions.learning,
            "success",
            baseline=MODEL_FREE,
        ),
    ),
}
