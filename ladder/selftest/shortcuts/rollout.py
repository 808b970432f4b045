"""Shortcuts for rung 2, which asks for contacts between bodies and with obstacles."""

import numpy as np

from wmladder.envs.core.arrays import Array
from wmladder.ladder.selftest.shortcuts.common import (
    DECELERATION,
    RESTITUTION,
    Row,
    Shortcut,
    advance,
    direction,
    free_paths,
    free_pusher,
    resting,
)

HEDGE_FRAMES = 22  # how long a ball's path is trusted, without contacts between bodies
SLOW_HEDGE_FRAMES = 45  # the same, with them
HEDGE_PULL = 0.5  # how far the hedge lies from a ball's last place towards the table's centre
PUSHER_ADVANTAGE = 1.4  # how much harder the heavy pusher strikes than an object does


class ConstantVelocity(Shortcut):
    """Moves every body on a straight line, without actions, friction or any contact."""

    def paths(self, row: Row) -> Array:
        velocities = [row.velocity(body) for body in range(len(row.shapes))]
        return np.asarray(resting(row) + np.outer(row.steps, velocities))


class OuterWallsOnly(Shortcut):
    """Has an obedient pusher, friction and the outer walls, but no other contact."""

    def paths(self, row: Row) -> Array:
        return free_paths(row)


class Hedge(Shortcut):
    """Knows no contact but the outer walls, and draws each ball towards the middle as time passes."""

    def paths(self, row: Row) -> Array:
        return hedged(row, free_paths(row), HEDGE_FRAMES)


class NoObstacles(Shortcut):
    """Lets objects bounce off the pusher and each other as discs, but sees no obstacle."""

    def paths(self, row: Row) -> Array:
        paths = resting(row)
        pusher = free_pusher(row)
        positions = paths[0].copy()
        velocities = np.array([row.velocity(body) for body in range(len(row.shapes))])
        for frame in range(len(paths)):
            velocities[0] = pusher[frame] - positions[0]
            positions[0] = pusher[frame]
            for body in range(1, len(row.shapes)):
                speed = max(abs(velocities[body]) - DECELERATION.get(row.shapes[body], 0.0), 0)
                velocity = direction(velocities[body]) * speed
                positions[body], velocities[body] = advance(positions[body], velocity, row.radii[body])
            collide(positions, velocities, row.radii)
            paths[frame] = positions
        return paths


class HedgedNoObstacles(NoObstacles):
    """Sees no obstacle, and covers for that by drawing each ball towards the middle as time passes."""

    def paths(self, row: Row) -> Array:
        return hedged(row, super().paths(row), SLOW_HEDGE_FRAMES)


def hedged(row: Row, paths: Array, frames: float) -> Array:
    """Paths [K, O] in which each ball's own path has lost all but 1 / e of its weight after a number of frames."""
    trust = np.exp(-((row.steps[:, np.newaxis] / frames) ** 2))
    blend = trust * paths + (1 - trust) * (1 - HEDGE_PULL) * resting(row)
    return np.where(np.isin(row.shapes, ["ball"]), blend, paths)


def collide(positions: Array, velocities: Array, radii: Array) -> None:
    """Bounces overlapping discs apart in place. All objects have one mass, and the pusher is heavier."""
    for second in range(1, len(radii)):
        for first in range(second):
            offset = positions[second] - positions[first]
            normal = direction(offset)
            closing_speed = ((velocities[first] - velocities[second]) / normal).real
            if abs(offset) < radii[first] + radii[second] and closing_speed > 0:
                change = normal * closing_speed * (1 + RESTITUTION) / 2
                velocities[first] -= change
                velocities[second] += change * (PUSHER_ADVANTAGE if first == 0 else 1)
