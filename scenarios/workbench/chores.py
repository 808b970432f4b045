"""Chores for the expert. Each lays out its objects, and scripts two deeds: across the context's end, and late."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from wmladder.envs.core.arrays import Floats, Vec2
from wmladder.envs.workbench.dimensions import REACH_HIGH, REACH_LOW, STEP
from wmladder.envs.workbench.scene import Solid
from wmladder.scenarios.workbench.builder import Workbench
from wmladder.scenarios.workbench.expert import HOVER, LOW, Script, behind, square_to
from wmladder.scenarios.workbench.generating import (
    ELBOW_ROOM,
    HISTORY,
    LONG_HORIZON,
    add_within_reach,
    hover_near,
    hover_over,
)
from wmladder.scenarios.workbench.objects import described, tall_block

GRASPED = ("block", "block", "can", "ball", "capsule", "tee", "dumbbell", "cup")
PUSHED = ("block", "can", "puck", "tee", "cup", "ball")
CARRY = 0.13  # m that an object is moved at the least
PUSHES = (0.1, 0.17)  # m
LAST_PUSH = 16  # frames; it begins early enough that a model whose clock is merely slow does not leave it out
LEDGE_HEIGHT = 0.04  # m
DROPS = (0.03, 0.07)  # m above a bin's floor, at which an object is let go
SLOPPY = 0.15  # share of second grasps whose aim is off, so that some miss
SLOPPY_AIM = 0.035  # m
OVERHANGS = (0.0, 0.034)  # m between the centres of two stacked blocks; from about 0.025 the upper one falls


class Chore(NamedTuple):
    script: Script
    first: Solid  # the object that is handled first
    target: Vec2 | None = None  # where that should end, if anywhere


def pick_and_place(bench: Workbench) -> Chore:
    """One object onto a mark, onto a ledge or into a bin, and then another elsewhere."""
    rng = bench.rng
    target = bench.free_spot(ELBOW_ROOM + 0.01, margin=0.02)
    rise, words = _add_destination(bench, target)
    bench.keep_clear(target, target, CARRY - ELBOW_ROOM)
    first, second = (add_within_reach(bench, str(rng.choice(GRASPED))) for _ in range(2))
    bench.task = f"Put {described(first)} {words}, and then move {described(second)}."
    script = hover_over(bench, first).pick(first).place((*target, first.position[2] + rise + 0.002))
    return Chore(_then_move(bench, script, second), first, target)


def stacking(bench: Workbench) -> Chore:
    """One block onto another, squarely or so far out that it falls, and then a third object elsewhere."""
    rng = bench.rng
    base, top = (add_within_reach(bench, "block", margin=0.035) for _ in range(2))
    third = add_within_reach(bench, str(rng.choice(GRASPED)))
    bench.task = f"Stack {described(top)} on {described(base)}, and then move {described(third)}."
    script = hover_over(bench, top).pick(top).place(*over(base, top, rng.sign() * rng.uniform(*OVERHANGS)))
    return Chore(_then_move(bench, script, third), top)


def pushing(bench: Workbench) -> Chore:
    """Two objects along the bench, one after the other."""
    first, second = (add_within_reach(bench, str(shape), 0.055) for shape in bench.rng.choice(PUSHED, 2))
    bench.task = f"Push {described(first)}, and then {described(second)}."
    headings = [_inwards(bench, body) for body in (first, second)]
    return Chore(_push_both(bench, (first, second), headings, (LOW, LOW), PUSHES), first)


def toppling(bench: Workbench, scale: float = 1.0) -> Chore:
    """Two tall blocks, each pushed high or low."""
    rng = bench.rng
    blocks = [add_within_reach(bench, "block", 0.055, size=tall_block(rng, scale), yaw=rng.angle()) for _ in range(2)]
    bench.task = f"Knock over {described(blocks[0])}, and push {described(blocks[1])}."
    headings = [_facing(block, _inwards(bench, block)) for block in blocks]
    heights = (rng.uniform(0.05, 0.07), rng.uniform(LOW, 0.07))
    return Chore(_push_both(bench, (blocks[0], blocks[1]), headings, heights, (0.06, 0.1)), blocks[0])


CHORES: dict[str, Callable[[Workbench], Chore]] = {
    "push": pushing,
    "topple": toppling,
    "stack": stacking,
    "place": pick_and_place,
}


def over(base: Solid, top: Solid, overhang: float) -> tuple[Floats, float]:
    """The centre and the hand's yaw for one block on another, shifted along the side on which no finger is."""
    yaw = square_to(base.turn[2])
    shift = overhang * np.array([-math.sin(yaw), math.cos(yaw), 0.0])
    return base.position + shift + (0, 0, base.size[2] + top.size[2] + 0.002), yaw


def _add_destination(bench: Workbench, place: Vec2) -> tuple[float, str]:
    """Returns the height above the bench at which to let go, and words for the place."""
    kind = bench.rng.integers(3)
    if kind == 0:
        bench.add_mark(place)
        return 0.0, "on the mark"
    if kind == 1:
        bench.add_ledge(bench.lane(place, shift=0), -0.055, 0.055, LEDGE_HEIGHT, 0.11)
        return LEDGE_HEIGHT, "on the ledge"
    bench.add_bin(place, (0.135, 0.125), 0.03)
    return bench.rng.uniform(*DROPS), "in the bin"


def _then_move(bench: Workbench, script: Script, body: Solid) -> Script:
    """Carry a body to a free spot, timed so that it still moves as the episode ends."""
    rng = bench.rng
    pause = len(script)
    bench.keep_clear(body.position[:2], body.position[:2], CARRY - ELBOW_ROOM / 2)
    target = bench.free_spot(body.reach, margin=0.02)
    aim = (0.0, rng.uniform(-1, 1) * SLOPPY_AIM * (rng.random() < SLOPPY), 0.0)
    script.pick(body, aim).carry((*target, body.position[2] + rng.uniform(0.002, 0.05)))
    return script.delay(pause, _spare_frames(bench, script)).grip(closed=False).lift()


def _push_both(
    bench: Workbench, bodies: tuple[Solid, Solid], headings: list[float], heights: Vec2, first_lengths: Vec2
) -> Script:
    rng = bench.rng
    first, second = bodies
    script = hover_near(bench, behind(first, headings[0]), square_to(headings[0]))
    script.get_behind(first, headings[0], heights[0])
    script.wait(HISTORY - len(script) - int(rng.integers(2, 6)))
    _advance_within_reach(script, headings[0], rng.uniform(*first_lengths), rng.uniform(0.3, 0.45)).lift(HOVER)
    pause = len(script)
    script.get_behind(second, headings[1], heights[1])
    script.delay(pause, _spare_frames(bench, script) - LAST_PUSH)
    length = rng.uniform(*PUSHES)
    return _advance_within_reach(script, headings[1], length, length / (LAST_PUSH * STEP[0])).lift()


def _advance_within_reach(script: Script, heading: float, distance: float, speed: float) -> Script:
    direction = np.array([math.cos(heading), math.sin(heading)])
    limits = np.where(direction > 0, REACH_HIGH[:2], REACH_LOW[:2])
    room = (np.abs(limits - script.tip[:2]) / np.maximum(np.abs(direction), 1e-9)).min()
    return script.advance(heading, min(distance, 0.99 * room), speed)


def _spare_frames(bench: Workbench, script: Script) -> int:
    """From a script's end to one of the episode's last frames."""
    return HISTORY + LONG_HORIZON - len(script) - int(bench.rng.integers(0, 5))


def _inwards(bench: Workbench, body: Solid) -> float:
    """A heading that leads roughly from a body across the middle of the bench."""
    return math.atan2(0.02 - body.position[1], -body.position[0]) + bench.rng.uniform(-0.9, 0.9)


def _facing(block: Solid, heading: float) -> float:
    """Of the two headings that are square to an upright block's broad faces, the nearer to another."""
    return heading + square_to(block.turn[2] - heading, math.pi)
