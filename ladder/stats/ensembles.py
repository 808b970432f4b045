"""The spread of an ensemble of samples, and the calibration of its probabilities.

Paths are [M samples, K frames, D axes], with NaN where a sample is unreadable.
"""

import math
from dataclasses import replace

import numpy as np

from wmladder.envs.core.arrays import Array, Floats
from wmladder.ladder.stats.intervals import Estimate, mean, ratio

BINS = 5  # equal bins of forecast probability
NO_BIN = -1  # the bin of a NaN forecast


def _moments(paths: Floats) -> tuple[Array, Floats, Floats]:
    """Return the count [K], mean [K, D] and unbiased variance [K] of each frame's readable samples.

    The variance is summed over the axes.
    """
    count = np.isfinite(paths[..., 0]).sum(axis=0)
    centre = np.nansum(paths, axis=0) / np.maximum(count, 1)[:, None]
    sum_of_squares = np.nansum((paths - centre) ** 2, axis=(0, -1))
    variances = sum_of_squares / np.maximum(count - 1, 1)
    return count, centre, variances


def variance(paths: Floats) -> float:
    """The variance of the readable samples, averaged over the frames that have any."""
    count, _, variances = _moments(paths)
    readable_frames = (count > 0).sum()
    return float(variances.sum() / max(readable_frames, 1))


def corrected_variance(paths: Floats) -> float:
    """The variance times (M + 1) / M, averaged over all frames.

    For a calibrated sampler this is the expected squared error of the samples' mean.
    """
    count, _, variances = _moments(paths)
    corrected = variances * (count + 1) / np.maximum(count, 1)
    return float(corrected.mean())


def mean_square_error(paths: Floats, outcomes: Floats, cap: float) -> float:
    """The mean squared distance from the samples' mean to the outcomes [R, K, D].

    Each distance is limited to `cap`, and a frame with no readable sample costs the cap.
    """
    count, centre, _ = _moments(paths)
    square_errors = ((centre - outcomes) ** 2).sum(axis=-1)
    capped = np.minimum(square_errors, cap**2)
    return float(np.where(count > 0, capped, cap**2).mean())


def spread_skill(corrected_variances: Floats, square_errors: Floats) -> Estimate:
    """The spread-skill ratio, from two arrays [scenes]: 1 if calibrated, less if overconfident."""
    squared = ratio(corrected_variances, square_errors)
    if math.isnan(squared.value):
        return squared
    squares = np.maximum([squared.value, squared.low, squared.high], 0)
    value, low, high = np.sqrt(squares).tolist()
    return replace(squared, value=value, low=low, high=high)


def rank(samples: Floats, outcome: float, tie: float, rng: np.random.Generator) -> int:
    """Count the scalar samples [M] that lie below the outcome.

    Samples within `tie` of the outcome, and unreadable ones, fall on either side at random.
    """
    below = int((samples < outcome - tie).sum())
    above = int((samples > outcome + tie).sum())
    return int(rng.integers(below, len(samples) - above + 1))


def rank_among(rank: int, count: int, wanted: int, rng: np.random.Generator) -> int:
    """Turn a rank among `count` samples into one among `wanted`, so that a level histogram stays level."""
    return int((rank + rng.random()) * (wanted + 1) / (count + 1))


def _bins(forecasts: Floats) -> Array:
    """The bin of each forecast probability, or NO_BIN for NaN."""
    bins = np.minimum(np.nan_to_num(forecasts) * BINS, BINS - 1).astype(int)
    return np.where(np.isnan(forecasts), NO_BIN, bins)


def reliability(forecasts: Floats, frequencies: Floats) -> Floats:
    """The points of a reliability diagram, [bins, (mean forecast, mean frequency, count)], without empty bins."""
    bins = _bins(forecasts)
    points = []
    for number in np.unique(bins[bins >= 0]):
        in_bin = bins == number
        points.append((forecasts[in_bin].mean(), frequencies[in_bin].mean(), in_bin.sum()))
    return np.array(points).reshape(-1, 3)


def calibration_error(forecasts: Floats, frequencies: Floats) -> Estimate:
    """The expected calibration error of two arrays [scenes, events], padded with NaN. Each scene weighs the same."""
    has_forecast = np.isfinite(forecasts).any(axis=1)
    bins = _bins(forecasts[has_forecast])
    gaps = (forecasts - frequencies)[has_forecast]
    events_per_scene = np.isfinite(gaps).sum(axis=1, keepdims=True)
    weighted_gaps = np.nan_to_num(gaps) / events_per_scene
    # With each bin's sign fixed, the error is a mean over scenes, and so has an interval.
    signs = np.sign([weighted_gaps[bins == number].sum() for number in range(BINS)])
    scene_errors = (signs[bins] * weighted_gaps).sum(axis=1)
    return mean(scene_errors).within(0)
