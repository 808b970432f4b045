"""The change of brightness, contrast and colour cast that a frame's background shows, and so its bodies should."""

import numpy as np

from wmladder.envs.core.arrays import Array
from wmladder.envs.core.jit import helper, kernel

TONE_OUTLIER = 8.0  # levels by which a surface may differ from the others' tone before it counts as repainted
UNCHANGED = 4.0  # levels
TONE_ROUNDS = 5
LEAST_GAIN = 0.12  # a background with less of its contrast has been left out, and says nothing of the bodies


@kernel
def fit_tone(true: Array, colored: Array, rows: Array, columns: Array, surfaces: Array) -> tuple[Array, Array, float]:
    """Each channel's gain and offset, fitted on the surfaces that were not repainted, and the background's drift.

    The true background and the frame's, [3, H, W], are compared at some pixels [P], each of which has a surface.
    """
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
    for tried in range(TONE_ROUNDS):
        changed = 0
        for surface in range(count):
            misfit = 0.0
            for channel in range(3):
                misfit += (gains[channel] * before[surface, channel] + offsets[channel] - after[surface, channel]) ** 2
            trust[surface] = min(pixels[surface], 1.0) / (1 + misfit / (3 * TONE_OUTLIER**2))
            if misfit > 3 * UNCHANGED**2:
                changed += 1
        if tried == 0 and changed == 1 and count > 2:  # that surface alone was repainted
            break
        for channel in range(3):
            gains[channel], offsets[channel] = _line(before[:, channel], after[:, channel], trust)
    if gains[0] + gains[1] + gains[2] < 3 * LEAST_GAIN:
        gains[:] = 1
        offsets[:] = 0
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
