"""Rung 6's paths of the subject, as far as frames show them.

Each true run and each sample may hide the subject in frames of its own. Both are therefore reduced in one way to what
can be seen: while the subject is out of sight it moves straight from one sighting to the next, and after the last it
stays where it was. A sampler that is right about what shows then scores as the simulator does.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wmladder.envs.core.arrays import Bools, Floats
from wmladder.ladder.core.reading import DOUBLED, FOUND
from wmladder.ladder.core.truth import Trial, Truth
from wmladder.ladder.rungs import readable
from wmladder.ladder.rungs.cover import under_cover
from wmladder.scenarios.core.ids import MAIN


def bridged(paths: Floats, seen: Bools, start: Floats) -> Floats:
    """Fill the frames of paths [M, K, D] that are not `seen` [M, K] from those that are, and from the `start` [D]."""
    filled = paths.copy()
    frames = np.arange(paths.shape[1])
    for index in np.flatnonzero(~seen.all(axis=1)):
        times = np.append(-1, frames[seen[index]])
        points = np.vstack([start, paths[index, seen[index]]])
        for axis in range(paths.shape[2]):
            filled[index, :, axis] = np.interp(frames, times, points[:, axis])
    return filled


def _start(truth: Truth) -> Floats:
    return np.asarray(truth.first.past[-1, truth.subject, : truth.axes])


def true_paths(truth: Truth) -> Floats:
    """The subject's path in each true run, [R, K, axes]."""
    paths = truth.first.runs[:, :, truth.subject, : truth.axes]
    return bridged(paths, truth.first.subject_shown >= truth.thresholds.min_visible, _start(truth))


@dataclass(frozen=True)
class SampledPaths:
    """The subject's path in each sample."""

    filled: Floats  # [S, K, axes], with every frame in which it is not seen bridged
    missing: Bools  # [S, K]; not found, and not under cover
    doubled: Bools  # [S, K]

    @classmethod
    def of(cls, trial: Trial) -> Self:
        truth = trial.truth
        least = truth.thresholds.min_visible
        reading = trial.readings[MAIN]
        shown = truth.first.shown.copy()
        shown[:, truth.subject] = truth.first.subject_shown.min(axis=0)  # a sample may hide wherever any run does
        covered = under_cover(reading, shown, trial.track)[:, :, truth.subject]
        status = reading.status[:, :, truth.subject]
        seen = status == FOUND
        if (truth.first.subject_shown < least).any():
            seen &= reading.visible[:, :, truth.subject] >= least
        return cls(
            filled=bridged(reading.positions[:, :, truth.subject, : truth.axes], seen, _start(truth)),
            missing=(status != FOUND) & (status != DOUBLED) & ~covered,
            doubled=np.asarray(status == DOUBLED),
        )

    @property
    def unreadable(self) -> Bools:
        return self.missing | self.doubled

    @property
    def with_gaps(self) -> Floats:
        """Every sample, [S, K, axes], with NaN where it cannot be read."""
        return np.where(self.unreadable[..., None], np.nan, self.filled)

    @property
    def followed(self) -> Bools:
        """The samples [S] in which the subject is never unreadable for long."""
        return np.asarray(~readable.long_gaps(self.unreadable.T).any(axis=0))
