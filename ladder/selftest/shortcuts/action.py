"""Shortcuts for rung 4, which asks that objects answer to actions through the geometry of a contact."""

import numpy as np

from wmladder.envs.core.arrays import Array
from wmladder.ladder.selftest.shortcuts.common import (
    DECELERATION,
    Row,
    Shortcut,
    direction,
    first_touch,
    free_paths,
    launch,
    step_at,
)

TIMER = 7  # frames from the end of the context to a typical strike
TYPICAL_LAUNCH_SPEED = 0.024  # m a frame
LAUNCH_RATIO = 1.2  # an object's speed over that of the pusher that strikes it
CONE = 0.62  # radians either side of the pusher's course
CONE_REACH = 0.08  # m; an object in the cone leaves once the pusher has travelled to within this of its distance
FAN = 2.0  # an object's angle of departure over its bearing from the pusher's course


def strike(row: Row, body: int, frame: int, velocity: complex) -> Array:
    """The path [K] of an object that is sent off in a frame, with the usual friction of its shape."""
    return launch(row, body, frame, velocity, DECELERATION.get(row.shapes[body], 0.0))


class TimedSlide(Shortcut):
    """Slides the object nearest to the pusher's course away on a timer, whether or not it is touched."""

    def paths(self, row: Row) -> Array:
        paths = free_paths(row)
        if row.actions.any():
            body = 1 + int(np.abs(paths[:, 1:] - paths[:, :1]).min(axis=0).argmin())
            away = direction(row.position(body) - row.position(0))
            paths[:, body] = strike(row, body, min(TIMER, len(paths)), away * TYPICAL_LAUNCH_SPEED)
        return paths


class AlongPusher(Shortcut):
    """Sends a touched object off along the pusher's course, wherever on its rim the touch is."""

    def paths(self, row: Row) -> Array:
        paths = free_paths(row)
        for body in range(1, len(row.shapes)):
            frame = first_touch(row, paths[:, 0], body)
            if frame is not None:
                paths[:, body] = strike(row, body, frame, LAUNCH_RATIO * step_at(row, paths[:, 0], frame))
        return paths


class Cone(Shortcut):
    """Fans out any object in a fixed cone ahead of the pusher, from its bearing alone, without sizes or contacts."""

    def paths(self, row: Row) -> Array:
        paths = free_paths(row)
        travel = paths[:, 0] - row.position(0)
        course = direction(travel[-1])
        for body in range(1, len(row.shapes)):
            offset = row.position(body) - row.position(0)
            bearing = float(np.angle(offset / course))
            arrived = np.abs(travel) > abs(offset) - CONE_REACH * np.cos(bearing)
            if abs(bearing) < CONE and arrived.any():
                frame = int(arrived.argmax())
                speed = LAUNCH_RATIO * abs(step_at(row, paths[:, 0], frame)) * np.cos(FAN * bearing)
                paths[:, body] = strike(row, body, frame, speed * course * np.exp(1j * FAN * bearing))
        return paths
