"""What each kind of scene shows."""

from collections.abc import Sequence

from wmladder.ladder.core.table import Row
from wmladder.scenarios.core.registry import all_scenarios


def scene_summaries(rows: Sequence[Row]) -> dict[str, str]:
    """A sentence for each stratum of a built-in scenario. A user's own is not loaded when a report is made again."""
    built_in = {entry.name: entry.summary for entry in all_scenarios() if entry.built_in}
    return {row.stratum: built_in[row.id.scenario] for row in rows if row.id.scenario in built_in}
