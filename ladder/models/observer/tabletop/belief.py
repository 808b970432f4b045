"""What the observer believes of the last frame of the context, and futures that follow from that."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wmladder.envs.core.arrays import Array, Bools, Floats
from wmladder.envs.core.trajectory import Trajectory
from wmladder.envs.tabletop.scene import TabletopScene
from wmladder.envs.tabletop.world import TabletopWorld
from wmladder.scenarios.core.seeds import derive

POSE, RATE = slice(0, 3), slice(3, 6)  # of a body's state (x, y, yaw, vx, vy, spin)


class Parameter(NamedTuple):
    """A body's mass or friction, which is estimated as the log of a factor on its usual value."""

    body: str
    field: str
    spread: float  # standard deviation of that log, where the value is not the usual one


def with_parameters(scene: TabletopScene, parameters: Sequence[Parameter], logs: Floats) -> TabletopScene:
    """The scene with each parameter multiplied by e to the power of its log."""
    for parameter, log in zip(parameters, logs.tolist(), strict=True):
        usual = getattr(scene.bodies[scene.index(parameter.body)], parameter.field)
        scene = scene.with_body(parameter.body, **{parameter.field: usual * math.exp(log)})
    return scene


@dataclass(frozen=True)
class Belief:
    """A Gaussian over the bodies' states, flat, followed by the logs of the parameters."""

    scene: TabletopScene  # static, with the usual physics
    parameters: tuple[Parameter, ...]
    mean: Floats  # [6 O + P]
    root: Floats  # [6 O + P, 6 O + P]; times its transpose, the covariance
    seen: Bools  # [O]; a body that the context never shows is left out of every future

    def futures(self, actions: Floats, seeds: Array) -> Trajectory:
        """A future [S, K] for each seed, under actions [S, K, 2]. Each depends on its own seed and actions alone."""
        draws = np.array([np.random.default_rng(seed).standard_normal(len(self.mean)) for seed in seeds])
        samples = self.mean + draws @ self.root.T
        size = 6 * len(self.scene.bodies)
        states = samples[:, :size].reshape(len(seeds), -1, 6)
        distinct, which = np.unique(samples[:, size:], axis=0, return_inverse=True)

        parts = []
        for index, logs in enumerate(distinct):
            rows = np.flatnonzero(which == index)
            scene = with_parameters(self.scene, self.parameters, logs)
            world = TabletopWorld(scene, [derive("observer", seed) for seed in seeds[rows]])
            world.place(states[rows, :, POSE], states[rows, :, RATE])
            parts.append(world.run(actions[rows]))
        order = np.argsort(np.argsort(which, kind="stable"))
        return Trajectory.concatenate(parts)[order].without(~self.seen)
