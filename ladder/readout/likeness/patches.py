"""A sprite as a frame would show it: behind other bodies, on the frame's background, recoloured and blurred."""

from typing import NamedTuple

import numpy as np

from wmladder.envs.core.arrays import Array, Vec3
from wmladder.envs.core.jit import helper, kernel
from wmladder.ladder.readout.likeness.filters import blur_margin, blur_padded
from wmladder.ladder.readout.likeness.painter import COVER, DEPTH, SHADOW, Sprite

Window = tuple[int, int, int, int]  # top, left, height and width in pixels; it may reach beyond the image

# Planes of a patch. The first three are the body's difference from the background.
LIGHT = 3  # where the body shows, times how brightly it is lit there
SHADE = 4  # levels that its shadow takes
PATCH_PLANES = 5

WINDOW_MARGIN = 1  # px around a blurred sprite
BLACK_LEVEL = 30.0  # added to a colour's sum, so that even a black body has a shading


class Colors(NamedTuple):
    """Means over the pixels in which a body shows."""

    area: float  # px^2 of those pixels
    own: Vec3
    behind: Vec3  # the background's


@kernel
def cover_by(sprite: Sprite, other: Sprite) -> None:
    """Take from a sprite what another body covers."""
    planes = sprite.planes
    down = sprite.top - other.top
    across = sprite.left - other.left
    for y in range(max(-down, 0), min(planes.shape[1], other.planes.shape[1] - down)):
        for x in range(max(-across, 0), min(planes.shape[2], other.planes.shape[2] - across)):
            free = 1 - other.planes[COVER, y + down, x + across]
            if free == 1:
                continue
            planes[SHADOW, y, x] *= free
            if other.planes[DEPTH, y + down, x + across] < planes[DEPTH, y, x]:
                # Two edges in one pixel may lie on its opposite sides, or anywhere. Take the mean of the two.
                side_by_side = min(free / max(planes[COVER, y, x], 1e-6), 1.0)
                for plane in range(COVER + 1):
                    planes[plane, y, x] *= (side_by_side + free) / 2


@helper
def colors_of(sprite: Sprite, background: Array) -> Colors:
    planes = sprite.planes
    area = 1e-9
    sums = np.zeros((2, 3))
    for y in range(planes.shape[1]):
        for x in range(planes.shape[2]):
            cover = planes[COVER, y, x]
            if cover > 0:
                area += cover
                for channel in range(3):
                    sums[0, channel] += planes[channel, y, x]
                    sums[1, channel] += cover * background[channel, sprite.top + y, sprite.left + x]
    own = (sums[0, 0] / area, sums[0, 1] / area, sums[0, 2] / area)
    behind = (sums[1, 0] / area, sums[1, 1] / area, sums[1, 2] / area)
    return Colors(area, own, behind)


@helper
def window_around(sprite: Sprite, blur: float) -> Window:
    margin = blur_margin(blur) + WINDOW_MARGIN
    _, height, width = sprite.planes.shape
    return (sprite.top - margin, sprite.left - margin, height + 2 * margin, width + 2 * margin)


@kernel
def patch_of(sprite: Sprite, own: Vec3, recoloring: Array, background: Array, window: Window, blur: float) -> Array:
    """The planes [PATCH_PLANES, h, w] of a sprite whose mean colour, `own`, has `recoloring` [3] added to it."""
    top, left, height, width = window
    planes = sprite.planes
    patch = np.zeros((PATCH_PLANES, height, width), np.float32)
    usual = own[0] + own[1] + own[2] + BLACK_LEVEL
    down = sprite.top - top
    across = sprite.left - left
    for y in range(max(-down, 0), min(planes.shape[1], height - down)):
        for x in range(max(-across, 0), min(planes.shape[2], width - across)):
            cover = planes[COVER, y, x]
            if cover == 0 and planes[SHADOW, y, x] == 0:
                continue
            light = (planes[0, y, x] + planes[1, y, x] + planes[2, y, x] + BLACK_LEVEL * cover) / usual
            brightness = 0.0
            for channel in range(3):
                behind = background[channel, sprite.top + y, sprite.left + x]
                recolored = planes[channel, y, x] + light * recoloring[channel]
                patch[channel, y + down, x + across] = recolored - cover * behind
                brightness += behind / 3
            patch[LIGHT, y + down, x + across] = light
            patch[SHADE, y + down, x + across] = planes[SHADOW, y, x] * brightness
    return blur_padded(patch, blur)


@kernel
def add_patch(image: Array, patch: Array, top: int, left: int, factor: float) -> None:
    """Add a multiple of a patch [3, h, w] to the part of an image that it lies on. `top` and `left` may be negative."""
    first = max(-left, 0)
    count = min(patch.shape[2], image.shape[2] - left) - first
    source = np.uint64(first)
    target = np.uint64(left + first)
    for channel in range(3):
        for y in range(max(-top, 0), min(patch.shape[1], image.shape[1] - top)):
            for x in range(np.uint64(max(count, 0))):
                image[channel, top + y, target + x] += np.float32(factor) * patch[channel, y, source + x]


@kernel
def left_over(residual: Array, whitening: Array, mean_square: float, x: float, y: float, radius: float) -> float:
    """The sum of the whitened residual's squares in a circle, less `mean_square` for each."""
    _, height, width = residual.shape
    total = 0.0
    for row in range(max(int(y - radius), 0), min(int(y + radius) + 1, height)):
        for column in range(max(int(x - radius), 0), min(int(x + radius) + 1, width)):
            if (column + 0.5 - x) ** 2 + (row + 0.5 - y) ** 2 <= radius**2:
                for whitened in range(3):
                    value = 0.0
                    for channel in range(3):
                        value += whitening[whitened, channel] * residual[channel, row, column]
                    total += value**2 - mean_square
    return total
