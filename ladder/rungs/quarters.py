"""The early and the late part of a rollout, and the error in each."""

import math

import numpy as np

from wmladder.envs.core.arrays import Array
from wmladder.ladder.rungs import readable
from wmladder.ladder.rungs.tracking import Sightings

EARLY, LATE = 2, 4  # quarters, counted from 1; in the first, constant velocity is nearly exact


def quarter(curves: Array, number: int) -> Array:
    """One quarter of curves [..., K], counted from 1."""
    length = curves.shape[-1]
    return curves[..., (number - 1) * length // 4 : number * length // 4]


def level(sightings: Sightings, cap: float) -> float:
    """The mean of the error curve, over the frames in which the truth shows any body."""
    return float(np.nanmean(sightings.curve(cap)))


def readable_level(sightings: Sightings, cap: float) -> float:
    """The mean of the error curve on readable frames, or NaN if those are too few."""
    if not readable.enough(~sightings.unreadable[sightings.scored]):
        return math.nan
    return float(np.nanmean(sightings.curve(cap, readable_only=True)))
