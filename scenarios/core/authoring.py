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
    """Register the decorated function as a scenario.

    The function takes a NumPy random generator, builds a scene from it, and returns the result of `rollout`,
    `branch_pair`, `intervention` or `many_runs`. A suite file can set its keyword arguments.

    Args:
        name: Lower-case letters, digits, `-` and `_`. On rung 5, the ending `-beyond` marks a change
            that lies outside the training range.
        rung: The test that scores its scenes, from 1 to 6.
        weight: Its relative share of the episodes in a training set that includes it, from 0 to 1,000.
    """
    number = limits.whole_number("A scenario's rung", rung, AUTHORED_RUNGS)
    share = limits.whole_number("weight", weight, WEIGHTS)
    require_scenario_name(name)
    tags = tags_from_name(name, number)
    return register_generator(name, rung=number, role=tags.role, group=tags.group, weight=share)


def rollout(scene: Scene, actions: ArrayLike | None = None, *, subject: str = "") -> Case:
    """Simulate one future of 40 frames, for rungs 1 to 3.

    Args:
        scene: The initial state, from a builder's `scene()` or from `mjcf`.
        actions: The actions [T, A] after the context. The agent rests before and after them. Default: it only rests.
        subject: For rung 3: the name of the body that gets hidden.
    """
    _require_scene(scene)
    plan = _after_history(scene, actions, scene.horizon)
    beyond = scene.horizon if scene.action_space.is_resting(plan, after=plan[0]) else 0  # for rung 2's time scale
    return Case({MAIN: play(scene, plan, beyond=beyond)}, subject)


def branch_pair(scene: Scene, actions: ArrayLike, other_actions: ArrayLike) -> Case:
    """Simulate two futures of 20 frames from the same history, under different actions, for rung 4.

    Args:
        scene: The initial state, from a builder's `scene()` or from `mjcf`.
        actions: The first future's actions [T, A]. The agent rests before and after them.
        other_actions: The second future's actions, which may be of another length.
    """
    _require_scene(scene)
    base = play(scene, _after_history(scene, actions, scene.horizon // 2))
    other = _after_history(scene, other_actions, base.horizon)[scene.context - 1 :]
    return Case({BASE: base, CHANGED: branch_off(base, other)})


def intervention(
    scene: Scene, changed: Scene, actions: ArrayLike | None = None, *, subject: str, null: bool = False
) -> Case:
    """Simulate a scene with and without a visible change, for 20 frames, for rung 5.

    Both histories must end in the same positions and velocities.

    Args:
        scene: The scene without the change.
        changed: The scene with the change. It must have the same bodies.
        actions: The actions [T, A] after the context, in both scenes. Default: the agent rests.
        subject: The name of the body whose motion the change alters.
        null: Set this for a control, in which the change must not alter the subject's motion.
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
    """Simulate 64 random futures of 20 frames, for rung 6. A scene without randomness gets one future.

    Args:
        scene: The initial state, with a random pad, patch or action noise.
        actions: The actions [T, A] after the context. Default: the agent rests.
        subject: The name of the body whose future is random.
        events: Outcomes whose predicted probability is scored, each as `(direction, offset)`. One happens if the dot
            product of `direction` and the subject's last position is above `offset` metres. A direction has three
            numbers on the workbench, and two elsewhere.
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
