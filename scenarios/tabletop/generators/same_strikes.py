"""The pusher strikes a light or a heavy puck twice, with the same actions for both.

The first strike, in the context, shows the mass. The pusher starts at another distance from each puck, chosen so that
both histories end at rest in the same places. Several distances do that, and either puck may be the nearer one.
"""

from functools import cache

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.envs.tabletop.scene import FRAME_DT, PUSHER_DRAG, PUSHER_FORCE, TabletopScene
from wmladder.envs.tabletop.world import TabletopWorld
from wmladder.scenarios.core.case import Branch, Case, Change, require
from wmladder.scenarios.core.checks import SAME_PLACE, changed_pair
from wmladder.scenarios.core.layout import Lane
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.core.simulate import play
from wmladder.scenarios.core.tags import BEYOND
from wmladder.scenarios.tabletop.builder import (
    BODY_RADII,
    PUCK_FRICTIONS,
    PUCK_HALF_HEIGHT,
    PUCK_MASSES,
    PUSHER_RADIUS,
    Tabletop,
)
from wmladder.scenarios.tabletop.generating import CONTEXT, hold, tabletop_scenario
from wmladder.scenarios.tabletop.generators.mass import HORIZON, SECOND_STRIKE_FRAMES

FIRST_EFFORTS = (0.3, 0.42)
PUSH_FRAMES = (4, 7)  # the fewest and the most of the first strike
RETREAT_FRAMES = 2  # straight after it, so that the pusher does not follow the puck
RETREAT_EFFORTS = (0.15, 0.3)
LEAST_GAP = 0.02  # m between the pusher and the puck, in the first frame and as the context ends
LEAST_SLIDE = 0.02  # m that each puck moves in the context


@tabletop_scenario("mass-v2", rung=5, stratum="mass", arguments={"heavy": (0.9, PUCK_MASSES[1])})
@tabletop_scenario(
    "mass-beyond-v2",
    rung=5,
    stratum="mass-beyond",
    summary="A puck is struck, and is heavier than any in training.",
    weight=0,
    role=BEYOND,
    arguments={"heavy": (1.6, 2.0)},
)
def same_strikes(rng: Draw, heavy: tuple[float, float]) -> Case:
    """The same actions strike a light or a heavy puck; an earlier strike shows which."""
    table = Tabletop(rng)
    masses = (PUCK_MASSES[0], rng.uniform(*heavy))
    middle = table.lane()
    lane = Lane(middle.at(-0.14), middle.heading)  # its origin is where the puck rests as the context ends
    radius = rng.uniform(*BODY_RADII)
    table.add("pusher", lane.at(-0.2))
    table.add("puck", lane.origin, size=(radius, radius, PUCK_HALF_HEIGHT), friction=PUCK_FRICTIONS[1])
    table.keep_clear(lane.at(-0.35), lane.at(0.8), 0.05)
    table.add_distractor()
    light, heavier = (table.scene().with_body("puck", mass=mass) for mass in masses)

    first_strike, travel = _draw_first_strike(rng, lane)
    second_strike = hold(lane.vector(rng.uniform(0.6, 0.7)), SECOND_STRIKE_FRAMES, HORIZON)
    actions = np.concatenate([first_strike, second_strike])
    touching = PUSHER_RADIUS + radius
    heavy_distance, *bracket = (touching + rng.uniform(LEAST_GAP, travel, 3)).tolist()
    end_distance = float(np.ptp(_ends(heavier, lane, actions, heavy_distance)))
    require(end_distance > touching + LEAST_GAP, "the pusher ends too near the puck")
    light_distance = _distance_that_ends_at(end_distance, light, lane, actions, bracket)
    base = _play_from(light, lane, actions, light_distance)
    changed = _play_from(heavier, lane, actions, heavy_distance)
    return changed_pair(base, changed, "puck", Change("mass", "push", masses))


def _draw_first_strike(rng: Draw, lane: Lane) -> tuple[Floats, float]:
    """The context's actions [CONTEXT - 1, 2], and about how many metres they carry a free pusher forward."""
    effort = rng.uniform(*FIRST_EFFORTS)
    frames = int(rng.integers(PUSH_FRAMES[0], PUSH_FRAMES[1] + 1))
    actions = hold(lane.vector(effort), frames, CONTEXT - 1)
    actions[frames : frames + RETREAT_FRAMES] = lane.vector(-rng.uniform(*RETREAT_EFFORTS))
    return actions, effort * PUSHER_FORCE / PUSHER_DRAG * FRAME_DT * (frames - 0.5)


def _ends(scene: TabletopScene, lane: Lane, actions: Floats, distance: float) -> Floats:
    """Where the pusher and the puck end the context along the lane, if they start at -`distance` and 0."""
    world = TabletopWorld(scene)
    poses = world.poses
    poses[0, 0, :2] = lane.at(-distance)
    world.place(poses, world.rates)
    positions = world.run(actions[: CONTEXT - 1]).positions[0, -1, :2, :2]
    return np.asarray((positions - lane.origin) @ lane.vector(1))


def _distance_that_ends_at(
    wanted: float, scene: TabletopScene, lane: Lane, actions: Floats, bracket: list[float]
) -> float:
    """A distance between two others from which the pusher ends the context `wanted` metres behind the puck."""
    from scipy.optimize import brentq  # slow to import, and no other scenario needs it

    @cache
    def excess(distance: float) -> float:
        return float(np.ptp(_ends(scene, lane, actions, distance)) - wanted)

    low, high = sorted(bracket)
    require(excess(low) * excess(high) < 0, "no start makes the histories end alike")
    return float(brentq(excess, low, high, xtol=SAME_PLACE / 8))


def _play_from(scene: TabletopScene, lane: Lane, actions: Floats, distance: float) -> Branch:
    """Play both strikes, starting so far back that the puck ends the context at the lane's origin."""
    _, slide = _ends(scene, lane, actions, distance).tolist()
    require(slide > LEAST_SLIDE, "the first strike is too weak")
    scene = scene.with_body("pusher", position=lane.at(-slide - distance))
    return play(scene.with_body("puck", position=lane.at(-slide)), actions)
