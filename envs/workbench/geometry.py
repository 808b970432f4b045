"""Distances to parts, the heights of surfaces, and the turns that leave a body looking the same."""

import math
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
from scipy.spatial.transform import Rotation

from wmladder.envs.core.arrays import Floats, Vec2, Vec3
from wmladder.envs.render.solids.parts import Part
from wmladder.envs.workbench.scene import Solid
from wmladder.envs.workbench.shapes import SHAPES

UP = np.array([0.0, 0.0, 1.0])
SAME_SIZE = 5  # decimals of a metre to which two lengths are equal


def matrix(turn: Vec3 | Floats) -> Floats:
    """The rotation matrices [..., 3, 3] of rotation vectors [..., 3]."""
    turns = np.array(turn, float)
    return np.asarray(Rotation.from_rotvec(turns.reshape(-1, 3)).as_matrix().reshape(*turns.shape, 3))


def as_turn(rotation: Floats) -> Vec3:
    """The rotation vector of a matrix [3, 3]."""
    x, y, z = Rotation.from_matrix(rotation).as_rotvec().tolist()
    return x, y, z


def distance_to(part: Part, points: Floats) -> Floats:
    """Metres from points [..., 3], in the part's parent's frame, to its surface. They are negative inside."""
    local = np.abs((points - part.center) @ matrix(part.turn)) if any(part.turn) else np.abs(points - part.center)
    radius, _, height = part.size
    if part.shape in ("sphere", "capsule"):
        local[..., 2] = np.maximum(local[..., 2] - (height - radius), 0)
        return np.asarray(np.linalg.norm(local, axis=-1) - radius)
    beyond = local - part.size
    if part.shape == "cylinder":
        beyond = np.stack([np.hypot(local[..., 0], local[..., 1]) - radius, beyond[..., 2]], axis=-1)
    return np.asarray(np.linalg.norm(np.maximum(beyond, 0), axis=-1) + np.minimum(beyond.max(axis=-1), 0))


def extent(body: Solid, rotations: Floats, direction: Floats = -UP) -> Floats:
    """How far a body reaches from its position along a unit direction, [...], under rotations [..., 3, 3]."""
    own = direction @ rotations
    along_z = np.abs(own[..., 2])
    reaches = []
    for part in SHAPES[body.shape].parts(body.size):  # none is turned within its body
        radius, _, height = part.size
        if part.shape == "box":
            reach = np.abs(own) @ part.size
        elif part.shape == "cylinder":
            reach = radius * np.hypot(own[..., 0], own[..., 1]) + height * along_z
        else:
            reach = radius + (height - radius) * along_z
        reaches.append(reach + own @ part.center)
    return np.asarray(np.max(reaches, axis=0))


def top_surface(parts: Sequence[Part], point: Vec2, below: float = math.inf) -> tuple[float, Floats]:
    """The height and the normal of the highest box's top face over a point, or else the bench's."""
    best = (0.0, UP)
    for part in parts:
        if part.shape != "box" or math.dist(point, part.center[:2]) > math.hypot(*part.size):
            continue
        axes = matrix(part.turn)
        normal = axes[:, 2]
        offset = np.subtract(point, part.center[:2])
        rise = (part.size[2] - offset @ normal[:2]) / normal[2]
        on_face = (np.abs(np.append(offset, rise) @ axes[:, :2]) <= part.size[:2]).all()
        if on_face and best[0] < part.center[2] + rise < below:
            best = (part.center[2] + rise, normal)
    return best


@cache
def _quarter_turns() -> Floats:
    """The 24 rotations of a cube, [24, 3, 3]."""
    return np.asarray(Rotation.create_group("O").as_matrix().round())


@lru_cache(maxsize=256)
def _symmetries(shape: str, size: Vec3) -> Floats:
    """The rotations of a cube that map a body's parts onto each other, [N, 3, 3]."""
    parts = SHAPES[shape].parts(size)

    def layout(rotation: Floats) -> set[tuple[float, ...]]:
        rows = (np.append(rotation @ part.center, np.abs(rotation) @ part.size) for part in parts)
        return {tuple(row.round(SAME_SIZE)) for row in rows}

    own = layout(np.eye(3))
    return np.array([rotation for rotation in _quarter_turns() if layout(rotation) == own])


def turn_between(body: Solid, first: Floats, second: Floats) -> Floats:
    """The least angle in radians between rotations [..., 3, 3] of a body, up to its symmetry. A ball's is NaN."""
    relative = first.swapaxes(-1, -2) @ second
    if body.shape == "ball":
        return np.full(relative.shape[:-2], np.nan)
    if body.symmetry == 0:  # only its axis shows, and both ends are alike
        return np.asarray(np.arccos(np.minimum(np.abs(relative[..., 2, 2]), 1)))
    traces = np.einsum("...ij,nij->...n", relative, _symmetries(body.shape, body.size)).max(axis=-1)
    return np.asarray(np.arccos(np.clip((traces - 1) / 2, -1, 1)))


def levelled(rotation: Floats, normal: Floats = UP) -> tuple[Floats, float]:
    """The nearest rotation that has one of its axes along a surface's normal, and the angle that this takes."""
    axis = rotation[:, np.abs(normal @ rotation).argmax()]
    axis = axis * np.sign(axis @ normal)
    turn = np.cross(axis, normal)
    angle = math.asin(min(float(np.linalg.norm(turn)), 1.0))
    return matrix(turn / np.sinc(angle / math.pi)) @ rotation, angle


def laid_flat(body: Solid, rotation: Floats, normal: Floats = UP) -> tuple[Floats, float]:
    """The nearest rotation in which a body lies on a surface, and the angle that this takes."""
    rise = float(rotation[:, 2] @ normal)
    if body.shape == "ball":
        return rotation, 0.0
    if body.symmetry or abs(rise) > math.sqrt(0.5):
        return levelled(rotation, normal)
    axis = (rotation[:, 2] - rise * normal) / math.sqrt(1 - rise**2)
    return np.column_stack([np.cross(normal, axis), normal, axis]), abs(math.asin(rise))


def resting_rotations(body: Solid, yaws: int) -> Floats:
    """The ways in which a body can lie on a level surface and look different, at `yaws` headings: [N, 3, 3]."""
    if body.shape == "ball":
        return np.eye(3)[None]
    headings = matrix(np.arange(yaws)[:, None] * UP * 2 * math.pi / yaws)
    with_each_face_down = _quarter_turns()[np.unique(_quarter_turns()[:, 2], axis=0, return_index=True)[1]]
    every = (headings[:, None] @ with_each_face_down).reshape(-1, 3, 3)
    alike = turn_between(body, every[:, None], every[None]) < 0.9 * math.pi / yaws
    return np.asarray(every[~np.tril(alike, -1).any(axis=1)])
