"""Take every case of a plan through a model, and score it.

Workers make and score the cases. A user's model stays in this process and answers between the two
stages; a built-in one answers inside the workers.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice

from wmladder.ladder.exchange import Answers, Request
from wmladder.ladder.models.adapter import UserModel
from wmladder.ladder.models.builtin import BuiltinModel
from wmladder.ladder.models.interface import ModelSpec
from wmladder.ladder.models.queries import Prompt, make_prompt
from wmladder.ladder.models.resolve import Model
from wmladder.ladder.reference import Reference
from wmladder.ladder.run.plan import Plan
from wmladder.ladder.run.scoring import Scored, score
from wmladder.ladder.rungs.catalog import RUNGS
from wmladder.ladder.rungs.rung import Rung
from wmladder.scenarios.case import CaseId
from wmladder.scenarios.registry import get_scenario
from wmladder.scenarios.workers import Workers


@dataclass(frozen=True)
class Question:
    """A case, and what its rung asks about it."""

    reference: Reference
    requests: list[Request]


def rung_of(case_id: CaseId) -> Rung:
    return RUNGS[get_scenario(case_id.scenario).rung]


def run_cases(model: Model, plan: Plan, ids: Iterable[CaseId], workers: Workers) -> Iterator[Scored]:
    """Yield the scores in the order of `ids`."""
    if not isinstance(model, UserModel):
        return workers.map(partial(_run_in_worker, model, plan), ids)
    prepared = workers.map(partial(prepare, plan, model.spec), ids)
    answered = chain.from_iterable(ask(model, group) for group in _groups(prepared, model.spec.max_batch))
    return workers.map(partial(score_answers, plan, model.spec), answered)


def pose_question(plan: Plan, spec: ModelSpec, reference: Reference) -> Question:
    return Question(reference, rung_of(reference.case.id).requests(reference.case, plan.setting(spec)))


def prepare(plan: Plan, spec: ModelSpec, case_id: CaseId) -> tuple[Question, list[Prompt]]:
    question = pose_question(plan, spec, plan.reference(case_id, spec))
    return question, [make_prompt(question.reference, request, spec) for request in question.requests]


def ask(model: UserModel, group: list[tuple[Question, list[Prompt]]]) -> Iterator[tuple[Question, Answers]]:
    replies = iter(model.answer([prompt for _, prompts in group for prompt in prompts]))
    for question, prompts in group:
        yield (
            question,
            dict(zip((prompt.name for prompt in prompts), islice(replies, len(prompts)), strict=True)),
        )


def score_answers(plan: Plan, spec: ModelSpec, answered: tuple[Question, Answers]) -> Scored:
    (question, answers), setting = answered, plan.setting(spec)
    return score(rung_of(question.reference.case.id), setting, question.reference, question.requests, answers)


def score_reference(model: BuiltinModel, plan: Plan, reference: Reference) -> Scored:
    question = pose_question(plan, model.spec, reference)
    answers = {request.name: model.answer(reference, request) for request in question.requests}
    return score_answers(plan, model.spec, (question, answers))


def _run_in_worker(model: BuiltinModel, plan: Plan, case_id: CaseId) -> Scored:
    return score_reference(model, plan, plan.reference(case_id, model.spec))


def _groups(
    prepared: Iterable[tuple[Question, list[Prompt]]], max_batch: int
) -> Iterator[list[tuple[Question, list[Prompt]]]]:
    """Gather cases of one horizon for as long as they fit in one batch."""
    group: list[tuple[Question, list[Prompt]]] = []
    rows, horizon = 0, 0
    for question, prompts in prepared:
        more = sum(request.samples for request in question.requests)
        if group and (rows + more > max_batch or question.reference.case.first.horizon != horizon):
            yield group
            group, rows = [], 0
        group.append((question, prompts))
        rows, horizon = rows + more, question.reference.case.first.horizon
    if group:
        yield group
