"""`wmladder check model`: find wiring mistakes in seconds, before a long run."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from wmladder.envs.core.arrays import Array, Frames
from wmladder.envs.core.errors import InputError
from wmladder.envs.core.kinds import kind_of
from wmladder.envs.core.sizes import GivenSize
from wmladder.ladder.checks.own_work import own_work
from wmladder.ladder.checks.wiring import wiring_findings
from wmladder.ladder.core.exchange import PIXELS
from wmladder.ladder.core.reading import FOUND
from wmladder.ladder.models.colors import COLOR_FAULTS, LAYOUT, color_fault
from wmladder.ladder.models.interface import ModelSpec
from wmladder.ladder.models.queries import make_probe_clips
from wmladder.ladder.models.question import Question
from wmladder.ladder.models.registry import open_predictor, predictor_class
from wmladder.ladder.models.user_model import UserModel
from wmladder.ladder.planning.control import EpisodeRunner
from wmladder.ladder.planning.model_cost import ModelCost
from wmladder.ladder.run.choosing import make_plan
from wmladder.ladder.run.loop import pose_questions
from wmladder.ladder.run.plan import Plan
from wmladder.ladder.run.preparing import prepare, target_for
from wmladder.ladder.run.workload import planning_workload, prediction_workload
from wmladder.scenarios.core.finding import Finding

PROBE_SCENES = 4  # of a token probe, just to see that the latents pass through one
ROUNDING = 1e-6  # by which two outputs that are the same may differ
ROUNDED_SHARE = 1e-4  # of two frames' values that may then be a level apart


def check_model(
    model: Any,
    python: str | None = None,
    timeout: float | None = None,
    scenarios: Sequence[str] | None = None,
    rungs: str | None = None,
    size: GivenSize = None,
    world: str | None = None,
) -> list[Finding]:
    """Call a model a few times. Output that cannot be scored raises `InputError`."""
    plan = make_plan(rungs=rungs, size=size, scenarios=scenarios, world=world)
    target = target_for(model, plan, python=python, timeout=timeout)
    if not predictor_class(target).live:
        raise InputError(f"{model} is a folder. Check it with `wmladder check predictions`.")
    with open_predictor(target) as predictor:
        if not isinstance(predictor, UserModel):
            return [Finding(True, "model", f"{predictor.name} is built in.")]
        return _check(predictor, plan)


def _check(model: UserModel, plan: Plan) -> list[Finding]:
    if model.wants_probe:
        clips = [make_probe_clips(plan.family, plan.size, plan.seed, model.spec, i) for i in range(PROBE_SCENES)]
        model.fit_probe(lambda: clips, PROBE_SCENES)
    _try_other_calls(model, plan)

    question = _busiest_question(plan, model.spec)
    assert question.prompt is not None
    uncached = _with_field(question, "frames", question.prompt.fields["frames"] ^ 1)
    start = time.perf_counter()
    answer, _ = model.answer([question, uncached])
    seconds_a_frame = (time.perf_counter() - start) / (2 * question.branch.horizon)

    shapes = ", ".join(f"{name} {list(array.shape[1:])}" for name, array in answer.outputs.items())
    findings = [Finding(True, "output", f"Each row has {shapes}."), *_seeds_and_actions(model, question)]
    if answer.frames is not None:
        findings.append(_readable(question, answer.frames[0]))
    if name := color_fault(answer, question.filmed, question.request.branch):
        fault = COLOR_FAULTS[name]
        topic = "layout" if (fault.cause, fault.title) == LAYOUT else "colours"
        findings.append(Finding(False, topic, f"In the first prediction, {fault.symptom}. {fault.fix}"))
    findings += wiring_findings(model, plan)
    findings += _times(plan, model.spec, seconds_a_frame)
    if kind_of(plan.world).slow_to_draw:
        findings.append(own_work(plan, model.spec, draws=answer.frames is not None))
    return findings


def _with_prompt(question: Question, **changes: Any) -> Question:
    assert question.prompt is not None
    return replace(question, prompt=replace(question.prompt, **changes))


def _with_field(question: Question, name: str, array: Array) -> Question:
    assert question.prompt is not None
    return _with_prompt(question, fields={**question.prompt.fields, name: array})


def _busiest_question(plan: Plan, spec: ModelSpec) -> Question:
    """One sample of the scene that shows most: of rung 2 if there is one, and with the most actions."""
    firsts = replace(plan, live=False, scenes=1)
    ids = firsts.case_ids(2) or firsts.all_case_ids()
    if not ids:
        raise InputError("A model is checked on scenes of rungs 1 to 6. Give a scenario that has some.")
    rest = plan.world.action_space.resting(1, spec.stride)
    questions = [pose_questions(plan, spec, case_id)[1][0] for case_id in ids]
    question = max(questions, key=lambda question: np.count_nonzero(question.actions != rest))
    return _with_prompt(question, seeds=question.seeds[:1], outcomes=None)


def _try_other_calls(model: UserModel, plan: Plan) -> None:
    """Ask for a horizon of one step and about a body that is out of sight, and call the optional methods."""
    spec = model.spec
    for case_id in plan.case_ids(1)[:1]:
        model.answer(prepare(plan, spec, case_id).questions)
    for case_id in replace(plan, scenes=2).case_ids(3):
        question = prepare(plan, spec, case_id).questions[0]
        if question.filmed.past_sight(question.request.branch).hidden[-1].any():
            model.answer([question])
            break
    if model.has("log_prob"):
        for case_id in plan.case_ids(6)[:1]:
            (question,) = prepare(plan, spec, case_id).questions
            model.answer([replace(question, request=replace(question.request, samples=1))])
    if model.has("cost"):
        for case_id in plan.case_ids(7)[:1]:
            filmed = prepare(plan, spec, case_id).filmed
            runner = EpisodeRunner(filmed.case, plan.suite.budget)
            cost = ModelCost(model, filmed, runner.objective)(runner.begin())
            cost(filmed.case.first.future_actions[None])


def _seeds_and_actions(model: UserModel, question: Question) -> list[Finding]:
    def output(variant: Question) -> list[Array]:
        (answer,) = model.answer([variant])
        return list(answer.outputs.values())

    assert question.prompt is not None
    low, high = question.branch.scene.action_space.bounds
    opposite = np.tile(low + high, model.spec.stride) - question.actions
    base = output(question)
    repeats = _same_outputs(base, output(question))
    seeded = not _same_outputs(base, output(_with_prompt(question, seeds=question.prompt.seeds ^ 1)))
    responsive = not _same_outputs(base, output(_with_field(question, "actions", opposite)))
    if not repeats:
        fix = "so that paired branches share it" if model.spec.stochastic else "and declare stochastic: True"
        text = f"The same query gave two different outputs. Draw each row's noise from query.seeds, {fix}."
        return [Finding(False, "seeds", text)]
    return [
        _against_spec("seeds", "stochastic", seeded, model.spec.stochastic),
        _against_spec("actions", "uses_actions", responsive, model.spec.uses_actions),
    ]


def _same_outputs(first: Sequence[Array], second: Sequence[Array]) -> bool:
    """Whether two answers differ by no more than rounding. A GPU may add numbers in any order."""
    for ours, theirs in zip(first, second, strict=True):
        if ours.dtype == np.uint8:
            gaps = np.abs(ours.astype(np.int16) - theirs)
            if gaps.max() > 1 or gaps.mean() > ROUNDED_SHARE:
                return False
        elif not np.allclose(ours, theirs, rtol=ROUNDING, atol=ROUNDING, equal_nan=True):
            return False
    return True


def _against_spec(topic: str, key: str, observed: bool, declared: bool) -> Finding:
    text = f"Other {topic} gave {'another' if observed else 'the same'} output"
    if observed == declared:
        return Finding(True, topic, f"{text}, as the spec says.")
    return Finding(False, topic, f"{text}. If that is intended, declare {key}: {observed} in the spec.")


def _readable(question: Question, frames: Frames) -> Finding:
    """Whether the first of some predicted frames [K, H, W, 3] shows the bodies that it should."""
    name = question.request.branch
    found = question.filmed.read(name, frames[:1]).status == FOUND
    wanted = question.filmed.scored(name, PIXELS)[:1]
    text = f"{(found & wanted).sum()} of {wanted.sum()} bodies are found in the first predicted frame."
    fix = "Check that channels are in RGB order, and the range of values."
    return Finding.of("readout", bool(found[wanted].all()), text, fix)


def _times(plan: Plan, spec: ModelSpec, seconds_a_frame: float) -> list[Finding]:
    chosen = [rung for rung in plan.rungs if rung != 7]
    label = (
        "Rungs 1 to 6"
        if len(chosen) == 6
        else f"{'Rungs' if len(chosen) > 1 else 'Rung'} {', '.join(map(str, chosen))}"
    )
    loads = {label: prediction_workload(plan, spec)}
    if spec.uses_actions and plan.case_ids(7):
        for part, variant in (("Rung 7", plan), ("With --episodes 0, rung 7", replace(plan, played=0))):
            workload = planning_workload(variant, spec)
            loads[part] = (workload.rollouts, workload.frames)
    findings = []
    for part, (rows, frames) in loads.items():
        minutes = frames * seconds_a_frame / 60
        text = (
            f"{part} of the quick suite: {rows:,} rows, {frames:,} frames, about {minutes:,.1f} minutes in the model."
        )
        findings.append(Finding(True, "time", text))
    return findings
