"""`wmladder.sweep`."""

import gc
import os
import sys
import traceback
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from wmladder.envs.core.errors import InputError
from wmladder.envs.core.paths import user_path
from wmladder.envs.core.sizes import GivenSize
from wmladder.ladder.models.interface import ModelError
from wmladder.ladder.models.predictor import FolderOptions
from wmladder.ladder.readout.perceptual import network as perceptual_network
from wmladder.ladder.results.public import Results, read_results
from wmladder.ladder.run import journal
from wmladder.ladder.run.conditions import how_to_repeat
from wmladder.ladder.run.evaluate import require_apart
from wmladder.ladder.run.job import Job, run_job
from wmladder.ladder.run.preparing import target_for
from wmladder.ladder.run.suite_version import plan_for
from wmladder.ladder.sweep.index import (
    DONE,
    FAILED,
    RUNNING,
    SHELF,
    Entry,
    Index,
    is_done,
    run_folder,
    sweep_folder,
)
from wmladder.ladder.sweep.survey import resumed, survey
from wmladder.scenarios.runtime.files import claim_folder
from wmladder.scenarios.runtime.process_state import handed_back
from wmladder.scenarios.runtime.workers import worker_count
from wmladder.scenarios.store.shelf import Shelf

MOST_MODELS = 1000


@handed_back()
def sweep(
    models: Iterable[Any],
    out: str | os.PathLike[str],
    *,
    adapter: str | None = None,
    suite: str | os.PathLike[str] = "quick",
    world: str | None = None,
    rungs: str | int | Iterable[int] | None = None,
    scenarios: str | Iterable[str] | None = None,
    scenes: int | None = None,
    size: GivenSize = None,
    seed: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    names: Sequence[str] | None = None,
    planner: str | None = None,
    episodes: int | None = None,
    perceptual: bool = False,
    observer: bool = True,
    python: str | os.PathLike[str] | None = None,
    timeout: float | None = None,
    train_data: str | os.PathLike[str] | None = None,
    save_predictions: str | os.PathLike[str] | None = None,
    fps: float | None = None,
    skip_frames: int | None = None,
    allow_missing: bool = False,
    overwrite: bool = False,
    progress: bool = True,
) -> list[Results | None]:
    """Score many models on the same scenes, and plot each rung against their order. The same call resumes a sweep.

    The runs share simulation and baselines, and give the figures that `evaluate` would. Each model is loaded twice,
    first to check it. Only one is in memory at a time, unless they are given as objects.

    Args:
        models: The models in the order to plot, each in a form that `evaluate` takes.
        out: The folder for sweep.html, and for the runs `1`, `2` and so on. `wmladder report` adds their reports.
        adapter: `"file.py:attr"` or `"module:attr"`. Each of `models` is then the path of a checkpoint, and `attr` is
            called with that path.
        suite: The scenes to score on: `smoke`, `quick`, `standard`, a TOML file or a frozen suite.
        world: `tabletop` or `workbench`. Default: that of the scenarios or the frozen suite, and else the tabletop.
        rungs: Which of the seven tests to run, as numbers or as text such as `"1,2"`. Default: all.
        scenarios: Scenarios or an outside task to use in place of the suite's, as for `evaluate`.
        scenes: The number of scenes of each kind (stratum). Default: the suite's. A verdict needs 32.
        size: The side in pixels at which scenes are rendered, or (height, width). Default: as for `evaluate`.
        seed: Selects the scenes. Default: 0.
        workers: The number of processes that simulate and score scenes. Default: one for each core, up to 8.
        scheduler: The address of a Dask scheduler, whose workers replace the local ones. They must see `out`.
        names: What to call each model in the results.
        planner: The planner for rung 7: `cem`, `mppi` or `shooting`. Default: the suite's.
        episodes: How many scenes of each task to play in closed loop on rung 7. Default: all.
        perceptual: Also report the distance between DINOv2 features on rung 2. It needs the `perceptual` extra.
        observer: Also score the built-in `observer`. False saves time.
        python: The path of another Python in which to run the models.
        timeout: The seconds that one call to a model in that Python may take. Default: 1800.
        train_data: The folder of the models' training set, whose scenes rung 1 counts as seen.
        save_predictions: A folder in which to keep the models' output, as `1`, `2` and so on.
        fps: For folders of predictions: their frames for each second of the scene. Default: inferred.
        skip_frames: For folders of predictions: how many frames come before the first predicted one.
        allow_missing: For folders of predictions: give missing or unusable files the largest error, and count them.
        overwrite: Replace the sweep that `out` already holds, finished or not.
        progress: Show progress on standard error.

    Returns:
        Each model's results, or None where it failed. The cause is on standard error and on the page.

    Raises:
        InputError: An argument cannot be used, or the models need different scenes.
    """
    folder = user_path(out).absolute()
    save_to = None if save_predictions is None else user_path(save_predictions).absolute()
    if save_to is not None:
        require_apart(folder, save_to)
    listed = _listed(models, adapter, names)
    plan = plan_for(listed[0], suite, rungs, scenes, size, seed, scenarios, planner, episodes, train_data, world)
    plan = replace(plan, perceptual=perceptual, observer=bool(observer))
    count = worker_count(workers, plan.estimated_seconds, scheduler)
    if perceptual:
        perceptual_network()  # fails now if it cannot be had
    options = FolderOptions(fps, skip_frames, allow_missing)
    shelf = Shelf(folder / SHELF)
    jobs = []
    for index, model in enumerate(listed):
        target = target_for(model, plan, python=python, timeout=timeout, options=options)
        job = Job(
            target=target,
            plan=replace(plan, shelf=shelf),
            again=how_to_repeat(target, suite, plan, planner),
            workers=count,
            scheduler=scheduler,
            folder=run_folder(folder, index),
            save_to=save_to and run_folder(save_to, index),
            name=names[index] if names else None,
            overwrite=False,
            progress=progress,
            report=False,
        )
        jobs.append(job)
    with claim_folder(folder):
        fresh = survey(jobs)
        if overwrite:
            shelf.clear()
            sweep_folder(folder).clear()
        return _run_all(folder, fresh if overwrite else resumed(folder, fresh), jobs, shelf)


def _listed(models: Iterable[Any], adapter: str | None, names: Sequence[str] | None) -> list[Any]:
    if isinstance(models, str | os.PathLike) or not isinstance(models, Iterable):
        raise InputError("A sweep takes a list of models. Score one with wmladder.evaluate.")
    listed = list(models)
    if not 1 <= len(listed) <= MOST_MODELS:
        raise InputError(f"A sweep takes from 1 to {MOST_MODELS:,} models; got {len(listed):,}.")
    if names and (isinstance(names, str) or len(names) != len(listed)):
        raise InputError(f"Give one name for each of the {len(listed)} models, or none.")
    return listed if adapter is None else [f"{adapter}@{checkpoint}" for checkpoint in listed]


def _run_all(folder: Path, index: Index, jobs: Sequence[Job], shelf: Shelf) -> list[Results | None]:
    from wmladder.ladder.sweep.page import write_page  # matplotlib is slow to import

    output = sweep_folder(folder)
    entries = index.entries
    left = [number for number, entry in enumerate(entries) if not is_done(folder, number, entry)]
    # One that was running may have killed the process, so the rest go first.
    for number in sorted(left, key=lambda number: entries[number].state == RUNNING):
        entry = entries[number]
        job = jobs[number]
        if job.progress:
            print(f"Model {number + 1} of {len(jobs)}: {entry.name}", file=sys.stderr)
        was_interrupted = entry.state == RUNNING and (run_folder(folder, number) / journal.INDEX).exists()
        entry.state = RUNNING
        index.write(output)
        shelf.folder.mkdir(exist_ok=True)
        _try(replace(job, overwrite=not was_interrupted), entry)
        index.write(output)
        gc.collect()
    index.write(output)
    if all(entry.state == DONE for entry in entries):
        shelf.clear()
    write_page(output)
    return [read_results(run_folder(folder, n)) if entry.state == DONE else None for n, entry in enumerate(entries)]


def _try(job: Job, entry: Entry) -> None:
    """Run a job, and note in its entry how that ended."""
    try:
        run_job(job)
    except (ModelError, InputError) as error:
        if error.__cause__:
            traceback.print_exception(error.__cause__)
        print(f"Error: {entry.name} failed, and the sweep goes on. {error}", file=sys.stderr)
        entry.state = FAILED
        entry.failure = str(error)
    else:
        entry.state = DONE
        entry.failure = ""
