"""Position error, as every rung counts it."""

import math
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from wmladder.envs.core.arrays import Bools, Floats
from wmladder.ladder.core.reading import DOUBLED, MISSING
from wmladder.ladder.core.table import Measures
from wmladder.ladder.core.truth import Trial
from wmladder.ladder.rungs import readable
from wmladder.ladder.rungs.cover import emptied_frames, under_cover

STATUSES = ("unreadable", "missing", "doubled", "left_hidden")  # of `status_measures`


def capped_distance(predicted: Floats, truth: Floats, cap: float) -> Floats:
    """Metres between points [..., D], at most the cap. An unreadable point costs the cap."""
    return np.asarray(np.fmin(np.linalg.norm(predicted - truth, axis=-1), cap))


@dataclass(frozen=True)
class Sightings:
    """Each body in each frame of each sample, against the truth. Every field is [S, K, O], and indexing picks some."""

    scored: Bools  # only the truth decides
    errors: Floats  # m, capped; a body that is not found costs the cap
    charges: Floats  # m; for a body that plainly shows while the truth wholly hides it, and else 0
    missing: Bools  # not found, and not under cover
    doubled: Bools
    left_hidden: Bools  # kept under cover, which can be read, and is an error of dynamics where the truth shows it

    @classmethod
    def of(cls, trial: Trial, name: str) -> Self:
        """The sightings of one branch."""
        branch = trial.truth.branches[name]
        reading = trial.readings[name]
        errors = np.fmin(branch.distances(reading.positions), trial.thresholds.cap)
        absent = reading.status == MISSING
        intrudes = branch.concealed & ~absent & (reading.visible >= trial.thresholds.min_visible)
        left_hidden = under_cover(reading, branch.shown, trial.track, emptied_frames(trial, name))
        return cls(
            scored=np.broadcast_to(branch.scored, errors.shape),
            errors=errors,
            # A hidden body is about a radius from any place where half of it shows, so none is wrong by less.
            charges=np.where(intrudes, np.maximum(errors, trial.truth.radii), 0.0),
            missing=absent & ~left_hidden,
            doubled=np.asarray(reading.status == DOUBLED),
            left_hidden=left_hidden,
        )

    @classmethod
    def of_all_branches(cls, trial: Trial) -> Self:
        """The sightings of every branch, one after another along the frames."""
        parts = [cls.of(trial, name) for name in trial.truth.branches]
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts], axis=1) for field in fields(cls)))

    def __getitem__(self, index: Any) -> Self:
        return type(self)(*(getattr(self, field.name)[index] for field in fields(self)))

    @property
    def unreadable(self) -> Bools:
        return self.missing | self.doubled

    def of_a_still_image(self, trial: Trial, name: str) -> Self:
        """The errors of holding the context's last frame, with the same sightings unreadable."""
        branch = trial.truth.branches[name]
        errors = np.fmin(branch.distances(branch.past[-1]), trial.thresholds.cap)
        return replace(self, errors=np.broadcast_to(errors, self.errors.shape), charges=np.zeros(self.errors.shape))

    def share(self, marked: Bools) -> float:
        """The share of the scored sightings that are marked, or 0 if none is scored."""
        return float((marked & self.scored).sum() / max(self.scored.sum(), 1))

    def error(self, cap: float) -> float:
        """The mean error of the scored sightings, or NaN if there is none."""
        return self._mean(self.scored, cap)

    def readable_error(self, cap: float) -> float:
        """The mean error of the scored sightings that can be read, or NaN if those are too few."""
        if not readable.enough(~self.unreadable[self.scored]):
            return math.nan
        return self._mean(self.scored & ~self.unreadable, cap, charged=~self.doubled)

    def _mean(self, counted: Bools, cap: float, charged: Bools | bool = True) -> float:
        """Charges add to the sum and not to the count, so that drawing a hidden body never lowers the mean."""
        if not counted.any():
            return math.nan
        total = self.errors[counted].sum() + (self.charges * charged).sum()
        return min(float(total / counted.sum()), cap)

    def curve(self, cap: float, *, readable_only: bool = False) -> Floats:
        """The mean error in each frame, [K], with NaN where no sighting counts."""
        counted = self.scored
        charges = self.charges
        if readable_only:
            counted = counted & ~self.unreadable
            charges = np.where(self.doubled, 0.0, charges)
        totals = (self.errors * counted + charges).sum(axis=(0, 2))
        counts = counted.sum(axis=(0, 2))
        return np.where(counts > 0, np.minimum(totals / np.maximum(counts, 1), cap), np.nan)

    def error_measures(self, name: str, cap: float) -> Measures:
        """An error under this name, and the same on readable frames. There is neither if nothing is scored."""
        if not self.scored.any():
            return {}
        return {name: self.error(cap), f"readable_{name}": self.readable_error(cap)}

    def status_measures(self) -> Measures:
        """The shares of the scored sightings that are not found, by the cause."""
        return {
            "unreadable": self.share(self.unreadable),
            "missing": self.share(self.missing),
            "doubled": self.share(self.doubled),
            "left_hidden": self.share(self.left_hidden),
        }


def basic_measures(sightings: Sightings, cap: float) -> Measures:
    """`error`, `readable_error`, and the shares that are not found."""
    return sightings.error_measures("error", cap) | sightings.status_measures()
