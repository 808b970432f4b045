"""Read all of a folder's answers, and list every problem at once."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile
from typing import NamedTuple

from wmladder.envs.core.errors import InputError
from wmladder.ladder.core.wording import counted
from wmladder.ladder.models.colors import color_fault, color_warnings
from wmladder.ladder.models.predictions import layout
from wmladder.ladder.models.predictor import Predictor
from wmladder.ladder.run.further_scenes import spare_cases
from wmladder.ladder.run.plan import Plan
from wmladder.ladder.run.preparing import prepare
from wmladder.scenarios.core.ids import CaseId
from wmladder.scenarios.core.suites import other_versions
from wmladder.scenarios.runtime.progress import progress_bars
from wmladder.scenarios.runtime.workers import Workers

LABEL = "Scenes checked"


class _Checked(NamedTuple):
    """What one case's files gave."""

    samples: dict[str, int]  # that were wanted, by query id
    notes: list[str]
    problems: list[str]
    color_fault: str | None


def check_answers(predictor: Predictor, plan: Plan, workers: Workers, *, progress: bool = True) -> list[str]:
    """Say what would be adapted, or raise `InputError` with a line for each file that cannot be scored."""
    ids = replace(plan, live=False).all_case_ids(predictor.spec)
    ids += _further_cases_held(predictor, plan, ids)
    wanted = Counter[str]()
    notes = Counter[str]()
    faults = Counter[str]()
    problems: list[str] = []
    with progress_bars({LABEL: len(ids)}, show=progress) as advance:
        for checked in workers.map(partial(_check_case, predictor, plan), ids):
            wanted.update(checked.samples)
            notes.update(checked.notes)
            problems += checked.problems
            if checked.color_fault:
                faults[checked.color_fault] += 1
            advance(LABEL, 1)
    folder = predictor.paths[0]
    found = layout.queries_in(folder)
    if not found & wanted.keys():
        raise InputError(
            f"None of the {len(wanted):,} queries of this suite is in {folder}. Give the --suite, --seed and "
            f"--rungs that the predictions were made for.{_version_hint(plan)}"
        )
    if problems:
        listed = "".join(f"  {problem}\n" for problem in problems)
        raise InputError(
            f"{len(problems):,} of {wanted.total():,} predictions cannot be scored:\n{listed}"
            f"Fix those {len(problems):,} files, or pass --allow-missing to score them at the cap. If the predictions "
            f"cover part of the suite, say which with --rungs and --scenes.{_version_hint(plan)}{_rate_hint(problems)}"
        )
    lines = [f"All {wanted.total():,} predictions can be scored.", *describe_notes(notes)]
    unused = found - wanted.keys()
    if unused:
        lines.append(f"{len(unused):,} files or folders answer no query of this suite.")
    return lines + color_warnings(faults, len(ids))


def has_answers(predictor: Predictor, plan: Plan, case_id: CaseId) -> bool:
    """Whether a folder of predictions has anything for any of a case's queries."""
    found = layout.queries_in(predictor.paths[0])
    requests = prepare(plan, predictor.spec, case_id).requests
    return any(layout.query_id(case_id, request.name) in found for request in requests)


def _further_cases_held(predictor: Predictor, plan: Plan, planned: Sequence[CaseId]) -> list[CaseId]:
    """The cases beyond the planned ones that a run could draw, as far as the folder answers them."""
    held: list[CaseId] = []
    for last in {case_id.scenario: case_id for case_id in planned}.values():
        held += takewhile(partial(has_answers, predictor, plan), spare_cases(plan, last))
    return held


def _version_hint(plan: Plan) -> str:
    """A sentence, after a space, that names the suite's other versions. Empty if it has none."""
    names = [suite.name for suite in other_versions(plan.suite, plan.world.kind)]
    if plan.store is not None or not names:
        return ""
    return f" This suite is {plan.suite.name}; predictions for another version need --suite {' or '.join(names)}."


def _rate_hint(problems: Sequence[str]) -> str:
    """A sentence, after a space, for clips that are too short. Empty if none is."""
    if any("are needed" in problem for problem in problems):
        return " If the clips were made at a lower frame rate, pass it as --fps."
    return ""


def describe_notes(notes: Counter[str]) -> list[str]:
    """A sentence for each thing that was done to stored clips."""
    return [f"In {counted(count, 'clip')}, {note}." for note, count in sorted(notes.items())]


def _check_case(predictor: Predictor, plan: Plan, case_id: CaseId) -> _Checked:
    prepared = prepare(plan, predictor.spec, case_id)
    answers = predictor.answer(prepared.questions)
    return _Checked(
        samples={layout.query_id(case_id, request.name): request.samples for request in prepared.requests},
        notes=[note for answer in answers for note in answer.notes],
        problems=[problem for answer in answers for problem in answer.problems],
        color_fault=color_fault(answers[0], prepared.filmed, prepared.requests[0].branch),
    )
