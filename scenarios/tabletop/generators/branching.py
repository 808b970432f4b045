"""Two futures from one restored state, under different actions.

In training the pusher always heads for a dark mark, so the mark foretells the action. A model can
learn that in place of reading its actions, and the `contradicting` stratum exposes it.
"""

import math

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.envs.render.primitives import Fixture, Paint
from wmladder.envs.tabletop.furniture import DARK_MARK, MARK_Z
from wmladder.envs.tabletop.planar import planar_poses
from wmladder.envs.tabletop.scene import FRAME_DT, PUSHER_DRAG, PUSHER_FORCE
from wmladder.scenarios.core.case import Case, require
from wmladder.scenarios.core.checks import require_divergence, require_replay
from wmladder.scenarios.core.ids import BASE, CHANGED
from wmladder.scenarios.core.layout import Lane
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.core.simulate import branch_off, play
from wmladder.scenarios.core.tags import CONTRADICTING, PLAUSIBLE
from wmladder.scenarios.tabletop.behaviour import USUAL_EFFORT
from wmladder.scenarios.tabletop.builder import Tabletop
from wmladder.scenarios.tabletop.generating import CONTEXT, hold, idle, tabletop_scenario

HORIZON = 16  # frames
MARK_DISTANCE = 0.34  # m from the point where the two lanes part
MARK_HALF_SIDE = 0.035  # m
TURN_DEGREES = (80, 170)  # range of the angle between the two lanes
OBJECT_DISTANCES = (0.15, 0.18)  # m along a lane
PUCK_PROBABILITY = 0.6  # that an object is a puck, and not a block


@tabletop_scenario(
    "branch-plausible",
    rung=4,
    stratum="plausible",
    summary="Two marks; the pusher heads for one or the other.",
    weight=2,
    role=PLAUSIBLE,
    arguments={"other": "marked"},
)
@tabletop_scenario(
    "branch-contradicting",
    rung=4,
    stratum="contradicting",
    summary="One mark; the pusher heads for it or elsewhere.",
    weight=2,
    role=CONTRADICTING,
    arguments={"other": "unmarked"},
)
@tabletop_scenario(
    "branch-idle",
    rung=4,
    stratum="idle",
    summary="One mark; the pusher heads for it or does nothing.",
    weight=2,
    arguments={"other": "idle"},
)
def branching(rng: Draw, other: str) -> Case:
    """The pusher arrives where two lanes part, and pushes an object along the first, towards a mark.

    `other` says what it does in the second branch: it takes the second lane, which is `marked` or `unmarked`, or it
    stays `idle`.
    """
    table = Tabletop(rng)
    turn = rng.sign() * math.radians(rng.uniform(*TURN_DEGREES))
    first = table.lane(0.07)
    second = Lane(first.origin, first.heading + turn)
    arrival = add_arriving_pusher(table, Lane(first.origin, first.heading + turn / 2))
    _add_object(table, first)
    _add_object(table, second)
    table.add_fixtures(mark(first))
    if other == "marked":
        table.add_fixtures(mark(second))
    first_push = _draw_push(rng, first)
    second_push = _draw_push(rng, second)

    base = play(table.scene(), np.concatenate([arrival, first_push]))
    object_poses = planar_poses(base.past)[:, 1:]
    require((object_poses[-1] == object_poses[0]).all(), "the pusher touches an object too early")
    if rng.split != "test":
        return Case({BASE: base})  # training shows only what the policy does
    require_replay(base)
    changed = branch_off(base, idle(HORIZON) if other == "idle" else second_push)
    require_divergence(base, changed)
    return Case({BASE: base, CHANGED: changed}, cued=other != "marked")


def add_arriving_pusher(table: Tabletop, lane: Lane) -> Floats:
    """Add the pusher, and return the actions [CONTEXT - 1, 2] that take it along the lane to the lane's origin."""
    effort = table.rng.uniform(0.2, 0.4)
    frames = int(table.rng.integers(6, 11))
    distance = effort * frames * FRAME_DT * PUSHER_FORCE / PUSHER_DRAG
    table.add("pusher", lane.at(-distance))
    return hold(lane.vector(effort), frames, CONTEXT - 1)


def _add_object(table: Tabletop, lane: Lane) -> None:
    """Put a puck or a block on the lane, between its origin and its mark."""
    rng = table.rng
    is_puck = rng.random() < PUCK_PROBABILITY
    along = rng.uniform(*OBJECT_DISTANCES)
    across = rng.uniform(-0.02, 0.02)
    table.add("puck" if is_puck else "block", lane.at(along, across))


def mark(lane: Lane) -> Fixture:
    """A dark square on the table, with one corner pointing along the lane."""
    center = (*lane.at(MARK_DISTANCE), MARK_Z)
    size = (MARK_HALF_SIDE, MARK_HALF_SIDE, 0)
    return Fixture("plane", center, size, Paint(DARK_MARK), yaw=lane.heading + math.pi / 4, solid=False)


def _draw_push(rng: Draw, lane: Lane) -> Floats:
    """Actions [HORIZON, 2] that push along the lane for a few frames."""
    effort = rng.uniform(0.55, USUAL_EFFORT)
    frames = int(rng.integers(6, 9))
    return hold(lane.vector(effort), frames, HORIZON)
