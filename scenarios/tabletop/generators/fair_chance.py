"""Open scenes whose odds and spread vary widely, and twins whose one future does not hang on a millimetre."""

from itertools import product
from typing import cast

import numpy as np

from wmladder.envs.tabletop.scene import TabletopScene, Zone
from wmladder.envs.tabletop.world import TabletopWorld
from wmladder.scenarios.core.case import Case, require
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.tabletop.builder import Tabletop
from wmladder.scenarios.tabletop.generating import tabletop_scenario
from wmladder.scenarios.tabletop.generators import chance

# The likelier side's odds less a half. Scenes take these in turn, so that no fixed guess is near most of them.
BIASES = ((0.0, 0.12), (0.38, 0.45), (0.12, 0.38), (0.38, 0.45), (0.0, 0.12))
BOARD_SHIFTS = (-0.04, 0.1)  # m along the lane
LONG_PAD = ((0.08, 0.17), (0.0, 0.04))  # m; ranges of its half length, and of the way to it as the context ends
SHORT_PAD = ((0.03, 0.07), (0.1, 0.24))
NUDGE = 0.0015  # m along each axis; about three times the doubt that frames of 64 px leave
MOST_STRAYING = 0.012  # m, as a root mean square over the future, that such a nudge may lead to


@tabletop_scenario("fork-v2", rung=6, stratum="fork", weight=2)
def wide_fork(rng: Draw) -> Case:
    """A pad swerves the ball left or right of a wedge, with odds from even to 19 to 1 that show."""
    return chance.fork(rng, twin=False, biases=BIASES[rng.index % len(BIASES)])


@tabletop_scenario("fork-twin-v2", rung=6, stratum="fork-twin")
def steady_fork(rng: Draw) -> Case:
    """A pad of one shade always swerves the same way."""
    return _require_steady(chance.fork(rng, twin=True))


@tabletop_scenario("pegs-v2", rung=6, stratum="pegs", arguments={"twin": False})
@tabletop_scenario(
    "pegs-twin-v2",
    rung=6,
    stratum="pegs-twin",
    summary="A peg board after a plain pad, which does nothing.",
    arguments={"twin": True},
)
def pegs_near_or_far(rng: Draw, twin: bool) -> Case:
    """A striped pad nudges the ball on its way into a peg board, which stands near or far."""
    case = chance.pegs(rng, twin, further=rng.uniform(*BOARD_SHIFTS))
    return _require_steady(case) if twin else case


@tabletop_scenario("gusts-v2", rung=6, stratum="gusts", arguments={"twin": False})
@tabletop_scenario(
    "gusts-twin-v2", rung=6, stratum="gusts-twin", summary="A plain pad, which does nothing.", arguments={"twin": True}
)
def gusts_short_or_long(rng: Draw, twin: bool) -> Case:
    """A striped pad blows the ball about, the more the longer it is and the sooner it comes."""
    table = Tabletop(rng)
    lane = table.lane(chance.LANE_SHIFT)
    is_long = rng.index % 2 == 0
    half_length, further = (rng.uniform(*span) for span in (LONG_PAD if is_long else SHORT_PAD))
    pad = Zone(center=(0, 0), size=(half_length, 0.18), gust=0.0 if twin else chance.GUST)
    return chance.cross_pad(table, lane, pad, chance.EVENT_LINES, further)


def _require_steady(case: Case) -> Case:
    """Reject a scene in which nudging the ball, as the context ends, changes its future by much."""
    branch = case.first
    ball = case.subject_index
    nudges = NUDGE * np.array(list(product((-1, 1), repeat=2)))
    world = TabletopWorld(cast(TabletopScene, branch.scene), [0] * len(nudges))
    world.restore(branch.snapshot)
    poses = world.poses
    poses[:, ball, :2] += nudges
    world.place(poses, world.rates)
    misses = world.run(branch.future_actions).positions[:, :, ball] - branch.positions[0, :, ball]
    straying = np.sqrt((misses**2).sum(axis=-1).mean(axis=1))
    require(straying.max() < MOST_STRAYING, "the future hangs on a millimetre")
    return case
