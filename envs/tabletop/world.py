"""Step a tabletop in MuJoCo."""

from collections.abc import Callable, Sequence

import mujoco
import numpy as np
from mujoco.batch import Batch
from numpy.typing import ArrayLike

from wmladder.envs.core.arrays import Floats
from wmladder.envs.core.batches import require_no_warning, state_views
from wmladder.envs.core.mujoco_log import quiet_log
from wmladder.envs.core.mujoco_timers import untimed
from wmladder.envs.core.trajectory import Trajectory
from wmladder.envs.core.world import World
from wmladder.envs.tabletop.physics import compile_scene, joint_ids
from wmladder.envs.tabletop.planar import from_planar
from wmladder.envs.tabletop.recent_steps import MOST_FRAMES, Stretch, remember
from wmladder.envs.tabletop.scene import ACTIONS, FRAME_DT, TabletopScene
from wmladder.envs.tabletop.zones import zone_forces

MOTION = int(mujoco.mjtState.mjSTATE_QPOS) | int(mujoco.mjtState.mjSTATE_QVEL)


class TabletopWorld(World):
    """Its state is MuJoCo's mjSTATE_INTEGRATION, which includes the solver's warm start.

    A world of one run and no zones records every step, for `recent_steps.py`.
    """

    def __init__(self, scene: TabletopScene, seeds: Sequence[int] = (0,)) -> None:
        super().__init__(seeds)
        self.scene = scene
        model = compile_scene(scene)
        self._substeps = round(FRAME_DT / model.opt.timestep)
        self._batch = Batch(model, len(self.seeds), nthread=1)
        views = state_views(self._batch, "QPOS", "QVEL", "CTRL", "QFRC_APPLIED")
        self._qpos, self._qvel, self._ctrl, self._force = views
        self._records = len(self.seeds) == 1 and not scene.zones
        self._joints = joint_ids(model, scene)
        self._has_joint = self._joints >= 0
        poses = np.array([(*body.position, body.yaw) for body in scene.bodies])
        rates = np.array([(*body.velocity, body.spin) for body in scene.bodies])
        self.place(poses, rates)

    @property
    def poses(self) -> Floats:
        """Each body's (x, y, yaw) now, [R, O, 3]."""
        return self._by_body(self._qpos)

    @property
    def rates(self) -> Floats:
        """Each body's (vx, vy, spin) now, [R, O, 3]."""
        return self._by_body(self._qvel)

    def place(self, poses: Floats, rates: Floats) -> None:
        """Give the bodies poses and rates, each [O, 3] or [R, O, 3]."""
        joints = self._joints[self._has_joint]
        self._qpos[:, joints] = poses[..., self._has_joint]
        self._qvel[:, joints] = rates[..., self._has_joint]

    def now(self) -> Trajectory:
        return from_planar(self.scene, self.poses[:, None], self.rates[:, None])

    def step(self, action: ArrayLike) -> None:
        """Hold an action, [2] or [R, 2], for one frame, and record nothing."""
        with quiet_log(), untimed():
            self._advance(ACTIONS.checked(action, len(self.seeds), frames=False))
        require_no_warning(self._batch, self.frame)

    def run(self, actions: ArrayLike) -> Trajectory:
        plan = ACTIONS.checked(actions, len(self.seeds), frames=True)
        frames = plan.shape[-2]
        if self._records and 0 < frames <= MOST_FRAMES:
            return self._run_recorded(plan)[None]
        qpos = np.empty((len(self.seeds), frames, self._qpos.shape[1]))
        qvel = np.empty_like(qpos)
        with quiet_log(), untimed():
            for frame in range(frames):
                self._advance(plan[..., frame, :])
                qpos[:, frame] = self._qpos
                qvel[:, frame] = self._qvel
        require_no_warning(self._batch, self.frame)
        return from_planar(self.scene, self._by_body(qpos), self._by_body(qvel))

    def follow(self, policy: Callable[[Floats], Floats], frames: int) -> tuple[Floats, Trajectory]:
        """Let a policy act on the bodies' places [O, 2], in a world of one run and no zones.

        Returns its actions [K, 2], and the frames that follow, [K].
        """
        assert self._records
        actions = np.empty((frames, ACTIONS.size), np.float32)
        motion = self._begin_motion(frames)
        by_frame = motion[1:].reshape(frames, 1, self._substeps, -1)
        qpos = self._qpos[0]
        sliders = self._joints[:, :2].copy()
        with quiet_log(), untimed():
            for frame in range(frames):
                actions[frame] = policy(qpos[sliders])
                self._ctrl[:] = actions[frame]
                self._batch.rollout(self._substeps, record=[MOTION], out={MOTION: by_frame[frame]})
        return ACTIONS.checked(actions, 1, frames=True), self._end_motion(motion)

    def save_state(self, run: int) -> Floats:
        return np.array(self._batch.state[run])

    def load_state(self, state: Floats) -> None:
        self._batch.state[:] = state
        self._batch.warning[:] = 0

    def _run_recorded(self, plan: Floats) -> Trajectory:
        """Take all steps of the one run in one call."""
        motion = self._begin_motion(plan.shape[-2])
        controls = plan.repeat(self._substeps, axis=-2)
        with quiet_log(), untimed():
            self._batch.rollout(len(motion) - 1, controls, record=[MOTION], out={MOTION: motion[None, 1:]})
        return self._end_motion(motion)

    def _begin_motion(self, frames: int) -> Floats:
        """An array for the one run's qpos and qvel, now and after each step: [1 + steps, 2 * joints]."""
        motion = np.empty((1 + frames * self._substeps, 2 * self._qpos.shape[1]))
        motion[0] = np.concatenate([self._qpos[0], self._qvel[0]])
        return motion

    def _end_motion(self, motion: Floats) -> Trajectory:
        """Remember the steps that were recorded, and return the frames [K] among them."""
        frames = (len(motion) - 1) // self._substeps
        first_frame = self.frame
        self.frame += frames
        require_no_warning(self._batch, self.frame)
        joints = self._qpos.shape[1]
        poses = self._by_body(motion[:: self._substeps, :joints])
        rates = self._by_body(motion[:: self._substeps, joints:])
        remember(Stretch(self.scene, first_frame, poses, motion[:-1, :joints].reshape(frames, -1, joints)))
        return from_planar(self.scene, poses[1:], rates[1:])

    def _by_body(self, values: Floats) -> Floats:
        """Arrange joint values [..., joints] as [..., O, 3], with zero for a round body's yaw."""
        return np.ascontiguousarray(values[..., self._joints] * self._has_joint)

    def _advance(self, action: Floats) -> None:
        self._ctrl[:] = action
        if self.scene.zones:
            sliders = self._joints[:, :2]
            self._force[:, sliders] = zone_forces(self.scene, self.seeds, self.frame, self._qpos[:, sliders])
        self._batch.step(nstep=self._substeps)
        self.frame += 1
