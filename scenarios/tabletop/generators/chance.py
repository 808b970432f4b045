"""Scenes whose future is open, each with a twin that looks a little different and has only one.

A ball crosses a marked pad just after the context. A striped pad blows it about; a light and dark
pad swerves it to one side, each as likely as it is wide; a plain pad does nothing.
"""

from dataclasses import replace

import numpy as np

from wmladder.envs.tabletop.scene import FRAME_DT, Zone
from wmladder.scenarios.core.case import Case, require
from wmladder.scenarios.core.checks import require_one_past
from wmladder.scenarios.core.ids import MAIN
from wmladder.scenarios.core.layout import Lane
from wmladder.scenarios.core.seeds import Draw, Split
from wmladder.scenarios.core.simulate import play
from wmladder.scenarios.core.tags import Event
from wmladder.scenarios.tabletop.builder import Tabletop
from wmladder.scenarios.tabletop.generating import CONTEXT, idle, tabletop_scenario

HORIZON = 20  # frames
RUNS = 64  # futures of a scene with gusts
FORK_RUNS = 256  # its score rests on one frequency, which needs more; and only two futures need simulating
PAD_START = -0.06  # m along the lane
RADIUS = 0.04  # m, of the ball
SPEEDS = (0.22, 0.25)  # m/s, of the ball
GUST = 0.35  # m/s^2, standard deviation
SWERVE = 0.36  # m/s^2
LANE_SHIFT = 0.02  # m, at most, from the table's centre on each axis
PEG_RADIUS = 0.013  # m
PEG_SPACING = 0.16  # m between the pegs of a row
PEG_ROWS = {0.14: (-1, 0, 1), 0.28: (-1.5, -0.5, 0.5, 1.5)}  # m along the lane: the pegs across it, in spacings
EVENT_LINES = (-0.1, 0.0, 0.1)  # m across the lane


def cross_pad(table: Tabletop, lane: Lane, pad: Zone, lines: tuple[float, ...], further: float = 0.0) -> Case:
    """Send a ball along the lane and over the pad, which begins `further` metres after the context ends.

    Each of `lines`, in metres across the lane, defines an event: that the ball ends to the left of it.
    """
    rng = table.rng
    speed = rng.uniform(*SPEEDS)
    frames_to_pad = CONTEXT - 1 + rng.uniform(0.1, 0.9)
    start = lane.at(PAD_START - speed * FRAME_DT * frames_to_pad)
    table.add_zone(replace(pad, center=lane.at(further + PAD_START + pad.size[0]), yaw=lane.heading))
    table.add("ball", start, size=(RADIUS,) * 3, velocity=lane.vector(speed))
    table.keep_clear(start, lane.origin, RADIUS)
    table.keep_clear(lane.at(0.2, -0.3), lane.at(0.2, 0.3), 0.3)

    seeds = rng.integers(2**62, size=_run_count(pad, rng.split)).tolist()
    branch = play(table.scene(), idle(CONTEXT - 1 + HORIZON), seeds=seeds)
    require_one_past(branch)
    if len(seeds) > 1:
        ball_ends = branch.positions[:, -1, 1]
        require(np.linalg.norm(ball_ends.std(axis=0)) > RADIUS, "the runs hardly differ")
    events = tuple(_ends_left_of(lane, across) for across in lines)
    return Case({MAIN: branch}, "ball", events=events)


def _run_count(pad: Zone, split: Split) -> int:
    """How many futures to simulate. Only a test scene with a random pad needs more than one."""
    if split != "test" or not pad.random:
        return 1
    return RUNS if pad.gust else FORK_RUNS


def _ends_left_of(lane: Lane, across: float) -> Event:
    """The event that the ball ends more than `across` metres to the left of the lane."""
    left = lane.vector(0, 1)
    return Event(left, float(np.dot(left, lane.at(0, across))))


@tabletop_scenario("fork", rung=6, arguments={"twin": False})
@tabletop_scenario(
    "fork-twin", rung=6, summary="A pad of one shade always swerves the same way.", arguments={"twin": True}
)
def fork(rng: Draw, twin: bool, biases: tuple[float, float] = (0.18, 0.3)) -> Case:
    """A pad swerves the ball left or right of a wedge, with unequal odds that show."""
    table = Tabletop(rng)
    lane = table.lane(LANE_SHIFT)
    likelier_side = rng.sign()
    bias = 0.5 if twin else rng.uniform(*biases)
    wedge_tip = lane.at(0.17)
    table.add_wall(wedge_tip, lane.at(0.38, -0.08))
    table.add_wall(wedge_tip, lane.at(0.38, 0.08))
    pad = Zone(center=(0, 0), size=(0.06, 0.11), swerve=SWERVE, odds=0.5 + likelier_side * bias)
    return cross_pad(table, lane, pad, lines=(0.0,))


@tabletop_scenario("pegs", rung=6, arguments={"twin": False})
@tabletop_scenario(
    "pegs-twin", rung=6, summary="A peg board after a plain pad, which does nothing.", arguments={"twin": True}
)
def pegs(rng: Draw, twin: bool, further: float = 0.0) -> Case:
    """A striped pad nudges the ball on its way into a peg board."""
    table = Tabletop(rng)
    lane = table.lane(LANE_SHIFT)
    shift = rng.sign() * rng.uniform(0.03, 0.06)
    for along, columns in PEG_ROWS.items():
        for column in columns:
            table.add_peg(lane.at(further + along, shift + PEG_SPACING * column), PEG_RADIUS)
    pad = Zone(center=(0, 0), size=(0.055, 0.09), gust=0.0 if twin else GUST)
    return cross_pad(table, lane, pad, lines=EVENT_LINES)


@tabletop_scenario("gusts", rung=6, arguments={"twin": False})
@tabletop_scenario("gusts-twin", rung=6, summary="A wide plain pad, which does nothing.", arguments={"twin": True})
def gusts(rng: Draw, twin: bool) -> Case:
    """A wide striped pad blows the ball about."""
    table = Tabletop(rng)
    half_length = rng.uniform(0.12, 0.17)
    lane = table.lane(LANE_SHIFT)
    pad = Zone(center=(0, 0), size=(half_length, 0.18), gust=0.0 if twin else GUST)
    return cross_pad(table, lane, pad, lines=EVENT_LINES)
