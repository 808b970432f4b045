"""Take one model through a plan, from opening it to its results."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from wmladder.envs.core.arrays import Array
from wmladder.ladder.core.table import Row
from wmladder.ladder.diagnosis.ranking import diagnose_run
from wmladder.ladder.models.interface import encode_spec
from wmladder.ladder.models.predictions.about import encode_about
from wmladder.ladder.models.predictions.layout import ABOUT_FILE
from wmladder.ladder.models.predictions.saving import saving
from wmladder.ladder.models.predictor import Predictor, Target
from wmladder.ladder.models.registry import open_predictor
from wmladder.ladder.results.codec import encode_compared
from wmladder.ladder.results.records import Rerun, RungResult, RunResult, SharedConditions
from wmladder.ladder.results.summary import summarise
from wmladder.ladder.run.collect import Collector
from wmladder.ladder.run.conditions import describe_run, shared_conditions, with_fingerprints
from wmladder.ladder.run.examples import ExamplePicker, clip_of
from wmladder.ladder.run.journal import Journal
from wmladder.ladder.run.needs import require_room
from wmladder.ladder.run.output import refuse_to_overwrite, write_run
from wmladder.ladder.run.plan import Plan
from wmladder.ladder.run.preparing import first_cases
from wmladder.ladder.run.same_model import require_same_model
from wmladder.scenarios.loading.plugins import workers_for
from wmladder.scenarios.runtime.files import claim_folder
from wmladder.scenarios.runtime.provenance import versions


@dataclass(frozen=True, kw_only=True)
class Job:
    target: Target
    plan: Plan
    again: Rerun
    workers: int  # local processes
    scheduler: str | None
    folder: Path | None
    save_to: Path | None  # for its predictions
    name: str | None  # default: the model's own
    overwrite: bool
    progress: bool
    report: bool = True  # if not, that is left to `wmladder report`


def run_job(job: Job) -> RunResult:
    """It resumes from what the job's folder holds."""
    folder = job.folder
    save_to = job.save_to
    with ExitStack() as stack:
        if folder is not None:
            stack.enter_context(claim_folder(folder))
            if not job.overwrite:
                refuse_to_overwrite(folder)
        predictor = stack.enter_context(open_predictor(job.target))
        name = predictor.name if job.name is None else str(job.name)
        plan = replace(job.plan, live=predictor.live, latents=predictor.wants_probe)
        firsts = first_cases(plan)
        shared = shared_conditions(plan, firsts)
        local_workers = job.workers if job.workers > 1 and job.scheduler is None else 0
        require_room(predictor, plan, firsts, local_workers, folder, save_to)

        pool = stack.enter_context(workers_for(plan.choices, job.workers, job.scheduler))
        for path in filter(None, (plan.store, plan.shelf.folder if plan.shelf else None, *predictor.paths)):
            pool.share(path)
        collector = Collector(predictor, plan, pool, job.progress, save_to=save_to)
        settings_digest = predictor.settings_digest
        if folder is not None:
            setting = plan.setting(predictor.spec)
            collector.pickers = {number: ExamplePicker(plan.ladder[number], setting) for number in plan.rungs}
            key = _resume_key(collector, shared)
            journal = Journal(folder, key, overwrite=job.overwrite, settings_digest=settings_digest)
            settings_digest = journal.first_settings_digest
            if plan.live:  # a folder's files may be mended between two tries, and are cheap to read again
                collector.journal = journal
        collector.fit_probe()
        if collector.journal and not predictor.runs_in_workers:
            require_same_model(predictor, plan, collector.journal)
        if save_to is not None:
            conditions_of_answers = {**encode_compared(shared), "settings_digest": settings_digest}
            stack.enter_context(saving(save_to, encode_about(predictor, name, conditions_of_answers)))
            pool.share(save_to / ABOUT_FILE)

        rows = collector.rows()
        conditions = describe_run(predictor, name, plan, shared, rows, collector.notes, job.again)
        run = with_fingerprints(RunResult(conditions, _summarise_rungs(predictor, plan, rows)), firsts, rows)
        run = replace(run, diagnosis=diagnose_run(run, rows))
        if folder is not None:
            examples = {number: picker.examples(plan, predictor) for number, picker in collector.pickers.items()}
            run = write_run(folder, run, rows, examples, _clips_of_causes(collector, run, rows), report=job.report)
        if collector.journal:
            collector.journal.clear()
    return run


def _clips_of_causes(
    collector: Collector, run: RunResult, rows: Mapping[int, Sequence[Row]]
) -> dict[int, dict[str, Array]]:
    """The clip of each cause that a scene shows, by its place in the diagnosis."""
    clips = {}
    for index, cause in enumerate(run.diagnosis or ()):
        if cause.scene_rung is not None:
            case_id = next(row.id for row in rows[cause.scene_rung] if str(row.id) == cause.scene)
            scored = collector.scored_again(cause.scene_rung, case_id)
            clips[index] = clip_of(scored, collector.plan, collector.predictor)
    return clips


def _summarise_rungs(predictor: Predictor, plan: Plan, rows: Mapping[int, Sequence[Row]]) -> dict[int, RungResult]:
    setting = plan.setting(predictor.spec)
    floor = predictor.probe_report.floor if predictor.probe_report else None
    results = {}
    for number, own in rows.items():
        results[number] = summarise(plan.ladder[number], own, setting, plan.scenes, floor, plan.skip_reasons(number))
    return results


def _resume_key(collector: Collector, shared: SharedConditions) -> dict[str, Any]:
    """What a resumed run must share with the one that it continues. A refusal names the keys that differ."""
    save_to = collector.save_to
    return {
        "model": collector.predictor.identity,
        "spec": encode_spec(collector.predictor.spec),
        "set of strata": collector.plan.strata,
        "choice of --perceptual": collector.plan.perceptual,
        "choice of --no-observer": not collector.plan.observer,
        "folder for predictions": str(save_to and save_to.resolve()),
        "set of versions": versions(),
        **encode_compared(shared),
    }
