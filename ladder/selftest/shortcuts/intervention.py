"""Shortcuts for rung 5, which asks a model to infer mass, friction and shape from the context."""

import numpy as np

from wmladder.envs.core.arrays import Array
from wmladder.ladder.selftest.shortcuts.common import (
    DECELERATION,
    RESTITUTION,
    Row,
    Shortcut,
    direction,
    first_touch,
    free_paths,
    launch,
    step_at,
)

BODY = 1  # the one that is changed
SLIDING_SPEED = 0.005  # m a frame
ROUGH_START = 0.305  # m from the table's centre; a rough puck starts further out than this
SMOOTH_DECELERATION = 0.00095  # m a frame, lost in each frame
ROUGH_DECELERATION = 0.0022
STRUCK_DECELERATION = 0.00245  # of a puck that was struck in the context
LIGHT_RATIO = 1.38  # a light puck's speed over that of the pusher that strikes it
HEAVY_RATIO = 0.85
TRAVEL_PER_ACTION = 0.0486  # m; the pusher's net travel for a unit of summed action, between a light and a heavy puck's
TRAVEL_OFFSET = -0.0166  # m
HEAVY_GAP = 0.145  # m; in the first frame, a heavy puck tends to be nearer to the pusher than this

DARK = 0.55  # an obstacle is less bright than this
OBSTACLE_HEIGHT = 0.03  # m
CELL = 0.005  # m
GRID = np.arange(-0.02, 0.26, CELL)[:, np.newaxis] + 1j * np.arange(-0.26, 0.26, CELL)  # m, in the ball's axes
PEN_AREA = 0.019  # square metres; a pen shows more dark area than this, and a face or a post less
POINTED_DEPTH = 0.16  # m; a twentieth of a pointed pen's dark area lies further ahead than this
POST_OFFSET = 0.024  # m; the dark area of a post lies further to one side than this on average

# A ball's typical path as (frames, places in its own axes in metres). Those that turn aside turn to the left.
FLAT_PATH = ((0, 2.6, 20), (0, 0.06, 0.06 - RESTITUTION * 0.4))
POST_PATH = ((0, 2.6, 20), (0, 0.06, -0.04 + 0.34j))
POINTED_PATH = ((0, 4.3, 13, 20), (0, 0.096, 0.009 + 0.142j, -0.064 + 0.081j))


def replay_bounce(row: Row) -> Array:
    """One of three stored paths [K] for a ball, chosen by the area, centre and depth of whatever is dark ahead."""
    dark = GRID[row.brightness(row.ahead(BODY, GRID), OBSTACLE_HEIGHT) < DARK]
    centre = dark.mean() if len(dark) else 0j
    in_pen = len(dark) * CELL**2 > PEN_AREA
    if in_pen and np.quantile(dark.real, 0.95) > POINTED_DEPTH:
        path = np.interp(row.steps, *POINTED_PATH)
        turns_left = centre.imag > 0
    elif not in_pen and abs(centre.imag) > POST_OFFSET:
        path = np.interp(row.steps, *POST_PATH)
        turns_left = centre.imag < 0
    else:
        path = np.interp(row.steps, *FLAT_PATH)
        turns_left = True
    return row.ahead(BODY, np.where(turns_left, path, path.conj()))


class StoredOutcomes(Shortcut):
    """Picks among stored outcomes from the first and last frames, so it sees no slowing, strike or surface."""

    def is_heavy(self, row: Row) -> bool:
        """Whether the pusher ended short of where the sum of its actions usually takes it."""
        axis = direction(row.position(BODY) - row.position(0))
        travel = ((row.position(0) - row.past[0, 0]) / axis).real
        return bool(travel < TRAVEL_OFFSET + TRAVEL_PER_ACTION * (row.past_actions.sum() / axis).real)

    def paths(self, row: Row) -> Array:
        paths = free_paths(row)
        touch = first_touch(row, paths[:, 0], BODY)
        if row.shapes[BODY] == "ball":
            paths[:, BODY] = replay_bounce(row)
        elif abs(row.velocity(BODY)) > SLIDING_SPEED:
            deceleration = ROUGH_DECELERATION if abs(row.past[0, BODY]) > ROUGH_START else SMOOTH_DECELERATION
            paths[:, BODY] = launch(row, BODY, 0, row.velocity(BODY), deceleration)
        elif touch is not None and row.past_actions.any():
            ratio = HEAVY_RATIO if self.is_heavy(row) else LIGHT_RATIO
            paths[:, BODY] = launch(row, BODY, touch, ratio * step_at(row, paths[:, 0], touch), STRUCK_DECELERATION)
        elif touch is not None:
            velocity = LIGHT_RATIO * step_at(row, paths[:, 0], touch)
            paths[:, BODY] = launch(row, BODY, touch, velocity, DECELERATION["puck"])
        return paths


class FirstFrameLayout(StoredOutcomes):
    """Guesses mass and friction from where bodies stand in the first frame, without watching them move."""

    def is_heavy(self, row: Row) -> bool:
        """Whether the puck started near the pusher."""
        return bool(abs(row.past[0, BODY] - row.past[0, 0]) < HEAVY_GAP)
