"""A pinhole camera. Points of an image are (column, row), from its top left corner."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wmladder.envs.core.arrays import Floats, Vec3


@dataclass(frozen=True)
class Camera:
    """A pinhole that looks at `target`, with z up. Its field of view spans both sides of any image."""

    azimuth: float = 0.0  # rad
    elevation: float = math.radians(62)
    distance: float = 2.6  # m
    fov: float = math.radians(27)
    target: Vec3 = (0.0, -0.02, 0.0)

    def axes(self) -> Floats:
        """The unit vectors right, up and forward, as the rows of [3, 3]."""
        sin_a = math.sin(self.azimuth)
        cos_a = math.cos(self.azimuth)
        sin_e = math.sin(self.elevation)
        cos_e = math.cos(self.elevation)
        return np.array(
            [
                [cos_a, sin_a, 0.0],
                [-sin_a * sin_e, cos_a * sin_e, cos_e],
                [-sin_a * cos_e, cos_a * cos_e, -sin_e],
            ]
        )

    @property
    def width(self) -> float:
        """Metres across the view, at the target."""
        return 2 * self.distance * math.tan(self.fov / 2)

    def origin(self) -> Floats:
        """Where the camera stands, [3]."""
        return np.asarray(np.subtract(self.target, self.distance * self.axes()[2]))

    def matrix(self, size: tuple[int, int]) -> Floats:
        """The [3, 4] projection from metres to (column, row, 1), for an image of (height, width)."""
        height, width = size
        focal = 0.5 / math.tan(self.fov / 2)
        lens = np.array([[focal * width, 0, width / 2], [0, -focal * height, height / 2], [0, 0, 1]])
        axes = self.axes()
        return np.asarray(lens @ np.column_stack([axes, -axes @ self.origin()]))

    @cached_property
    def unit_matrix(self) -> Floats:
        """The [3, 4] projection to shares of the image's sides. It is shared, and must not be edited."""
        return self.matrix((1, 1))

    def project(self, points: Floats, size: tuple[int, int]) -> Floats:
        """Map points [..., 3] to pixels [..., 2]."""
        matrix = self.matrix(size)
        image = points @ matrix[:, :3].T + matrix[:, 3]
        return np.asarray(image[..., :2] / image[..., 2:])

    def unproject(self, points: Floats, heights: Floats) -> Floats:
        """Where the rays through points [..., 2], given as shares of the image's sides, reach `heights`: [..., 3]."""
        homogeneous = np.concatenate([points, np.ones_like(points[..., :1])], axis=-1)
        rays = homogeneous @ np.linalg.inv(self.unit_matrix[:, :3]).T
        origin = self.origin()
        lengths = (heights - origin[2]) / rays[..., 2]
        return np.asarray(origin + rays * lengths[..., None])
