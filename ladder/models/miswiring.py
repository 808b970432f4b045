"""Recognise the usual mistakes in passing actions and time steps to a model. They change no score.

The first steps of a scene are simulated again under each mistake. If one of those futures lies much nearer to the
prediction than the true future does, the model acts as if it were wired that way.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wmladder.envs.core.actions import ActionSpace
from wmladder.envs.core.arrays import Bools, Floats
from wmladder.ladder.core.exchange import PIXELS
from wmladder.ladder.core.table import Measures
from wmladder.ladder.readout.filmed import FilmedCase
from wmladder.scenarios.core.case import Branch
from wmladder.scenarios.core.simulate import resume

RUNGS = (2, 4)  # whose scenes are tested
SCENES = 8  # the first of each stratum
STEPS = 6  # few, since contacts soon magnify any difference
NEGLIGIBLE = 0.15  # an error below this share of the distance travelled needs no explanation
LEAST_SCENES = 4
LEAST_EXPLAINED = 0.6  # of the error, in the median scene
MOST_FLIPPED = 8  # numbers of an action, for each to be tried with the other sign
FACTORS = (0.25, 0.5, 2.0)

# Measures. The first two are 1 where the error needs an explanation, and else 0.
FRAMES_OFF, ACTIONS_OFF = "frames_off", "actions_off"
EXPLAINED = "miswiring_explains"  # the share of the error that a mistake removes; the subject is the mistake
LATE_FRAMES = "late_frames"
IGNORED = "ignored"  # no mistake, but a rival to the smallest factor


@dataclass(frozen=True)
class Miswiring:
    """The mistake that best explains a model's errors."""

    name: str  # such as `late`, `flipped 1` or `scaled 0.5`
    explained: float  # share of the error, in the median scene
    scenes: int  # in which there was an error to explain


def measure(filmed: FilmedCase, name: str, track: str, predicted: Floats) -> Measures:
    """How much of the error of one branch's predicted positions [K, O, 3] each mistake would explain."""
    case = filmed.case
    branch = case.branches[name]
    if case.rung not in RUNGS or case.id.index >= SCENES or branch.scene.random:
        return {}
    as_seen = filmed.as_seen if track == PIXELS else np.asarray
    predicted = predicted[:STEPS]
    path = as_seen(branch.clip.positions[branch.context - 1 :][: len(predicted) + 1])
    counted = filmed.scored(name, track)[:STEPS] & ~np.isnan(predicted[..., 0])
    is_driven = np.array([body.driven for body in branch.scene.bodies])

    def error(future: Floats, bodies: Bools) -> float:
        return float(np.linalg.norm(predicted - future, axis=-1)[bodies].sum())

    def is_off(bodies: Bools) -> float | None:
        """None where the bodies hardly move, since no mistake could show."""
        travel = np.linalg.norm(path[1:] - path[0], axis=-1)[bodies].sum()
        if travel <= filmed.thresholds.negligible_error * bodies.sum():
            return None
        return float(error(path[1:], bodies) > NEGLIGIBLE * travel)

    measures: Measures = {}
    if (off := is_off(counted)) is not None:
        measures[FRAMES_OFF] = off
    if off:
        measures[EXPLAINED, LATE_FRAMES] = 1 - error(path[:-1], counted) / error(path[1:], counted)

    driven = counted & is_driven
    if branch.rests or (off := is_off(driven)) is None:
        return measures
    measures[ACTIONS_OFF] = off
    if off:
        for mistake, future in filmed.remember(("miswired", name), lambda: _miswired_futures(branch)).items():
            measures[EXPLAINED, mistake] = 1 - error(as_seen(future), driven) / error(path[1:], driven)
    return measures


def best_miswiring(scenes: Sequence[Measures]) -> Miswiring | None:
    """The mistake that the measures of some scenes show, if there is one."""
    names = dict.fromkeys(key[1] for scene in scenes for key in scene if key[0] == EXPLAINED)
    names.pop(LATE_FRAMES, None)
    candidates = [_best_of(scenes, FRAMES_OFF, [LATE_FRAMES]), _best_of(scenes, ACTIONS_OFF, list(names))]
    found = max(filter(None, candidates), key=lambda candidate: candidate.explained, default=None)
    if found is None or found.name == IGNORED:
        return None
    return found


def _best_of(scenes: Sequence[Measures], off: str, names: Sequence[str]) -> Miswiring | None:
    tested = [scene for scene in scenes if off in scene]
    wrong = [scene for scene in tested if scene[off]]
    if len(wrong) < max(LEAST_SCENES, len(tested) / 2):
        return None
    medians = {name: float(np.median([scene.get((EXPLAINED, name), 0.0) for scene in wrong])) for name in names}
    best = max(medians, key=medians.__getitem__)
    if medians[best] < LEAST_EXPLAINED:
        return None
    return Miswiring(best, medians[best], len(wrong))


def _miswired_futures(branch: Branch) -> dict[str, Floats]:
    """The positions [steps, O, 3] that follow from the branch's first actions under each mistake."""
    space = branch.scene.action_space
    steps = min(STEPS, branch.horizon)
    actions = branch.future_actions
    before = branch.past_actions[-1:] if len(branch.past_actions) else branch.resting_actions[:1]
    plans = {
        IGNORED: branch.resting_actions,
        "late": np.concatenate([before, actions]),
        "early": np.concatenate([actions[1:], actions[-1:]]),
    }
    if not space.choices:
        plans |= _misread(actions.reshape(len(actions), branch.stride, space.size), space)
    stacked = np.stack([plan[:steps].reshape(-1, space.size) for plan in plans.values()])
    runs = resume(branch.scene, branch.snapshot, np.clip(stacked, *space.bounds), [branch.snapshot.seed] * len(plans))
    return dict(zip(plans, runs.positions[:, branch.stride - 1 :: branch.stride], strict=True))


def _misread(actions: Floats, space: ActionSpace) -> dict[str, Floats]:
    """Actions [..., A] with the wrong order, sign, scale or range."""
    size = space.size
    unit = space.normalized()
    signed = space.converted(actions, unit)
    variants = {"unsigned": (signed + 1) / 2, "signed": 2 * signed - 1}
    if size > 1:
        variants["negated"] = -signed
        variants["swapped"] = signed[..., [1, 0, *range(2, size)]]
    if size > 2:
        variants["reversed"] = signed[..., ::-1]
    for axis in range(size if size <= MOST_FLIPPED else 0):
        variants[f"flipped {axis}"] = signed * np.where(np.arange(size) == axis, -1, 1)
    misread = {name: unit.converted(variant, space) for name, variant in variants.items()}
    return misread | {f"scaled {factor:g}": space.scaled(actions, factor) for factor in FACTORS}
