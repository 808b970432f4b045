"""Where in the image a part, or its shadow, can lie."""

import math

from wmladder.envs.core.arrays import Vec3
from wmladder.envs.core.jit import inline, lean_helper
from wmladder.envs.render.solids.poses import outwards, stored_axes, triple
from wmladder.envs.render.solids.stage import ALONE, HEIGHTS, ROWS, SIZE, SLOPES, WITH_SHADOW, Stage
from wmladder.envs.render.vectors import minus, plus, projected, scaled

Window = tuple[int, int, int, int]  # pixels: top, bottom, left and right; bottom and right lie beyond it

NOWHERE: Window = (0, 0, 0, 0)
NEAREST = 0.01  # m; a corner that is nearer to the camera's plane is taken to lie this far from it
FAR_OUT = 1e6  # px


@lean_helper
def bound(stage: Stage, part: int) -> None:
    """Work out a part's bounds from its pose. Shadows fall on nothing below z = 0."""
    bounds = stage.bounds
    for which in range(2):
        for side in range(HEIGHTS + 1):
            bounds[part, which, side, 0] = FAR_OUT
            bounds[part, which, side, 1] = -FAR_OUT
    center = triple(stage.poses, part, 0)
    if math.isnan(center[0] + center[1] + center[2]):
        return
    axes = stored_axes(stage.poses, part)
    x, y, z = triple(stage.parts, part, SIZE)
    light = stage.optics.light
    for index in range(8):
        corner = plus(center, outwards(axes, (x if index & 1 else -x, y if index & 2 else -y, z if index & 4 else -z)))
        _include(stage, part, ALONE, corner)
        _include(stage, part, WITH_SHADOW, corner)
        _include(stage, part, WITH_SHADOW, minus(corner, scaled(light, max(corner[2], 0.0) / light[2])))


@inline
def _include(stage: Stage, part: int, which: int, point: Vec3) -> None:
    x, y, depth = projected(stage.matrix, point)
    column = x / max(depth, NEAREST)
    row = y / max(depth, NEAREST)
    for side in range(ROWS):
        _stretch(stage, part, which, side, column - SLOPES[side] * row)
    _stretch(stage, part, which, ROWS, row)
    _stretch(stage, part, which, HEIGHTS, point[2])


@inline
def _stretch(stage: Stage, part: int, which: int, side: int, value: float) -> None:
    stage.bounds[part, which, side, 0] = min(stage.bounds[part, which, side, 0], value)
    stage.bounds[part, which, side, 1] = max(stage.bounds[part, which, side, 1], value)


@inline
def rises_above(stage: Stage, part: int, other: int) -> bool:
    """Whether any of a part is higher than the lowest point of another, so that it may shade that."""
    return bool(stage.bounds[part, ALONE, HEIGHTS, 1] > stage.bounds[other, ALONE, HEIGHTS, 0])


@inline
def whole(stage: Stage) -> Window:
    return 0, stage.optics.height, 0, stage.optics.width


@inline
def box_of(stage: Stage, part: int, which: int) -> Window:
    """The pixels round one of a part's bounds, whether or not they lie in the image."""
    top, bottom = stage.bounds[part, which, ROWS, 0], stage.bounds[part, which, ROWS, 1]
    left, right = stage.bounds[part, which, 0, 0], stage.bounds[part, which, 0, 1]
    if not top <= bottom:
        return NOWHERE
    return math.floor(top), math.ceil(bottom), math.floor(left), math.ceil(right)


@inline
def is_empty(window: Window) -> bool:
    return window[0] >= window[1] or window[2] >= window[3]


@inline
def area(window: Window) -> int:
    return (window[1] - window[0]) * (window[3] - window[2])


@inline
def overlap(first: Window, second: Window) -> Window:
    window = (max(first[0], second[0]), min(first[1], second[1]), max(first[2], second[2]), min(first[3], second[3]))
    return NOWHERE if is_empty(window) else window


@inline
def union(first: Window, second: Window) -> Window:
    if is_empty(first):
        return second
    if is_empty(second):
        return first
    return min(first[0], second[0]), max(first[1], second[1]), min(first[2], second[2]), max(first[3], second[3])


@inline
def span(stage: Stage, part: int, which: int, row: int, window: Window) -> tuple[int, int]:
    """The first of a row's samples within a bound and a window, and the one after the last.

    It takes whole pairs of pixels, so that a vectorised loop has no samples left over.
    """
    left = float(window[2])
    right = float(window[3])
    for side in range(ROWS):
        at_top = SLOPES[side] * row
        at_bottom = at_top + SLOPES[side]
        left = max(left, stage.bounds[part, which, side, 0] + min(at_top, at_bottom))
        right = min(right, stage.bounds[part, which, side, 1] + max(at_top, at_bottom))
    first = int(left) & ~1
    last = min(math.ceil(right) + 1 & ~1, stage.optics.width) if left < right else first
    return first * stage.optics.samples, last * stage.optics.samples


@inline
def in_whole_pairs(stage: Stage, window: Window) -> Window:
    """A window, widened to hold any `span` in it."""
    return window[0], window[1], window[2] & ~1, min(window[3] + 1 & ~1, stage.optics.width)
