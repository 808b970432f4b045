"""Find which bodies touched between two frames.

A bounce lasts a few physics steps, so no frame shows it. In frames where one may have happened, the gaps between the
bodies are measured at every step. The steps are those of a replay from the frame's poses and velocities. A run's own
steps differ from those by very little, and stand in for them wherever no gap is near zero.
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
from wmladder.envs.tabletop.recent_steps import recall
from wmladder.envs.tabletop.scene import FRAME_DT, GRAVITY, PUSHER_DRAG, PUSHER_FORCE, PUSHER_MASS, TabletopScene

MIN_VELOCITY_CHANGE = 0.002  # m/s in a frame; a contact that changes no velocity by this much is not looked for
# A sliding body rises a little on its foot, and a replay starts it level. These bound how far that moves a gap.
LEAST_DOUBT = 1e-6  # m
DOUBT_BY_FRICTION = 0.01  # m for each unit of the coefficient; over four times the most that was seen
STILL = 1e-8  # m or rad in a frame
QPOS = mujoco.mjtState.mjSTATE_QPOS


def find_contacts(scene: TabletopScene, poses: Floats, velocities: Floats, actions: Floats) -> Bools:
    """Find which bodies touched after each frame, [T - 1, O, O]. The diagonal is contact with a wall or fixture.

    Poses and velocities are [T, O, 3], and actions [T - 1, 2].
    """
    count = len(scene.bodies)
    contacts = np.zeros((len(actions), count, count), bool)
    frames = np.flatnonzero(_disturbed(scene, velocities[..., :2], actions))
    if len(frames) == 0:
        return contacts
    remembered = recall(scene, poses)
    if all(frame in remembered for frame in frames.tolist()):
        gaps = _gaps(scene, np.array([remembered[frame] for frame in frames.tolist()]))
        contacts[frames] = gaps <= 0
        frames = frames[_doubtful(scene, poses[frames], poses[frames + 1], gaps)]
    if len(frames):
        contacts[frames] = _gaps(scene, _replay(scene, poses[frames], velocities[frames], actions[frames])) <= 0
    return contacts


def _doubtful(scene: TabletopScene, before: Floats, after: Floats, gaps: Floats) -> Bools:
    """In which of N frames a replay might find other contacts, given their poses [N, O, 3] and least gaps [N, O, O]."""
    slides = (np.abs(after - before) > STILL).any(axis=-1)
    frictions = np.where(slides, [body.friction for body in scene.bodies], 0).max(axis=-1)
    near_zero = np.abs(gaps) < (LEAST_DOUBT + DOUBT_BY_FRICTION * frictions)[:, None, None]
    if near_zero.any():
        # Bodies that overlap as the frame begins do so in a replay too.
        level = np.insert(before, 2, 0.0, axis=-1)
        near_zero &= (gaps > 0) | (least_gaps(scene, level[:, None]) > 0)
    return np.asarray(near_zero.any(axis=(1, 2)))


def _gaps(scene: TabletopScene, qpos: Floats) -> Floats:
    """The least gaps [N, O, O] over the steps of N frames, from joint positions [N, steps, joints]."""
    joints = joint_ids(compile_scene(scene), scene, ("x", "y", "z", "yaw"))
    return least_gaps(scene, qpos[..., joints] * (joints >= 0))


def _replay(scene: TabletopScene, poses: Floats, velocities: Floats, actions: Floats) -> Floats:
    """Step one frame from each of N states. Returns the joint positions as each step begins, [N, steps, joints]."""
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
    return np.concatenate([first, later], axis=1)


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
