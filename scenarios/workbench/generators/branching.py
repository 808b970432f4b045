"""Rung 4: two things that the arm may do from one state."""

import math

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.envs.workbench.dimensions import FINGER
from wmladder.envs.workbench.geometry import UP, extent, matrix
from wmladder.envs.workbench.scene import Solid
from wmladder.scenarios.core.case import Case, require
from wmladder.scenarios.core.ids import BASE, CHANGED
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.core.simulate import branch_off
from wmladder.scenarios.core.tags import CONTRADICTING, MISS, PLAUSIBLE, Tags
from wmladder.scenarios.core.validity import validate
from wmladder.scenarios.workbench.builder import Workbench
from wmladder.scenarios.workbench.chores import over
from wmladder.scenarios.workbench.expert import HOVER, LOW, Script, behind, grasp_point, grasp_yaw, square_to
from wmladder.scenarios.workbench.generating import (
    HISTORY,
    SHORT_HORIZON,
    add_bystanders,
    add_within_reach,
    bench_scenario,
    hover_near,
    hover_over,
    run,
    stays_in_tray,
)
from wmladder.scenarios.workbench.objects import described, tall_block

GRASPED = ("block", "block", "can", "ball")
MISSES = (0.006, 0.018)  # m between the fingers and an object that they miss
FALLING_OVERHANG = (0.007, 0.012)  # m by which a block's centre is beyond the edge of the one below


@bench_scenario("grip", rung=4, weight=2, role=PLAUSIBLE)
def grip(rng: Draw) -> Case:
    """The gripper goes down round an object and up again, closed or left open."""
    bench, body, script = _before_a_grasp(rng, "Pick up {}.")
    script.wait(int(rng.integers(0, 4))).reach_for(body)
    closed, left_open = script.copy().grip(closed=True), script.wait(2)
    away = _somewhere_else(bench, body)
    return _pair(bench, closed.lift().go(away), left_open.lift().go(away))


@bench_scenario("near-miss", rung=4, weight=2, role=MISS)
def near_miss(rng: Draw) -> Case:
    """The gripper rests, or closes just beside or just above an object and rises."""
    bench, body, script = _before_a_grasp(rng, "Reach for {}.")
    gap = rng.uniform(*MISSES)
    offset = (0.0, rng.sign() * (body.size[1] + FINGER[1] + gap), 0.0)
    if rng.index % 3 == 0:
        top = body.position[2] + float(extent(body, matrix(body.turn), UP))
        offset = (0.0, 0.0, top + gap - grasp_point(body)[2])
    resting = script.copy()
    script.wait(int(rng.integers(0, 4))).pick(body, offset).go(_somewhere_else(bench, body))
    return _pair(bench, resting, script, Tags(MISS))


@bench_scenario("push-height", rung=4, weight=2, role=PLAUSIBLE)
def push_height(rng: Draw) -> Case:
    """The gripper pushes a tall block low, so that it slides, or high, so that it falls."""
    bench = Workbench(rng)
    lane = bench.lane(shift=0.06)
    block = bench.add("block", lane.at(0), yaw=lane.heading, size=tall_block(rng))
    bench.keep_clear(lane.at(-0.06), lane.at(0.12), 0.06)
    bench.task = f"Push {described(block)}."
    script = hover_near(bench, behind(block, lane.heading), square_to(lane.heading))
    script.get_behind(block, lane.heading, 0.04)
    script.wait(HISTORY - len(script) + int(rng.integers(0, 3)))
    distance = rng.uniform(0.036, 0.046)
    heights = (LOW, rng.uniform(0.06, 0.075))
    low, high = (script.copy().go((*script.tip[:2], z), frames=2).advance(lane.heading, distance, 0.2) for z in heights)
    return _pair(bench, low, high)


@bench_scenario("release", rung=4, weight=2, role=PLAUSIBLE)
def release(rng: Draw) -> Case:
    """The gripper carries an object across the bench, and lets go now or later."""
    bench = Workbench(rng)
    lane = bench.lane(shift=0.03)
    body = bench.add(str(rng.choice(GRASPED)), lane.at(-0.17), yaw=rng.uniform(-0.5, 0.5))
    bench.keep_clear(lane.at(-0.17), lane.at(0.25), 0.06)
    bench.task = f"Pick up {described(body)}, and drop it."
    script = hover_over(bench, body, 0.02).pick(body)
    script.advance(lane.heading, 0.36, rng.uniform(0.26, 0.34))
    actions = script.actions(HISTORY + SHORT_HORIZON)
    now, later = actions.copy(), actions.copy()
    now[HISTORY + rng.integers(0, 3) :, -1] = -1
    later[HISTORY + rng.integers(11, 15) :, -1] = -1
    return _pair_of_actions(bench, now, later)


@bench_scenario("overhang", rung=4, weight=2, role=PLAUSIBLE)
def overhang(rng: Draw) -> Case:
    """The gripper puts a block on another: so that it stays, or so far out that it falls."""
    bench = Workbench(rng)
    lane = bench.lane(shift=0.04)
    base = bench.add("block", lane.at(0.06), yaw=rng.sign() * rng.uniform(0.45, 0.75))
    top = bench.add("block", lane.at(-0.06), yaw=rng.uniform(-0.7, 0.7))
    bench.keep_clear(lane.at(-0.06), lane.at(0.06), 0.1)
    bench.task = f"Stack {described(top)} on {described(base)}."
    center, yaw = over(base, top, 0.0)
    script = hover_over(bench, top, 0.02).pick(top).go(center[:2], yaw)
    script.wait(HISTORY - len(script))
    stays, falls = rng.uniform(0.3, 0.6) * base.size[1], base.size[1] + rng.uniform(*FALLING_OVERHANG)
    steady, toppling = (script.copy().place(*over(base, top, -shift)) for shift in (stays, falls))
    return _pair(bench, steady, toppling)


@bench_scenario("contradicting", rung=4, weight=2, role=CONTRADICTING)
def contradicting(rng: Draw) -> Case:
    """The gripper carries an object to a mark, as it always does in training, or the other way."""
    bench = Workbench(rng)
    lane = bench.lane((0.0, 0.015), rng.angle(), shift=0.02)
    body = bench.add(str(rng.choice(GRASPED[:3])), lane.at(0), yaw=rng.uniform(-0.7, 0.7))
    distance = rng.uniform(0.11, 0.16)
    bench.add_mark(lane.at(distance))
    bench.keep_clear(lane.at(-distance), lane.at(distance), 0.06)
    bench.task = f"Put {described(body)} on the mark."
    script = hover_over(bench, body).pick(body)
    script.delay(0, HISTORY - len(script))
    ends = [(*lane.at(along), body.position[2] + 0.002) for along in (distance, -distance)]
    to_the_mark, away = (script.copy().place(end) for end in ends)
    case = _pair(bench, to_the_mark, away)
    return Case(case.branches if rng.split == "test" else {BASE: case.first}, cued=True)


def _before_a_grasp(rng: Draw, task: str) -> tuple[Workbench, Solid, Script]:
    """A history in which the open hand comes to hover near an object."""
    bench = Workbench(rng)
    body = add_within_reach(bench, str(rng.choice(GRASPED)), margin=0.06)
    bench.keep_clear(body.position[:2], body.position[:2], 0.09)
    bench.task = task.format(described(body))
    script = hover_over(bench, body, 0.09)
    near = body.position[:2] + rng.uniform(-0.03, 0.03, 2)
    script.go((*near, HOVER - 0.015), grasp_yaw(body), frames=int(rng.integers(8, HISTORY)))
    return bench, body, script.wait(HISTORY - len(script))


def _somewhere_else(bench: Workbench, body: Solid) -> list[float]:
    """A place (x, y) on the way from a body towards the middle of the bench."""
    heading = math.atan2(-body.position[1], -body.position[0]) + bench.rng.uniform(-0.8, 0.8)
    return list(body.position[:2] + bench.rng.uniform(0.08, 0.14) * np.array([math.cos(heading), math.sin(heading)]))


def _pair(bench: Workbench, base: Script, changed: Script, tags: Tags = Tags()) -> Case:
    frames = HISTORY + SHORT_HORIZON
    return _pair_of_actions(bench, base.actions(frames), changed.actions(frames), tags)


def _pair_of_actions(bench: Workbench, base: Floats, changed: Floats, tags: Tags = Tags()) -> Case:
    require(np.array_equal(base[:HISTORY], changed[:HISTORY]), "the branches part before the context ends")
    add_bystanders(bench, int(bench.rng.random() < 0.5))
    first = run(bench.scene(), base)
    second = branch_off(first, changed[HISTORY:])
    require(stays_in_tray(second), "a body leaves the tray")
    case = Case({BASE: first, CHANGED: second})
    validate(case, 4, tags)
    return case
