"""Which scene each episode of a training set shows."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from wmladder.envs.core.errors import require_known
from wmladder.scenarios.core.ids import CaseId
from wmladder.scenarios.core.released import TRAIN_V1, TRAIN_V2
from wmladder.scenarios.core.released_workbench import TRAIN_WORKBENCH_V2
from wmladder.scenarios.core.seeds import Split, derive
from wmladder.scenarios.core.suites import NEWEST, TABLETOP, WORKBENCH

TRAIN = "train"  # the bare name of the training mixes


@dataclass(frozen=True)
class Mix:
    """Scenarios in fixed proportions. A larger set starts with the episodes of a smaller one."""

    weights: Mapping[str, int]  # each scenario's episodes in one round

    @cached_property
    def _round(self) -> list[tuple[str, int]]:
        """A round's scenarios and their turns, spread evenly, so that a small set has them in proportion too."""
        slots = [(name, turn) for name, weight in self.weights.items() for turn in range(weight)]
        offsets = {name: derive(name) / 2**63 for name in self.weights}

        def place(slot: tuple[str, int]) -> float:
            name, turn = slot
            return (turn + offsets[name]) / self.weights[name]

        return sorted(slots, key=place)

    def case_id(self, seed: int, split: Split, episode: int) -> CaseId:
        """The scene of an episode. Each scenario's indices count from zero."""
        rounds, slot = divmod(episode, len(self._round))
        name, turn = self._round[slot]
        return CaseId(name, rounds * self.weights[name] + turn, seed, split)

    def counts(self, episodes: int) -> dict[str, int]:
        """How many of the first `episodes` each scenario has."""
        rounds, rest = divmod(episodes, len(self._round))
        begun = Counter(name for name, _ in self._round[:rest])
        return {name: rounds * weight + begun[name] for name, weight in self.weights.items()}


MIXES = {"train-v2": Mix(TRAIN_V2), "train-v1": Mix(TRAIN_V1)}
PRACTICE_MIX = MIXES["train-v1"]  # for probes and readouts, whose scenes do not change with the suite


_MIXES_BY_WORLD = {TABLETOP: MIXES, WORKBENCH: {"train-v2": Mix(TRAIN_WORKBENCH_V2)}}


def mix_names(version: int = NEWEST, world: str = TABLETOP) -> dict[str, Mix]:
    """A world's training mixes by name. The bare name means `version`."""
    require_known("world", [world], _MIXES_BY_WORLD)
    mixes = _MIXES_BY_WORLD[world]
    return {TRAIN: mixes[f"{TRAIN}-v{version}"]} | mixes
