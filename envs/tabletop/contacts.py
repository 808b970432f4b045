"""Which bodies touched between two frames.

A bounce lasts a few physics steps, so no frame shows it. Stretches in which one may have happened are
stepped again with contact sensors, which would slow every other step down.
"""

from itertools import combinations_with_replacement

import mujoco
import numpy as np
from mujoco.batch import Batch

from wmladder.envs.core.arrays import Bools, Floats
from wmladder.envs.tabletop.physics import build_spec, joint_ids, state_views
from wmladder.envs.tabletop.scene import FRAME_DT, GRAVITY, PUSHER_DRAG, PUSHER_FORCE, PUSHER_MASS, Scene

FELT = 0.002  # m/s; a contact that changes no velocity by this much in a frame is not looked for
FOUND_ONLY = (1, 0, 1)  # a contact sensor's settings: report how many there are, unsorted, in one slot


def find_contacts(scene: Scene, poses: Floats, velocities: Floats, actions: Floats) -> Bools:
    """[T - 1, O, O] from frames [T, O, 3]: who touched whom after frame t. The diagonal is for walls and fixtures."""
    count = len(scene.bodies)
    contacts = np.zeros((len(actions), count, count), bool)
    frames = np.flatnonzero(_disturbed(scene, velocities[..., :2], actions))
    if not len(frames):
        return contacts
    solid = [index for index, body in enumerate(scene.bodies) if body.shape != "roof"]
    pairs, spec = list(combinations_with_replacement(solid, 2)), build_spec(scene)
    for first, second in pairs:
        spec.add_sensor(
            type=mujoco.mjtSensor.mjSENS_CONTACT,
            objtype=mujoco.mjtObj.mjOBJ_GEOM,
            objname=scene.names[first],
            reftype=mujoco.mjtObj.mjOBJ_BODY,
            refname="world" if first == second else scene.names[second],
            intprm=FOUND_ONLY,
        )
    model = spec.compile()
    batch, joints = Batch(model, len(frames), nthread=1), joint_ids(model, scene)
    qpos, qvel, ctrl = state_views(batch, "QPOS", "QVEL", "CTRL")
    qpos[:, joints[joints >= 0]] = poses[frames][:, joints >= 0]
    qvel[:, joints[joints >= 0]] = velocities[frames][:, joints >= 0]
    ctrl[:] = actions[frames]
    touched = batch.rollout(round(FRAME_DT / model.opt.timestep), record=["sensordata"])["sensordata"].any(axis=1)
    for column, (first, second) in enumerate(pairs):
        contacts[frames, first, second] = contacts[frames, second, first] = touched[:, column]
    return contacts


def _disturbed(scene: Scene, velocities: Floats, actions: Floats) -> Bools:
    """[T - 1]: whether any velocity departs from what friction and the action alone would give."""
    speeds = np.linalg.norm(velocities[:-1], axis=-1, keepdims=True)
    slowing = np.array([[body.friction * GRAVITY * FRAME_DT] for body in scene.bodies])
    expected = velocities[:-1] * np.maximum(1 - slowing / np.maximum(speeds, 1e-12), 0)
    cruise = actions * PUSHER_FORCE / PUSHER_DRAG
    expected[:, 0] = cruise + (velocities[:-1, 0] - cruise) * np.exp(-FRAME_DT * PUSHER_DRAG / PUSHER_MASS)
    return np.asarray((np.linalg.norm(velocities[1:] - expected, axis=-1) > FELT).any(axis=1))
