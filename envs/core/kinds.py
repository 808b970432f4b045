"""What steps and what draws each kind of scene."""

from collections.abc import Sequence
from functools import lru_cache

from wmladder.envs.render import Renderer
from wmladder.envs.render.raycast import ray_caster
from wmladder.envs.tabletop.scene import Scene
from wmladder.envs.tabletop.world import World
from wmladder.envs.tasks.renderer import OutsideRenderer
from wmladder.envs.tasks.scene import OutsideScene
from wmladder.envs.tasks.world import OutsideWorld

AnyWorld = World | OutsideWorld

_outside_renderer = lru_cache(maxsize=6)(OutsideRenderer)


def open_world(scene: Scene, seeds: Sequence[int] = (0,)) -> AnyWorld:
    return OutsideWorld(scene, seeds) if isinstance(scene, OutsideScene) else World(scene, seeds)


def renderer_of(scene: Scene, size: int) -> Renderer:
    """A shared renderer of square frames. The ray caster draws tabletops, and MuJoCo's own renderer all else."""
    return (
        _outside_renderer(scene, (size, size)) if isinstance(scene, OutsideScene) else ray_caster(scene, (size, size))
    )
