"""Compiled image filters. They stand in for SciPy's, which take some twenty times as long on images this small.

Loops run over flat arrays with unsigned indices, so that they are vectorised.
"""

import math
from typing import Any

import numpy as np

from wmladder.envs.core.arrays import Array
from wmladder.envs.core.jit import helper, inline, kernel, summing_kernel

BLUR_REACH = 2.7  # standard deviations at which a Gaussian is cut off
NEXT: Any = np.int64(1)  # a plain 1 would make Numba compile a second copy for the literal
THREE_TAPS = 0.45  # px^2; below this variance a sampled Gaussian has too little of it, and three taps are exact


@inline
def copy_into(source: Array, target: Array) -> None:
    """Copy a flat array. An assignment to a slice takes Numba seconds to compile, and is slower."""
    for i in range(len(source)):
        target[i] = source[i]


@kernel
def as_planes(frame: Array) -> Array:
    """A uint8 frame [H, W, 3] as an image."""
    height, width, _ = frame.shape
    image = np.empty((3, height, width), np.float32)
    for y in range(height):
        for x in range(width):
            for channel in range(3):
                image[channel, y, x] = frame[y, x, channel]
    return image


@kernel
def changes(frames: Array) -> Array:
    """Whether each flat frame [T, N] differs from the one before."""
    result = np.ones(len(frames), np.bool_)
    for time in range(1, len(frames)):
        changed = np.uint8(0)
        for i in range(frames.shape[1]):
            changed = np.uint8(changed | (frames[time, i] ^ frames[time - 1, i]))
        result[time] = changed != 0
    return result


@helper
def blur_margin(variance: float) -> int:
    """The pixels by which a blur spreads."""
    return math.ceil(BLUR_REACH * math.sqrt(variance))


@helper
def _gaussian_taps(variance: float) -> Array:
    """The weights of the middle pixel, and of those at each distance from it."""
    taps = np.zeros(blur_margin(variance) + 1, np.float32)
    if variance < THREE_TAPS:
        taps[0] = 1 - variance
        taps[1] = variance / 2
        return taps
    total = -1.0
    for distance in range(len(taps)):
        taps[distance] = math.exp(-(distance**2) / (2 * variance))
        total += 2 * taps[distance]
    for distance in range(len(taps)):
        taps[distance] /= total
    return taps


@helper
def _convolve(values: Array, taps: Array, stride: int) -> Array:
    """Convolve a flat array with taps that lie `stride` apart. Beyond its ends it is zero."""
    length = np.uint64(len(values))
    result = np.empty(length, np.float32)
    middle = taps[0]
    for i in range(length):
        result[i] = middle * values[i]
    for distance in range(1, len(taps)):
        offset = np.uint64(distance * stride)
        weight = taps[distance]
        for i in range(offset):
            result[i] += weight * values[i + offset]
        for i in range(offset, length - offset):
            result[i] += weight * (values[i - offset] + values[i + offset])
        for i in range(length - offset, length):
            result[i] += weight * values[i - offset]
    return result


@helper
def blur_padded(planes: Array, variance: float) -> Array:
    """Blur planes [N, H, W] that have `blur_margin` empty pixels on each side."""
    if variance <= 0:
        return planes
    taps = _gaussian_taps(variance)
    across = _convolve(planes.reshape(-1), taps, NEXT)
    return _convolve(across, taps, planes.shape[2]).reshape(planes.shape)


@kernel
def blur(planes: Array, variance: float, edges: bool) -> Array:
    """Blur planes [N, H, W] by a Gaussian. With `edges` their edges are carried on outwards, and else zeros."""
    if variance <= 0:
        return planes
    count, height, width = planes.shape
    margin = blur_margin(variance)
    padded = np.zeros((count, height + 2 * margin, width + 2 * margin), np.float32)
    for plane in range(count):
        for y in range(height + 2 * margin):
            row = min(max(y - margin, 0), height - 1)
            if row == y - margin or edges:
                copy_into(planes[plane, row], padded[plane, y, margin:])
            if edges:
                padded[plane, y, :margin] = planes[plane, row, 0]
                padded[plane, y, margin + width :] = planes[plane, row, width - 1]
    blurred = blur_padded(padded, variance)
    result = np.empty(planes.shape, np.float32)
    for plane in range(count):
        for y in range(height):
            copy_into(blurred[plane, margin + y, margin : margin + width], result[plane, y])
    return result


@kernel
def halve(planes: Array) -> Array:
    """The means of blocks of 2 by 2 pixels."""
    count, height, width = planes.shape
    result = np.empty((count, height // 2, width // 2), np.float32)
    for plane in range(count):
        for y in range(height // 2):
            for x in range(width // 2):
                upper = planes[plane, 2 * y, 2 * x] + planes[plane, 2 * y, 2 * x + 1]
                lower = planes[plane, 2 * y + 1, 2 * x] + planes[plane, 2 * y + 1, 2 * x + 1]
                result[plane, y, x] = np.float32(0.25) * (upper + lower)
    return result


@kernel
def undo_shift(image: Array, shift: Array) -> Array:
    """Move each pixel back from where the picture has taken it. One that has left the picture becomes NaN.

    `shift` [2, 3] maps (1, u, v) to that movement (x, y) in pixels, where u and v run from -1 to 1 across the image.
    """
    _, height, width = image.shape
    pixels = image.reshape(3, -1)
    result = np.empty(image.shape, np.float32)
    corners = np.empty(width, np.uint32)  # of the four pixels between which each of a row's is read
    across = np.empty(width, np.float32)
    down = np.empty(width, np.float32)
    for y in range(height):
        v = (2 * y + 1) / height - 1
        for x in range(width):
            u = (2 * x + 1) / width - 1
            source_x = x + shift[0, 0] + shift[0, 1] * u + shift[0, 2] * v
            source_y = y + shift[1, 0] + shift[1, 1] * u + shift[1, 2] * v
            inside = (source_x >= -0.5) & (source_x <= width - 0.5) & (source_y >= -0.5) & (source_y <= height - 0.5)
            left = np.int32(min(max(source_x, 0.0), width - 2.0))
            top = np.int32(min(max(source_y, 0.0), height - 2.0))
            corners[x] = top * width + left
            across[x] = source_x - left
            down[x] = source_y - top if inside else np.nan
        for channel in range(3):
            upper_row = pixels[channel]
            lower_row = pixels[channel, width:]
            for x in range(width):
                first = np.uint64(corners[x])
                second = first + np.uint64(1)
                upper = upper_row[first] + across[x] * (upper_row[second] - upper_row[first])
                lower = lower_row[first] + across[x] * (lower_row[second] - lower_row[first])
                result[channel, y, x] = upper + down[x] * (lower - upper)
    return result


@kernel
def mix(weights: Array, planes: Array) -> Array:
    """Sums of planes [N, H, W], one for each row of weights [M, N]."""
    count, height, width = planes.shape
    flat = planes.reshape(count, height * width)
    result = np.zeros((len(weights), height * width), np.float32)
    for row in range(len(weights)):
        for plane in range(count):
            weight = np.float32(weights[row, plane])
            if weight == 0:
                continue
            for i in range(height * width):
                result[row, i] += weight * flat[plane, i]
    return result.reshape(len(weights), height, width)


@summing_kernel
def products(rows: Array) -> Array:
    """The dot products [N, N] of float32 rows [N, M] with each other."""
    count, length = rows.shape
    wide = np.empty(rows.shape)
    copy_into(rows.reshape(-1), wide.reshape(-1))
    result = np.empty((count, count))
    for first in range(count):
        for second in range(first + 1):
            total = 0.0
            for i in range(length):
                total += wide[first, i] * wide[second, i]
            result[first, second] = total
            result[second, first] = total
    return result


@helper
def invert(matrix: Array) -> Array:
    """The inverse of a small positive definite matrix. NumPy's takes Numba ten seconds to compile."""
    size = len(matrix)
    result = matrix.copy()
    for pivot in range(size):
        scale = 1 / result[pivot, pivot]
        result[pivot, pivot] = 1.0
        for column in range(size):
            result[pivot, column] *= scale
        for row in range(size):
            if row != pivot:
                factor = result[row, pivot]
                result[row, pivot] = 0.0
                for column in range(size):
                    result[row, column] -= factor * result[pivot, column]
    return result
