"""What each rung needs of a case. A wrong kind of case is an error; an unlucky draw is rejected."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wmladder.envs.core.errors import InputError
from wmladder.scenarios.core import checks
from wmladder.scenarios.core.case import Case, require
from wmladder.scenarios.core.family import family_of
from wmladder.scenarios.core.ids import BASE, CHANGED, MAIN
from wmladder.scenarios.core.tags import MISS, REWARD, Tags

MIN_RUNS = 64
MIN_STEP = 0.005  # m
SHOWN = 0.6  # share of a body
SEEN_FRAMES = 3  # in which a body shows before it hides


def validate(case: object, rung: int, tags: Tags = Tags()) -> None:
    """Hold a case of a stratum with these tags to its rung's conditions, and to its family's."""
    if not isinstance(case, Case):
        raise InputError(
            f"A scenario must return what rollout, branch_pair, intervention or many_runs gives; got {case!r:.60}."
        )
    rule = RULES[rung]
    if not rule.has_form(case):
        raise InputError(f"A scenario on rung {rung} must return {rule.form}.")
    for branch in case.branches.values():
        family_of(branch.scene).validate(case, branch, rung)
        if branch.scene.random and rung != 6:
            raise InputError("Only rung 6 can score a scene whose future is open. Remove the random zone or the noise.")
    rule.require(replace(case, tags=tags))


def _is_rollout(case: Case) -> bool:
    return set(case.branches) == {MAIN} and bool(case.first.scene.objects) and case.first.run_count == 1


def _is_pair(case: Case) -> bool:
    return set(case.branches) == {BASE, CHANGED} and bool(case.first.scene.objects)


def _has_many_runs(case: Case) -> bool:
    if not case.subject or MAIN not in case.branches:
        return False
    return case.first.run_count >= MIN_RUNS or not case.first.scene.random


def _has_objective(case: Case) -> bool:
    return case.goal is not None or family_of(case.first.scene).objective == REWARD


def _require_first_step(case: Case) -> None:
    scene = case.first.scene
    step = case.first.future.positions[0, 0] - case.first.past.positions[-1]
    longest = np.linalg.norm(step[:, : scene.axes], axis=-1).max()
    require(longest > MIN_STEP * scene.scale, "nothing moves in the first step")


def _require_lasting_motion(case: Case) -> None:
    require(checks.keeps_moving(case.first), "motion ends before the last quarter")


def _require_hiding(case: Case) -> None:
    if not case.subject:
        return
    for branch in case.branches.values():
        sight = checks.sight_of(branch)
        hidden = np.flatnonzero(sight.hidden[:, case.subject_index])
        shown = sight.visible[:, case.subject_index] >= SHOWN
        require(len(hidden), "the subject never hides wholly, shadow included")
        require(np.ptp(hidden) + 1 == len(hidden), "the subject hides more than once")
        require(hidden[-1] >= branch.context, "the subject is back before the context ends")
        seen_before = shown[: hidden[0]].sum() >= SEEN_FRAMES
        require(seen_before and shown[hidden[-1] :].any(), "the subject is not seen before and after")


def _require_divergence(case: Case) -> None:
    base, changed = case.branches[BASE], case.branches[CHANGED]
    if case.tags.role == MISS:
        apart = checks.separation(base, changed)
        require(apart[base.scene.driven].max() >= 1, "the branches differ by less than a radius")
        require(not apart[base.scene.passive].any(), "the actions touch an object")
    else:
        checks.require_divergence(base, changed)


def _require_effect(case: Case) -> None:
    assert case.change is not None
    checks.changed_pair(case.branches[BASE], case.branches[CHANGED], case.subject, case.change)


def _require_spread(case: Case) -> None:
    checks.require_one_past(case.first)
    ends = case.first.positions[:, -1, case.subject_index]
    radius = case.first.scene.bodies[case.subject_index].radius
    require(len(ends) == 1 or np.linalg.norm(ends.std(axis=0)) > radius, "the runs hardly differ")


def _require_unsolved(case: Case) -> None:
    if case.goal:
        cost = case.goal.cost(case.first.scene, case.first.past.positions[-1])
        require(cost > case.goal.radius, "the task starts solved")


class Rule(NamedTuple):
    """What one rung needs."""

    form: str  # completes "must return ..."
    has_form: Callable[[Case], bool]
    require: Callable[[Case], None]  # rejects an unlucky draw


RULES = {
    1: Rule("a rollout of a scene with an object", _is_rollout, _require_first_step),
    2: Rule("a rollout of a scene with an object", _is_rollout, _require_lasting_motion),
    3: Rule("a rollout", lambda case: not _is_pair(case), _require_hiding),
    4: Rule(
        "a branch_pair of a scene with an object",
        lambda case: _is_pair(case) and case.change is None,
        _require_divergence,
    ),
    5: Rule("an intervention", lambda case: case.change is not None, _require_effect),
    6: Rule("many_runs", _has_many_runs, _require_spread),
    7: Rule("a task", _has_objective, _require_unsolved),
}
