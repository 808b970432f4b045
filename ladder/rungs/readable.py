"""Figures that come from readable frames alone.

A scene with too few readable frames has NaN for such a measure. A figure that too few scenes give is undefined.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from wmladder.envs.core.arrays import Bools, Floats
from wmladder.ladder.core.table import ScoreTable
from wmladder.ladder.core.thresholds import THRESHOLDS
from wmladder.ladder.stats import intervals
from wmladder.ladder.stats.intervals import Estimate

ROUNDING = 1e-9  # relative; errors this close are equal, so that the last digits earn no skill


def enough(readable: Bools) -> bool:
    """Whether enough of a scene's sightings, of any shape, can be read for it to give a value."""
    return readable.size > 0 and bool(readable.mean() >= THRESHOLDS.readable_frames)


def scene_mean(values: Floats, readable: Bools) -> float:
    """The mean of a scene's readable values, or NaN if they are too few. The two arrays have one shape."""
    if not enough(readable):
        return math.nan
    return float(values[readable].mean())


def scenes(*columns: Floats) -> list[Floats]:
    """Columns [scenes] without the scenes in which any is NaN. They are all empty if too few scenes are left."""
    kept = np.asarray(~np.isnan(columns).any(axis=0))
    if kept.sum() < THRESHOLDS.readable_scenes * len(kept):
        kept[:] = False
    return [column[kept] for column in columns]


def values(scores: ScoreTable, metric: str, subject: str = "") -> Floats:
    """A metric in the scenes that give it, or in none if those are too few."""
    (kept,) = scenes(scores.values(metric, subject))
    return kept


def estimate(statistic: Callable[..., Estimate], *columns: Floats) -> Estimate:
    """A statistic of columns [scenes], over the scenes that give a value.

    If those are too few it is undefined, and `n` counts the scenes that were tried.
    """
    kept = scenes(*columns)
    found = statistic(*kept)
    if len(kept[0]):
        return found
    return Estimate(math.nan, -math.inf, math.inf, len(columns[0]), found.unit)


def mean(column: Floats, unit: str = "") -> Estimate:
    """The mean of a column [scenes], over the scenes that give a value."""
    return estimate(partial(intervals.mean, unit=unit), column)


def skill(scores: ScoreTable, baseline: str, error: str) -> Estimate:
    """The skill against a baseline, from the readable form of an error."""
    return estimate(intervals.skill, *scores.against(baseline, f"readable_{error}"))


def motion_ratio(on_readable: float, on_all: float) -> float:
    """A still image's error on the sightings that can be read, over its error on all of them."""
    return on_readable / on_all if on_all > 0 else 1.0


def skill_against_still(scores: ScoreTable, baseline: str, error: str) -> Estimate:
    """The same skill against a still image, whose error is scaled by `motion_ratio` to the model's readable sightings.

    Without that, a still image would beat itself by erasing its fastest body.
    """
    metric = f"readable_{error}"
    scores = scores.shared_with(baseline, metric)
    model, still = scores.against(baseline, metric)
    still = still * scores.values("motion_ratio")
    model = np.where(np.isclose(model, still, rtol=ROUNDING, atol=0), still, model)
    return estimate(intervals.skill, model, still)


def long_gaps(unread: Bools) -> Bools:
    """The frames of `unread` [K, ...] that lie in a run too long to be bridged."""
    length = THRESHOLDS.bridged_frames + 1
    in_gap = np.zeros(unread.shape, bool)
    for start in range(len(unread) - length + 1):
        in_gap[start : start + length] |= unread[start : start + length].all(axis=0)
    return in_gap | unread.all(axis=0)
