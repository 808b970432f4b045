"""Position error, as every rung counts it."""

from collections.abc import Callable

import numpy as np

from wmladder.envs.core.arrays import Bools, Floats
from wmladder.ladder.core.table import Measures
from wmladder.ladder.core.truth import Trial


def capped_distance(predicted: Floats, truth: Floats, cap: float) -> Floats:
    """Metres between points [..., D], at most the cap. An unreadable point costs the cap."""
    return np.asarray(np.fmin(np.linalg.norm(predicted - truth, axis=-1), cap))


def errors(trial: Trial, branch: str) -> Floats:
    """Each body's capped error in each frame, [K, O], averaged over the samples."""
    truth = trial.truth.branches[branch].future
    return np.asarray(capped_distance(trial.readings[branch].positions, truth, trial.thresholds.cap).mean(axis=0))


def lost(trial: Trial, branch: str) -> Floats:
    """The share of samples in which a body is missing or doubled, [K, O]."""
    return np.asarray(np.isnan(trial.readings[branch].positions[..., 0]).mean(axis=0))


def error_curve(values: Floats, scored: Bools) -> Floats:
    """Average [K, O] over the bodies that are scored in each frame."""
    return np.asarray((values * scored).sum(axis=1) / np.maximum(scored.sum(axis=1), 1))


def basic_measures(trial: Trial) -> Measures:
    """`error` and `unreadable`, over all scored bodies in all branches."""
    return {"error": _scored_mean(trial, errors), "unreadable": _scored_mean(trial, lost)}


def _scored_mean(trial: Trial, measure: Callable[[Trial, str], Floats]) -> float:
    values = [measure(trial, branch)[trial.scored(branch)] for branch in trial.truth.branches]
    return float(np.concatenate(values).mean())
