"""Fit the known background to a frame by Gauss-Newton steps. Bodies are outliers to that fit."""

import math
from typing import NamedTuple

import numpy as np

from wmladder.envs.core.arrays import Array
from wmladder.envs.core.jit import helper, kernel
from wmladder.ladder.readout.likeness.background import Background
from wmladder.ladder.readout.likeness.filters import halve, invert, mix, products, undo_shift

MAX_STEPS = 14
SETTLED_SHIFT = 0.15  # px; a step that moves no pixel further ends the fit...
SETTLED_BLUR = 0.3  # px; ...unless it changes the blur by more...
SETTLED_COLORS = 3.0  # levels; ...or the colours
NEGLIGIBLE_SHIFT = 0.05  # px; a last step this short is not taken, which saves straightening the frame again
WRONG_COLORS = 15.0  # levels; a step that changes the colours more has had the wrong slopes, and changes nothing else
DAMPING = 0.85  # central differences make a sharp edge too wide, and so a step too long
MAX_BLUR = 0.06  # of the image's width

OUTLIER = 2.5  # times the usual misfit, at which a pixel counts half
LEAST_MISFIT = 1.5  # levels
EDGE_SLACK = 0.3  # px by which an edge may be off before it is an outlier
BLUR_AREA = 2.0  # compared pixels that share a misfit, for each px^2 of blur
LAYER_PRIOR = 0.04  # standard deviation of a layer's weight; it grows with the weight, since few layers change
SHIFT_PRIOR = 3.0  # px; that of a step
BLUR_PRIOR = 10.0  # px^2; likewise
FEATURELESS = 0.8  # share of a frame's variance; a background that leaves more unexplained is not in the frame
GEOMETRY = 7  # unknowns beside the layers' weights: the blur, and six of the shift


class Guess(NamedTuple):
    """The unknowns of the fit, and how well they do."""

    shift: Array | None  # [2, 3], as `undo_shift` takes it; None holds the camera still
    weights: Array  # [3, N]; each channel of the frame's background, as a sum of layers
    blur: float  # px^2
    unexplained: float = 0.0  # share of the frame's variance; 1 if the frame does not show the background


class Aligner:
    """Fits one frame, [3, H, W]."""

    def __init__(self, background: Background, image: Array) -> None:
        self._background = background
        self._image = image
        self._shift: Array | None = None
        self._straightened = image

    def straightened(self, shift: Array | None) -> Array:
        """The frame as the true camera would have seen it."""
        if shift is not self._shift:
            self._shift = shift
            self._straightened = self._image if shift is None else undo_shift(self._image, shift)
        return self._straightened

    def improve(self, guess: Guess) -> Guess:
        background = self._background
        pixels = (background.rows, background.columns)
        most_blur = (MAX_BLUR * self._image.shape[2]) ** 2
        shift, weights, blur, unexplained = guess
        for _ in range(MAX_STEPS):
            seen = halve(self.straightened(shift))
            layers, used = background.blurred(blur)
            new_weights, step, unexplained = _step(seen, layers, weights, used, *pixels, shift is not None)
            recoloring = background.color_change(weights, new_weights)
            weights = new_weights
            if recoloring > WRONG_COLORS:
                continue
            blur = min(max(used + step[0], 0.0), most_blur)
            shift_step = DAMPING * step[1:].reshape(2, 3)
            moved = furthest(shift_step)
            if shift is not None and moved > NEGLIGIBLE_SHIFT:
                shift = shift + shift_step
            if moved < SETTLED_SHIFT and blur_change(blur, used) < SETTLED_BLUR and recoloring < SETTLED_COLORS:
                break
        return Guess(shift, weights, blur, unexplained)


def blur_change(first: float, second: float) -> float:
    """By how many pixels two variances blur differently, beside the blur that pixels have anyway."""
    return abs(math.sqrt(first + 0.5) - math.sqrt(second + 0.5))


@kernel
def furthest(shift: Array) -> float:
    """About the most that a shift moves any pixel."""
    across = abs(shift[0, 0]) + abs(shift[0, 1]) + abs(shift[0, 2])
    down = abs(shift[1, 0]) + abs(shift[1, 1]) + abs(shift[1, 2])
    return float(max(across, down))


@helper
def _misfits(seen: Array, expected: Array, rows: Array, columns: Array) -> tuple[Array, float]:
    """The mean squared misfit of each compared pixel's channels, [P], and its usual value, which outliers leave."""
    squares = np.zeros(len(rows))
    for i in range(len(rows)):
        for channel in range(3):
            squares[i] += (seen[channel, rows[i], columns[i]] - expected[channel, rows[i], columns[i]]) ** 2 / 3
    # The mean of the fourth roots is hardly moved by outliers, and unlike a median needs no sorting.
    total = 0.0
    count = 1e-9
    for square in squares:
        if not math.isnan(square):
            total += math.sqrt(math.sqrt(square))
            count += 1
    return squares, (total / count) ** 4 + LEAST_MISFIT**2


@kernel
def _step(
    seen: Array, layers: Array, weights: Array, blur: float, rows: Array, columns: Array, moving: bool
) -> tuple[Array, Array, float]:
    """One step on half-size images: new weights, the change of the geometry [GEOMETRY], and the share unexplained."""
    count = len(layers)
    expected = mix(weights, layers)
    squares, usual = _misfits(seen, expected, rows, columns)
    terms = GEOMETRY if moving else 1
    table, trust = _table(seen, expected, layers, rows, columns, squares, usual, terms)
    normal = products(table)
    variance = usual * (1 + BLUR_AREA * blur)  # a blurred misfit is alike over many pixels
    for layer in range(count):
        normal[layer, layer] += variance / (LAYER_PRIOR + 2 * _change_of(weights, layer)) ** 2
    inverse = invert(normal[:count, :count].copy())
    step = _geometry(normal, inverse, terms, variance, blur)

    new_weights = np.zeros((3, count))
    for channel in range(3):
        first = count + channel * (terms + 1)
        new_weights[channel, channel] = 1.0
        for other in range(count):
            left = normal[other, first + terms]
            for term in range(terms):
                left -= normal[other, first + term] * step[term]
            for layer in range(count):
                new_weights[channel, layer] += inverse[layer, other] * left
    return new_weights, step, _unexplained(seen, rows, columns, squares, trust)


@helper
def _table(
    seen: Array, expected: Array, layers: Array, rows: Array, columns: Array, squares: Array, usual: float, terms: int
) -> tuple[Array, Array]:
    """A column for each compared pixel, times the trust in it, and those trusts [P].

    A column holds the layers, and then for each channel its slopes along the geometry's terms and its change.
    """
    count, height, width = layers.shape
    table = np.zeros((count + 3 * (terms + 1), len(rows)), np.float32)
    trust = np.zeros(len(rows))
    for i in range(len(rows)):
        if math.isnan(squares[i]):
            continue
        y = rows[i]
        x = columns[i]
        steepness = 0.0
        for channel in range(3):
            first = count + channel * (terms + 1)
            left = expected[channel, y, x - 1]
            right = expected[channel, y, x + 1]
            above = expected[channel, y - 1, x]
            below = expected[channel, y + 1, x]
            across = (left - right) / 4  # levels for a shift of one pixel of the whole image
            down = (above - below) / 4
            steepness += (across**2 + down**2) / 3
            table[first, i] = (left + right + above + below - 4 * expected[channel, y, x]) / 8
            if terms > 1:
                place = (1.0, (2 * x + 1) / width - 1, (2 * y + 1) / height - 1)
                for term in range(3):
                    table[first + 1 + term, i] = across * place[term]
                    table[first + 4 + term, i] = down * place[term]
            table[first + terms, i] = seen[channel, y, x] - layers[channel, y, x]
        for layer in range(count):
            table[layer, i] = layers[layer, y, x]
        trust[i] = 1 / (1 + squares[i] / (OUTLIER**2 * usual + EDGE_SLACK**2 * steepness))
    for row in range(len(table)):
        for i in range(len(rows)):
            table[row, i] *= trust[i]
    return table, trust


@helper
def _unexplained(seen: Array, rows: Array, columns: Array, squares: Array, trust: Array) -> float:
    """The misfit of the trusted pixels over their variance."""
    misfit = 0.0
    total = 1e-9
    sums = np.zeros(3)
    variance = 0.0
    for i in range(len(rows)):
        if trust[i] > 0:
            misfit += trust[i] * squares[i]
            total += trust[i]
            for channel in range(3):
                sums[channel] += trust[i] * seen[channel, rows[i], columns[i]]
                variance += trust[i] * seen[channel, rows[i], columns[i]] ** 2 / 3
    for channel in range(3):
        variance -= sums[channel] ** 2 / total / 3
    if misfit >= FEATURELESS * variance:
        return 1.0
    return misfit / (variance + total)


@helper
def _geometry(normal: Array, inverse: Array, terms: int, variance: float, blur: float) -> Array:
    """The step [GEOMETRY] that suits all channels, once each has the weights that then suit it."""
    count = len(inverse)
    reduced = np.zeros((terms + 1, terms + 1))  # the frame comes last
    for channel in range(3):
        first = count + channel * (terms + 1)
        for row in range(terms + 1):
            for column in range(terms + 1):
                reduced[row, column] += normal[first + row, first + column]
            for layer in range(count):
                weight = 0.0
                for other in range(count):
                    weight += inverse[layer, other] * normal[other, first + row]
                for column in range(terms + 1):
                    reduced[row, column] -= weight * normal[layer, first + column]
    reduced[0, 0] += variance / BLUR_PRIOR**2
    for term in range(1, terms):
        reduced[term, term] += variance / SHIFT_PRIOR**2
    step = _solve(reduced)
    if blur + step[0] < 0:  # a sharpened frame; hold its blur at none
        firmly = 1e6 * reduced[0, 0]
        reduced[0, 0] += firmly
        reduced[0, terms] -= firmly * blur
        step = _solve(reduced)
    return step


@helper
def _solve(reduced: Array) -> Array:
    terms = len(reduced) - 1
    inverse = invert(reduced[:terms, :terms].copy())
    step = np.zeros(GEOMETRY)
    for term in range(terms):
        for other in range(terms):
            step[term] += inverse[term, other] * reduced[other, terms]
    return step


@helper
def _change_of(weights: Array, layer: int) -> float:
    """The most that a layer's weight in any channel differs from the true background's."""
    change = 0.0
    for channel in range(3):
        true = 1.0 if layer == channel else 0.0
        change = max(change, abs(weights[channel, layer] - true))
    return change
