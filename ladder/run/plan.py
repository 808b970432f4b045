"""What a run will do, checked before it starts."""

import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from wmladder.envs.core.errors import InputError, require_known, unknown
from wmladder.envs.tabletop.scene import EMPTY_TABLE, Scene, with_tuples
from wmladder.envs.tasks.scene import OutsideScene, read_scene
from wmladder.ladder.core.views import under_action_set, with_stride
from wmladder.ladder.models.interface import ModelSpec
from wmladder.ladder.planning.planners import REFITS
from wmladder.ladder.readout.filmed import Reference
from wmladder.ladder.run.parsing import parse_rungs, parse_scenarios
from wmladder.ladder.rungs.catalog import RUNGS, rungs_for
from wmladder.ladder.rungs.rung import Rung, Setting
from wmladder.scenarios.core import limits
from wmladder.scenarios.core.case import CaseId
from wmladder.scenarios.core.registry import Scenario, all_scenarios, get_scenario, make_case, training_mix
from wmladder.scenarios.core.seeds import Split
from wmladder.scenarios.core.suites import Budget, Suite, get_suite, suite_names
from wmladder.scenarios.loading.plugins import Choice, outside_scene, spelt_out
from wmladder.scenarios.loading.suite_file import read_suite
from wmladder.scenarios.store.frozen import read_case
from wmladder.scenarios.store.manifest import SUITE, TRAINING, read_manifest
from wmladder.scenarios.store.shards import Recipe
from wmladder.scenarios.tasks.names import obstacle

DEFAULT_TRAINING_SEED = 0


class Stratum(NamedTuple):
    """Where one stratum's scenes come from."""

    scenario: str
    rung: int
    split: Split
    most: int = limits.EPISODES[1]  # scenes that there are
    obstacle: str = ""  # why there are none

    @classmethod
    def of(cls, entry: Scenario) -> Self:
        why = obstacle(entry)
        return cls(entry.name, entry.rung, entry.split, 0 if why else limits.EPISODES[1], why)


@dataclass(frozen=True)
class Plan:
    """The scenes of a run, whatever the model."""

    suite: Suite
    strata: tuple[Stratum, ...]
    scenes: int  # a stratum
    size: int
    seed: int
    training_seed: int = DEFAULT_TRAINING_SEED  # of the training set whose scenes count as seen
    store: Path | None = None  # a frozen suite's folder
    fresh_splits: tuple[Split, ...] = ()  # that are made afresh, even so
    played: int = limits.SCENES[1]  # scenes of each task that are played in closed loop; the rest are only ranked
    live: bool = True  # whether the model can be asked new questions
    perceptual: bool = False
    choices: tuple[Choice, ...] = ()  # the scenarios that a user named, for workers to find
    first: int = 0  # the index of each stratum's first scene
    outside: OutsideScene | None = None  # what the scenes are made from, unless they are tabletops

    @classmethod
    def make(
        cls,
        suite: str | os.PathLike[str] = "quick",
        rungs: str | int | Iterable[int] | None = None,
        scenes: int | None = None,
        size: int | None = None,
        seed: int | None = None,
        scenarios: str | Iterable[str] | None = None,
    ) -> Self:
        """Check a user's choices, and fill in the rest. `suite` is a name, a TOML file or a frozen suite's folder."""
        path, (targets, scene) = Path(suite).expanduser(), parse_scenarios(scenarios)
        scenes = scenes if scene is None else 1
        if path.suffix.lower() == ".toml":
            chosen, choices = read_suite(path)
        elif suite not in suite_names() and (path.exists() or len(path.parts) > 1):
            return cls._stored(path, rungs, scenes, size, seed)._narrowed(targets, scene)
        else:
            chosen, choices = get_suite(str(suite)), []
        renamed = {choice.rename: choice for choice in choices}
        choices = spelt_out([renamed.get(target, Choice(target)) for target in targets] or choices)
        entries = [choice.load() for choice in choices] or [
            x for x in all_scenarios() if x.built_in and x.name not in chosen.omits
        ]
        numbers = parse_rungs(rungs)
        entries = [entry for entry in entries if entry.rung in numbers]
        outside = outside_scene(entries)
        if not entries or len({entry.name for entry in entries}) < len(entries):
            raise InputError("Name each scenario once, and at least one that is on the chosen --rungs.")
        plan = cls(
            chosen,
            (),
            limits.whole_number("scenes", chosen.scenes if scenes is None else scenes, limits.SCENES),
            limits.image_size(size, outside is not None),
            limits.whole_number("seed", 0 if seed is None else seed, limits.SEED),
            choices=tuple(choices),
            first=scene or 0,
            outside=outside,
        )
        return replace(plan, strata=tuple(map(Stratum.of, entries)))  # last, since it may take a while

    def _narrowed(self, names: list[str], scene: int | None) -> Self:
        held = {stratum.scenario: stratum for stratum in self.strata}
        require_known(f"scenario in {self.store},", names, held)
        return replace(self, strata=tuple(held[name] for name in names) or self.strata, first=scene or 0)

    @classmethod
    def _stored(
        cls,
        folder: Path,
        rungs: str | int | Iterable[int] | None,
        scenes: int | None,
        size: int | None,
        seed: int | None,
    ) -> Self:
        stored = read_manifest(folder, SUITE)["settings"]
        parts = {
            "suite": Suite(**with_tuples(stored["suite"], budget=Budget)),
            "strata": tuple(Stratum(*entry) for entry in stored["strata"]),
            "outside": read_scene(stored["outside"]) if "outside" in stored else None,
        }
        plan = cls(**stored | parts, store=folder.absolute())
        for name, asked in (("size", size), ("seed", seed)):
            if asked not in (None, stored[name]):
                raise InputError(f"{folder} was frozen with {name} {stored[name]}, not {asked}. Leave --{name} out.")
        numbers = plan.rungs if rungs is None else parse_rungs(rungs)
        if absent := sorted(set(numbers) - set(plan.rungs)):
            raise InputError(f"{folder} has no rung {absent[0]}. Choose from: {', '.join(map(str, plan.rungs))}.")
        count = (
            plan.scenes if scenes is None else limits.whole_number(f"scenes from {folder}", scenes, (1, plan.scenes))
        )
        return replace(plan, strata=tuple(entry for entry in plan.strata if entry.rung in numbers), scenes=count)

    def to_dict(self) -> dict[str, Any]:
        """What a frozen suite records."""
        fields, keys = asdict(self), ("suite", "strata", "scenes", "size", "seed", "training_seed", "outside")
        return {key: fields[key] for key in keys if fields[key] is not None}

    def planning(self, planner: str | None, episodes: int | None) -> Self:
        """Apply a user's choices for rung 7."""
        if planner not in (None, *REFITS):
            raise unknown("planner", planner, REFITS)
        suite = replace(self.suite, budget=replace(self.suite.budget, planner=planner or self.suite.budget.planner))
        played = self.scenes if episodes is None else limits.whole_number("episodes", episodes, (0, limits.SCENES[1]))
        return replace(self, suite=suite, played=min(played, self.scenes))

    def trained_on(self, folder: Path) -> Self:
        """Count the scenes of this training set as seen, in place of the default seed's."""
        manifest = read_manifest(folder, TRAINING)
        held = manifest["splits"]["train"]["scenarios"]
        strata = tuple(
            entry._replace(most=held.get(get_scenario(entry.scenario).scenes_of, {"episodes": 0})["episodes"])
            if entry.split == "train" and not entry.obstacle
            else entry
            for entry in self.strata
        )
        return replace(self, strata=strata, training_seed=manifest["settings"]["seed"], fresh_splits=("train",))

    @property
    def rungs(self) -> tuple[int, ...]:
        return tuple(sorted({entry.rung for entry in self.strata}))

    @property
    def ladder(self) -> dict[int, Rung]:
        return rungs_for(self.outside is not None)

    @property
    def world(self) -> Scene:
        """A scene with this plan's frame rate, scale and action bounds."""
        return self.outside or EMPTY_TABLE

    @property
    def tasks(self) -> int:
        """About how many seconds of work there are to share out."""
        weights = (16 if self.outside or RUNGS[entry.rung].closed_loop else 1 for entry in self.strata)
        return self.scenes * sum(weights) // 8

    def case_ids(self, rung: int) -> list[CaseId]:
        return [
            CaseId(entry.scenario, index, self.training_seed if entry.split == "train" else self.seed, entry.split)
            for entry in self.strata
            if entry.rung == rung
            for index in range(self.first, min(self.first + self.scenes, entry.most))
        ]

    def absent(self, rung: int) -> list[str]:
        return [entry.obstacle for entry in self.strata if entry.rung == rung and entry.obstacle]

    def all_case_ids(self, spec: ModelSpec | None = None) -> list[CaseId]:
        """Of every rung that applies to a model."""
        setting = self.setting(spec or ModelSpec())
        return [case_id for rung in self.rungs if not RUNGS[rung].obstacle(setting) for case_id in self.case_ids(rung)]

    def firsts(self) -> list[Reference]:
        """Each stratum's first scene, whatever the model."""
        return [self.reference(case_id, ModelSpec()) for case_id in replace(self, scenes=1, live=True).all_case_ids()]

    def probe_ids(self) -> list[CaseId]:
        """Scenes of the training mix that no training set's training split, and no suite, holds."""
        recipe = Recipe(0, self.suite.probe_scenes, self.size, self.seed, False, False, training_mix())
        return [recipe.case_id("validation", index) for index in range(self.suite.probe_scenes)]

    def setting(self, spec: ModelSpec) -> Setting:
        samples = (self.suite.samples, self.suite.paired_samples) if spec.stochastic else (1, 1)
        return Setting(*samples, spec.context, spec.uses_actions, spec.action_set is None, self.live, self.world.scale)

    def reference(self, case_id: CaseId, spec: ModelSpec) -> Reference:
        stored = self.store is not None and case_id.split not in self.fresh_splits
        case, footage = read_case(self.store, case_id) if self.store and stored else (make_case(case_id), {})
        if spec.action_set is not None:
            case, footage = under_action_set(case, spec.action_set), {}
        digest, rung = case.digest(), RUNGS[case.rung]
        if not rung.closed_loop:
            case, footage = with_stride(case, footage, spec.stride, rung.steps(self.suite.horizon // spec.stride))
        return Reference(case, self.size, spec.size or (self.size, self.size), footage, digest, self.perceptual)
