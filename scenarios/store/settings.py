"""What decides a dataset's content, and format 1 of it: a manifest's `settings`."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from wmladder.envs.core.codec import Record, pick, unpick
from wmladder.envs.core.kinds import decode_scene, encode_scene, kind_of
from wmladder.envs.core.scene import Scene
from wmladder.envs.core.sizes import FrameSize, sides
from wmladder.envs.tabletop.scene import EMPTY_TABLE
from wmladder.scenarios.core import limits
from wmladder.scenarios.core.ids import CaseId
from wmladder.scenarios.core.mix import Mix
from wmladder.scenarios.core.released import TABLETOP_V1
from wmladder.scenarios.core.seeds import Split
from wmladder.scenarios.core.suites import Budget, Suite
from wmladder.scenarios.runtime.json_files import decoding
from wmladder.scenarios.store.manifest import MANIFEST

BUDGET_KEYS = ("planner", "candidates", "elites", "first_rounds", "blind_rounds", "rounds", "hold", "replan")
SUITE_KEYS = ("name", "summary", "scenes", "samples", "paired_samples", "probe_scenes")
RECIPE_KEYS = ("episodes", "validation_episodes", "size", "seed", "masks", "depth")
SELECTION_KEYS = ("scenes", "size", "seed", "training_seed")


@dataclass(frozen=True)
class Recipe:
    """All that decides a training set's content."""

    episodes: int
    validation_episodes: int
    size: FrameSize
    seed: int
    masks: bool
    depth: bool
    mix: Mix
    world: Scene  # its family's

    @property
    def sides(self) -> tuple[int, int]:
        return sides(self.size)

    def count(self, split: Split) -> int:
        return self.episodes if split == "train" else self.validation_episodes

    def case_id(self, split: Split, episode: int) -> CaseId:
        return self.mix.case_id(self.seed, split, episode)


class Stratum(NamedTuple):
    """Where one stratum's scenes come from."""

    scenario: str
    rung: int
    split: Split
    most: int = limits.EPISODES[1]  # scenes that there are
    skip_reason: str = ""  # why there are none


@dataclass(frozen=True)
class Selection:
    """All that decides an evaluation's scenes, and so a frozen suite's content."""

    suite: Suite
    strata: tuple[Stratum, ...]
    scenes: int  # a stratum
    size: FrameSize
    seed: int
    world: Scene  # its family's
    training_seed: int = 0  # of the training set whose scenes count as seen

    @property
    def sides(self) -> tuple[int, int]:
        return sides(self.size)


def encode_recipe(recipe: Recipe) -> Record:
    return {**pick(recipe, RECIPE_KEYS), "mix": dict(recipe.mix.weights), "outside": _encode_world(recipe.world)}


def decode_recipe(record: Mapping[str, Any]) -> Recipe:
    with decoding(Path(MANIFEST)):
        return Recipe(**unpick(record, RECIPE_KEYS), mix=Mix(record["mix"]), world=_decode_world(record))


def encode_selection(selection: Selection) -> Record:
    record = {
        "suite": encode_suite(selection.suite),
        "strata": [_encode_stratum(stratum) for stratum in selection.strata],
        **pick(selection, SELECTION_KEYS),
    }
    world = _encode_world(selection.world)
    if world is not None:
        record["outside"] = world
    return record


def decode_selection(record: Mapping[str, Any]) -> Selection:
    return Selection(
        suite=_decode_suite(record["suite"]),
        strata=tuple(_decode_stratum(*entry) for entry in record["strata"]),
        world=_decode_world(record),
        **unpick(record, SELECTION_KEYS),
    )


def encode_timing(world: Scene) -> Record:
    """A manifest's frame rate and action bounds."""
    return {"fps": 1 / world.dt, "action_bounds": kind_of(world).codec.encode_action_bounds(world)}


def _encode_world(world: Scene) -> Record | None:
    """Format 1 implies the tabletop, and stores any other world under `outside`."""
    return None if world == EMPTY_TABLE else encode_scene(world)


def _decode_world(settings: Mapping[str, Any]) -> Scene:
    record = settings.get("outside")
    return EMPTY_TABLE if record is None else decode_scene(record)


def kind_of_settings(settings: Mapping[str, Any]) -> str:
    """The kind of world that a dataset's settings name, without making its scene. An outside task's name none."""
    record = settings.get("outside")
    return EMPTY_TABLE.kind if record is None else str(record.get("kind", ""))


def _encode_stratum(stratum: Stratum) -> list[Any]:
    return [stratum.scenario, stratum.rung, stratum.split, stratum.most, stratum.skip_reason]


def _decode_stratum(scenario: str, rung: int, split: Split, most: int, skip_reason: str = "") -> Stratum:
    return Stratum(scenario, rung, split, most, skip_reason)


def encode_suite(suite: Suite) -> Record:
    """Format 1 lists the first tabletop scenarios that a suite lacks. If that is not enough, it adds its own."""
    record = {
        **pick(suite, SUITE_KEYS),
        "budget": pick(suite.budget, BUDGET_KEYS),
        "omits": [name for name in TABLETOP_V1 if name not in suite.scenarios],
        "horizon": suite.horizon,
    }
    if _decode_scenarios(record) != suite.scenarios:
        record["scenarios"] = list(suite.scenarios)
    return record


def _decode_scenarios(record: Mapping[str, Any]) -> tuple[str, ...]:
    if "scenarios" in record:
        return tuple(record["scenarios"])
    return tuple(name for name in TABLETOP_V1 if name not in record["omits"])


def _decode_suite(record: Mapping[str, Any]) -> Suite:
    return Suite(
        scenarios=_decode_scenarios(record),
        budget=Budget(**unpick(record["budget"], BUDGET_KEYS)),
        horizon=record["horizon"],
        **unpick(record, SUITE_KEYS),
    )
