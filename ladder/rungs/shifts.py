"""What rungs 1 and 2 say of shifted scenes, in which one thing differs from all of training."""

from collections.abc import Callable

from wmladder.ladder.core.table import ScoreTable
from wmladder.ladder.core.wording import format_numbers
from wmladder.ladder.stats.intervals import Estimate
from wmladder.scenarios.core.tags import SHIFTED


def note(scores: ScoreTable, judged: ScoreTable, skill: Callable[[ScoreTable], Estimate]) -> str:
    """A sentence that sets the skill under each shift beside that in the judged scenes."""
    shifted = scores.with_role(SHIFTED).by_stratum()
    if not shifted:
        return "No scene has looks, a camera or objects that training lacks, so the verdict says nothing of those."
    parts = []
    for stratum, scenes in shifted.items():
        value, _ = format_numbers(skill(scenes))
        parts.append(f"{value} ({scores.group_of(stratum)})")
    usual, _ = format_numbers(skill(judged))
    return (
        f"On readable frames, skill is {usual} in the judged scenes. Other scenes differ from training in one thing, "
        f"and are not judged. There it is {', '.join(parts)}."
    )
