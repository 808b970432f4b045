"""Obstacles as the controller sees them, and their distance from points."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wmladder.envs.core.arrays import Array, Floats
from wmladder.envs.tabletop.scene import TABLE_HALF, TabletopScene

TINY = 1e-9  # keeps a divisor from being zero
TABLE_NORMALS = np.array([1, 1j, -1, -1j])  # of the table's four walls


def as_complex(points: Floats) -> Array:
    """Points [..., 2] as complex numbers [...]."""
    return np.asarray(points[..., 0] + 1j * points[..., 1], complex)


def unit(vectors: Array) -> Array:
    """Vectors of length one, or zero where they have no length."""
    return np.asarray(vectors / (np.abs(vectors) + TINY))


def along(vectors: Array, directions: Array) -> Floats:
    """The vectors' components along unit directions."""
    return np.asarray((vectors * np.conj(directions)).real)


def table_clearance(points: Array) -> Floats:
    """Metres from points to the nearest of the table's walls."""
    return np.asarray(TABLE_HALF - np.maximum(np.abs(points.real), np.abs(points.imag)))


@dataclass(frozen=True)
class Obstacles:
    """Walls, posts and loose bodies, each as a segment with a radius. Every field is [F]."""

    centers: Array
    directions: Array
    half_lengths: Floats  # 0 for a round one
    radii: Floats

    @classmethod
    def met_by(cls, scene: TabletopScene, body: int, loose: Array, loose_radii: Floats) -> Self:
        """The fixtures that a body cannot pass under, and loose bodies at the places `loose`."""
        top = 2 * scene.bodies[body].size[2]
        fixtures = [item for item in scene.fixtures if item.solid and item.center[2] - item.size[2] < top]
        centers = as_complex(np.array([item.center for item in fixtures]).reshape(-1, 3))
        lengths, widths, _ = np.array([item.size for item in fixtures]).reshape(-1, 3).T
        yaws = np.array([item.yaw for item in fixtures])
        directions = np.exp(1j * yaws) * np.where(lengths >= widths, 1, 1j)
        return cls(
            centers=np.append(centers, loose),
            directions=np.append(directions, np.ones(len(loose))),
            half_lengths=np.append(np.abs(lengths - widths), np.zeros(len(loose))),
            radii=np.append(np.minimum(lengths, widths), loose_radii),
        )

    def offsets(self, points: Array) -> Array:
        """The vector [..., F] from each obstacle's segment to points [...]."""
        local = (points[..., None] - self.centers) * np.conj(self.directions)
        nearest = np.clip(local.real, -self.half_lengths, self.half_lengths)
        return np.asarray((local - nearest) * self.directions)

    def distances(self, points: Array) -> Floats:
        """Metres [..., F] from points [...] to each obstacle's surface."""
        return np.asarray(np.abs(self.offsets(points)) - self.radii)

    def clearance(self, points: Array) -> Floats:
        """Metres [...] from points to the nearest obstacle."""
        return np.asarray(self.distances(points).min(axis=-1, initial=2 * TABLE_HALF))
