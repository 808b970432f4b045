"""The unknowns of a body's fit, and how each of them changes each pixel."""

import numpy as np

from wmladder.envs.core.arrays import Array, Vec3
from wmladder.envs.core.jit import helper
from wmladder.ladder.readout.likeness.filters import copy_into, mix
from wmladder.ladder.readout.likeness.patches import LIGHT, PATCH_PLANES, SHADE

# The unknowns. The first five are changes: of the pose's four fields, and of the blur. The last two take three each.
X, Y, YAW, SCALE, BLUR, OPACITY, SHADOWING, RECOLOR = range(8)
OFFSET = RECOLOR + 3
UNKNOWNS = OFFSET + 3
SHARED = RECOLOR  # how many of them the three channels share


@helper
def _first_guess(patch: Array, seen: Array, expected: Vec3) -> tuple[float, Array]:
    """The body's opacity, and the colour [3] that must be added to it, by projecting the frame on where it shows."""
    light = patch[LIGHT].reshape(-1)
    flat = seen.reshape(3, -1)
    contrast = np.zeros(3)
    norm = 1e-9
    for i in range(len(light)):
        if light[i] > 0.02:
            norm += light[i] * light[i]
            for channel in range(3):
                contrast[channel] += light[i] * flat[channel, i]
    along = 0.0
    length = 1e-9
    for channel in range(3):
        along += contrast[channel] / norm * expected[channel]
        length += expected[channel] ** 2
    opacity = min(max(along / length, 0.05), 1.0)
    for channel in range(3):
        contrast[channel] = contrast[channel] / norm - opacity * expected[channel]
    return opacity, contrast


@helper
def slope_table(
    patch: Array,
    turned: Array,
    seen: Array,
    whitening: Array,
    expected: Vec3,
    behind: Vec3,
    point: tuple[float, float],
    blur: float,
) -> Array:
    """For each whitened channel, each unknown's effect on each pixel and last the frame: [3, SHARED + 3, h * w]."""
    opacity, recolor = _first_guess(patch, seen, expected)
    brightness = (behind[0] + behind[1] + behind[2]) / 3 + 1e-6
    sums = np.zeros((9, PATCH_PLANES))  # the first guess, the true body with its shadow, and the shadow alone
    for row in range(3):
        for channel in range(3):
            weight = whitening[row, channel]
            sums[row, channel] = opacity * weight
            sums[row, LIGHT] += weight * recolor[channel]
            sums[3 + row, channel] = weight
            sums[6 + row, SHADE] -= weight * behind[channel] / brightness
        sums[row, SHADE] = opacity * sums[6 + row, SHADE]
        sums[3 + row, SHADE] = sums[6 + row, SHADE]
    _, height, width = patch.shape
    size = height * width
    drawn = mix(sums, patch).reshape(9, size)
    turned_drawn = mix(sums[:3], turned).reshape(3, size)
    frame = mix(whitening, seen).reshape(3, size)
    light = patch[LIGHT].reshape(size)
    offsets = np.empty((2, size), np.float32)
    for row in range(height):
        for column in range(width):
            offsets[0, row * width + column] = column - point[0]
            offsets[1, row * width + column] = row - point[1]

    # The patch's border is empty, so slopes may be taken along the flat planes. A loop a row keeps them vectorised.
    table = np.zeros((3, SHARED + 3, size), np.float32)
    one = np.uint64(1)
    down = np.uint64(width)
    half = np.float32(0.5)
    for channel in range(3):
        model = drawn[channel]
        own = table[channel]
        for i in range(down, np.uint64(size - width)):
            own[X, i] = half * (model[i - one] - model[i + one])
        for i in range(down, np.uint64(size - width)):
            own[Y, i] = half * (model[i - down] - model[i + down])
        for i in range(down, np.uint64(size - width)):
            around = model[i - one] + model[i + one] + model[i - down] + model[i + down]
            own[BLUR, i] = half * around - (model[i] + model[i])
        widening = np.float32(2 * blur)  # a stretch widens the blur too, which a larger body does not
        for i in range(size):
            own[SCALE, i] = own[X, i] * offsets[0, i] + own[Y, i] * offsets[1, i] - widening * own[BLUR, i]
        for i in range(size):
            own[YAW, i] = turned_drawn[channel, i] - model[i]
        copy_into(drawn[3 + channel], own[OPACITY])
        copy_into(drawn[6 + channel], own[SHADOWING])
        copy_into(light, own[SHARED])
        own[SHARED + 1] = 1
        copy_into(frame[channel], own[SHARED + 2])
    return table
