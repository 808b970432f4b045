"""Rigid poses for compiled code. A rotation is the tuple of a frame's x, y and z axes in the world."""

import math

from wmladder.envs.core.arrays import Array, Vec3
from wmladder.envs.core.jit import inline
from wmladder.envs.render.vectors import cross, dot, mixed, plus, scaled

Axes = tuple[Vec3, Vec3, Vec3]

UPRIGHT: Axes = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))
POSE = 12  # numbers in a stored pose: the position, and then the three axes


@inline
def outwards(axes: Axes, local: Vec3) -> Vec3:
    """A frame's own vector, in the world."""
    return mixed(axes[0], axes[1], axes[2], local)


@inline
def inwards(axes: Axes, vector: Vec3) -> Vec3:
    """A vector of the world, in a frame."""
    return dot(axes[0], vector), dot(axes[1], vector), dot(axes[2], vector)


@inline
def composed(outer: Axes, inner: Axes) -> Axes:
    return outwards(outer, inner[0]), outwards(outer, inner[1]), outwards(outer, inner[2])


@inline
def rotated(turn: Vec3, vector: Vec3) -> Vec3:
    """A vector under a rotation vector, by Rodrigues' formula."""
    angle = math.sqrt(dot(turn, turn))
    axis = scaled(turn, 1 / max(angle, 1e-30))
    in_plane = plus(scaled(vector, math.cos(angle)), scaled(cross(axis, vector), math.sin(angle)))
    return plus(in_plane, scaled(axis, dot(axis, vector) * (1 - math.cos(angle))))


@inline
def axes_of(turn: Vec3) -> Axes:
    return rotated(turn, UPRIGHT[0]), rotated(turn, UPRIGHT[1]), rotated(turn, UPRIGHT[2])


@inline
def triple(array: Array, index: int, first: int) -> Vec3:
    """Three numbers of a row, from one column on."""
    return float(array[index, first]), float(array[index, first + 1]), float(array[index, first + 2])


@inline
def stored_axes(poses: Array, index: int) -> Axes:
    return triple(poses, index, 3), triple(poses, index, 6), triple(poses, index, 9)


@inline
def store_pose(poses: Array, index: int, position: Vec3, axes: Axes) -> None:
    for column in range(3):
        poses[index, column] = position[column]
        poses[index, 3 + column] = axes[0][column]
        poses[index, 6 + column] = axes[1][column]
        poses[index, 9 + column] = axes[2][column]
