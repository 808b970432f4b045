"""Shortcuts for rung 1, which asks a model to move everything that moves."""

import numpy as np

from wmladder.envs.core.arrays import Array
from wmladder.ladder.selftest.shortcuts.common import Row, Shortcut, free_paths, free_pusher, resting


class BackwardObjects(Shortcut):
    """Moves the pusher rightly, and every object against its velocity."""

    def paths(self, row: Row) -> Array:
        paths: Array = 2 * resting(row) - free_paths(row)
        paths[:, 0] = free_pusher(row)
        return paths


class BallsOnly(Shortcut):
    """Moves the pusher and the balls, but never a puck or a block."""

    def paths(self, row: Row) -> Array:
        moves = np.isin(row.shapes, ["pusher", "ball"])
        return np.where(moves, free_paths(row), resting(row))


class FastestObjectOnly(Shortcut):
    """Moves the pusher and the fastest object, but no other object."""

    def paths(self, row: Row) -> Array:
        paths = resting(row)
        fastest = max(range(1, len(row.shapes)), key=lambda body: abs(row.velocity(body)))
        paths[:, [0, fastest]] = free_paths(row)[:, [0, fastest]]
        return paths
