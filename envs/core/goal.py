"""A goal to plan for."""

from dataclasses import dataclass, replace
from typing import Self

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


@dataclass(frozen=True)
class CarefulGoal(Goal):
    """Reach the goal, and leave another body where it is.

    What that moves beyond `slack` metres is added to the cost, and so is up to a radius, so that twice the slack fails.
    """

    spared: int
    spared_position: tuple[float, ...]
    slack: float

    def cost(self, scene: Scene, positions: Floats) -> Floats:
        moved = np.linalg.norm(positions[..., self.spared, :] - self.spared_position, axis=-1)
        penalty = self.radius * np.clip(moved / self.slack - 1, 0, 1) + np.maximum(moved - self.slack, 0)
        return np.asarray(np.fmin(super().cost(scene, positions) + penalty, WORST_COST * scene.scale))


@dataclass(frozen=True)
class SceneGoal(Goal):
    """Make the whole scene as it is in some frame. `body` matters most, and the task says what is near."""

    places: tuple[float, ...]  # the frame's positions, flat
    state: tuple[float, ...]

    @classmethod
    def of(cls, frame: Trajectory, body: int, steps: int) -> Self:
        position = tuple(frame.positions[body].tolist())
        return cls(body, position, 0.0, steps, tuple(frame.positions.ravel().tolist()), tuple(frame.state.tolist()))

    @property
    def positions(self) -> Floats:
        """[O, 3]"""
        return np.reshape(self.places, (-1, 3))

    def cost(self, scene: Scene, positions: Floats) -> Floats:
        """The bodies' mean distance from their places."""
        distances = np.linalg.norm(positions - self.positions, axis=-1)
        return np.asarray(np.fmin(distances, WORST_COST * scene.scale).mean(axis=-1))

    def reached(self, scene: Scene, clip: Trajectory) -> Trajectory:
        positions = np.broadcast_to(self.positions, clip.positions.shape)
        return replace(clip, positions=positions, state=np.broadcast_to(self.state, clip.state.shape))
