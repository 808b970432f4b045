"""Freeze a suite: each case's truth and frames, in a file of its own."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from wmladder.envs.core.kinds import shared_renderer
from wmladder.scenarios.core.drawing import make_case
from wmladder.scenarios.core.ids import CaseId
from wmladder.scenarios.runtime.resources import bytes_in, require_disk_by_sample
from wmladder.scenarios.runtime.workers import Workers
from wmladder.scenarios.store.cases import write_case
from wmladder.scenarios.store.manifest import MANIFEST, STARTED, SUITE, seal, writing
from wmladder.scenarios.store.settings import Selection, encode_selection, encode_timing

SAMPLE_CASES = 12  # from which a suite's size is estimated


def case_file(case_id: CaseId) -> str:
    """Where a case lies in a suite's folder."""
    return f"cases/{case_id.scenario}/{case_id.index}.npz"


def freeze(
    folder: Path, selection: Selection, ids: Sequence[CaseId], workers: Workers, advance: Callable[[int], None]
) -> None:
    """Write the cases that `folder` still lacks, and then its manifest."""
    world = selection.world
    if not (folder / MANIFEST).exists():
        most_frames = 2 * (world.context + world.horizon)  # of a case with two branches
        most_bytes = len(ids) * most_frames * 3 * selection.size**2
        estimate = partial(_estimate_bytes, selection.size, ids)
        require_disk_by_sample(folder, most_bytes, estimate, "Ask for fewer scenes or a smaller size.")
    settings = encode_selection(selection)
    with writing(folder, SUITE, settings) as work_left:
        if not work_left:
            return
        workers.share(folder / STARTED)
        for _ in workers.map(partial(_freeze_case, folder, selection.size), ids):
            advance(1)
        seal(folder, SUITE, settings, map(case_file, ids), **encode_timing(world))


def _estimate_bytes(size: int, ids: Sequence[CaseId], scratch: Path) -> float:
    sample = ids[:: max(len(ids) // SAMPLE_CASES, 1)]
    for case_id in sample:
        _freeze_case(scratch, size, case_id)
    return bytes_in(scratch) / len(sample) * len(ids)


def _freeze_case(folder: Path, size: int, case_id: CaseId) -> None:
    path = folder / case_file(case_id)
    if path.exists():
        return
    case = make_case(case_id)
    footage = {}
    for name, branch in case.branches.items():
        footage[name] = shared_renderer(branch.scene, (size, size)).film(branch.clip)
    write_case(path, case, footage)
