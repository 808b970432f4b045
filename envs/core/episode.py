"""An episode while it is being played."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from wmladder.envs.core.arrays import Array, Floats
from wmladder.envs.core.goal import Goal
from wmladder.envs.core.kinds import open_world
from wmladder.envs.core.scene import Scene
from wmladder.envs.core.trajectory import Trajectory
from wmladder.envs.core.world import Snapshot

Observation = dict[str, Array]


class LiveEpisode:
    """A world that goes on from a history, one action at a time.

    Attributes:
        past: The latest C frames.
        actions: The C - 1 actions between them.
    """

    def __init__(self, scene: Scene, steps: int, past: Trajectory, actions: Floats, snapshot: Snapshot) -> None:
        self.scene = scene
        self.steps = steps
        self.past = past
        self.actions = actions
        self.world = open_world(scene)
        self.world.restore(snapshot)
        self._frames: list[Trajectory] = []

    @property
    def steps_taken(self) -> int:
        return len(self._frames)

    @property
    def steps_left(self) -> int:
        return self.steps - self.steps_taken

    @property
    def played(self) -> Trajectory:
        """The frames after each step so far."""
        return Trajectory.concatenate(self._frames)

    def step(self, action: ArrayLike) -> None:
        """Hold an action [A] for one frame."""
        plan = np.asarray(action, np.float32)[None]
        frame = self.world.run(plan)[0]
        self.past = Trajectory.concatenate([self.past[1:], frame])
        self.actions = np.concatenate([self.actions[1:], plan])
        self._frames.append(frame)


class GoalEpisode(LiveEpisode, ABC):
    """A live episode with a goal, and what a policy may observe of it."""

    def __init__(self, scene: Scene, goal: Goal, past: Trajectory, actions: Floats, snapshot: Snapshot) -> None:
        super().__init__(scene, goal.steps, past, actions, snapshot)
        self.goal = goal

    @property
    def cost(self) -> float:
        """Metres from the goal now."""
        return float(self.goal.cost(self.scene, self.past.positions[-1]))

    @abstractmethod
    def observe(self) -> Observation:
        """What the frames show, as numbers. It holds `goal` and `steps_left`."""


Policy = Callable[[LiveEpisode], Floats]  # gives the next action [A]
