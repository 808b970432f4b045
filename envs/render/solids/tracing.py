"""Trace a stage's samples, one part at a time. The loops over a row have no branch, so that they are vectorised."""

import math

import numpy as np

from wmladder.envs.core.arrays import Vec3
from wmladder.envs.core.jit import inline, lean_helper, lean_kernel
from wmladder.envs.render.shapes import (
    BOX,
    CAPSULE,
    CYLINDER,
    ELLIPSOID,
    MISS,
    along,
    hit_box,
    hit_capsule,
    hit_cylinder,
    hit_ellipsoid,
)
from wmladder.envs.render.solids.bounds import (
    Window,
    bound,
    box_of,
    in_whole_pairs,
    is_empty,
    overlap,
    rises_above,
    span,
    whole,
)
from wmladder.envs.render.solids.poses import Axes, inwards, stored_axes, triple
from wmladder.envs.render.solids.stage import (
    ALONE,
    BODY,
    COLOR,
    DARK_SHIFT,
    GLOSS,
    LIVE,
    PART_SHIFT,
    PERIOD,
    RGB,
    SHAPE,
    SIZE,
    STATIC,
    TEXTURE,
    WITH_SHADOW,
    Stage,
)
from wmladder.envs.render.solids.textures import TILE
from wmladder.envs.render.vectors import dot, minus, mixed, scaled, unit, unsigned

RED_AND_BLUE = 0xFF00FF
GREEN = 0xFF00
SKY = 0.12  # share of the ambient light that comes from above
FILL = 0.12  # and from the camera's right, so that two upright faces in shadow differ
SUN = 1.15  # times what the ambient light leaves
SHININESS = 32
LOWEST_SHADOW = -0.002  # m

Rays = tuple[Vec3, Vec3, Vec3, Vec3]  # the origin, corner, right and down of `Optics`, in a part's frame


@lean_kernel
def trace_static(stage: Stage) -> None:
    """Draw the parts that stand still, into both layers."""
    window = whole(stage)
    for row in range(stage.optics.height):
        for sample in range(unsigned(stage.depth.shape[2])):
            stage.depth[LIVE, row, sample] = MISS
            stage.paint[LIVE, row, sample] = -1 << PART_SHIFT
    for part in range(stage.optics.static):
        bound(stage, part)
        _trace(stage, part, window)
    for part in range(stage.optics.static):
        _apply_texture(stage, part)
    for part in range(stage.optics.static):
        _cast_shadow(stage, part, window)
    _copy_layer(stage, LIVE, STATIC, window)


@lean_helper
def redraw(stage: Stage, window: Window) -> None:
    """Draw a window of the live layer afresh, with the moving parts as they are placed."""
    window = in_whole_pairs(stage, window)
    _copy_layer(stage, STATIC, LIVE, window)
    moving = range(stage.optics.static, len(stage.parts))
    for part in moving:
        _trace(stage, part, window)
    for part in moving:
        _cast_shadow(stage, part, window)
        own = overlap(box_of(stage, part, ALONE), window)
        for caster in range(0 if is_empty(own) else stage.optics.static):
            if rises_above(stage, caster, part):
                _cast_shadow(stage, caster, own)


@inline
def _copy_layer(stage: Stage, source: int, target: int, window: Window) -> None:
    samples = range(unsigned(window[2] * stage.optics.samples), unsigned(window[3] * stage.optics.samples))
    for row in range(unsigned(window[0]), unsigned(window[1])):
        for sample in samples:
            stage.depth[target, row, sample] = stage.depth[source, row, sample]
        for sample in samples:
            stage.paint[target, row, sample] = stage.paint[source, row, sample]
        for sample in samples:
            stage.outlines[row, sample] = 0


@inline
def _rays(stage: Stage, part: int, axes: Axes) -> Rays:
    optics = stage.optics
    origin = inwards(axes, minus(optics.origin, triple(stage.poses, part, 0)))
    return origin, inwards(axes, optics.corner), inwards(axes, optics.right), inwards(axes, optics.down)


@inline
def _direction(stage: Stage, rays: Rays, row: int, sample: int) -> Vec3:
    """Samples lie evenly along a row. Four in a pixel are at its third, first, fourth and second quarter downwards."""
    index = np.int32(sample)
    quarter = np.int32(2 - 2 * (index & 1) + (index >> 1 & 1))
    step = 1 / stage.optics.samples
    down = row + 0.5 + (quarter - 1.5) * ((1 - step) / 3)
    return mixed(rays[1], rays[2], rays[3], (1.0, (index + 0.5) * step, down))


@inline
def _hit(shape: int, size: Vec3, origin: Vec3, direction: Vec3) -> float:
    if shape == BOX:
        return hit_box(size, origin, direction)
    if shape == CYLINDER:
        return hit_cylinder(size, origin, direction)
    if shape == CAPSULE:
        return hit_capsule(size, origin, direction)
    return hit_ellipsoid(size, origin, direction)


@inline
def _blocks(shape: int, size: Vec3, point: Vec3, light: Vec3) -> bool:
    """Whether a shape lies between a point outside it and the light. For a round one that needs no root."""
    if shape in (BOX, CYLINDER):
        return _hit(shape, size, point, light) < MISS
    half_length = size[2] - size[0]
    nearest = (point[2] - dot(point, light) * light[2]) * (1 / (1 - light[2] ** 2 + 1e-12))  # on its axis, to the ray
    offset = (point[0], point[1], point[2] - min(max(nearest, -half_length), half_length))
    ahead = -dot(offset, light)
    return (ahead > 0) & (dot(offset, offset) - ahead**2 < size[0] ** 2)


@inline
def _normal(shape: int, size: Vec3, point: Vec3) -> Vec3:
    """The outward unit normal at a point of the surface."""
    x, y, z = point
    below_top = size[2] - abs(z)
    if shape == BOX:
        inside_x = size[0] - abs(x)
        inside_y = size[1] - abs(y)
        on_top = (below_top <= inside_x) & (below_top <= inside_y)
        on_x = (inside_x < below_top) & (inside_x <= inside_y)
        on_y = (inside_y < below_top) & (inside_y < inside_x)
        return math.copysign(1.0 * on_x, x), math.copysign(1.0 * on_y, y), math.copysign(1.0 * on_top, z)
    inverse = 1 / size[0]
    if shape == CYLINDER:
        on_top = below_top < 1e-7
        outward = 0.0 if on_top else inverse
        return x * outward, y * outward, math.copysign(1.0 * on_top, z)
    half_length = size[2] - size[0]
    return scaled((x, y, z - min(max(z, -half_length), half_length)), inverse)


@inline
def _packed(color: Vec3, light: float, highlight: float) -> int:
    red = np.int32(min(color[0] * light + highlight, 255.0))
    green = np.int32(min(color[1] * light + highlight, 255.0))
    blue = np.int32(min(color[2] * light + highlight, 255.0))
    return int(red | green << 8 | blue << 16)


@lean_helper
def _trace(stage: Stage, part: int, window: Window) -> None:
    window = overlap(box_of(stage, part, ALONE), window)
    if is_empty(window):
        return
    shape = stage.parts[part, SHAPE]
    if shape == BOX:
        _trace_shape(stage, part, BOX, window)
    elif shape == CYLINDER:
        _trace_shape(stage, part, CYLINDER, window)
    elif shape == CAPSULE:
        _trace_shape(stage, part, CAPSULE, window)
    else:
        _trace_shape(stage, part, ELLIPSOID, window)


@inline
def _trace_shape(stage: Stage, part: int, shape: int, window: Window) -> None:
    """Give a part the samples at which it is nearest, with their colours in light and in shadow."""
    optics = stage.optics
    axes = stored_axes(stage.poses, part)
    rays = _rays(stage, part, axes)
    size = triple(stage.parts, part, SIZE)
    color = scaled(triple(stage.parts, part, COLOR), 255.0)
    gloss = 255 * stage.parts[part, GLOSS]
    light = inwards(axes, optics.light)
    halfway = inwards(axes, optics.halfway)
    right = unit(optics.right)
    surround = scaled(inwards(axes, (FILL * right[0], FILL * right[1], SKY)), optics.ambient)
    body = int(stage.parts[part, BODY])
    bit = 1 << body if body >= 0 else 0
    for row in range(window[0], window[1]):
        first, last = span(stage, part, ALONE, row, window)
        line = unsigned(row)
        for sample in range(unsigned(first), unsigned(last)):
            direction = _direction(stage, rays, row, sample)
            depth = _hit(shape, size, rays[0], direction)
            normal = _normal(shape, size, along(rays[0], direction, min(depth, 1e3)))
            ambient = optics.ambient * (1 - SKY) + dot(normal, surround)
            direct = SUN * (1 - optics.ambient) * max(dot(normal, light), 0.0)
            shine = min(max(dot(normal, halfway), 0.0), 1.0) ** SHININESS
            lit = _packed(color, ambient + direct, gloss * shine)
            paint = lit | _packed(color, ambient, 0.0) << DARK_SHIFT | part << PART_SHIFT
            old_depth = stage.depth[LIVE, line, sample]
            old_paint = stage.paint[LIVE, line, sample]
            stage.paint[LIVE, line, sample] = paint if np.float32(depth) < old_depth else old_paint
            stage.depth[LIVE, line, sample] = min(np.float32(depth), old_depth)
            stage.outlines[line, sample] |= bit if depth < MISS else 0


@lean_helper
def _cast_shadow(stage: Stage, part: int, window: Window) -> None:
    window = overlap(box_of(stage, part, WITH_SHADOW), window)
    if is_empty(window) or stage.poses[part, 2] < 0:  # what lies below the plane z = 0 casts none
        return
    shape = stage.parts[part, SHAPE]
    if shape == BOX:
        _cast_shape(stage, part, BOX, window)
    elif shape == CYLINDER:
        _cast_shape(stage, part, CYLINDER, window)
    elif shape == CAPSULE:
        _cast_shape(stage, part, CAPSULE, window)
    else:
        _cast_shape(stage, part, ELLIPSOID, window)


@inline
def _cast_shape(stage: Stage, part: int, shape: int, window: Window) -> None:
    """Darken the samples of other parts from which this one hides the light."""
    optics = stage.optics
    axes = stored_axes(stage.poses, part)
    rays = _rays(stage, part, axes)
    in_world = (optics.origin, optics.corner, optics.right, optics.down)
    size = triple(stage.parts, part, SIZE)
    light = inwards(axes, optics.light)
    for row in range(window[0], window[1]):
        first, last = span(stage, part, WITH_SHADOW, row, window)
        line = unsigned(row)
        for sample in range(unsigned(first), unsigned(last)):
            depth = np.float64(stage.depth[LIVE, line, sample])
            point = along(rays[0], _direction(stage, rays, row, sample), depth)
            height = optics.origin[2] + depth * _direction(stage, in_world, row, sample)[2]
            paint = stage.paint[LIVE, line, sample]
            shaded = _blocks(shape, size, point, light) & (paint >> PART_SHIFT != part) & (height > LOWEST_SHADOW)
            stage.paint[LIVE, line, sample] = paint & ~RGB | paint >> DARK_SHIFT & RGB if shaded else paint


@lean_helper
def _apply_texture(stage: Stage, part: int) -> None:
    """Multiply a part's samples by its texture, which is laid on each face along the part's own axes."""
    texture = int(stage.parts[part, TEXTURE])
    if texture == 0:
        return
    window = overlap(box_of(stage, part, ALONE), whole(stage))
    rays = _rays(stage, part, stored_axes(stage.poses, part))
    size = triple(stage.parts, part, SIZE)
    density = TILE / stage.parts[part, PERIOD]
    shift = 64 * TILE + 41 * part  # texels; it keeps places positive, and two parts unlike
    for row in range(window[0], window[1]):
        first, last = span(stage, part, ALONE, row, window)
        for sample in range(unsigned(first), unsigned(last)):
            paint = stage.paint[LIVE, row, sample]
            if paint >> PART_SHIFT != part:
                continue
            x, y, z = along(rays[0], _direction(stage, rays, row, sample), stage.depth[LIVE, row, sample])
            if size[2] - abs(z) > 1e-5:
                x, y = x + y, z
            column = unsigned(int(x * density + shift) & TILE - 1)
            line = unsigned(int(y * density + shift) & TILE - 1)
            factor = int(256 * stage.texels[texture, line, column])
            dark = _dimmed(paint >> DARK_SHIFT, factor)
            stage.paint[LIVE, row, sample] = _dimmed(paint, factor) | dark << DARK_SHIFT | part << PART_SHIFT


@inline
def _dimmed(color: int, factor: int) -> int:
    """A packed colour times factor / 256."""
    return (color & RED_AND_BLUE) * factor >> 8 & RED_AND_BLUE | (color & GREEN) * factor >> 8 & GREEN


@inline
def pixel(stage: Stage, layer: int, row: int, column: int) -> tuple[int, int, int]:
    """The red, green and blue of a pixel, on a stage with four samples in each."""
    red_and_blue = 0x20002  # for rounding
    green = 0x200
    for sample in range(4):
        paint = stage.paint[layer, unsigned(row), unsigned(4 * column + sample)]
        red_and_blue += paint & RED_AND_BLUE
        green += paint & GREEN
    return red_and_blue >> 2 & 255, green >> 10 & 255, red_and_blue >> 18 & 255
