"""95% intervals. Every array holds one value a scene, and two arrays are paired by scene."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy.special import ndtri, stdtrit

from wmladder.envs.core.arrays import Floats

CONFIDENCE = 0.95
RESAMPLES = 1999
MAX_BOOTSTRAP_SCENES = 2048  # beyond this Student's t is as good, and needs no memory
# When one or two scenes hold all the variance, resamples without them have none and their t is
# unbounded. This multiple of Student's t matches the exact Poisson limit for a single event.
MAX_WIDENING = 2.25
MAX_LOG_ERROR = 1 / 3  # above this relative error a few scenes carry a ratio, and its log is no longer normal


@dataclass(frozen=True)
class Estimate:
    """A figure and its interval. NaN means undefined; an infinite end means unbounded."""

    value: float
    low: float
    high: float
    n: int
    unit: str = ""

    def within(self, low: float, high: float = math.inf) -> "Estimate":
        """Cut the interval to the range that the quantity can take."""
        if math.isnan(self.value):
            return self
        return replace(self, low=max(self.low, low), high=min(self.high, high))

    def to_dict(self) -> dict[str, float | str | None]:
        numbers = {"value": self.value, "low": self.low, "high": self.high}
        finite = {key: float(x) if math.isfinite(x) else None for key, x in numbers.items()}
        return {**finite, "n": self.n, "unit": self.unit}


def _unbounded(value: float, n: int, unit: str = "") -> Estimate:
    return Estimate(value, -math.inf, math.inf, n, unit)


def _student(n: int) -> float:
    return float(stdtrit(n - 1, (1 + CONFIDENCE) / 2))


@lru_cache(maxsize=8)
def _resamples(n: int) -> Floats:
    """[RESAMPLES, n] weights that sum to one. Fixed, so that equal data give equal intervals."""
    return np.random.default_rng(n).multinomial(n, np.full(n, 1 / n), RESAMPLES) / n


def _critical(shifts: Floats, variances: Floats, n: int) -> float:
    """The symmetric bootstrap-t's critical value, from each resample's shift and variance."""
    with np.errstate(divide="ignore", invalid="ignore"):
        t = np.abs(shifts) / np.sqrt(np.maximum(variances, 0) / (n - 1))
    t = np.minimum(np.nan_to_num(t, nan=math.inf), MAX_WIDENING * _student(n))
    return max(float(np.quantile(t, CONFIDENCE)), _student(n))


def _critical_for_mean(values: Floats) -> float:
    n, centred = len(values), values - values.mean()
    if n > MAX_BOOTSTRAP_SCENES:
        return _student(n)
    shifts = _resamples(n) @ centred
    return _critical(shifts, _resamples(n) @ centred**2 - shifts**2, n)


def standard_error(values: Floats) -> float:
    return float(values.std(ddof=1)) / math.sqrt(len(values)) if np.ptp(values) else 0.0


def mean(values: Floats, unit: str = "") -> Estimate:
    """The mean, with a symmetric bootstrap-t interval. Equal values give an interval of no width."""
    if len(values) < 2 or not np.isfinite(values).all():
        return _unbounded(sum(values.tolist()) / len(values) if len(values) else math.nan, len(values), unit)
    value, half = float(values.mean()), _critical_for_mean(values) * standard_error(values)
    return Estimate(value, value - half, value + half, len(values), unit)


def ratio(top: Floats, bottom: Floats) -> Estimate:
    """mean(top) / mean(bottom) for values that are never negative: the bootstrap-t on the log."""
    n = len(top)
    if n < 2 or bottom.sum() == 0 or top.sum() == 0:
        return signed_ratio(top, bottom).within(0)
    value = float(top.mean() / bottom.mean())
    a, b = top / top.mean(), bottom / bottom.mean()
    error = standard_error(a - b)
    if error > MAX_LOG_ERROR or n > MAX_BOOTSTRAP_SCENES:
        return signed_ratio(top, bottom).within(0)
    mean_a, mean_b, aa, ab, bb = (_resamples(n) @ np.stack([a, b, a * a, a * b, b * b], axis=1)).T
    with np.errstate(divide="ignore", invalid="ignore"):
        variances = aa / mean_a**2 - 2 * ab / (mean_a * mean_b) + bb / mean_b**2
        half = _critical(np.log(mean_a / mean_b), variances, n) * error
    return Estimate(value, value * math.exp(-half), value * math.exp(half), n)


def signed_ratio(top: Floats, bottom: Floats) -> Estimate:
    """mean(top) / mean(bottom) by Fieller's method; unbounded unless the bottom is clear of zero."""
    n = len(top)
    if n == 0 or bottom.sum() == 0:
        return _unbounded(math.nan, n)
    value = float(top.mean() / bottom.mean())
    if n == 1:
        return _unbounded(value, n)
    residuals = top - value * bottom
    if not np.ptp(residuals):
        return Estimate(value, value, value, n)
    # Solve mean(top - r bottom)^2 = t^2 var(top - r bottom) / n for r - value.
    (rr, rb), (_, bb) = np.cov(residuals, bottom) * _critical_for_mean(residuals) ** 2 / n
    curvature = bottom.mean() ** 2 - bb
    if curvature <= 0:
        return _unbounded(value, n)
    root = math.sqrt(rb**2 + curvature * rr)
    return Estimate(value, value - (rb + root) / curvature, value + (root - rb) / curvature, n)


def complement(estimate: Estimate) -> Estimate:
    """One minus the estimate."""
    return replace(estimate, value=1 - estimate.value, low=1 - estimate.high, high=1 - estimate.low)


def skill(model: Floats, baseline: Floats) -> Estimate:
    """1 - mean(model) / mean(baseline), for errors: 1 is perfect and 0 no better than the baseline."""
    return complement(ratio(model, baseline))


def share(hits: int, n: int) -> Estimate:
    """A proportion, with Wilson's interval."""
    if n == 0:
        return Estimate(math.nan, 0.0, 1.0, 0)
    z2 = float(ndtri((1 + CONFIDENCE) / 2)) ** 2
    middle = (hits + z2 / 2) / (n + z2)
    half = math.sqrt(z2 * (hits * (n - hits) / n + z2 / 4)) / (n + z2)
    return Estimate(hits / n, middle - half, middle + half, n).within(0, 1)


def crossed_difference(first: Floats, second: Floats, unit: str = "") -> Estimate:
    """The difference of means of two groups [training seeds, scenes], with both scenes and seeds taken as random.

    The half widths due to scenes and to each group's seeds add in squares, which errs on the wide side.
    """
    paired = mean(first.mean(axis=0) - second.mean(axis=0), unit)
    seeds = [_student(len(group)) * standard_error(group.mean(axis=1)) for group in (first, second) if len(group) > 1]
    half = math.hypot(paired.high - paired.value, *seeds)
    return replace(paired, low=paired.value - half, high=paired.value + half)


def paired_difference(first: Floats, second: Floats) -> Estimate:
    """The difference of two paired proportions, given as zeros and ones, with Bonett and Price's interval."""
    if not (n := len(first)):
        return Estimate(math.nan, -1.0, 1.0, 0)
    wins, losses = ((float(hits.sum()) + 1) / (n + 2) for hits in (first > second, first < second))
    half = float(ndtri((1 + CONFIDENCE) / 2)) * math.sqrt((wins + losses - (wins - losses) ** 2) / (n + 2))
    return Estimate(float(np.mean(first - second)), wins - losses - half, wins - losses + half, n).within(-1, 1)
