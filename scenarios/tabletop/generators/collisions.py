"""Scenes for rungs 1 and 2 in which collisions decide the future, and the actions are fixed before it is simulated."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import cast

import numpy as np

from wmladder.envs.core.arrays import Bools
from wmladder.envs.tabletop.scene import FRAME_DT, TABLE_HALF, BodyShape, Look, TabletopScene
from wmladder.envs.tabletop.world import TabletopWorld
from wmladder.scenarios.core.case import Branch, Case, require
from wmladder.scenarios.core.checks import keeps_moving
from wmladder.scenarios.core.ids import MAIN
from wmladder.scenarios.core.layout import Lane
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.core.simulate import first_step, history, play
from wmladder.scenarios.core.tags import SEEN, SHIFTED
from wmladder.scenarios.tabletop import shifts
from wmladder.scenarios.tabletop.behaviour import BlindChaser, Chase
from wmladder.scenarios.tabletop.builder import BODY_RADII, WALL_HALF_WIDTH, Tabletop, on_table, random_velocity
from wmladder.scenarios.tabletop.generating import CONTEXT, LONG_HORIZON, idle, tabletop_scenario
from wmladder.scenarios.tabletop.generators import passive, pushing

SOON = 15  # predicted frames, within which a ball must meet something
DEFLECTION = 0.1  # m/s by which a collision changes a velocity, at least
MEETING_FRAMES = (1, 10)  # predicted frames, between which a ball meets the obstacle that is put in its way
MEETING_DEGREES = 65  # at most, between its course and that obstacle's normal
PEG_RADII = (0.02, 0.05)  # m
WALL_ARMS = (0.04, 0.11)  # m from the contact to each end of a wall
LARGE_RADII = (0.06, 0.068)  # m; training has 0.04 to 0.05
MOST_RESTING = 4  # with the ball, all five colours; training has 1 to 3


def _deflected_soon(branch: Branch) -> Bools:
    """Which bodies [O] soon meet an obstacle or another body. The table's own walls do not count."""
    clip = branch.clip[CONTEXT - 1 : CONTEXT + SOON]
    kicked = np.linalg.norm(np.diff(clip.velocities, axis=0), axis=-1) > DEFLECTION
    steps = FRAME_DT * np.linalg.norm(clip.velocities[:-1], axis=-1)
    clear_of_walls = np.abs(clip.positions[:-1, :, :2]).max(axis=-1) + branch.scene.radii + steps < TABLE_HALF
    return np.asarray((kicked & clear_of_walls).any(axis=0))


def _add_obstacle_in_the_way(table: Tabletop, branch: Branch, ball: int) -> None:
    """Put a peg or a short wall where a ball soon meets it, at any angle."""
    rng = table.rng
    frame = branch.future[0, int(rng.integers(*MEETING_FRAMES))]
    x, y, _ = frame.positions[ball].tolist()
    heading = math.atan2(frame.velocities[ball, 1], frame.velocities[ball, 0])
    normal = Lane((x, y), heading + math.radians(rng.uniform(-MEETING_DEGREES, MEETING_DEGREES)))
    radius = branch.scene.bodies[ball].radius
    if rng.random() < 0.5:
        peg_radius = rng.uniform(*PEG_RADII)
        require(on_table(normal.at(radius + peg_radius), peg_radius), "an obstacle leaves the table")
        table.add_peg(normal.at(radius + peg_radius), peg_radius)
    else:
        left, right = rng.uniform(*WALL_ARMS, 2)
        table.add_wall(normal.at(radius + WALL_HALF_WIDTH, left), normal.at(radius + WALL_HALF_WIDTH, -right))


@tabletop_scenario("passive-v2", rung=2, stratum="passive", weight=8)
def colliding(rng: Draw) -> Case:
    """Balls and a puck glide while the pusher rests, and an obstacle stands in each ball's way."""
    table = Tabletop(rng)
    table.add_obstacles(int(rng.integers(0, 3)))
    balls = range(1, 1 + int(rng.integers(1, 3)))
    for _ in balls:
        table.add("ball", velocity=random_velocity(rng, passive.BALL_SPEEDS))
    if rng.random() < passive.PUCK_PROBABILITY:
        table.add("puck", velocity=random_velocity(rng, passive.PUCK_SPEEDS))
    unhindered = play(table.scene(), idle(CONTEXT - 1 + SOON))
    for ball in balls:
        _add_obstacle_in_the_way(table, unhindered, ball)
    scene = table.scene()
    past = history(TabletopWorld(scene), idle(CONTEXT - 1))
    require(past.same_as(unhindered.past), "an obstacle is in the way too early")
    # A model may run at up to twice the true speed, so a test's reference lasts twice the horizon.
    extra_frames = LONG_HORIZON if rng.split == "test" else 0
    branch = play(scene, idle(CONTEXT - 1 + LONG_HORIZON), beyond=extra_frames)
    require(keeps_moving(branch), "motion ends before the last quarter")
    return Case({MAIN: branch})


@tabletop_scenario("pushing-v2", rung=2, stratum="pushing", weight=24)
def blind_pushing(rng: Draw, resting: int = 0, radii: tuple[float, float] = BODY_RADII) -> Case:
    """The pusher chases balls, pucks and blocks, and after the context drives at where it last saw them."""
    table = Tabletop(rng, radii)
    table.add_obstacles(int(rng.integers(1, 4)))
    table.add("ball", velocity=random_velocity(rng, pushing.BALL_SPEEDS))
    shapes: list[BodyShape] = [pushing.RESTING_SHAPES[index] for index in rng.permutation(len(pushing.RESTING_SHAPES))]
    for shape in shapes[: resting or rng.integers(1, 4)]:
        table.add(shape)
    chase = Chase(table.scene(), BlindChaser(rng))
    require(_deflected_soon(chase.until(SOON))[1], "a ball meets nothing soon")
    branch = chase.until(LONG_HORIZON)
    require(keeps_moving(branch), "motion ends before the last quarter")
    return Case({MAIN: branch})


@tabletop_scenario("one-step-v2", rung=1, stratum="held-out", weight=0, scenes_of="pushing-v2")
@tabletop_scenario(
    "one-step-seen-v2",
    rung=1,
    stratum="seen",
    summary="The first step of a training scene, to expose memorising.",
    weight=0,
    scenes_of="pushing-v2",
    split="train",
    role=SEEN,
)
def one_step(rng: Draw) -> Case:
    """The first predicted step of a pushing scene."""
    return Case({MAIN: first_step(blind_pushing(rng).first)})


def _seen_otherwise(rng: Draw, change: Callable[[Draw, Look], Look]) -> Case:
    """The held-out scene of the same index, with the same motion and another look."""
    branch = blind_pushing(rng).first
    scene = cast(TabletopScene, branch.scene)
    return Case({MAIN: play(replace(scene, look=change(rng, scene.look)), branch.actions)})


SHIFTS: dict[str, tuple[str, Callable[[Draw], Case]]] = {
    "looks": ("on a dark, striped floor", lambda rng: _seen_otherwise(rng, shifts.other_paint)),
    "camera": ("seen from lower down and to one side", lambda rng: _seen_otherwise(rng, shifts.other_camera)),
    "number": ("with five objects", lambda rng: blind_pushing(rng, resting=MOST_RESTING)),
    "size": ("with larger objects", lambda rng: blind_pushing(rng, radii=LARGE_RADII)),
}


def shifted(rng: Draw, shift: str, one_step: bool) -> Case:
    """A pushing scene in which one thing differs from all of training."""
    _, draw = SHIFTS[shift]
    case = draw(rng)
    return Case({MAIN: first_step(case.first)}) if one_step else case


def _register_scenarios() -> None:
    """Register each shift on both rungs."""
    for shift, (words, _) in SHIFTS.items():
        for rung, prefix in ((1, "one-step"), (2, "pushing")):
            register = tabletop_scenario(
                f"{prefix}-{shift}",
                rung=rung,
                stratum=f"shifted-{shift}",
                summary=f"A pushing scene {words}, which training never shows.",
                weight=0,
                scenes_of="pushing-v2",
                role=SHIFTED,
                group=shift,
                arguments={"shift": shift, "one_step": rung == 1},
            )
            register(shifted)


_register_scenarios()
