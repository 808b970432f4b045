"""Each rung's plots."""

from functools import partial

from wmladder.ladder.report.plots import chance, decisions, errors
from wmladder.ladder.report.plots.plot import Plot
from wmladder.scenarios.core.tags import BEYOND

ON_THE_LINE = "Only readable frames count. A perfect response lies on the line."


def _per_scene(metric: str) -> Plot:
    return Plot("scenes", "One dot a scene; the bar is the mean.", errors.per_scene, metric)


PLOTS = {
    1: (_per_scene("error"),),
    2: (
        Plot(
            "horizon",
            f"Error against horizon. Faint lines are the model's first {errors.MAX_CURVES} scenes.",
            errors.horizon,
            "error",
        ),
        _per_scene("late_error"),
    ),
    3: (
        Plot(
            "visibility",
            "Error by visibility. Pixels cannot be scored in the shaded span.",
            errors.visibility,
            "phase_curve",
        ),
        _per_scene("reappearance_error"),
    ),
    4: (
        Plot("response", f"One mark a scene and group. {ON_THE_LINE}", errors.response_by_group, "real"),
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
        Plot("fan", "The model's samples over the true runs, in the median scene.", chance.fan, "energy_score"),
        Plot("ranks", "Rank histogram. Level is calibrated; high ends mean too little spread.", chance.ranks, "rank"),
        Plot(
            "reliability", "Declared events, beside a perfect model with as many samples.", chance.reliability, "rank"
        ),
        _per_scene("energy_score"),
    ),
    7: (
        Plot("success", "Success in closed loop, with Wilson intervals.", decisions.success, "success"),
        Plot("reward", "One dot an episode; the bar is the mean.", decisions.rewards, "reward"),
        Plot("ranking", "How well the model ranks random plans. One mark a scene.", decisions.ranking, "spearman"),
        Plot(
            "returns",
            "Each first plan, replayed. Below the line, it did worse than the model foresaw.",
            decisions.returns,
            "predicted_cost",
        ),
        Plot("policy", "How the model-free policy learned, with exploration noise.", decisions.learning, "success"),
    ),
}
