"""Whether a history reveals a change, judged from just the frames and actions that the model receives."""

import math
from collections.abc import Callable
from itertools import permutations

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.envs.tabletop.scene import FRAME_DT, GRAVITY, PUSHER_DRAG, PUSHER_FORCE, PUSHER_MASS
from wmladder.envs.tasks.fitting import misfit
from wmladder.envs.tasks.scene import STATE, OutsideScene
from wmladder.ladder.core.exchange import PIXELS, POSITIONS
from wmladder.ladder.core.trial import Trial
from wmladder.ladder.rungs.rung import Setting
from wmladder.ladder.stats.images import changed_pixels
from wmladder.scenarios.core.case import BASE, CHANGED

SEEN_PIXELS = 3
READ_NOISE = 0.05  # px; about twice the readout's median error
MISFIT_RATIO = 2.0  # of mean squared distances
RESTING = 0.002  # m in a frame


def identifiable(trial: Trial, setting: Setting) -> bool:
    change = trial.case.change
    assert change is not None
    if change.evidence == "sight":
        base, changed = (trial.reference.through_model(trial.reference.past(b).frames[-1]) for b in (BASE, CHANGED))
        return bool(changed_pixels(base, changed) >= SEEN_PIXELS)
    if change.evidence == "action":
        return setting.uses_actions and setting.exact_actions
    if change.evidence == "motion":
        return setting.uses_actions and all(
            _tells_apart(trial, own, other, setting) for own, other in permutations((BASE, CHANGED))
        )
    estimate: Callable[[Trial, str, Setting], tuple[float, float]] = _friction if change.evidence == "slide" else _mass
    # Each estimate must fall, by two standard errors, on its own side of the value between the two.
    middle = math.sqrt(change.values[0] * change.values[1])
    for branch, true in zip((BASE, CHANGED), change.values, strict=True):
        value, error = estimate(trial, branch, setting)
        if not math.copysign(1, true - middle) * (value - middle) > 2 * error:
            return False
    return True


def _tells_apart(trial: Trial, branch: str, other: str, setting: Setting) -> bool:
    """Whether the other branch's physics fits what was seen, from any start nearby, clearly worse than its own."""
    truth, recent = trial.case.branches[branch], slice(-setting.context, None)
    seen = trial.reference.history(branch, PIXELS if trial.track == PIXELS else POSITIONS).positions[recent]
    if setting.context < 3 or np.isnan(seen).all():
        return False
    start = truth.past.poses[0, -setting.context, 0, STATE:]
    actions = truth.actions[: truth.context - 1][1 - setting.context :]
    scenes = [scene for name in (branch, other) if isinstance(scene := trial.case.branches[name].scene, OutsideScene)]
    own, others = (misfit(scene, start, actions.reshape(-1, len(scene.build.low)), seen) for scene in scenes)
    return others > MISFIT_RATIO * own + (READ_NOISE * trial.reference.pixel) ** 2


def _tracks(trial: Trial, branch: str, setting: Setting) -> tuple[Floats, Floats]:
    """The pusher's and the subject's [C, 2], as read from the model's frames."""
    positions = trial.reference.history(branch, PIXELS).positions[-setting.context :, :, :2]
    return positions[:, 0], positions[:, trial.case.subject_index]


def _friction(trial: Trial, branch: str, setting: Setting) -> tuple[float, float]:
    """From the curvature of a free slide."""
    track = _tracks(trial, branch, setting)[1]
    found = np.flatnonzero(np.isfinite(track[:, 0]))
    if len(found) < 3 or not (course := track[found[-1]] - track[found[0]]).any():
        return math.nan, math.inf
    weights = np.linalg.pinv(np.vander(found * trial.case.first.dt, 3))[0] * -2 / GRAVITY
    noise = READ_NOISE * trial.reference.pixel
    return float(weights @ track[found] @ course / np.linalg.norm(course)), float(noise * np.linalg.norm(weights))


def _mass(trial: Trial, branch: str, setting: Setting) -> tuple[float, float]:
    """The momentum that the pusher lost, over the speed that the subject gained."""
    pusher, subject = _tracks(trial, branch, setting)
    steps = np.linalg.norm(np.diff(subject, axis=0), axis=-1)
    exact = setting.uses_actions and setting.exact_actions and trial.case.first.stride == 1
    if not exact or len(steps) < 3 or not steps[0] < RESTING < steps.max():
        return math.nan, math.inf
    truth = trial.case.branches[branch]
    cruise = truth.actions[truth.context - setting.context : truth.context - 1] * PUSHER_FORCE / PUSHER_DRAG
    # Out of contact, the pusher's velocity relaxes to `cruise`, so one frame's travel gives its ends' velocities.
    lag = PUSHER_MASS / PUSHER_DRAG
    fade = math.exp(-FRAME_DT / lag)
    excess = (np.diff(pusher, axis=0) - cruise * FRAME_DT) / (lag * (1 - fade))
    gained = cruise[-1] + fade * excess[-1] - cruise[0] - excess[0]
    impulse = PUSHER_DRAG * (cruise.sum(axis=0) * FRAME_DT - (pusher[-1] - pusher[0])) - PUSHER_MASS * gained
    return float(np.linalg.norm(impulse) * FRAME_DT / steps.max()), 0.0
