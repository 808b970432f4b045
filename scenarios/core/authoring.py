"""The public helpers for writing a scenario. Each turns scenes into the kind of case that some rungs need.

Actions are [T, A] for the predicted span, and are padded with zeros to its length. During the
16 frames of history before it, the actions are zero.
"""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from wmladder.envs.core.arrays import Floats
from wmladder.envs.core.errors import InputError
from wmladder.envs.tabletop.scene import Scene, Vec2
from wmladder.envs.tasks.scene import OutsideScene
from wmladder.envs.tasks.shared import shared_simulator
from wmladder.envs.tasks.simulators import make_rig
from wmladder.scenarios.core import checks, limits, registry
from wmladder.scenarios.core.case import BASE, CHANGED, CONTEXT, HORIZON, MAIN, Case, Change, Event
from wmladder.scenarios.core.seeds import derive
from wmladder.scenarios.core.simulate import branch_off, play

G = TypeVar("G", bound=Callable[..., Any])
SHORT_HORIZON = 20  # frames
RUNS = 64


def scenario(name: str, *, rung: int, weight: int = 1) -> Callable[[G], G]:
    """Register a function from a NumPy random generator to a case. A suite file can set its keyword arguments.

    Args:
        name: Lower-case letters, digits, `-` and `_`. On rung 5, the ending `-beyond` marks a change
            that lies outside the training range.
        rung: From 1 to 6.
        weight: Its share of a training set, among the scenarios that the set is asked to hold.
    """
    number = limits.whole_number("A scenario's rung", rung, (1, 6))
    return registry.scenario(name, rung=number, stratum=name, weight=limits.whole_number("weight", weight, (0, 1000)))


def mjcf(
    path: str | os.PathLike[str],
    *,
    qpos: ArrayLike | None = None,
    qvel: ArrayLike | None = None,
    camera: str | int = "",
    action_repeat: int | None = None,
    action_noise: float = 0.0,
) -> Scene:
    """A scene of your own MJCF and meshes, for `rollout`, `branch_pair` or `many_runs`. MuJoCo's renderer draws it.

    Args:
        path: The file. An action is its actuators' controls.
        qpos: The first state. Default: the model's own.
        qvel: Default: at rest.
        camera: A name or a number. Default: the first, or else the free camera.
        action_repeat: Physics steps in a frame. Default: those of 0.05 s.
        action_noise: For rung 6: the standard deviation of hidden noise on the future's actions, in half widths of
            their bounds.
    """
    repeat = (
        None if action_repeat is None else limits.whole_number("action_repeat", action_repeat, limits.ACTION_REPEAT)
    )
    studio = shared_simulator(make_rig("mjcf", os.fspath(path), repeat, str(camera), draft=False))
    model, start = studio.model, []
    for name, given, default in (("qpos", qpos, model.qpos0), ("qvel", qvel, np.zeros(model.nv))):
        values = np.asarray(default if given is None else given, dtype=float)
        if values.shape != default.shape or not np.isfinite(values).all():
            raise InputError(f"{name} must be {len(default)} finite numbers for {path}; got {given!r:.80}.")
        start += values.tolist()
    if not 0 <= action_noise <= 10:
        raise InputError(f"action_noise must be from 0 to 10; got {action_noise!r}.")
    return replace(studio.blank, start=tuple(start), noise=float(action_noise), noise_from=CONTEXT - 1)


def _require_scenes(*scenes: object) -> None:
    for scene in scenes:
        if not isinstance(scene, Scene):
            raise InputError(f"Give a scene, from table.scene() or wmladder.mjcf(...); got {type(scene).__name__}.")


def _after_history(scene: Scene, actions: ArrayLike | None, horizon: int) -> Floats:
    _require_scenes(scene)
    size = len(scene.action_bounds[0])
    given = np.zeros((0, size)) if actions is None else np.asarray(actions, dtype=float)
    if given.ndim != 2 or given.shape[1] != size or len(given) > horizon:
        raise InputError(f"Actions must be [T, {size}] with T up to {horizon}; got {list(given.shape)}.")
    return np.pad(given, ((CONTEXT - 1, horizon - len(given)), (0, 0))).astype(np.float32)


def rollout(scene: Scene, actions: ArrayLike | None = None, *, subject: str = "") -> Case:
    """One future of 40 frames, for rungs 1 to 3. On rung 3, `subject` names the body that hides."""
    plan = _after_history(scene, actions, HORIZON)
    return Case({MAIN: play(scene, plan, beyond=0 if plan.any() else HORIZON)}, subject)


def branch_pair(scene: Scene, actions: ArrayLike, other_actions: ArrayLike) -> Case:
    """Two futures of 20 frames from one history, for rung 4."""
    base = play(scene, _after_history(scene, actions, SHORT_HORIZON))
    return Case(
        {BASE: base, CHANGED: branch_off(base, _after_history(scene, other_actions, SHORT_HORIZON)[CONTEXT - 1 :])}
    )


def intervention(
    scene: Scene, changed: Scene, actions: ArrayLike | None = None, *, subject: str, null: bool = False
) -> Case:
    """A scene with and without a change that can be seen, for rung 5, over 20 frames.

    Both histories must end alike. The change must alter the subject's motion, or if it is `null`, must not.
    """
    _require_scenes(scene, changed)
    if isinstance(scene, OutsideScene) or isinstance(changed, OutsideScene):
        raise InputError("For changes to the bodies of an MJCF file, use --scenario mjcf:FILE.")
    if scene.names != changed.names:
        raise InputError(
            f"Both scenes need the same bodies; got {', '.join(scene.names)} and {', '.join(changed.names)}."
        )
    plan = _after_history(scene, actions, SHORT_HORIZON)
    return checks.intervention(play(scene, plan), play(changed, plan), subject, Change("custom", "sight", null=null))


def many_runs(
    scene: Scene, actions: ArrayLike | None = None, *, subject: str, events: Sequence[tuple[Vec2, float]] = ()
) -> Case:
    """64 futures of 20 frames, for rung 6, or one if the scene has no random zone.

    An event `(direction, offset)` is that the subject ends where `direction . (x, y) > offset`.
    """
    plan = _after_history(scene, actions, SHORT_HORIZON)
    seeds = [derive(scene, run) for run in range(RUNS if scene.random else 1)]
    case = Case({MAIN: play(scene, plan, seeds=seeds)}, subject)
    return replace(case, events=tuple(Event((float(x), float(y)), float(offset)) for (x, y), offset in events))
