"""Proper scores for samples, in their fair form: the expected score does not depend on how many there are.

Samples are [M, ..., D] and outcomes [R, ..., D]. A point with NaN in it is unreadable: it lies at
the cap from every outcome, and adds nothing to the spread, so erasing never earns anything back.
"""

import math

import numpy as np

from wmladder.envs.arrays import Floats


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
