"""`wmladder.evaluate`."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from wmladder.envs.errors import InputError
from wmladder.ladder.models.resolve import Model, resolve_model
from wmladder.ladder.results import CLIPS, REPORT, RESULTS, SCENES, Results, write_rows
from wmladder.ladder.run.conditions import describe_run
from wmladder.ladder.run.examples import ExamplePicker
from wmladder.ladder.run.loop import run_cases, rung_of
from wmladder.ladder.run.plan import Plan
from wmladder.ladder.run.summary import applies, summarise
from wmladder.ladder.rungs.catalog import RUNGS
from wmladder.ladder.rungs.sheet import Row
from wmladder.scenarios.files import claim_folder, whole_file, write_json
from wmladder.scenarios.progress import progress_bars
from wmladder.scenarios.workers import Workers, worker_count


def evaluate(
    model: Any,
    out: str | os.PathLike[str] | None = None,
    *,
    suite: str = "quick",
    rungs: str | int | Iterable[int] | None = None,
    scenes: int | None = None,
    size: int | None = None,
    seed: int | None = None,
    workers: int | None = None,
    name: str | None = None,
    overwrite: bool = False,
    progress: bool = True,
) -> Results:
    """Score a model on the ladder.

    Args:
        model: An object with `predict(query)`, a class or function that builds one, a built-in
            model's name, `"module:attr"` or `"file.py:attr"`.
        out: The folder for results.json, scenes.csv and report.html. None writes nothing.
        suite: `smoke`, `quick` or `standard`, with or without a version such as `-v1`.
        rungs: Numbers, or text such as `"1,2"`. Default: all.
        scenes: Valid scenes a stratum. Default: the suite's. Verdicts need 32.
        size: Pixels a side at which scenes are drawn. Default: 128.
        seed: Another seed gives other scenes. Default: 0.
        workers: Processes that make and score scenes. Default: one a core, up to 8. Results do not
            depend on it.
        name: What to call the model in the results.
        overwrite: Replace results that `out` already holds.
        progress: Show progress on standard error.

    Raises:
        InputError: An argument, or the model's output, cannot be used.
        ModelError: The model raised.
    """
    plan = Plan.make(suite, rungs, scenes, size, seed)
    count = worker_count(workers, sum(len(plan.case_ids(rung)) for rung in plan.rungs) // 8)
    folder = None if out is None else Path(out).expanduser()
    with ExitStack() as stack:
        if folder is not None:
            stack.enter_context(claim_folder(folder))
            _refuse_to_overwrite(folder, overwrite)
        resolved = resolve_model(model)
        setting = plan.setting(resolved.spec)
        pickers = {number: ExamplePicker(RUNGS[number], setting) for number in plan.rungs if folder}
        rows = _collect(resolved, plan, count, pickers, progress)
        results = Results(
            describe_run(resolved, resolved.name if name is None else str(name), plan, rows),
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
    model: Model, plan: Plan, workers: int, pickers: Mapping[int, ExamplePicker], progress: bool
) -> dict[int, list[Row]]:
    setting = plan.setting(model.spec)
    ids = {number: plan.case_ids(number) for number in plan.rungs if applies(RUNGS[number], setting)}
    labels = {number: f"Rung {number}, {RUNGS[number].title.lower()}" for number in ids}
    rows: dict[int, list[Row]] = {number: [] for number in plan.rungs}
    totals = {labels[number]: len(cases) for number, cases in ids.items()}
    with Workers(workers) as pool, progress_bars(totals, show=progress) as advance:
        for scored in run_cases(model, plan, (case_id for cases in ids.values() for case_id in cases), pool):
            number = rung_of(scored.row.id).number
            rows[number].append(scored.row)
            if number in pickers:
                pickers[number].offer(scored)
            advance(labels[number], 1)
    return rows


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
