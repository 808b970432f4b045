"""What each rung needs of a case. A wrong kind of case is an error; an unlucky draw is rejected."""

from collections.abc import Callable

import numpy as np

from wmladder.envs.core.errors import InputError
from wmladder.envs.tabletop.hues import hue_slots
from wmladder.envs.tasks.scene import OutsideScene
from wmladder.scenarios.core import checks
from wmladder.scenarios.core.case import BASE, CHANGED, MAIN, Branch, Case, require

MIN_RUNS = 64
MIN_STEP = 0.005  # m
SHOWN = 0.6  # share of a body


def validate(case: object, rung: int) -> None:
    if not isinstance(case, Case):
        raise InputError(
            f"A scenario must return what rollout, branch_pair, intervention or many_runs gives; got {case!r:.60}."
        )
    check, helper, fits = RULES[rung]
    if not fits(case):
        raise InputError(f"A scenario on rung {rung} must return {helper}.")
    for branch in case.branches.values():
        if isinstance(branch.scene, OutsideScene):
            _framed(case, branch, rung)
        elif len(set(hue_slots(branch.scene))) < len(branch.scene.bodies):
            raise InputError("Two bodies have like hues, and the readout could not tell them apart. Use spare_color().")
        if branch.scene.random and rung != 6:
            raise InputError("Only rung 6 can score a scene whose future is open. Remove the random zone or the noise.")
    check(case)


def _framed(case: Case, branch: Branch, rung: int) -> None:
    """Nothing keeps an outside scene's bodies in view."""
    assert isinstance(branch.scene, OutsideScene)
    shown = branch.scene.sight(branch.future.poses[:, : branch.horizon])[0] > 0
    if rung == 3:
        if not branch.scene.screen:
            raise InputError("Only a passing screen hides the bodies of an MJCF file. Use --scenario mjcf:FILE.")
    elif case.subject:
        require(shown[..., case.subject_index].all(), "the subject leaves the view")
    else:
        groups = branch.scene.groups.values() if rung == 4 else [branch.scene.objects]
        require(all(shown[..., group].any(axis=-1).all() for group in groups), "the bodies leave the view")


def _moves(case: Case) -> None:
    step = case.first.poses[case.first.context] - case.first.poses[case.first.context - 1]
    require(
        np.linalg.norm(step[:, :2], axis=-1).max() > MIN_STEP * case.first.scene.scale,
        "nothing moves in the first step",
    )


def _lasts(case: Case) -> None:
    require(checks.keeps_moving(case.first), "motion ends before the last quarter")


def _hides(case: Case) -> None:
    for branch in case.branches.values() if case.subject else ():
        visible, covered = (x[:, case.subject_index] for x in checks.sight(branch))
        hidden, shown = np.flatnonzero(covered), visible >= SHOWN
        require(len(hidden), "the subject never hides wholly, shadow included")
        require(np.ptp(hidden) + 1 == len(hidden), "the subject hides more than once")
        require(hidden[-1] >= branch.context, "the subject is back before the context ends")
        require(shown[: hidden[0]].sum() >= 3 and shown[hidden[-1] :].any(), "the subject is not seen before and after")


def _diverges(case: Case) -> None:
    checks.require_divergence(case.branches[BASE], case.branches[CHANGED])


def _changes(case: Case) -> None:
    assert case.change is not None
    checks.intervention(case.branches[BASE], case.branches[CHANGED], case.subject, case.change)


def _spreads(case: Case) -> None:
    ends, body = case.first.positions[:, -1, case.subject_index], case.first.scene.bodies[case.subject_index]
    require(checks.same_past_for_other_seeds(case.first), "the context depends on the seed")
    require(len(ends) == 1 or np.linalg.norm(ends.std(axis=0)) > body.radius, "the runs hardly differ")


def _unsolved(case: Case) -> None:
    if case.task:
        require(case.task.cost(case.first.past.poses[0, -1]) > case.task.radius, "the task starts solved")


def _single(case: Case) -> bool:
    return set(case.branches) == {MAIN} and bool(case.first.scene.objects) and len(case.first.future.poses) == 1


def _pair(case: Case) -> bool:
    return set(case.branches) == {BASE, CHANGED} and bool(case.first.scene.objects)


def _many(case: Case) -> bool:
    return (
        bool(case.subject)
        and MAIN in case.branches
        and (len(case.first.future.poses) >= MIN_RUNS or not case.first.scene.random)
    )


RULES: dict[int, tuple[Callable[[Case], None], str, Callable[[Case], bool]]] = {
    1: (_moves, "a rollout of a scene with an object", _single),
    2: (_lasts, "a rollout of a scene with an object", _single),
    3: (_hides, "a rollout", lambda case: not _pair(case)),
    4: (_diverges, "a branch_pair of a scene with an object", lambda case: _pair(case) and case.change is None),
    5: (_changes, "an intervention", lambda case: case.change is not None),
    6: (_spreads, "many_runs", _many),
    7: (_unsolved, "a task", lambda case: case.task is not None or isinstance(case.first.scene, OutsideScene)),
}
