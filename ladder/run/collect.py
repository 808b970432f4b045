"""Gather a run's rows: from the journal where it has them, and else from the predictor."""

import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from wmladder.envs.core.errors import InputError
from wmladder.ladder.core.table import Column, Row
from wmladder.ladder.models.interface import ModelSpec
from wmladder.ladder.models.predictions.saving import is_saved
from wmladder.ladder.models.predictor import Predictor
from wmladder.ladder.models.queries import make_probe_clips
from wmladder.ladder.readout.probe.probe import ProbeClips
from wmladder.ladder.run.examples import ExamplePicker
from wmladder.ladder.run.further_scenes import further_cases
from wmladder.ladder.run.journal import Journal
from wmladder.ladder.run.loop import run_cases
from wmladder.ladder.run.plan import Plan
from wmladder.ladder.run.preparing import prepare
from wmladder.ladder.run.scoring import Scored
from wmladder.ladder.run.stored_answers import check_answers, has_answers
from wmladder.ladder.run.workload import planning_workload
from wmladder.ladder.rungs.catalog import RUNGS
from wmladder.scenarios.core.ids import CaseId
from wmladder.scenarios.runtime.progress import progress_bars
from wmladder.scenarios.runtime.workers import Workers

MISSING_NOTE = "frames were missing or unusable, and were scored at the cap"
PROBE_LABEL = "Probe and its control"


@dataclass
class Collector:
    predictor: Predictor
    plan: Plan
    workers: Workers
    progress: bool = False
    journal: Journal | None = None
    save_to: Path | None = None
    pickers: Mapping[int, ExamplePicker] = field(default_factory=dict)
    notes: Counter[str] = field(default_factory=Counter)  # what was done to stored clips, and to how many
    _columns: dict[Column, Column] = field(default_factory=dict)

    def fit_probe(self) -> None:
        """Fit a probe, if the predictor gives latents."""
        if not self.predictor.wants_probe:
            return
        plan = self.plan
        scenes = plan.suite.probe_scenes
        make = partial(make_probe_clips, plan.family, plan.size, plan.seed, self.predictor.spec)
        with progress_bars({PROBE_LABEL: 2 * scenes}, show=self.progress) as advance:

            def stream() -> Iterator[ProbeClips]:
                for clips in self.workers.map(make, range(scenes)):
                    advance(PROBE_LABEL, 1)
                    yield clips

            self.predictor.fit_probe(stream, scenes)

    def rows(self) -> dict[int, list[Row]]:
        """Each rung's rows. A rung that does not apply has none."""
        plan = self.plan
        setting = plan.setting(self.predictor.spec)
        labels = {}
        for number in plan.rungs:
            if plan.case_ids(number) and not RUNGS[number].skip_reason(setting):
                labels[number] = f"Rung {number}, {RUNGS[number].title.lower()}"
        if self.progress and any(RUNGS[number].closed_loop for number in labels):
            self._announce_planning()
        rows: dict[int, list[Row]] = {number: [] for number in plan.rungs}
        totals = {label: len(plan.case_ids(number)) for number, label in labels.items()}
        with progress_bars(totals, show=self.progress) as advance:
            for number, label in labels.items():
                for scored in self._scores(number, plan.case_ids(number)):
                    rows[number].append(self._keep(number, scored))
                    advance(label, 1)
                while further := further_cases(plan, number, rows[number], setting, self._can_answer):
                    rows[number] += [self._keep(number, scored) for scored in self._scores(number, further)]
        return rows

    def scored_again(self, rung: int, case_id: CaseId) -> Scored:
        """A scene that `rows` has scored. It comes from the journal if there is one."""
        return next(self._scores(rung, [case_id]))

    def _can_answer(self, case_id: CaseId) -> bool:
        return self.predictor.live or has_answers(self.predictor, self.plan, case_id)

    def _announce_planning(self) -> None:
        calls, rollouts, frames = planning_workload(self.plan, self.predictor.spec)
        again = "Planning by the goal's latent may take as many again. " if self.plan.latents else ""
        print(
            f"Planning will make {calls:,} model calls, for {rollouts:,} rollouts of {frames:,} frames in all. {again}"
            "--episodes 0 only ranks candidates, which needs far fewer.",
            file=sys.stderr,
        )

    def _scores(self, rung: int, ids: Sequence[CaseId]) -> Iterator[Scored]:
        journal = self.journal
        done = self._finished(rung, ids)
        left = [case_id for case_id in ids if case_id not in done]
        fresh = run_cases(self.predictor, self.plan, rung, left, self.workers, self.save_to)
        for case_id in ids:
            if journal and case_id in done:
                yield journal.read(case_id, rung)
                continue
            scored = next(fresh)
            if scored.problems and not self.predictor.allows_problems:
                self._refuse_problems()
            if journal:
                journal.add(scored, rung)
            yield scored

    def _finished(self, rung: int, ids: Sequence[CaseId]) -> set[CaseId]:
        """The cases that an earlier try scored, unless their predictions are wanted and have since been removed."""
        done = sorted(self.journal.finished(ids)) if self.journal else []
        if self.save_to is None or RUNGS[rung].closed_loop:
            return set(done)
        saved = self.workers.map(partial(_is_saved, self.save_to, self.plan, self.predictor.spec), done)
        return {case_id for case_id, is_there in zip(done, saved, strict=True) if is_there}

    def _refuse_problems(self) -> None:
        check_answers(self.predictor, self.plan, self.workers, progress=False)  # raises, with every problem
        raise InputError(f"{self.predictor.paths[0]} changed while it was being read. Run again once it is complete.")

    def _keep(self, rung: int, scored: Scored) -> Row:
        """Note what a report needs of a scene, and return its row."""
        self.notes.update(scored.notes)
        self.notes.update(MISSING_NOTE for _ in scored.problems)
        if rung in self.pickers:
            self.pickers[rung].offer(scored)
        # Rows share their column names, which would otherwise be most of a run's memory.
        values = {self._columns.setdefault(column, column): value for column, value in scored.row.values.items()}
        return replace(scored.row, values=values)


def _is_saved(folder: Path, plan: Plan, spec: ModelSpec, case_id: CaseId) -> bool:
    return is_saved(folder, case_id, prepare(plan, spec, case_id).requests)
