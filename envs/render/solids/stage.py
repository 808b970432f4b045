"""Parts, a camera and a light, laid out as the flat arrays that the compiled tracer reads."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from wmladder.envs.core.arrays import Array, Vec3
from wmladder.envs.core.camera import Camera
from wmladder.envs.render.shapes import SHAPE_CODES
from wmladder.envs.render.solids.parts import Part
from wmladder.envs.render.solids.poses import POSE
from wmladder.envs.render.solids.textures import texels, texture_index

# Columns of the table of parts. Vectors take three.
SHAPE = 0
SIZE = 1
COLOR = 4
GLOSS = 7
TEXTURE = 8
PERIOD = 9
BODY = 10

NO_BODY = -1

# A sample's paint is one integer, since a loop that writes to more arrays is not vectorised. From its lowest bit up, it
# holds the colour that shows, the colour in shadow, and the part, which is -1 for none.
RGB = 0xFFFFFF
DARK_SHIFT = 24
PART_SHIFT = 48

LIVE, STATIC = range(2)  # layers: as drawn so far, and without the parts that move
ALONE, WITH_SHADOW = range(2)  # a part's two bounds

# A bound is a polygon in the image: the least and the most of column - slope * row, and then those of the row.
# Last come the part's lowest and highest z.
SLOPES = (0.0, 0.4, -0.4, 1.0, -1.0, 2.5, -2.5)
ROWS = len(SLOPES)
HEIGHTS = ROWS + 1


class Optics(NamedTuple):
    """The camera and the light. The ray through (column, row) is corner + column * right + row * down."""

    origin: Vec3
    corner: Vec3  # each ray is 1 long along the camera's axis, so a distance along it is a depth
    right: Vec3
    down: Vec3
    light: Vec3  # towards it
    halfway: Vec3  # between the light and the camera
    ambient: float  # share of the light that reaches shadows
    height: int
    width: int
    samples: int  # a pixel: 4 on a rotated grid, or 1 at its centre
    static: int  # parts that precede those that move


class Stage(NamedTuple):
    """G parts, and buffers whose last axis runs over the N samples of a row of pixels."""

    optics: Optics
    matrix: Array  # [3, 4], from metres to pixels
    parts: Array  # [G, columns]
    poses: Array  # [G, POSE]; a part whose position is NaN is left out
    bounds: Array  # [G, (ALONE, WITH_SHADOW), HEIGHTS + 1, (least, most)], px
    texels: Array
    depth: Array  # float32 [layer, H, N]
    paint: Array  # int64 [layer, H, N]
    outlines: Array  # int16 [H, N]; a bit for each body that lies on a sample's ray


class Lighting(NamedTuple):
    direction: Vec3  # towards the light; any length
    ambient: float


def build_stage(
    static: Sequence[Part],
    moving: Sequence[tuple[Part, int]],
    camera: Camera,
    lighting: Lighting,
    size: tuple[int, int],
    samples: int,
) -> Stage:
    """Allocate a stage with nothing drawn. Each moving part comes with its body or NO_BODY, and has no pose."""
    height, width = size
    rows = [_row(part, NO_BODY) for part in static] + [_row(part, body) for part, body in moving]
    poses = np.full((len(rows), POSE), np.nan)
    poses[: len(static)] = local_poses(static)
    buffer = (height, width * samples)
    return Stage(
        optics=_optics(camera, lighting, size, samples, len(static)),
        matrix=camera.matrix(size),
        parts=np.array(rows),
        poses=poses,
        bounds=np.zeros((len(rows), 2, HEIGHTS + 1, 2)),
        texels=texels(),
        depth=np.empty((2, *buffer), np.float32),
        paint=np.empty((2, *buffer), np.int64),
        outlines=np.zeros(buffer, np.int16),
    )


def local_poses(parts: Sequence[Part]) -> Array:
    """The parts' own poses, [G, POSE]."""
    axes = Rotation.from_rotvec([part.turn for part in parts]).as_matrix().swapaxes(1, 2)
    return np.hstack([[part.center for part in parts], axes.reshape(-1, 9)])


def _optics(camera: Camera, lighting: Lighting, size: tuple[int, int], samples: int, static: int) -> Optics:
    height, width = size
    right, up, forward = camera.axes()
    span = 2 * math.tan(camera.fov / 2)
    light = np.divide(lighting.direction, math.hypot(*lighting.direction))
    halfway = (light - forward) / np.linalg.norm(light - forward)
    corner = forward + (up - right) * span / 2
    vectors = (camera.origin(), corner, right * span / width, -up * span / height, light, halfway)
    origin, corner, across, down, light, halfway = (tuple(vector.tolist()) for vector in vectors)
    return Optics(origin, corner, across, down, light, halfway, float(lighting.ambient), height, width, samples, static)


def _row(part: Part, body: int) -> list[float]:
    material = part.material
    texture = texture_index(material.texture)
    return [SHAPE_CODES[part.shape], *part.size, *material.color, material.gloss, texture, material.period, body]
