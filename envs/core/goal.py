"""A goal to plan for."""

from dataclasses import dataclass

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.envs.core.scene import Scene
from wmladder.envs.core.trajectory import Trajectory

WORST_COST = 1.0  # m at a scale of 1; what a body that cannot be found costs


@dataclass(frozen=True)
class Goal:
    """Have one body within `radius` metres of `position` when the last of `steps` frames ends."""

    body: int
    position: tuple[float, ...]  # along the scene's axes
    radius: float
    steps: int

    def cost(self, scene: Scene, positions: Floats) -> Floats:
        """Metres from the goal, [...], for positions [..., O, 3]."""
        offsets = positions[..., self.body, : len(self.position)] - self.position
        return np.asarray(np.fmin(np.linalg.norm(offsets, axis=-1), WORST_COST * scene.scale))

    def reached(self, scene: Scene, clip: Trajectory) -> Trajectory:
        """A clip with the body moved to the goal, for drawing it."""
        points = clip.positions[..., : scene.axes].copy()
        points[..., self.body, :] = self.position
        return clip.with_positions(scene.lift(points))
