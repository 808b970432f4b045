"""A task being played: the live world, and what an observer can know of it."""

import math

import numpy as np
from numpy.typing import ArrayLike

from wmladder.envs.arrays import Array, Bools, Floats
from wmladder.envs.render.raycast import RayCaster
from wmladder.envs.scene import Scene
from wmladder.envs.task import WORST_COST, Task
from wmladder.envs.world import Motion, Snapshot, World

SIGHT_SIZE = (64, 64)  # px at which it is decided whether a body shows
Observation = dict[str, Array]


class Episode:
    """Starts from a history, and keeps as many of the latest frames."""

    def __init__(self, scene: Scene, task: Task, past: Motion, actions: Floats, snapshot: Snapshot) -> None:
        self.scene, self.task, self.steps_left = scene, task, task.steps
        self.world = World(scene)
        self.world.restore(snapshot)
        self.past, self.actions = past, actions  # one run of C frames, and the C - 1 actions between them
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

    @property
    def cost(self) -> float:
        return min(math.dist(self.past.poses[0, -1, self.task.body, :2], self.task.goal), WORST_COST)

    def step(self, action: ArrayLike) -> None:
        action = np.asarray(action, np.float32)[None]
        motion = self.world.run(action)
        pairs = ((self.past.poses, motion.poses), (self.past.velocities, motion.velocities))
        self.past = Motion(*(np.concatenate([old[:, 1:], new], axis=1) for old, new in pairs))
        self.actions = np.concatenate([self.actions[1:], action])
        self._seen = np.concatenate([self._seen[1:], self._in_sight(motion.poses[0])])
        self.steps_left -= 1

    def observe(self) -> Observation:
        """What the frames show, as numbers: no velocity, and zeros for a body that is out of sight."""
        return {
            "positions": np.where(self._seen[..., None], self.past.poses[0, :, :, :2], 0).astype(np.float32),
            "visible": self._seen.astype(np.int8),
            "steps_left": np.array([self.steps_left], np.float32),
            **{name: np.array(value, np.float32) for name, value in self._layout.items()},
        }

    def _in_sight(self, poses: Floats) -> Bools:
        return self._eye.film(poses).visible > 0 if self._eye else np.ones(poses.shape[:2], bool)
