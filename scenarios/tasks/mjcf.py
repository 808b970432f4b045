"""`wmladder.mjcf`."""

import os
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from wmladder.envs.core.arrays import Floats
from wmladder.envs.core.errors import InputError
from wmladder.envs.core.scene import Scene
from wmladder.envs.tasks.shared import shared_simulator
from wmladder.envs.tasks.simulators import make_task_spec
from wmladder.scenarios.core import limits

MAX_NOISE = 10  # half widths of the actions' bounds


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
    if action_repeat is not None:
        action_repeat = limits.whole_number("action_repeat", action_repeat, limits.ACTION_REPEAT)
    shared = shared_simulator(make_task_spec("mjcf", os.fspath(path), action_repeat, str(camera), draft=False))
    positions = _state("qpos", qpos, shared.model.qpos0, path)
    velocities = _state("qvel", qvel, np.zeros(shared.model.nv), path)
    if not 0 <= action_noise <= MAX_NOISE:
        raise InputError(f"action_noise must be from 0 to {MAX_NOISE}; got {action_noise!r}.")
    scene = shared.blank.starting_at(np.concatenate([positions, velocities]))
    return replace(scene, noise=float(action_noise), noise_from=scene.context - 1)


def _state(name: str, given: ArrayLike | None, default: Floats, path: object) -> Floats:
    values = np.asarray(default if given is None else given, dtype=float)
    if values.shape != default.shape or not np.isfinite(values).all():
        raise InputError(f"{name} must be {len(default)} finite numbers for {path}; got {given!r:.80}.")
    return values
