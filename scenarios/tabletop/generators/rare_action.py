"""The pusher strikes a puck with a usual action, or with one that training seldom or never shows."""

import math

import numpy as np

from wmladder.scenarios.core.case import Case, Change
from wmladder.scenarios.core.checks import changed_pair
from wmladder.scenarios.core.layout import Lane
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.core.simulate import branch_off, play
from wmladder.scenarios.core.tags import BEYOND
from wmladder.scenarios.tabletop.builder import Tabletop
from wmladder.scenarios.tabletop.generating import CONTEXT, hold, idle, tabletop_scenario

HORIZON = 16  # frames
STRIKE_FRAMES = 3
GENTLE_EFFORTS = (0.4, 0.5)  # range of the usual action's length
PUSHER_START = -0.48  # m along the lane


@tabletop_scenario("rare-action", rung=5, arguments={"efforts": (0.9, 0.99)})
@tabletop_scenario(
    "rare-action-beyond",
    rung=5,
    summary="A strike, harder than any action in training.",
    weight=0,
    role=BEYOND,
    arguments={"efforts": (1.2, 1.3)},
)
def rare_action(rng: Draw, efforts: tuple[float, float]) -> Case:
    """A gentle strike, or one near full force, which training seldom shows."""
    table = Tabletop(rng)
    origin = table.lane().origin
    # Only near a diagonal can an action be longer than 1.
    quadrant = int(rng.integers(4))
    diagonal = math.pi * (0.25 + quadrant / 2)
    lane = Lane(origin, diagonal + rng.uniform(-0.08, 0.08))
    table.add("pusher", lane.at(PUSHER_START))
    along = PUSHER_START + rng.uniform(0.12, 0.13)
    across = rng.uniform(-0.01, 0.01)
    table.add("puck", lane.at(along, across))
    table.keep_clear(lane.at(-0.5), lane.at(0.7), 0.14)
    table.add_distractor()

    usual_strike = hold(lane.vector(rng.uniform(*GENTLE_EFFORTS)), STRIKE_FRAMES, HORIZON)
    rare_strike = hold(lane.vector(rng.uniform(*efforts)), STRIKE_FRAMES, HORIZON)
    base = play(table.scene(), np.concatenate([idle(CONTEXT - 1), usual_strike]))
    changed = branch_off(base, rare_strike)
    return changed_pair(base, changed, "puck", Change("rare-action", "action"))
