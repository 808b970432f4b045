"""Position error, as every rung counts it."""

import numpy as np

from wmladder.envs.core.arrays import Bools, Floats
from wmladder.ladder.core.table import Measures
from wmladder.ladder.core.trial import Trial


def capped_distance(predicted: Floats, truth: Floats, cap: float) -> Floats:
    """Metres between points [..., 3], at most the cap. An unreadable point costs the cap."""
    return np.asarray(np.fmin(np.linalg.norm(predicted - truth, axis=-1), cap))


def errors(trial: Trial, branch: str) -> Floats:
    """[K, O], averaged over the samples."""
    truth = trial.case.branches[branch].positions[0]
    return np.asarray(capped_distance(trial.readings[branch].positions, truth, trial.thresholds.cap).mean(axis=0))


def lost(trial: Trial, branch: str) -> Floats:
    """[K, O]: the share of samples in which a body is missing or doubled."""
    return np.asarray(np.isnan(trial.readings[branch].positions[..., 0]).mean(axis=0))


def error_curve(values: Floats, scored: Bools) -> Floats:
    """Average [K, O] over the bodies that are scored in each frame."""
    return np.asarray((values * scored).sum(axis=1) / np.maximum(scored.sum(axis=1), 1))


def basic_measures(trial: Trial) -> Measures:
    """`error` and `unreadable`, over all scored bodies in all branches."""
    scored = {branch: trial.scored(branch) for branch in trial.case.branches}
    return {
        name: float(np.concatenate([measure(trial, branch)[mask] for branch, mask in scored.items()]).mean())
        for name, measure in (("error", errors), ("unreadable", lost))
    }
