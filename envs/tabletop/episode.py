"""A tabletop episode with a goal, and what a policy may observe of it."""

import numpy as np
from numpy.typing import ArrayLike

from wmladder.envs.core.arrays import Bools, Floats
from wmladder.envs.core.episode import GoalEpisode, Observation
from wmladder.envs.core.goal import Goal
from wmladder.envs.core.kinds import kind_of
from wmladder.envs.core.trajectory import Trajectory
from wmladder.envs.core.world import Snapshot
from wmladder.envs.tabletop.scene import TabletopScene

SIGHT_SIZE = (64, 64)  # px at which it is decided whether a body shows


class TabletopEpisode(GoalEpisode):
    """A live episode that keeps track of which bodies show."""

    def __init__(self, scene: TabletopScene, goal: Goal, past: Trajectory, actions: Floats, snapshot: Snapshot) -> None:
        super().__init__(scene, goal, past, actions, snapshot)
        self._layout = [(*fixture.center[:2], *fixture.size[:2], fixture.yaw) for fixture in scene.fixtures]
        # The renderer is its own: a vector of environments would overrun the shared ones.
        roofed = any(not fixture.solid and fixture.center[2] > fixture.size[2] for fixture in scene.fixtures)
        self._renderer = kind_of(scene).open_renderer(scene, SIGHT_SIZE) if roofed else None
        self._seen = self._in_sight(past)

    def step(self, action: ArrayLike) -> None:
        super().step(action)
        self._seen = np.concatenate([self._seen[1:], self._in_sight(self.past[-1:])])

    def observe(self) -> Observation:
        """What the frames show, as numbers: no velocity, and zeros for a body that is out of sight."""
        return {
            "positions": np.where(self._seen[..., None], self.past.positions[..., :2], 0).astype(np.float32),
            "visible": self._seen.astype(np.int8),
            "steps_left": np.array([self.steps_left], np.float32),
            "goal": np.array(self.goal.position, np.float32),
            "radii": self.scene.radii.astype(np.float32),
            "fixtures": np.array(self._layout, np.float32),
        }

    def _in_sight(self, clip: Trajectory) -> Bools:
        """Whether any of each body shows, [T, O]."""
        if self._renderer is None:
            return np.ones(clip.positions.shape[:2], bool)
        return self._renderer.sight(clip).visible > 0
