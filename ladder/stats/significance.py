"""One-sided tests against a stated minimum effect, and Holm's correction."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import bdtr, bdtrc, stdtr

from wmladder.envs.core.arrays import Floats
from wmladder.ladder.stats.intervals import RESAMPLES, standard_error


def _upper_tail(excess: float, error: float, degrees: float) -> float:
    if error == 0:
        return 0.0 if excess > 0 else 1.0
    return float(stdtr(degrees, -excess / error))


def mean_above(values: Floats, bound: float) -> float:
    """The p-value for the claim that the mean exceeds `bound` (Student's t)."""
    if len(values) < 2:
        return 1.0
    return _upper_tail(float(values.mean()) - bound, standard_error(values), len(values) - 1)


def mean_below(values: Floats, bound: float) -> float:
    return mean_above(-values, -bound)


def difference_above(first: Floats, second: Floats, bound: float) -> float:
    """The p-value for the claim that two unpaired means differ by more than `bound` (Welch's t)."""
    if min(len(first), len(second)) < 2:
        return 1.0
    a, b = standard_error(first) ** 2, standard_error(second) ** 2
    degrees = (a + b) ** 2 / (a**2 / (len(first) - 1) + b**2 / (len(second) - 1)) if a + b > 1e-100 else 1.0
    return _upper_tail(float(first.mean() - second.mean()) - bound, math.sqrt(a + b), degrees)


def share_above(hits: Floats, bound: float) -> float:
    """The exact p-value for the claim that more than `bound` of scenes are hits, given zeros and ones."""
    count = int(hits.sum())
    return float(bdtrc(count - 1, len(hits), bound)) if count else 1.0


def permutation_p(splits: Floats) -> float:
    """A permutation test within scenes, from a statistic [scenes, relabellings] whose first column is the observed."""
    picks = np.random.default_rng(0).integers(splits.shape[1], size=(len(splits), RESAMPLES))
    totals = np.take_along_axis(splits, picks, axis=1).sum(axis=0)
    return float(1 + (totals >= splits[:, 0].sum() - 1e-12).sum()) / (1 + RESAMPLES)


def mcnemar(wins: int, losses: int) -> float:
    """The exact two-sided p-value for paired successes, from the counts of discordant pairs."""
    return min(2 * float(bdtr(min(wins, losses), wins + losses, 0.5)), 1.0) if wins + losses else 1.0


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust p-values so that the chance of any false claim among them stays at the nominal level."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return [min(float(p), 1.0) for p in adjusted]
