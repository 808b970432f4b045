"""Two futures under different actions, in which a push hits an object, grazes it, passes it or stops short of it.

All pushes are drawn alike, with varied lengths, forces and delays. Only the object's place tells what comes of one.
As in `branching.py`, a dark mark foretells the push in training.
"""

import math
from collections.abc import Callable
from itertools import combinations

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.envs.tabletop.planar import planar_poses
from wmladder.envs.tabletop.scene import FRAME_DT, PUSHER_DRAG, PUSHER_FORCE, BodyShape, TabletopScene
from wmladder.scenarios.core.case import Branch, Case, require
from wmladder.scenarios.core.checks import require_divergence, require_replay
from wmladder.scenarios.core.ids import BASE, CHANGED
from wmladder.scenarios.core.layout import GAP, Lane
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.core.simulate import branch_off, play
from wmladder.scenarios.core.tags import CONTRADICTING, MISS, PLAUSIBLE
from wmladder.scenarios.tabletop.behaviour import USUAL_EFFORT
from wmladder.scenarios.tabletop.builder import BODY_RADII, PUCK_HALF_HEIGHT, PUSHER_RADIUS, Tabletop
from wmladder.scenarios.tabletop.generating import idle, tabletop_scenario
from wmladder.scenarios.tabletop.generators.branching import PUCK_PROBABILITY, TURN_DEGREES, add_arriving_pusher, mark

HORIZON = 20  # frames
TRAVELS = (0.11, 0.33)  # m that a push would carry a free pusher
EFFORTS = (0.45, USUAL_EFFORT)
MOST_DELAY = 5  # frames before a push begins
FOLLOW_THROUGH = (0.06, 0.14)  # m that a push would go on past the contact
CLEARANCES = (0.015, 0.035)  # m by which a push misses
GLANCES = (0.7, 0.88)  # share of the distance at contact by which a grazed puck lies to one side
LEAST_RUN_UP = 0.025  # m before a contact

# An approach takes a push's travel and the distance between centres at contact, and places the object (along, across).
Approach = Callable[[Draw, float, float], tuple[float, float]]


def _run_up(rng: Draw, travel: float) -> float:
    """Metres that the pusher goes before it reaches an object."""
    return max(travel - rng.uniform(*FOLLOW_THROUGH), LEAST_RUN_UP)


def hit(rng: Draw, travel: float, touching: float) -> tuple[float, float]:
    return _run_up(rng, travel) + touching, rng.uniform(-0.05, 0.05)


def glance(rng: Draw, travel: float, touching: float) -> tuple[float, float]:
    across = rng.sign() * rng.uniform(*GLANCES) * touching
    return _run_up(rng, travel) + math.sqrt(touching**2 - across**2), across


def near_miss(rng: Draw, travel: float, touching: float) -> tuple[float, float]:
    """The object lies beside the push's end, where its bearing from the start is often that of a grazed one."""
    return travel - rng.uniform(0, 0.05), rng.sign() * (touching + rng.uniform(*CLEARANCES))


def stop_short(rng: Draw, travel: float, touching: float) -> tuple[float, float]:
    return travel + touching + rng.uniform(*CLEARANCES), rng.uniform(-0.04, 0.04)


APPROACHES: dict[str, Approach] = {"hit": hit, "glance": glance, "near-miss": near_miss, "stop-short": stop_short}
MISSES = ("near-miss", "stop-short")


def approaching(rng: Draw, approach: str, other: str) -> Case:
    """The pusher arrives where two lanes part, and pushes along the first, towards an object and a mark.

    `other` says what it does in the second branch: it hits an object on the second lane, which is `marked` or
    `unmarked`, or it stays `idle`.
    """
    table = Tabletop(rng)
    turn = rng.sign() * math.radians(rng.uniform(*TURN_DEGREES))
    first = table.lane(0.07)
    second = Lane(first.origin, first.heading + turn)
    arrival = add_arriving_pusher(table, Lane(first.origin, first.heading + turn / 2))
    first_push = _add_push(table, first, approach)
    second_push = _add_push(table, second, "hit")
    table.add_fixtures(mark(first))
    if other == "marked":
        table.add_fixtures(mark(second))
    scene = table.scene()
    _require_apart(scene)

    base = play(scene, np.concatenate([arrival, first_push]))
    require(_objects_rest(base, base.context), "the pusher touches an object too early")
    misses = approach in MISSES
    require(_objects_rest(base, base.context + HORIZON) == misses, "the push does not do what it was meant to")
    if rng.split != "test":
        return Case({BASE: base})  # training shows only what the policy does
    require_replay(base)
    changed = branch_off(base, idle(HORIZON) if other == "idle" else second_push)
    if not misses:
        require_divergence(base, changed)
    return Case({BASE: base, CHANGED: changed}, cued=other != "marked")


def _add_push(table: Tabletop, lane: Lane, approach: str) -> Floats:
    """Put an object where a push along the lane approaches it in this way, and return the push, [HORIZON, 2]."""
    rng = table.rng
    step = FRAME_DT * PUSHER_FORCE / PUSHER_DRAG  # m that one frame at an effort of 1 adds to the travel
    travel = rng.uniform(*TRAVELS)
    frames = math.ceil(travel / (step * rng.uniform(*EFFORTS)))
    delay = int(rng.integers(MOST_DELAY + 1))
    actions = idle(HORIZON)
    actions[delay : delay + frames] = lane.vector(travel / (step * frames))

    radius = rng.uniform(*BODY_RADII)
    place = lane.at(*APPROACHES[approach](rng, travel, PUSHER_RADIUS + radius))
    # The other approaches need a round object, whose width is the same from every side.
    shape: BodyShape = "block" if approach == "hit" and rng.random() > PUCK_PROBABILITY else "puck"
    if shape == "block":
        table.add(shape, place)
    else:
        table.add(shape, place, size=(radius, radius, PUCK_HALF_HEIGHT))
    return actions


def _require_apart(scene: TabletopScene) -> None:
    for one, another in combinations(scene.bodies, 2):
        require(math.dist(one.position, another.position) > one.reach + another.reach + GAP, "two bodies overlap")


def _objects_rest(branch: Branch, frames: int) -> bool:
    """Whether no object moves in the first frames of a branch's clip."""
    poses = planar_poses(branch.clip)[:frames, 1:]
    return bool((poses == poses[0]).all())


# For each scenario: its stratum and role, the approach, the second branch, its weight in training, and a summary.
SCENARIOS = {
    "branch-plausible-v2": ("plausible", PLAUSIBLE, "hit", "marked", 2, "Two marks; the pusher heads for either."),
    "branch-contradicting-v2": (
        "contradicting",
        CONTRADICTING,
        "hit",
        "unmarked",
        2,
        "One mark; the pusher heads for it or elsewhere.",
    ),
    "branch-idle-v2": ("idle", "", "hit", "idle", 1, "One mark; the pusher heads for it or does nothing."),
    "branch-glancing": ("glancing", "", "glance", "idle", 2, "The pusher grazes a puck, or does nothing."),
    "branch-near-miss": ("near-miss", MISS, "near-miss", "idle", 1, "The pusher just passes a puck, or does nothing."),
    "branch-stop-short": (
        "stop-short",
        MISS,
        "stop-short",
        "idle",
        1,
        "The pusher stops just short of a puck, or does nothing.",
    ),
}


def _register_scenarios() -> None:
    for name, (stratum, role, approach, other, weight, summary) in SCENARIOS.items():
        arguments = {"approach": approach, "other": other}
        register = tabletop_scenario(
            name, rung=4, stratum=stratum, summary=summary, weight=weight, role=role, arguments=arguments
        )
        register(approaching)


_register_scenarios()
