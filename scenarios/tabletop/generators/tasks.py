"""Tasks to plan for. In each, one body must be on a dark mark when time is up."""

import math
from collections.abc import Callable

import numpy as np

from wmladder.envs.core.arrays import Vec2
from wmladder.envs.core.goal import Goal
from wmladder.envs.render.primitives import Fixture, Paint
from wmladder.envs.tabletop.furniture import DARK_MARK, MARK_Z
from wmladder.envs.tabletop.scene import FRAME_DT, TABLE_HALF, TabletopScene
from wmladder.scenarios.core.case import Case, require
from wmladder.scenarios.core.ids import MAIN
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.core.simulate import play
from wmladder.scenarios.core.tags import CONTROL
from wmladder.scenarios.tabletop.behaviour import exploring
from wmladder.scenarios.tabletop.builder import Lane, Tabletop, on_table
from wmladder.scenarios.tabletop.generating import CONTEXT, idle, tabletop_scenario
from wmladder.scenarios.tabletop.occluders import HIDING, RADIUS

MARK_RADIUS = 0.05  # m
TOLERANCE = 0.025  # m from the mark's centre. At twice this, a model-free policy nearly matches the planner on strike
BAR_HEIGHT = 0.045  # m: above a puck, and below the top of the pusher


def _finish(table: Tabletop, body: int, goal: Vec2, steps: int) -> tuple[TabletopScene, Goal]:
    require(on_table(goal, MARK_RADIUS + 0.01), "the goal is off the table")
    mark = Fixture("cylinder", (*goal, 0), (MARK_RADIUS, MARK_RADIUS, MARK_Z), Paint(DARK_MARK), solid=False)
    table.add_fixtures(mark)
    return table.scene(), Goal(body, goal, TOLERANCE, steps)


def _behind(table: Tabletop, lane: Lane, turn: float) -> None:
    """Put the pusher behind the lane's origin, up to `turn` radians off the lane."""
    rng = table.rng
    table.add("pusher", Lane(lane.origin, lane.heading + rng.uniform(-turn, turn)).at(-rng.uniform(0.13, 0.16)))


def reach(rng: Draw) -> tuple[TabletopScene, Goal]:
    """Move the pusher to the mark: a control that needs no foresight."""
    table = Tabletop(rng)
    lane, half = table.lane(0.15), rng.uniform(0.12, 0.2)
    table.add("pusher", lane.at(-half))
    return _finish(table, 0, lane.at(half), 12)


def strike(rng: Draw) -> tuple[TabletopScene, Goal]:
    """Strike a puck under a bar, which the pusher cannot pass, so that it slides to the mark."""
    table, across = Tabletop(rng), Lane((0, 0), math.pi / 2 * int(rng.integers(4)))
    size, paint = (0.008, TABLE_HALF, 0.004), Paint(table.look.wall)
    table.add_fixtures(Fixture("box", (*across.at(-0.02), BAR_HEIGHT), size, paint, across.heading))
    lane = Lane(across.at(rng.uniform(-0.19, -0.14), rng.uniform(-0.2, 0.2)), across.heading + rng.uniform(-0.5, 0.5))
    table.add("puck", lane.origin)
    _behind(table, lane, 0.5)
    return _finish(table, 1, lane.at(rng.uniform(0.33, 0.48)), 24)


def detour(rng: Draw) -> tuple[TabletopScene, Goal]:
    """Get a puck round a wall, to the mark behind it."""
    table, side = Tabletop(rng), rng.sign()
    edge = Lane((0, 0), math.pi / 2 * int(rng.integers(4)))
    gap, middle, half = rng.uniform(0.17, 0.22), rng.uniform(-0.04, 0.04), rng.uniform(0.17, 0.22)
    inside = side * (TABLE_HALF - gap)
    table.add_fixtures(table.wall(edge.at(middle, inside + side * 0.01), edge.at(middle, inside - side * 0.3)))
    start = edge.at(middle - half, inside - side * rng.uniform(0, 0.04))
    table.add("puck", start)
    _behind(table, Lane(start, edge.heading + side * 0.4), 0.4)
    return _finish(table, 1, edge.at(middle + rng.uniform(0.17, 0.24), inside - side * rng.uniform(0, 0.06)), 24)


def intercept(rng: Draw) -> tuple[TabletopScene, Goal]:
    """Meet a ball that comes out of a corridor, and turn it so that it is on the mark in time."""
    table, speed, side = Tabletop(rng), rng.uniform(0.15, 0.2), rng.sign()
    middle = table.lane(0.02)
    lane = Lane(middle.at(0.02), middle.heading)  # its origin is the corridor's exit
    at_start = -HIDING - speed * rng.uniform(0.1, 0.3)
    table.add_corridor(lane, at_start - HIDING - speed * 0.2, 0.0)
    start = lane.at(at_start - speed * FRAME_DT * (CONTEXT - 1))
    table.add("ball", start, size=(RADIUS,) * 3, velocity=lane.vector(speed))
    table.add("pusher", lane.at(rng.uniform(0.08, 0.16), -side * rng.uniform(0.15, 0.19)))
    return _finish(table, 1, lane.at(rng.uniform(0.1, 0.35), side * rng.uniform(0.17, 0.32)), 20)


LAYOUTS: dict[str, Callable[[Draw], tuple[TabletopScene, Goal]]] = {
    f.__name__: f for f in (reach, strike, detour, intercept)
}


def task_case(rng: Draw, layout: str) -> Case:
    """A held-out case's future is that of doing nothing. In training the pusher tries things out."""
    scene, task = LAYOUTS[layout](rng)
    actions = idle(task.steps) if rng.split == "test" else exploring(rng, scene, task)
    branch = play(scene, np.concatenate([idle(CONTEXT - 1), actions]))
    require(task.cost(scene, branch.past.positions[-1]) > 2 * task.radius, "the task starts solved")
    return Case({MAIN: branch}, scene.names[task.body], goal=task)


for _name, _layout in LAYOUTS.items():
    tabletop_scenario(
        _name,
        rung=7,
        summary=_layout.__doc__ or "",
        weight=2,
        role=CONTROL if _layout is reach else "",
        arguments={"layout": _name},
    )(task_case)
