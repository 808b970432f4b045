"""`wmladder check model`: find wiring mistakes in seconds, before a long run."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from wmladder.envs.core.arrays import Array
from wmladder.envs.core.errors import InputError
from wmladder.ladder.core.exchange import PIXELS, Answer
from wmladder.ladder.core.reading import FOUND
from wmladder.ladder.core.resize import resize
from wmladder.ladder.models.queries import Prompt
from wmladder.ladder.models.resolve import is_folder, open_model
from wmladder.ladder.models.user_model import UserModel
from wmladder.ladder.planning.control import EpisodeRunner
from wmladder.ladder.planning.episodes import workload
from wmladder.ladder.planning.imagination import ModelCost
from wmladder.ladder.readout import read
from wmladder.ladder.readout.probe.probe import make_lesson
from wmladder.ladder.run.loop import prepare
from wmladder.ladder.run.plan import Plan
from wmladder.scenarios.core.case import CaseId
from wmladder.scenarios.core.finding import Finding

PROBE_SCENES = 4


def check_model(
    model: Any, python: str | None = None, timeout: float | None = None, scenarios: Sequence[str] | None = None
) -> list[Finding]:
    """Call a model a few times. Output that cannot be scored raises `InputError`."""
    if is_folder(model):
        raise InputError(f"{model} is a folder. Check it with `wmladder check predictions`.")
    plan = Plan.make(scenarios=scenarios)
    with open_model(model, plan, python=python, timeout=timeout) as opened:
        if not isinstance(opened, UserModel):
            return [Finding(True, "model", f"{opened.name} is built in.")]
        return _check(opened, plan)


def _check(resolved: UserModel, plan: Plan) -> list[Finding]:
    spec = resolved.spec
    if resolved.has("encode"):  # a token probe, just to see that the latents pass through one
        lessons = [make_lesson(plan.size, spec, plan.outside, case_id) for case_id in plan.probe_ids()[:PROBE_SCENES]]
        resolved.fit_probe(lambda: lessons, PROBE_SCENES)
    firsts = {number: ids[0] for number in plan.rungs if (ids := plan.case_ids(number))}
    _try_other_calls(resolved, plan, firsts)
    # The scenes that show most are those with actions.
    ids = replace(plan, live=False, scenes=1).all_case_ids()
    if not (ids := [x for x in ids if x.scenario in {s.scenario for s in plan.strata if s.rung == 2}] or ids):
        raise InputError("A model is checked on scenes of rungs 1 to 6. Give a scenario that has some.")
    scenes = (prepare(plan, spec, case_id) for case_id in ids)
    question, (prompt, *_) = max(scenes, key=lambda scene: np.count_nonzero(scene[1][0].fields["actions"]))
    prompt = replace(prompt, seeds=prompt.seeds[:1], outcomes=None)
    others = [replace(prompt, fields={**prompt.fields, "frames": prompt.fields["frames"] ^ 1})]  # in case it caches
    start = time.perf_counter()
    answer = resolved.answer([prompt, *others])[0]
    seconds_a_frame = (time.perf_counter() - start) / (2 * len(prompt.fields["actions"]))
    shapes = ", ".join(f"{name} {list(x.shape[1:])}" for name, x in answer.outputs.items())
    findings = [Finding(True, "output", f"Each row has {shapes}."), *_seeds_and_actions(resolved, prompt)]
    if answer.frames is not None:
        reference = question.reference
        found = read(reference.case.first.scene, resize(answer.frames[0, :1], reference.read_size)).status == FOUND
        wanted = reference.scored(question.requests[0].branch, PIXELS)[:1]
        text = f"{(found & wanted).sum()} of {wanted.sum()} bodies are found in the first predicted frame."
        advice = "Check that channels are in RGB order, and the range of values."
        findings.append(Finding.of("readout", bool(found[wanted].all()), text, advice))
    loads = {"Rungs 1 to 6": _workload(resolved, plan)}
    if spec.uses_actions and 7 in firsts:
        loads |= {
            "Rung 7": workload(plan, spec)[1:],
            "With --episodes 0, rung 7": workload(replace(plan, played=0), spec)[1:],
        }
    for part, (rows, frames) in loads.items():
        minutes = f"about {frames * seconds_a_frame / 60:,.1f} minutes in the model"
        text = f"{part} of the quick suite: {rows:,} rows, {frames:,} frames, {minutes}."
        findings.append(Finding(True, "time", text))
    return findings


def _try_other_calls(model: UserModel, plan: Plan, firsts: dict[int, CaseId]) -> None:
    """A horizon of one step, a body that is out of sight, and the optional methods."""
    if 1 in firsts:
        model.answer(prepare(plan, model.spec, firsts[1])[1])
    for question, prompts in (prepare(plan, model.spec, case_id) for case_id in replace(plan, scenes=2).case_ids(3)):
        if question.reference.past(question.requests[0].branch).hidden[-1].any():
            model.answer(prompts[:1])
            break
    if 6 in firsts and model.has("log_prob"):
        (prompt,) = prepare(plan, model.spec, firsts[6])[1]
        model.answer([replace(prompt, seeds=prompt.seeds[:1])])
    if 7 in firsts and model.has("cost"):
        task = plan.reference(firsts[7], model.spec)
        cost = ModelCost(model.imagine, task, model.spec.stride)(EpisodeRunner(task.case, plan.suite.budget).begin())
        cost(task.case.first.future_actions[None])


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
