"""Recognise the usual mistakes in passing actions and time steps to a model. They change no score.

The first steps of a scene are simulated again under each mistake. If one of those futures lies much nearer to the
prediction than the true future does, the model acts as if it were wired that way.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from wmladder.envs.core.actions import ActionSpace
from wmladder.envs.core.arrays import Bools, Floats
from wmladder.ladder.core.exchange import PIXELS
from wmladder.ladder.core.table import Measures
from wmladder.ladder.readout.filmed import FilmedCase
from wmladder.scenarios.core.case import Branch, Case
from wmladder.scenarios.core.simulate import resume

RUNGS = (2, 4)  # whose scenes are tested
SCENES = 8  # the first of each stratum
STEPS = 6  # few, since contacts soon magnify any difference
NEGLIGIBLE = 0.15  # an error below this share of the distance travelled needs no explanation
LEAST_SCENES = 4
# Of the error, in the median scene. Small trained networks reach 0.2 when wired rightly, and 0.55 or more when not.
LEAST_EXPLAINED = 0.4
NEARLY_ALL = 0.9  # the same where most scenes are right, as when steady actions hide a shift in time
MOST_FLIPPED = 8  # numbers of an action, for each to be tried with the other sign
FACTORS = (0.25, 0.5, 2.0, 4.0)  # of the actions
PACES = (0.2, 0.33, 0.5, 0.7, 1.5, 2.0, 3.0, 5.0)  # of time, as when a model was trained at another frame rate

# Measures. The first two are 1 where the error needs an explanation, and else 0.
FRAMES_OFF, ACTIONS_OFF = "frames_off", "actions_off"
EXPLAINED = "miswiring_explains"  # the share of the error that a mistake removes; the subject is the mistake
ACTED = "acted"  # 1 if the scene has actions, so that a fault in handling them can show in it

# For each mistake in time, the true instants that a model's steps then show. Both count steps from the context's end.
CLOCKS: dict[str, Callable[[Floats], Floats]] = {
    "late_frames": lambda steps: steps - 1,
    "still": np.zeros_like,
    **{f"pace {pace:g}": partial(np.multiply, pace) for pace in PACES},
}


@dataclass(frozen=True)
class Miswiring:
    """The mistake that best explains a model's errors."""

    label: str  # a name, and any axis, factor or pace, as in `late` or `flipped 1`
    explained: float  # share of the error, in the median scene
    scenes: int  # in which there was an error to explain

    @property
    def name(self) -> str:
        """`still` and `ignored` are the model's own faults. The smallest pace and factor must beat them."""
        return self.label.partition(" ")[0]

    @property
    def number(self) -> str:
        return self.label.partition(" ")[2]


def busiest_branch(case: Case) -> str:
    """The branch whose first actions do most, and so can show most."""

    def effort(name: str) -> float:
        branch = case.branches[name]
        return float(np.abs(branch.future_actions - branch.resting_actions)[:STEPS].sum())

    return max(case.branches, key=effort)


def measure(filmed: FilmedCase, name: str, track: str, predicted: Floats) -> Measures:
    """How much of the error of one branch's predicted positions [K, O, 3] each mistake would explain."""
    case = filmed.case
    branch = case.branches[name]
    if case.id.index >= SCENES:
        return {}
    measures: Measures = {ACTED: float(not branch.rests)}
    if case.rung not in RUNGS or branch.scene.random:
        return measures
    as_seen = filmed.as_seen if track == PIXELS else np.asarray
    predicted = predicted[:STEPS]
    steps = np.arange(1.0, len(predicted) + 1)
    path = as_seen(branch.clip.positions[branch.context - 1 :])
    truth = _at(path, steps)
    counted = filmed.scored(name, track)[:STEPS] & ~np.isnan(predicted[..., 0])
    driven = counted & np.array([body.driven for body in branch.scene.bodies])

    def distance(first: Floats, second: Floats, bodies: Bools) -> float:
        return float(np.linalg.norm(first - second, axis=-1)[bodies].sum())

    def moves(bodies: Bools) -> bool:
        return distance(truth, path[0], bodies) > filmed.thresholds.negligible_error * int(bodies.sum())

    def is_off(bodies: Bools) -> bool:
        return distance(predicted, truth, bodies) > NEGLIGIBLE * distance(truth, path[0], bodies)

    def explained(future: Floats, bodies: Bools) -> float:
        return 1 - distance(predicted, future, bodies) / distance(predicted, truth, bodies)

    if moves(counted):
        measures[FRAMES_OFF] = float(is_off(counted))
    if moves(driven) and not branch.rests:
        measures[ACTIONS_OFF] = float(is_off(driven))
    if measures.get(FRAMES_OFF):
        for mistake, clock in CLOCKS.items():
            measures[EXPLAINED, mistake] = explained(_at(path, clock(steps)), counted)
    if measures.get(ACTIONS_OFF):
        for mistake, future in filmed.remember(("miswired", name), partial(_miswired_futures, branch)).items():
            measures[EXPLAINED, mistake] = explained(as_seen(future), driven)
    return measures


def _at(path: Floats, instants: Floats) -> Floats:
    """A path [T, O, 3] at instants [N] between its frames. Past its end it stands still."""
    instants = np.minimum(instants, len(path) - 1)
    before = np.minimum(instants.astype(int), len(path) - 2)
    blend = (instants - before)[:, None, None]
    return np.asarray((1 - blend) * path[before] + blend * path[before + 1])


def best_miswiring(scenes: Sequence[Measures]) -> Miswiring | None:
    """The mistake that the measures of some scenes show, if there is one."""
    measured = dict.fromkeys(key[1] for scene in scenes for key in scene if key[0] == EXPLAINED)
    of_actions = _best_of(scenes, ACTIONS_OFF, [name for name in measured if name not in CLOCKS])
    of_clock = _best_of(scenes, FRAMES_OFF, list(CLOCKS))
    if of_clock is None or mostly_right(scenes, ACTIONS_OFF):
        return of_actions
    # Late actions look much like late frames. But only a wrong clock also shows where no action is taken.
    without_actions = [scene for scene in scenes if FRAMES_OFF in scene and ACTIONS_OFF not in scene]
    if without_actions:
        return of_clock if _median_explained(without_actions, of_clock.label) >= LEAST_EXPLAINED else of_actions
    return of_actions if of_actions and of_actions.explained > of_clock.explained else of_clock


def _median_explained(scenes: Sequence[Measures], label: str) -> float:
    return float(np.median([scene.get((EXPLAINED, label), 0.0) for scene in scenes]))


def mostly_right(scenes: Sequence[Measures], off: str) -> bool:
    """Whether some scenes were tested, and most of them leave nothing to explain."""
    tested = [float(scene[off]) for scene in scenes if off in scene]
    return sum(tested) < len(tested) / 2


def _best_of(scenes: Sequence[Measures], off: str, names: Sequence[str]) -> Miswiring | None:
    wrong = [scene for scene in scenes if scene.get(off)]
    if len(wrong) < LEAST_SCENES:
        return None
    medians = {name: _median_explained(wrong, name) for name in names}
    best = max(medians, key=medians.__getitem__)
    if medians[best] < (NEARLY_ALL if mostly_right(scenes, off) else LEAST_EXPLAINED):
        return None
    return Miswiring(best, medians[best], len(wrong))


def _miswired_futures(branch: Branch) -> dict[str, Floats]:
    """The positions [steps, O, 3] that follow from the branch's first actions under each mistake."""
    space = branch.scene.action_space
    steps = min(STEPS, branch.horizon)
    actions = branch.future_actions
    before = branch.past_actions[-1:] if len(branch.past_actions) else branch.resting_actions[:1]
    plans = {
        "ignored": branch.resting_actions,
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
