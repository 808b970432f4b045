"""Tasks to plan for. In each, one body must be on a dark mark when time is up."""

import math
from collections.abc import Callable

import numpy as np

from wmladder.envs.render.primitives import Fixture, Paint
from wmladder.envs.tabletop.scene import FRAME_DT, TABLE_HALF
from wmladder.scenarios.core.case import Case, require
from wmladder.scenarios.core.ids import MAIN
from wmladder.scenarios.core.layout import Lane
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.core.simulate import play
from wmladder.scenarios.core.tags import CONTROL
from wmladder.scenarios.tabletop.behaviour import exploring
from wmladder.scenarios.tabletop.builder import Tabletop
from wmladder.scenarios.tabletop.generating import CONTEXT, idle, tabletop_scenario
from wmladder.scenarios.tabletop.generators.obstacle_tasks import bank, carom
from wmladder.scenarios.tabletop.generators.task_parts import MARK_RADIUS, Layout, add_goal, add_pusher_behind
from wmladder.scenarios.tabletop.occluders import HIDING_DEPTH, RADIUS

V1_RADIUS = 0.025  # m from the mark's centre, within which the tasks of the v1 suites count as solved
BAR_HEIGHT = 0.045  # m: above a puck, and below the top of the pusher
PUSHER = 0  # a scene's first body
OBJECT = 1  # its second: the puck or the ball


def _draw_table_axis(rng: Draw) -> Lane:
    """A lane from the table's centre straight towards one of its four walls."""
    quarter_turns = int(rng.integers(4))
    return Lane((0, 0), math.pi / 2 * quarter_turns)


def reach(rng: Draw, radius: float = V1_RADIUS) -> Layout:
    """Move the pusher to the mark: a control that needs no foresight."""
    table = Tabletop(rng)
    lane = table.lane(0.15)
    half_distance = rng.uniform(0.12, 0.2)
    table.add("pusher", lane.at(-half_distance))
    return add_goal(table, PUSHER, lane.at(half_distance), steps=12, radius=radius)


def reach_mark(rng: Draw) -> Layout:
    """Move the pusher to anywhere on the mark: a control that needs no foresight."""
    return reach(rng, MARK_RADIUS)


def strike(rng: Draw) -> Layout:
    """Strike a puck under a bar, which the pusher cannot pass, so that it slides to the mark."""
    table = Tabletop(rng)
    axis = _draw_table_axis(rng)
    bar_center = (*axis.at(-0.02), BAR_HEIGHT)
    bar_size = (0.008, TABLE_HALF, 0.004)
    table.add_fixtures(Fixture("box", bar_center, bar_size, Paint(table.look.wall), axis.heading))

    start = axis.at(rng.uniform(-0.19, -0.14), rng.uniform(-0.2, 0.2))
    lane = Lane(start, axis.heading + rng.uniform(-0.5, 0.5))
    table.add("puck", start)
    add_pusher_behind(table, lane, max_turn=0.5)
    target = lane.at(rng.uniform(0.33, 0.48))
    return add_goal(table, OBJECT, target, steps=24, radius=V1_RADIUS)


def detour(rng: Draw) -> Layout:
    """Get a puck round a wall, to the mark behind it."""
    table = Tabletop(rng)
    side = rng.sign()  # of the axis, on which the way round lies
    axis = _draw_table_axis(rng)
    gap = rng.uniform(0.17, 0.22)  # m from the wall's end to the table's edge
    wall_along = rng.uniform(-0.04, 0.04)
    wall_end = side * (TABLE_HALF - gap)  # m across the axis
    table.add_wall(axis.at(wall_along, wall_end + side * 0.01), axis.at(wall_along, wall_end - side * 0.3))

    start_along = wall_along - rng.uniform(0.17, 0.22)
    start_across = wall_end - side * rng.uniform(0, 0.04)
    start = axis.at(start_along, start_across)
    table.add("puck", start)
    add_pusher_behind(table, Lane(start, axis.heading + side * 0.4), max_turn=0.4)

    target_along = wall_along + rng.uniform(0.17, 0.24)
    target_across = wall_end - side * rng.uniform(0, 0.06)
    return add_goal(table, OBJECT, axis.at(target_along, target_across), steps=24, radius=V1_RADIUS)


def intercept(rng: Draw) -> Layout:
    """Meet a ball that comes out of a corridor, and turn it so that it is on the mark in time."""
    table = Tabletop(rng)
    speed = rng.uniform(0.15, 0.2)
    side = rng.sign()  # of the lane, on which the mark lies
    middle = table.lane(0.02)
    lane = Lane(middle.at(0.02), middle.heading)  # its origin is the corridor's exit

    # As the context ends, the ball has been hidden for 0.2 s, and stays hidden a little longer.
    seconds_still_hidden = rng.uniform(0.1, 0.3)
    ball_along = -HIDING_DEPTH - speed * seconds_still_hidden
    table.add_corridor(lane, ball_along - HIDING_DEPTH - speed * 0.2, 0.0)
    start = lane.at(ball_along - speed * FRAME_DT * (CONTEXT - 1))
    table.add("ball", start, size=(RADIUS,) * 3, velocity=lane.vector(speed))
    table.add("pusher", lane.at(rng.uniform(0.08, 0.16), -side * rng.uniform(0.15, 0.19)))
    target = lane.at(rng.uniform(0.1, 0.35), side * rng.uniform(0.17, 0.32))
    return add_goal(table, OBJECT, target, steps=20, radius=V1_RADIUS)


LAYOUTS: dict[str, Callable[[Draw], Layout]] = {
    "reach": reach,
    "strike": strike,
    "detour": detour,
    "intercept": intercept,
    "reach-v2": reach_mark,
    "bank-v2": bank,
    "carom-v2": carom,
}
STREAMS = {"bank-v2": "bank", "carom-v2": "carom"}  # the random streams of those that do not draw from their own


def task_case(rng: Draw, layout: str) -> Case:
    """A case of the task that `layout` names. Its future is that of doing nothing in a test, and else of exploring."""
    scene, goal = LAYOUTS[layout](rng)
    actions = idle(goal.steps) if rng.split == "test" else exploring(rng, scene, goal)
    branch = play(scene, np.concatenate([idle(CONTEXT - 1), actions]))
    require(goal.cost(scene, branch.past.positions[-1]) > 2 * goal.radius, "the task starts solved")
    return Case({MAIN: branch}, scene.names[goal.body], goal=goal)


def _register_scenarios() -> None:
    """Register one scenario for each layout."""
    for name, layout in LAYOUTS.items():
        stratum = name.removesuffix("-v2")
        register = tabletop_scenario(
            name,
            rung=7,
            stratum=stratum,
            summary=layout.__doc__ or "",
            weight=2,
            role=CONTROL if stratum == "reach" else "",
            scenes_of=STREAMS.get(name, ""),
            arguments={"layout": name},
        )
        register(task_case)


_register_scenarios()
