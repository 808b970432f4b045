"""`wmladder.evaluate`."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from wmladder.envs.errors import InputError
from wmladder.ladder.models.resolve import Model, resolve_model
from wmladder.ladder.predictions.check import check_predictions
from wmladder.ladder.predictions.folder import FolderOptions, PredictionFolder
from wmladder.ladder.predictions.layout import saving
from wmladder.ladder.results import CLIPS, REPORT, RESULTS, SCENES, Results, write_rows
from wmladder.ladder.run.conditions import MISSING, describe_run
from wmladder.ladder.run.examples import ExamplePicker
from wmladder.ladder.run.loop import run_cases
from wmladder.ladder.run.plan import Plan
from wmladder.ladder.run.summary import summarise
from wmladder.ladder.rungs.catalog import RUNGS
from wmladder.ladder.rungs.sheet import Row
from wmladder.scenarios.files import claim_folder, whole_file, write_json
from wmladder.scenarios.progress import progress_bars
from wmladder.scenarios.workers import Workers, worker_count


def evaluate(
    model: Any,
    out: str | os.PathLike[str] | None = None,
    *,
    suite: str | os.PathLike[str] = "quick",
    rungs: str | int | Iterable[int] | None = None,
    scenes: int | None = None,
    size: int | None = None,
    seed: int | None = None,
    workers: int | None = None,
    name: str | None = None,
    train_data: str | os.PathLike[str] | None = None,
    save_predictions: str | os.PathLike[str] | None = None,
    fps: float | None = None,
    skip_frames: int | None = None,
    allow_missing: bool = False,
    overwrite: bool = False,
    progress: bool = True,
) -> Results:
    """Score a model on the ladder.

    Args:
        model: An object with `predict(query)`, a class or function that builds one, a built-in
            model's name, `"module:attr"`, `"file.py:attr"`, or a folder of predictions.
        out: The folder for results.json, scenes.csv and report.html. None writes nothing.
        suite: `smoke`, `quick` or `standard`, with or without a version such as `-v1`; or the
            folder of a frozen suite.
        rungs: Numbers, or text such as `"1,2"`. Default: all.
        scenes: Valid scenes a stratum. Default: the suite's. Verdicts need 32.
        size: Pixels a side at which scenes are drawn. Default: 128.
        seed: Another seed gives other scenes. Default: 0.
        workers: Processes that make and score scenes. Default: one a core, up to 8. Results do not
            depend on it.
        name: What to call the model in the results.
        train_data: The training set that the model learned from, whose scenes rung 1 counts as seen.
            Default: those of seed 0.
        save_predictions: A folder in which to keep the model's output, so that it can be scored again.
        fps: For a folder of predictions: its frames for each second of the scene. Default: worked out.
        skip_frames: For a folder of predictions: frames that precede the future. Default: worked out.
        allow_missing: For a folder of predictions: score unusable files at the cap, and count them.
        overwrite: Replace results that `out` already holds.
        progress: Show progress on standard error.

    Raises:
        InputError: An argument, or the model's output, cannot be used.
        ModelError: The model raised.
    """
    plan, options = Plan.make(suite, rungs, scenes, size, seed), FolderOptions(fps, skip_frames, allow_missing)
    plan = plan if train_data is None else plan.trained_on(Path(train_data).expanduser())
    count = worker_count(workers, len(plan.all_case_ids()) // 8)
    folder, save_to = (None if path is None else Path(path).expanduser() for path in (out, save_predictions))
    with ExitStack() as stack:
        if folder is not None:
            stack.enter_context(claim_folder(folder))
            _refuse_to_overwrite(folder, overwrite)
        resolved = resolve_model(model, plan, options)
        name, setting = resolved.name if name is None else str(name), plan.setting(resolved.spec)
        if save_to is not None:
            stack.enter_context(saving(save_to, name, resolved.spec, privileged=resolved.privileged))
        pickers = {number: ExamplePicker(RUNGS[number], setting) for number in plan.rungs if folder}
        rows, notes = _collect(resolved, plan, stack.enter_context(Workers(count)), pickers, save_to, progress)
        results = Results(
            describe_run(resolved, name, plan, rows, notes),
            {str(number): summarise(RUNGS[number], rows[number], setting, plan.scenes) for number in plan.rungs},
        )
        if folder is not None:
            _save(folder, results, rows, pickers, plan, resolved)
    return results


def _refuse_to_overwrite(folder: Path, overwrite: bool) -> None:
    found = [name for name in (RESULTS, SCENES, REPORT, CLIPS) if (folder / name).exists()]
    if found and not overwrite:
        raise InputError(f"{folder} already holds {', '.join(found)}. Choose another folder, or pass --overwrite.")


def _collect(
    model: Model, plan: Plan, pool: Workers, pickers: Mapping[int, ExamplePicker], save_to: Path | None, progress: bool
) -> tuple[dict[int, list[Row]], Counter[str]]:
    labels = {
        n: f"Rung {n}, {RUNGS[n].title.lower()}" for n in plan.rungs if RUNGS[n].applies(plan.setting(model.spec))
    }
    rows: dict[int, list[Row]] = {number: [] for number in plan.rungs}
    notes, refused = Counter[str](), False
    with progress_bars({label: len(plan.case_ids(n)) for n, label in labels.items()}, show=progress) as advance:
        for scored in run_cases(model, plan, plan.all_case_ids(model.spec), pool, save_to):
            if refused := isinstance(model, PredictionFolder) and bool(scored.problems) and not model.allow_missing:
                break
            rows[scored.rung].append(scored.row)
            notes.update([*scored.notes, *[MISSING] * len(scored.problems)])
            if scored.rung in pickers:
                pickers[scored.rung].offer(scored)
            advance(labels[scored.rung], 1)
    if refused and isinstance(model, PredictionFolder):
        check_predictions(model, plan, pool, progress=progress)  # raises, with every problem and not just the first
        raise InputError(f"{model.folder} changed while it was being read. Run again once it is complete.")
    return rows, notes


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
    for stale in (folder / RESULTS, folder / REPORT, *(folder / CLIPS).glob("rung[0-9]-*.npz")):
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
