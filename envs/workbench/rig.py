"""Place the parts that move. A figure is what moves as one: first the whole arm, and then each object.

A figure's state is a stored pose, followed by its size as a factor and, for the arm, each finger's gap from the tip.
The arm's pose is its tip and the hand's axes. Its links follow from those.
"""

import math
from typing import NamedTuple

import numpy as np

from wmladder.envs.core.arrays import Array, Floats, Vec3
from wmladder.envs.core.jit import inline, kernel, lean_helper
from wmladder.envs.render.solids.poses import (
    POSE,
    Axes,
    axes_of,
    composed,
    outwards,
    store_pose,
    stored_axes,
    triple,
)
from wmladder.envs.render.vectors import cross, dot, inner_row, minus, plus, scaled, unit
from wmladder.envs.workbench.arm import angles_to, finger_center, link_direction
from wmladder.envs.workbench.dimensions import FINGER, HAND_LENGTH, LINK, SHOULDER, WIDEST

ARM = 0  # its figure; object o is figure o - 1
FACTOR = POSE
GAP = POSE + 1
STATE = POSE + 2  # numbers
UPPER_LINK, FORE_LINK = 4, 5  # of the arm's parts, after the fingers, the palm and the neck
MOST_GAP = 0.6 * WIDEST


class Rig(NamedTuple):
    """G moving parts, figure by figure."""

    first_parts: Array  # [figures + 1]
    poses: Floats  # [G, POSE], each in its figure's frame
    sizes: Floats  # [G, 3]


@lean_helper
def place_figure(rig: Rig, figure: int, states: Floats, row: int, poses: Floats) -> None:
    """Write the poses [G, POSE] of a figure's parts, for one of some states [N, STATE]."""
    position = triple(states, row, 0)
    axes = stored_axes(states, row)
    for part in range(rig.first_parts[figure], rig.first_parts[figure + 1]):
        offset = outwards(axes, scaled(triple(rig.poses, part, 0), states[row, FACTOR]))
        store_pose(poses, part, plus(position, offset), composed(axes, stored_axes(rig.poses, part)))
    if figure != ARM:
        return
    for finger in range(2):
        store_pose(poses, finger, finger_center(position, axes, finger, states[row, GAP]), axes)
    wrist = plus(position, scaled(axes[2], HAND_LENGTH))
    base, upper, fore = angles_to(wrist)
    _place_link(poses, UPPER_LINK, SHOULDER, base, upper, LINK / 2)
    _place_link(poses, FORE_LINK, wrist, base, fore, -LINK / 2)


@inline
def _place_link(poses: Floats, part: int, end: Vec3, base: float, rise: float, to_middle: float) -> None:
    along = link_direction(base, rise)
    level = (math.cos(base), math.sin(base), 0.0)
    store_pose(poses, part, plus(end, scaled(along, to_middle)), (level, cross(along, level), along))


@kernel
def figure_states(positions: Floats, orientations: Floats) -> Floats:
    """The states [T, figures, STATE] for the bodies' positions and rotation vectors [T, O, 3]."""
    states = np.ones((len(positions), positions.shape[1] - 1, STATE))
    for time in range(len(positions)):
        left = inner_row(positions, time, 0)
        right = inner_row(positions, time, 1)
        tip, axes, gap = _hand_between(left, right, axes_of(inner_row(orientations, time, 0)))
        store_pose(states[time], ARM, tip, axes)
        states[time, ARM, GAP] = gap
        for body in range(2, positions.shape[1]):
            axes = axes_of(inner_row(orientations, time, body))
            store_pose(states[time], body - 1, inner_row(positions, time, body), axes)
    return states


@inline
def _hand_between(left: Vec3, right: Vec3, stated: Axes) -> tuple[Vec3, Axes, float]:
    """The hand that comes nearest to any two fingers. It leans as stated, and beside one finger alone is half open."""
    half_open = scaled(stated[0], WIDEST / 2 + 2 * FINGER[0])
    if math.isnan(left[0]):
        left = minus(right, half_open)
    if math.isnan(right[0]):
        right = plus(left, half_open)
    up = stated[2]
    across = minus(right, left)
    across = minus(across, scaled(up, dot(across, up)))
    width = math.sqrt(dot(across, across))
    x_axis = unit(across) if width > 1e-9 else stated[0]
    tip = minus(scaled(plus(left, right), 0.5), scaled(up, FINGER[2]))
    return tip, (x_axis, cross(up, x_axis), up), min(max(width / 2 - FINGER[0], 0.0), MOST_GAP)


@kernel
def part_poses(rig: Rig, states: Floats) -> Floats:
    """The parts' poses [T, G, POSE] for states [T, figures, STATE]."""
    poses = np.empty((len(states), len(rig.poses), POSE))
    for time in range(len(states)):
        for figure in range(states.shape[1]):
            place_figure(rig, figure, states[time], figure, poses[time])
    return poses
