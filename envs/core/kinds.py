"""Kinds of world, and their registry."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, Generic

import numpy as np

from wmladder import envs
from wmladder.envs.core.arrays import Array, Floats
from wmladder.envs.core.codec import Codec, Record, SceneT
from wmladder.envs.core.discovery import import_from_each_folder
from wmladder.envs.core.errors import InputError, unknown
from wmladder.envs.core.renderer import Renderer
from wmladder.envs.core.renderer_cache import RendererCache
from wmladder.envs.core.scene import Scene
from wmladder.envs.core.trajectory import Trajectory
from wmladder.envs.core.world import World


class WorldKind(ABC, Generic[SceneT]):
    """How to step, draw, describe and store one kind of scene."""

    name: str
    codec: Codec[SceneT]
    slow_to_draw = False  # then its renderer's `sight` must not draw, and work is shared out in smaller pieces
    draws_from_positions = True  # if not, baselines and the observer give positions, which are scored undrawn
    has_surfaces = False  # whether its renderer gives masks and depth
    proprio_follows_positions = True  # whether `next_proprio` holds, so that a model's blocks can be chained

    @abstractmethod
    def open_world(self, scene: SceneT, seeds: Sequence[int]) -> World: ...

    @abstractmethod
    def open_renderer(self, scene: SceneT, size: tuple[int, int], backend: str = "") -> Renderer:
        """A new renderer of images of (height, width). A kind that has one renderer ignores `backend`."""

    @abstractmethod
    def caption(self, scene: SceneT) -> str:
        """A sentence that names what is in view. A model may get it, so it says no more than a frame shows."""

    def task(self, scene: SceneT) -> str:
        """A sentence that says what the agent does in a scene, for datasets, if the scene has one. No model gets it."""
        return ""

    def proprio(self, scene: SceneT, clip: Trajectory) -> Floats:
        """What the agent senses of itself, [T, P]: the driven bodies' positions, and then their velocities."""
        positions = clip.positions[:, scene.driven, : scene.axes]
        velocities = clip.velocities[:, scene.driven, : scene.axes]
        return np.hstack([positions.reshape(len(clip), -1), velocities.reshape(len(clip), -1)])

    def next_proprio(self, scene: SceneT, last: Floats, positions: Floats, dt: float) -> Floats:
        """The proprio [K, P] that follows `last` [P], from predicted positions [K, O, 3] that lie `dt` apart."""
        driven = positions[:, scene.driven, : scene.axes].reshape(len(positions), -1)
        places = np.concatenate([last[None, : driven.shape[1]], driven])
        return np.hstack([places[1:], np.diff(places, axis=0) / dt])

    def locate(self, scenes: Sequence[SceneT], qpos: Array, horizon: int) -> Floats:
        """Turn a model's joint positions [B, K, nq] into positions [B, K, O, 3], or refuse them."""
        raise InputError(f"qpos is for outside tasks and MJCF files. On the {self.name}, return positions.")

    def check_positions(self, coordinates: Array) -> None:
        """Refuse a model's coordinates [N] if they cannot be metres."""

    def episode_arrays(self, scene: SceneT, clip: Trajectory, actions: Floats) -> dict[str, Array]:
        """What a training episode holds of the truth beside its poses, by the names of `Episode`'s fields."""
        return {"velocities": clip.velocities, "rewards": clip.rewards[1:]}

    def seed_matters(self, scene: SceneT, clip: Trajectory) -> bool:
        """Whether another seed might have changed a clip that begins at the scene's start."""
        return scene.random

    def deduplicate_seeds(self, scene: SceneT, seeds: Sequence[int]) -> tuple[list[int], Array]:
        """Seeds that give every future that `seeds` give, and the index of the one that stands for each."""
        return list(seeds), np.arange(len(seeds))


_KINDS: dict[str, WorldKind[Any]] = {}


def register_kind(kind: WorldKind[Any]) -> None:
    _KINDS[kind.name] = kind


@cache
def _import_built_in_kinds() -> None:
    import_from_each_folder(envs, "kind")


def all_kinds() -> dict[str, WorldKind[Any]]:
    """The registered kinds by name. A folder of `envs` registers its own in `kind.py`."""
    _import_built_in_kinds()
    return _KINDS


def get_kind(name: str) -> WorldKind[Any]:
    kinds = all_kinds()
    if name not in kinds:
        raise InputError(f"{unknown('kind of world', name, kinds)} Import the module that registers it first.")
    return kinds[name]


def kind_of(scene: Scene) -> WorldKind[Any]:
    return get_kind(scene.kind)


def open_world(scene: Scene, seeds: Sequence[int] = (0,)) -> World:
    return kind_of(scene).open_world(scene, seeds)


def _open_renderer(scene: Scene, size: tuple[int, int]) -> Renderer:
    return kind_of(scene).open_renderer(scene, size)


shared_renderer = RendererCache(_open_renderer)  # for the steps that handle one case, so that it is set up once


def encode_scene(scene: Scene) -> Record:
    return kind_of(scene).codec.encode_scene(scene)


def decode_scene(record: Mapping[str, Any]) -> Scene:
    """Undo `encode_scene`, for a scene of any registered kind."""
    scene: Scene = _kind_of_record(record).codec.decode_scene(record)
    return scene


def _kind_of_record(record: Mapping[str, Any]) -> WorldKind[Any]:
    for kind in all_kinds().values():
        if "kind" not in record and kind.codec.reads_unnamed(record):
            return kind
    return get_kind(record["kind"])
