"""Find which bodies touched between two frames.

A bounce lasts a few physics steps, so no frame shows it. Frames in which one may have happened are
stepped again, and the gaps between the bodies are measured at every step.
"""

import mujoco
import numpy as np
from mujoco.batch import Batch

from wmladder.envs.core.arrays import Bools, Floats
from wmladder.envs.core.batches import state_views
from wmladder.envs.core.mujoco_log import quiet_log
from wmladder.envs.core.mujoco_timers import untimed
from wmladder.envs.tabletop.gaps import least_gaps
from wmladder.envs.tabletop.physics import compile_scene, joint_ids
from wmladder.envs.tabletop.scene import FRAME_DT, GRAVITY, PUSHER_DRAG, PUSHER_FORCE, PUSHER_MASS, TabletopScene

MIN_VELOCITY_CHANGE = 0.002  # m/s in a frame; a contact that changes no velocity by this much is not looked for
QPOS = mujoco.mjtState.mjSTATE_QPOS


def find_contacts(scene: TabletopScene, poses: Floats, velocities: Floats, actions: Floats) -> Bools:
    """Find which bodies touched after each frame, [T - 1, O, O]. The diagonal is contact with a wall or fixture.

    Poses and velocities are [T, O, 3], and actions [T - 1, 2].
    """
    count = len(scene.bodies)
    contacts = np.zeros((len(actions), count, count), bool)
    frames = np.flatnonzero(_disturbed(scene, velocities[..., :2], actions))
    if len(frames):
        steps = _replay(scene, poses[frames], velocities[frames], actions[frames])
        contacts[frames] = least_gaps(scene, steps) <= 0
    return contacts


def _replay(scene: TabletopScene, poses: Floats, velocities: Floats, actions: Floats) -> Floats:
    """Step one frame from each of N states. Returns the poses as each step begins, [N, steps, O, (x, y, z, yaw)]."""
    model = compile_scene(scene)
    batch = Batch(model, len(poses), nthread=1)
    joints = joint_ids(model, scene)
    has_joint = joints >= 0
    qpos, qvel, ctrl = state_views(batch, "QPOS", "QVEL", "CTRL")
    qpos[:, joints[has_joint]] = poses[:, has_joint]
    qvel[:, joints[has_joint]] = velocities[:, has_joint]
    ctrl[:] = actions
    first = qpos[:, None].copy()
    steps = round(FRAME_DT / model.opt.timestep)
    with quiet_log(), untimed():
        later = batch.rollout(steps - 1, record=[QPOS])[QPOS]
    all_joints = joint_ids(model, scene, ("x", "y", "z", "yaw"))
    return np.asarray(np.concatenate([first, later], axis=1)[..., all_joints] * (all_joints >= 0))


def _disturbed(scene: TabletopScene, velocities: Floats, actions: Floats) -> Bools:
    """Whether any velocity [T, O, 2] departs from what friction and the action alone would give, [T - 1]."""
    before = velocities[:-1]
    after = velocities[1:]

    # Coulomb friction takes a fixed amount of speed in each frame.
    speeds = np.linalg.norm(before, axis=-1, keepdims=True)
    speed_loss = np.array([[body.friction * GRAVITY * FRAME_DT] for body in scene.bodies])
    expected = before * np.maximum(1 - speed_loss / np.maximum(speeds, 1e-12), 0)

    # Drag brings the pusher exponentially to its terminal velocity.
    terminal_velocity = actions * PUSHER_FORCE / PUSHER_DRAG
    decay = np.exp(-FRAME_DT * PUSHER_DRAG / PUSHER_MASS)
    expected[:, 0] = terminal_velocity + (before[:, 0] - terminal_velocity) * decay

    departures = np.linalg.norm(after - expected, axis=-1)
    return np.asarray((departures > MIN_VELOCITY_CHANGE).any(axis=1))
