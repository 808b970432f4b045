"""Rung 2: things roll and drop while the arm rests, which also tells how fast a model's clock runs."""

import math

from wmladder.scenarios.core.case import Case
from wmladder.scenarios.core.ids import MAIN
from wmladder.scenarios.core.layout import Lane
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.core.validity import validate
from wmladder.scenarios.workbench.builder import Workbench
from wmladder.scenarios.workbench.generating import HISTORY, LONG_HORIZON, bench_scenario, run

START = -0.255  # m along the lane, where the ball begins
EDGES = (-0.11, -0.06)  # m along it, where its ledge or shelf ends
LEAVING = (17, 23)  # the frame in which the ball gets there
RAMP_LENGTHS = (0.11, 0.15)  # m
ROLLERS = ("ball", "can", "capsule", "dumbbell")
ROLLER_SPEEDS = (0.2, 0.32)  # m/s


@bench_scenario("roll", rung=2, weight=8)
def roll(rng: Draw) -> Case:
    """A ball drops off a shelf or runs down a ramp, at times through a flap, while another object rolls about."""
    bench = Workbench(rng)
    lane = bench.lane((0.0, rng.uniform(0.06, 0.13)))
    edge = rng.uniform(*EDGES)
    if rng.index % 2:
        bench.add_shelf(lane, START - 0.025, edge, rng.uniform(0.08, 0.14))
    else:
        height = rng.uniform(0.02, 0.04)
        bench.add_ledge(lane, START - 0.025, edge, height)
        bench.add_ramp(lane, edge, edge + rng.uniform(*RAMP_LENGTHS), height)
    speed = (edge - START) / (rng.uniform(*LEAVING) * 0.05)
    bench.add("ball", lane.at(START), velocity=(*lane.vector(speed), 0))
    _add_obstacle(bench, lane)
    _add_roller(bench)
    # A model may run at up to twice the true speed, so a test's reference lasts twice the horizon.
    extra_frames = LONG_HORIZON if rng.split == "test" else 0
    case = Case({MAIN: run(bench.scene(), bench.script().actions(HISTORY + LONG_HORIZON), beyond=extra_frames)})
    validate(case, 2)
    return case


def _add_obstacle(bench: Workbench, lane: Lane) -> None:
    """Something in the ball's way: a flap, or a slanted wall that turns it towards the camera."""
    rng = bench.rng
    along = rng.uniform(0.11, 0.16)
    bench.keep_clear(lane.at(0), lane.at(along), 0.04)
    if rng.index % 4 == 0:
        bench.add_flap(lane, along)
        return
    slant = math.copysign(rng.uniform(0.55, 0.95), math.cos(lane.heading))
    wall = Lane(lane.at(along), lane.heading - slant)
    bench.add_wall(wall.at(-0.06), wall.at(0.06), 0.05)


def _add_roller(bench: Workbench) -> None:
    """An object that rolls across the front of the tray, and meets its rim after the context."""
    rng = bench.rng
    lane = bench.lane((0.0, -0.09), shift=0.015)
    shape = str(rng.choice(ROLLERS))
    velocity = (*lane.vector(rng.uniform(*ROLLER_SPEEDS)), 0)
    bench.add(shape, lane.at(rng.uniform(-0.15, -0.05)), yaw=lane.heading, lying=shape != "ball", velocity=velocity)
