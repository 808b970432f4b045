"""Rung 5: a friction, a mass or a bounce that only the history shows. In it a puck slides in, and all comes to rest.

The gripper then strikes, with the same actions in both branches.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from statistics import linear_regression

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.envs.workbench.dimensions import GRAVITY, TRAY_HIGH
from wmladder.envs.workbench.scene import Solid, WorkbenchScene
from wmladder.envs.workbench.shapes import SHAPES
from wmladder.envs.workbench.world import WorkbenchWorld
from wmladder.scenarios.core.case import Case, Change, Rejected
from wmladder.scenarios.core.checks import changed_pair
from wmladder.scenarios.core.layout import Lane
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.core.tags import BEYOND
from wmladder.scenarios.workbench.builder import Workbench
from wmladder.scenarios.workbench.evidence import COLLISION, REBOUND, SLIDE
from wmladder.scenarios.workbench.expert import LOW, behind, square_to
from wmladder.scenarios.workbench.generating import HISTORY, SHORT_HORIZON, bench_scenario, run
from wmladder.scenarios.workbench.objects import described
from wmladder.scenarios.workbench.structures import BOARD, BUMPER_BOUNCE

FRICTION = SHAPES["puck"].friction
# The ranges of the changed values: in training, and beyond it.
FRICTIONS = {False: (0.22, 0.3), True: (0.36, 0.44)}
MASSES = {False: (0.24, 0.36), True: (0.5, 0.6)}  # kg
BOUNCES = (0.3, 0.4)
STRIKE_SPEEDS = (0.62, 0.72)  # of the largest action
STRIKE_LENGTH = 0.055  # m
MATCHING_ROUNDS = 6
MATCHED = 5e-4  # m


def _launch_speed(friction: float, distance: float) -> float:
    """Metres a second, from which a body slides this far."""
    return math.sqrt(2 * friction * GRAVITY * distance)


@bench_scenario("friction", rung=5, arguments={"beyond": False})
@bench_scenario(
    "friction-beyond",
    rung=5,
    summary="A puck that is rougher than any in training.",
    weight=0,
    role=BEYOND,
    arguments={"beyond": True},
)
def friction(rng: Draw, beyond: bool) -> Case:
    """A smooth or a rough puck slides in over the same distance, and is then struck."""
    bench = Workbench(rng)
    lane = bench.lane((0.0, 0.05))
    slide = rng.uniform(0.12, 0.16)
    end = lane.at(-0.1)
    puck = bench.add("puck", (end[0], end[1] - slide), velocity=(0, _launch_speed(FRICTION, slide), 0))
    actions = _strike(bench, puck.changed(position=(*end, puck.position[2])), lane)
    rough = rng.uniform(*FRICTIONS[beyond])
    base = bench.scene()
    changed = base.with_body("puck", friction=rough, velocity=(0, _launch_speed(rough, slide), 0))
    changed = _moved_to_match(changed, _ends(changed, actions), _ends(base, actions))
    return changed_pair(run(base, actions), run(changed, actions), "puck", Change("friction", SLIDE, (FRICTION, rough)))


@bench_scenario("mass", rung=5, arguments={"beyond": False})
@bench_scenario(
    "mass-beyond",
    rung=5,
    summary="A tin that is heavier than any in training.",
    weight=0,
    role=BEYOND,
    arguments={"beyond": True},
)
def mass(rng: Draw, beyond: bool) -> Case:
    """A puck runs into an empty or a full tin. The tin is then struck into another puck."""
    bench = Workbench(rng)
    lane = bench.lane((0.0, 0.06))
    x, y = lane.at(-0.14)
    tin = bench.add("tin", (x, y - 0.02))
    run_up = rng.uniform(0.1, 0.13)
    speed = _launch_speed(FRICTION, run_up + rng.uniform(0.06, 0.08))
    bench.add("puck", (x, y - 0.02 - 2 * tin.size[0] - run_up), size=(*tin.size[:2], 0.014), velocity=(0, speed, 0))
    heavy = rng.uniform(*MASSES[beyond])
    idle = bench.script().actions(HISTORY)
    resting_tin = tin.changed(position=_ends(bench.scene(), idle)[0])
    lane = Lane(resting_tin.position[:2], lane.heading)
    bench.add("puck", lane.at(2 * tin.size[0] + rng.uniform(0.05, 0.06)), size=(*tin.size[:2], 0.014))
    actions = _strike(bench, resting_tin, lane, faster=1.25)
    base = bench.scene()
    ends = _ends(base, actions)
    changed = _with_matching_speed(
        base.with_body("tin", mass=heavy), actions, lambda found: (_gap(found) - _gap(ends)) / 2
    )
    changed = _moved_to_match(changed, _ends(changed, actions)[:2], ends[:2])
    return changed_pair(run(base, actions), run(changed, actions), "tin", Change("mass", COLLISION, (tin.mass, heavy)))


@bench_scenario("bounce", rung=5)
def bounce(rng: Draw) -> Case:
    """A puck comes back from a lively or a dull wall, and is then struck against it again."""
    bench = Workbench(rng)
    lane = bench.lane((0.0, 0.03))
    face = TRAY_HIGH[0] - rng.uniform(0.1, 0.16)
    bench.add_wall(lane.at(face + 2 * BOARD, -0.07), lane.at(face + 2 * BOARD, 0.07))
    run_up = rng.uniform(0.17, 0.19)
    back = rng.uniform(0.035, 0.045)
    speed = _launch_speed(FRICTION, run_up + back / BUMPER_BOUNCE**2)
    size = (0.028, 0.028, 0.014)
    puck = bench.add("puck", lane.at(face - size[0] - run_up), size=size, velocity=(*lane.vector(speed), 0))
    resting = puck.changed(position=(*lane.at(face - size[0] - back), size[2]))
    actions = _strike(bench, resting, lane, faster=1.38, and_rise=True)
    dull = rng.uniform(*BOUNCES)
    base = bench.scene()
    target = _ends(base, actions)[0, :2] @ lane.vector(1)
    changed = replace(base, fixtures=(replace(base.fixtures[0], bounce=dull),))
    changed = changed.with_body("puck", velocity=(*lane.vector(_launch_speed(FRICTION, run_up + back / dull**2)), 0))
    changed = _with_matching_speed(changed, actions, lambda found: float(found[0, :2] @ lane.vector(1) - target))
    change = Change("bounce", REBOUND, (BUMPER_BOUNCE, dull))
    return changed_pair(run(base, actions), run(changed, actions), "puck", change)


def _strike(bench: Workbench, body: Solid, lane: Lane, faster: float = 1.0, *, and_rise: bool = False) -> Floats:
    """Actions that wait above and behind where a body will rest, and after the context strike it along the lane."""
    bench.task = f"Strike {described(body)}."
    tip = behind(body, lane.heading, berth=0.045 if and_rise else 0.02)
    script = bench.place_hand((*tip[:2], 0.07), square_to(lane.heading), opening=0.0)
    script.wait(HISTORY - 2).go((*tip[:2], LOW), frames=2).wait(int(bench.rng.integers(0, 2)))
    speed = min(faster * bench.rng.uniform(*STRIKE_SPEEDS), 1.0)
    if and_rise:  # it leaves the body as it rises, so as to be out of the way of the rebound
        script.advance(lane.heading, 0.04, speed).go(script.tip + np.array([*lane.vector(0.036), 0.03]), frames=1)
        script.lift(0.08)
    else:
        script.advance(lane.heading, STRIKE_LENGTH, speed)
    return script.actions(HISTORY + SHORT_HORIZON)


def _ends(scene: WorkbenchScene, actions: Floats) -> Floats:
    """Where the objects are as the context ends, [objects, 3]."""
    return np.asarray(WorkbenchWorld(scene).run(actions[:HISTORY]).positions[0, -1, 2:])


def _gap(ends: Floats) -> float:
    return float(np.linalg.norm(ends[0, :2] - ends[1, :2]))


def _moved_to_match(scene: WorkbenchScene, ends: Floats, wanted: Floats) -> WorkbenchScene:
    """Shift the first objects along the bench together, so that those that end at `ends` [N, 3] end as wanted."""
    shift = (wanted - ends).mean(axis=0) * (1, 1, 0)
    for body in scene.bodies[2 : 2 + len(ends)]:
        scene = scene.with_body(body.name, position=body.position + shift)
    return scene


def _with_matching_speed(scene: WorkbenchScene, actions: Floats, miss: Callable[[Floats], float]) -> WorkbenchScene:
    """Find the puck's first speed at which `miss`, a function of where the objects end, is near zero.

    Contacts make that function rough, so each next try is the root of a line through all the tries so far.
    """
    velocity = np.array(scene.bodies[scene.index("puck")].velocity)
    factors = [1.0]
    misses = []
    for _ in range(MATCHING_ROUNDS):
        faster = scene.with_body("puck", velocity=factors[-1] * velocity)
        misses.append(miss(_ends(faster, actions)))
        if abs(misses[-1]) < MATCHED:
            return faster
        step = 0.15
        if len(misses) > 1:
            # Not np.polyfit: its last digits depend on the processor, and contacts magnify them.
            slope = linear_regression(factors, misses).slope if len(set(factors)) > 1 else 0.0
            step = float(np.clip(-misses[-1] / (slope or math.inf), -0.25, 0.25))
        factors.append(factors[-1] + step)
    raise Rejected("no speed makes the two histories end alike")
