"""95% confidence intervals. Every array holds one value per scene, and two arrays are paired by scene."""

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
NOTHING = 1e-14  # a mean no larger than this is zero but for rounding, and cannot be divided by


@dataclass(frozen=True)
class Estimate:
    """A value and its confidence interval, from `n` scenes. NaN means undefined; an infinite end means unbounded."""

    value: float
    low: float
    high: float
    n: int
    unit: str = ""

    def within(self, low: float, high: float = math.inf) -> "Estimate":
        """Clip the interval to the range that the quantity can take."""
        if math.isnan(self.value):
            return self
        return replace(self, low=max(self.low, low), high=min(self.high, high))

    def to_dict(self) -> dict[str, float | str | None]:
        """Convert to JSON's types, with None for a number that is not finite."""
        return {
            "value": _finite_or_none(self.value),
            "low": _finite_or_none(self.low),
            "high": _finite_or_none(self.high),
            "n": self.n,
            "unit": self.unit,
        }


def _finite_or_none(number: float) -> float | None:
    return float(number) if math.isfinite(number) else None


def _unbounded(value: float, n: int, unit: str = "") -> Estimate:
    return Estimate(value, -math.inf, math.inf, n, unit)


def _normal_critical() -> float:
    """The two-sided critical value of the standard normal distribution."""
    return float(ndtri((1 + CONFIDENCE) / 2))


def _student_critical(n: int) -> float:
    """The two-sided critical value of Student's t for the mean of `n` values."""
    return float(stdtrit(n - 1, (1 + CONFIDENCE) / 2))


@lru_cache(maxsize=8)
def _resample_weights(n: int) -> Floats:
    """Each scene's weight in each bootstrap resample, [RESAMPLES, n]. Rows sum to one.

    The seed is fixed, so the same values in the same order give the same interval.
    """
    counts = np.random.default_rng(n).multinomial(n, np.full(n, 1 / n), RESAMPLES)
    return counts / n


def _bootstrap_critical(shifts: Floats, variances: Floats, n: int) -> float:
    """The critical value of the symmetric bootstrap-t, from each resample's shift and variance [RESAMPLES]."""
    student = _student_critical(n)
    with np.errstate(divide="ignore", invalid="ignore"):
        standard_errors = np.sqrt(np.maximum(variances, 0) / (n - 1))
        t = np.abs(shifts) / standard_errors
    t = np.nan_to_num(t, nan=math.inf)
    t = np.minimum(t, MAX_WIDENING * student)
    return max(float(np.quantile(t, CONFIDENCE)), student)


def _critical_for_mean(values: Floats) -> float:
    """The half width of the mean's interval, in standard errors."""
    n = len(values)
    if n > MAX_BOOTSTRAP_SCENES:
        return _student_critical(n)
    weights = _resample_weights(n)
    centred = values - values.mean()
    shifts = weights @ centred
    variances = weights @ centred**2 - shifts**2
    return _bootstrap_critical(shifts, variances, n)


def standard_error(values: Floats) -> float:
    """The standard error of the mean, which is exactly zero if all values are equal."""
    if np.ptp(values) == 0:
        return 0.0
    return float(values.std(ddof=1)) / math.sqrt(len(values))


def mean(values: Floats, unit: str = "") -> Estimate:
    """The mean, with a symmetric bootstrap-t interval. Equal values give an interval of no width."""
    n = len(values)
    if n == 0:
        return _unbounded(math.nan, n, unit)
    if n == 1 or not np.isfinite(values).all():
        return _unbounded(sum(values.tolist()) / n, n, unit)
    value = float(values.mean())
    half_width = _critical_for_mean(values) * standard_error(values)
    return Estimate(value, value - half_width, value + half_width, n, unit)


def _is_nothing(values: Floats) -> bool:
    return bool(abs(values.mean()) <= NOTHING)


def ratio(top: Floats, bottom: Floats) -> Estimate:
    """mean(top) / mean(bottom) for values that are never negative, with a bootstrap-t interval on its log.

    Where the bootstrap does not apply, the interval is Fieller's.
    """
    n = len(top)
    if n < 2 or _is_nothing(bottom) or top.sum() == 0:
        return signed_ratio(top, bottom).within(0)
    relative_top = top / top.mean()
    relative_bottom = bottom / bottom.mean()
    log_error = standard_error(relative_top - relative_bottom)
    if log_error > MAX_LOG_ERROR or n > MAX_BOOTSTRAP_SCENES:
        return signed_ratio(top, bottom).within(0)
    value = float(top.mean() / bottom.mean())
    half_width = _critical_for_log_ratio(relative_top, relative_bottom) * log_error
    return Estimate(value, value * math.exp(-half_width), value * math.exp(half_width), n)


def _critical_for_log_ratio(a: Floats, b: Floats) -> float:
    """The half width of the interval of log(mean(a) / mean(b)), in standard errors. Both means must be 1."""
    n = len(a)
    moments = _resample_weights(n) @ np.stack([a, b, a * a, a * b, b * b], axis=1)
    mean_a, mean_b, mean_aa, mean_ab, mean_bb = moments.T
    with np.errstate(divide="ignore", invalid="ignore"):
        shifts = np.log(mean_a / mean_b)
        variances = mean_aa / mean_a**2 - 2 * mean_ab / (mean_a * mean_b) + mean_bb / mean_b**2  # the delta method
        return _bootstrap_critical(shifts, variances, n)


def signed_ratio(top: Floats, bottom: Floats) -> Estimate:
    """mean(top) / mean(bottom) with Fieller's interval, which is unbounded unless the bottom is clear of zero."""
    n = len(top)
    if n == 0 or _is_nothing(bottom):
        return _unbounded(math.nan, n)
    value = float(top.mean() / bottom.mean())
    if n == 1:
        return _unbounded(value, n)
    residuals = top - value * bottom
    if np.ptp(residuals) == 0:
        return Estimate(value, value, value, n)

    # Solve mean(top - r bottom)^2 = t^2 var(top - r bottom) / n, a quadratic in r - value.
    scaled_covariance = np.cov(residuals, bottom) * _critical_for_mean(residuals) ** 2 / n
    residual_term = scaled_covariance[0, 0]
    cross_term = scaled_covariance[0, 1]
    curvature = bottom.mean() ** 2 - scaled_covariance[1, 1]
    if curvature <= 0:
        return _unbounded(value, n)
    root = math.sqrt(cross_term**2 + curvature * residual_term)
    low = value - (cross_term + root) / curvature
    high = value + (root - cross_term) / curvature
    return Estimate(value, low, high, n)


def complement(estimate: Estimate) -> Estimate:
    """One minus the estimate."""
    return replace(estimate, value=1 - estimate.value, low=1 - estimate.high, high=1 - estimate.low)


def skill(model: Floats, baseline: Floats) -> Estimate:
    """The skill score 1 - mean(model) / mean(baseline), from errors: 1 is perfect and 0 matches the baseline."""
    return complement(ratio(model, baseline))


def share(hits: float, n: int) -> Estimate:
    """The proportion hits / n, with Wilson's interval."""
    if n == 0:
        return Estimate(math.nan, 0.0, 1.0, 0)
    z_squared = _normal_critical() ** 2
    middle = (hits + z_squared / 2) / (n + z_squared)
    half_width = math.sqrt(z_squared * (hits * (n - hits) / n + z_squared / 4)) / (n + z_squared)
    return Estimate(hits / n, middle - half_width, middle + half_width, n).within(0, 1)


def crossed_difference(first: Floats, second: Floats, unit: str = "") -> Estimate:
    """The difference of means of two groups [training seeds, scenes], with both scenes and seeds taken as random.

    The half widths due to scenes and to each group's seeds add in squares, which errs on the wide side.
    """
    over_scenes = mean(first.mean(axis=0) - second.mean(axis=0), unit)
    half_widths = [over_scenes.high - over_scenes.value]
    for group in (first, second):
        if len(group) > 1:
            seed_means = group.mean(axis=1)
            half_widths.append(_student_critical(len(group)) * standard_error(seed_means))
    half_width = math.hypot(*half_widths)
    return replace(over_scenes, low=over_scenes.value - half_width, high=over_scenes.value + half_width)


def paired_difference(first: Floats, second: Floats) -> Estimate:
    """The difference of two paired proportions, given as zeros and ones, with Bonett and Price's interval."""
    n = len(first)
    if n == 0:
        return Estimate(math.nan, -1.0, 1.0, 0)
    # The method adds one win and one loss to the data.
    win_rate = (float((first > second).sum()) + 1) / (n + 2)
    loss_rate = (float((first < second).sum()) + 1) / (n + 2)
    middle = win_rate - loss_rate
    half_width = _normal_critical() * math.sqrt((win_rate + loss_rate - middle**2) / (n + 2))
    value = float(np.mean(first - second))
    return Estimate(value, middle - half_width, middle + half_width, n).within(-1, 1)
