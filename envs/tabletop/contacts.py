"""Find which bodies touched between two frames.

A bounce lasts a few physics steps, so no frame shows it. Stretches in which one may have happened are
stepped again with contact sensors, which would slow every other step down.
"""

from itertools import combinations_with_replacement
from typing import Any

import mujoco
import numpy as np
from mujoco.batch import Batch

from wmladder.envs.core.arrays import Bools, Floats
from wmladder.envs.core.batches import state_views
from wmladder.envs.core.mujoco_log import quiet_log
from wmladder.envs.tabletop.physics import build_spec, joint_ids
from wmladder.envs.tabletop.scene import FRAME_DT, GRAVITY, PUSHER_DRAG, PUSHER_FORCE, PUSHER_MASS, TabletopScene

MIN_VELOCITY_CHANGE = 0.002  # m/s in a frame; a contact that changes no velocity by this much is not looked for
FOUND_ONLY = (1, 0, 1)  # a contact sensor's settings: report how many there are, unsorted, in one slot


def find_contacts(scene: TabletopScene, poses: Floats, velocities: Floats, actions: Floats) -> Bools:
    """Find which bodies touched after each frame, [T - 1, O, O]. The diagonal is contact with a wall or fixture.

    Poses and velocities are [T, O, 3], and actions [T - 1, 2].
    """
    count = len(scene.bodies)
    contacts = np.zeros((len(actions), count, count), bool)
    frames = np.flatnonzero(_disturbed(scene, velocities[..., :2], actions))
    if len(frames) == 0:
        return contacts
    solid_bodies = [index for index, body in enumerate(scene.bodies) if body.shape != "roof"]
    pairs = list(combinations_with_replacement(solid_bodies, 2))
    model = _compile_with_sensors(scene, pairs)
    touched = _replay(model, scene, poses[frames], velocities[frames], actions[frames])
    for sensor, (first, second) in enumerate(pairs):
        contacts[frames, first, second] = touched[:, sensor]
        contacts[frames, second, first] = touched[:, sensor]
    return contacts


def _compile_with_sensors(scene: TabletopScene, pairs: list[tuple[int, int]]) -> Any:
    """Compile the scene with a contact sensor per pair of bodies. A body paired with itself senses the world."""
    spec = build_spec(scene)
    for first, second in pairs:
        spec.add_sensor(
            type=mujoco.mjtSensor.mjSENS_CONTACT,
            objtype=mujoco.mjtObj.mjOBJ_GEOM,
            objname=scene.names[first],
            reftype=mujoco.mjtObj.mjOBJ_BODY,
            refname="world" if first == second else scene.names[second],
            intprm=FOUND_ONLY,
        )
    return spec.compile()


def _replay(model: Any, scene: TabletopScene, poses: Floats, velocities: Floats, actions: Floats) -> Bools:
    """Step one frame from each of N states, and return which sensors fired, [N, sensors]."""
    batch = Batch(model, len(poses), nthread=1)
    joints = joint_ids(model, scene)
    has_joint = joints >= 0
    qpos, qvel, ctrl = state_views(batch, "QPOS", "QVEL", "CTRL")
    qpos[:, joints[has_joint]] = poses[:, has_joint]
    qvel[:, joints[has_joint]] = velocities[:, has_joint]
    ctrl[:] = actions
    steps = round(FRAME_DT / model.opt.timestep)
    with quiet_log():
        readings = batch.rollout(steps, record=["sensordata"])["sensordata"]
    return np.asarray(readings.any(axis=1))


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
