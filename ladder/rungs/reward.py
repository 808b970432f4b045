"""Rung 7 on an outside task, which has a reward in place of a goal. An episode's cost is minus its mean reward."""

from dataclasses import replace

from wmladder.ladder.core.exchange import COST
from wmladder.ladder.core.table import MODEL, ScoreTable
from wmladder.ladder.core.thresholds import THRESHOLDS
from wmladder.ladder.rungs import planning
from wmladder.ladder.rungs.rung import About, Setting, means
from wmladder.ladder.rungs.verdict import Condition, FlagTest, Judgement
from wmladder.ladder.stats.intervals import Estimate, mean

READ_REWARD = "read_reward"  # the true dynamics, with the reward read from their positions as a model's is
WITHOUT_A_MODEL = {"blind_planner": "a blind planner", "random": "random actions", "nothing": "doing nothing"}

ABOUT = About(
    truth="The task's own reward, averaged over 24 frames from one of its own starts, with the model inside a planner "
    "that replans as it goes.",
    baselines="The same planner on true dynamics, on true dynamics with the reward read from positions, and on none; "
    "random actions; and doing nothing. There is no model-free policy.",
    false_positive="If nearly as much is earned without a model, task_too_easy is raised and there is no pass. If "
    "positions do not show the reward, a model without a cost of its own cannot fail.",
    meaning="A pass holds for these short episodes, this planner and this budget. Ranking alone never earns one.",
)


def figures(scores: ScoreTable) -> dict[str, Estimate]:
    signed = ("reward", "exploitation_gap", "raw_gap", "search_gain", "action_shift")
    found = {"normalized_score": planning.normalized(scores, "reward"), **means(scores, regret="", error="m")}
    found |= {name: mean(scores.values(name)) for name in signed} | {"spearman": planning.ranking(scores)}
    theirs, model = scores.against(MODEL, "reward")
    return found if scores.source == MODEL else found | {"model_reward_lead": mean(model - theirs)}


def _solved_without_a_model(scores: ScoreTable) -> list[str]:
    """Rewards count from zero, or from the worst player's where that is lower."""
    best = scores.of("true_dynamics").values("reward")
    if len(best) < THRESHOLDS.min_scenes:
        return []
    rewards = {text: scores.of(name).values("reward").mean() for name, text in WITHOUT_A_MODEL.items()}
    zero = min(0, *rewards.values())
    return [text for text, reward in rewards.items() if reward - zero >= THRESHOLDS.too_easy * (best.mean() - zero)]


def judge(scores: ScoreTable, _setting: Setting) -> Judgement:
    easy, read = _solved_without_a_model(scores), planning.normalized(scores.of(READ_REWARD), "reward")
    text = f"Nearly as much reward comes from {' and from '.join(easy)} as from planning, so the task earns no pass."
    unread = (
        f"Positions show this reward poorly: read from them, even the true dynamics score {read.value:.2f}. "
        "Give the model a cost method."
    )
    return Judgement(
        conditions=[Condition("normalized score", planning.normalized(scores, "reward"), THRESHOLDS.normalized_score)],
        passed=planning.PASSED,
        flag_tests=[FlagTest("task_too_easy", 0.0, text, against_model=False)] * bool(easy),
        notes=planning.only_ranked(scores),
        findings=planning.more_search(scores),
        untestable=text * bool(easy),
        doubt=unread
        * (scores.track != COST and read.n >= THRESHOLDS.min_scenes and not read.value >= THRESHOLDS.read_reward),
    )


RUNG = replace(
    planning.RUNG,
    about=ABOUT,
    figures=figures,
    judge=judge,
    headline=("reward", "normalized_score", "spearman"),
    rank_unit="",
    also_shown=("exploitation_gap", "model_reward_lead"),
    baselines=("true_dynamics", READ_REWARD, *WITHOUT_A_MODEL),
)
