"""A puck slides with one friction or another. Both histories end at one place and one speed."""

import numpy as np

from wmladder.envs.tabletop.scene import FRAME_DT, GRAVITY, TabletopScene
from wmladder.scenarios.core.case import Case, Change, require
from wmladder.scenarios.core.checks import changed_pair
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.core.simulate import play
from wmladder.scenarios.core.tags import BEYOND
from wmladder.scenarios.tabletop.builder import PUCK_FRICTIONS, Lane, Tabletop, on_table
from wmladder.scenarios.tabletop.generating import CONTEXT, history_end, idle, tabletop_scenario

HORIZON = 20  # frames
HISTORY = (CONTEXT - 1) * FRAME_DT  # s


@tabletop_scenario("friction", rung=5, arguments={"rough": (0.02, PUCK_FRICTIONS[1])})
@tabletop_scenario(
    "friction-beyond",
    rung=5,
    summary="The same, rougher than any puck in training.",
    weight=0,
    role=BEYOND,
    arguments={"rough": (0.034, 0.04)},
)
def friction(rng: Draw, rough: tuple[float, float]) -> Case:
    """A puck slows gently or sharply; its slide in the context shows which."""
    table, speed = Tabletop(rng), rng.uniform(0.18, 0.21)
    values = (rng.uniform(PUCK_FRICTIONS[0], 0.01), rng.uniform(*rough))
    ahead = speed**2 / (2 * values[0] * GRAVITY)
    behind = speed * HISTORY + values[1] * GRAVITY * HISTORY**2 / 2
    middle = table.lane()
    lane = Lane(middle.at((behind - ahead) / 2), middle.heading)  # its origin is where the context ends
    puck = table.add("puck", lane.at(-behind))
    require(on_table(lane.at(ahead), puck.radius), "the slide does not fit on the table")
    table.keep_clear(lane.at(-behind), lane.at(ahead), puck.radius)
    table.add_distractor()
    actions = idle(CONTEXT - 1 + HORIZON)
    base, changed = (play(_arriving(table.scene(), lane, speed, value), actions) for value in values)
    return changed_pair(base, changed, "puck", Change("friction", "slide", values))


def _arriving(scene: TabletopScene, lane: Lane, speed: float, friction: float) -> TabletopScene:
    """Start the puck so that it reaches the lane's origin at `speed` as the context ends."""
    lost = friction * GRAVITY * HISTORY
    start, velocity = lane.at(-(speed + lost / 2) * HISTORY), lane.vector(speed + lost)
    scene = scene.with_body("puck", position=start, velocity=velocity, friction=friction)
    # The simulator departs a little from the closed form. One trial run removes the difference.
    places, velocities = history_end(scene, idle(CONTEXT))
    slower = lane.vector(speed) - velocities[scene.index("puck")]
    short = lane.origin - places[scene.index("puck")] - slower * HISTORY
    position, velocity = np.add(start, short).tolist(), np.add(velocity, slower).tolist()
    return scene.with_body("puck", position=tuple(position), velocity=tuple(velocity))
