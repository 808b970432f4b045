"""Rung 7: tasks that need foresight, since the object is too wide to grasp and carry."""

import math
from collections.abc import Callable

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.envs.core.goal import CarefulGoal, Goal
from wmladder.envs.workbench.dimensions import GRIP
from wmladder.envs.workbench.scene import WorkbenchScene
from wmladder.scenarios.core.case import Case
from wmladder.scenarios.core.ids import MAIN
from wmladder.scenarios.core.layout import Lane
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.core.simulate import play
from wmladder.scenarios.workbench import structures
from wmladder.scenarios.workbench.builder import Workbench
from wmladder.scenarios.workbench.expert import Script, behind, square_to
from wmladder.scenarios.workbench.generating import HISTORY, PREFIX, bench_scenario
from wmladder.scenarios.workbench.objects import described

Layout = tuple[WorkbenchScene, Goal]

STEPS = 16  # frames
RADIUS = 0.047  # m, of the ball and the puck; the fingers open to less than twice that
MARK = 0.05  # m; the radius of a goal
BIN = 0.16  # m a side, inside; a ball that lies in it is on the mark
BIN_HEIGHT = 0.04  # m
TOWER_BLOCK = (0.014, 0.014, 0.024)  # m; half extents
TOWER_SLACK = 0.02  # m that the tower's top may move


def ramp_layout(rng: Draw) -> Layout:
    bench = Workbench(rng)
    lane = bench.lane((0.0, 0.03), shift=0.01)
    height = rng.uniform(0.08, 0.09)
    side = rng.sign()
    slope = Lane(lane.at(-0.08), lane.heading + side * rng.uniform(0.0, 0.3))
    bench.add_ledge(slope, -0.13, 0.0, height, 0.22)
    bench.add_ramp(slope, 0.0, 0.14, height, 0.05, 0.26)
    ball = bench.add("ball", slope.at(-0.04, rng.uniform(-0.03, 0.03)), size=(RADIUS,) * 3)
    place = slope.at(rng.uniform(0.235, 0.25), -side * rng.uniform(0.0, 0.1))
    bench.add_fixtures(
        *structures.bin_walls(Lane(place, slope.heading), (BIN, BIN), BIN_HEIGHT, bench.plastic, BIN_HEIGHT)
    )
    bench.add_mark(place, MARK)
    post = np.add(ball.position[:2], rng.uniform(0.45, 0.55) * np.subtract(place, ball.position[:2]))
    post += slope.vector(0, rng.sign() * rng.uniform(0.01, 0.04))
    bench.add_peg((post[0], post[1]), 0.008, height + 0.04)
    bench.task = f"Roll {described(ball)} off the ramp into the bin."
    tip = behind(ball, slope.heading + rng.uniform(-0.5, 0.5), height + 0.012)
    bench.place_hand(tip.tolist(), square_to(slope.heading), opening=0.0)
    return bench.scene(), Goal(2, (*place, ball.size[2]), MARK, STEPS)


def tower_layout(rng: Draw) -> Layout:
    bench = Workbench(rng)
    lane = bench.lane((0.0, 0.03), shift=0.02)
    puck = bench.add("puck", lane.at(-0.13), size=(RADIUS, RADIUS, 0.014))
    place = lane.at(rng.uniform(0.15, 0.2), rng.uniform(-0.03, 0.03))
    bench.add_mark(place, MARK)
    foot = np.add(puck.position[:2], rng.uniform(0.5, 0.6) * np.subtract(place, puck.position[:2]))
    foot += lane.vector(0, rng.uniform(-0.035, 0.035))
    base = bench.add("block", foot.tolist(), size=TOWER_BLOCK, name="base")
    top = bench.add("block", on=base, yaw=base.turn[2], size=TOWER_BLOCK, name="top")
    side = rng.sign()
    wall = Lane(lane.at(0.03, side * rng.uniform(0.15, 0.18)), lane.heading + rng.uniform(-0.2, 0.2))
    bench.add_wall(wall.at(-0.12), wall.at(0.12), 0.025)
    bench.task = f"Get {described(puck)} onto the mark, and leave the tower standing."
    bench.place_hand(behind(puck, lane.heading + rng.uniform(-0.5, 0.5)).tolist(), square_to(lane.heading), opening=0.0)
    return bench.scene(), CarefulGoal(2, (*place, puck.position[2]), MARK, STEPS, 4, top.position, TOWER_SLACK)


LAYOUTS: dict[str, Callable[[Draw], Layout]] = {f"{PREFIX}ramp-shot": ramp_layout, f"{PREFIX}tower": tower_layout}


@bench_scenario("ramp-shot", rung=7, weight=3)
def ramp_shot(rng: Draw) -> Case:
    """Roll a ball past a post and off a ramp, so that it lands in a bin."""
    return _task(rng, *ramp_layout(rng))


@bench_scenario("tower", rung=7, weight=3)
def tower(rng: Draw) -> Case:
    """Get a puck onto a mark that lies behind a tower, which must stay standing."""
    return _task(rng, *tower_layout(rng))


def _task(rng: Draw, scene: WorkbenchScene, goal: Goal) -> Case:
    """The case's own actions are such as a planner might try, for training."""
    actions = np.concatenate([Script(scene.hand).actions(HISTORY), _exploring(rng, scene, goal)])
    return Case({MAIN: play(scene, actions)}, scene.names[goal.body], goal=goal)


def _exploring(rng: Draw, scene: WorkbenchScene, goal: Goal) -> Floats:
    """Actions [K, 5] that are held for a few frames, and at first aimed near the goal's body."""
    held = int(rng.integers(2, 5))
    knots = rng.normal(0, 0.45, (math.ceil(goal.steps / held), 5))
    knots[:, GRIP] = rng.uniform(-1, 1, len(knots))
    offset = np.subtract(scene.bodies[goal.body].position[:2], scene.hand.tip[:2])
    aimed = slice(1 + 2 // held)
    knots[aimed, :3] *= 0.5
    knots[aimed, :2] += rng.uniform(0.3, 0.9) * offset / np.linalg.norm(offset)
    return np.asarray(knots.clip(-1, 1).repeat(held, axis=0)[: goal.steps], np.float32)
