"""Gather a run's rows: from the journal where it has them, and else from the model."""

import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from wmladder.envs.core.errors import InputError
from wmladder.ladder.core.table import Column, Row
from wmladder.ladder.models.predictions.folder import PredictionFolder
from wmladder.ladder.models.resolve import Model
from wmladder.ladder.models.user_model import UserModel
from wmladder.ladder.planning.episodes import workload
from wmladder.ladder.readout.probe.probe import Lesson, make_lesson
from wmladder.ladder.run.examples import ExamplePicker
from wmladder.ladder.run.folder_check import check_predictions
from wmladder.ladder.run.journal import Journal
from wmladder.ladder.run.loop import run_cases
from wmladder.ladder.run.plan import Plan
from wmladder.ladder.rungs.catalog import RUNGS
from wmladder.scenarios.runtime.progress import progress_bars
from wmladder.scenarios.runtime.workers import Workers

MISSING = "frames were missing or unusable, and were scored at the cap"


@dataclass
class Collector:
    model: Model
    plan: Plan
    workers: Workers
    progress: bool = False
    journal: Journal | None = None
    save_to: Path | None = None
    pickers: Mapping[int, ExamplePicker] = field(default_factory=dict)
    notes: Counter[str] = field(default_factory=Counter)  # what was done to stored clips, and to how many
    _columns: dict[Column, Column] = field(default_factory=dict)

    def fit_probe(self) -> None:
        model, plan = self.model, self.plan
        if isinstance(model, UserModel) and model.has("encode"):
            ids = plan.probe_ids()
            with progress_bars({"Probe and its control": 2 * len(ids)}, show=self.progress) as advance:

                def lessons() -> Iterator[Lesson]:
                    for lesson in self.workers.map(partial(make_lesson, plan.size, model.spec, plan.outside), ids):
                        advance("Probe and its control", 1)
                        yield lesson

                model.fit_probe(lessons, len(ids))

    def rows(self) -> dict[int, list[Row]]:
        plan, setting = self.plan, self.plan.setting(self.model.spec)
        labels = {
            n: f"Rung {n}, {RUNGS[n].title.lower()}"
            for n in plan.rungs
            if plan.case_ids(n) and not RUNGS[n].obstacle(setting)
        }
        if self.progress and any(RUNGS[n].closed_loop for n in labels):
            calls, rollouts, frames = workload(plan, self.model.spec)
            print(
                f"Planning will make {calls:,} model calls, for {rollouts:,} rollouts of {frames:,} frames in all. "
                "--episodes 0 only ranks candidates, which needs far fewer.",
                file=sys.stderr,
            )
        rows: dict[int, list[Row]] = {number: [] for number in plan.rungs}
        with progress_bars(
            {label: len(plan.case_ids(n)) for n, label in labels.items()}, show=self.progress
        ) as advance:
            for number, label in labels.items():
                for row in self._rung(number):
                    rows[number].append(row)
                    advance(label, 1)
        return rows

    def _rung(self, number: int) -> Iterator[Row]:
        model, journal, ids = self.model, self.journal, self.plan.case_ids(number)
        done = journal.finished(ids) if journal else set()
        fresh = run_cases(model, self.plan, number, [x for x in ids if x not in done], self.workers, self.save_to)
        for case_id in ids:
            scored = journal.read(case_id) if journal and case_id in done else next(fresh)
            if isinstance(model, PredictionFolder) and scored.problems and not model.allow_missing:
                check_predictions(model, self.plan, self.workers, progress=False)  # raises, with every problem
                raise InputError(f"{model.folder} changed while it was being read. Run again once it is complete.")
            if journal and case_id not in done:
                journal.add(scored)
            self.notes.update([*scored.notes, *[MISSING] * len(scored.problems)])
            if number in self.pickers:
                self.pickers[number].offer(scored)
            # Rows share their column names, which would otherwise be most of a run's memory.
            values = {self._columns.setdefault(column, column): value for column, value in scored.row.values.items()}
            yield replace(scored.row, values=values)
