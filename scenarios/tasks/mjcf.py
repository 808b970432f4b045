"""`wmladder.mjcf`."""

import os
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from wmladder.envs.core.arrays import Floats
from wmladder.envs.core.errors import InputError
from wmladder.envs.core.scene import Scene
from wmladder.envs.tasks.mjcf_files import find_keyframe
from wmladder.envs.tasks.shared import mocap_of, shared_simulator
from wmladder.envs.tasks.simulators import make_task_spec
from wmladder.envs.tasks.sources.mjcf import Mjcf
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
    keyframe: str | int = "",
) -> Scene:
    """Make a scene from your own MJCF file, to pass to `rollout`, `branch_pair` or `many_runs`.

    MuJoCo's renderer draws it, so it needs OpenGL.

    Args:
        path: The MJCF file. An action is the vector of its actuators' controls.
        qpos: The initial joint positions. Servos hold them until an action moves them. Default: the keyframe's, or
            else the model's default pose.
        qvel: The initial joint velocities. Default: the keyframe's, or zero if `qpos` is given.
        camera: A camera's name or number, or `"free"`. Default: the first camera, or else the free camera.
        action_repeat: The physics steps in one frame. Default: as many as last 0.05 s.
        action_noise: For rung 6: the standard deviation of hidden noise on the future actions, as a share of half
            their range.
        keyframe: The name or number of the keyframe to start from, or `"none"`. Default: `home`, or else the first.
    """
    if action_repeat is not None:
        action_repeat = limits.whole_number("action_repeat", action_repeat, limits.ACTION_REPEAT)
    shared = shared_simulator(make_task_spec("mjcf", os.fspath(path), action_repeat, str(camera), draft=False))
    simulator = shared.simulator
    assert isinstance(simulator, Mjcf)
    own = simulator.own_state(find_keyframe(shared.model, str(keyframe)))
    positions = _state("qpos", qpos, own.qpos, path)
    velocities = _state("qvel", qvel, own.qvel if qpos is None else np.zeros(shared.model.nv), path)
    if not 0 <= action_noise <= MAX_NOISE:
        raise InputError(f"action_noise must be from 0 to {MAX_NOISE}; got {action_noise!r}.")
    scene = shared.blank.starting_at(np.concatenate([positions, velocities]))
    scene = replace(scene, act=tuple(own.act.tolist()), mocap=mocap_of(own))
    if shared.model.nu and (simulator.servos or shared.model.nkey):
        scene = replace(scene, rest=scene.action_space.nearest(own.ctrl))
    if qpos is not None:
        scene = shared.at_rest(scene)
    return replace(scene, noise=float(action_noise), noise_from=scene.context - 1)


def _state(name: str, given: ArrayLike | None, default: Floats, path: object) -> Floats:
    values = np.asarray(default if given is None else given, dtype=float)
    if values.shape != default.shape or not np.isfinite(values).all():
        raise InputError(f"{name} must be {len(default)} finite numbers for {path}; got {given!r:.80}.")
    return values
