"""A scene laid out as the flat arrays that the compiled tracer reads."""

import math
from typing import NamedTuple

import numpy as np

from wmladder.envs.core.arrays import Array, Vec2, Vec3
from wmladder.envs.render.patterns import pattern_index, tiles
from wmladder.envs.render.primitives import Fixture, Primitives
from wmladder.envs.render.shapes import SHAPE_CODES

# Columns of the geom table. Vectors take three.
SHAPE = 0
CENTER = 1
COS = 4
SIN = 5
SIZE = 6
COLOR = 9
ACCENT = 12
PATTERN = 15
PERIOD = 16
GLOSS = 17
# Planes of the sample buffer.
OWNER, LIT, DARK = range(3)
# Layers: samples as drawn so far, and as they are with no body in the scene.
LIVE, EMPTY = range(2)

# Sample offsets in a pixel. The rotated grid resolves level and upright edges in four steps, not two.
ROTATED_GRID = ((0.375, 0.125), (0.875, 0.375), (0.125, 0.625), (0.625, 0.875))
PIXEL_CENTRE = ((0.5, 0.5),)
BODY_GLOSS = 0.3  # brightness of a highlight


class Optics(NamedTuple):
    """The camera and the light."""

    origin: Vec3
    right: Vec3  # scaled so that forward + column * right + row * down passes through (column, row),
    down: Vec3  # both counted from the image's centre
    forward: Vec3
    light: Vec3
    ambient: float
    height: int
    width: int
    samples: int  # a pixel
    n_static: int  # geoms that precede the bodies


class Stage(NamedTuple):
    """Geoms, and buffers whose last axis runs over the samples of a whole row of pixels."""

    optics: Optics
    geoms: Array  # float64 [G, columns]
    windows: Array  # int64 [G, (geom, geom with its shadow), (top, bottom, left, right)]
    offsets: Array  # float64 [(column, row), N]; columns count from the image's centre
    tiles: Array  # float32 [pattern, y, x]
    depth: Array  # float32 [layer, H, N]
    paint: Array  # int32 [layer, plane, H, N]; colours are packed 10 bits a channel


def build_stage(primitives: Primitives, size: tuple[int, int], grid: tuple[Vec2, ...]) -> Stage:
    """Allocate a stage for images of (height, width), with nothing drawn on it."""
    height, width = size
    static = [_row(fixture, 0.0) for fixture in primitives.static]
    bodies = [_row(fixture, BODY_GLOSS) for fixture in primitives.bodies]
    geoms = np.array(static + bodies)
    camera = primitives.camera
    right, up, forward = camera.axes()
    span = 2 * math.tan(camera.fov / 2)
    optics = Optics(
        origin=_vec(camera.origin()),
        right=_vec(right * span / width),
        down=_vec(-up * span / height),
        forward=_vec(forward),
        light=_vec(np.divide(primitives.light, math.hypot(*primitives.light))),
        ambient=float(primitives.ambient),
        height=height,
        width=width,
        samples=len(grid),
        n_static=len(static),
    )
    offsets = np.ascontiguousarray(np.tile(grid, (width, 1)).T)
    offsets[0] += np.repeat(np.arange(width), len(grid)) - width / 2
    row = offsets.shape[1]
    windows = np.zeros((len(geoms), 2, 4), np.int64)
    depth = np.empty((2, height, row), np.float32)
    depth[LIVE] = np.inf
    paint = np.empty((2, 3, height, row), np.int32)
    paint[LIVE, OWNER] = -1
    paint[LIVE, LIT:] = 0
    return Stage(optics, geoms, windows, offsets, tiles(), depth, paint)


def _vec(v: Array) -> Vec3:
    return (float(v[0]), float(v[1]), float(v[2]))


def _row(fixture: Fixture, gloss: float) -> list[float]:
    """A shape's row of the geom table."""
    paint = fixture.paint
    return [
        SHAPE_CODES[fixture.shape],
        *fixture.center,
        math.cos(fixture.yaw),
        math.sin(fixture.yaw),
        *fixture.size,
        *paint.color,
        *paint.accent,
        pattern_index(paint.pattern),
        paint.period,
        gloss,
    ]
