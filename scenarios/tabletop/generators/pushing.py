"""Free play: the pusher chases balls, pucks and blocks among obstacles."""

from wmladder.envs.tabletop.scene import BodyShape
from wmladder.scenarios.core.case import Case, require
from wmladder.scenarios.core.checks import keeps_moving
from wmladder.scenarios.core.ids import MAIN
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.core.simulate import first_step
from wmladder.scenarios.core.tags import SEEN
from wmladder.scenarios.tabletop.behaviour import Chase, Chaser
from wmladder.scenarios.tabletop.builder import Tabletop, random_velocity
from wmladder.scenarios.tabletop.generating import LONG_HORIZON, tabletop_scenario

BALL_SPEEDS = (0.15, 0.35)  # m/s, of the one ball that starts in motion
RESTING_SHAPES: tuple[BodyShape, ...] = ("puck", "block", "ball", "puck", "block")  # a scene has one to three of these


@tabletop_scenario("pushing", rung=2, weight=24)
def pushing(rng: Draw) -> Case:
    """The pusher chases balls, pucks and blocks among obstacles."""
    table = Tabletop(rng)
    table.add_obstacles(int(rng.integers(0, 4)))
    table.add("ball", velocity=random_velocity(rng, BALL_SPEEDS))
    order = rng.permutation(len(RESTING_SHAPES))
    count = rng.integers(1, 4)
    for index in order[:count]:
        table.add(RESTING_SHAPES[index])
    branch = Chase(table.scene(), Chaser(rng)).until(LONG_HORIZON)
    require(keeps_moving(branch), "motion ends before the last quarter")
    return Case({MAIN: branch})


@tabletop_scenario("one-step", rung=1, stratum="held-out", weight=0, scenes_of="pushing")
@tabletop_scenario(
    "one-step-seen",
    rung=1,
    stratum="seen",
    summary="The first step of a training scene, to expose memorising.",
    weight=0,
    scenes_of="pushing",
    split="train",
    role=SEEN,
)
def one_step(rng: Draw) -> Case:
    """The first predicted step of a pushing scene."""
    return Case({MAIN: first_step(pushing(rng).first)})
