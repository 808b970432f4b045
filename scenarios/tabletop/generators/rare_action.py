"""The pusher strikes a puck with a usual action, or with one that training seldom or never shows."""

import math

import numpy as np

from wmladder.scenarios.core.case import Case, Change
from wmladder.scenarios.core.checks import changed_pair
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.core.simulate import branch_off, play
from wmladder.scenarios.core.tags import BEYOND
from wmladder.scenarios.tabletop.builder import Lane, Tabletop
from wmladder.scenarios.tabletop.generating import CONTEXT, hold, idle, tabletop_scenario

HORIZON = 16  # frames
STRIKE_FRAMES = 3


@tabletop_scenario("rare-action", rung=5, arguments={"efforts": (0.9, 0.99)})
@tabletop_scenario(
    "rare-action-beyond",
    rung=5,
    summary="The same, harder than any action in training.",
    weight=0,
    role=BEYOND,
    arguments={"efforts": (1.2, 1.3)},
)
def rare_action(rng: Draw, efforts: tuple[float, float]) -> Case:
    """A gentle strike, or one near full force, which training seldom shows."""
    table = Tabletop(rng)
    # Only near a diagonal can an action be longer than 1.
    lane = Lane(table.lane().origin, math.pi * (0.25 + int(rng.integers(4)) / 2) + rng.uniform(-0.08, 0.08))
    table.add("pusher", lane.at(-0.48))
    table.add("puck", lane.at(-0.48 + rng.uniform(0.12, 0.13), rng.uniform(-0.01, 0.01)))
    table.keep_clear(lane.at(-0.5), lane.at(0.7), 0.14)
    table.add_distractor()
    usual, rare = (hold(lane.vector(rng.uniform(*span)), STRIKE_FRAMES, HORIZON) for span in ((0.4, 0.5), efforts))
    base = play(table.scene(), np.concatenate([idle(CONTEXT - 1), usual]))
    return changed_pair(base, branch_off(base, rare), "puck", Change("rare-action", "action"))
