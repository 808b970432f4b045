"""What is asked of a model about one case, and what comes back."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from wmladder.envs.arrays import Array, Floats, Frames
from wmladder.scenarios.case import Case
from wmladder.scenarios.seeds import derive

PIXELS, POSITIONS = "pixels", "positions"  # the tracks


@dataclass(frozen=True)
class Request:
    """Samples of one branch's future."""

    name: str
    branch: str
    samples: int = 1
    withheld: bool = False  # zeros take the place of the future's actions
    outcomes: int = 0  # true futures for the model's `log_prob`, once it has predicted

    def actions(self, case: Case) -> Floats:
        """float32 [K, A]"""
        actions = case.branches[self.branch].future_actions
        return np.zeros_like(actions) if self.withheld else actions.copy()

    def seeds(self, case: Case) -> Array:
        """int64 [samples]. Unrelated to each other, shared by all of a case's branches, and small
        enough for any library's seeding function."""
        return np.array([derive(*case.id, "sample", s) >> 32 for s in range(self.samples)], np.int64)


@dataclass(frozen=True)
class Answer:
    """S samples of a future, on one track or both."""

    frames: Frames | None = None  # [S, K, H, W, 3]
    positions: Floats | None = None  # [S, K, O, 3]
    log_prob: Floats | None = None  # of each of some true futures
    notes: tuple[str, ...] = ()  # what was done to a stored clip, once for each
    problems: tuple[str, ...] = ()  # stored clips that could not be used, and so are blank

    @property
    def outputs(self) -> dict[str, Array]:
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}


Answers = Mapping[str, Answer]  # by request name
