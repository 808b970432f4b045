"""Routes to the mark: straight, or with one bounce off a wall or a post, found by mirroring the mark."""

from dataclasses import dataclass

import numpy as np

from wmladder.envs.core.arrays import Array, Floats
from wmladder.envs.tabletop.scene import TABLE_HALF
from wmladder.scenarios.tabletop.scripted.gains import Gains
from wmladder.scenarios.tabletop.scripted.geometry import TABLE_NORMALS, TINY, Obstacles, along, unit

LEG_POINTS = np.linspace(0.1, 1, 8)  # shares of a route's leg at which it is checked for obstacles
POST_ROUNDS = 6  # of Newton's method, for the point at which a body bounces off a post
IMPOSSIBLE = 1.0  # m of blockage that stand for a bounce which cannot happen


@dataclass(frozen=True)
class Routes:
    """R routes from each of T starts. The first is the straight one."""

    aims: Array  # [T, R], the mark or its mirror image
    paths: Array  # [T, R, points]
    blockage: Floats  # [T, R], m by which the body would cut into an obstacle


def find_routes(starts: Array, mark: Array, radius: float, obstacles: Obstacles, gains: Gains) -> Routes:
    """The routes of a body of some radius, from starts [T]."""
    starts = starts[:, None]
    wall_points, wall_normals, wall_reaches = _wall_faces(mark, radius - gains.sinking, obstacles)
    post_points, post_normals = _post_faces(starts, mark, radius - gains.sinking, obstacles, gains.bounce)
    points = np.hstack([np.tile(wall_points, (len(starts), 1)), post_points])
    normals = np.hstack([np.tile(wall_normals, (len(starts), 1)), post_normals])
    reaches = np.append(wall_reaches, np.full(post_points.shape[1], np.inf))

    # A bounce loses speed across the face and none along it, so the image lies deeper than in a mirror.
    mark_heights = along(mark - points, normals)
    start_heights = along(starts - points, normals)
    images = mark - normals * mark_heights * (1 + 1 / gains.bounce)
    shares = start_heights / np.maximum(start_heights + mark_heights / gains.bounce, TINY)
    bounces = starts + (images - starts) * np.clip(shares, 0, 1)
    possible = (start_heights > 0) & (mark_heights > 0) & (np.abs(bounces - points) < reaches)

    aims = np.hstack([np.full_like(starts, mark), images])
    corners = np.hstack([(starts + mark) / 2, bounces])
    paths = np.concatenate([_leg(starts, corners), _leg(corners, mark)], axis=-1)
    blockage = np.maximum(radius - gains.sinking + gains.margin - obstacles.clearance(paths).min(axis=-1), 0)
    blockage[:, 1:][~possible] = IMPOSSIBLE
    return Routes(aims, paths, blockage)


def _leg(starts: Array, ends: Array) -> Array:
    return np.asarray(starts[..., None] + (ends - starts)[..., None] * LEG_POINTS)


def _wall_faces(mark: Array, radius: float, obstacles: Obstacles) -> tuple[Array, Array, Floats]:
    """The lines on which a body's centre bounces: each one's middle, its normal towards the mark, and half length."""
    is_wall = obstacles.half_lengths > 0
    centers = obstacles.centers[is_wall]
    normals = 1j * obstacles.directions[is_wall]
    normals = normals * np.sign(along(mark - centers, normals))
    middles = centers + normals * (obstacles.radii[is_wall] + radius)
    half_lengths = (obstacles.half_lengths + obstacles.radii)[is_wall]
    table_middles = -TABLE_NORMALS * (TABLE_HALF - radius)
    table_half_lengths = np.full(len(TABLE_NORMALS), TABLE_HALF)
    return (
        np.append(table_middles, middles),
        np.append(TABLE_NORMALS, normals),
        np.append(table_half_lengths, half_lengths),
    )


def _post_faces(starts: Array, mark: Array, radius: float, obstacles: Obstacles, bounce: float) -> tuple[Array, Array]:
    """Where a body's centre bounces off each post towards the mark, and the normal there. Both are [T, posts]."""
    is_post = obstacles.half_lengths == 0
    centers = obstacles.centers[is_post]
    reaches = obstacles.radii[is_post] + radius
    normals = unit(unit(starts - centers) + unit(mark - centers))
    for _ in range(POST_ROUNDS):
        points = centers + normals * reaches
        incoming = (starts - points) * np.conj(normals)
        outgoing = (mark - points) * np.conj(normals)
        outgoing = outgoing.real / bounce + 1j * outgoing.imag
        error = np.angle(incoming) + np.angle(outgoing)  # zero where the two angles mirror each other
        slope = 2 + sum(reaches * np.abs(leg.real) / (np.abs(leg) ** 2 + TINY) for leg in (incoming, outgoing))
        normals = normals * np.exp(1j * error / slope)
    return centers + normals * reaches, normals
