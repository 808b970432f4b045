"""Take a rung's cases through a model, and score them.

Workers make and score the cases. A user's model stays in this process and answers between the two
stages; a built-in one, or a folder of predictions, answers inside the workers.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from wmladder.envs.core.errors import InputError
from wmladder.ladder.core.exchange import Answers, Request
from wmladder.ladder.models.interface import ModelError, ModelSpec
from wmladder.ladder.models.predictions.layout import save_answers
from wmladder.ladder.models.queries import Prompt, make_prompt
from wmladder.ladder.models.resolve import Model
from wmladder.ladder.models.user_model import UserModel
from wmladder.ladder.planning.episodes import Ready, get_ready, run_episode
from wmladder.ladder.readout.filmed import Reference
from wmladder.ladder.run.plan import Plan
from wmladder.ladder.run.scoring import Scored, score
from wmladder.ladder.rungs.catalog import RUNGS
from wmladder.scenarios.core.case import CaseId
from wmladder.scenarios.runtime.workers import Workers


@dataclass(frozen=True)
class Question:
    """A case, and what its rung asks about it."""

    reference: Reference
    requests: list[Request]


Prepared = tuple[Question, list[Prompt]]


def run_cases(
    model: Model, plan: Plan, rung: int, ids: Iterable[CaseId], workers: Workers, save_to: Path | None = None
) -> Iterator[Scored]:
    """Yield the scores in the order of `ids`. If the model fails, all that it had answered is yielded first."""
    if not isinstance(model, UserModel) or model.in_workers:
        yield from workers.map(partial(run_in_worker, model, plan, save_to), ids)
    elif RUNGS[rung].closed_loop:
        for ready in workers.map(partial(_ready, plan, model.spec), ids):
            yield run_episode(model.imagine, model.spec, ready)
    else:
        failures: list[BaseException] = []
        answered = _ask(model, workers.map(partial(prepare, plan, model.spec), ids), failures)
        yield from workers.map(partial(score_answers, plan, model.spec, save_to=save_to), answered)
        if failures:
            raise failures[0]


def _ready(plan: Plan, spec: ModelSpec, case_id: CaseId) -> Ready:
    return get_ready(plan, spec, plan.reference(case_id, spec))


def pose_question(plan: Plan, spec: ModelSpec, reference: Reference) -> Question:
    return Question(reference, RUNGS[reference.case.rung].requests(reference.case, plan.setting(spec)))


def prepare(plan: Plan, spec: ModelSpec, case_id: CaseId) -> Prepared:
    question = pose_question(plan, spec, plan.reference(case_id, spec))
    return question, [make_prompt(question.reference, request, spec) for request in question.requests]


def _ask(
    model: UserModel, prepared: Iterable[Prepared], failures: list[BaseException]
) -> Iterator[tuple[Question, Answers]]:
    for group in _groups(prepared, model.spec.max_batch):
        try:
            replies = iter(model.answer([prompt for _, prompts in group for prompt in prompts]))
        except (ModelError, InputError, KeyboardInterrupt) as failure:
            first, last = (group[end][0].reference.case for end in (0, -1))
            scenes = f"scene {first.id}" if first is last else f"scenes {first.id} to {last.id}"
            failure.args = (f"On rung {first.rung}, {scenes}: {failure}",)
            failures.append(failure)
            return
        for question, prompts in group:
            yield question, dict(zip((prompt.name for prompt in prompts), islice(replies, len(prompts)), strict=True))


def score_answers(
    plan: Plan, spec: ModelSpec, answered: tuple[Question, Answers], save_to: Path | None = None
) -> Scored:
    (question, answers), case = answered, answered[0].reference.case
    if save_to is not None:
        save_answers(save_to, case.id, answers)
    return score(RUNGS[case.rung], plan.setting(spec), question.reference, question.requests, answers)


def score_reference(model: Model, plan: Plan, reference: Reference, save_to: Path | None = None) -> Scored:
    if RUNGS[reference.case.rung].closed_loop:
        ask = model.imagine if isinstance(model, UserModel) else model.answer
        return run_episode(ask, model.spec, get_ready(plan, model.spec, reference))
    question = pose_question(plan, model.spec, reference)
    if isinstance(model, UserModel):
        replies = model.answer([make_prompt(reference, request, model.spec) for request in question.requests])
    else:
        replies = [model.answer(reference, request) for request in question.requests]
    answers = {request.name: reply for request, reply in zip(question.requests, replies, strict=True)}
    return score_answers(plan, model.spec, (question, answers), save_to)


def run_in_worker(model: Model, plan: Plan, save_to: Path | None, case_id: CaseId) -> Scored:
    return score_reference(model, plan, plan.reference(case_id, model.spec), save_to)


def _groups(prepared: Iterable[Prepared], max_batch: int) -> Iterator[list[Prepared]]:
    """Gather cases of one horizon for as long as they fit in one batch."""
    group: list[Prepared] = []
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
