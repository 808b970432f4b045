"""Motion that nobody drives, for telling how fast a model's clock runs."""

from wmladder.scenarios.core.case import Case, require
from wmladder.scenarios.core.checks import keeps_moving
from wmladder.scenarios.core.ids import MAIN
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.core.simulate import play
from wmladder.scenarios.tabletop.builder import Lane, Tabletop
from wmladder.scenarios.tabletop.generating import CONTEXT, LONG_HORIZON, idle, tabletop_scenario


@tabletop_scenario("passive", rung=2, weight=8)
def passive(rng: Draw) -> Case:
    """Balls and a puck glide and bounce while the pusher rests."""
    table = Tabletop(rng)
    table.add_obstacles(int(rng.integers(0, 3)))
    for _ in range(rng.integers(1, 3)):
        table.add("ball", velocity=Lane((0, 0), rng.angle()).vector(rng.uniform(0.2, 0.4)))
    if rng.random() < 0.6:
        table.add("puck", velocity=Lane((0, 0), rng.angle()).vector(rng.uniform(0.4, 0.6)))
    # A model may run at up to twice the true speed, so a test's reference lasts twice the horizon.
    branch = play(table.scene(), idle(CONTEXT - 1 + LONG_HORIZON), beyond=LONG_HORIZON if rng.split == "test" else 0)
    require(keeps_moving(branch), "motion ends before the last quarter")
    return Case({MAIN: branch})
