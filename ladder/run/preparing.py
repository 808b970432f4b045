"""Prepare a case: all that does not depend on a model's answers, so that models with one spec can share it."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from wmladder.envs.core.renderer import Footage
from wmladder.ladder.core.exchange import PROBE, Request
from wmladder.ladder.core.table import Column, Row, Value
from wmladder.ladder.core.truth import Outline, Truth
from wmladder.ladder.models.interface import ModelSpec
from wmladder.ladder.models.observer.model import Observer
from wmladder.ladder.models.predictor import Target
from wmladder.ladder.models.question import Question
from wmladder.ladder.readout.filmed import FilmedCase
from wmladder.ladder.run.plan import Plan
from wmladder.ladder.run.truths import make_truth
from wmladder.ladder.rungs.catalog import RUNGS
from wmladder.ladder.rungs.latent import LATENT_RUNGS
from wmladder.ladder.rungs.rung import Rung, Setting
from wmladder.scenarios.core.case import Case, Rejected
from wmladder.scenarios.core.drawing import make_case
from wmladder.scenarios.core.ids import CaseId
from wmladder.scenarios.core.validity import validate
from wmladder.scenarios.core.views import strided_frames, under_action_set, with_stride
from wmladder.scenarios.store.cases import read_case
from wmladder.scenarios.store.frozen import case_file
from wmladder.scenarios.store.reproducing import require_reproducible
from wmladder.scenarios.store.shelf import CASES


@dataclass(frozen=True)
class Prepared:
    """A case at a model's pace, with what its rung asks.

    Its truth and its baselines' measures depend on the track, which only an answer shows. They are worked out when
    first needed, and kept.
    """

    filmed: FilmedCase
    spec: ModelSpec
    setting: Setting
    digest: str  # of the truth, before it was adapted to the model's stride
    perceptual: bool  # whether frames also get the perceptual score
    ceiling: Setting | None = None  # that the observer answers under, if its figures are wanted
    altered: bool = False  # under the model's set of actions, it no longer meets its rung's conditions
    compares_latents: bool = False

    @property
    def case(self) -> Case:
        return self.filmed.case

    @property
    def rung(self) -> Rung:
        return RUNGS[self.case.rung]

    @property
    def requests(self) -> list[Request]:
        return self.rung.requests(Outline(tuple(self.case.branches), self.case.first.run_count), self.setting)

    @property
    def questions(self) -> list[Question]:
        compared = LATENT_RUNGS[self.case.rung].compared(self.truth(PROBE)) if self.compares_latents else {}
        return [Question(self.filmed, replace(each, compared=compared.get(each.name))) for each in self.requests]

    def truth(self, track: str) -> Truth:
        key = ("truth", track, self.setting)
        make = partial(make_truth, self.filmed, self.rung, self.setting, track, altered=self.altered)
        return self.filmed.remember(key, make)

    def row(self, values: Mapping[Column, Value]) -> Row:
        case = self.case
        return Row(case.id, case.stratum, values, case.rejected, self.digest, case.tags)


def prepare(plan: Plan, spec: ModelSpec, case_id: CaseId) -> Prepared:
    """Make or load a case, and adapt it to a model's actions, stride and size."""
    case, footage = _load(plan, case_id)
    altered = False
    if spec.action_set is not None:
        snapped = under_action_set(case, spec.action_set)
        altered = snapped.digest() != case.digest() and not _is_valid(snapped)
        case = snapped
        footage = {}
    digest = case.digest()
    rung = RUNGS[case.rung]
    if not rung.closed_loop:
        steps = rung.steps(plan.horizon // spec.stride)
        frames = strided_frames(case, spec.stride, steps)
        footage = {name: clip[frames] for name, clip in footage.items()}
        case = with_stride(case, spec.stride, steps)
    shelf = plan.shelf and plan.shelf.part(case_id, spec.stride, spec.action_set)
    filmed = FilmedCase(case, plan.size, spec.size or plan.sides, plan.readout, footage, rung.compares_frames, shelf)
    observed = plan.observer and Observer().suits(case.first.scene)
    ceiling = plan.setting(replace(spec, stochastic=True)) if observed else None
    return Prepared(
        filmed=filmed,
        spec=spec,
        setting=plan.setting(spec),
        digest=digest,
        perceptual=plan.perceptual and rung.perceptual,
        ceiling=ceiling,
        altered=altered,
        compares_latents=plan.latents and case.rung in LATENT_RUNGS,
    )


def _is_valid(case: Case) -> bool:
    try:
        validate(case, case.rung, case.tags)
    except Rejected:
        return False
    return True


def _load(plan: Plan, case_id: CaseId) -> tuple[Case, dict[str, Footage]]:
    if plan.store is not None and case_id.split not in plan.fresh_splits:
        return read_case(plan.store / case_file(case_id))
    if plan.shelf is None:
        return make_case(case_id), {}
    return plan.shelf.keep(("case", case_id), partial(make_case, case_id), CASES), {}


def first_cases(plan: Plan) -> list[Prepared]:
    """Each stratum's first scene, whatever the model. Those of a frozen suite must still replay."""
    ids = replace(plan, scenes=1, live=True).all_case_ids()
    if plan.store is not None:
        require_reproducible(plan.store, [case_id for case_id in ids if case_id.split not in plan.fresh_splits])
    return [prepare(plan, plan.default_spec, case_id) for case_id in ids]


def first_questions(plan: Plan, spec: ModelSpec, count: int) -> Iterator[Question]:
    """The first question of each stratum's first few scenes: at least `count` in all, if there are as many."""
    plan = replace(plan, live=False)
    ids = plan.all_case_ids(spec)
    scenarios = max(len({case_id.scenario for case_id in ids}), 1)
    each = math.ceil(count / scenarios)
    for case_id in ids:
        if case_id.index - plan.first < each:
            yield prepare(plan, spec, case_id).questions[0]


def target_for(model: Any, plan: Plan, **options: Any) -> Target:
    """What a user gave as MODEL, for opening it in this plan's world. The options are `Target`'s other fields."""
    return Target(model, plan.family, plan.size, partial(first_questions, plan), **options)
