"""What every simulator offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from numpy.typing import ArrayLike

from wmladder.envs.core.arrays import Floats
from wmladder.envs.core.trajectory import Trajectory


@dataclass(frozen=True)
class Snapshot:
    """All that decides one run's future, given its actions. It replays bit for bit within one version and platform."""

    state: Floats  # [N]; the simulator's own
    frame: int
    seed: int  # with `frame`, the whole random state


class World(ABC):
    """R runs of one scene, one for each seed, stepped together from the scene's start."""

    def __init__(self, seeds: Sequence[int]) -> None:
        self.seeds = tuple(int(seed) for seed in seeds)
        self.frame = 0

    @abstractmethod
    def now(self) -> Trajectory:
        """The present frame of each run, [R, 1]."""

    @abstractmethod
    def run(self, actions: ArrayLike) -> Trajectory:
        """Apply actions [K, A] or [R, K, A], and return the frames that follow, [R, K]."""

    @abstractmethod
    def save_state(self, run: int) -> Floats:
        """One run's whole state, [N]. Later steps must not change it."""

    @abstractmethod
    def load_state(self, state: Floats) -> None:
        """Put every run into a state that `save_state` gave."""

    def snapshot(self, run: int = 0) -> Snapshot:
        return Snapshot(self.save_state(run), self.frame, self.seeds[run])

    def restore(self, snapshot: Snapshot, *, keep_seeds: bool = False) -> None:
        """Put every run into the snapshot's state. With `keep_seeds` each goes on with its own randomness."""
        self.load_state(snapshot.state)
        self.frame = snapshot.frame
        if not keep_seeds:
            self.seeds = (snapshot.seed,) * len(self.seeds)
