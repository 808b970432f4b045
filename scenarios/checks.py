"""Tests that generators apply to their own cases."""

import numpy as np

from wmladder.scenarios.case import Branch


def keeps_moving(branch: Branch) -> bool:
    """Whether some object other than the pusher travels twice its radius in the last quarter."""
    late = branch.positions[0, -(branch.horizon // 4) - 1 :, 1:]
    travel = np.linalg.norm(np.diff(late, axis=0), axis=-1).sum(axis=0)
    return bool((travel > [2 * body.radius for body in branch.scene.bodies[1:]]).any())
