"""Whether a history reveals a puck's friction or mass, judged from just the frames and actions that a model gets."""

import math
from typing import NamedTuple

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.envs.tabletop.scene import FRAME_DT, GRAVITY, PUSHER_DRAG, PUSHER_FORCE, PUSHER_MASS
from wmladder.scenarios.core.case import Branch, Case
from wmladder.scenarios.core.family import READ_NOISE, ModelView
from wmladder.scenarios.core.ids import BASE, CHANGED

RESTING = 0.002  # m in a frame
NOISY_STEP = 3  # times the noise of one reading, by which a resting body may seem to move in a frame
CALM_FRAMES = 3  # at the end of a context
CLEAR = 2  # standard errors


class Measurement(NamedTuple):
    value: float
    error: float  # its standard error


UNKNOWN = Measurement(math.nan, math.inf)


def reveals(case: Case, view: ModelView) -> bool:
    """Whether each branch's estimate falls clearly on its own side of the value between the two."""
    assert case.change is not None
    before, after = case.change.values
    middle = math.sqrt(before * after)
    estimate = ESTIMATORS[case.change.evidence]
    for name, true in ((BASE, before), (CHANGED, after)):
        places = view.read_positions(name)[-view.context :, :, :2]
        found = estimate(case.branches[name], places[:, 0], places[:, case.subject_index], view)
        if not math.copysign(1, true - middle) * (found.value - middle) > CLEAR * found.error:
            return False
    return True


def _friction(branch: Branch, _pusher: Floats, subject: Floats, view: ModelView) -> Measurement:
    """The coefficient of friction, from the curvature of the subject's free slide [C, 2]."""
    frames = np.flatnonzero(np.isfinite(subject[:, 0]))
    if len(frames) < 3:
        return UNKNOWN
    course = subject[frames[-1]] - subject[frames[0]]
    if not course.any():
        return UNKNOWN
    weights = np.linalg.pinv(np.vander(frames * branch.dt, 3))[0] * -2 / GRAVITY
    value = weights @ subject[frames] @ course / np.linalg.norm(course)
    return Measurement(float(value), float(READ_NOISE * view.pixel * np.linalg.norm(weights)))


def _mass(branch: Branch, pusher: Floats, subject: Floats, view: ModelView) -> Measurement:
    """The mass in kg: the momentum that the pusher [C, 2] lost, over the speed that the subject [C, 2] gained."""
    if not (view.uses_actions and view.exact_actions and branch.stride == 1):
        return UNKNOWN
    steps = np.linalg.norm(np.diff(subject, axis=0), axis=-1)
    resting = max(RESTING, NOISY_STEP * READ_NOISE * view.pixel)
    if len(steps) < 3 or not steps[0] < resting < steps.max():
        return UNKNOWN
    # Out of contact, the pusher's velocity relaxes to `cruise`, so one frame's travel gives its ends' velocities.
    cruise = branch.past_actions[branch.context - view.context :] * PUSHER_FORCE / PUSHER_DRAG
    lag = PUSHER_MASS / PUSHER_DRAG
    fade = math.exp(-FRAME_DT / lag)
    excess = (np.diff(pusher, axis=0) - cruise * FRAME_DT) / (lag * (1 - fade))
    velocities = cruise + excess  # as each frame begins
    at_rest = np.linalg.norm(velocities[0]) * FRAME_DT < 2 * resting
    # The last frames have no contact. Running through them from an earlier velocity lets its noise fade.
    last = velocities[-CALM_FRAMES:][0]
    for target in cruise[-CALM_FRAMES:]:
        last = target + fade * (last - target)
    gained = last if at_rest else last - velocities[0]
    held_back = cruise.sum(axis=0) * FRAME_DT - (pusher[-1] - pusher[0])
    impulse = PUSHER_DRAG * held_back - PUSHER_MASS * gained
    return Measurement(float(np.linalg.norm(impulse) * FRAME_DT / _pushed_steps(steps, resting)), 0.0)


def _pushed_steps(steps: Floats, resting: float) -> float:
    """The metres a frame that all pushes added to a body's steps [C - 1]: its last step, and what friction took."""
    moving = steps > resting
    changes = np.diff(steps)[moving[:-1] & moving[1:]]
    slowing = changes[changes < 0]
    if len(slowing) < 2:
        return float(steps.max())
    return float(max(steps[-1] - np.median(slowing) * moving.sum(), steps.max()))


ESTIMATORS = {"slide": _friction, "push": _mass}  # by a change's evidence
