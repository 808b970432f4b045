"""The default renderer, which needs neither a GPU nor OpenGL."""

from functools import lru_cache

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.envs.core.renderer import Footage, Renderer, Surfaces
from wmladder.envs.render import trace
from wmladder.envs.render.stage import EMPTY, LIVE, PIXEL_CENTRE, ROTATED_GRID, Stage, build_stage
from wmladder.envs.tabletop.scene import Scene, Vec2


class RayCaster(Renderer):
    """Four samples a pixel, one sun with hard shadows, and a sky. Use it from one thread at a time."""

    def __init__(self, scene: Scene, size: tuple[int, int]) -> None:
        self.scene, self.size = scene, size
        self.stage = self._static_stage(ROTATED_GRID)
        self.background = np.empty((*size, 3), np.uint8)  # the scene without its bodies
        trace.resolve_image(self.stage, self.background)

    def film(self, poses: Floats) -> Footage:
        poses = self._checked(poses)
        frames = np.empty((len(poses), *self.size, 3), np.uint8)
        counts = np.empty(poses.shape, np.int64)
        trace.trace_clip(self.stage, self.background, poses, frames, counts)
        seen = counts[..., trace.SEEN]
        visible = seen / np.maximum(counts[..., trace.OUTLINE], 1)
        return Footage(frames, visible, (seen == 0) & (counts[..., trace.SHADED] == 0))

    def surfaces(self, poses: Floats) -> Surfaces:
        poses = self._checked(poses)
        shape = (len(poses), *self.size)
        masks, depth = np.empty(shape, np.uint8), np.empty(shape, np.float32)
        trace.trace_surfaces(self._static_stage(PIXEL_CENTRE), poses, masks, depth)
        return Surfaces(masks, depth)

    def _static_stage(self, grid: tuple[Vec2, ...]) -> Stage:
        stage = build_stage(self.scene, self.size, grid)
        trace.trace_static(stage)
        stage.depth[EMPTY], stage.paint[EMPTY] = stage.depth[LIVE], stage.paint[LIVE]
        return stage

    def _checked(self, poses: Floats) -> Floats:
        # Compiled code does not check its indices.
        if poses.shape[1:] != (len(self.scene.bodies), 3):
            raise ValueError(f"Poses must be [T, {len(self.scene.bodies)}, 3]; got {poses.shape}.")
        return np.array(poses, dtype=float, order="C")


@lru_cache(maxsize=6)
def ray_caster(scene: Scene, size: tuple[int, int]) -> RayCaster:
    """A shared ray caster, so that the steps that handle one case trace its static geoms once."""
    return RayCaster(scene, size)
