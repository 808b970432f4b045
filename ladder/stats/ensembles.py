"""How a set of samples spreads, and how reliable its odds are. Paths are [M, K, D], with NaN where unreadable."""

import math
from dataclasses import replace

import numpy as np

from wmladder.envs.core.arrays import Array, Floats
from wmladder.ladder.stats.intervals import Estimate, mean, ratio

BINS = 5  # of forecast probability


def _moments(paths: Floats) -> tuple[Array, Floats, Floats]:
    """In each frame: how many samples are readable, their mean, and their unbiased variance summed over axes."""
    count = np.isfinite(paths[..., 0]).sum(axis=0)
    centre = np.nansum(paths, axis=0) / np.maximum(count, 1)[:, None]
    return count, centre, np.nansum((paths - centre) ** 2, axis=(0, -1)) / np.maximum(count - 1, 1)


def variance(paths: Floats) -> float:
    """The variance of the readable samples, averaged over the frames that have any."""
    count, _, variances = _moments(paths)
    return float(variances.sum() / max((count > 0).sum(), 1))


def corrected_variance(paths: Floats) -> float:
    """The variance times (M + 1) / M: for a calibrated sampler, the expected squared error of the samples' mean."""
    count, _, variances = _moments(paths)
    return float((variances * (count + 1) / np.maximum(count, 1)).mean())


def mean_square_error(paths: Floats, outcomes: Floats, cap: float) -> float:
    """Of the samples' mean. A frame with no readable sample costs the cap."""
    count, centre, _ = _moments(paths)
    return float(np.where(count > 0, np.minimum(((centre - outcomes) ** 2).sum(axis=-1), cap**2), cap**2).mean())


def spread_skill(corrected_variances: Floats, square_errors: Floats) -> Estimate:
    """Spread over error, from one value of each a scene: 1 if calibrated, less if overconfident."""
    squared = ratio(corrected_variances, square_errors)
    if math.isnan(squared.value):
        return squared
    value, low, high = np.sqrt(np.maximum([squared.value, squared.low, squared.high], 0)).tolist()
    return replace(squared, value=value, low=low, high=high)


def rank(samples: Floats, outcome: float, tie: float, rng: np.random.Generator) -> int:
    """How many of the scalar samples lie below the outcome. Ties and unreadable samples fall at random."""
    below, above = int((samples < outcome - tie).sum()), int((samples > outcome + tie).sum())
    return int(rng.integers(below, len(samples) - above + 1))


def _bins(forecasts: Floats) -> Array:
    return np.where(np.isnan(forecasts), -1, np.minimum(np.nan_to_num(forecasts) * BINS, BINS - 1).astype(int))


def reliability(forecasts: Floats, frequencies: Floats) -> Floats:
    """[bins, (mean forecast, mean frequency, count)] for the bins that hold any forecast."""
    bins = _bins(forecasts)
    members = (bins == number for number in np.unique(bins[bins >= 0]))
    return np.array([(forecasts[m].mean(), frequencies[m].mean(), m.sum()) for m in members]).reshape(-1, 3)


def calibration_error(forecasts: Floats, frequencies: Floats) -> Estimate:
    """The expected calibration error of [scenes, events], padded with NaN. Each scene weighs the same."""
    known = np.isfinite(forecasts).any(axis=1)
    bins, gaps = _bins(forecasts[known]), (forecasts - frequencies)[known]
    gaps = np.nan_to_num(gaps) / np.isfinite(gaps).sum(axis=1, keepdims=True)
    # With each bin's sign fixed, the error is a mean over scenes, and so has an interval.
    signs = np.sign([gaps[bins == number].sum() for number in range(BINS)])
    return mean((signs[bins] * gaps).sum(axis=1)).within(0)
