"""What a frame's residual looks like where there is no body."""

import math

import numpy as np

from wmladder.envs.core.arrays import Array
from wmladder.envs.core.jit import inline, kernel
from wmladder.ladder.readout.likeness.filters import blur

BRIGHTNESS_SLACK = 2.0  # times as much brightness as colour may be left unexplained, as by a shadow
CLUTTER_ROUNDS = 3
CLUTTER_LIMIT = 11.0  # squared standard deviations, beyond which a pixel is no clutter
OUTLIER = 6.0  # times the mean square, beyond which a single pixel is no clutter
CLUTTER_SAMPLES = 600  # about how many pixels are looked at
CELL = 4  # px of the search image, a side of the cells in which the background's local error is averaged
CELL_BLUR = 1.0  # cells^2


@kernel
def whitening_of(image: Array, least: float) -> Array:
    """The matrix that whitens the image's colours, estimated without its outliers. No deviation is below `least`."""
    pixels = image.reshape(3, -1)
    step = pixels.shape[1] // CLUTTER_SAMPLES | 1  # odd, so that it does not keep to some columns
    total = 0.0
    for i in range(0, pixels.shape[1], step):
        total += math.sqrt(math.sqrt(pixels[0, i] ** 2 + pixels[1, i] ** 2 + pixels[2, i] ** 2))
    deviation = (step * total / pixels.shape[1]) ** 2
    whitening = np.zeros((3, 3))
    for channel in range(3):
        whitening[channel, channel] = 1 / max(deviation, least)

    for _ in range(CLUTTER_ROUNDS):
        covariance = np.zeros((3, 3))
        count = 1e-9
        for i in range(0, pixels.shape[1], step):
            color = (pixels[0, i], pixels[1, i], pixels[2, i])
            if _squared_strength(whitening, color) < CLUTTER_LIMIT:
                count += 1
                for row in range(3):
                    for column in range(3):
                        covariance[row, column] += color[row] * color[column]
        for row in range(3):
            for column in range(3):
                covariance[row, column] /= count
                covariance[row, column] += least**2 * (BRIGHTNESS_SLACK**2 - 1) / 3
            covariance[row, row] += least**2
        whitening = _inverse_root(covariance)
    return whitening


@kernel
def mean_square(image: Array, whitening: Array) -> float:
    """The mean square of the image's whitened values, without its outliers."""
    pixels = image.reshape(3, -1)
    step = pixels.shape[1] // (2 * CLUTTER_SAMPLES) | 1
    squares = np.empty(pixels.shape[1] // step)
    total = 0.0
    for i in range(len(squares)):
        pixel = i * step
        squares[i] = _squared_strength(whitening, (pixels[0, pixel], pixels[1, pixel], pixels[2, pixel])) / 3
        total += math.sqrt(math.sqrt(squares[i]))
    usual = (total / len(squares)) ** 4
    for _ in range(2):
        total = 0.0
        count = 1e-9
        for square in squares:
            if square < OUTLIER * usual:
                total += square
                count += 1
        usual = total / count
    return usual


@inline
def _squared_strength(whitening: Array, color: tuple[float, float, float]) -> float:
    total = 0.0
    for row in range(3):
        total += (whitening[row, 0] * color[0] + whitening[row, 1] * color[1] + whitening[row, 2] * color[2]) ** 2
    return total


@inline
def _inverse_root(covariance: Array) -> Array:
    """The inverse of a covariance's Cholesky factor, [3, 3]."""
    a = math.sqrt(covariance[0, 0])
    b = covariance[1, 0] / a
    c = math.sqrt(covariance[1, 1] - b * b)
    d = covariance[2, 0] / a
    e = (covariance[2, 1] - d * b) / c
    f = math.sqrt(covariance[2, 2] - d * d - e * e)
    result = np.zeros((3, 3))
    result[0, 0] = 1 / a
    result[1, 0] = -b / (a * c)
    result[1, 1] = 1 / c
    result[2, 0] = (b * e - c * d) / (a * c * f)
    result[2, 1] = -e / (c * f)
    result[2, 2] = 1 / f
    return result


@kernel
def local_error(image: Array, whitening: Array) -> Array:
    """What varies too slowly in the image to be a body: a wide mean that leaves out what stands out."""
    _, height, width = image.shape
    sums = np.zeros((4, (height + CELL - 1) // CELL, (width + CELL - 1) // CELL), np.float32)
    for y in range(0, height, 2):
        for x in range(0, width, 2):
            color = (image[0, y, x], image[1, y, x], image[2, y, x])
            if _squared_strength(whitening, color) < CLUTTER_LIMIT:
                for channel in range(3):
                    sums[channel, y // CELL, x // CELL] += color[channel]
                sums[3, y // CELL, x // CELL] += 1
    sums = blur(sums, CELL_BLUR, edges=True)
    result = np.empty(image.shape, np.float32)
    for channel in range(3):
        for row in range(sums.shape[1]):
            for column in range(sums.shape[2]):
                sums[channel, row, column] /= sums[3, row, column] + np.float32(0.5)
        for y in range(height):
            for x in range(width):
                result[channel, y, x] = sums[channel, y // CELL, x // CELL]
    return result
