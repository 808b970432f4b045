"""A task being played: the live world, and what an observer can know of it."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from wmladder.envs.core.arrays import Array, Bools, Floats
from wmladder.envs.core.goal import Task
from wmladder.envs.core.kinds import open_world
from wmladder.envs.render.raycast import RayCaster
from wmladder.envs.tabletop.scene import Scene
from wmladder.envs.tabletop.world import Motion, Snapshot
from wmladder.envs.tasks.scene import REWARD

SIGHT_SIZE = (64, 64)  # px at which it is decided whether a body shows
Observation = dict[str, Array]


class Episode(ABC):
    """Starts from a history, and keeps as many of the latest frames."""

    def __init__(self, scene: Scene, steps: int, past: Motion, actions: Floats, snapshot: Snapshot) -> None:
        self.scene, self.steps, self.steps_left = scene, steps, steps
        self.world = open_world(scene)
        self.world.restore(snapshot)
        self.past, self.actions = past, actions  # one run of C frames, and the C - 1 actions between them
        self.poses: list[Floats] = []  # after each step

    @abstractmethod
    def costs(self, poses: Floats) -> Floats:
        """Of paths [..., K, O, P] that end with the episode."""

    @property
    def cost(self) -> float:
        return float(self.costs(np.array(self.poses) if self.poses else self.past.poses[0, -1:]))

    def step(self, action: ArrayLike) -> None:
        action = np.asarray(action, np.float32)[None]
        motion = self.world.run(action)
        pairs = ((self.past.poses, motion.poses), (self.past.velocities, motion.velocities))
        self.past = Motion(*(np.concatenate([old[:, 1:], new], axis=1) for old, new in pairs))
        self.actions = np.concatenate([self.actions[1:], action])
        self.poses.append(motion.poses[0, 0])
        self.steps_left -= 1

    def observe(self) -> Observation:
        return {"steps_left": np.array([self.steps_left], np.float32)}


class RewardEpisode(Episode):
    """Of an outside task. Its cost is minus the mean reward of a frame."""

    def costs(self, poses: Floats) -> Floats:
        return np.asarray(-poses[..., 0, REWARD].mean(axis=-1))


class GoalEpisode(Episode):
    def __init__(self, scene: Scene, task: Task, past: Motion, actions: Floats, snapshot: Snapshot) -> None:
        super().__init__(scene, task.steps, past, actions, snapshot)
        self.task = task
        # It keeps a ray caster of its own: a vector of environments would overrun the shared ones.
        roofed = any(not fixture.solid and fixture.center[2] > fixture.size[2] for fixture in scene.fixtures)
        self._eye = RayCaster(scene, SIGHT_SIZE) if roofed else None
        self._seen = self._in_sight(past.poses[0])
        layout = [(*fixture.center[:2], *fixture.size[:2], fixture.yaw) for fixture in scene.fixtures]
        self._layout = {
            "goal": task.goal,
            "radii": [body.radius for body in scene.bodies],
            "fixtures": layout,
        }

    def costs(self, poses: Floats) -> Floats:
        return self.task.cost(poses[..., -1, :, :])

    def step(self, action: ArrayLike) -> None:
        super().step(action)
        self._seen = np.concatenate([self._seen[1:], self._in_sight(self.past.poses[0, -1:])])

    def observe(self) -> Observation:
        """What the frames show, as numbers: no velocity, and zeros for a body that is out of sight."""
        return {
            "positions": np.where(self._seen[..., None], self.past.poses[0, :, :, :2], 0).astype(np.float32),
            "visible": self._seen.astype(np.int8),
            **super().observe(),
            **{name: np.array(value, np.float32) for name, value in self._layout.items()},
        }

    def _in_sight(self, poses: Floats) -> Bools:
        return self._eye.film(poses).visible > 0 if self._eye else np.ones(poses.shape[:2], bool)
