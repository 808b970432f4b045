"""Where the unexplained part of a frame has a figure's colour."""

import math

import numpy as np

from wmladder.envs.core.arrays import Array, Vec3
from wmladder.envs.core.jit import inline, kernel
from wmladder.envs.render.vectors import dot, minus, scaled
from wmladder.ladder.readout.likeness.filters import blur

BRIGHTNESS_WEIGHT = 0.4  # beside that of hue, since shading and shadows change brightness alone
FAINTEST_SPOT = 0.07  # share of a whole figure
LEAST_CHROMA = 18.0  # levels, from which a pixel counts as coloured


@inline
def _weighed(color: Vec3, weight: float) -> Vec3:
    grey = (1 - weight) * (color[0] + color[1] + color[2]) / 3
    return minus(color, (grey, grey, grey))


@inline
def _color_at(image: Array, y: int, x: int) -> Vec3:
    return float(image[0, y, x]), float(image[1, y, x]), float(image[2, y, x])


@kernel
def color_cosine(first: Vec3, second: Vec3) -> float:
    """How alike in direction two changes of colour are."""
    first = _weighed(first, BRIGHTNESS_WEIGHT)
    second = _weighed(second, BRIGHTNESS_WEIGHT)
    return dot(first, second) / math.sqrt(dot(first, first) * dot(second, second) + 1e-9)


@kernel
def spots_of(picture: Array, left: Array, color: Vec3, opacity: float, radius: float, count: int) -> Array:
    """Up to `count` points [N, 2] where what is `left` of a frame is most like a disc of a colour on `picture`."""
    _, height, width = left.shape
    likeness = np.empty((1, height, width), np.float32)
    for y in range(height):
        for x in range(width):
            expected = _weighed(scaled(minus(color, _color_at(picture, y, x)), opacity), BRIGHTNESS_WEIGHT)
            seen = _weighed(_color_at(left, y, x), BRIGHTNESS_WEIGHT)
            inverse = 1 / (dot(expected, expected) + 100)
            along = dot(seen, expected) * inverse
            aside = math.sqrt(max(dot(seen, seen) * inverse - along * along, 0.0))
            likeness[0, y, x] = max(min(along, 1.0) - aside, 0.0)
    smooth = blur(likeness, (0.6 * radius) ** 2, False)[0]
    points = np.empty((count, 2))
    found = 0
    margin = math.ceil(1.5 * radius)
    while found < count:
        y, x = divmod(smooth.argmax(), width)
        if smooth[y, x] < FAINTEST_SPOT:
            break
        points[found, 0] = x + 0.5
        points[found, 1] = y + 0.5
        found += 1
        smooth[max(y - margin, 0) : y + margin + 1, max(x - margin, 0) : x + margin + 1] = 0
    return points[:found]


@kernel
def stray_share(left: Array, opacity: float, radius: float) -> float:
    """About the share of a body that the most strongly coloured unexplained spot would make."""
    smooth = blur(left, 1.0, False)
    _, height, width = left.shape
    colored = np.empty((1, height, width), np.float32)
    for y in range(height):
        for x in range(width):
            chroma = _weighed(_color_at(smooth, y, x), 0.0)
            colored[0, y, x] = dot(chroma, chroma) > (LEAST_CHROMA * opacity) ** 2
    return float(blur(colored, (0.6 * radius) ** 2, False).max())
