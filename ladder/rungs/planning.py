"""Rung 7: decisions. Its closed loop is in `ladder.planning`; here its episodes are measured and judged."""

from collections.abc import Iterator

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.ladder.core.table import MODEL, Measures, ScoreTable
from wmladder.ladder.core.thresholds import THRESHOLDS
from wmladder.ladder.core.wording import counted
from wmladder.ladder.rungs.rung import About, Rung, Setting, means
from wmladder.ladder.rungs.verdict import Condition, FlagTest, Judgement
from wmladder.ladder.stats.intervals import Estimate, mean, paired_difference, share, signed_ratio
from wmladder.ladder.stats.significance import mcnemar, mean_above

BASELINES = ("true_dynamics", "model_free", "scripted", "blind_planner", "random", "nothing")
WITHOUT_A_MODEL = {
    "model_free": "the model-free policy",
    "blind_planner": "a blind planner",
    "random": "random actions",
}

CONTROL = "reach"  # the task that is meant to be too easy, even where too few episodes are played to show it
PASSED = "The planner does more than half as well with this model as with the true dynamics."

ABOUT = About(
    truth="Success and cost in the simulator, with the model inside a planner that replans as it goes. One body "
    "must be on a mark when time is up.",
    baselines="The same planner on true dynamics and on none, a model-free policy trained for a million steps, a "
    "scripted policy, random actions, and doing nothing.",
    false_positive="A task that is solved without a model raises task_too_easy, and earns no pass. A planner that "
    "picks plans for the model's errors raises exploited.",
    meaning="A pass holds for these tasks, this planner and this budget. Ranking alone never earns one.",
)


def measure_ranking(predicted: Floats, real: Floats, *, tie: float, same_unit: bool) -> Measures:
    """Within one scene, on the same random candidates. Real costs, and those in their unit, are equal within `tie`."""
    guessed, levels = _levels(predicted, tie) if same_unit else predicted, _levels(real, tie)
    measures: Measures = {"regret": float(real[guessed == guessed.min()].mean() - real.min())}
    if np.ptp(levels):
        measures["spearman"] = float(np.corrcoef(_ranks(guessed), _ranks(levels))[0, 1]) if np.ptp(guessed) else 0.0
    return measures


def _levels(costs: Floats, tie: float) -> Floats:
    """Centred on the median, where the many plans that touch nothing lie."""
    return np.asarray(np.round((costs - np.median(costs)) / tie))


def _ranks(values: Floats) -> Floats:
    """Ties share their mean rank. SciPy's would cost every worker half a second to import."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((counts.cumsum() - counts / 2)[which])


def measure_gap(chosen: float, again: Floats, real: float, others: Floats, others_real: Floats) -> Measures:
    """Predicted less real return, for a plan that was `chosen` at one cost and scored `again` with fresh seeds."""
    return {
        "predicted_cost": float(again.mean()),
        "replayed_cost": real,
        "raw_gap": real - float(chosen),
        "exploitation_gap": real - float(again.mean()) - float((others_real - others).mean()),
    }


def normalized(scores: ScoreTable, metric: str = "success") -> Estimate:
    own, random = scores.against("random", metric)
    return signed_ratio(own - random, scores.against("true_dynamics", metric)[1] - random)


def ranking(scores: ScoreTable) -> Estimate:
    return mean(scores.values("spearman")).within(-1, 1)


def _success(scores: ScoreTable) -> Estimate:
    return share(int(scores.values("success").sum()), len(scores.values("success")))


def figures(scores: ScoreTable) -> dict[str, Estimate]:
    signed = {"exploitation_gap": "m", "raw_gap": "m", "search_gain": "m", "action_shift": ""}
    found = {
        "success": _success(scores),
        "normalized_score": normalized(scores),
        **means(scores, cost="m", regret="m"),
        "spearman": ranking(scores),
        **{name: mean(scores.values(name), unit) for name, unit in signed.items()},
    }
    if scores.source == MODEL:
        return found | {"random_success": _success(scores.of("random"))}
    (theirs, model), costs = scores.against(MODEL, "success"), scores.against(MODEL, "cost")
    p = mcnemar(int((model > theirs).sum()), int((model < theirs).sum()))
    return found | {
        "model_success_lead": paired_difference(model, theirs),
        "mcnemar_p": Estimate(p, -np.inf, np.inf, len(model)),
        "model_cost_lead": mean(costs[0] - costs[1], "m"),
    }


def _solved_without_a_model(task: ScoreTable) -> list[str]:
    best = _success(task.of("true_dynamics"))
    shares = {name: normalized(task.of(name)).value for name in WITHOUT_A_MODEL}
    shares["random"] = _success(task.of("random")).value / best.value if best.value else 0.0  # else zero by definition
    easy = [WITHOUT_A_MODEL[name] for name, score in shares.items() if score >= THRESHOLDS.too_easy]
    return easy if best.n >= THRESHOLDS.min_scenes else []


def telling(scores: ScoreTable, _setting: Setting) -> ScoreTable:
    """The tasks that are not too easy."""
    return scores.where(
        *(name for name in scores.strata if name != CONTROL and not _solved_without_a_model(scores.where(name)))
    )


def _conditions(name: str, task: ScoreTable) -> Iterator[Condition]:
    yield Condition(f"normalized score on {name}", normalized(task), above=THRESHOLDS.normalized_score)
    if len(task.of("model_free").values("success")):
        lead = paired_difference(*task.against("model_free", "success"))
        yield Condition(f"success beyond the model-free policy's on {name}", lead, above=-THRESHOLDS.policy_margin)


def _flag_tests(name: str, task: ScoreTable) -> Iterator[FlagTest]:
    if easy := _solved_without_a_model(task):
        text = f"The {name} task is solved by {' and by '.join(easy)}, so it earns no pass."
        yield FlagTest("task_too_easy", 0.0, text, name, against_model=False)
    elif len(gaps := task.values("exploitation_gap")) >= THRESHOLDS.min_scenes:
        text = f"On {name}, chosen plans end {gaps.mean():.2f} m further from the goal than the model foresees."
        yield FlagTest("exploited", mean_above(gaps, THRESHOLDS.exploited_gap), text, name)


def only_ranked(scores: ScoreTable) -> list[str]:
    count = len(scores) - len(scores.values("cost"))
    return [f"Plans were only ranked in {counted(count, 'scene')}, and ranking alone earns no pass."] * bool(count)


def more_search(scores: ScoreTable) -> dict[str, str]:
    gain = mean(scores.values("search_gain"))
    return {"more_search": "helps" if gain.low > 0 else "hurts" if gain.high < 0 else "unclear"} if gain.n else {}


def judge(scores: ScoreTable, setting: Setting) -> Judgement:
    tasks = telling(scores, setting)
    return Judgement(
        conditions=[condition for name in tasks.strata for condition in _conditions(name, tasks.where(name))],
        passed=PASSED,
        flag_tests=[test for name in scores.strata for test in _flag_tests(name, scores.where(name))],
        notes=only_ranked(scores),
        findings=more_search(tasks),
        untestable="" if len(tasks) else "Every task is solved without a model.",
    )


RUNG = Rung(
    number=7,
    title="Planning",
    about=ABOUT,
    requests=lambda _case, _setting: [],
    measure=lambda _trial: {},
    figures=figures,
    judge=judge,
    headline=("success", "normalized_score", "spearman"),
    rank_by="cost",
    also_shown=("cost", "exploitation_gap", "model_cost_lead"),
    baselines=BASELINES,
    overall=telling,
    needs_actions=True,
    closed_loop=True,
    max_floor=THRESHOLDS.fine_floor,
)
