"""`wmladder check predictions`: read a whole folder, and list every problem at once."""

from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

from wmladder.envs.core.errors import InputError
from wmladder.ladder.models.predictions import layout
from wmladder.ladder.models.predictions.folder import FolderOptions, PredictionFolder
from wmladder.ladder.run.loop import pose_question
from wmladder.ladder.run.plan import Plan
from wmladder.scenarios.core.case import CaseId
from wmladder.scenarios.loading.plugins import workers_for
from wmladder.scenarios.runtime.progress import progress_bars
from wmladder.scenarios.runtime.workers import Workers, worker_count


def check_folder(folder: Path, plan: Plan, options: FolderOptions, workers: int | None) -> list[str]:
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}. Check the path.")
    with workers_for(plan.choices, worker_count(workers, len(plan.all_case_ids()) // 8)) as pool:
        return check_predictions(PredictionFolder.open(folder, plan, options), plan, pool)


def check_predictions(model: PredictionFolder, plan: Plan, workers: Workers, *, progress: bool = True) -> list[str]:
    """Say what would be adapted, or raise `InputError` with a line for each file that cannot be scored."""
    ids = replace(plan, live=False).all_case_ids(model.spec)
    wanted, notes, problems = Counter[str](), Counter[str](), []
    with progress_bars({"Scenes checked": len(ids)}, show=progress) as advance:
        for queries, done, wrong in workers.map(partial(_check_case, model, plan), ids):
            wanted.update(queries)
            notes.update(done)
            problems += wrong
            advance("Scenes checked", 1)
    found = {path.name for path in layout.visible_entries(model.folder) if path.is_dir()}
    if not found & wanted.keys():
        raise InputError(
            f"None of the {len(wanted):,} queries of this suite is in {model.folder}. Give the --suite, --seed and "
            "--rungs that the predictions were made for."
        )
    if problems:
        raise InputError(
            f"{len(problems):,} of {wanted.total():,} predictions cannot be scored:\n  " + "\n  ".join(problems) + "\n"
            f"Fix those {len(problems):,} files, or pass --allow-missing to score them at the cap. If the predictions "
            "cover part of the suite, say which with --rungs and --scenes."
        )
    unused = [f"{len(found - wanted.keys()):,} folders answer no query of this suite."] * bool(found - wanted.keys())
    return [f"All {wanted.total():,} predictions can be scored.", *describe_notes(notes), *unused]


def describe_notes(notes: Counter[str]) -> list[str]:
    return [f"In {count:,} clip{'s' * (count > 1)}, {note}." for note, count in sorted(notes.items())]


def _check_case(model: PredictionFolder, plan: Plan, case_id: CaseId) -> tuple[dict[str, int], list[str], list[str]]:
    question = pose_question(plan, model.spec, plan.reference(case_id, model.spec))
    answers = [model.answer(question.reference, request) for request in question.requests]
    return (
        {layout.query_id(case_id, request.name): request.samples for request in question.requests},
        [note for answer in answers for note in answer.notes],
        [problem for answer in answers for problem in answer.problems],
    )
