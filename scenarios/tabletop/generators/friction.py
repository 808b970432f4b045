"""A puck slides with one friction or another. Both histories end at one place and one speed."""

import numpy as np

from wmladder.envs.tabletop.scene import FRAME_DT, GRAVITY, TabletopScene
from wmladder.scenarios.core.case import Case, Change, require
from wmladder.scenarios.core.checks import changed_pair
from wmladder.scenarios.core.layout import Lane
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.core.simulate import play
from wmladder.scenarios.core.tags import BEYOND
from wmladder.scenarios.tabletop.builder import PUCK_FRICTIONS, Tabletop, on_table
from wmladder.scenarios.tabletop.generating import CONTEXT, history_end, idle, tabletop_scenario

HORIZON = 20  # frames
HISTORY = (CONTEXT - 1) * FRAME_DT  # s
END_SPEEDS = (0.18, 0.21)  # m/s, of the puck as the context ends
SMOOTH = (PUCK_FRICTIONS[0], 0.01)  # range of the lower friction coefficient


@tabletop_scenario("friction", rung=5, arguments={"rough": (0.02, PUCK_FRICTIONS[1])})
@tabletop_scenario(
    "friction-beyond",
    rung=5,
    summary="A puck slides, and is rougher than any in training.",
    weight=0,
    role=BEYOND,
    arguments={"rough": (0.034, 0.04)},
)
def friction(rng: Draw, rough: tuple[float, float]) -> Case:
    """A puck slows gently or sharply; its slide in the context shows which."""
    table = Tabletop(rng)
    speed = rng.uniform(*END_SPEEDS)
    low_friction = rng.uniform(*SMOOTH)
    high_friction = rng.uniform(*rough)

    # After the context the smooth puck slides furthest, and during it the rough one does.
    ahead = speed**2 / (2 * low_friction * GRAVITY)
    behind = speed * HISTORY + high_friction * GRAVITY * HISTORY**2 / 2
    middle = table.lane()
    lane = Lane(middle.at((behind - ahead) / 2), middle.heading)  # its origin is where the context ends
    puck = table.add("puck", lane.at(-behind))
    require(on_table(lane.at(ahead), puck.radius), "the slide does not fit on the table")
    table.keep_clear(lane.at(-behind), lane.at(ahead), puck.radius)
    table.add_distractor()

    scene = table.scene()
    actions = idle(CONTEXT - 1 + HORIZON)
    base = play(launch_puck(scene, lane, speed, low_friction), actions)
    changed = play(launch_puck(scene, lane, speed, high_friction), actions)
    return changed_pair(base, changed, "puck", Change("friction", "slide", (low_friction, high_friction)))


def launch_puck(scene: TabletopScene, lane: Lane, speed: float, friction: float) -> TabletopScene:
    """Start the puck so that it reaches the lane's origin at `speed` m/s as the context ends."""
    speed_lost = friction * GRAVITY * HISTORY
    start = lane.at(-(speed + speed_lost / 2) * HISTORY)
    velocity = lane.vector(speed + speed_lost)
    scene = scene.with_body("puck", position=start, velocity=velocity, friction=friction)

    # The simulator departs a little from the closed form. One trial run removes the difference.
    positions, velocities = history_end(scene, idle(CONTEXT))
    puck = scene.index("puck")
    velocity_error = lane.vector(speed) - velocities[puck]
    position_error = lane.origin - positions[puck] - velocity_error * HISTORY
    return scene.with_body("puck", position=np.add(start, position_error), velocity=np.add(velocity, velocity_error))
