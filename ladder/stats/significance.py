"""Hypothesis tests, most of them one-sided against a minimum effect, and Holm's correction."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import bdtr, bdtrc, stdtr

from wmladder.envs.core.arrays import Floats
from wmladder.ladder.stats.intervals import RESAMPLES, standard_error

MIN_VARIANCE = 1e-100  # below this, the squares in Welch's degrees of freedom may underflow
TIE_TOLERANCE = 1e-12  # totals this close differ only by rounding


def _upper_tail(excess: float, error: float, degrees_of_freedom: float) -> float:
    """The probability that Student's t exceeds excess / error."""
    if error == 0:
        return 0.0 if excess > 0 else 1.0
    return float(stdtr(degrees_of_freedom, -excess / error))


def mean_above(values: Floats, bound: float) -> float:
    """The p-value for the claim that the mean exceeds `bound` (Student's t)."""
    if len(values) < 2:
        return 1.0
    excess = float(values.mean()) - bound
    return _upper_tail(excess, standard_error(values), len(values) - 1)


def mean_below(values: Floats, bound: float) -> float:
    """The p-value for the claim that the mean is less than `bound` (Student's t)."""
    return mean_above(-values, -bound)


def difference_above(first: Floats, second: Floats, bound: float) -> float:
    """The p-value for the claim that mean(first) - mean(second) exceeds `bound`, unpaired (Welch's t)."""
    if len(first) < 2 or len(second) < 2:
        return 1.0
    first_variance = standard_error(first) ** 2
    second_variance = standard_error(second) ** 2
    variance = first_variance + second_variance
    degrees_of_freedom = 1.0
    if variance > MIN_VARIANCE:
        weighted_squares = first_variance**2 / (len(first) - 1) + second_variance**2 / (len(second) - 1)
        degrees_of_freedom = variance**2 / weighted_squares
    excess = float(first.mean() - second.mean()) - bound
    return _upper_tail(excess, math.sqrt(variance), degrees_of_freedom)


def share_above(hits: Floats, bound: float) -> float:
    """The exact p-value for the claim that more than `bound` of scenes are hits, given zeros and ones."""
    count = int(hits.sum())
    if count == 0:
        return 1.0
    return float(bdtrc(count - 1, len(hits), bound))


def permutation_p(splits: Floats) -> float:
    """The Monte Carlo p-value of a permutation test within scenes.

    `splits` is a statistic [scenes, relabellings], with the observed labelling in the first column.
    """
    scenes, relabellings = splits.shape
    picks = np.random.default_rng(0).integers(relabellings, size=(scenes, RESAMPLES))
    totals = np.take_along_axis(splits, picks, axis=1).sum(axis=0)
    observed = splits[:, 0].sum()
    as_extreme = (totals >= observed - TIE_TOLERANCE).sum()
    return float(1 + as_extreme) / (1 + RESAMPLES)


def mcnemar(wins: int, losses: int) -> float:
    """The exact two-sided p-value for paired successes, from the counts of discordant pairs."""
    discordant = wins + losses
    if discordant == 0:
        return 1.0
    one_sided = float(bdtr(min(wins, losses), discordant, 0.5))
    return min(2 * one_sided, 1.0)


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust p-values by Holm's method, so that the chance of any false claim stays at the nominal level."""
    order = np.argsort(p_values, kind="stable")
    tests_remaining = np.arange(len(order), 0, -1)
    scaled = np.asarray(p_values)[order] * tests_remaining
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(scaled)
    return [min(float(p), 1.0) for p in adjusted]
