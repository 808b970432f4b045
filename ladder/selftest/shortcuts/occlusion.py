"""Shortcuts for rung 3, which asks a model to track a hidden body from its speed and from the corridor."""

import numpy as np

from wmladder.envs.core.arrays import Array
from wmladder.ladder.selftest.shortcuts.common import RESTITUTION, Row, Shortcut, direction, resting, slide

BODY = 1  # the one that hides
PUCK_DECELERATION = 0.00088  # m a frame, lost in each frame
TYPICAL_SPEED = 0.0185  # m a frame
WALL_HEIGHT = 0.123  # m
WALL_HALF_THICKNESS = 0.014  # m
WALL_BRIGHTNESS = 0.27  # a wall across the corridor is darker than this
SEARCH_RADIUS = 0.36  # m from the table's centre
ACROSS = np.array([-0.06, -0.03, 0.0, 0.03, 0.06])  # m to the body's left; a wall covers all of these but one
TURN_AFTER_HIDING = 5.2  # frames from a ball's last sighting to a typical rebound
TURN_AFTER_CONTEXT = 9.7  # frames from the end of the context to a typical rebound, if the ball still shows


def wall_distance(row: Row) -> float | None:
    """How far a dark wall lies ahead of the body's last sighting, in metres, if one does."""
    distances = np.arange(0.04, 0.45, 0.003)
    points = row.ahead(BODY, distances[:, np.newaxis] + 1j * ACROSS)
    dark = (row.brightness(points, WALL_HEIGHT) < WALL_BRIGHTNESS) & (np.abs(points) < SEARCH_RADIUS)
    wall = dark.sum(axis=1) >= len(ACROSS) - 1
    return float(np.median(distances[wall])) if wall.any() else None


def frames_hidden(row: Row) -> int:
    """The number of frames from the body's last sighting to the end of the context."""
    return len(row.past) - 1 - row.last_seen(BODY)


def carry_on(row: Row, speed: float, turn_distance: float | None) -> Array:
    """Paths [K, O] in which the body goes on from its last sighting, and may turn back after a distance in metres."""
    paths = resting(row)
    hidden = frames_hidden(row)
    if turn_distance is None:
        velocity = direction(row.velocity(BODY)) * speed
        deceleration = PUCK_DECELERATION if row.shapes[BODY] == "puck" else 0.0
        paths[:, BODY] = slide(row.position(BODY), velocity, row.radii[BODY], deceleration, hidden + len(paths))[
            hidden:
        ]
        return paths
    travel = speed * (hidden + row.steps)
    paths[:, BODY] = row.ahead(BODY, np.minimum(travel, turn_distance - RESTITUTION * (travel - turn_distance)))
    return paths


class NoCorridor(Shortcut):
    """Carries the body on at its own speed, with one friction for all pucks, and never looks at the corridor."""

    def paths(self, row: Row) -> Array:
        return carry_on(row, abs(row.velocity(BODY)), None)


class TimedRebound(Shortcut):
    """Turns a ball back on a timer if anything dark lies ahead, without reading where the wall is."""

    def paths(self, row: Row) -> Array:
        speed = abs(row.velocity(BODY))
        if row.shapes[BODY] != "ball" or wall_distance(row) is None:
            return carry_on(row, speed, None)
        frames = TURN_AFTER_HIDING if frames_hidden(row) else TURN_AFTER_CONTEXT
        return carry_on(row, speed, speed * frames)


class TypicalSpeed(Shortcut):
    """Reads where the wall is, but gives every ball one typical speed in place of its own."""

    def paths(self, row: Row) -> Array:
        if row.shapes[BODY] != "ball":
            return carry_on(row, abs(row.velocity(BODY)), None)
        distance = wall_distance(row)
        if distance is not None:
            distance -= WALL_HALF_THICKNESS + row.radii[BODY]
        return carry_on(row, TYPICAL_SPEED, distance)
