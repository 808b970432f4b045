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
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.core.simulate import play
from wmladder.scenarios.core.tags import Event
from wmladder.scenarios.tabletop.builder import Lane, Tabletop
from wmladder.scenarios.tabletop.generating import CONTEXT, idle, tabletop_scenario

HORIZON = 20  # frames
RUNS = 64
FORK_RUNS = 256  # its score rests on one frequency, which needs more; and only two futures need simulating
PAD_START = -0.06  # m along the lane
RADIUS = 0.04  # m
GUST = 0.35  # m/s^2


def _case(table: Tabletop, lane: Lane, pad: Zone, lines: tuple[float, ...]) -> Case:
    """Send a ball along the lane and over the pad. It may end left of each line, given across the lane."""
    rng, speed = table.rng, table.rng.uniform(0.22, 0.25)
    start = lane.at(PAD_START - speed * FRAME_DT * (CONTEXT - 1 + rng.uniform(0.1, 0.9)))
    table.add_zone(replace(pad, center=lane.at(PAD_START + pad.size[0]), yaw=lane.heading))
    table.add("ball", start, size=(RADIUS,) * 3, velocity=lane.vector(speed))
    table.keep_clear(start, lane.origin, RADIUS)
    table.keep_clear(lane.at(0.2, -0.3), lane.at(0.2, 0.3), 0.3)
    runs = RUNS if pad.gust else FORK_RUNS
    seeds = rng.integers(2**62, size=runs if pad.random and rng.split == "test" else 1).tolist()
    branch = play(table.scene(), idle(CONTEXT - 1 + HORIZON), seeds=seeds)
    require_one_past(branch)
    if len(seeds) > 1:
        require(np.linalg.norm(branch.positions[:, -1, 1].std(axis=0)) > RADIUS, "the runs hardly differ")
    left = lane.vector(0, 1)
    events = tuple(Event(left, float(np.dot(left, lane.at(0, across)))) for across in lines)
    return Case({MAIN: branch}, "ball", events=events)


@tabletop_scenario("fork", rung=6, arguments={"twin": False})
@tabletop_scenario(
    "fork-twin", rung=6, summary="A pad of one shade always swerves the same way.", arguments={"twin": True}
)
def fork(rng: Draw, twin: bool) -> Case:
    """A pad swerves the ball left or right of a wedge, with unequal odds that show."""
    table = Tabletop(rng)
    lane, odds = table.lane(0.02), 0.5 + rng.sign() * (0.5 if twin else rng.uniform(0.18, 0.3))
    table.add_fixtures(*(table.wall(lane.at(0.17), lane.at(0.38, across)) for across in (-0.08, 0.08)))
    return _case(table, lane, Zone((0, 0), (0.06, 0.11), swerve=0.36, odds=odds), lines=(0.0,))


@tabletop_scenario("pegs", rung=6, arguments={"twin": False})
@tabletop_scenario(
    "pegs-twin", rung=6, summary="A peg board after a plain pad, which does nothing.", arguments={"twin": True}
)
def pegs(rng: Draw, twin: bool) -> Case:
    """A striped pad nudges the ball on its way into a peg board."""
    table = Tabletop(rng)
    lane, shift = table.lane(0.02), rng.sign() * rng.uniform(0.03, 0.06)
    for along, columns in ((0.14, (-1, 0, 1)), (0.28, (-1.5, -0.5, 0.5, 1.5))):
        table.add_fixtures(*(table.peg(lane.at(along, shift + 0.16 * column), 0.013) for column in columns))
    return _case(table, lane, Zone((0, 0), (0.055, 0.09), gust=0.0 if twin else GUST), lines=(-0.1, 0.0, 0.1))


@tabletop_scenario("gusts", rung=6, arguments={"twin": False})
@tabletop_scenario("gusts-twin", rung=6, summary="A wide plain pad, which does nothing.", arguments={"twin": True})
def gusts(rng: Draw, twin: bool) -> Case:
    """A wide striped pad blows the ball about."""
    table = Tabletop(rng)
    pad = Zone((0, 0), (rng.uniform(0.12, 0.17), 0.18), gust=0.0 if twin else GUST)
    return _case(table, table.lane(0.02), pad, lines=(-0.1, 0.0, 0.1))
