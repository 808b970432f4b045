"""`wmladder check model`: find wiring mistakes in seconds, before a long run."""

import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from wmladder.envs.arrays import Array
from wmladder.envs.errors import InputError
from wmladder.ladder.exchange import Answer
from wmladder.ladder.models.adapter import UserModel
from wmladder.ladder.models.queries import Prompt
from wmladder.ladder.models.resolve import is_folder, resolve_model
from wmladder.ladder.reading import FOUND
from wmladder.ladder.readout import read
from wmladder.ladder.resize import resize
from wmladder.ladder.run.loop import prepare
from wmladder.ladder.run.plan import Plan
from wmladder.scenarios.case import MAIN, CaseId


@dataclass(frozen=True)
class Finding:
    ok: bool  # if not, a warning: the model can be evaluated, but perhaps not as its author means
    topic: str
    text: str


def check_model(model: Any) -> list[Finding]:
    """Call a model a few times. Output that cannot be scored raises `InputError`."""
    plan = Plan.make()
    if is_folder(model):
        raise InputError(f"{model} is a folder. Check it with `wmladder check predictions`.")
    resolved = resolve_model(model, plan)
    if not isinstance(resolved, UserModel):
        return [Finding(True, "model", f"{resolved.name} is built in.")]
    spec = resolved.spec
    resolved.answer(prepare(plan, spec, CaseId("one-step", 0))[1])
    (question, (prompt,)), (_, others) = (prepare(plan, spec, CaseId("pushing", index)) for index in (0, 1))
    start = time.perf_counter()
    answer = resolved.answer([prompt, *others])[0]
    seconds_a_frame = (time.perf_counter() - start) / (2 * len(prompt.fields["actions"]))
    shapes = ", ".join(f"{name} {list(x.shape[1:])}" for name, x in answer.outputs.items())
    findings = [Finding(True, "output", f"Each row has {shapes}."), *_seeds_and_actions(resolved, prompt)]
    if answer.frames is not None:
        reference = question.reference
        found = read(reference.case.first.scene, resize(answer.frames[0, :1], reference.read_size)).status == FOUND
        wanted = reference.scored(MAIN, "pixels")[:1]
        text = f"{(found & wanted).sum()} of {wanted.sum()} bodies are found in the first predicted frame."
        advice = " Check that channels are in RGB order, and the range of values."
        findings.append(
            Finding(True, "readout", text) if found[wanted].all() else Finding(False, "readout", text + advice)
        )
    rows, frames = _workload(resolved, plan)
    estimate = f"about {frames * seconds_a_frame / 60:,.1f} minutes in the model at this speed, plus scoring"
    return [
        *findings,
        Finding(True, "time", f"The quick suite asks for {rows:,} rows, {frames:,} frames: {estimate}."),
    ]


def _values(answer: Answer) -> Array:
    return np.concatenate([x.ravel() for x in (answer.frames, answer.positions) if x is not None])


def _seeds_and_actions(model: UserModel, prompt: Prompt) -> list[Finding]:
    reversed_actions = replace(prompt, fields={**prompt.fields, "actions": -prompt.fields["actions"]})
    variants = (prompt, prompt, replace(prompt, seeds=prompt.seeds ^ 1), reversed_actions)
    base, *others = (_values(model.answer([variant])[0]) for variant in variants)
    unstable, seeded, responsive = (not np.array_equal(base, other) for other in others)
    if unstable:
        fix = "Draw each row's noise from query.seeds"
        fix += ", so that paired branches share it." if model.spec.stochastic else ", and declare stochastic: True."
        return [Finding(False, "seeds", f"The same query gave two different outputs. {fix}")]
    return [
        _against_spec("seeds", "stochastic", seeded, model.spec.stochastic),
        _against_spec("actions", "uses_actions", responsive, model.spec.uses_actions),
    ]


def _against_spec(topic: str, key: str, observed: bool, declared: bool) -> Finding:
    text = f"Other {topic} gave {'another' if observed else 'the same'} output"
    if observed == declared:
        return Finding(True, topic, f"{text}, as the spec says.")
    return Finding(False, topic, f"{text}. If that is intended, declare {key}: {observed} in the spec.")


def _workload(model: UserModel, plan: Plan) -> tuple[int, int]:
    rows = frames = 0
    for case_id in (case_id for case_id in plan.all_case_ids(model.spec) if case_id.index == 0):
        question, _ = prepare(plan, model.spec, case_id)
        count = plan.scenes * sum(request.samples for request in question.requests)
        rows, frames = rows + count, frames + count * question.reference.case.first.horizon
    return rows, frames
