"""`wmladder.evaluate`."""

import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from wmladder.ladder.core.probe_report import encode_probe_report
from wmladder.ladder.models.predictions.folder import FolderOptions, PredictionFolder
from wmladder.ladder.models.predictions.layout import ABOUT_FILE, saving
from wmladder.ladder.models.resolve import Model, is_folder, open_model
from wmladder.ladder.readout.perceptual import network as perceptual_network
from wmladder.ladder.results.codec import encode_shared
from wmladder.ladder.results.public import Results, to_public
from wmladder.ladder.results.records import RunResult
from wmladder.ladder.results.summary import summarise
from wmladder.ladder.run.collect import Collector
from wmladder.ladder.run.conditions import compared, describe_run, how_to_repeat
from wmladder.ladder.run.examples import ExamplePicker
from wmladder.ladder.run.journal import Journal
from wmladder.ladder.run.needs import require_room
from wmladder.ladder.run.output import refuse_to_overwrite, write_run
from wmladder.ladder.run.plan import Plan
from wmladder.scenarios.core.seeds import derive
from wmladder.scenarios.loading.plugins import workers_for
from wmladder.scenarios.runtime.files import claim_folder
from wmladder.scenarios.runtime.provenance import versions
from wmladder.scenarios.runtime.workers import worker_count


def evaluate(
    model: Any,
    out: str | os.PathLike[str] | None = None,
    *,
    suite: str | os.PathLike[str] = "quick",
    rungs: str | int | Iterable[int] | None = None,
    scenarios: str | Iterable[str] | None = None,
    scenes: int | None = None,
    size: int | None = None,
    seed: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    name: str | None = None,
    planner: str | None = None,
    episodes: int | None = None,
    perceptual: bool = False,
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
    """Score a model on the ladder. The same call resumes a run that was interrupted.

    Args:
        model: An object with `predict(query)`, a class or function that builds one, a built-in
            model's name, `"module:attr"`, `"file.py:attr"`, a checkpoint from `wmladder train`, or a
            folder of predictions.
        out: The folder for results.json, scenes.csv and report.html. None writes nothing.
        suite: `smoke`, `quick` or `standard`, with or without a version such as `-v1`; a TOML
            file; or the folder of a frozen suite.
        rungs: Numbers, or text such as `"1,2"`. Default: all.
        scenarios: In place of the suite's: names, `file.py:name` or `module:name`; an outside task, such as
            `dmc:cheetah-run`, `gym:Hopper-v5` or `mjcf:robot.xml`; or one scene, as `pushing/17`.
        scenes: Valid scenes a stratum. Default: the suite's. Verdicts need 32.
        size: Pixels a side at which scenes are drawn. Default: 128, or 64 for an outside task.
        seed: Another seed gives other scenes. Default: 0.
        workers: Processes that make and score scenes. Default: one a core, up to 8. Results do not
            depend on it.
        scheduler: The address of a Dask scheduler, whose workers take the place of local ones. It needs the
            `dask` extra.
        name: What to call the model in the results.
        planner: For rung 7: `cem`, `mppi` or `shooting`. Default: the suite's.
        episodes: For rung 7: scenes of each task to play in closed loop. On the rest, a fixed set of plans is
            only ranked, which is far cheaper. Default: all.
        perceptual: Add DINOv2 feature distance to rung 2. It needs the `perceptual` extra.
        python: Another Python program in which to run the model. It needs NumPy, and not wmladder.
        timeout: Seconds that one call into that Python may take. Default: 1800.
        train_data: The training set that the model learned from, whose scenes rung 1 counts as seen.
            Default: those of seed 0.
        save_predictions: A folder in which to keep the model's output, so that it can be scored again.
        fps: For a folder of predictions: its frames for each second of the scene. Default: worked out.
        skip_frames: For a folder of predictions: frames that precede the future. Default: worked out.
        allow_missing: For a folder of predictions: score unusable files at the cap, and count them.
        overwrite: Replace what `out` already holds, finished or not.
        progress: Show progress on standard error.

    Raises:
        InputError: An argument, or the model's output, cannot be used.
        ModelError: The model raised.
    """
    plan = Plan.make(suite, rungs, scenes, size, seed, scenarios).planning(planner, episodes)
    plan = plan if train_data is None else plan.trained_on(Path(train_data).expanduser())
    plan = replace(plan, perceptual=perceptual, live=not is_folder(model))
    count = worker_count(workers, plan.tasks, scheduler)
    if perceptual:
        perceptual_network()  # fails now if it cannot be had
    folder, save_to = (None if path is None else Path(path).expanduser() for path in (out, save_predictions))
    save_to = save_to and save_to.absolute()
    again = how_to_repeat(model, suite, plan, planner=planner, python=python, fps=fps, skip_frames=skip_frames)
    with ExitStack() as stack:
        if folder is not None:
            stack.enter_context(claim_folder(folder))
            if not overwrite:
                refuse_to_overwrite(folder)
        options = FolderOptions(fps, skip_frames, allow_missing)
        opened = stack.enter_context(open_model(model, plan, options, python, timeout))
        name, setting, firsts = opened.name if name is None else str(name), plan.setting(opened.spec), plan.firsts()
        require_room(opened, plan, firsts, count if count > 1 and scheduler is None else 0, folder, save_to)
        pool, shared = stack.enter_context(workers_for(plan.choices, count, scheduler)), compared(plan, firsts)
        collector = Collector(opened, plan, pool, progress, save_to=save_to)
        if folder is not None:
            collector.pickers = {number: ExamplePicker(plan.ladder[number], setting) for number in plan.rungs}
            if plan.live:  # a folder's files may be mended between two tries, and are cheap to read again
                unchanging = _unchanging(opened, plan, save_to) | encode_shared(shared)
                collector.journal = Journal(folder, unchanging, overwrite=overwrite)
        for path in filter(None, (plan.store, opened.folder if isinstance(opened, PredictionFolder) else None)):
            pool.share(path)
        collector.fit_probe()
        if save_to is not None:
            stack.enter_context(saving(save_to, _about(opened, name, encode_shared(shared))))
            pool.share(save_to / ABOUT_FILE)
        rows = collector.rows()
        floor = opened.probe_report.floor if opened.probe_report else None
        run = RunResult(
            describe_run(opened, name, plan, shared, collector.notes, again),
            {
                number: summarise(plan.ladder[number], rows[number], setting, plan.scenes, floor, plan.absent(number))
                for number in plan.rungs
            },
        )
        if folder is not None:
            examples = {
                number: list(picker.examples(plan, opened.spec)) for number, picker in collector.pickers.items()
            }
            run = write_run(folder, run, rows, examples)
        if collector.journal:
            collector.journal.clear()
    return to_public(run)


def _unchanging(model: Model, plan: Plan, save_to: Path | None) -> dict[str, Any]:
    """What a resumed run must share with the one that it continues, beside its conditions."""
    return {
        "model": model.identity,
        "spec": asdict(model.spec),
        "set of strata": plan.strata,
        "choice of --perceptual": plan.perceptual,
        "folder for predictions": str(save_to and save_to.resolve()),
        "set of versions": versions(),
    }


def _about(model: Model, name: str, shared: Mapping[str, Any]) -> dict[str, Any]:
    """What saved predictions record of their model."""
    probe = encode_probe_report(model.probe_report)
    described = {"name": name, "privileged": model.privileged, "spec": asdict(model.spec), "probe": probe}
    return described | {"identity": f"{derive(model.identity, shared):x}"}
