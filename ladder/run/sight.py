"""How much of a case's subject each of its true runs shows, without drawing them all where nothing hides it."""

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.ladder.readout.filmed import FilmedCase


def subject_shown(filmed: FilmedCase, name: str) -> Floats:
    """The share of the subject that shows in each run of a branch, [R, K]. It is 1 throughout if it never hides."""
    branch = filmed.case.branches[name]
    subject = filmed.case.subject_index
    first = filmed.future(name).visible[:, subject]
    if branch.run_count == 1:
        return first[None]
    if min(first.min(), _least_shown_on_a_grid(filmed, name)) >= filmed.thresholds.entering_visible:
        return np.ones((branch.run_count, branch.horizon))

    renderer = filmed.renderer(branch.scene)
    runs = branch.runs
    by_path = {runs.positions[0].tobytes(): first}
    shown = []
    for index in range(branch.run_count):
        path = runs.positions[index].tobytes()
        if path not in by_path:
            by_path[path] = renderer.sight(runs[index]).visible[:, subject]
        shown.append(by_path[path])
    return np.array(shown)


def _least_shown_on_a_grid(filmed: FilmedCase, name: str) -> float:
    """The least of the subject that shows, in one frame for each way that the runs place the bodies on a grid.

    Cells are as wide as a body's radius, so whatever hides the subject also covers part of it in one of these.
    """
    branch = filmed.case.branches[name]
    runs = branch.runs
    cells = np.floor(runs.positions / branch.scene.radii[:, None]).astype(np.int32)
    cells = cells.reshape(branch.run_count * branch.horizon, -1)
    index_of_cell = {cell.tobytes(): index for index, cell in enumerate(cells)}
    frames = runs[np.unravel_index(list(index_of_cell.values()), runs.shape)]
    return float(filmed.renderer(branch.scene).sight(frames).visible[:, filmed.case.subject_index].min())
