"""The metrics of rung 7."""

from wmladder.ladder.report.glossary.meaning import (
    CORRELATION,
    HIGHER,
    LOWER,
    METRES,
    NEAR_ZERO,
    NEITHER,
    SHARE,
    Meaning,
)

REWARD = "reward per frame"
PLANNING_SCALE = "0 is random actions, and 1 is planning with the simulator."


def metrics(cost_unit: str) -> dict[str, Meaning]:
    """For a task whose cost is in metres from a goal, or else in reward."""
    cost = "The distance from the goal when time is up." if cost_unit == METRES else "Minus the episode's mean reward."
    return {
        "success": Meaning(SHARE, HIGHER, "The episodes that end at the goal."),
        "random_success": Meaning(SHARE, NEITHER, "The episodes that random actions solve."),
        "reward": Meaning(REWARD, HIGHER, "The task's own reward, averaged over an episode."),
        "cost": Meaning(cost_unit, LOWER, cost),
        "normalized_score": Meaning("score", HIGHER, f"Success or reward, rescaled: {PLANNING_SCALE}"),
        "progress": Meaning("score", HIGHER, f"The distance gained towards the goal, rescaled: {PLANNING_SCALE}"),
        "spearman": Meaning(CORRELATION, HIGHER, "How well predicted costs rank random plans by their real costs."),
        "player_ranking": Meaning(CORRELATION, HIGHER, "How well the model ranks the baselines, given their actions."),
        "regret": Meaning(cost_unit, LOWER, "How much worse the model's favourite random plan is than the best one."),
        "false_success": Meaning(SHARE, LOWER, "The failing plans that the model predicts to succeed."),
        "raw_gap": Meaning(
            cost_unit, NEAR_ZERO, "How much worse the chosen plan really does than the model predicted."
        ),
        "exploitation_gap": Meaning(
            cost_unit,
            LOWER,
            "How much more the model overrates the chosen plan than random ones. Above 0, its errors are exploited.",
        ),
        "search_gain": Meaning(cost_unit, HIGHER, "How much the planner's later rounds really improve its first plan."),
        "action_shift": Meaning("energy distance", NEITHER, "How unlike the training actions the played ones are."),
        "model_success_lead": Meaning("share, -1 to 1", HIGHER, "The model's success minus that of this column."),
        "model_cost_lead": Meaning(cost_unit, HIGHER, "How much nearer the goal the model ends than this column."),
        "model_reward_lead": Meaning(REWARD, HIGHER, "The model's reward minus that of this column."),
        "mcnemar_p": Meaning(
            "p-value", "lower is stronger evidence", "McNemar's test of whether this column's success is the model's."
        ),
        "unreadable": Meaning(SHARE, LOWER, "The random plans in whose prediction a body that counts is not found."),
    }
