"""The public helpers for writing a scenario. Each turns scenes into the kind of case that some rungs need.

Actions are [T, A] for the predicted span, and the scene rests for the remainder of it. It also rests during the
history before it. A servo rests by keeping its target. The frame counts below are the tabletop's and a task's.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from wmladder.envs.core.arrays import Floats
from wmladder.envs.core.errors import InputError
from wmladder.envs.core.kinds import kind_of
from wmladder.envs.core.scene import Scene
from wmladder.scenarios.core import limits
from wmladder.scenarios.core.case import Case, Change
from wmladder.scenarios.core.checks import changed_pair
from wmladder.scenarios.core.family import family_of
from wmladder.scenarios.core.ids import BASE, CHANGED, MAIN
from wmladder.scenarios.core.registry import register_generator, require_scenario_name
from wmladder.scenarios.core.seeds import derive
from wmladder.scenarios.core.simulate import branch_off, play
from wmladder.scenarios.core.tags import Event, tags_from_name

G = TypeVar("G", bound=Callable[..., Any])

RUNS = 64
AUTHORED_RUNGS = (1, 6)
WEIGHTS = (0, 1000)


def scenario(name: str, *, rung: int, weight: int = 1) -> Callable[[G], G]:
    """Register a function from a NumPy random generator to a case. A suite file can set its keyword arguments.

    Args:
        name: Lower-case letters, digits, `-` and `_`. On rung 5, the ending `-beyond` marks a change
            that lies outside the training range.
        rung: From 1 to 6.
        weight: Its share of a training set, among the scenarios that the set is asked to hold.
    """
    number = limits.whole_number("A scenario's rung", rung, AUTHORED_RUNGS)
    share = limits.whole_number("weight", weight, WEIGHTS)
    require_scenario_name(name)
    tags = tags_from_name(name, number)
    return register_generator(name, rung=number, role=tags.role, group=tags.group, weight=share)


def rollout(scene: Scene, actions: ArrayLike | None = None, *, subject: str = "") -> Case:
    """One future of 40 frames, for rungs 1 to 3. On rung 3, `subject` names the body that hides."""
    _require_scene(scene)
    plan = _after_history(scene, actions, scene.horizon)
    beyond = scene.horizon if scene.action_space.is_resting(plan, after=plan[0]) else 0  # for rung 2's time scale
    return Case({MAIN: play(scene, plan, beyond=beyond)}, subject)


def branch_pair(scene: Scene, actions: ArrayLike, other_actions: ArrayLike) -> Case:
    """Two futures of 20 frames from one history, for rung 4."""
    _require_scene(scene)
    base = play(scene, _after_history(scene, actions, scene.horizon // 2))
    other = _after_history(scene, other_actions, base.horizon)[scene.context - 1 :]
    return Case({BASE: base, CHANGED: branch_off(base, other)})


def intervention(
    scene: Scene, changed: Scene, actions: ArrayLike | None = None, *, subject: str, null: bool = False
) -> Case:
    """A scene with and without a change that can be seen, for rung 5, over 20 frames.

    Both histories must end alike. The change must alter the subject's motion, or if it is `null`, must not.
    """
    for each in (scene, changed):
        _require_scene(each)
        if family_of(each).intervention_refusal:
            raise InputError(family_of(each).intervention_refusal)
    if scene.names != changed.names:
        raise InputError(
            f"Both scenes need the same bodies; got {', '.join(scene.names)} and {', '.join(changed.names)}."
        )
    plan = _after_history(scene, actions, scene.horizon // 2)
    return changed_pair(play(scene, plan), play(changed, plan), subject, Change("custom", "sight", null=null))


def many_runs(
    scene: Scene,
    actions: ArrayLike | None = None,
    *,
    subject: str,
    events: Sequence[tuple[Sequence[float], float]] = (),
) -> Case:
    """64 futures of 20 frames, for rung 6, or one if the scene has no random zone.

    An event `(direction, offset)` is that the subject ends where `direction . (x, y) > offset`.
    """
    _require_scene(scene)
    plan = _after_history(scene, actions, scene.horizon // 2)
    text = kind_of(scene).codec.seed_text(scene)
    seeds = [derive(text, run) for run in range(RUNS if scene.random else 1)]
    declared = tuple(_event(scene, direction, offset) for direction, offset in events)
    return Case({MAIN: play(scene, plan, seeds=seeds)}, subject, events=declared)


def _event(scene: Scene, direction: Sequence[float], offset: float) -> Event:
    if len(direction) != scene.axes:
        raise InputError(f"An event's direction must be {scene.axes} numbers; got {direction!r:.60}.")
    return Event(tuple(map(float, direction)), float(offset))


def _require_scene(scene: object) -> None:
    if not isinstance(scene, Scene):
        raise InputError(f"Give a scene, from table.scene() or wmladder.mjcf(...); got {type(scene).__name__}.")


def _after_history(scene: Scene, actions: ArrayLike | None, horizon: int) -> Floats:
    """A history at rest, a user's actions, and rest up to the horizon: float32 [C - 1 + K, A]."""
    space = scene.action_space
    given = np.zeros((0, space.size)) if actions is None else np.asarray(actions, dtype=float)
    if given.ndim != 2 or given.shape[1] != space.size or len(given) > horizon:
        raise InputError(f"Actions must be [T, {space.size}] with T up to {horizon}; got {list(given.shape)}.")
    plan = np.concatenate([scene.resting(scene.context - 1), given.astype(np.float32)])
    return space.padded(plan, horizon - len(given))
