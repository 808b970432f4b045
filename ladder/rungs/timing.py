"""How fast predicted time runs, and when contacts happen, from tracks alone."""

import math

import numpy as np

from wmladder.envs.core.arrays import Bools, Floats
from wmladder.ladder.rungs import readable
from wmladder.ladder.rungs.tracking import capped_distance

SCALES = np.linspace(0, 2, 201)


def fit_time_scale(predicted: Floats, reference: Floats, scored: Bools, cap: float) -> tuple[float, float]:
    """Find the s that best matches predicted(t) to reference(s t).

    Args:
        predicted: [K, O, D] at frames 1 to K, with NaN where a body cannot be read.
        reference: [2K + 1, O, D] at frames 0 to 2K.
        scored: [K, O].
        cap: The most that one position can be wrong by.

    Returns:
        The scale, and the share of the error at s = 1 that it removes. Both are NaN if too few frames can be read.
    """
    read = ~np.isnan(predicted[..., 0])
    if not readable.enough(read[scored]):
        return math.nan, math.nan
    times = SCALES[:, None] * np.arange(1, len(predicted) + 1)
    before = np.minimum(times.astype(int), len(reference) - 2)
    blend = (times - before)[..., None, None]
    warped = (1 - blend) * reference[before] + blend * reference[before + 1]
    residuals = (capped_distance(predicted, warped, cap) * (scored & read)).sum(axis=(1, 2))
    unwarped = residuals[len(SCALES) // 2]
    if residuals.min() == unwarped:
        return 1.0, 0.0
    return float(SCALES[residuals.argmin()]), float(1 - residuals.min() / unwarped)


def first_contact(track: Floats, kink: float) -> int | None:
    """The first frame, counted from its third, at which a track [2 + K, D] changes its step by over `kink` metres.

    A kink beside a frame that is NaN does not show.
    """
    kinks = np.linalg.norm(np.diff(track, 2, axis=0), axis=-1) > kink
    return int(kinks.argmax()) if kinks.any() else None


def reach(track: Floats) -> float:
    """The furthest that a track [K, D] gets from its first point. Unlike path length, jitter adds little."""
    return float(np.linalg.norm(track - track[0], axis=-1).max())
