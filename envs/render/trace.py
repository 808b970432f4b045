"""The compiled tracer.

It works a geom at a time, inside that geom's window on the image, so the inner loops are short,
free of branches and vectorised. Static geoms are traced once. Each frame then redraws only the
pixels that a body or its shadow can touch, and wipes them afterwards.
"""

import math
from typing import Any

import numpy as np

from wmladder.envs.core.arrays import Array
from wmladder.envs.render import shapes
from wmladder.envs.render.jit import helper, inline, kernel
from wmladder.envs.render.patterns import TILE
from wmladder.envs.render.shapes import MISS, along, dot
from wmladder.envs.render.stage import (
    ACCENT,
    CENTER,
    COLOR,
    COS,
    DARK,
    EMPTY,
    GLOSS,
    LIT,
    LIVE,
    OWNER,
    PATTERN,
    PERIOD,
    SHAPE,
    SIN,
    SIZE,
    Optics,
    Stage,
)
from wmladder.envs.tabletop.furniture import GROUND_Z
from wmladder.envs.tabletop.scene import Vec3

Window = tuple[int, int, int, int]  # top, bottom, left, right in pixels; the ends are exclusive
BODY, WITH_SHADOW = range(2)  # a geom's two windows
OUTLINE, SEEN, SHADED = range(3)  # a body's sample counts
ZERO: Any = np.int64(0)  # a plain 0 would make Numba compile a second copy for the literal


@inline
def _vector(geoms: Array, g: int, column: int) -> Vec3:
    return (geoms[g, column], geoms[g, column + 1], geoms[g, column + 2])


@inline
def _turned(geoms: Array, g: int, v: Vec3) -> Vec3:
    """A world direction in the geom's frame."""
    cos, sin = geoms[g, COS], geoms[g, SIN]
    return (cos * v[0] + sin * v[1], cos * v[1] - sin * v[0], v[2])


@inline
def _local_rays(optics: Optics, geoms: Array, g: int) -> tuple[Vec3, Vec3, Vec3, Vec3]:
    origin = _turned(geoms, g, along(optics.origin, _vector(geoms, g, CENTER), -1.0))
    return (
        origin,
        _turned(geoms, g, optics.forward),
        _turned(geoms, g, optics.right),
        _turned(geoms, g, optics.down),
    )


@inline
def window_of(windows: Array, g: int, kind: int) -> Window:
    return (windows[g, kind, 0], windows[g, kind, 1], windows[g, kind, 2], windows[g, kind, 3])


@inline
def _overlap(a: Window, b: Window) -> Window:
    return (max(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), min(a[3], b[3]))


@inline
def _is_empty(window: Window) -> bool:
    return window[0] >= window[1] or window[2] >= window[3]


@inline
def _span(optics: Optics, window: Window) -> tuple[np.uint64, np.uint64]:
    """A window's range on the sample axis. Unsigned, or negative-index checks stop vectorisation."""
    return np.uint64(window[2] * optics.samples), np.uint64(max(window[2], window[3]) * optics.samples)


@inline
def _extent(optics: Optics, geoms: Array, g: int, axis: Vec3, drop: float) -> tuple[float, float]:
    """Bound a geom along an image axis, after sliding it `drop` of the way down the light to the ground."""
    shape, size, center = int(geoms[g, SHAPE]), _vector(geoms, g, SIZE), _vector(geoms, g, CENTER)
    slide = drop / optics.light[2]
    offset = along(along(center, optics.light, slide * (GROUND_Z - center[2])), optics.origin, -1.0)
    distance = dot(offset, optics.forward)
    across = along((0.0, 0.0, 0.0), axis, 1 / dot(axis, axis))
    middle = dot(offset, across) / distance
    edge, up = along(across, optics.forward, -middle), (0.0, 0.0, 1.0)
    wide = shapes.support(shape, size, _turned(geoms, g, along(edge, up, -slide * dot(edge, optics.light))))
    deep = along(optics.forward, up, -slide * dot(optics.forward, optics.light))
    nearest = distance - shapes.support(shape, size, _turned(geoms, g, deep))
    return (middle - wide / nearest, middle + wide / nearest) if nearest > 0 else (-1e9, 1e9)


@helper
def _fit_windows(optics: Optics, geoms: Array, windows: Array, g: int) -> None:
    for i in range(2):
        axis, pixels = (optics.right, optics.width) if i else (optics.down, optics.height)
        low, high = math.inf, -math.inf
        for kind in range(2):
            first, last = _extent(optics, geoms, g, axis, float(kind))
            low, high = min(low, first), max(high, last)
            windows[g, kind, 2 * i] = math.floor(min(max(low + pixels / 2, 0), pixels))
            windows[g, kind, 2 * i + 1] = math.ceil(min(max(high + pixels / 2, 0), pixels))


@helper
def place(stage: Stage, body: int, x: float, y: float, yaw: float) -> None:
    """Move a body. NaN takes it off the stage."""
    g = stage.optics.n_static + body
    if not math.isfinite(x + y + yaw):
        stage.windows[g] = 0
        return
    stage.geoms[g, CENTER], stage.geoms[g, CENTER + 1] = x, y
    stage.geoms[g, COS], stage.geoms[g, SIN] = math.cos(yaw), math.sin(yaw)
    _fit_windows(stage.optics, stage.geoms, stage.windows, g)


@inline
def _hit(shape: int, size: Vec3, origin: Vec3, direction: Vec3) -> float:
    if shape == shapes.ELLIPSOID:
        return shapes.hit_ellipsoid(size, origin, direction)
    if shape == shapes.CYLINDER:
        return shapes.hit_cylinder(size, origin, direction)
    if shape == shapes.BOX:
        return shapes.hit_box(size, origin, direction)
    if shape == shapes.PLANE:
        return shapes.hit_plane(size, origin, direction)
    return shapes.hit_capsule(size, origin, direction)


@inline
def _cover_as(shape: int, stage: Stage, g: int, window: Window) -> int:
    optics, geoms, _, offsets, _, depth, paint = stage
    origin, forward, right, down = _local_rays(optics, geoms, g)
    size, (start, stop), hits = _vector(geoms, g, SIZE), _span(optics, window), 0
    for y in range(window[0], window[1]):
        row = along(forward, down, y - optics.height / 2)
        for i in range(start, stop):
            ray = along(along(row, right, offsets[0, i]), down, offsets[1, i])
            t = np.float32(_hit(shape, size, origin, ray))
            hits += bool(t < MISS)
            nearer = t < depth[LIVE, y, i]
            paint[LIVE, OWNER, y, i] = g if nearer else paint[LIVE, OWNER, y, i]
            depth[LIVE, y, i] = t if nearer else depth[LIVE, y, i]
    return hits


@helper
def _cover(stage: Stage, g: int, window: Window) -> int:
    """Claim the samples where geom `g` is nearest. Returns how many it would cover alone."""
    # A constant shape in each call gives each shape a loop of its own.
    shape = stage.geoms[g, SHAPE]
    if shape == shapes.ELLIPSOID:
        return _cover_as(shapes.ELLIPSOID, stage, g, window)
    if shape == shapes.CYLINDER:
        return _cover_as(shapes.CYLINDER, stage, g, window)
    if shape == shapes.BOX:
        return _cover_as(shapes.BOX, stage, g, window)
    if shape == shapes.PLANE:
        return _cover_as(shapes.PLANE, stage, g, window)
    return _cover_as(shapes.CAPSULE, stage, g, window)


@inline
def _pack(color: Vec3, brightness: float, shine: float) -> int:
    """Ten bits a channel leave room to add four samples in one sum."""
    red = int(min(color[0] * brightness + shine, 1.0) * 255 + 0.5)
    green = int(min(color[1] * brightness + shine, 1.0) * 255 + 0.5)
    blue = int(min(color[2] * brightness + shine, 1.0) * 255 + 0.5)
    return red | green << 10 | blue << 20


@inline
def _shade_as(shape: int, patterned: bool, stage: Stage, g: int, window: Window) -> int:
    optics, geoms, _, offsets, tiles, depth, paint = stage
    origin, forward, right, down = _local_rays(optics, geoms, g)
    size, (start, stop), seen = _vector(geoms, g, SIZE), _span(optics, window), 0
    color, gloss, light = _vector(geoms, g, COLOR), geoms[g, GLOSS], _turned(geoms, g, optics.light)
    to_accent = along(_vector(geoms, g, ACCENT), color, -1.0)
    pattern, texels = np.uint64(geoms[g, PATTERN]), TILE / geoms[g, PERIOD]
    halfway = shapes.unit(along(light, forward, -1.0))
    for y in range(window[0], window[1]):
        row = along(forward, down, y - optics.height / 2)
        for i in range(start, stop):
            mine = paint[LIVE, OWNER, y, i] == g
            point = along(origin, along(along(row, right, offsets[0, i]), down, offsets[1, i]), depth[LIVE, y, i])
            n = shapes.normal(shape, size, point)
            albedo = color
            if patterned and mine:
                u, v = math.floor(point[0] * texels) & (TILE - 1), math.floor(point[1] * texels) & (TILE - 1)
                albedo = along(color, to_accent, tiles[pattern, np.uint64(v), np.uint64(u)])
            sky = optics.ambient * (0.85 + 0.15 * n[2])
            sun = (1 - optics.ambient) * max(dot(n, light), 0.0)
            shine = gloss * max(dot(n, halfway), 0.0) ** 32 if shape == shapes.ELLIPSOID else 0.0
            paint[LIVE, LIT, y, i] = _pack(albedo, sky + sun, shine) if mine else paint[LIVE, LIT, y, i]
            paint[LIVE, DARK, y, i] = _pack(albedo, sky, 0.0) if mine else paint[LIVE, DARK, y, i]
            seen += mine
    return seen


@helper
def _shade(stage: Stage, g: int, window: Window) -> int:
    """Colour the samples that geom `g` owns, in light and in shadow. Returns how many there are."""
    shape = int(stage.geoms[g, SHAPE])
    if shape == shapes.PLANE:
        if stage.geoms[g, PATTERN]:
            return _shade_as(shapes.PLANE, True, stage, g, window)
        return _shade_as(shapes.PLANE, False, stage, g, window)
    if stage.geoms[g, PATTERN] or shape == shapes.CAPSULE:
        return _shade_as(shape, True, stage, g, window)
    if shape == shapes.ELLIPSOID:
        return _shade_as(shapes.ELLIPSOID, False, stage, g, window)
    if shape == shapes.CYLINDER:
        return _shade_as(shapes.CYLINDER, False, stage, g, window)
    return _shade_as(shapes.BOX, False, stage, g, window)


@inline
def _shadow_as(shape: int, stage: Stage, g: int, window: Window, first_owner: int) -> int:
    optics, geoms, _, offsets, _, depth, paint = stage
    origin, forward, right, down = _local_rays(optics, geoms, g)
    size, (start, stop), shaded = _vector(geoms, g, SIZE), _span(optics, window), 0
    light = _turned(geoms, g, optics.light)
    for y in range(window[0], window[1]):
        row = along(forward, down, y - optics.height / 2)
        for i in range(start, stop):
            point = along(origin, along(along(row, right, offsets[0, i]), down, offsets[1, i]), depth[LIVE, y, i])
            owner, lit, dark = paint[LIVE, OWNER, y, i], paint[LIVE, LIT, y, i], paint[LIVE, DARK, y, i]
            # Shapes are convex, so none shades itself.
            falls = (_hit(shape, size, point, light) < MISS) & (owner != g) & (owner >= first_owner)
            shaded += falls & (lit != dark)
            paint[LIVE, LIT, y, i] = dark if falls else lit
    return shaded


@helper
def _shadow(stage: Stage, g: int, window: Window, first_owner: int) -> int:
    """Cast geom `g`'s shadow on the geoms from `first_owner` on. Returns how many samples darken."""
    shape = stage.geoms[g, SHAPE]
    if shape == shapes.ELLIPSOID:
        return _shadow_as(shapes.ELLIPSOID, stage, g, window, first_owner)
    if shape == shapes.CYLINDER:
        return _shadow_as(shapes.CYLINDER, stage, g, window, first_owner)
    if shape == shapes.BOX:
        return _shadow_as(shapes.BOX, stage, g, window, first_owner)
    if shape == shapes.CAPSULE:
        return _shadow_as(shapes.CAPSULE, stage, g, window, first_owner)
    return 0


@helper
def resolve(stage: Stage, window: Window, image: Array) -> None:
    """Average each pixel's four samples into `image`, uint8 [H, W, 3]."""
    paint = stage.paint
    for y in range(window[0], window[1]):
        for x in range(np.uint64(window[2]), np.uint64(window[3])):
            total = 2 | 2 << 10 | 2 << 20  # rounds each channel to nearest
            for s in range(4):
                total += paint[LIVE, LIT, y, np.uint64(4) * x + np.uint64(s)]
            image[y, x, 0], image[y, x, 1], image[y, x, 2] = total >> 2 & 255, total >> 12 & 255, total >> 22


@helper
def wipe(stage: Stage, window: Window) -> None:
    """Take the bodies and their shadows out of the buffers."""
    start, stop = _span(stage.optics, window)
    depth, paint = stage.depth, stage.paint
    for y in range(window[0], window[1]):
        for i in range(start, stop):
            depth[LIVE, y, i] = depth[EMPTY, y, i]
        for plane in range(3):
            for i in range(start, stop):
                paint[LIVE, plane, y, i] = paint[EMPTY, plane, y, i]


@kernel
def trace_static(stage: Stage) -> None:
    """Draw the scene without its bodies."""
    for g in range(stage.optics.n_static):
        _fit_windows(stage.optics, stage.geoms, stage.windows, g)
        _cover(stage, g, window_of(stage.windows, g, BODY))
    for g in range(stage.optics.n_static):
        _shade(stage, g, window_of(stage.windows, g, BODY))
    for g in range(stage.optics.n_static):
        _shadow(stage, g, window_of(stage.windows, g, WITH_SHADOW), ZERO)


@helper
def trace_bodies(stage: Stage, clip: Window, counts: Array) -> None:
    """Draw the placed bodies inside `clip`, and fill `counts` [O, (outline, seen, shaded)]."""
    windows, first = stage.windows, stage.optics.n_static
    counts[:] = 0
    for g in range(first, len(windows)):
        window = _overlap(clip, window_of(windows, g, BODY))
        if not _is_empty(window):
            counts[g - first, OUTLINE] = _cover(stage, g, window)
    for g in range(first, len(windows)):
        window = _overlap(clip, window_of(windows, g, BODY))
        if _is_empty(window):
            continue
        counts[g - first, SEEN] = _shade(stage, g, window)
        for caster in range(first):
            shared = _overlap(window, window_of(windows, caster, WITH_SHADOW))
            if stage.geoms[caster, SHAPE] != shapes.PLANE and not _is_empty(shared):
                _shadow(stage, caster, shared, g)
    for caster in range(first, len(windows)):
        reach = _overlap(clip, window_of(windows, caster, WITH_SHADOW))
        if not _is_empty(reach):
            counts[caster - first, SHADED] = _shadow(stage, caster, reach, ZERO)


@inline
def whole_image(stage: Stage) -> Window:
    return (ZERO, stage.optics.height, ZERO, stage.optics.width)


@kernel
def resolve_image(stage: Stage, image: Array) -> None:
    resolve(stage, whole_image(stage), image)


@kernel
def trace_clip(stage: Stage, background: Array, poses: Array, frames: Array, counts: Array) -> None:
    """Draw poses [T, O, 3] into frames [T, H, W, 3], with counts [T, O, 3]."""
    empty = background.reshape(-1)
    for t in range(len(poses)):
        for body in range(poses.shape[1]):
            place(stage, body, poses[t, body, 0], poses[t, body, 1], poses[t, body, 2])
        trace_bodies(stage, whole_image(stage), counts[t])
        frame = frames[t].reshape(-1)
        for i in range(len(empty)):
            frame[i] = empty[i]
        for g in range(stage.optics.n_static, len(stage.windows)):
            resolve(stage, window_of(stage.windows, g, WITH_SHADOW), frames[t])
        for g in range(stage.optics.n_static, len(stage.windows)):
            wipe(stage, window_of(stage.windows, g, WITH_SHADOW))


@kernel
def trace_surfaces(stage: Stage, poses: Array, masks: Array, depth: Array) -> None:
    """Fill masks and depth [T, H, W] from a stage with one sample a pixel."""
    counts = np.empty(poses.shape[1:], np.int64)
    for t in range(len(poses)):
        for body in range(poses.shape[1]):
            place(stage, body, poses[t, body, 0], poses[t, body, 1], poses[t, body, 2])
        trace_bodies(stage, whole_image(stage), counts)
        for y in range(stage.optics.height):
            for x in range(stage.optics.width):
                masks[t, y, x] = max(stage.paint[LIVE, OWNER, y, x] - stage.optics.n_static + 1, 0)
                depth[t, y, x] = stage.depth[LIVE, y, x]
        wipe(stage, whole_image(stage))
