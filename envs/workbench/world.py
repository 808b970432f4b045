"""Step a workbench in MuJoCo."""

from collections.abc import Sequence

import numpy as np
from mujoco.batch import Batch
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from wmladder.envs.core.arrays import Floats
from wmladder.envs.core.batches import require_no_warning, state_views
from wmladder.envs.core.mujoco_log import quiet_log
from wmladder.envs.core.mujoco_timers import untimed
from wmladder.envs.core.trajectory import Trajectory
from wmladder.envs.core.world import World
from wmladder.envs.workbench import arm
from wmladder.envs.workbench.dimensions import ACTIONS, FRAME_DT
from wmladder.envs.workbench.patches import jolts
from wmladder.envs.workbench.physics import compile_scene, quaternion
from wmladder.envs.workbench.scene import Hand, Solid, WorkbenchScene

GRAIN = 1e-9  # m or rad, to which poses are rounded, so that a body at rest is drawn and read only once


class WorkbenchWorld(World):
    """Its state is MuJoCo's mjSTATE_INTEGRATION, which includes the servos' targets and the solver's warm start."""

    def __init__(self, scene: WorkbenchScene, seeds: Sequence[int] = (0,)) -> None:
        super().__init__(seeds)
        self.scene = scene
        model = compile_scene(scene)
        self._substeps = round(FRAME_DT / model.opt.timestep)
        self._batch = Batch(model, len(self.seeds), nthread=1)
        views = state_views(self._batch, "QPOS", "QVEL", "ACT", "CTRL", "QFRC_APPLIED")
        self._qpos, self._qvel, self._targets, self._ctrl, self._force = views
        self._first_qpos = model.jnt_qposadr[arm.JOINTS :].tolist()  # of each object
        self._first_qvel = model.jnt_dofadr[arm.JOINTS :].tolist()
        self.place_hand(scene.hand)
        for index, body in enumerate(scene.bodies[2:], 2):
            self.place_body(index, body)

    def place_hand(self, hand: Hand, run: int | slice = slice(None)) -> None:
        """Put the arm at rest, in every run or in some."""
        x, y, z = map(float, hand.tip)
        self._qpos[run, : arm.JOINTS] = arm.joints_for((x, y, z), float(hand.yaw), float(hand.opening))
        self._qvel[run, : arm.JOINTS] = 0
        self._targets[run] = (x, y, z, hand.yaw)

    def place_body(self, index: int, body: Solid, run: int | slice = slice(None)) -> None:
        """Give one of the scene's objects the pose and the motion of another description. A flap stays as it hangs."""
        if body.hinged:
            return
        first = self._first_qpos[index - 2]
        self._qpos[run, first : first + 7] = (*body.position, *quaternion(body.turn))
        own_spin = Rotation.from_rotvec(body.turn).apply(body.spin, inverse=True) if any(body.spin) else body.spin
        first = self._first_qvel[index - 2]
        self._qvel[run, first : first + 6] = (*body.velocity, *own_spin)

    def now(self) -> Trajectory:
        return self._trajectory(self._qpos[:, None].copy(), self._qvel[:, None].copy())

    def run(self, actions: ArrayLike) -> Trajectory:
        plan = ACTIONS.checked(actions, len(self.seeds), frames=True)
        runs = len(self.seeds)
        frames = plan.shape[-2]
        by_frame = np.array(np.broadcast_to(plan, (runs, frames, ACTIONS.size)).swapaxes(0, 1), float, order="C")
        qpos = np.empty((runs, frames, self._qpos.shape[1]))
        qvel = np.empty((runs, frames, self._qvel.shape[1]))
        is_random = self.scene.random
        with quiet_log(), untimed():
            for frame in range(frames):
                arm.steer(self._qpos, self._targets, by_frame[frame], self._ctrl)
                if is_random:
                    self._jolt()
                self._batch.step(nstep=self._substeps)
                self.frame += 1
                qpos[:, frame] = self._qpos
                qvel[:, frame] = self._qvel
        require_no_warning(self._batch, self.frame)
        return self._trajectory(qpos, qvel)

    def save_state(self, run: int) -> Floats:
        return np.array(self._batch.state[run])

    def load_state(self, state: Floats) -> None:
        self._batch.state[:] = state
        self._batch.warning[:] = 0

    def _jolt(self) -> None:
        free = np.array([not body.hinged for body in self.scene.bodies[2:]])
        positions = np.full((len(self.seeds), len(free), 3), np.nan)
        positions[:, free] = self._qpos[:, np.array(self._first_qpos)[free, None] + np.arange(3)]
        forces = jolts(self.scene, self.seeds, self.frame, positions)
        self._force[:, np.array(self._first_qvel)[free, None] + np.arange(3)] = forces[:, free]

    def _trajectory(self, qpos: Floats, qvel: Floats) -> Trajectory:
        """From joint positions and velocities [R, K, N]."""
        shape = (*qpos.shape[:2], len(self.scene.bodies), 3)
        qpos = qpos.reshape(-1, qpos.shape[2])
        qvel = qvel.reshape(-1, qvel.shape[2])
        positions = np.empty((len(qpos), *shape[2:]))
        velocities = np.empty_like(positions)
        quaternions = np.empty((len(qpos), shape[2], 4))
        positions[:, :2], velocities[:, :2], hand = arm.fingers(qpos, qvel)
        quaternions[:, :2] = _hand_quaternions(hand)[:, None]
        for index, (first, rate) in enumerate(zip(self._first_qpos, self._first_qvel, strict=True), 2):
            body = self.scene.bodies[index]
            if body.hinged:
                positions[:, index], turned, slopes = swung(body, qpos[:, first])
                quaternions[:, index] = turned.as_quat(scalar_first=True)
                velocities[:, index] = slopes * qvel[:, rate, None]
            else:
                positions[:, index] = qpos[:, first : first + 3]
                quaternions[:, index] = qpos[:, first + 3 : first + 7]
                velocities[:, index] = qvel[:, rate : rate + 3]
        return Trajectory.of(
            self.scene.camera,
            _rounded(positions).reshape(shape),
            velocities.reshape(shape),
            orientations=_rounded(_rotation_vectors(quaternions)).reshape(shape),
        )


def swung(flap: Solid, angles: Floats) -> tuple[Floats, Rotation, Floats]:
    """A flap's positions [N, 3] and rotations at angles [N], and its velocities for each rad/s."""
    hanging = Rotation.from_rotvec(flap.turn)
    turned = hanging * Rotation.from_rotvec(angles[:, None] * (1, 0, 0))
    to_hinge = (0, 0, flap.size[2])
    positions = flap.position + hanging.apply(to_hinge) - turned.apply(to_hinge)
    return positions, turned, turned.apply((0, flap.size[2], 0))


def _hand_quaternions(rotations: Floats) -> Floats:
    """Unscaled quaternions [N, 4] of matrices [N, 3, 3] that turn by well under a half turn, as the hand's do."""
    skew = rotations[:, [2, 0, 1], [1, 2, 0]] - rotations[:, [1, 2, 0], [2, 0, 1]]
    return np.column_stack([1 + np.trace(rotations, axis1=1, axis2=2), skew])


def _rotation_vectors(quaternions: Floats) -> Floats:
    """[..., 3] from (w, x, y, z) of any length. SciPy's would cost as much as a frame of physics."""
    w = quaternions[..., :1]
    vectors = quaternions[..., 1:] * np.copysign(1, w)
    sines = np.sqrt((vectors**2).sum(axis=-1, keepdims=True))
    return np.asarray(vectors * 2 * np.arctan2(sines, np.abs(w)) / np.maximum(sines, 1e-300))


def _rounded(values: Floats) -> Floats:
    return np.asarray(np.round(values / GRAIN) * GRAIN)
