"""A goal to plan for."""

from dataclasses import dataclass

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.envs.tabletop.scene import TABLE_HALF, Vec2

WORST_COST = 2 * TABLE_HALF  # m; what a body that cannot be found costs


@dataclass(frozen=True)
class Task:
    """Have one body within `radius` of `goal` when the last step ends."""

    body: int
    goal: Vec2
    radius: float
    steps: int

    def cost(self, positions: Floats) -> Floats:
        """Metres from the goal, for positions or poses [..., O, 3]."""
        return np.asarray(np.fmin(np.linalg.norm(positions[..., self.body, :2] - self.goal, axis=-1), WORST_COST))

    def solved(self, poses: Floats) -> Floats:
        """The poses [O, 3] with the body moved to the goal, for drawing it."""
        moved = poses.copy()
        moved[self.body, :2] = self.goal
        return moved
