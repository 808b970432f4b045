"""Estimate what has happened to a frame as a whole: how its camera, colours and sharpness differ from the truth's.

The frame is compared with the known background by Gauss-Newton steps. Bodies are outliers to that fit.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wmladder.envs.core.arrays import Array
from wmladder.envs.core.jit import helper, kernel
from wmladder.ladder.readout.likeness.background import Background
from wmladder.ladder.readout.likeness.filters import blur, halve, invert, mix, products, undo_shift

MAX_STEPS = 14
SETTLED_SHIFT = 0.15  # px; a step that moves no pixel further ends the fit...
SETTLED_BLUR = 0.3  # px; ...unless it changes the blur by more...
SETTLED_COLORS = 3.0  # levels; ...or the colours
STILL = 0.15  # px; a camera that has moved no pixel further is taken to stand still
DAMPING = 0.85  # central differences make a sharp edge too wide, and so a step too long
MAX_BLUR = 0.06  # of the image's width
MAX_SHIFT = 0.25  # of the image's width
UNRECOGNISED = 0.4  # share of the frame's variance left unexplained, above which the camera cannot be told
WORSE = 1.3  # times the last frame's unexplained share...
LITTLE = 0.004  # ...plus this, above which the fit starts afresh
START_BLUR = 0.03  # of the image's width, with which it then starts
KEPT_BLUR = 0.1  # px by which the last frame's backdrop may be off and be kept
KEPT_COLORS = 1.0  # levels; likewise

OUTLIER = 2.5  # times the usual misfit, at which a pixel counts half
LEAST_MISFIT = 1.5  # levels
EDGE_SLACK = 0.3  # px by which an edge may be off before it is an outlier
BLUR_AREA = 2.0  # compared pixels that share a misfit, for each px^2 of blur
LAYER_PRIOR = 0.04  # standard deviation of a layer's weight; it grows with the weight, since few layers change
SHIFT_PRIOR = 3.0  # px; that of a step
BLUR_PRIOR = 10.0  # px^2; likewise
GEOMETRY = 7  # unknowns beside the layers' weights: six of the shift, and the blur

TONE_OUTLIER = 8.0  # levels by which a surface may differ from the others' tone before it counts as repainted
TONE_ROUNDS = 5
NOISE_GAIN = 2 / math.sqrt(2 / math.pi) / 4  # from the mean size of a 2 by 2 checkerboard sum to a standard deviation


class Guess(NamedTuple):
    """The unknowns of the fit, and how well they do."""

    shift: Array  # [2, 3], as `undo_shift` takes it
    weights: Array  # [3, N]; each channel of the frame's background, as a sum of layers
    blur: float  # px^2
    unexplained: float = 0.0  # share of the frame's variance


@dataclass(frozen=True)
class Backdrop:
    """The background as a frame shows it."""

    weights: Array  # as in `Guess`
    blur: float  # px^2
    sharp: Array  # [3, H, W]
    blurred: Array  # [3, H, W]
    gains: Array  # [3]; a true colour times these...
    offsets: Array  # ...plus these, [3], is about how the frame would show it
    drift: float  # levels from the true background, the mean over the compared pixels


@dataclass(frozen=True)
class View:
    """A frame, as the true camera would have seen it."""

    backdrop: Backdrop
    residual: Array  # [3, H, W]; the frame less its backdrop
    noise: float  # levels
    camera_drift: float  # px, the root mean square over the image


class ViewTracker:
    """Fits the frames of one clip in order, each starting from the one before."""

    def __init__(self, background: Background) -> None:
        self._background = background
        self._true = Guess(np.zeros((2, 3)), np.eye(3, len(background.layers)), 0.0)
        self._guess = self._true
        self._backdrop: Backdrop | None = None

    def fit(self, image: Array) -> View:
        """Fit the next frame, [3, H, W]."""
        guess = self._guess = self._best_guess(image)
        camera_drift = 0.0
        if _furthest(guess.shift) >= STILL:
            image = undo_shift(image, guess.shift)
            camera_drift = math.sqrt((guess.shift**2 * (1, 1 / 3, 1 / 3)).sum())
        backdrop = self._backdrop = self._backdrop_for(guess)
        residual = _difference(image, backdrop.blurred)
        return View(backdrop, residual, _noise(residual), camera_drift)

    def _best_guess(self, image: Array) -> Guess:
        background = self._background
        width = image.shape[2]
        guess = _fit(background, image, self._guess, moving=True)
        if guess.unexplained > WORSE * self._guess.unexplained + LITTLE:
            # The picture may have jumped further than a sharp edge reaches. Blurred edges reach further.
            afresh = _fit(background, image, self._true._replace(blur=(START_BLUR * width) ** 2), moving=True)
            if WORSE * afresh.unexplained < guess.unexplained:
                guess = afresh
        if guess.unexplained > UNRECOGNISED or _furthest(guess.shift) > MAX_SHIFT * width:
            return _fit(background, image, self._true, moving=False)
        return guess

    def _backdrop_for(self, guess: Guess) -> Backdrop:
        """The last frame's is kept while it is as good."""
        background = self._background
        last = self._backdrop
        if last and _same_blur(last.blur, guess.blur, KEPT_BLUR):
            if _color_change(background, last.weights, guess.weights) < KEPT_COLORS:
                return last
        sharp = mix(guess.weights, background.layers)
        tone = _tone(background.image, sharp, 2 * background.rows, 2 * background.columns, background.surfaces)
        return Backdrop(guess.weights, guess.blur, sharp, blur(sharp, guess.blur), *tone)


def _same_blur(first: float, second: float, pixels: float) -> bool:
    """Whether two variances blur alike, beside the blur that pixels have anyway."""
    return abs(math.sqrt(first + 0.5) - math.sqrt(second + 0.5)) < pixels


def _color_change(background: Background, first: Array, second: Array) -> float:
    """The root mean square of the difference between two sums of layers, in levels."""
    change = second - first
    return math.sqrt(max(float(np.vdot(change @ background.moments, change)), 0.0) / 3)


def _fit(background: Background, image: Array, guess: Guess, *, moving: bool) -> Guess:
    """Improve a guess. Unless `moving`, only colours change."""
    shift, weights, variance, unexplained = guess
    pixels = (background.rows, background.columns)
    halved = None
    for _ in range(MAX_STEPS):
        if _furthest(shift) >= STILL:
            seen = halve(undo_shift(image, shift))
        else:
            shift = np.zeros((2, 3))
            seen = halved = halve(image) if halved is None else halved
        layers, used = background.blurred(variance)
        old_weights = weights
        weights, step, unexplained = _step(seen, layers, weights, used, *pixels, moving)
        shift_step = DAMPING * step[:6].reshape(2, 3)
        shift = shift + shift_step
        variance = min(max(used + step[6], 0.0), (MAX_BLUR * image.shape[2]) ** 2)
        same_blur = _same_blur(variance, used, SETTLED_BLUR)
        same_colors = _color_change(background, old_weights, weights) < SETTLED_COLORS
        if same_blur and same_colors and _furthest(shift_step) < SETTLED_SHIFT:
            break
    return Guess(shift, weights, variance, unexplained)


@kernel
def _furthest(shift: Array) -> float:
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
    # The square of the mean fourth root's square is near the median, and needs no sorting.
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
    count, height, width = layers.shape
    unknowns = count + GEOMETRY
    expected = mix(weights, layers)
    squares, usual = _misfits(seen, expected, rows, columns)
    brightness = mix(np.full((1, 3), 1 / 3), expected)[0]

    # Each compared pixel gives one column: the layers, the geometry's slopes, and the three channels' changes.
    table = np.zeros((unknowns + 3, len(rows)), np.float32)
    unexplained = 0.0
    moments = np.full(3, 1e-9)
    for i in range(len(rows)):
        if math.isnan(squares[i]):
            continue
        y = rows[i]
        x = columns[i]
        across = (brightness[y, x + 1] - brightness[y, x - 1]) / 4  # levels a pixel of the whole image
        down = (brightness[y + 1, x] - brightness[y - 1, x]) / 4
        around = brightness[y, x + 1] + brightness[y, x - 1] + brightness[y + 1, x] + brightness[y - 1, x]
        tolerance = OUTLIER**2 * usual + EDGE_SLACK**2 * (across**2 + down**2)
        root_weight = 1 / (1 + squares[i] / tolerance)
        for layer in range(count):
            table[layer, i] = root_weight * layers[layer, y, x]
        if moving:
            place = (1.0, (2 * x + 1) / width - 1, (2 * y + 1) / height - 1)
            for term in range(3):
                table[count + term, i] = -root_weight * across * place[term]
                table[count + 3 + term, i] = -root_weight * down * place[term]
            table[count + 6, i] = root_weight * (around - 4 * brightness[y, x]) / 8
        for channel in range(3):
            table[unknowns + channel, i] = root_weight * (seen[channel, y, x] - layers[channel, y, x])
        level = (seen[0, y, x] + seen[1, y, x] + seen[2, y, x]) / 3
        unexplained += root_weight * (level - brightness[y, x]) ** 2
        moments[0] += root_weight
        moments[1] += root_weight * level
        moments[2] += root_weight * level**2
    unexplained /= moments[2] - moments[1] ** 2 / moments[0] + moments[0]

    normal = products(table)
    variance = usual * (1 + BLUR_AREA * blur)  # a blurred misfit is alike over many pixels
    for unknown in range(unknowns):
        if unknown < count:
            prior = LAYER_PRIOR + 2 * _change_of(weights, unknown)
        else:
            prior = SHIFT_PRIOR if unknown < unknowns - 1 else BLUR_PRIOR
        normal[unknown, unknown] += variance / prior**2
    new_weights, step = _solve(normal, count)
    if blur + step[-1] < 0:  # a sharpened frame; hold its blur at none
        firmly = 1e6 * normal[unknowns - 1, unknowns - 1]
        normal[unknowns - 1, unknowns - 1] += firmly
        for channel in range(3):
            normal[unknowns - 1, unknowns + channel] -= firmly * blur
        new_weights, step = _solve(normal, count)
    return new_weights, step, unexplained


@helper
def _change_of(weights: Array, layer: int) -> float:
    """The most that a layer's weight in any channel differs from the true background's."""
    change = 0.0
    for channel in range(3):
        true = 1.0 if layer == channel else 0.0
        change = max(change, abs(weights[channel, layer] - true))
    return change


@helper
def _solve(normal: Array, count: int) -> tuple[Array, Array]:
    """Find the geometry from the channels' mean, and then each channel's weights for that geometry."""
    unknowns = count + GEOMETRY
    inverse = invert(normal[:unknowns, :unknowns].copy())
    step = np.zeros(GEOMETRY)
    for term in range(GEOMETRY):
        for other in range(unknowns):
            for channel in range(3):
                step[term] += inverse[count + term, other] * normal[other, unknowns + channel] / 3

    inverse = invert(normal[:count, :count].copy())
    weights = np.zeros((3, count))
    for channel in range(3):
        weights[channel, channel] = 1.0
        for other in range(count):
            left = normal[other, unknowns + channel]
            for term in range(GEOMETRY):
                left -= normal[other, count + term] * step[term]
            for layer in range(count):
                weights[channel, layer] += inverse[layer, other] * left
    return weights, step


@kernel
def _difference(image: Array, background: Array) -> Array:
    """The image less the background, and zero where the image is NaN."""
    result = np.empty(image.size, np.float32)
    seen = image.reshape(-1)
    expected = background.reshape(-1)
    for i in range(len(result)):
        result[i] = np.float32(0) if math.isnan(seen[i]) else seen[i] - expected[i]
    return result.reshape(image.shape)


@kernel
def _noise(residual: Array) -> float:
    """The standard deviation of white noise, from the part of the residual that alternates from pixel to pixel."""
    _, height, width = residual.shape
    total = 0.0
    count = 0
    for channel in range(3):
        for y in range(0, height - 1, 4):
            for x in range(0, width - 1, 2):
                upper = residual[channel, y, x] - residual[channel, y, x + 1]
                lower = residual[channel, y + 1, x] - residual[channel, y + 1, x + 1]
                total += abs(upper - lower)
                count += 1
    return NOISE_GAIN * total / count


@kernel
def _tone(true: Array, colored: Array, rows: Array, columns: Array, surfaces: Array) -> tuple[Array, Array, float]:
    """Each channel's gain and offset, fitted on the surfaces that were not repainted, and the background's drift."""
    count = surfaces.max() + 1
    pixels = np.full(count, 1e-9)
    before = np.zeros((count, 3))
    after = np.zeros((count, 3))
    drift = 0.0
    for i in range(len(rows)):
        pixels[surfaces[i]] += 1
        for channel in range(3):
            at = (channel, rows[i], columns[i])
            before[surfaces[i], channel] += true[at]
            after[surfaces[i], channel] += colored[at]
            drift += abs(colored[at] - true[at])
    for surface in range(count):
        for channel in range(3):
            before[surface, channel] /= pixels[surface]
            after[surface, channel] /= pixels[surface]

    gains = np.ones(3)
    offsets = np.zeros(3)
    trust = np.empty(count)
    for _ in range(TONE_ROUNDS):
        for surface in range(count):
            misfit = 0.0
            for channel in range(3):
                misfit += (gains[channel] * before[surface, channel] + offsets[channel] - after[surface, channel]) ** 2
            trust[surface] = min(pixels[surface], 1.0) / (1 + misfit / (3 * TONE_OUTLIER**2))
        for channel in range(3):
            gains[channel], offsets[channel] = _line(before[:, channel], after[:, channel], trust)
    return gains, offsets, drift / (3 * len(rows))


@helper
def _line(x: Array, y: Array, weights: Array) -> tuple[float, float]:
    """The slope and intercept of a weighted fit. Where x hardly varies, the slope is 1."""
    total = 0.0
    mean_x = 0.0
    mean_y = 0.0
    for i in range(len(x)):
        total += weights[i]
        mean_x += weights[i] * x[i]
        mean_y += weights[i] * y[i]
    mean_x /= total
    mean_y /= total
    variance = total * TONE_OUTLIER**2
    covariance = variance
    for i in range(len(x)):
        variance += weights[i] * (x[i] - mean_x) ** 2
        covariance += weights[i] * (x[i] - mean_x) * (y[i] - mean_y)
    slope = covariance / variance
    return slope, mean_y - slope * mean_x
