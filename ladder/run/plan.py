"""What a run will do, checked before it starts."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from wmladder.envs.errors import InputError, unknown
from wmladder.ladder.models.interface import ModelSpec
from wmladder.ladder.reference import Reference
from wmladder.ladder.rungs.catalog import RUNGS
from wmladder.ladder.rungs.rung import Setting
from wmladder.scenarios import limits
from wmladder.scenarios.case import CaseId
from wmladder.scenarios.registry import Scenario, all_scenarios, make_case
from wmladder.scenarios.suites import Suite, get_suite

DEFAULT_SIZE = 128  # px
TRAINING_SEED = 0  # of the training set whose scenes count as seen


@dataclass(frozen=True)
class Plan:
    """The scenes of a run, whatever the model."""

    suite: Suite
    rungs: tuple[int, ...]
    scenes: int  # a stratum
    size: int
    seed: int

    @classmethod
    def make(
        cls,
        suite: str = "quick",
        rungs: str | int | Iterable[int] | None = None,
        scenes: int | None = None,
        size: int | None = None,
        seed: int | None = None,
    ) -> Self:
        """Check a user's choices, and fill in the rest."""
        chosen = get_suite(suite)
        return cls(
            chosen,
            parse_rungs(rungs),
            limits.whole_number("scenes", chosen.scenes if scenes is None else scenes, limits.SCENES),
            limits.whole_number("size", DEFAULT_SIZE if size is None else size, limits.SIZE),
            limits.whole_number("seed", 0 if seed is None else seed, limits.SEED),
        )

    def scenarios(self, rung: int) -> list[Scenario]:
        return [entry for entry in all_scenarios() if entry.rung == rung]

    def case_ids(self, rung: int) -> list[CaseId]:
        return [
            CaseId(entry.name, index, TRAINING_SEED if entry.split == "train" else self.seed, entry.split)
            for entry in self.scenarios(rung)
            for index in range(self.scenes)
        ]

    def setting(self, spec: ModelSpec) -> Setting:
        samples = (self.suite.samples, self.suite.paired_samples) if spec.stochastic else (1, 1)
        return Setting(*samples, context=spec.context, uses_actions=spec.uses_actions)

    def reference(self, case_id: CaseId, spec: ModelSpec) -> Reference:
        return Reference(make_case(case_id), self.size, spec.size or (self.size, self.size))


def parse_rungs(rungs: str | int | Iterable[int] | None) -> tuple[int, ...]:
    """Take numbers, or text such as "1,2" or "1-4". None means all."""
    if rungs is None:
        return tuple(RUNGS)
    words = rungs.replace(",", " ").split() if isinstance(rungs, str) else rungs
    chosen: set[int] = set()
    for word in words if isinstance(words, Iterable) else [words]:
        first, dash, last = str(word).partition("-")
        ends = (first, last) if dash else (first, first)
        if not all(end in map(str, RUNGS) for end in ends) or ends[0] > ends[1]:
            raise unknown("rung", str(word), map(str, RUNGS))
        chosen.update(number for number in RUNGS if int(ends[0]) <= number <= int(ends[1]))
    if not chosen:
        raise InputError(f"No rung is chosen. Choose from: {', '.join(map(str, RUNGS))}.")
    return tuple(sorted(chosen))
