"""`wmladder.evaluate`."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from wmladder.envs.core.errors import InputError
from wmladder.envs.core.paths import user_path
from wmladder.envs.core.sizes import GivenSize
from wmladder.ladder.models.predictor import FolderOptions
from wmladder.ladder.readout.perceptual import network as perceptual_network
from wmladder.ladder.results.public import Results, to_public
from wmladder.ladder.run.conditions import how_to_repeat
from wmladder.ladder.run.job import Job, run_job
from wmladder.ladder.run.preparing import target_for
from wmladder.ladder.run.suite_version import plan_for
from wmladder.scenarios.runtime.process_state import handed_back
from wmladder.scenarios.runtime.workers import worker_count


@handed_back()
def evaluate(
    model: Any,
    out: str | os.PathLike[str] | None = None,
    *,
    suite: str | os.PathLike[str] = "quick",
    world: str | None = None,
    rungs: str | int | Iterable[int] | None = None,
    scenarios: str | Iterable[str] | None = None,
    scenes: int | None = None,
    size: GivenSize = None,
    seed: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    name: str | None = None,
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
) -> Results:
    """Score a model. If the run is interrupted, the same call resumes it.

    The working folder, the environment, global random generators and each torch module's mode are left as they were.

    Args:
        model: An object with `predict(query)`, a class or function that builds one, a built-in
            model's name, `"module:attr"`, `"file.py:attr"`, a checkpoint from `wmladder train`, or a
            folder of predictions. `"file.py:attr@PATH"` calls `attr` with a checkpoint's path.
        out: The folder for results.json, scenes.csv and report.html. With None, nothing is written.
        suite: The scenes to score on: `smoke`, `quick` or `standard`, with or without a version such as `-v1`; a TOML
            file; or the folder of a frozen suite. A name without a version means the newest, except for a folder
            of predictions that was made for an older one.
        world: `tabletop` or `workbench`. Default: that of the scenarios or the frozen suite, and else the tabletop.
        rungs: Which of the seven tests to run, as numbers or as text such as `"1,2"` or `"1-4"`. Default: all.
        scenarios: Scenarios to use in place of the suite's: names, `file.py:name` or `module:name`; an outside task,
            such as `dmc:cheetah-run`, `gym:Hopper-v5` or `mjcf:robot.xml`; or one scene, as in `pushing/17`.
        scenes: The number of scenes of each kind (stratum). Default: the suite's. A verdict needs 32.
        size: The side in pixels at which scenes are rendered, or (height, width). Default: 128; 64 for an outside
            task, and 96 for a `wmladder.task`.
        seed: Selects the scenes. Default: 0.
        workers: The number of processes that simulate and score scenes. Default: one for each core, up to 8. The
            results do not depend on it.
        scheduler: The address of a Dask scheduler, whose workers replace the local ones. It needs the `dask` extra.
        name: What to call the model in the results.
        planner: The planner for rung 7: `cem`, `mppi` or `shooting`. Default: the suite's.
        episodes: How many scenes of each task to play in closed loop on rung 7. On the others the model only ranks a
            fixed set of plans, which is far cheaper. Default: all.
        perceptual: Also report the distance between DINOv2 features on rung 2. It needs the `perceptual` extra.
        observer: Also score the built-in `observer`, which shows what a model that knows the physics can reach from
            the same inputs. False saves time.
        python: The path of another Python in which to run the model. That Python needs NumPy, but not wmladder.
        timeout: The seconds that one call to the model in that Python may take. Default: 1800.
        train_data: The folder of the model's training set. Rung 1 compares the error on its scenes with that on
            held-out ones. Default: the training scenes of seed 0.
        save_predictions: A folder in which to keep the model's output, so that it can be scored again.
        fps: For a folder of predictions: its frames for each second of the scene. Default: inferred.
        skip_frames: For a folder of predictions: how many frames come before the first predicted one. Default:
            inferred.
        allow_missing: For a folder of predictions: give missing or unusable files the largest error, and count them,
            in place of stopping.
        overwrite: Replace the run that `out` already holds, finished or not.
        progress: Show progress on standard error.

    Returns:
        The verdicts and figures of each rung.

    Raises:
        InputError: An argument, or the model's output, cannot be used.
        ModelError: The model raised an exception, crashed or timed out.
    """
    folder = None if out is None else user_path(out).absolute()
    save_to = None if save_predictions is None else user_path(save_predictions).absolute()
    if folder is not None and save_to is not None:
        require_apart(folder, save_to)
    plan = plan_for(model, suite, rungs, scenes, size, seed, scenarios, planner, episodes, train_data, world)
    count = worker_count(workers, plan.estimated_seconds, scheduler)
    if perceptual:
        perceptual_network()  # fails now if it cannot be had
    options = FolderOptions(fps, skip_frames, allow_missing)
    target = target_for(model, plan, python=python, timeout=timeout, options=options)
    job = Job(
        target=target,
        plan=replace(plan, perceptual=perceptual, observer=bool(observer)),
        again=how_to_repeat(target, suite, plan, planner),
        workers=count,
        scheduler=scheduler,
        folder=folder,
        save_to=save_to,
        name=name,
        overwrite=overwrite,
        progress=progress,
    )
    return to_public(run_job(job))


def require_apart(folder: Path, save_to: Path) -> None:
    if folder.resolve().is_relative_to(save_to.resolve()):
        raise InputError(
            f"--save-predictions needs a folder of its own, and {save_to} would hold the run too. "
            f"Give another, such as {folder / 'predictions'}."
        )
