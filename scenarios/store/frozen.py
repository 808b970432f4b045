"""A frozen suite: each case's truth and frames, in a file of its own."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from wmladder.envs.core.goal import Task
from wmladder.envs.core.kinds import renderer_of
from wmladder.envs.render import Footage
from wmladder.envs.tabletop.scene import with_tuples
from wmladder.envs.tabletop.world import Motion, Snapshot
from wmladder.envs.tasks.scene import OutsideScene, read_scene
from wmladder.scenarios.core.case import Branch, Case, CaseId, Change, Event
from wmladder.scenarios.core.registry import make_case
from wmladder.scenarios.runtime.resources import bytes_in, require_disk_by_sample
from wmladder.scenarios.runtime.workers import Workers
from wmladder.scenarios.store.archive import as_dict, from_steps, read_archive, to_steps, write_archive
from wmladder.scenarios.store.manifest import MANIFEST, STARTED, SUITE, pace, seal, writing

MOST_FRAMES = 112  # of a case
SAMPLE_CASES = 12  # from which a suite's size is estimated


def case_file(case_id: CaseId) -> str:
    return f"cases/{case_id.scenario}/{case_id.index}.npz"


def freeze(
    folder: Path,
    settings: Mapping[str, Any],
    ids: Sequence[CaseId],
    outside: OutsideScene | None,
    workers: Workers,
    advance: Callable[[int], None],
) -> None:
    if not (folder / MANIFEST).exists():
        most, estimate = len(ids) * MOST_FRAMES * 3 * settings["size"] ** 2, partial(_bytes, settings["size"], ids)
        require_disk_by_sample(folder, most, estimate, "Ask for fewer scenes or a smaller size.")
    with writing(folder, SUITE, settings) as work_left:
        if work_left:
            workers.share(folder / STARTED)
            for _ in workers.map(partial(_write_case, folder, settings["size"]), ids):
                advance(1)
            seal(folder, SUITE, settings, map(case_file, ids), **pace(outside))


def _bytes(size: int, ids: Sequence[CaseId], scratch: Path) -> float:
    for case_id in (sample := ids[:: max(len(ids) // SAMPLE_CASES, 1)]):
        _write_case(scratch, size, case_id)
    return bytes_in(scratch) / len(sample) * len(ids)


def _write_case(folder: Path, size: int, case_id: CaseId) -> None:
    if (folder / case_file(case_id)).exists():
        return
    case = make_case(case_id)
    with write_archive(folder / case_file(case_id)) as add:
        branches = {}
        for name, branch in case.branches.items():
            snapshot, footage = branch.snapshot, renderer_of(branch.scene, size).film(branch.poses)
            branches[name] = {"scene": branch.scene.to_dict(), "frame": snapshot.frame, "seed": snapshot.seed}
            arrays = {
                "actions": branch.actions,
                "state": snapshot.state,
                **{f"past_{key}": value for key, value in vars(branch.past).items()},
                **{f"future_{key}": value for key, value in vars(branch.future).items()},
                "frame_steps": to_steps(footage.frames),
                "visible": footage.visible,
                "hidden": footage.hidden,
            }
            for key, value in arrays.items():
                add(f"{name}/{key}", value)
        parts = {
            "change": case.change and asdict(case.change),
            "events": [asdict(event) for event in case.events],
            "task": case.task and asdict(case.task),
        }
        add("case", vars(case) | parts | {"branches": branches})


def read_case(folder: Path, case_id: CaseId) -> tuple[Case, dict[str, Footage]]:
    """A case, and each branch's frames as they were drawn when the suite was frozen."""
    with read_archive(folder / case_file(case_id)) as archive:
        data, branches, footage = as_dict(archive["case"]), {}, {}
        for name, entry in data["branches"].items():
            past, future = (
                Motion(archive[f"{name}/{part}_poses"], archive[f"{name}/{part}_velocities"])
                for part in ("past", "future")
            )
            snapshot = Snapshot(archive[f"{name}/state"], entry["frame"], entry["seed"])
            branches[name] = Branch(read_scene(entry["scene"]), archive[f"{name}/actions"], past, future, snapshot)
            frames = from_steps(archive[f"{name}/frame_steps"])
            footage[name] = Footage(frames, archive[f"{name}/visible"], archive[f"{name}/hidden"])
    parts: dict[str, Any] = {
        "branches": branches,
        "id": CaseId(*data["id"]),
        "change": data["change"] and Change(**with_tuples(data["change"])),
        "task": data["task"] and Task(**with_tuples(data["task"])),
        "events": tuple(Event(**with_tuples(event)) for event in data["events"]),
    }
    return Case(**with_tuples(data) | parts), footage
