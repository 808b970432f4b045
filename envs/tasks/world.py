"""Step an outside scene with its task's own code, with exact snapshots."""

from collections.abc import Sequence

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from wmladder.envs.core.arrays import Floats
from wmladder.envs.tabletop.world import Motion, Snapshot, checked_actions
from wmladder.envs.tasks.scene import OutsideScene
from wmladder.envs.tasks.shared import shared_simulator

NOISE_HOLD = 4  # frames for which a draw of action noise lasts
INSTANT = 1e-6  # s over which velocities are taken


class OutsideWorld:
    """Like `World`. Its runs take turns in the one live task, which ignores any end of an episode."""

    def __init__(self, scene: OutsideScene, seeds: Sequence[int] = (0,)) -> None:
        self.scene, self.seeds, self.frame = scene, tuple(int(seed) for seed in seeds), 0
        self._studio = shared_simulator(scene.rig)
        self._studio.begin(scene)
        self._states = [self._studio.simulator.save()] * len(self.seeds)

    @property
    def poses(self) -> Floats:
        return self._now()[0]

    @property
    def velocities(self) -> Floats:
        return self._now()[1]

    def run(self, actions: ArrayLike) -> Motion:
        scene, simulator, frames = self.scene, self._studio.simulator, []
        plan = checked_actions(actions, scene.action_bounds, len(self.seeds), frames=True)
        self._studio.enter(scene)
        for run, own in enumerate(np.broadcast_to(plan, (len(self.seeds), *plan.shape[-2:]))):
            simulator.load(self._states[run])
            for frame, action in enumerate(own, self.frame):
                reward = simulator.step(self._disturbed(action, self.seeds[run], frame), scene.rig.action_repeat)
                frames.append(self._observe(frame + 1, reward))
            self._states[run] = simulator.save()
        self.frame += plan.shape[-2]
        return Motion(*(np.reshape(x, (len(self.seeds), -1, *x[0].shape)) for x in zip(*frames, strict=True)))

    def snapshot(self, run: int = 0) -> Snapshot:
        return Snapshot(self._states[run], self.frame, self.seeds[run])

    def restore(self, snapshot: Snapshot, *, keep_seeds: bool = False) -> None:
        self._states, self.frame = [snapshot.state] * len(self.seeds), snapshot.frame
        if not keep_seeds:
            self.seeds = (snapshot.seed,) * len(self.seeds)

    def _disturbed(self, action: Floats, seed: int, frame: int) -> Floats:
        if not self.scene.noise or frame < self.scene.noise_from:
            return action
        low, high = self.scene.action_bounds
        draw = np.random.default_rng((seed, (frame - self.scene.noise_from) // NOISE_HOLD)).normal(size=len(action))
        return np.clip(action + self.scene.noise * (high - low) / 2 * draw, low, high).astype(np.float32)

    def _now(self) -> tuple[Floats, Floats]:
        self._studio.enter(self.scene)
        found = []
        for state in self._states:
            self._studio.simulator.load(state)
            found.append(self._observe(self.frame, 0.0))
        poses, velocities = map(np.stack, zip(*found, strict=True))
        return poses, velocities

    def _observe(self, frame: int, reward: float) -> tuple[Floats, Floats]:
        studio, data = self._studio, self._studio.simulator.data
        mujoco.mj_integratePos(studio.model, later := data.qpos.copy(), data.qvel, INSTANT)
        positions = studio.pose(data.qpos)
        state = np.concatenate([(self.scene.screen_edge(frame), reward), data.qpos, data.qvel])
        poses = np.empty((len(positions), 3 + len(state)))
        poses[:, :3], poses[:, 3:] = positions, state
        return poses, (studio.pose(later) - positions) / INSTANT
