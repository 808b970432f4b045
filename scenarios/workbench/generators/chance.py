"""Rung 6: a ball crosses a patch of grit, and then drops onto a ridge or runs down through pegs.

Each scenario has a twin whose patch is plain, so that it has one future.
"""

import math
from itertools import product

import numpy as np

from wmladder.envs.workbench.dimensions import FRAME_DT
from wmladder.envs.workbench.scene import WorkbenchScene
from wmladder.scenarios.core.authoring import RUNS
from wmladder.scenarios.core.case import Branch, Case, require
from wmladder.scenarios.core.ids import MAIN
from wmladder.scenarios.core.layout import Lane
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.core.tags import Event
from wmladder.scenarios.core.validity import validate
from wmladder.scenarios.workbench import structures
from wmladder.scenarios.workbench.builder import Workbench
from wmladder.scenarios.workbench.generating import HISTORY, SHORT_HORIZON, bench_scenario, run

RADIUS = 0.021  # m
PATCH = 0.045  # m long; it ends at the ledge's lip, which is the lane's origin
SPEEDS = (0.17, 0.2)  # m/s
JOLT = 0.75  # m/s^2
LANDING_SPREAD = 0.016  # m; about the standard deviation that the jolts give the ball as it lands
# A ridge's distance from the ball's line, in those. Scenes take these in turn, so that no fixed odds suit most.
BIASES = ((0.0, 0.3), (1.2, 1.6), (0.3, 1.2), (1.2, 1.6), (0.0, 0.3))
TWIN_BIASES = (1.1, 1.6)
RIDGE_HEIGHT = 0.05  # m
PEG_PITCH = 0.085  # m across the ramp
TWIN_PEGS = (0.012, 0.0425)  # m from the ball's line to the nearest peg, which it never meets head on
PEG_ROWS = (0.06, 0.135)  # m along it
RAMP = 0.18  # m long
NUDGE = 0.0006  # m along each axis; about three times the doubt that frames leave
MOST_STRAYING = 0.008  # m, as a root mean square over the future, that such a nudge may lead to


@bench_scenario("ridge", rung=6, weight=2, arguments={"twin": False})
@bench_scenario(
    "ridge-twin", rung=6, summary="A plain patch before the ridge, which does nothing.", arguments={"twin": True}
)
def ridge(rng: Draw, twin: bool) -> Case:
    """A ball is jolted by grit and drops onto a ridge, whose place gives the odds of either side."""
    bench, lane = _ball_on_a_ledge(rng, rng.uniform(0.075, 0.09), twin)
    bias = rng.uniform(*(TWIN_BIASES if twin else BIASES[rng.index % len(BIASES)]))
    across = rng.sign() * bias * LANDING_SPREAD
    bench.add_fixtures(structures.ridge(lane, (0.0, 0.17), across, RIDGE_HEIGHT, bench.plastic))
    return _futures(bench, lane, across)


@bench_scenario("pegs", rung=6, arguments={"twin": False})
@bench_scenario(
    "pegs-twin", rung=6, summary="A plain patch before the pegs, which does nothing.", arguments={"twin": True}
)
def pegs(rng: Draw, twin: bool) -> Case:
    """A ball is jolted by grit and runs down a ramp, through two rows of pegs."""
    height = rng.uniform(0.04, 0.05)
    bench, lane = _ball_on_a_ledge(rng, height, twin)
    bench.add_ramp(lane, 0.0, RAMP, height, width=0.3)
    first = rng.sign() * rng.uniform(*(TWIN_PEGS if twin else (0.0, PEG_PITCH / 2)))
    for row, along in enumerate(PEG_ROWS):
        for column in (-1, 0, 1):
            across = first + (column - math.copysign(row, first) / 2) * PEG_PITCH
            top = height * (1 - along / RAMP) + 0.028
            bench.add_fixtures(structures.peg(lane.at(along, across), 0.007, top, bounce=0.5))
    return _futures(bench, lane, first)


def _ball_on_a_ledge(rng: Draw, height: float, twin: bool) -> tuple[Workbench, Lane]:
    """The ball rolls towards the camera, and reaches the patch just after the context."""
    bench = Workbench(rng)
    lane = bench.lane((0.0, 0.025), -math.pi / 2 + rng.uniform(-0.25, 0.25), shift=0.012)
    bench.add_ledge(lane, -0.215, 0.0, height, 0.15)
    bench.add_patch(lane, -PATCH, 0.0, jolt=0.0 if twin else JOLT, width=0.15)
    speed = rng.uniform(*SPEEDS)
    start = -PATCH - speed * FRAME_DT * (HISTORY - rng.uniform(0.2, 0.8))
    bench.add("ball", lane.at(start), size=(RADIUS,) * 3, velocity=(*lane.vector(speed), 0))
    return bench, lane


def _futures(bench: Workbench, lane: Lane, parting: float) -> Case:
    """The event is that the ball ends to the left of a line along the lane, as the camera sees it."""
    scene = bench.scene()
    actions = bench.script().actions(HISTORY + SHORT_HORIZON)
    held_out = bench.rng.split == "test"
    seeds = bench.rng.integers(2**62, size=RUNS if scene.random and held_out else 1).tolist()
    branch = run(scene, actions, seeds=seeds)
    eye = scene.camera.origin()
    near, far = (np.array([*lane.at(along, parting), RADIUS]) - eye for along in (0.1, 0.0))
    normal = np.cross(near, far)
    normal *= np.sign(normal[:2] @ lane.vector(0, 1)) / np.linalg.norm(normal)
    case = Case({MAIN: branch}, "ball", events=(Event(tuple(normal.tolist()), float(normal @ eye)),))
    if held_out:
        validate(case, 6)
        _require_steady(scene, branch)
    return case


def _require_steady(scene: WorkbenchScene, branch: Branch) -> None:
    """Reject a twin in which nudging the ball changes its future by much."""
    if scene.random:
        return
    start = scene.bodies[2].position
    for x, y in product((-NUDGE, NUDGE), repeat=2):
        nudged = run(scene.with_body("ball", position=np.add(start, (x, y, 0))), branch.actions)
        misses = nudged.positions[0, :, 2] - branch.positions[0, :, 2]
        require(np.sqrt((misses**2).sum(axis=-1).mean()) < MOST_STRAYING, "the future hangs on a millimetre")
