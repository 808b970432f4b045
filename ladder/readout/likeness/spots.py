"""Find the spots of a body's size that stand out from a frame's background, whatever their colour.

A spot's strength is measured against the frame's own clutter, colour by colour. So a faint red spot stands out from
a floor whose pattern is wrong only in brightness.
"""

import math
from typing import NamedTuple

import numpy as np

from wmladder.envs.core.arrays import Array
from wmladder.envs.core.jit import inline, kernel
from wmladder.ladder.readout.likeness.filters import blur, halve, mix

SIGNIFICANT = 5.5  # standard deviations of the clutter
FAINTEST = 0.1  # opacity of the faintest body that counts, in a frame without clutter
USUAL_CONTRAST = 170.0  # levels; the length of a body's difference from the background
BRIGHTNESS_SLACK = 2.0  # times as much brightness as colour may be left unexplained, as by a shadow
CLUTTER_ROUNDS = 3
CLUTTER_LIMIT = 11.0  # squared standard deviations, beyond which a pixel is no clutter
OUTLIER = 6.0  # times the mean square, beyond which a single pixel is no clutter
CLUTTER_SAMPLES = 600  # about how many pixels are looked at
CELL = 4  # px of the search image, a side of the cells in which the background's local error is averaged
CELL_BLUR = 1.0  # cells^2
CENTRING_STEPS = 4


class Spot(NamedTuple):
    x: float  # px
    y: float
    strength: float  # in standard deviations of the clutter
    contrast: Array  # [3], in levels


class SpotFinder:
    """Searches one frame's residual, from which bodies are taken as they are explained."""

    def __init__(self, residual: Array, radius: float, blur_variance: float) -> None:
        """`radius` is the smallest body's, in pixels, and `blur_variance` the frame's."""
        self._residual = residual
        self._step = 2 if radius >= 3 or blur_variance >= 4 else 1
        variance = radius**2 / 4 + blur_variance / 3
        self._variance = variance / self._step**2
        self._area = 4 * math.pi * variance  # px^2 of the frame that one pixel of the search image averages
        self._spread = blur_variance + variance
        self._least = FAINTEST * USUAL_CONTRAST * self.peak_share(radius) / SIGNIFICANT
        smoothed = self._smoothed()
        self._local_error = _local_error(smoothed, _clutter(smoothed, self._least))
        self._image = smoothed - self._local_error
        self._whitening = _clutter(self._image, self._least)
        self._floors = np.full(smoothed.shape[1:], SIGNIFICANT**2, np.float32)  # of squared strengths
        self._squares = _squares(self._image, self._whitening)
        self._out_of_date = False

    def _smoothed(self) -> Array:
        return blur(halve(self._residual) if self._step == 2 else self._residual, self._variance, edges=False)

    def peak_share(self, radius: float) -> float:
        """The share of its contrast that a disc keeps at its middle, through the frame's blur and the search's."""
        return 1 - math.exp(-(radius**2) / (2 * self._spread))

    def clutter(self) -> tuple[Array, float, float]:
        """The whitening, mean square and white variance that `Evidence` takes."""
        scale = math.sqrt(2 / float(np.vdot(self._whitening, self._whitening)))
        whitening = scale * self._whitening
        white_variance = self._area * max(scale**2 - self._least**2, 0.0)
        return whitening, _mean_square(self._residual, whitening), white_variance

    def ignore(self, x: float, y: float, radius: float, strength: float) -> None:
        """From now on, pass over spots within a circle that are no stronger than this."""
        _limit(self._floors, x / self._step, y / self._step, radius / self._step, strength**2, math.inf)

    def explained(self, x: float, y: float, radius: float, leftover: float) -> None:
        """Say that the residual has changed in a circle, where up to a strength of `leftover` may remain."""
        self.ignore(x, y, radius, leftover)
        spread = radius / self._step + 2 * math.sqrt(self._variance)
        _limit(self._squares, x / self._step, y / self._step, spread, 0.0, 0.0)
        self._out_of_date = True

    def strongest(self, least: float) -> Spot | None:
        """The strongest spot, if it is stronger than `least`. Those near a change wait until no others are left."""
        x, y, strength = _peak(self._squares, self._floors)
        if strength <= least and self._out_of_date:
            self._image = self._smoothed() - self._local_error
            self._squares = _squares(self._image, self._whitening)
            self._out_of_date = False
            x, y, strength = _peak(self._squares, self._floors)
        if strength <= least:
            return None
        contrast = self._image[:, int(y), int(x)].astype(float)
        return Spot(x * self._step, y * self._step, strength, contrast)

    def centre(self, spot: Spot, radius: float) -> tuple[float, float]:
        """The middle of the patch of a spot's colour, for a body too large to make a single peak."""
        color = self._whitening @ spot.contrast
        shares = mix((color @ self._whitening / (color @ color))[None], self._image)[0]
        x, y = _centre(shares, spot.x / self._step, spot.y / self._step, radius / self._step)
        return x * self._step, y * self._step


@kernel
def _clutter(image: Array, least: float) -> Array:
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
def _mean_square(image: Array, whitening: Array) -> float:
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
def _local_error(image: Array, whitening: Array) -> Array:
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


@kernel
def _limit(values: Array, x: float, y: float, radius: float, low: float, high: float) -> None:
    """Clip the values within a circle."""
    height, width = values.shape
    for row in range(max(int(y - radius), 0), min(int(y + radius) + 1, height)):
        for column in range(max(int(x - radius), 0), min(int(x + radius) + 1, width)):
            if (column + 0.5 - x) ** 2 + (row + 0.5 - y) ** 2 <= radius**2:
                values[row, column] = min(max(values[row, column], low), high)


@kernel
def _squares(image: Array, whitening: Array) -> Array:
    """Each pixel's squared strength, [H, W]."""
    whitened = mix(whitening, image).reshape(3, -1)
    squares = np.empty(whitened.shape[1], np.float32)
    for i in range(len(squares)):
        squares[i] = whitened[0, i] * whitened[0, i] + whitened[1, i] * whitened[1, i] + whitened[2, i] * whitened[2, i]
    return squares.reshape(image.shape[1:])


@kernel
def _peak(squares: Array, floors: Array) -> tuple[float, float, float]:
    """The point and strength of the strongest pixel that is above its floor. The strength is 0 if none is.

    The flank of a spot that has been cleared is no peak, so a pixel beside a cleared one does not count.
    """
    height, width = squares.shape
    best = 0.0
    row = 0
    column = 0
    for y in range(height):
        for x in range(width):
            if squares[y, x] > best and squares[y, x] > floors[y, x]:
                beside = min(squares[y, max(x - 1, 0)], squares[y, min(x + 1, width - 1)])
                if min(beside, squares[max(y - 1, 0), x], squares[min(y + 1, height - 1), x]) > 0:
                    best = squares[y, x]
                    row = y
                    column = x
    across = _vertex(squares[row, max(column - 1, 0)], best, squares[row, min(column + 1, width - 1)])
    down = _vertex(squares[max(row - 1, 0), column], best, squares[min(row + 1, height - 1), column])
    return column + 0.5 + across, row + 0.5 + down, math.sqrt(best)


@inline
def _vertex(before: float, middle: float, after: float) -> float:
    """Where a parabola through three values peaks, within the middle one's pixel."""
    curvature = 2 * middle - before - after
    if curvature <= 0:
        return 0.0
    return min(max((after - before) / (2 * curvature), -0.49), 0.49)


@kernel
def _centre(shares: Array, x: float, y: float, radius: float) -> tuple[float, float]:
    """Move a circle to the centroid of the pixels in it that have about the whole of a colour."""
    height, width = shares.shape
    for _ in range(CENTRING_STEPS):
        count = 1e-9
        sum_x = count * x
        sum_y = count * y
        for row in range(max(int(y - radius), 0), min(int(y + radius) + 1, height)):
            for column in range(max(int(x - radius), 0), min(int(x + radius) + 1, width)):
                if (column + 0.5 - x) ** 2 + (row + 0.5 - y) ** 2 <= radius**2 and shares[row, column] > 0.5:
                    count += 1
                    sum_x += column + 0.5
                    sum_y += row + 0.5
        x = sum_x / count
        y = sum_y / count
    return x, y
