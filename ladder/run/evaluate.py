"""`wmladder.evaluate`."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from wmladder.envs.errors import InputError
from wmladder.ladder.extending.plugins import workers_for
from wmladder.ladder.models.resolve import Model, open_model
from wmladder.ladder.perceptual import network as perceptual_network
from wmladder.ladder.predictions.folder import FolderOptions, PredictionFolder
from wmladder.ladder.predictions.layout import saving
from wmladder.ladder.results import CLIPS, FIGURES, REPORT, RESULTS, SCENES, SUMMARY, Results, write_rows
from wmladder.ladder.run.collect import Collector
from wmladder.ladder.run.conditions import compared, describe_run, how_to_repeat
from wmladder.ladder.run.examples import ExamplePicker
from wmladder.ladder.run.journal import Journal
from wmladder.ladder.run.plan import Plan
from wmladder.ladder.run.summary import summarise
from wmladder.ladder.rungs.catalog import RUNGS
from wmladder.ladder.rungs.sheet import Row
from wmladder.scenarios.files import claim_folder, whole_file, write_json
from wmladder.scenarios.provenance import versions
from wmladder.scenarios.seeds import derive
from wmladder.scenarios.suites import suite_names
from wmladder.scenarios.workers import worker_count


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
        scenarios: In place of the suite's: names, `file.py:name` or `module:name`; or one scene, as `pushing/17`.
        scenes: Valid scenes a stratum. Default: the suite's. Verdicts need 32.
        size: Pixels a side at which scenes are drawn. Default: 128.
        seed: Another seed gives other scenes. Default: 0.
        workers: Processes that make and score scenes. Default: one a core, up to 8. Results do not
            depend on it.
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
    plan = replace(
        Plan.make(suite, rungs, scenes, size, seed, scenarios).planning(planner, episodes), perceptual=perceptual
    )
    if perceptual:
        perceptual_network()  # fails now if it cannot be had
    plan = plan if train_data is None else plan.trained_on(Path(train_data).expanduser())
    count = worker_count(
        workers, sum(len(plan.case_ids(n)) * (16 if RUNGS[n].closed_loop else 1) for n in plan.rungs) // 8
    )
    folder, save_to = (None if path is None else Path(path).expanduser() for path in (out, save_predictions))
    with ExitStack() as stack:
        if folder is not None:
            stack.enter_context(claim_folder(folder))
            _refuse_to_overwrite(folder, overwrite)
        opened = stack.enter_context(
            open_model(model, plan, FolderOptions(fps, skip_frames, allow_missing), python, timeout)
        )
        plan, name = (
            replace(plan, live=not isinstance(opened, PredictionFolder)),
            opened.name if name is None else str(name),
        )
        setting, shared = plan.setting(opened.spec), compared(plan)
        stated = {
            "suite": suite if suite not in suite_names() else plan.suite.name,
            "size": plan.size,
            "seed": plan.seed,
            "planner": planner,
            "python": python,
            "fps": fps,
            "skip_frames": skip_frames,
        }
        again = how_to_repeat(model, stated, plan)
        collector = Collector(
            opened, plan, stack.enter_context(workers_for(plan.choices, count)), progress, save_to=save_to
        )
        if folder is not None:
            same = {
                "model": opened.identity,
                "spec": asdict(opened.spec),
                **shared,
                "strata": plan.strata,
                "perceptual": perceptual,
            }
            same |= {"folder for predictions": str(save_to and save_to.resolve()), "set of versions": versions()}
            collector.journal = Journal(folder, same, overwrite=overwrite)
            collector.pickers = {number: ExamplePicker(RUNGS[number], setting) for number in plan.rungs}
        collector.fit_probe()
        if save_to is not None:
            about = {
                "name": name,
                "privileged": opened.privileged,
                "spec": asdict(opened.spec),
                "probe": opened.probe_report,
            }
            stack.enter_context(saving(save_to, about | {"identity": f"{derive(opened.identity, shared):x}"}))
        rows, floor = collector.rows(), (opened.probe_report or {}).get("floor")
        results = Results(
            describe_run(opened, name, plan, shared, collector.notes) | {"again": again},
            {str(number): summarise(RUNGS[number], rows[number], setting, plan.scenes, floor) for number in plan.rungs},
        )
        if folder is not None and collector.journal is not None:
            _save(folder, results, rows, collector.pickers, plan, opened)
            collector.journal.clear()
    return results


def _refuse_to_overwrite(folder: Path, overwrite: bool) -> None:
    found = [
        name
        for name in (RESULTS, SCENES, REPORT, CLIPS, FIGURES, f"{SUMMARY}.md", f"{SUMMARY}.tex")
        if (folder / name).exists()
    ]
    if found and not overwrite:
        raise InputError(f"{folder} already holds {', '.join(found)}. Choose another folder, or pass --overwrite.")


def _save(
    folder: Path,
    results: Results,
    rows: Mapping[int, Sequence[Row]],
    pickers: Mapping[int, ExamplePicker],
    plan: Plan,
    model: Model,
) -> None:
    from wmladder.ladder.report.page import write_report  # matplotlib is slow to import

    # With the old summary gone first, an interrupted save cannot pair it with new rows.
    for stale in (
        folder / RESULTS,
        folder / REPORT,
        *(folder / CLIPS).glob("rung[0-9]-*.npz"),
        *(folder / FIGURES).glob("rung[0-9]-*"),
    ):
        stale.unlink(missing_ok=True)
    write_rows(folder / SCENES, rows)
    for number, picker in pickers.items():
        listed = results.rungs[str(number)]["examples"] = []
        for example in picker.examples(plan, model.spec):
            clip = f"{CLIPS}/rung{number}-{example.label}.npz"
            with whole_file(folder / clip) as partial:
                np.savez_compressed(partial, allow_pickle=False, **example.arrays)
            listed.append({key: value for key, value in vars(example).items() if key != "arrays"} | {"clip": clip})
    write_json(folder / RESULTS, results.to_dict())
    write_report(folder)
