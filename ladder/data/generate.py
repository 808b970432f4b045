"""`wmladder.generate`."""

import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from wmladder.envs.core.errors import InputError, unknown
from wmladder.ladder.run.parsing import parse_scenarios
from wmladder.ladder.run.plan import Plan
from wmladder.scenarios.core import limits
from wmladder.scenarios.core.registry import training_mix
from wmladder.scenarios.core.suites import suite_names
from wmladder.scenarios.loading.plugins import Choice, outside_scene, spelt_out, workers_for
from wmladder.scenarios.runtime.progress import progress_bars
from wmladder.scenarios.runtime.resources import PROCESS, require_memory
from wmladder.scenarios.runtime.workers import worker_count
from wmladder.scenarios.store.frozen import freeze
from wmladder.scenarios.store.shards import Recipe
from wmladder.scenarios.store.training import write_training_set
from wmladder.scenarios.tasks.names import obstacle

TRAIN = "train"
BYTES_A_PIXEL = 900  # that a worker holds: an episode's frames, and the buffers of its ray casters
EPISODES_A_VALIDATION = 20  # training episodes for each validation episode


def generate(
    what: str,
    out: str | os.PathLike[str],
    *,
    episodes: int | None = None,
    masks: bool = False,
    depth: bool = False,
    rungs: str | int | Iterable[int] | None = None,
    scenarios: str | Iterable[str] | None = None,
    scenes: int | None = None,
    size: int | None = None,
    seed: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> Path:
    """Write a training set, or freeze an evaluation suite. The same call resumes one that was interrupted.

    Args:
        what: `train`, a suite's name, or a suite's TOML file.
        out: An empty or new folder.
        episodes: Training episodes. A twentieth as many are added for validation. For `train` only.
        masks: Store each body's mask too. For `train` only.
        depth: Store depth too. For `train` only.
        rungs: Numbers, or text such as `"1,2"`. Default: all. For a suite only.
        scenarios: In place of the usual ones: names, `file.py:name`, `module:name`, or an outside task.
        scenes: Valid scenes a stratum. Default: the suite's. For a suite only.
        size: Pixels a side. Default: 128, or 64 for an outside task.
        seed: Another seed gives other scenes. Default: 0.
        workers: Processes. Default: one a core, up to 8. The data do not depend on it.
        scheduler: The address of a Dask scheduler, whose workers take the place of local ones. It needs the
            `dask` extra.
        progress: Show progress on standard error.

    Returns:
        The folder.

    Raises:
        InputError: An argument cannot be used, or the folder holds something else.
    """
    folder = Path(out).expanduser()
    targets, scene = parse_scenarios(scenarios)
    if scene is not None:
        raise InputError("Give a scenario here, and not one scene of it.")
    choices = tuple(map(Choice, targets))
    if what == TRAIN:
        _refuse("a suite", rungs=rungs, scenes=scenes)
        recipe = _recipe(episodes, size, seed, masks, depth, choices)
        choices, side = tuple(spelt_out(choices)), recipe.size
        total = recipe.episodes + recipe.validation_episodes
        label, tasks = "Episodes, with those for validation", total // (1 if recipe.outside else 16)
        write = partial(write_training_set, folder.absolute(), recipe)
    elif what in suite_names() or str(what).lower().endswith(".toml"):
        _refuse(TRAIN, episodes=episodes, masks=masks or None, depth=depth or None)
        plan = Plan.make(what, rungs, scenes, size, seed, targets)
        ids, choices, side = plan.all_case_ids(), plan.choices, plan.size
        label, total, tasks = "Scenes", len(ids), plan.tasks
        write = partial(freeze, folder.absolute(), plan.to_dict(), ids, plan.outside)
    else:
        raise unknown("dataset", what, [TRAIN, *suite_names()])
    count = worker_count(workers, tasks, scheduler)
    if scheduler is None:
        require_memory(count * (PROCESS + BYTES_A_PIXEL * side**2), "Ask for fewer workers or a smaller size.")
    with (
        workers_for(choices, count, scheduler) as pool,
        progress_bars({label: total}, show=progress) as advance,
    ):
        write(pool, partial(advance, label))
    return folder


def _refuse(owner: str, **options: object) -> None:
    if given := [name for name, value in options.items() if value is not None]:
        raise InputError(f"--{given[0]} is for generating {owner} only. Leave it out.")


def _recipe(
    episodes: int | None, size: int | None, seed: int | None, masks: bool, depth: bool, choices: tuple[Choice, ...]
) -> Recipe:
    if episodes is None:
        raise InputError("Say how many episodes to generate, as in --episodes 1000.")
    count = limits.whole_number("episodes", episodes, limits.EPISODES)
    entries = [choice.load() for choice in spelt_out(choices)]
    outside = outside_scene(entries)
    if outside and (masks or depth):
        raise InputError(f"Masks and depth are made for the tabletop only. Leave them out for {outside.rig.label}.")
    # A scenario that is named gets a share even if it usually has none. Those that a task brings keep their own.
    named = {choice.load().name for choice in choices}
    mix = {entry.name: max(entry.weight, entry.name in named) for entry in entries}
    suited = {entry.name: mix[entry.name] for entry in entries if mix[entry.name] and not obstacle(entry)}
    if entries and not suited:
        raise InputError(" ".join(map(obstacle, entries)))
    return Recipe(
        episodes=count,
        validation_episodes=-(-count // EPISODES_A_VALIDATION),
        size=limits.image_size(size, outside is not None),
        seed=limits.whole_number("seed", seed or 0, limits.SEED),
        masks=bool(masks),
        depth=bool(depth),
        mix=suited or training_mix(),
        outside=outside,
    )
