"""A tabletop through MuJoCo's own renderer, as a check on the ray caster."""

import mujoco
import numpy as np

from wmladder.envs.core.arrays import Array, Floats, Frames
from wmladder.envs.core.renderer import Footage, Renderer, Surfaces
from wmladder.envs.core.trajectory import Trajectory
from wmladder.envs.render.opengl import OpenGLRenderer
from wmladder.envs.tabletop.planar import planar_poses
from wmladder.envs.tabletop.scene import TabletopScene
from wmladder.envs.tabletop.visual import pose_bodies, visual_spec

QUALITY = {"shadowsize": 2048, "offsamples": 4}


class TabletopOpenGL(Renderer):
    """Poses a model of the scene's looks for the OpenGL renderer. Close it after use."""

    def __init__(self, scene: TabletopScene, size: tuple[int, int]) -> None:
        self._scene = scene
        self._model = visual_spec(scene, size).compile()
        self._data = mujoco.MjData(self._model)
        self._camera = mujoco.MjvCamera()
        self._camera.type = mujoco.mjtCamera.mjCAMERA_FIXED
        self._camera.fixedcamid = 0
        self._opengl = OpenGLRenderer(self._model, size, QUALITY)

    def frames(self, clip: Trajectory) -> Frames:
        return np.stack([self._color(poses) for poses in planar_poses(clip)])

    def film(self, clip: Trajectory) -> Footage:
        poses = planar_poses(clip)
        frames = self.frames(clip)
        masks = self.surfaces(clip).masks
        visible = np.zeros(poses.shape[:2])
        hidden = np.zeros(poses.shape[:2], bool)
        for frame, body in np.ndindex(*visible.shape):
            is_body = (np.arange(poses.shape[1]) == body)[:, None]
            outline, _ = self._surfaces(np.where(is_body, poses[frame], np.nan), static=False)
            shown = int(np.count_nonzero(masks[frame] == body + 1))
            whole = int(np.count_nonzero(outline))
            visible[frame, body] = shown / max(whole, 1)
            if not visible[frame, body]:
                without = self._color(np.where(is_body, np.nan, poses[frame]))
                hidden[frame, body] = np.array_equal(without, frames[frame])
        return Footage(frames, visible, hidden)

    def surfaces(self, clip: Trajectory) -> Surfaces:
        masks, depths = zip(*(self._surfaces(poses) for poses in planar_poses(clip)), strict=True)
        return Surfaces(np.stack(masks), np.stack(depths))

    def close(self) -> None:
        self._opengl.close()

    def _color(self, poses: Floats) -> Frames:
        pose_bodies(self._scene, self._model, self._data, poses)
        return self._opengl.color(self._model, self._data, self._camera)

    def _surfaces(self, poses: Floats, *, static: bool = True) -> tuple[Array, Floats]:
        pose_bodies(self._scene, self._model, self._data, poses)
        return self._opengl.surfaces(self._model, self._data, self._camera, static=static)
