"""The part of `check model` that looks for actions or time steps which are passed on wrongly."""

import math
from dataclasses import replace

from wmladder.ladder.core.exchange import PIXELS, POSITIONS, Request
from wmladder.ladder.core.table import Measures
from wmladder.ladder.diagnosis.wiring import MISTAKES, describe
from wmladder.ladder.models import miswiring
from wmladder.ladder.models.question import Question
from wmladder.ladder.models.user_model import UserModel
from wmladder.ladder.readout.filmed import FilmedCase
from wmladder.ladder.run.plan import Plan
from wmladder.ladder.run.preparing import prepare
from wmladder.scenarios.core.finding import Finding
from wmladder.scenarios.core.ids import CaseId
from wmladder.scenarios.core.registry import get_scenario
from wmladder.scenarios.core.tags import SHIFTED

TOPIC = "wiring"
SCENES = 8  # at least, of each of the rungs that are tested


def wiring_findings(model: UserModel, plan: Plan) -> list[Finding]:
    """Predict a few scenes, and see whether a usual mistake explains the errors. Latents need a whole run's probe."""
    if model.wants_probe:
        return []
    scenes = [_measure(model, prepare(plan, model.spec, case_id).filmed) for case_id in _scenes(plan, model)]
    if not scenes:
        return []
    found = miswiring.best_miswiring(scenes)
    if found is None:
        return [Finding(True, TOPIC, _no_mistake(scenes))]
    mistake = MISTAKES[found.name]
    is_expected = found.name == "ignored" and not model.spec.uses_actions
    if found.name == "still" or is_expected:  # an untrained model stands still, and its wiring may well be right
        text = f"Bodies behave as if {mistake.as_if}, so timing and axes cannot be checked."
        return [Finding(True, TOPIC, text, checked=False)]
    return [Finding(False, TOPIC, f"{mistake.title}. {describe(found)} {mistake.fix}")]


def _scenes(plan: Plan, model: UserModel) -> list[CaseId]:
    ids = []
    for rung in miswiring.RUNGS if model.spec.uses_actions else (2,):
        firsts = replace(plan, live=False, scenes=1).case_ids(rung)
        usual = {case_id.scenario for case_id in firsts if get_scenario(case_id.scenario).tags.role != SHIFTED}
        if usual:
            each = math.ceil(SCENES / len(usual))
            ids += [own for own in replace(plan, live=False, scenes=each).case_ids(rung) if own.scenario in usual]
    return ids


def _measure(model: UserModel, filmed: FilmedCase) -> Measures:
    branch = miswiring.busiest_branch(filmed.case)
    (answer,) = model.answer([Question(filmed, Request(branch, branch))])
    if answer.frames is not None:
        reading = filmed.read(branch, answer.frames[0, : miswiring.STEPS])
        return miswiring.measure(filmed, branch, PIXELS, filmed.as_seen(reading.positions))
    if answer.positions is not None:
        return miswiring.measure(filmed, branch, POSITIONS, answer.positions[0])
    return {}


def _no_mistake(scenes: list[Measures]) -> str:
    if miswiring.mostly_right(scenes, miswiring.ACTIONS_OFF):
        return "What the actions drive moves as it should. No mistake in their timing, order or scale shows."
    return "No usual mistake in the timing, order or scale of actions explains the model's errors."
