"""What a run will do."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wmladder.envs.core.kinds import kind_of
from wmladder.ladder.models.interface import ModelSpec
from wmladder.ladder.readout.base import Readout
from wmladder.ladder.rungs.catalog import RUNGS, rungs_for
from wmladder.ladder.rungs.rung import Rung, Setting
from wmladder.scenarios.core import limits
from wmladder.scenarios.core.family import Family, family_of
from wmladder.scenarios.core.ids import CaseId
from wmladder.scenarios.core.seeds import Split
from wmladder.scenarios.loading.plugins import Choice
from wmladder.scenarios.store.settings import Selection
from wmladder.scenarios.store.shelf import Shelf

SECONDS_A_SCENE = 1 / 8  # of work, roughly
SLOW_SCENE = 16  # times that, where a scene is planned in or is slow to draw


@dataclass(frozen=True, kw_only=True)
class Plan(Selection):
    """A run's scenes, and how they are asked about and read, whatever the model. `make_plan` checks and builds it."""

    readout: Readout[Any]
    store: Path | None = None  # a frozen suite's folder
    fresh_splits: tuple[Split, ...] = ()  # that are made afresh, even so
    choices: tuple[Choice, ...] = ()  # the scenarios that a user named, for workers to find
    first: int = 0  # the index of each stratum's first scene
    played: int = limits.SCENES[1]  # scenes of each task that are played in closed loop; the rest are only ranked
    live: bool = True  # whether the model can be asked new questions
    perceptual: bool = False  # whether frames also get the perceptual score
    observer: bool = True  # whether the observer's figures are given beside the baselines'
    latents: bool = False  # whether the model has an encoder, and so gets the latent track
    shelf: Shelf | None = None  # for what the runs of a sweep share
    notes: tuple[str, ...] = ()  # sentences for the results, about how the scenes were chosen

    @property
    def family(self) -> Family[Any]:
        return family_of(self.world)

    @property
    def rungs(self) -> tuple[int, ...]:
        return tuple(sorted({stratum.rung for stratum in self.strata}))

    @property
    def ladder(self) -> dict[int, Rung]:
        return rungs_for(self.family.objective, self.family.about)

    @property
    def horizon(self) -> int:
        """Frames that rung 2 predicts."""
        return min(self.suite.horizon, self.world.horizon)

    @property
    def episodes(self) -> int:
        """Scenes of each task that are played in closed loop."""
        return min(self.played, self.scenes)

    @property
    def default_spec(self) -> ModelSpec:
        """The spec of a model that takes the scenes as they are."""
        return ModelSpec(context=self.world.context)

    @property
    def estimated_seconds(self) -> int:
        """About how much work there is to share out."""
        slow = kind_of(self.world).slow_to_draw
        weights = [SLOW_SCENE if slow or RUNGS[stratum.rung].closed_loop else 1 for stratum in self.strata]
        return int(self.scenes * sum(weights) * SECONDS_A_SCENE)

    def setting(self, spec: ModelSpec) -> Setting:
        return Setting(
            samples=self.suite.samples if spec.stochastic else 1,
            paired_samples=self.suite.paired_samples if spec.stochastic else 1,
            context=spec.context,
            uses_actions=spec.uses_actions,
            exact_actions=spec.action_set is None,
            live=self.live,
            scale=self.world.scale,
        )

    def case_ids(self, rung: int) -> list[CaseId]:
        ids = []
        for stratum in self.strata:
            if stratum.rung == rung:
                seed = self.training_seed if stratum.split == "train" else self.seed
                indices = range(self.first, min(self.first + self.scenes, stratum.most))
                ids += [CaseId(stratum.scenario, index, seed, stratum.split) for index in indices]
        return ids

    def all_case_ids(self, spec: ModelSpec | None = None) -> list[CaseId]:
        """The cases of every rung that applies to a model."""
        setting = self.setting(spec or self.default_spec)
        rungs = [rung for rung in self.rungs if not RUNGS[rung].skip_reason(setting)]
        return [case_id for rung in rungs for case_id in self.case_ids(rung)]

    def skip_reasons(self, rung: int) -> list[str]:
        """Why any of a rung's strata has no scenes."""
        reasons = [stratum.skip_reason for stratum in self.strata if stratum.rung == rung and stratum.skip_reason]
        return list(dict.fromkeys(reasons))
