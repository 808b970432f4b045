"""Proper scoring rules for samples, in their fair form: the expected score does not depend on the sample count.

Samples are [M, ..., D] and outcomes [R, ..., D]. A point with NaN in it is unreadable: it lies at
the cap from every outcome, and adds nothing to the spread, so erasing a body never improves a score.
Distances between two sets of paths are no scores, and leave such points out.
"""

import math
from itertools import combinations

import numpy as np

from wmladder.envs.core.arrays import Bools, Floats


def distances(first: Floats, second: Floats, cap: float, lost: float) -> Floats:
    """The capped distances between all pairs of points, [M, R, ...], with `lost` where either is unreadable."""
    # One axis at a time, so that no array of all differences [M, R, ..., D] is built.
    squares = sum((first[:, None, ..., axis] - second[None, :, ..., axis]) ** 2 for axis in range(first.shape[-1]))
    lengths = np.minimum(np.sqrt(squares), cap)
    return np.where(np.isnan(lengths), lost, lengths)


def _fair_score(to_outcomes: Floats, among_samples: Floats) -> Floats:
    """The mean of distances [M, R, ...] to the outcomes, less half the mean of those [M, M, ...] among samples."""
    count = len(among_samples)
    spread = 0.0
    if count > 1:
        spread = among_samples.sum(axis=(0, 1)) / (2 * count * (count - 1))
    return np.asarray(to_outcomes.mean(axis=(0, 1)) - spread)


def _off_diagonal_mean(pairs: Floats) -> float:
    """The mean of a square matrix without its diagonal, or zero if it has a single entry."""
    return float(pairs.sum() - pairs.trace()) / max(pairs.size - len(pairs), 1)


def energy_score(samples: Floats, outcomes: Floats, cap: float = math.inf) -> Floats:
    """The energy score of points, averaged over the outcomes: [...]. With one sample it is the distance."""
    to_outcomes = distances(samples, outcomes, cap, lost=cap)
    among_samples = distances(samples, samples, cap, lost=0.0)
    return _fair_score(to_outcomes, among_samples)


def crps(samples: Floats, outcomes: Floats, cap: float = math.inf) -> Floats:
    """The continuous ranked probability score of scalars [M, ...] against outcomes [R, ...]."""
    return energy_score(samples[..., None], outcomes[..., None], cap)


def _root_mean_square(frame_distances: Floats) -> Floats:
    """Reduce distances [..., K] in each frame to one distance between two paths."""
    return np.asarray(np.sqrt((frame_distances**2).mean(axis=-1)))


def path_score(samples: Floats, outcomes: Floats, cap: float = math.inf) -> float:
    """The energy score of whole paths [M, K, D].

    Unlike a mean of the frames' scores, it penalises a sample that jumps from one possible future to another.
    """
    to_outcomes = _root_mean_square(distances(samples, outcomes, cap, lost=cap))
    among_samples = _root_mean_square(distances(samples, samples, cap, lost=0.0))
    return float(_fair_score(to_outcomes, among_samples))


def own_path_score(outcomes: Floats, cap: float = math.inf) -> float:
    """The expected path score of fresh samples from the distribution of the outcomes [R, K, D]."""
    among_outcomes = _root_mean_square(distances(outcomes, outcomes, cap, lost=0.0))
    return _off_diagonal_mean(among_outcomes) / 2


def halves_excess(samples: Floats, kept: Bools, cap: float = math.inf) -> float:
    """How much further apart paths [M, K, D] are within each half of them than between the halves.

    Its expectation is zero for independent samples. Only those that are `kept` [M] count, and it is NaN if too few are.
    """
    pairs = _root_mean_square(distances(samples, samples, cap, lost=0.0))
    in_first = np.arange(len(samples)) < len(samples) // 2
    counted = np.outer(kept, kept) & ~np.eye(len(samples), dtype=bool)
    same_half = in_first[:, None] == in_first
    within = pairs[counted & same_half]
    between = pairs[counted & ~same_half]
    if not (len(within) and len(between)):
        return math.nan
    return float(within.mean() - between.mean())


def energy_distance(first: Floats, second: Floats) -> float:
    """The energy distance between two sets of points, [M, D] and [N, D]."""
    between = float(distances(first, second, math.inf, lost=0.0).mean())
    within_first = _off_diagonal_mean(distances(first, first, math.inf, lost=0.0))
    within_second = _off_diagonal_mean(distances(second, second, math.inf, lost=0.0))
    return 2 * between - (within_first + within_second)


def _pooled_distances(first: Floats, second: Floats, cap: float) -> Floats:
    """The distances [2 M, 2 M] among all paths of two sets, over the points that both have, or NaN if there is none."""
    paths = np.concatenate([first, second])
    frame_distances = distances(paths, paths, cap, lost=math.nan)
    shared = (~np.isnan(frame_distances)).sum(axis=-1)
    mean_squares = np.nansum(frame_distances**2, axis=-1) / np.maximum(shared, 1)
    return np.where(shared > 0, np.sqrt(mean_squares), math.nan)


def _mean_of_known_pairs(pairs: Floats) -> float:
    """The mean of a square matrix without its diagonal and its NaN, or NaN if nothing is left."""
    known = pairs[~np.eye(len(pairs), dtype=bool) & ~np.isnan(pairs)]
    return float(known.mean()) if len(known) else math.nan


def systematic_distance(first: Floats, second: Floats, cap: float) -> float:
    """Half the energy distance between two sets of paths [M, K, D]: zero, in expectation, if they are alike.

    Samples with the same index may share a seed, so they are never compared, unless they are the only ones.
    """
    count = len(first)
    pairs = _pooled_distances(first, second, cap)
    if count == 1:
        return float(pairs[0, 1])
    between = _mean_of_known_pairs(pairs[:count, count:])
    within_first = _mean_of_known_pairs(pairs[:count, :count])
    within_second = _mean_of_known_pairs(pairs[count:, count:])
    return between - (within_first + within_second) / 2


def split_distances(first: Floats, second: Floats, cap: float) -> Floats:
    """The energy distance for every way to halve two pooled sets of paths [M, K, D], the given way first."""
    count = len(first)
    pairs = _pooled_distances(first, second, cap)
    energy_distances = []
    # Path 0 always goes left, so that no split is listed again as its mirror image.
    for others in combinations(range(1, 2 * count), count - 1):
        left = np.isin(np.arange(2 * count), (0, *others))
        right = ~left
        between = pairs[left][:, right].mean()
        within = _off_diagonal_mean(pairs[left][:, left]) + _off_diagonal_mean(pairs[right][:, right])
        energy_distances.append(2 * between - within)
    return np.array(energy_distances)
