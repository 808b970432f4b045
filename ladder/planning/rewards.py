"""Read an outside task's reward from predicted positions, for a model that has no cost of its own.

A regression gives the mean reward over a few frames from the positions at both ends, the actions, and where the
task's targets stand. It learns from simulator states alone, shaken by as much as a readout may be wrong: fitted on
exact ones, it would take the least error for a great reward.
"""

from functools import lru_cache

import numpy as np

from wmladder.envs.core.arrays import Array, Floats
from wmladder.envs.tasks.scene import REWARD, OutsideScene, TaskSpec
from wmladder.envs.tasks.shared import shared_simulator
from wmladder.ladder.core.thresholds import THRESHOLDS
from wmladder.ladder.readout.probe.heads import VectorHead
from wmladder.scenarios.tasks.generators import practice

SPAN = 4  # frames between two that are read, or the nearest that a stride allows
LESSONS = 160  # scenes
SHAKE = 0.5  # along each axis, as a share of the highest floor at which the rung can fail a model
NEAR = (2, 5)  # radii; a reward often starts at some distance from a target


def spacing(stride: int) -> int:
    """A model's steps between two that are read."""
    return max(round(SPAN / stride), 1)


class RewardReader:
    def __init__(self, rig: TaskSpec, span: int) -> None:
        branches = [practice(rig, index) for index in range(LESSONS)]
        scenes = [branch.scene for branch in branches if isinstance(branch.scene, OutsideScene)]
        self._targets = np.ptp([_scenery(scene)[0] for scene in scenes], axis=0).max(axis=-1) > 1e-6
        features, rewards, rng = [], [], np.random.default_rng(0)
        shake = SHAKE * THRESHOLDS.scaled(scenes[0].scale).fine_floor
        for scene, branch in zip(scenes, branches, strict=True):
            ends = np.arange(span, len(branch.poses))
            frames, positions = ends[:, None] - np.arange(span), scene.positions(branch.poses)
            positions += rng.normal(0, shake, positions.shape)
            moves = (positions[ends] - positions[ends - span]) * (ends % 4 > 0)[:, None, None]  # a first span has none
            features.append(self._features(scene, positions[ends], moves, branch.actions[frames - 1].mean(axis=1)))
            rewards.append(branch.poses[frames, 0, REWARD].mean(axis=1))
        self._head, self._range = VectorHead(features[0].shape[1:]), (np.min(rewards), np.max(rewards))
        seen = np.concatenate(features)
        self._known = (seen.min(axis=0), seen.max(axis=0))
        self._head.learn(seen, np.concatenate(rewards)[:, None, None])
        self._head.finish()

    def cost(self, scene: OutsideScene, positions: Floats, plans: Floats, ends: Array) -> Floats:
        """Minus the mean reward of plans [N, K, A], from positions [N, E, O, 3] after `ends` [E] of their frames.

        A span whose parts cannot all be read earns the lowest reward that was ever seen.
        """
        lengths, plans = np.diff(ends, prepend=0), np.pad(plans, ((0, 0), (0, ends[-1]), (0, 0)))
        actions = np.stack(
            [plans[:, end - length : end].mean(axis=1) for end, length in zip(ends, lengths, strict=True)], 1
        )
        moves = np.nan_to_num(np.diff(positions, axis=1, prepend=positions[:, :1]))
        flat = (x.reshape(-1, *x.shape[2:]) for x in (np.nan_to_num(positions), moves, actions))
        features = np.clip(self._features(scene, *flat), *self._known)
        rewards = np.clip(self._head.read(features).reshape(len(plans), -1), *self._range)
        return -np.average(np.where(np.isnan(positions).any(axis=(2, 3)), self._range[0], rewards), 1, lengths)

    def _features(self, scene: OutsideScene, positions: Floats, moves: Floats, actions: Floats) -> Floats:
        targets = _scenery(scene)[1][self._targets]
        gaps = np.linalg.norm(positions[:, :, None] - targets, axis=-1) / scene.bodies[-1].radius
        parts = (positions, moves, actions, actions**2, gaps, *(np.exp(-((gaps / reach) ** 2)) for reach in NEAR))
        return np.hstack([part.reshape(len(positions), -1) for part in parts])


@lru_cache(maxsize=8)
def _scenery(scene: OutsideScene) -> tuple[Floats, Floats]:
    """Where the geoms and sites that belong to no part start: in the world, and as the camera sees them."""
    studio = shared_simulator(scene.rig)
    studio.begin(scene)
    studio.pose(studio.simulator.data.qpos)
    model, view, moving = studio.model, studio.view, [part.body for part in studio.parts]
    owners = model.body_weldid[np.concatenate([model.geom_bodyid, model.site_bodyid])]
    places = np.concatenate([view.geom_xpos, view.site_xpos])[~np.isin(owners, moving)]
    return places, studio.to_camera(places)


reward_reader = lru_cache(maxsize=2)(RewardReader)
