"""The pusher strikes a light or a heavy puck twice: once in the context, which shows its mass, and again.

The first strike is the same in both histories. The pusher then backs off by just enough that both
end at rest in the same places.
"""

import numpy as np

from wmladder.envs.tabletop.scene import FRAME_DT, PUSHER_DRAG, PUSHER_FORCE, PUSHER_MASS, TabletopScene
from wmladder.scenarios.core.case import Branch, Case, Change, require
from wmladder.scenarios.core.checks import changed_pair
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.core.simulate import play
from wmladder.scenarios.core.tags import BEYOND
from wmladder.scenarios.tabletop.behaviour import USUAL_EFFORT
from wmladder.scenarios.tabletop.builder import PUCK_FRICTIONS, PUCK_MASSES, Lane, Tabletop
from wmladder.scenarios.tabletop.generating import CONTEXT, history_end, hold, tabletop_scenario

HORIZON = 20  # frames
STRIKE, RETREAT, BRAKE = slice(0, 3), slice(5, 11), slice(11, 13)  # frames of the context


@tabletop_scenario("mass", rung=5, arguments={"heavy": (0.9, PUCK_MASSES[1])})
@tabletop_scenario(
    "mass-beyond",
    rung=5,
    summary="The same, heavier than any puck in training.",
    weight=0,
    role=BEYOND,
    arguments={"heavy": (1.8, 2.4)},
)
def mass(rng: Draw, heavy: tuple[float, float]) -> Case:
    """The pusher strikes a light or a heavy puck; an earlier strike shows which."""
    table, values = Tabletop(rng), (PUCK_MASSES[0], rng.uniform(*heavy))
    middle, radius = table.lane(), rng.uniform(0.04, 0.05)
    lane = Lane(middle.at(-0.14), middle.heading)  # its origin is where the puck rests as the context ends
    pusher = table.add("pusher", lane.at(-0.045 - radius - 0.027))
    table.add("puck", lane.origin, size=(radius, radius, 0.015), friction=PUCK_FRICTIONS[1])
    table.keep_clear(lane.at(-0.3), lane.at(0.8), 0.05)
    table.add_distractor()
    strike, again = rng.uniform(0.4, 0.46), rng.uniform(0.6, 0.7)
    gap = pusher.radius + radius + rng.uniform(0.09, 0.12)
    base, changed = (_branch(table.scene().with_body("puck", mass=value), lane, strike, gap, again) for value in values)
    return changed_pair(base, changed, "puck", Change("mass", "push", values))


def _branch(scene: TabletopScene, lane: Lane, strike: float, gap: float, again: float) -> Branch:
    forward, efforts = np.array(lane.vector(1)), np.zeros(CONTEXT - 1)
    efforts[STRIKE] = strike
    places, velocities = history_end(scene, np.outer(efforts, forward))
    pusher, puck = (places[:2] - lane.origin) @ forward

    # Out of contact the pusher is linear, so two efforts set its final place and speed.
    rate, speed = PUSHER_DRAG / PUSHER_MASS, PUSHER_FORCE / PUSHER_DRAG
    fade = np.exp(-rate * FRAME_DT * np.arange(CONTEXT - 1, -1, -1))
    speeds = speed * np.diff(fade)  # at the end, from a unit effort in each frame
    response = [[row[span].sum() for span in (RETREAT, BRAKE)] for row in (speed * FRAME_DT - speeds / rate, speeds)]
    efforts[RETREAT], efforts[BRAKE] = np.linalg.solve(response, [puck - gap - pusher, -velocities[0] @ forward])
    require(np.abs(efforts).max() <= USUAL_EFFORT, "backing off needs an unusual action")

    for body in scene.bodies[:2]:
        scene = scene.with_body(body.name, position=Lane(body.position, lane.heading).at(-float(puck)))
    return play(scene, np.concatenate([np.outer(efforts, forward), hold(lane.vector(again), 5, HORIZON)]))
