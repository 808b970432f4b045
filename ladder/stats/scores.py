"""Proper scores for samples, in their fair form: the expected score does not depend on how many there are.

Samples are [M, ..., D] and outcomes [R, ..., D]. A point with NaN in it is unreadable: it lies at
the cap from every outcome, and adds nothing to the spread, so erasing never earns anything back.
"""

import math
from itertools import combinations

import numpy as np

from wmladder.envs.core.arrays import Floats


def distances(first: Floats, second: Floats, cap: float, lost: float) -> Floats:
    """Capped distances between all pairs, [M, R, ...], with `lost` where either is unreadable."""
    squares = sum((first[:, None, ..., d] - second[None, :, ..., d]) ** 2 for d in range(first.shape[-1]))
    lengths = np.minimum(np.sqrt(squares), cap)
    return np.where(np.isnan(lengths), lost, lengths)


def _fair(apart: Floats, among: Floats) -> Floats:
    m = len(among)
    spread = among.sum(axis=(0, 1)) / (2 * m * (m - 1)) if m > 1 else 0.0
    return np.asarray(apart.mean(axis=(0, 1)) - spread)


def energy_score(samples: Floats, outcomes: Floats, cap: float = math.inf) -> Floats:
    """The energy score of points, averaged over the outcomes: [...]. One sample gives plain distance."""
    return _fair(distances(samples, outcomes, cap, cap), distances(samples, samples, cap, 0.0))


def crps(samples: Floats, outcomes: Floats, cap: float = math.inf) -> Floats:
    """The continuous ranked probability score of scalars [M, ...] against outcomes [R, ...]."""
    return energy_score(samples[..., None], outcomes[..., None], cap)


def _path_distances(first: Floats, second: Floats, cap: float, lost: float) -> Floats:
    """Between all pairs of paths [M, K, D]: the root mean square, over frames, of the capped distance."""
    return np.asarray(np.sqrt((distances(first, second, cap, lost) ** 2).mean(axis=-1)))


def path_score(samples: Floats, outcomes: Floats, cap: float = math.inf) -> float:
    """The energy score of whole paths [M, K, D]. Unlike a mean of frames' scores, it sees a sample change its mind."""
    return float(_fair(_path_distances(samples, outcomes, cap, cap), _path_distances(samples, samples, cap, 0.0)))


def own_path_score(outcomes: Floats, cap: float = math.inf) -> float:
    """What fresh samples from the outcomes' own distribution would score, in expectation."""
    return _off_diagonal(_path_distances(outcomes, outcomes, cap, 0.0)) / 2


def energy_distance(first: Floats, second: Floats) -> float:
    """Between the distributions of two sets of points [M, D] and [N, D]."""
    apart, *among = (distances(a, b, math.inf, 0.0) for a, b in ((first, second), (first, first), (second, second)))
    return 2 * float(apart.mean()) - sum(map(_off_diagonal, among))


def _off_diagonal(pairs: Floats) -> float:
    return float(pairs.sum() - pairs.trace()) / max(pairs.size - len(pairs), 1)


def _pooled_distances(first: Floats, second: Floats, cap: float) -> Floats:
    """Between all paths of two sets. A point that both paths lack is no difference between them."""
    paths = np.concatenate([first, second])
    lost = np.isnan(paths[..., 0])
    apart = np.where(lost[:, None] & lost, 0.0, distances(paths, paths, cap, cap))
    return np.asarray(np.sqrt((apart**2).mean(axis=-1)))


def systematic_distance(first: Floats, second: Floats, cap: float) -> float:
    """Half the energy distance between two sets of paths [M, K, D]: zero, in expectation, if they are alike.

    Samples with the same number may share a seed, so they are never compared, unless they are the only ones.
    """
    m, pairs = len(first), _pooled_distances(first, second, cap)
    if m == 1:
        return float(pairs[0, 1])
    return _off_diagonal(pairs[:m, m:]) - (_off_diagonal(pairs[:m, :m]) + _off_diagonal(pairs[m:, m:])) / 2


def split_distances(first: Floats, second: Floats, cap: float) -> Floats:
    """The energy distance for every way to halve the pooled paths, the given way first."""
    m, pairs, found = len(first), _pooled_distances(first, second, cap), []
    for others in combinations(range(1, 2 * m), m - 1):
        left = np.isin(np.arange(2 * m), (0, *others))
        within = _off_diagonal(pairs[left][:, left]) + _off_diagonal(pairs[~left][:, ~left])
        found.append(2 * pairs[left][:, ~left].mean() - within)
    return np.array(found)
