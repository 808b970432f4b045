"""What the observer needs in one kind of world, and the registry of those."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cache
from typing import Any, Generic, Protocol

from wmladder.envs.core.arrays import Array, Floats
from wmladder.envs.core.codec import SceneT
from wmladder.envs.core.discovery import import_from_each_folder
from wmladder.envs.core.trajectory import Trajectory
from wmladder.ladder.models import observer
from wmladder.ladder.readout.filmed import FilmedCase


class Belief(Protocol):
    """What the observer makes of one context."""

    def futures(self, actions: Floats, seeds: Array) -> Trajectory:
        """A future [S, K] for each seed, under actions [S, K, A]. Each depends on its own seed and actions alone."""


class Estimator(ABC, Generic[SceneT]):
    """Estimates the state of one kind of scene from a query."""

    kind: str

    @abstractmethod
    def static_scene(self, scene: SceneT) -> SceneT:
        """The scene without its state, and with the usual value of all that does not show."""

    @abstractmethod
    def estimate(self, scene: SceneT, filmed: FilmedCase, fields: Mapping[str, Array], actions: Floats) -> Belief:
        """The belief about a static scene, from a query's fields and its actions [C - 1, stride, A].

        Of `filmed` it uses only sizes, readout and renderer.
        """


_ESTIMATORS: dict[str, Estimator[Any]] = {}


def register_estimator(estimator: Estimator[Any]) -> None:
    _ESTIMATORS[estimator.kind] = estimator


@cache
def all_estimators() -> dict[str, Estimator[Any]]:
    """The estimators by their kind of world. A folder of `observer` registers its own in `estimator.py`."""
    import_from_each_folder(observer, "estimator")
    return _ESTIMATORS
