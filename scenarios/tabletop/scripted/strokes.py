"""The gentlest actions that bring the pusher to a place at a given time and speed. Its motion is linear in them."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from wmladder.envs.core.arrays import Array, Floats
from wmladder.envs.tabletop.scene import FRAME_DT, PUSHER_DRAG, PUSHER_FORCE, PUSHER_MASS
from wmladder.scenarios.tabletop.scripted.geometry import along

TOP_SPEED = PUSHER_FORCE / PUSHER_DRAG  # m/s at an action of 1
LAG = PUSHER_MASS / PUSHER_DRAG  # s in which the pusher's speed settles
DECAY = np.exp(-FRAME_DT / LAG)  # share of its speed that it keeps for a frame


@dataclass(frozen=True)
class Strokes:
    """R strokes that end after each of T frames."""

    actions: Array  # [T, R, T], zero after the stroke's end
    paths: Array  # [T, R, T], the pusher's place after each frame
    speed_error: Floats  # [T, R], m/s; a single action cannot set both place and speed


def present_velocity(mean_velocity: Array, action: Array) -> Array:
    """The pusher's velocity at the end of a frame, from its mean velocity and its action in that frame."""
    settled = TOP_SPEED * action
    return np.asarray(settled + (mean_velocity - settled) * FRAME_DT / LAG * DECAY / (1 - DECAY))


def find_strokes(place: Array, velocity: Array, ends: Array, normals: Array, speeds: Floats) -> Strokes:
    """Strokes to `ends`, arriving at `speeds` along `normals`. All three are [T, R], with a row for each frame."""
    frames = len(ends)
    shifts, boosts = _responses(frames)
    for_place, for_both = _inverses(frames)
    kept = DECAY ** np.arange(1, frames + 1)
    coasting = place + velocity * LAG * (1 - kept)

    # Along the normal both place and speed are asked for, and across it only the place.
    offsets = (ends - coasting[:, None]) * np.conj(normals)
    speed_gains = speeds - along(velocity * kept[:, None], normals)
    forward = np.stack([offsets.real, speed_gains], axis=-1) @ for_both
    sideways = offsets.imag[..., None] * for_place[:, None]
    actions = normals[..., None] * (forward + 1j * sideways)
    speed_error = np.abs(speed_gains - (forward * boosts[:, None]).sum(axis=-1))
    return Strokes(actions, coasting + actions @ shifts.T, speed_error)


@cache
def _responses(frames: int) -> tuple[Floats, Floats]:
    """The shift and the velocity after each frame (rows) that an action of 1 in one frame (columns) causes."""
    elapsed = np.arange(1, frames + 1)[:, None] - np.arange(frames)
    held = np.maximum([elapsed, elapsed - 1], 0)  # frames since the action began, and since it ended
    velocities = TOP_SPEED * (1 - DECAY**held)
    shifts = TOP_SPEED * held * FRAME_DT - LAG * velocities
    return shifts[0] - shifts[1], velocities[0] - velocities[1]


@cache
def _inverses(frames: int) -> tuple[Floats, Floats]:
    """The least actions for a unit shift [T, T], and for a unit shift and a unit velocity together [T, 2, T]."""
    shifts, boosts = _responses(frames)
    for_place = shifts / (shifts**2).sum(axis=1, keepdims=True)
    for_both = np.linalg.pinv(np.stack([shifts, boosts], axis=-1))
    for_both[0, 0] = for_place[0]
    for_both[0, 1] = 0
    return for_place, for_both
