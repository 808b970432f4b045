"""Read a world's reward from predicted positions, for a model that has no cost of its own.

A regression gives the mean reward over a few frames from the positions at both ends, the actions, and where the
world's targets stand. It learns from simulator states alone, shaken by as much as a readout may be wrong: fitted on
exact ones, it would take the least error for a great reward.
"""

from functools import lru_cache
from typing import Any

import numpy as np

from wmladder.envs.core.arrays import Array, Floats
from wmladder.envs.core.scene import Scene
from wmladder.ladder.core.thresholds import THRESHOLDS
from wmladder.ladder.readout.probe.regression import Ridge
from wmladder.scenarios.core.case import Branch
from wmladder.scenarios.core.family import Family

SPAN = 4  # frames between two that are read, or the nearest that a stride allows
PRACTICE_SCENES = 160
SHAKE = 0.5  # along each axis, as a share of the highest floor at which the rung can fail a model
NEAR = (2, 5)  # radii; a reward often starts at some distance from a target
MOVED = 1e-6  # m; scenery that stands this differently between scenes is a target
FIRST_SPANS = 4  # one practice span in this many is shown without its movement, as a plan's first span is


class RewardReader:
    """The regression for one world, and for spans of a given number of frames."""

    def __init__(self, family: Family[Any], span: int) -> None:
        self._family = family
        branches = [family.practice(index) for index in range(PRACTICE_SCENES)]
        places = [_scenery(family, branch.scene)[0] for branch in branches]
        self._is_target = np.ptp(places, axis=0).max(axis=-1) > MOVED
        rng = np.random.default_rng(0)
        examples = [self._examples(branch, span, rng) for branch in branches]
        features = np.concatenate([features for features, _ in examples])
        rewards = np.concatenate([rewards for _, rewards in examples])
        self._feature_range = (features.min(axis=0), features.max(axis=0))
        self._lowest = rewards.min()
        self._highest = rewards.max()
        self._head = Ridge(features.shape[1:])
        self._head.learn(features, rewards[:, None, None])
        self._head.finish()

    def cost(self, scene: Scene, positions: Floats, plans: Floats, ends: Array) -> Floats:
        """Minus the mean reward of plans [N, K, A], from positions [N, E, O, 3] after `ends` [E] of their frames.

        A span whose bodies cannot all be read earns the lowest reward that was ever seen.
        """
        lengths = np.diff(ends, prepend=0)
        plans = scene.action_space.padded(plans, ends[-1])
        spans = [plans[:, end - length : end] for end, length in zip(ends, lengths, strict=True)]
        actions = np.stack([span.mean(axis=1) for span in spans], axis=1)
        moves = np.nan_to_num(np.diff(positions, axis=1, prepend=positions[:, :1]))
        flat = [values.reshape(-1, *values.shape[2:]) for values in (np.nan_to_num(positions), moves, actions)]
        features = np.clip(self._features(scene, *flat), *self._feature_range)
        rewards = np.clip(self._head.read(features).reshape(len(plans), -1), self._lowest, self._highest)
        unread = np.isnan(positions).any(axis=(2, 3))
        return -np.average(np.where(unread, self._lowest, rewards), axis=1, weights=lengths)

    def _examples(self, branch: Branch, span: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """The features [N, F] and the mean reward [N] of each span of a practice scene."""
        clip = branch.clip
        shake = SHAKE * THRESHOLDS.scaled(branch.scene.scale).fine_floor
        positions = clip.positions + rng.normal(0, shake, clip.positions.shape)
        ends = np.arange(span, len(clip))
        frames = ends[:, None] - np.arange(span)
        moves = positions[ends] - positions[ends - span]
        moves[ends % FIRST_SPANS == 0] = 0
        actions = branch.actions[frames - 1].mean(axis=1)
        return self._features(branch.scene, positions[ends], moves, actions), clip.rewards[frames].mean(axis=1)

    def _features(self, scene: Scene, positions: Floats, moves: Floats, actions: Floats) -> Floats:
        """[N, F], from N spans' last positions and movements [N, O, 3], and mean actions [N, A]."""
        targets = _scenery(self._family, scene)[1][self._is_target]
        gaps = np.linalg.norm(positions[:, :, None] - targets, axis=-1) / scene.bodies[-1].radius
        nearness = [np.exp(-((gaps / reach) ** 2)) for reach in NEAR]
        parts = (positions, moves, actions, actions**2, gaps, *nearness)
        return np.hstack([part.reshape(len(positions), -1) for part in parts])


@lru_cache(maxsize=8)
def _scenery(family: Family[Any], scene: Scene) -> tuple[Floats, Floats]:
    return family.scenery(scene)


reward_reader = lru_cache(maxsize=2)(RewardReader)
