"""Draw a workbench on the CPU."""

import math

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.envs.core.renderer import Footage, Renderer, Sight, Surfaces
from wmladder.envs.core.trajectory import Trajectory
from wmladder.envs.render.solids.filming import film, move_parts
from wmladder.envs.render.solids.parts import Part
from wmladder.envs.render.solids.stage import BODY, LIVE, NO_BODY, PART_SHIFT, Lighting, Stage, build_stage, local_poses
from wmladder.envs.render.solids.tracing import trace_static
from wmladder.envs.workbench.furniture import HAND_PARTS, LINK_PARTS, static_parts
from wmladder.envs.workbench.rig import Rig, figure_states, part_poses
from wmladder.envs.workbench.scene import WorkbenchScene

ARM_MASK = 255  # in a mask, the arm but for its fingers


class WorkbenchRenderer(Renderer):
    """Draws with four samples a pixel, and one sun with hard shadows. Use it from one thread at a time."""

    def __init__(self, scene: WorkbenchScene, size: tuple[int, int]) -> None:
        self._scene = scene
        self._size = size
        figures = _figures(scene)
        self._moving = [owned for figure in figures for owned in figure]
        parts = [part for part, _ in self._moving]
        first_parts = np.cumsum([0, *map(len, figures)])
        self.rig = Rig(first_parts, local_poses(parts), np.array([part.size for part in parts], float))
        self.stage = self._static_stage(samples=4)

    def film(self, clip: Trajectory) -> Footage:
        return self._film(clip, len(clip))

    def sight(self, clip: Trajectory) -> Sight:
        return self._film(clip, 0).sight

    def surfaces(self, clip: Trajectory) -> Surfaces:
        stage = self._static_stage(samples=1)
        labels = np.append(stage.parts[:, BODY] + 1, 0).astype(np.uint8)  # the last is for a ray that meets nothing
        moving = labels[stage.optics.static : -1]
        moving[moving == 0] = ARM_MASK
        masks = np.empty((len(clip), *self._size), np.uint8)
        depth = np.empty(masks.shape, np.float32)
        for time, poses in enumerate(self._poses(clip)):
            move_parts(stage, poses)
            masks[time] = labels[stage.paint[LIVE] >> PART_SHIFT]
            depth[time] = stage.depth[LIVE]
        return Surfaces(masks, depth)

    def memory(self, size: tuple[int, int], count: int) -> float:
        held = self.stage.depth.nbytes + self.stage.paint.nbytes + self.stage.outlines.nbytes
        return count * held * math.prod(size) / math.prod(self._size)

    def _film(self, clip: Trajectory, drawn: int) -> Footage:
        """The sight of a clip, with all of its frames or none."""
        frames = np.empty((drawn, *self._size, 3), np.uint8)
        visible = np.empty(clip.positions.shape[:2])
        hidden = np.empty(visible.shape, bool)
        film(self.stage, self._poses(clip), frames, visible, hidden)
        return Footage(frames, visible, hidden)

    def _static_stage(self, samples: int) -> Stage:
        look = self._scene.look
        lighting = Lighting(look.light, look.ambient)
        stage = build_stage(static_parts(self._scene), self._moving, look.camera, lighting, self._size, samples)
        trace_static(stage)
        return stage

    def _poses(self, clip: Trajectory) -> Floats:
        """The moving parts' poses, [T, G, POSE]. The arm is left out with both of its fingers."""
        bodies = len(self._scene.bodies)
        if clip.positions.shape[1:] != (bodies, 3):
            raise ValueError(f"Positions must be [T, {bodies}, 3]; got {clip.positions.shape}.")
        positions = np.array(clip.positions, float, order="C")
        orientations = np.nan_to_num(np.array(clip.orientations, float, order="C"), copy=False)
        poses = part_poses(self.rig, figure_states(positions, orientations))
        poses[:, :2][np.isnan(positions[:, :2, 0])] = np.nan
        return poses


def _figures(scene: WorkbenchScene) -> list[list[tuple[Part, int]]]:
    """Each figure's parts, with the body that each belongs to."""
    left, right, *objects = ([(part, index) for part in body.parts] for index, body in enumerate(scene.bodies))
    return [left + right + [(part, NO_BODY) for part in (*HAND_PARTS, *LINK_PARTS)], *objects]
