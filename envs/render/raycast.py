"""A renderer that needs neither a GPU nor OpenGL."""

import math

import numpy as np

from wmladder.envs.core.arrays import Floats, Vec2
from wmladder.envs.core.renderer import Footage, Renderer, Sight, Surfaces
from wmladder.envs.core.trajectory import Trajectory
from wmladder.envs.render import trace
from wmladder.envs.render.primitives import Primitives
from wmladder.envs.render.stage import EMPTY, LIVE, PIXEL_CENTRE, ROTATED_GRID, Stage, build_stage


class RayCaster(Renderer):
    """Draws primitives with four samples a pixel, one sun with hard shadows, and a sky.

    Use it from one thread at a time.

    Attributes:
        background: The scene without its bodies, uint8 [H, W, 3].
    """

    def __init__(self, primitives: Primitives, size: tuple[int, int]) -> None:
        self._primitives = primitives
        self._size = size
        self.stage = self._static_stage(ROTATED_GRID)
        self.background = np.empty((*size, 3), np.uint8)
        trace.resolve_image(self.stage, self.background)

    def film(self, clip: Trajectory) -> Footage:
        return self._film(self._poses(clip), len(clip))

    def sight(self, clip: Trajectory) -> Sight:
        return self._film(self._poses(clip), 0).sight

    def surfaces(self, clip: Trajectory) -> Surfaces:
        poses = self._poses(clip)
        masks = np.empty((len(poses), *self._size), np.uint8)
        depth = np.empty(masks.shape, np.float32)
        trace.trace_surfaces(self._static_stage(PIXEL_CENTRE), poses, masks, depth)
        return Surfaces(masks, depth)

    def memory(self, size: tuple[int, int], count: int) -> float:
        held = self.stage.depth.nbytes + self.stage.paint.nbytes + self.background.nbytes
        return count * held * math.prod(size) / math.prod(self._size)

    def _film(self, poses: Floats, drawn: int) -> Footage:
        """The sight of poses [T, O, 3], with all of their frames or none."""
        frames = np.empty((drawn, *self._size, 3), np.uint8)
        counts = np.empty(poses.shape, np.int64)
        trace.trace_clip(self.stage, self.background, poses, frames, counts)
        seen = counts[..., trace.SEEN]
        visible = seen / np.maximum(counts[..., trace.OUTLINE], 1)
        hidden = (seen == 0) & (counts[..., trace.SHADED] == 0)
        return Footage(frames, visible, hidden)

    def _static_stage(self, grid: tuple[Vec2, ...]) -> Stage:
        stage = build_stage(self._primitives, self._size, grid)
        trace.trace_static(stage)
        stage.depth[EMPTY] = stage.depth[LIVE]
        stage.paint[EMPTY] = stage.paint[LIVE]
        return stage

    def _poses(self, clip: Trajectory) -> Floats:
        """Each body's (x, y, yaw), [T, O, 3], in the shape that compiled code trusts without checking."""
        bodies = len(self._primitives.bodies)
        if clip.positions.shape[1:] != (bodies, 3):
            raise ValueError(f"Positions must be [T, {bodies}, 3]; got {clip.positions.shape}.")
        poses = np.array(clip.positions, dtype=float, order="C")
        poses[..., 2] = clip.orientations[..., 2]
        return poses
