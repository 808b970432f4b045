"""`wmladder check model`: find wiring mistakes in seconds, before a long run."""

import time
from dataclasses import replace
from typing import Any

import numpy as np

from wmladder.envs.arrays import Array
from wmladder.envs.errors import InputError
from wmladder.ladder.exchange import Answer
from wmladder.ladder.finding import Finding
from wmladder.ladder.models.adapter import UserModel
from wmladder.ladder.models.queries import Prompt
from wmladder.ladder.models.resolve import is_folder, open_model
from wmladder.ladder.planning.control import Arena
from wmladder.ladder.planning.episodes import workload
from wmladder.ladder.planning.imagination import Imagination
from wmladder.ladder.probe.probe import make_lesson
from wmladder.ladder.reading import FOUND
from wmladder.ladder.readout import read
from wmladder.ladder.resize import resize
from wmladder.ladder.run.loop import prepare
from wmladder.ladder.run.plan import Plan
from wmladder.scenarios.case import MAIN, CaseId

PROBE_SCENES = 4


def check_model(model: Any, python: str | None = None, timeout: float | None = None) -> list[Finding]:
    """Call a model a few times. Output that cannot be scored raises `InputError`."""
    if is_folder(model):
        raise InputError(f"{model} is a folder. Check it with `wmladder check predictions`.")
    with open_model(model, Plan.make(), python=python, timeout=timeout) as opened:
        if not isinstance(opened, UserModel):
            return [Finding(True, "model", f"{opened.name} is built in.")]
        return _check(opened, Plan.make())


def _check(resolved: UserModel, plan: Plan) -> list[Finding]:
    spec = resolved.spec
    if resolved.has("encode"):  # a token probe, just to see that the latents pass through one
        lessons = [make_lesson(plan.size, spec, case_id) for case_id in plan.probe_ids()[:PROBE_SCENES]]
        resolved.fit_probe(lambda: lessons, PROBE_SCENES)
    resolved.answer(prepare(plan, spec, CaseId("one-step", 0))[1])
    if resolved.has("log_prob"):
        resolved.answer(prepare(Plan.make("smoke"), spec, CaseId("fork", 0))[1])
    if resolved.has("cost"):
        task = plan.reference(CaseId("strike", 0), spec)
        Imagination(resolved.imagine, task, spec.stride)(Arena(task.case, plan.suite.budget).begin())(
            np.zeros((1, task.case.first.horizon, 2))
        )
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
    loads = {"Rungs 1 to 6": _workload(resolved, plan)}
    if spec.uses_actions:
        loads |= {
            "Rung 7": workload(plan, spec)[1:],
            "With --episodes 0, rung 7": workload(replace(plan, played=0), spec)[1:],
        }
    for part, (rows, frames) in loads.items():
        minutes = f"about {frames * seconds_a_frame / 60:,.1f} minutes in the model"
        text = f"{part} of the quick suite: {rows:,} rows, {frames:,} frames, {minutes}."
        findings.append(Finding(True, "time", text))
    return findings


def _values(answer: Answer) -> Array:
    return np.concatenate([x.ravel() for x in answer.outputs.values()])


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
    for case_id in replace(plan, live=False, scenes=1).all_case_ids(model.spec):
        question, _ = prepare(plan, model.spec, case_id)
        count = plan.scenes * sum(request.samples for request in question.requests)
        rows, frames = rows + count, frames + count * question.reference.case.first.horizon
    return rows, frames
