"""How near a tabletop's colliders come to one another. They are those of `physics.py`: spheres and tall boxes."""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np

from wmladder.envs.core.arrays import Array, Floats
from wmladder.envs.core.jit import inline, kernel
from wmladder.envs.tabletop.physics import stops
from wmladder.envs.tabletop.scene import TABLE_HALF, TabletopScene


class Collider(NamedTuple):
    """A box, or a sphere whose radius is `half_x`. Lengths are metres."""

    is_box: bool
    half_x: float
    half_y: float
    x: float
    y: float
    z: float
    cos: float  # of its yaw
    sin: float


def least_gaps(scene: TabletopScene, poses: Floats) -> Floats:
    """The least gap between each two bodies in N stretches of S steps, [N, O, O] in metres. Overlap is negative.

    Poses are [N, S, O, (x, y, z, yaw)]. The diagonal is the gap to the nearest wall or fixture.
    """
    count = len(scene.bodies)
    solid = [index for index, body in enumerate(scene.bodies) if body.shape != "roof"]
    shapes = [(body.oblong, *body.size[:2], 0.0, 0.0, 0.0) for body in scene.bodies]
    pairs = [(index, index) for index in solid] + list(combinations(solid, 2))
    for fixture in scene.fixtures:
        pairs += [(index, len(shapes)) for index in solid if stops(fixture, scene.bodies[index])]
        shapes.append((fixture.shape == "box", *fixture.size[:2], *fixture.center[:2], fixture.yaw))
    gaps = np.full((len(poses), count, count), np.inf)
    _find_gaps(np.array(shapes, float), np.array(pairs), np.ascontiguousarray(poses), gaps)
    return np.asarray(np.minimum(gaps, gaps.swapaxes(1, 2)))


@kernel
def _find_gaps(shapes: Floats, pairs: Array, poses: Floats, gaps: Floats) -> None:
    """Lower `gaps` for pairs of shapes, of which the first is a body. A body paired with itself meets the walls.

    Shapes are [O + fixtures, (is_box, half_x, half_y, x, y, yaw)].
    """
    bodies = poses.shape[2]
    colliders = [_collider(shape, shape[3], shape[4], 0.0, shape[5]) for shape in shapes]
    for stretch in range(poses.shape[0]):
        for step in range(poses.shape[1]):
            for body in range(bodies):
                x, y, z, yaw = poses[stretch, step, body]
                colliders[body] = _collider(shapes[body], x, y, z, yaw)
            for pair in range(len(pairs)):
                first = pairs[pair, 0]
                second = pairs[pair, 1]
                gap = _to_walls(colliders[first]) if first == second else _between(colliders[first], colliders[second])
                column = second if second < bodies else first
                gaps[stretch, first, column] = min(gaps[stretch, first, column], gap)


@inline
def _collider(shape: Floats, x: float, y: float, z: float, yaw: float) -> Collider:
    return Collider(shape[0] > 0, shape[1], shape[2], x, y, z, math.cos(yaw), math.sin(yaw))


@inline
def _between(a: Collider, b: Collider) -> float:
    if a.is_box and b.is_box:
        return max(_along_sides(a, b), _along_sides(b, a))
    if a.is_box:
        return _to_sphere(a, b)
    if b.is_box:
        return _to_sphere(b, a)
    return math.sqrt((b.x - a.x) ** 2 + (b.y - a.y) ** 2 + (b.z - a.z) ** 2) - a.half_x - b.half_x


@inline
def _to_walls(a: Collider) -> float:
    return TABLE_HALF - max(abs(a.x) + _reach(a, 1.0, 0.0), abs(a.y) + _reach(a, 0.0, 1.0))


@inline
def _to_sphere(box: Collider, sphere: Collider) -> float:
    beyond_x, beyond_y = _beyond_sides(box, sphere)
    return math.sqrt(max(beyond_x, 0.0) ** 2 + max(beyond_y, 0.0) ** 2) - sphere.half_x


@inline
def _along_sides(box: Collider, other: Collider) -> float:
    """The wider of the gaps along a box's two axes. Two boxes overlap unless an axis of either separates them."""
    beyond_x, beyond_y = _beyond_sides(box, other)
    return max(beyond_x - _reach(other, box.cos, box.sin), beyond_y - _reach(other, -box.sin, box.cos))


@inline
def _beyond_sides(box: Collider, other: Collider) -> tuple[float, float]:
    """How far the other's centre lies outside a box, along each of the box's axes."""
    x = other.x - box.x
    y = other.y - box.y
    return abs(box.cos * x + box.sin * y) - box.half_x, abs(box.cos * y - box.sin * x) - box.half_y


@inline
def _reach(a: Collider, x: float, y: float) -> float:
    """How far a collider extends from its centre along a unit vector."""
    if not a.is_box:
        return a.half_x
    return a.half_x * abs(a.cos * x + a.sin * y) + a.half_y * abs(a.cos * y - a.sin * x)
