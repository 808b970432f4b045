"""Shortcuts for rung 1, which asks a model to move everything that moves."""

import numpy as np

from wmladder.envs.core.arrays import Array, Frames
from wmladder.ladder.models.interface import Query
from wmladder.ladder.selftest.shortcuts.common import SPEC, Row, Shortcut, direction, free_paths, free_pusher, resting

TYPICAL_SPEED = 0.018  # m a frame
MOVING_SPEED = 0.006  # m a frame; anything slower is taken to rest


class StillImage:
    """Repeats the last frame, so it moves nothing."""

    spec = SPEC

    def predict(self, query: Query) -> Frames:
        return query.frames[:, -1:].repeat(query.horizon, axis=1)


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


class OneSpeed(Shortcut):
    """Moves every moving body onward at one typical speed, without measuring its own."""

    def paths(self, row: Row) -> Array:
        paths = resting(row)
        for body in range(len(row.shapes)):
            if abs(row.velocity(body)) > MOVING_SPEED:
                paths[:, body] += direction(row.velocity(body)) * TYPICAL_SPEED * row.steps
        return paths
