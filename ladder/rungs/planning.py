"""Rung 7: decisions. Its closed loop is in `ladder.planning`; here its episodes are measured and judged."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.ladder.core.exchange import UNITLESS
from wmladder.ladder.core.table import Measures, ScoreTable
from wmladder.ladder.core.thresholds import THRESHOLDS, Thresholds
from wmladder.ladder.core.wording import counted, length_text
from wmladder.ladder.rungs import sentences
from wmladder.ladder.rungs.outcomes import MODEL_FREE, OUTCOMES, READ_REWARD, Outcome
from wmladder.ladder.rungs.rung import Rung, Setting
from wmladder.ladder.rungs.unreadable import unreadable_flag
from wmladder.ladder.rungs.verdict import Condition, FlagTest, Judgement
from wmladder.ladder.stats.intervals import mean, paired_difference
from wmladder.ladder.stats.significance import mean_above


def measure_ranking(predicted: Floats, real: Floats, *, tie: float, same_unit: bool) -> Measures:
    """How well predicted costs [N] rank one scene's random plans.

    Real costs, and predicted ones that have the same unit, count as equal within `tie`.
    """
    guessed = _levels(predicted, tie) if same_unit else predicted
    levels = _levels(real, tie)
    measures: Measures = {"regret": float(real[guessed == guessed.min()].mean() - real.min())}
    if np.ptp(levels):
        measures["spearman"] = float(np.corrcoef(_ranks(guessed), _ranks(levels))[0, 1]) if np.ptp(guessed) else 0.0
    return measures


def _levels(costs: Floats, tie: float) -> Floats:
    """Costs in whole steps of `tie` from their median, where the many plans that touch nothing lie."""
    return np.asarray(np.round((costs - np.median(costs)) / tie))


def _ranks(values: Floats) -> Floats:
    """Ranks, in which ties share their mean. SciPy's would cost every worker half a second to import."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((counts.cumsum() - counts / 2)[which])


def measure_gap(chosen: float, again: Floats, real: float, others: Floats, others_real: Floats) -> Measures:
    """How much worse a chosen plan really is than the model foresaw.

    Args:
        chosen: The predicted cost at which the plan was chosen.
        again: Its predicted costs under fresh seeds.
        real: Its cost in the simulator.
        others: The predicted costs of random plans, whose own gap is subtracted.
        others_real: Their costs in the simulator.
    """
    return {
        "predicted_cost": float(again.mean()),
        "replayed_cost": real,
        "raw_gap": real - float(chosen),
        "exploitation_gap": real - float(again.mean()) - float((others_real - others).mean()),
    }


def measure_false_success(predicted: Floats, real: Floats, radius: float, failing: float) -> Measures:
    """Of the plans whose real cost [N] is `failing` or more, the share whose predicted cost [N] is within `radius`."""
    failed = real >= failing
    if not failed.any():
        return {}
    return {"false_success": float((predicted[failed] < radius).mean())}


def _conditions(outcome: Outcome, name: str, task: ScoreTable, thresholds: Thresholds) -> Iterator[Condition]:
    where = f" on {name}" if outcome.names_tasks else ""
    score = outcome.normalized(task)
    words = sentences.planning(score, name if outcome.names_tasks else "")
    yield Condition(f"normalized score{where}", score, above=thresholds.normalized_score, words=words)
    if len(task.of(MODEL_FREE).values("success")):
        lead = paired_difference(*task.against(MODEL_FREE, "success"))
        words = sentences.against_policy(words.scenes)
        least = -thresholds.policy_margin
        yield Condition(f"success beyond the model-free policy's{where}", lead, above=least, words=words)


def _flag_tests(outcome: Outcome, name: str, task: ScoreTable, thresholds: Thresholds) -> Iterator[FlagTest]:
    too_easy = outcome.too_easy(name, task)
    gaps = task.values("exploitation_gap")
    if too_easy:
        yield FlagTest("task_too_easy", 0.0, too_easy, name if outcome.names_tasks else "", against_model=False)
    elif outcome.unit == "m" and len(gaps) >= thresholds.min_scenes:  # the flag's bound is a length
        text = (
            f"In {name} scenes, the planner exploits the model's errors: its plans end {length_text(gaps.mean())} "
            "further from the goal than the model predicts."
        )
        yield FlagTest("exploited", mean_above(gaps, thresholds.exploited_gap), text, name)


def _only_ranked_notes(scores: ScoreTable) -> list[str]:
    count = len(scores) - len(scores.values("cost"))
    if not count:
        return []
    return [f"Plans were only ranked in {counted(count, 'scene')}, and ranking alone earns no pass."]


def _more_search(scores: ScoreTable) -> dict[str, str]:
    """Whether the planner's later rounds helped in reality."""
    gain = mean(scores.values("search_gain"))
    if not gain.n:
        return {}
    if gain.low > 0:
        return {"more_search": "helps"}
    if gain.high < 0:
        return {"more_search": "hurts"}
    return {"more_search": "unclear"}


def _unreadable_reward(outcome: Outcome, scores: ScoreTable, thresholds: Thresholds) -> str:
    """Why a failure could be the harness's: where a reward is read from positions, those may not show it."""
    read = outcome.normalized(scores.of(READ_REWARD))
    reward_is_readable = read.value >= thresholds.read_reward  # False for NaN
    if scores.track in UNITLESS or read.n < thresholds.min_scenes or reward_is_readable:
        return ""
    return (
        f"Positions show this reward poorly: with the reward estimated from them, even the simulator scores "
        f"{read.value:.2f}, where 1 is planning with the true reward. Give the model a cost method."
    )


def judge(outcome: Outcome, scores: ScoreTable, setting: Setting) -> Judgement:
    thresholds = setting.thresholds
    judged = outcome.nontrivial_tasks(scores, setting)
    conditions: list[Condition] = []
    for name, task in judged.by_stratum().items():
        conditions += _conditions(outcome, name, task, thresholds)
    flag_tests: list[FlagTest] = []
    for name, task in scores.by_stratum().items():
        flag_tests += _flag_tests(outcome, name, task, thresholds)
    return Judgement(
        conditions=conditions,
        passed="The planner does more than half as well with this model as with the simulator.",
        flag_tests=flag_tests,
        notes=_only_ranked_notes(scores),
        findings=_more_search(judged),
        untestable=outcome.untestable(judged),
        doubt=_unreadable_reward(outcome, scores, thresholds),
        unreadable=unreadable_flag(judged.by_stratum()),
        on_readable_frames=False,
    )


def rung_for(objective: str) -> Rung:
    """Rung 7 for episodes that have a goal, or a reward."""
    outcome = OUTCOMES[objective]
    return Rung(
        number=7,
        title="Planning",
        about=outcome.about,
        requests=lambda _outline, _setting: [],
        measure=lambda _trial: {},
        figures=outcome.figures,
        judge=partial(judge, outcome),
        headline=(outcome.metric, "normalized_score", "spearman"),
        rank_by="cost",
        rank_unit=outcome.unit,
        also_shown=outcome.also_shown,
        baselines=outcome.players,
        overall=outcome.nontrivial_tasks,
        needs_actions=True,
        closed_loop=True,
        max_floor=THRESHOLDS.fine_floor,
    )
