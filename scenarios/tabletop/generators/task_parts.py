"""What the layouts of rung 7's tasks share: the mark, and the pusher's place."""

from wmladder.envs.core.arrays import Vec2
from wmladder.envs.core.goal import Goal
from wmladder.envs.render.primitives import Fixture, Paint
from wmladder.envs.tabletop.furniture import DARK_MARK, MARK_Z
from wmladder.envs.tabletop.scene import TabletopScene
from wmladder.scenarios.core.case import require
from wmladder.scenarios.core.layout import Lane
from wmladder.scenarios.tabletop.builder import Tabletop, on_table

MARK_RADIUS = 0.05  # m
PUSHER_DISTANCES = (0.13, 0.16)  # m behind the puck, between centres

Layout = tuple[TabletopScene, Goal]


def add_goal(table: Tabletop, body: int, position: Vec2, steps: int, radius: float = MARK_RADIUS) -> Layout:
    """Put the mark down. Return the finished scene, and the goal that `body` is on the mark after `steps` frames."""
    require(on_table(position, MARK_RADIUS + 0.01), "the goal is off the table")
    mark = Fixture("cylinder", (*position, 0), (MARK_RADIUS, MARK_RADIUS, MARK_Z), Paint(DARK_MARK), solid=False)
    table.add_fixtures(mark)
    return table.scene(), Goal(body, position, radius, steps)


def add_pusher_behind(table: Tabletop, lane: Lane, max_turn: float) -> None:
    """Put the pusher behind the lane's origin, up to `max_turn` radians off the lane."""
    heading = lane.heading + table.rng.uniform(-max_turn, max_turn)
    distance = table.rng.uniform(*PUSHER_DISTANCES)
    table.add("pusher", Lane(lane.origin, heading).at(-distance))
