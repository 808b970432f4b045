"""Format 1 of a frozen case: one npz, with its truth and frames under each branch's name, and a record of the rest."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from wmladder.envs.core.arrays import Array
from wmladder.envs.core.codec import Record, pick, unpick
from wmladder.envs.core.goal import CarefulGoal, Goal, SceneGoal
from wmladder.envs.core.kinds import decode_scene, encode_scene, kind_of
from wmladder.envs.core.renderer import Footage
from wmladder.envs.core.world import Snapshot
from wmladder.scenarios.core.case import Branch, Case, Change
from wmladder.scenarios.core.ids import CaseId
from wmladder.scenarios.core.tags import Event, decode_tags, encode_tags
from wmladder.scenarios.store.archive import as_dict, from_steps, read_archive, to_steps, write_archive

CHANGE_KEYS = ("kind", "evidence", "values", "null")
EVENT_KEYS = ("direction", "offset")
GOAL_KEYS: dict[type[Goal], tuple[str, ...]] = {
    SceneGoal: ("places", "state"),
    CarefulGoal: ("spared", "spared_position", "slack"),
}  # beside a Goal's
PARTS = ("past", "future")  # of a branch; each begins the names of its trajectory's arrays


def write_case(path: Path, case: Case, footage: Mapping[str, Footage]) -> None:
    """Store a case with each branch's frames, of the past and the first future."""
    with write_archive(path) as add:
        for key, value in case_arrays(case, footage).items():
            add(key, value)


def case_arrays(case: Case, footage: Mapping[str, Footage] | None = None) -> dict[str, Any]:
    """All that is stored of a case, by name."""
    arrays: dict[str, Any] = {}
    for name, branch in case.branches.items():
        own = _branch_arrays(branch) | (footage_arrays(footage[name]) if footage else {})
        arrays |= {f"{name}/{key}": array for key, array in own.items()}
    return arrays | {"case": _encode_case(case)}


def footage_arrays(footage: Footage) -> dict[str, Array]:
    return {"frame_steps": to_steps(footage.frames), "visible": footage.visible, "hidden": footage.hidden}


def footage_of(arrays: Mapping[str, Array], prefix: str = "") -> Footage:
    steps, visible, hidden = (arrays[f"{prefix}{key}"] for key in ("frame_steps", "visible", "hidden"))
    return Footage(from_steps(steps), visible, hidden)


def read_case(path: Path) -> tuple[Case, dict[str, Footage]]:
    """A case, and each branch's frames as they were drawn when it was stored."""
    with read_archive(path) as archive:
        arrays = dict(archive)
        case = case_of(arrays)
        return case, {name: footage_of(arrays, f"{name}/") for name in case.branches}


def case_of(arrays: Mapping[str, Array]) -> Case:
    record = as_dict(arrays["case"])
    entries = record["branches"].items()
    return _decode_case(
        record, {name: _decode_branch(entry, arrays_under(arrays, f"{name}/")) for name, entry in entries}
    )


def arrays_under(arrays: Mapping[str, Array], prefix: str) -> dict[str, Array]:
    """The arrays whose names begin with a prefix, by the rest of their names."""
    return {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}


def _branch_arrays(branch: Branch) -> dict[str, Array]:
    codec = kind_of(branch.scene).codec
    arrays = {"actions": branch.actions, "state": branch.snapshot.state}
    for part, runs in zip(PARTS, (branch.past[None], branch.future), strict=True):
        for key, array in codec.encode_trajectory(branch.scene, runs).items():
            arrays[f"{part}_{key}"] = array
    return arrays


def _decode_branch(record: Mapping[str, Any], arrays: Mapping[str, Array]) -> Branch:
    scene = decode_scene(record["scene"])
    codec = kind_of(scene).codec
    past, future = (codec.decode_trajectory(scene, arrays_under(arrays, f"{part}_")) for part in PARTS)
    snapshot = Snapshot(arrays["state"], record["frame"], record["seed"])
    return Branch(scene, arrays["actions"], past[0], future, snapshot)


def _encode_case(case: Case) -> Record:
    branches = {}
    for name, branch in case.branches.items():
        snapshot = branch.snapshot
        branches[name] = {"scene": encode_scene(branch.scene), "frame": snapshot.frame, "seed": snapshot.seed}
    return {
        "branches": branches,
        "subject": case.subject,
        "change": case.change and pick(case.change, CHANGE_KEYS),
        "events": [pick(event, EVENT_KEYS) for event in case.events],
        "task": case.goal and _encode_goal(case.goal),
        "cued": case.cued,
        "id": [case.id.scenario, case.id.index, case.id.seed, case.id.split],
        "rung": case.rung,
        "stratum": case.stratum,
        "rejected": case.rejected,
        **encode_tags(case.tags, case.stratum, case.rung),
    }


def _decode_case(record: Mapping[str, Any], branches: Mapping[str, Branch]) -> Case:
    scenario, index, seed, split = record["id"]
    return Case(
        branches=branches,
        change=record["change"] and Change(**unpick(record["change"], CHANGE_KEYS)),
        events=tuple(Event(**unpick(event, EVENT_KEYS)) for event in record["events"]),
        goal=record["task"] and _decode_goal(record["task"]),
        id=CaseId(scenario, index, seed, split),
        tags=decode_tags(record, record["stratum"], record["rung"]),
        **unpick(record, ("subject", "cued", "rung", "stratum", "rejected")),
    )


def _encode_goal(goal: Goal) -> Record:
    record = {"body": goal.body, "goal": goal.position, "radius": goal.radius, "steps": goal.steps}
    return record | pick(goal, GOAL_KEYS.get(type(goal), ()))


def _decode_goal(record: Mapping[str, Any]) -> Goal:
    fields = (record["body"], tuple(record["goal"]), record["radius"], record["steps"])
    for kind, keys in GOAL_KEYS.items():
        if keys[0] in record:
            return kind(*fields, **unpick(record, keys))
    return Goal(*fields)
