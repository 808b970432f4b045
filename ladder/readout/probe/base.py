"""What every kind of probe offers."""

from abc import ABC, abstractmethod

import numpy as np

from wmladder.envs.core.arrays import Array, Bools, Floats
from wmladder.envs.core.scene import Scene


class Head(ABC):
    """Reads positions from latents. Call `learn` for each scene, `finish` once, and then `read`."""

    name: str  # `grid` or `vector`
    tells_lookalikes_apart = True

    @abstractmethod
    def learn(self, scene: Scene, latents: Array, positions: Floats, shown: Bools) -> None:
        """Take in latents [N, ...], with the bodies' positions [N, O, 3] and which of them show, [N, O]."""

    @abstractmethod
    def finish(self) -> None:
        """Fit to all that was taken in."""

    @abstractmethod
    def read(self, scene: Scene, latents: Array, start: Floats) -> Floats:
        """Positions [N, O, 3] from the latents [N, ...] of one clip, before which the bodies were at `start` [O, 3]."""


def resting_heights(scene: Scene) -> Floats:
    """Each body's z, [O], in a scene that fixes it."""
    return scene.lift(np.zeros((len(scene.bodies), scene.axes)))[:, 2]
