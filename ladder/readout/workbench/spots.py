"""Where the unexplained part of a frame has a figure's colour."""

import math

import numpy as np

from wmladder.envs.core.arrays import Array, Vec2, Vec3
from wmladder.envs.core.jit import inline, kernel
from wmladder.envs.render.vectors import dot, minus, scaled
from wmladder.ladder.readout.likeness.filters import blur

BRIGHTNESS_WEIGHT = 0.4  # beside that of hue, since shading and shadows change brightness alone
FAINTEST_SPOT = 0.07  # share of a whole figure
MEAN_SHIFTS = 3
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
def spots_of(
    picture: Array, left: Array, color: Vec3, opacity: float, radius: float, reach: float, count: int
) -> Array:
    """Up to `count` points [N, 2] where what is `left` of a frame is most like a disc of a colour on `picture`.

    Each is the middle of all such colour within `reach` pixels, since a long figure may be likest at one end.
    """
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
    while found < count:
        y, x = divmod(smooth.argmax(), width)
        if smooth[y, x] < FAINTEST_SPOT:
            break
        point = (x + 0.5, y + 0.5)
        for _ in range(MEAN_SHIFTS):
            point = _middle(likeness[0], point, reach + 1, smooth[y, x] / 2)
        points[found, 0], points[found, 1] = point
        found += 1
        _wipe(smooth, (x + 0.5, y + 0.5), 1.5 * radius)
        _wipe(smooth, point, reach + radius)
    return points[:found]


@inline
def _near(point: Vec2, reach: float, image: Array) -> tuple[range, range]:
    """The rows and the columns of an image [H, W] round a point."""
    rows = range(max(int(point[1] - reach), 0), min(int(point[1] + reach) + 1, image.shape[0]))
    return rows, range(max(int(point[0] - reach), 0), min(int(point[0] + reach) + 1, image.shape[1]))


@inline
def _middle(likeness: Array, point: Vec2, reach: float, least: float) -> Vec2:
    """Of the pixels near a point whose likeness is above some least one."""
    rows, columns = _near(point, reach, likeness)
    count = 1e-9
    x_sum, y_sum = count * point[0], count * point[1]
    for y in rows:
        for x in columns:
            if likeness[y, x] > least and math.hypot(x + 0.5 - point[0], y + 0.5 - point[1]) < reach:
                count += 1
                x_sum += x + 0.5
                y_sum += y + 0.5
    return x_sum / count, y_sum / count


@inline
def _wipe(image: Array, point: Vec2, reach: float) -> None:
    rows, columns = _near(point, reach, image)
    for y in rows:
        for x in columns:
            if math.hypot(x + 0.5 - point[0], y + 0.5 - point[1]) < reach:
                image[y, x] = 0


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
