"""The compiled tracer.

It works a geom at a time, inside that geom's window on the image, so the inner loops are short,
free of branches and vectorised. Static geoms are traced once. Each frame then redraws only the
pixels that a body or its shadow can touch, and wipes them afterwards.

Inner loops always store, as in `buffer[i] = new if condition else buffer[i]`, which compiles to a vector
select where an `if` statement would branch. Their indices are unsigned, since Numba's check for a negative
index also stops vectorisation.
"""

import math
from typing import Any

import numpy as np

from wmladder.envs.core.arrays import Array, Vec3
from wmladder.envs.core.jit import helper, inline, kernel
from wmladder.envs.render import shapes
from wmladder.envs.render.patterns import TILE
from wmladder.envs.render.primitives import GROUND_Z
from wmladder.envs.render.shapes import MISS, along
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
from wmladder.envs.render.vectors import dot, unit

Window = tuple[int, int, int, int]  # top, bottom, left, right in pixels; the ends are exclusive
BODY, WITH_SHADOW = range(2)  # a geom's two windows
OUTLINE, SEEN, SHADED = range(3)  # a body's counts of samples: that it would cover alone, shows in, and darkens
ZERO: Any = np.int64(0)  # a plain 0 would make Numba compile a second copy for the literal

SAMPLES_PER_PIXEL = 4  # in a colour image
# Colours are packed into one integer, with ten bits per channel so that a pixel's samples add up in one sum.
GREEN_SHIFT = 10  # bits
BLUE_SHIFT = 20  # bits
ROUNDING = 2 | 2 << GREEN_SHIFT | 2 << BLUE_SHIFT  # added to that sum, it rounds each channel's mean to nearest

SKY_ON_SIDES = 0.85  # share of the ambient light that reaches an upright surface
SKY_FROM_ABOVE = 0.15  # the further share that reaches a level one
SHININESS = 32  # the Blinn-Phong exponent of a highlight
UNBOUNDED = 1e9  # px; the extent of a geom that may reach behind the camera


@inline
def _vector(geoms: Array, geom: int, column: int) -> Vec3:
    """Read the vector that starts at `column` of the geom table."""
    return (geoms[geom, column], geoms[geom, column + 1], geoms[geom, column + 2])


@inline
def _to_local(geoms: Array, geom: int, direction: Vec3) -> Vec3:
    """Rotate a direction from the world's frame into the geom's."""
    cos = geoms[geom, COS]
    sin = geoms[geom, SIN]
    x, y, z = direction
    return (cos * x + sin * y, cos * y - sin * x, z)


@inline
def _local_camera(optics: Optics, geoms: Array, geom: int) -> tuple[Vec3, Vec3, Vec3, Vec3]:
    """The camera's origin and its forward, right and down vectors, in the geom's frame."""
    from_center = along(optics.origin, _vector(geoms, geom, CENTER), -1.0)
    return (
        _to_local(geoms, geom, from_center),
        _to_local(geoms, geom, optics.forward),
        _to_local(geoms, geom, optics.right),
        _to_local(geoms, geom, optics.down),
    )


@inline
def window_of(windows: Array, geom: int, kind: int) -> Window:
    """A geom's window of one kind, BODY or WITH_SHADOW."""
    return (windows[geom, kind, 0], windows[geom, kind, 1], windows[geom, kind, 2], windows[geom, kind, 3])


@inline
def _overlap(a: Window, b: Window) -> Window:
    return (max(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), min(a[3], b[3]))


@inline
def _is_empty(window: Window) -> bool:
    top, bottom, left, right = window
    return top >= bottom or left >= right


@inline
def _sample_range(optics: Optics, window: Window) -> tuple[np.uint64, np.uint64]:
    """The start and stop of a window's columns on the sample axis."""
    _, _, left, right = window
    return np.uint64(left * optics.samples), np.uint64(max(left, right) * optics.samples)


@inline
def _extent(optics: Optics, geoms: Array, geom: int, axis: Vec3, drop: float) -> tuple[float, float]:
    """Bound a geom along an image axis, in pixels from the image's centre.

    The geom first slides `drop` of the way along the light to the ground: 0 bounds the geom, and 1 its shadow.
    """
    shape = int(geoms[geom, SHAPE])
    size = _vector(geoms, geom, SIZE)
    center = _vector(geoms, geom, CENTER)

    # Project the centre.
    slide = drop / optics.light[2]
    dropped_center = along(center, optics.light, slide * (GROUND_Z - center[2]))
    from_camera = along(dropped_center, optics.origin, -1.0)
    distance = dot(from_camera, optics.forward)
    across = along((0.0, 0.0, 0.0), axis, 1 / dot(axis, axis))
    middle = dot(from_camera, across) / distance

    # Sliding shears the shape. Its support in a direction is the unsheared shape's in a sheared direction.
    up = (0.0, 0.0, 1.0)
    sideways = along(across, optics.forward, -middle)
    sheared_sideways = along(sideways, up, -slide * dot(sideways, optics.light))
    sheared_forward = along(optics.forward, up, -slide * dot(optics.forward, optics.light))
    half_width = shapes.support(shape, size, _to_local(geoms, geom, sheared_sideways))
    half_depth = shapes.support(shape, size, _to_local(geoms, geom, sheared_forward))

    nearest = distance - half_depth
    if nearest > 0:
        return middle - half_width / nearest, middle + half_width / nearest
    return -UNBOUNDED, UNBOUNDED


@helper
def _fit_windows(optics: Optics, geoms: Array, windows: Array, geom: int) -> None:
    """Set a geom's two windows from its pose."""
    for dimension in range(2):
        if dimension == 0:
            axis = optics.down
            pixels = optics.height
        else:
            axis = optics.right
            pixels = optics.width
        low = math.inf
        high = -math.inf
        for kind in range(2):  # BODY, then WITH_SHADOW, which includes it
            first, last = _extent(optics, geoms, geom, axis, float(kind))
            low = min(low, first)
            high = max(high, last)
            windows[geom, kind, 2 * dimension] = math.floor(min(max(low + pixels / 2, 0), pixels))
            windows[geom, kind, 2 * dimension + 1] = math.ceil(min(max(high + pixels / 2, 0), pixels))


@helper
def place(stage: Stage, body: int, x: float, y: float, yaw: float) -> None:
    """Move a body to a pose in metres and radians. NaN takes it off the stage."""
    geom = stage.optics.n_static + body
    if not math.isfinite(x + y + yaw):
        stage.windows[geom] = 0
        return
    stage.geoms[geom, CENTER] = x
    stage.geoms[geom, CENTER + 1] = y
    stage.geoms[geom, COS] = math.cos(yaw)
    stage.geoms[geom, SIN] = math.sin(yaw)
    _fit_windows(stage.optics, stage.geoms, stage.windows, geom)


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
def _sample_ray(row_ray: Vec3, right: Vec3, down: Vec3, column_offset: float, row_offset: float) -> Vec3:
    """The direction through a sample, from that through the middle of its row's top edge and offsets in pixels."""
    return along(along(row_ray, right, column_offset), down, row_offset)


@inline
def _cover_as(shape: int, stage: Stage, geom: int, window: Window) -> int:
    """The loop of `_cover` for one shape."""
    optics, geoms, _, offsets, _, depth, paint = stage
    origin, forward, right, down = _local_camera(optics, geoms, geom)
    size = _vector(geoms, geom, SIZE)
    start, stop = _sample_range(optics, window)
    hits = 0
    for y in range(window[0], window[1]):
        row_ray = along(forward, down, y - optics.height / 2)
        for i in range(start, stop):
            ray = _sample_ray(row_ray, right, down, offsets[0, i], offsets[1, i])
            t = np.float32(_hit(shape, size, origin, ray))
            hits += bool(t < MISS)
            nearer = t < depth[LIVE, y, i]
            paint[LIVE, OWNER, y, i] = geom if nearer else paint[LIVE, OWNER, y, i]
            depth[LIVE, y, i] = t if nearer else depth[LIVE, y, i]
    return hits


@helper
def _cover(stage: Stage, geom: int, window: Window) -> int:
    """Claim the samples where the geom is nearest. Returns how many it would cover alone."""
    # A constant shape in each call gives each shape a loop of its own.
    shape = stage.geoms[geom, SHAPE]
    if shape == shapes.ELLIPSOID:
        return _cover_as(shapes.ELLIPSOID, stage, geom, window)
    if shape == shapes.CYLINDER:
        return _cover_as(shapes.CYLINDER, stage, geom, window)
    if shape == shapes.BOX:
        return _cover_as(shapes.BOX, stage, geom, window)
    if shape == shapes.PLANE:
        return _cover_as(shapes.PLANE, stage, geom, window)
    return _cover_as(shapes.CAPSULE, stage, geom, window)


@inline
def _level(channel: float) -> int:
    """Round a channel to 8 bits. Most processors convert a vector of floats to 32-bit integers only."""
    return np.int32(min(channel, 1.0) * 255 + 0.5)  # type: ignore[return-value]


@inline
def _pack(color: Vec3, brightness: float, shine: float) -> int:
    """Light a colour in [0, 1], round its channels to 8 bits, and pack them into one integer."""
    red = _level(color[0] * brightness + shine)
    green = _level(color[1] * brightness + shine)
    blue = _level(color[2] * brightness + shine)
    return red | green << GREEN_SHIFT | blue << BLUE_SHIFT


@helper
def _look_up_pattern(stage: Stage, geom: int, window: Window, y: int, accents: Array) -> None:
    """Fill `accents` [N] with the share of the accent colour at each sample of row `y` that the geom owns.

    This loop cannot be vectorised, so it is kept out of `_shade_as`.
    """
    optics, geoms, _, offsets, tiles, depth, paint = stage
    origin, forward, right, down = _local_camera(optics, geoms, geom)
    pattern = np.uint64(geoms[geom, PATTERN])
    texels_per_metre = TILE / geoms[geom, PERIOD]
    row_ray = along(forward, down, y - optics.height / 2)
    start, stop = _sample_range(optics, window)
    for i in range(start, stop):
        if paint[LIVE, OWNER, y, i] == geom:
            ray = _sample_ray(row_ray, right, down, offsets[0, i], offsets[1, i])
            point = along(origin, ray, depth[LIVE, y, i])
            u = math.floor(point[0] * texels_per_metre) & (TILE - 1)
            v = math.floor(point[1] * texels_per_metre) & (TILE - 1)
            accents[i] = tiles[pattern, np.uint64(v), np.uint64(u)]


@inline
def _shade_as(shape: int, patterned: bool, stage: Stage, geom: int, window: Window) -> int:
    """The loop of `_shade` for one shape, with or without a pattern."""
    optics, geoms, _, offsets, _, depth, paint = stage
    origin, forward, right, down = _local_camera(optics, geoms, geom)
    size = _vector(geoms, geom, SIZE)
    color = _vector(geoms, geom, COLOR)
    to_accent = along(_vector(geoms, geom, ACCENT), color, -1.0)
    gloss = geoms[geom, GLOSS]
    light = _to_local(geoms, geom, optics.light)
    halfway = unit(along(light, forward, -1.0))
    start, stop = _sample_range(optics, window)
    if patterned:
        accents = np.zeros(offsets.shape[1], np.float32)
    seen = 0
    for y in range(window[0], window[1]):
        row_ray = along(forward, down, y - optics.height / 2)
        if patterned:
            _look_up_pattern(stage, geom, window, y, accents)
        for i in range(start, stop):
            owned = paint[LIVE, OWNER, y, i] == geom
            ray = _sample_ray(row_ray, right, down, offsets[0, i], offsets[1, i])
            point = along(origin, ray, depth[LIVE, y, i])
            normal = shapes.normal(shape, size, point)
            albedo = along(color, to_accent, accents[i]) if patterned else color
            sky = optics.ambient * (SKY_ON_SIDES + SKY_FROM_ABOVE * normal[2])
            sun = (1 - optics.ambient) * max(dot(normal, light), 0.0)
            shine = 0.0
            if shape == shapes.ELLIPSOID:
                shine = gloss * max(dot(normal, halfway), 0.0) ** SHININESS
            if owned:  # with a select here, LLVM's check for overlapping arrays always picks the scalar loop
                paint[LIVE, LIT, y, i] = _pack(albedo, sky + sun, shine)
                paint[LIVE, DARK, y, i] = _pack(albedo, sky, 0.0)
            seen += owned
    return seen


@helper
def _shade(stage: Stage, geom: int, window: Window) -> int:
    """Colour the samples that the geom owns, in light and in shadow. Returns how many there are."""
    shape = int(stage.geoms[geom, SHAPE])
    if shape == shapes.PLANE:
        if stage.geoms[geom, PATTERN]:
            return _shade_as(shapes.PLANE, True, stage, geom, window)
        return _shade_as(shapes.PLANE, False, stage, geom, window)
    if stage.geoms[geom, PATTERN] or shape == shapes.CAPSULE:
        return _shade_as(shape, True, stage, geom, window)
    if shape == shapes.ELLIPSOID:
        return _shade_as(shapes.ELLIPSOID, False, stage, geom, window)
    if shape == shapes.CYLINDER:
        return _shade_as(shapes.CYLINDER, False, stage, geom, window)
    return _shade_as(shapes.BOX, False, stage, geom, window)


@inline
def _shadow_as(shape: int, stage: Stage, geom: int, window: Window, first_owner: int) -> int:
    """The loop of `_shadow` for one shape."""
    optics, geoms, _, offsets, _, depth, paint = stage
    origin, forward, right, down = _local_camera(optics, geoms, geom)
    size = _vector(geoms, geom, SIZE)
    light = _to_local(geoms, geom, optics.light)
    start, stop = _sample_range(optics, window)
    darkened = 0
    for y in range(window[0], window[1]):
        row_ray = along(forward, down, y - optics.height / 2)
        for i in range(start, stop):
            ray = _sample_ray(row_ray, right, down, offsets[0, i], offsets[1, i])
            point = along(origin, ray, depth[LIVE, y, i])
            owner = paint[LIVE, OWNER, y, i]
            lit = paint[LIVE, LIT, y, i]
            dark = paint[LIVE, DARK, y, i]
            blocks_light = _hit(shape, size, point, light) < MISS
            # Shapes are convex, so none shades itself.
            in_shadow = blocks_light & (owner != geom) & (owner >= first_owner)
            darkened += in_shadow & (lit != dark)
            paint[LIVE, LIT, y, i] = dark if in_shadow else lit
    return darkened


@helper
def _shadow(stage: Stage, geom: int, window: Window, first_owner: int) -> int:
    """Cast the geom's shadow on the geoms from `first_owner` on. Returns how many samples darken."""
    shape = stage.geoms[geom, SHAPE]
    if shape == shapes.ELLIPSOID:
        return _shadow_as(shapes.ELLIPSOID, stage, geom, window, first_owner)
    if shape == shapes.CYLINDER:
        return _shadow_as(shapes.CYLINDER, stage, geom, window, first_owner)
    if shape == shapes.BOX:
        return _shadow_as(shapes.BOX, stage, geom, window, first_owner)
    if shape == shapes.CAPSULE:
        return _shadow_as(shapes.CAPSULE, stage, geom, window, first_owner)
    return 0


@inline
def sample_index(x: int, sample: int) -> np.uint64:
    """The index on the sample axis of one sample of the pixel in column `x`."""
    return np.uint64(SAMPLES_PER_PIXEL) * np.uint64(x) + np.uint64(sample)


@inline
def mean_color(packed_sum: int) -> tuple[int, int, int]:
    """The 8-bit red, green and blue of a pixel, from the sum of its four samples' packed colours."""
    quarter = (packed_sum + ROUNDING) >> 2
    return quarter & 255, (quarter >> GREEN_SHIFT) & 255, quarter >> BLUE_SHIFT


@helper
def resolve(stage: Stage, window: Window, image: Array) -> None:
    """Average the samples of each pixel in the window into `image`, uint8 [H, W, 3]."""
    paint = stage.paint
    top, bottom, left, right = window
    for y in range(top, bottom):
        for x in range(np.uint64(left), np.uint64(right)):
            packed_sum = 0
            for sample in range(SAMPLES_PER_PIXEL):
                packed_sum += paint[LIVE, LIT, y, sample_index(x, sample)]
            image[y, x, 0], image[y, x, 1], image[y, x, 2] = mean_color(packed_sum)


@helper
def wipe(stage: Stage, window: Window) -> None:
    """Take the bodies and their shadows out of the buffers."""
    start, stop = _sample_range(stage.optics, window)
    depth = stage.depth
    paint = stage.paint
    for y in range(window[0], window[1]):
        for i in range(start, stop):
            depth[LIVE, y, i] = depth[EMPTY, y, i]
        for plane in range(3):
            for i in range(start, stop):
                paint[LIVE, plane, y, i] = paint[EMPTY, plane, y, i]


@kernel
def trace_static(stage: Stage) -> None:
    """Draw the scene without its bodies."""
    for geom in range(stage.optics.n_static):
        _fit_windows(stage.optics, stage.geoms, stage.windows, geom)
        _cover(stage, geom, window_of(stage.windows, geom, BODY))
    for geom in range(stage.optics.n_static):
        _shade(stage, geom, window_of(stage.windows, geom, BODY))
    for geom in range(stage.optics.n_static):
        _shadow(stage, geom, window_of(stage.windows, geom, WITH_SHADOW), ZERO)


@helper
def trace_bodies(stage: Stage, bounds: Window, counts: Array) -> None:
    """Draw the placed bodies inside `bounds`, and fill `counts` [O, (OUTLINE, SEEN, SHADED)]."""
    windows = stage.windows
    first_body = stage.optics.n_static
    counts[:] = 0

    # Find the nearest geom at each sample.
    for geom in range(first_body, len(windows)):
        window = _overlap(bounds, window_of(windows, geom, BODY))
        if not _is_empty(window):
            counts[geom - first_body, OUTLINE] = _cover(stage, geom, window)

    # Colour the bodies, and cast the static geoms' shadows on them.
    for geom in range(first_body, len(windows)):
        window = _overlap(bounds, window_of(windows, geom, BODY))
        if _is_empty(window):
            continue
        counts[geom - first_body, SEEN] = _shade(stage, geom, window)
        for caster in range(first_body):
            shared = _overlap(window, window_of(windows, caster, WITH_SHADOW))
            if stage.geoms[caster, SHAPE] != shapes.PLANE and not _is_empty(shared):
                _shadow(stage, caster, shared, geom)

    # Cast the bodies' shadows on everything.
    for caster in range(first_body, len(windows)):
        window = _overlap(bounds, window_of(windows, caster, WITH_SHADOW))
        if not _is_empty(window):
            counts[caster - first_body, SHADED] = _shadow(stage, caster, window, ZERO)


@inline
def whole_image(stage: Stage) -> Window:
    """The window that holds every pixel."""
    return (ZERO, stage.optics.height, ZERO, stage.optics.width)


@kernel
def resolve_image(stage: Stage, image: Array) -> None:
    """Average the samples of every pixel into `image`, uint8 [H, W, 3]."""
    resolve(stage, whole_image(stage), image)


@helper
def _is_settled(body: int, poses: Array, windows: Array, t: int) -> bool:
    """Whether a body looks as in frame t - 1, since it has not moved and no other body is or was near it.

    Poses are [T, O, 3], and the bodies' windows [T, O, 2, 4].
    """
    for axis in range(3):
        if poses[t, body, axis] != poses[t - 1, body, axis]:
            return False
    own = window_of(windows[t], body, WITH_SHADOW)
    for other in range(poses.shape[1]):
        for time in (t - 1, t):
            if other != body and not _is_empty(_overlap(own, window_of(windows[time], other, WITH_SHADOW))):
                return False
    return True


@inline
def _copy(source: Array, target: Array) -> None:
    """Copy between flat arrays, several times as fast as Numba's own assignment to a slice."""
    for i in range(np.uint64(len(source))):
        target[i] = source[i]


@helper
def _update_frame(stage: Stage, windows: Array, settled: Array, frames: Array, t: int) -> None:
    """Resolve frame t, which holds the one before or the background, wherever an unsettled body is or was."""
    for body in range(len(settled)):
        if not settled[body]:
            for time in range(max(t - 1, 0), t + 1):
                resolve(stage, window_of(windows[time], body, WITH_SHADOW), frames[t])


@kernel
def trace_clip(stage: Stage, background: Array, poses: Array, frames: Array, counts: Array) -> None:
    """Draw poses [T, O, 3] into frames [T, H, W, 3], with counts [T, O, 3]. If `frames` is empty, only count."""
    length, bodies, _ = poses.shape
    placed = stage.windows[stage.optics.n_static :]
    windows = np.empty((length, *placed.shape), np.int64)
    settled = np.zeros(bodies, np.bool_)
    for t in range(length):
        for body in range(bodies):
            place(stage, body, poses[t, body, 0], poses[t, body, 1], poses[t, body, 2])
        _copy(placed.reshape(-1), windows[t].reshape(-1))
        for body in range(bodies):
            settled[body] = t > 0 and _is_settled(body, poses, windows, t)
            if settled[body]:
                placed[body] = 0  # off the stage
        trace_bodies(stage, whole_image(stage), counts[t])
        if len(frames):
            _copy((frames[t - 1] if t else background).reshape(-1), frames[t].reshape(-1))
            _update_frame(stage, windows, settled, frames, t)
        for body in range(bodies):
            wipe(stage, window_of(placed, body, WITH_SHADOW))
            if settled[body]:
                _copy(counts[t - 1, body], counts[t, body])


@kernel
def trace_surfaces(stage: Stage, poses: Array, masks: Array, depth: Array) -> None:
    """Fill masks and depth [T, H, W] from a stage with one sample per pixel. A mask is 1 + the body, or 0."""
    counts = np.empty(poses.shape[1:], np.int64)
    for t in range(len(poses)):
        for body in range(poses.shape[1]):
            place(stage, body, poses[t, body, 0], poses[t, body, 1], poses[t, body, 2])
        trace_bodies(stage, whole_image(stage), counts)
        for y in range(stage.optics.height):
            for x in range(stage.optics.width):
                body = stage.paint[LIVE, OWNER, y, x] - stage.optics.n_static
                masks[t, y, x] = max(body + 1, 0)
                depth[t, y, x] = stage.depth[LIVE, y, x]
        wipe(stage, whole_image(stage))
