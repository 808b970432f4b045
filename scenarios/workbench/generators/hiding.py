"""Rung 3: a ball behind a screen or in a tube, a block under a cup that is moved, and a ball behind the gripper."""

import math
from dataclasses import replace

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.envs.workbench.dimensions import FINGER, FRAME_DT, PALM
from wmladder.envs.workbench.geometry import UP
from wmladder.scenarios.core.case import Case, require
from wmladder.scenarios.core.checks import sight_of
from wmladder.scenarios.core.ids import MAIN
from wmladder.scenarios.core.layout import Lane
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.core.validity import SHOWN, validate
from wmladder.scenarios.workbench.builder import Workbench
from wmladder.scenarios.workbench.expert import Script, grasp_point, grasp_yaw
from wmladder.scenarios.workbench.generating import CONTEXT, HISTORY, PREFIX, add_bystanders, bench_scenario, run
from wmladder.scenarios.workbench.looks import draw_light
from wmladder.scenarios.workbench.structures import BOARD, RUBBER, around, slab

HORIZON = 32  # frames
RADIUS = 0.021  # m, of a ball that passes a screen or a tube
START = -0.27  # m along its lane
ENTRIES = ((11.0, 13.0), (17.0, 19.0))  # frames in which it hides: within the context, or after it
APPROACHES = ((0.2, 0.27), (0.25, 0.3))  # m from its start to there
HIDING_DEPTH = 0.035  # m past a cover's edge at which it is typically out of sight
COVER_LENGTHS = (0.17, 0.22)  # m
# Metres that it travels out of sight before it meets a barrier. No typical depth is near both ranges.
BARRIER_DEPTHS = ((0.025, 0.04), (0.08, 0.098))
BARRIER_BOUNCE = 0.95
FEWEST_HIDDEN = 3  # frames
RETURN_FRAMES = 4  # in view again afterwards

SMALL_BALL = (0.015, 0.0165)  # m; a radius that the palm covers
SMALL_BLOCK = (0.016, 0.018)  # m; half the side of one that fits under a cup
CUP = (0.036, 0.036, 0.025)  # m; half extents
STEEP_LIGHT = (72, 78)  # degrees, under which a ball's shadow hides with it


@bench_scenario("constant", name="screen", rung=3, arguments={"barrier": False})
@bench_scenario(
    "rebound",
    name="screen-barrier",
    rung=3,
    summary="A ball rolls under cover, and a barrier that shows above it turns the ball back.",
    scenes_of=PREFIX + "screen",
    arguments={"barrier": True},
)
def screen(rng: Draw, barrier: bool) -> Case:
    """A ball rolls behind a screen or through a tube, and comes out at the far end."""
    bench = Workbench(rng)
    lane = bench.lane((0.0, rng.uniform(-0.02, 0.08)), shift=0.005)
    approach = rng.uniform(*APPROACHES[rng.index % 2])
    speed = approach / (FRAME_DT * rng.uniform(*ENTRIES[rng.index % 2]))
    mouth = START + approach - HIDING_DEPTH
    top = _add_cover(bench, lane, mouth)
    bench.add("ball", lane.at(START), size=(RADIUS,) * 3, velocity=(*lane.vector(speed), 0))
    bench.keep_clear(lane.at(START), lane.at(-START), 0.12)
    add_bystanders(bench, int(rng.random() < 0.5))
    face = START + approach + rng.uniform(*BARRIER_DEPTHS[rng.index // 4 % 2]) + RADIUS
    wall = slab(lane, (face, face + 3 * BOARD), around(0, 0.029), (0, top + 0.035), RUBBER, BARRIER_BOUNCE)
    scene = bench.scene()
    scenes = {False: scene, True: replace(scene, fixtures=(*scene.fixtures, wall))}
    actions = bench.script().actions(HISTORY + HORIZON)
    # Held-out scenes must be valid both ways, so that nothing but the barrier tells the two strata apart.
    wanted = scenes if rng.split == "test" else [barrier]
    return {each: _hiding_case(Case({MAIN: run(scenes[each], actions)}, "ball")) for each in wanted}[barrier]


@bench_scenario("empty", rung=3)
def empty(rng: Draw) -> Case:
    """A screen or a tube with nothing behind it, from which nothing should come."""
    bench = Workbench(rng)
    lane = bench.lane((0.0, rng.uniform(-0.02, 0.08)))
    _add_cover(bench, lane, rng.uniform(-0.12, -0.02))
    bench.keep_clear(lane.at(-0.14), lane.at(0.2), 0.12)
    add_bystanders(bench, 1)
    return Case({MAIN: run(bench.scene(), bench.script().actions(HISTORY + HORIZON))})


@bench_scenario("cup", rung=3, weight=2)
def cup(rng: Draw) -> Case:
    """The gripper puts a cup over a block, slides the cup, and lifts it off."""
    bench = Workbench(rng)
    lane = bench.lane((0.0, 0.02), rng.angle(), shift=0.04)
    yaw = rng.uniform(-0.5, 0.5)
    slide = rng.uniform(0.13, 0.2)
    block = bench.add("block", lane.at(-slide / 2), yaw=yaw, size=(rng.uniform(*SMALL_BLOCK),) * 3)
    beside = np.add(block.position[:2], (rng.sign() * 0.085, rng.uniform(0, 0.02)))
    cover = bench.add("cup", beside.tolist(), yaw=yaw, size=CUP)
    bench.task = "Cover the block with the cup, slide the cup, and lift it off."
    down = grasp_point(cover)
    up = down[2] + 2 * block.size[2] + 0.014
    script = bench.place_hand(down.tolist(), grasp_yaw(cover)).grip(closed=True)
    script.wait(int(rng.integers(*((0, 3), (6, 9))[rng.index % 2]))).lift(up).go(block.position[:2]).lift(
        down[2] + 0.001
    )
    script.wait(CONTEXT - len(script)).wait(1).advance(lane.heading, slide, rng.uniform(0.4, 0.55))
    script.wait(2).lift(up + 0.01).go(script.tip + np.array([rng.sign() * 0.07, 0.04, 0.02]))
    return _hiding_case(Case({MAIN: run(bench.scene(), script.actions(HISTORY + HORIZON))}, "block"))


@bench_scenario("arm", rung=3)
def arm(rng: Draw) -> Case:
    """A small ball rolls behind the gripper's palm, which drifts to one side."""
    bench = Workbench(rng)
    bench.look = replace(bench.look, light=draw_light(rng, STEEP_LIGHT))
    camera = bench.look.camera
    lane = bench.lane((0.0, rng.uniform(0.08, 0.17)), camera.azimuth + rng.choice([0, math.pi]), shift=0.02)
    radius = rng.uniform(*SMALL_BALL)
    step = rng.uniform(0.009, 0.0125)  # m a frame
    middle = rng.uniform(*ENTRIES[rng.index % 2]) + 4  # the frame in which the ball is right behind the palm
    meeting = rng.uniform(-0.02, 0.04)
    ball = bench.add(
        "ball", lane.at(meeting - step * middle), size=(radius,) * 3, velocity=(*lane.vector(step / FRAME_DT), 0)
    )
    script = _palm_before(bench, np.array([*lane.at(meeting), 0.8 * radius]), lane, middle)
    bench.task = "Move the gripper aside."
    return _hiding_case(Case({MAIN: run(bench.scene(), script.actions(HISTORY + HORIZON))}, ball.name))


def _add_cover(bench: Workbench, lane: Lane, mouth: float) -> float:
    """A screen or a tube, by turns. Returns its height."""
    end = mouth + bench.rng.uniform(*COVER_LENGTHS)
    if bench.rng.index % 4 < 2:
        bench.add_screen(lane, mouth, end, 0.1)
        return 0.1
    bench.add_tube(lane, mouth, end, 0.056)
    return 0.066


def _palm_before(bench: Workbench, point: Floats, lane: Lane, frame: float) -> Script:
    """A drift along the lane, in one frame of which the palm is between the camera and a point."""
    camera = bench.look.camera
    towards_camera = camera.origin() - point
    height = bench.rng.uniform(0.15, 0.19)
    tip = point + towards_camera * (height - point[2]) / towards_camera[2] - UP * (2 * FINGER[2] + PALM[2])
    drift = np.array([*lane.vector(bench.rng.uniform(-0.002, 0.002)), 0.0])  # m a frame
    script = bench.place_hand((tip - frame * drift).tolist(), camera.azimuth)
    return script.go(script.tip + (HISTORY + HORIZON) * drift, frames=HISTORY + HORIZON)


def _hiding_case(case: Case) -> Case:
    """Reject the draw unless its subject is seen, hides wholly for some frames, and is back in good time."""
    validate(case, 3)
    visible, hidden = (values[:, case.subject_index] for values in sight_of(case.first))
    frames = np.flatnonzero(hidden)
    require(len(frames) >= FEWEST_HIDDEN, "the subject hides too briefly")
    require((visible[frames[-1] :] >= SHOWN).sum() >= RETURN_FRAMES, "the subject does not come back in time")
    return case
