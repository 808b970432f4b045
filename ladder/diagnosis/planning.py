"""Causes that show only in planning, on rung 7."""

from wmladder.ladder.diagnosis.evidence import DYNAMICS, Evidence, Suspect

GOOD_RANKING = 0.5  # rank correlation of predicted and true costs


def exploited(evidence: Evidence) -> Suspect | None:
    """The planner finds plans that work only in the model."""
    flags = evidence.flags(7, "exploited")
    if not flags:
        return None
    return Suspect(
        cause="exploited",
        kind=DYNAMICS,
        title="The planner exploits the model's errors",
        text=flags[0].text,
        next="Add the planner's own episodes to the training data, so that the model sees where they end.",
        seen_on=[7],
        explains=[7],
        shown=evidence.shown(7, "exploitation_gap", scenes=evidence.scenes(7).where(flags[0].subject)),
    )


def misranked_plans(evidence: Evidence) -> Suspect | None:
    """The model cannot tell a good plan from a bad one."""
    correlation = evidence.value(7, "spearman")
    if 7 not in evidence.failing or not correlation < GOOD_RANKING:
        return None
    return Suspect(
        cause="misranked_plans",
        kind=DYNAMICS,
        title="The model cannot tell good plans from bad ones",
        text=f"Its ranking of random plans correlates with the true one at {correlation:.2f}, where 1 is perfect.",
        next="Check that a lower cost means a better plan. If it does, train on random actions as well as an expert's.",
        seen_on=[7],
        explains=[7],
        shown=evidence.shown(7),
    )
