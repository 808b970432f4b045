"""Find the spots of a body's size that stand out from a frame's background, whatever their colour.

A spot's strength is measured against the frame's own clutter, colour by colour. So a faint red spot stands out from
a floor whose pattern is wrong only in brightness.
"""

import math
from typing import NamedTuple

import numpy as np

from wmladder.envs.core.arrays import Array
from wmladder.envs.core.jit import inline, kernel
from wmladder.ladder.readout.likeness.clutter import local_error, mean_square, whitening_of
from wmladder.ladder.readout.likeness.filters import blur, halve, mix

SIGNIFICANT = 5.5  # standard deviations of the clutter; noise reaches it in about one frame of a thousand
BEYOND_CHANCE = 7.0  # likewise; noise does not reach it
FAINTEST = 0.1  # opacity of the faintest body that counts, in a frame without clutter
USUAL_CONTRAST = 170.0  # levels; the length of a body's difference from the background
CENTRING_STEPS = 4


class Spot(NamedTuple):
    x: float  # px
    y: float
    strength: float  # in standard deviations of the clutter
    contrast: Array  # [3], in levels


class SpotFinder:
    """Searches one frame's residual, from which bodies are taken as they are explained."""

    def __init__(self, residual: Array, radius: float, blur_variance: float, significant: float) -> None:
        """`radius` is the smallest body's, in pixels, `blur_variance` the frame's, and `significant` a spot's least."""
        self._residual = residual
        self._step = 2 if radius >= 3 or blur_variance >= 4 else 1
        variance = radius**2 / 4 + blur_variance / 3
        self._variance = variance / self._step**2
        self._area = 4 * math.pi * variance  # px^2 of the frame that one pixel of the search image averages
        self._spread = blur_variance + variance
        self._least = FAINTEST * USUAL_CONTRAST * self.peak_share(radius) / SIGNIFICANT
        smoothed = self._smoothed()
        self._local_error = local_error(smoothed, whitening_of(smoothed, self._least))
        self._image = smoothed - self._local_error
        self._whitening = whitening_of(self._image, self._least)
        self._floors = np.full(smoothed.shape[1:], significant**2, np.float32)  # of squared strengths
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
        return whitening, mean_square(self._residual, whitening), white_variance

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
