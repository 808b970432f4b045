"""The line that says what a run was scored on."""

from wmladder.ladder.core.wording import counted
from wmladder.ladder.results.records import Conditions


def run_line(conditions: Conditions) -> str:
    """Such as `Suite quick-v2 on the tabletop, 32 scenes of each kind, 128 px, seed 0.`"""
    shared = conditions.shared
    place = shared.world_details.get("task", f"the {shared.world}")
    scenes = f"{counted(shared.scenes, 'scene')} of each kind"
    if conditions.again.scenarios and "task" not in shared.world_details:
        scenes = f"{counted(shared.scenes, 'scene')} of each chosen scenario"
    return f"Suite {shared.suite} on {place}, {scenes}, {shared.size_text} px, seed {shared.seed}."
