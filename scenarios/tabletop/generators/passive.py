"""Motion that nobody drives, for telling how fast a model's clock runs."""

from wmladder.scenarios.core.case import Case, require
from wmladder.scenarios.core.checks import keeps_moving
from wmladder.scenarios.core.ids import MAIN
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.core.simulate import play
from wmladder.scenarios.tabletop.builder import Tabletop, random_velocity
from wmladder.scenarios.tabletop.generating import CONTEXT, LONG_HORIZON, idle, tabletop_scenario

BALL_SPEEDS = (0.2, 0.4)  # m/s
PUCK_SPEEDS = (0.4, 0.6)  # m/s
PUCK_PROBABILITY = 0.6


@tabletop_scenario("passive", rung=2, weight=8)
def passive(rng: Draw) -> Case:
    """Balls and a puck glide and bounce while the pusher rests."""
    table = Tabletop(rng)
    table.add_obstacles(int(rng.integers(0, 3)))
    ball_count = rng.integers(1, 3)
    for _ in range(ball_count):
        table.add("ball", velocity=random_velocity(rng, BALL_SPEEDS))
    if rng.random() < PUCK_PROBABILITY:
        table.add("puck", velocity=random_velocity(rng, PUCK_SPEEDS))
    # A model may run at up to twice the true speed, so a test's reference lasts twice the horizon.
    extra_frames = LONG_HORIZON if rng.split == "test" else 0
    branch = play(table.scene(), idle(CONTEXT - 1 + LONG_HORIZON), beyond=extra_frames)
    require(keeps_moving(branch), "motion ends before the last quarter")
    return Case({MAIN: branch})
