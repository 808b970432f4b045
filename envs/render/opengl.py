"""MuJoCo's own renderer, behind the same interface as the ray caster."""

import mujoco
import numpy as np

from wmladder.envs.core.arrays import Array, Floats, Frames
from wmladder.envs.core.renderer import Footage, Renderer, Surfaces
from wmladder.envs.render.glcontext import open_context
from wmladder.envs.tabletop.scene import Scene
from wmladder.envs.tabletop.visual import pose_bodies, visual_spec

SHADOW_MAP = 2048  # texels a side


class OpenGLRenderer(Renderer):
    """Holds a GL context: close it, use it from the thread that made it, and do not fork after."""

    def __init__(self, scene: Scene, size: tuple[int, int]) -> None:
        self.scene, self.size = scene, size
        self._model = visual_spec(scene, size).compile()
        self._model.vis.quality.shadowsize = SHADOW_MAP
        self._data = mujoco.MjData(self._model)
        self._view = mujoco.MjvScene(self._model, maxgeom=self._model.ngeom + 16)
        self._camera = mujoco.MjvCamera()
        self._camera.type, self._camera.fixedcamid = mujoco.mjtCamera.mjCAMERA_FIXED, 0
        self._gl = open_context(size[1], size[0])
        self._smooth = self._buffers(samples=4)
        self._sharp = self._buffers(samples=0)  # anti-aliasing would blend ids and depths

    def frames(self, poses: Floats) -> Frames:
        return np.stack([self._draw(pose, ids=False)[0] for pose in poses])

    def film(self, poses: Floats) -> Footage:
        frames, masks = self.frames(poses), self.surfaces(poses).masks
        visible, hidden = np.zeros(poses.shape[:2]), np.zeros(poses.shape[:2], bool)
        for t, body in np.ndindex(*visible.shape):
            only = (np.arange(poses.shape[1]) == body)[:, None]
            alone = self._draw(np.where(only, poses[t], np.nan), ids=True, static=False)[0]
            visible[t, body] = np.count_nonzero(masks[t] == body + 1) / (np.count_nonzero(alone) or 1)
            if not visible[t, body]:
                without = self._draw(np.where(only, np.nan, poses[t]), ids=False)[0]
                hidden[t, body] = np.array_equal(without, frames[t])
        return Footage(frames, visible, hidden)

    def surfaces(self, poses: Floats) -> Surfaces:
        masks, depths = zip(*(self._draw(pose, ids=True) for pose in poses), strict=True)
        return Surfaces(np.stack(masks), np.stack(depths))

    def close(self) -> None:
        if self._gl is not None:
            self._gl.make_current()
            self._smooth.free()
            self._sharp.free()
            self._gl.free()
            self._gl = None

    def _buffers(self, samples: int) -> mujoco.MjrContext:
        self._model.vis.quality.offsamples = samples
        context = mujoco.MjrContext(self._model, mujoco.mjtFontScale.mjFONTSCALE_50)
        context.readDepthMap = mujoco.mjtDepthMap.mjDEPTH_ZEROFAR
        return context

    def _draw(self, pose: Floats, *, ids: bool, static: bool = True) -> tuple[Array, Array]:
        """Return colours, or with `ids` the body mask; and depth."""
        pose_bodies(self.scene, self._model, self._data, pose)
        kinds = mujoco.mjtCatBit.mjCAT_ALL if static else mujoco.mjtCatBit.mjCAT_DYNAMIC
        mujoco.mjv_updateScene(self._model, self._data, mujoco.MjvOption(), None, self._camera, kinds, self._view)
        for flag in (mujoco.mjtRndFlag.mjRND_SEGMENT, mujoco.mjtRndFlag.mjRND_IDCOLOR):
            self._view.flags[flag] = ids
        context, rect = self._sharp if ids else self._smooth, mujoco.MjrRect(0, 0, self.size[1], self.size[0])
        color, buffer = np.empty((*self.size, 3), np.uint8), np.empty(self.size, np.float32)
        self._gl.make_current()
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, context)
        mujoco.mjr_render(rect, self._view, context)
        mujoco.mjr_readPixels(color, buffer, rect, context)
        near, far = self._view.camera[0].frustum_near, self._view.camera[0].frustum_far
        depth = near * far / (near + buffer[::-1] * (far - near))
        return (self._bodies(color[::-1]) if ids else color[::-1]), depth

    def _bodies(self, color: Frames) -> Array:
        lookup = np.zeros(self._view.ngeom + 1, np.uint8)
        for geom in self._view.geoms[: self._view.ngeom]:
            lookup[geom.segid + 1] = self._model.geom_bodyid[geom.objid]
        return np.asarray(lookup[color @ np.array([1, 1 << 8, 1 << 16])])
