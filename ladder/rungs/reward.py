"""Rung 7 on an outside task, which has a reward in place of a goal. An episode's cost is minus its mean reward."""

from dataclasses import replace

from wmladder.ladder.exchange import COST
from wmladder.ladder.rungs import planning
from wmladder.ladder.rungs.rung import About, Setting, means
from wmladder.ladder.rungs.sheet import MODEL, Sheet
from wmladder.ladder.rungs.thresholds import THRESHOLDS
from wmladder.ladder.rungs.verdict import Condition, Judgement, Suspicion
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


def figures(sheet: Sheet) -> dict[str, Estimate]:
    signed = ("reward", "exploitation_gap", "raw_gap", "search_gain", "action_shift")
    found = {"normalized_score": planning.normalized(sheet, "reward"), **means(sheet, regret="", error="m")}
    found |= {name: mean(sheet.values(name)) for name in signed} | {"spearman": planning.ranking(sheet)}
    theirs, model = sheet.against(MODEL, "reward")
    return found if sheet.source == MODEL else found | {"model_reward_lead": mean(model - theirs)}


def _solved_without_a_model(sheet: Sheet) -> list[str]:
    """Rewards count from zero, or from the worst player's where that is lower."""
    best = sheet.of("true_dynamics").values("reward")
    if len(best) < THRESHOLDS.min_scenes:
        return []
    rewards = {text: sheet.of(name).values("reward").mean() for name, text in WITHOUT_A_MODEL.items()}
    zero = min(0, *rewards.values())
    return [text for text, reward in rewards.items() if reward - zero >= THRESHOLDS.too_easy * (best.mean() - zero)]


def judge(sheet: Sheet, _setting: Setting) -> Judgement:
    easy, read = _solved_without_a_model(sheet), planning.normalized(sheet.of(READ_REWARD), "reward")
    text = f"Nearly as much reward comes from {' and from '.join(easy)} as from planning, so the task earns no pass."
    unread = (
        f"Positions show this reward poorly: read from them, even the true dynamics score {read.value:.2f}. "
        "Give the model a cost method."
    )
    return Judgement(
        conditions=[Condition("normalized score", planning.normalized(sheet, "reward"), THRESHOLDS.normalized_score)],
        passed=planning.PASSED,
        suspicions=[Suspicion("task_too_easy", 0.0, text, against_model=False)] * bool(easy),
        notes=planning.only_ranked(sheet),
        findings=planning.more_search(sheet),
        untestable=text * bool(easy),
        doubt=unread
        * (sheet.track != COST and read.n >= THRESHOLDS.min_scenes and not read.value >= THRESHOLDS.read_reward),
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
