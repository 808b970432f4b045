"""`wmladder.generate`."""

import math
import os
import sys
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from wmladder.envs.core.errors import InputError, unknown
from wmladder.envs.core.kinds import kind_of
from wmladder.envs.core.paths import user_path
from wmladder.envs.core.sizes import GivenSize
from wmladder.ladder.run.choosing import make_plan
from wmladder.ladder.run.memory import generation_memory
from wmladder.ladder.run.parsing import parse_scenarios
from wmladder.ladder.run.plan import Plan
from wmladder.scenarios.core import limits
from wmladder.scenarios.core.family import Family
from wmladder.scenarios.core.mix import TRAIN, Mix, mix_names
from wmladder.scenarios.core.registry import get_scenario
from wmladder.scenarios.core.scenario import Scenario
from wmladder.scenarios.core.suites import NEWEST, TABLETOP, get_suite, suite_names, versions_of
from wmladder.scenarios.loading.plugins import Choice, expand_tasks, family_for, require_world, workers_for
from wmladder.scenarios.loading.suite_file import read_suite
from wmladder.scenarios.runtime.process_state import handed_back
from wmladder.scenarios.runtime.progress import progress_bars
from wmladder.scenarios.runtime.resources import Memory
from wmladder.scenarios.runtime.workers import Workers, worker_count
from wmladder.scenarios.store.frozen import freeze
from wmladder.scenarios.store.job import stored_settings
from wmladder.scenarios.store.settings import Recipe, encode_suite
from wmladder.scenarios.store.training import write_training_set

EPISODES_A_SECOND = 16  # roughly, in a world that is quick to draw
EPISODES_A_VALIDATION = 20  # training episodes for each validation episode


@handed_back()
def generate(
    what: str,
    out: str | os.PathLike[str],
    *,
    world: str | None = None,
    episodes: int | None = None,
    masks: bool = False,
    depth: bool = False,
    rungs: str | int | Iterable[int] | None = None,
    scenarios: str | Iterable[str] | None = None,
    scenes: int | None = None,
    size: GivenSize = None,
    seed: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> Path:
    """Write a training set, or store an evaluation suite on disk. If it is interrupted, the same call resumes it.

    Args:
        what: `train` for a training set; or a suite's name or TOML file, to freeze that suite. A name without a
            version such as `-v1` means the newest, unless `out` was begun with an older one.
        out: An empty or new folder, or one to resume in.
        world: `tabletop` or `workbench`. Default: that of the scenarios, and else the tabletop.
        episodes: The number of training episodes. A twentieth as many are added for validation. For `train` only.
        masks: Also store a segmentation mask for each frame. For `train` only.
        depth: Also store a depth image for each frame. For `train` only.
        rungs: Which of the seven tests to store, as numbers or as text such as `"1,2"`. Default: all. For a suite only.
        scenarios: Scenarios to use in place of the usual ones: names, `file.py:name`, `module:name`, or an outside
            task such as `dmc:cheetah-run`.
        scenes: The number of scenes of each kind (stratum). Default: the suite's. For a suite only.
        size: The side of a frame in pixels, or (height, width). Default: 128; 64 for an outside task, and 96 for a
            `wmladder.task`.
        seed: Selects the scenes. Default: 0.
        workers: The number of processes. Default: one for each core, up to 8. The data do not depend on it.
        scheduler: The address of a Dask scheduler, whose workers replace the local ones. It needs the `dask` extra.
        progress: Show progress on standard error.

    Returns:
        The folder.

    Raises:
        InputError: An argument cannot be used, or the folder holds something else.
    """
    given = user_path(out)
    folder = given.absolute()  # before any of the user's code runs
    targets, scene = parse_scenarios(scenarios)
    if scene is not None:
        raise InputError("Give a scenario here, and not one scene of it.")
    kind = TABLETOP if world is None else world
    names = [*mix_names(world=kind), *suite_names(world=kind)]
    if what not in names and not str(what).lower().endswith(".toml"):
        raise unknown("dataset", what, names)
    version = _version_in(folder, what, kind)
    if progress and version != NEWEST:
        print(f"{given} was begun with version {version} of {what}, and keeps that version.", file=sys.stderr)
    if what in mix_names():
        _refuse("a suite", rungs=rungs, scenes=scenes)
        mix = mix_names(version, kind)[what]
        job = _training_job(folder, mix, world, targets, episodes, size, seed, masks=bool(masks), depth=bool(depth))
    else:
        _refuse(TRAIN, episodes=episodes, masks=masks or None, depth=depth or None)
        job = _suite_job(folder, make_plan(what, rungs, scenes, size, seed, targets, version, world))
    count = worker_count(workers, job.estimated_seconds, scheduler)
    if scheduler is None:
        job.memory(count if count > 1 else 0).require("Ask for fewer workers or a smaller size.")
    with (
        workers_for(job.choices, count, scheduler) as pool,
        progress_bars({job.label: job.total}, show=progress) as advance,
    ):
        job.write(pool, partial(advance, job.label))
    return given


class _Job(NamedTuple):
    """A dataset that is about to be written."""

    write: Callable[[Workers, Callable[[int], None]], None]  # given workers, and a function that advances the bar
    choices: Sequence[Choice]  # the scenarios that workers must load
    memory: Callable[[int], Memory]  # given the number of processes beside this one
    label: str  # of the bar
    total: int
    estimated_seconds: int


def _version_in(folder: Path, what: str, world: str) -> int:
    """The version that a bare name means here: the one that the folder was begun with, or else the newest."""
    stored = stored_settings(folder)
    for version in versions_of(world):
        if _stored_form(what, version, world) in (stored.get("mix"), stored.get("suite")):
            return version
    return NEWEST


def _stored_form(what: str, version: int, world: str) -> Mapping[str, Any]:
    """How a dataset's settings record a training mix or a suite."""
    if what in mix_names():
        return mix_names(version, world)[what].weights
    if what in suite_names():
        return encode_suite(get_suite(what, version, world))
    suite, _ = read_suite(user_path(what), version, world)
    return encode_suite(suite)


def _refuse(owner: str, **options: object) -> None:
    for name, value in options.items():
        if value is not None:
            raise InputError(f"--{name} is for generating {owner} only. Leave it out.")


def _suite_job(folder: Path, plan: Plan) -> _Job:
    ids = plan.all_case_ids()
    memory = partial(generation_memory, plan.world, plan.size, frozen=True, surfaces=False)
    return _Job(partial(freeze, folder, plan, ids), plan.choices, memory, "Scenes", len(ids), plan.estimated_seconds)


def _training_job(
    folder: Path,
    usual_mix: Mix,
    world: str | None,
    targets: Sequence[str],
    episodes: int | None,
    size: GivenSize,
    seed: int | None,
    *,
    masks: bool,
    depth: bool,
) -> _Job:
    if episodes is None:
        raise InputError("Say how many episodes to generate, as in --episodes 1000.")
    count = limits.whole_number("episodes", episodes, limits.EPISODES)
    named = [Choice(target) for target in targets]
    choices = expand_tasks(named)
    entries = [choice.load() for choice in choices]
    family = family_for(entries or [get_scenario(name) for name in usual_mix.weights])
    require_world(family, world)
    kind = kind_of(family.world)
    if (masks or depth) and not kind.has_surfaces:
        raise InputError(
            f"Masks and depth are made for the tabletop and the workbench only. Leave them out for {family.label}."
        )
    recipe = Recipe(
        episodes=count,
        validation_episodes=math.ceil(count / EPISODES_A_VALIDATION),
        size=limits.frame_size(size, family.default_size),
        seed=limits.whole_number("seed", seed or 0, limits.SEED),
        masks=masks,
        depth=depth,
        mix=_mix(family, entries, {choice.load().name for choice in named}) if entries else usual_mix,
        world=family.world,
    )
    total = recipe.episodes + recipe.validation_episodes
    seconds = total if kind.slow_to_draw else total // EPISODES_A_SECOND
    label = "Training and validation episodes"
    memory = partial(generation_memory, family.world, recipe.size, frozen=False, surfaces=masks or depth)
    return _Job(partial(write_training_set, folder, recipe), choices, memory, label, total, seconds)


def _mix(family: Family[Any], entries: Sequence[Scenario], named: Collection[str]) -> Mix:
    """A scenario that is named gets a share even if it usually has none. Those that a task brings keep their own."""
    weights = {}
    for entry in entries:
        weight = entry.weight or entry.name in named  # format 1 stores such a share as `true`, which counts as one
        if weight and not family.skip_reason(entry):
            weights[entry.name] = weight
    if not weights:
        raise InputError(" ".join(family.skip_reason(entry) for entry in entries))
    return Mix(weights)
