"""The pusher strikes a light or a heavy puck twice: once in the context, which shows its mass, and again.

The first strike is the same in both histories. The pusher then backs off by just enough that both
end at rest in the same places.
"""

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.envs.tabletop.scene import FRAME_DT, PUSHER_DRAG, PUSHER_FORCE, PUSHER_MASS, TabletopScene
from wmladder.scenarios.core.case import Branch, Case, Change, require
from wmladder.scenarios.core.checks import changed_pair
from wmladder.scenarios.core.layout import Lane
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.core.simulate import play
from wmladder.scenarios.core.tags import BEYOND
from wmladder.scenarios.tabletop.behaviour import USUAL_EFFORT
from wmladder.scenarios.tabletop.builder import (
    PUCK_FRICTIONS,
    PUCK_HALF_HEIGHT,
    PUCK_MASSES,
    PUSHER_RADIUS,
    Tabletop,
)
from wmladder.scenarios.tabletop.generating import CONTEXT, history_end, hold, tabletop_scenario

HORIZON = 20  # frames
SECOND_STRIKE_FRAMES = 5
START_GAP = 0.027  # m between the pusher and the puck in the first frame
END_GAPS = (0.09, 0.12)  # m between them as the context ends

# The frames of the context in which the pusher acts.
STRIKE = slice(0, 3)
RETREAT = slice(5, 11)
BRAKE = slice(11, 13)


@tabletop_scenario("mass", rung=5, arguments={"heavy": (0.9, PUCK_MASSES[1])})
@tabletop_scenario(
    "mass-beyond",
    rung=5,
    summary="A puck is struck, and is heavier than any in training.",
    weight=0,
    role=BEYOND,
    arguments={"heavy": (1.8, 2.4)},
)
def mass(rng: Draw, heavy: tuple[float, float]) -> Case:
    """The pusher strikes a light or a heavy puck; an earlier strike shows which."""
    table = Tabletop(rng)
    light_mass = PUCK_MASSES[0]
    heavy_mass = rng.uniform(*heavy)
    middle = table.lane()
    lane = Lane(middle.at(-0.14), middle.heading)  # its origin is where the puck rests as the context ends
    radius = rng.uniform(0.04, 0.05)
    table.add("pusher", lane.at(-PUSHER_RADIUS - radius - START_GAP))
    table.add("puck", lane.origin, size=(radius, radius, PUCK_HALF_HEIGHT), friction=PUCK_FRICTIONS[1])
    table.keep_clear(lane.at(-0.3), lane.at(0.8), 0.05)
    table.add_distractor()
    first_effort = rng.uniform(0.4, 0.46)
    second_effort = rng.uniform(0.6, 0.7)
    distance = PUSHER_RADIUS + radius + rng.uniform(*END_GAPS)

    scene = table.scene()
    base = _strike_twice(scene.with_body("puck", mass=light_mass), lane, first_effort, second_effort, distance)
    changed = _strike_twice(scene.with_body("puck", mass=heavy_mass), lane, first_effort, second_effort, distance)
    return changed_pair(base, changed, "puck", Change("mass", "push", (light_mass, heavy_mass)))


def _strike_twice(
    scene: TabletopScene, lane: Lane, first_effort: float, second_effort: float, distance: float
) -> Branch:
    """Play both strikes. The context ends with the puck at the lane's origin, and the pusher `distance` m behind."""
    forward = np.array(lane.vector(1))
    efforts = np.zeros(CONTEXT - 1)
    efforts[STRIKE] = first_effort

    # A trial run of the first strike alone shows where both end along the lane, and so how to back off.
    positions, velocities = history_end(scene, np.outer(efforts, forward))
    pusher_end, puck_end = (positions[:2] - lane.origin) @ forward
    pusher_speed = velocities[0] @ forward
    efforts[RETREAT], efforts[BRAKE] = _solve_retreat(puck_end - distance - pusher_end, -pusher_speed)
    require(np.abs(efforts).max() <= USUAL_EFFORT, "backing off needs an unusual action")

    # Both start further back by as much as the puck slides.
    for body in scene.bodies[:2]:
        start = Lane(body.position, lane.heading).at(-float(puck_end))
        scene = scene.with_body(body.name, position=start)
    past_actions = np.outer(efforts, forward)
    future_actions = hold(lane.vector(second_effort), SECOND_STRIKE_FRAMES, HORIZON)
    return play(scene, np.concatenate([past_actions, future_actions]))


def _solve_retreat(position_change: float, speed_change: float) -> Floats:
    """The efforts in RETREAT and in BRAKE that change the pusher's final position (m) and speed (m/s) by these.

    Out of contact the pusher is linear, so the two efforts solve a system of two equations.
    """
    decay_rate = PUSHER_DRAG / PUSHER_MASS  # 1/s
    top_speed = PUSHER_FORCE / PUSHER_DRAG  # m/s
    frames_left = np.arange(CONTEXT - 1, -1, -1)
    decay = np.exp(-decay_rate * FRAME_DT * frames_left)

    # What a unit effort in each frame adds by the end of the context.
    speeds = top_speed * np.diff(decay)
    distances = top_speed * FRAME_DT - speeds / decay_rate
    response = [
        [distances[RETREAT].sum(), distances[BRAKE].sum()],
        [speeds[RETREAT].sum(), speeds[BRAKE].sum()],
    ]
    return np.linalg.solve(response, [position_change, speed_change])
