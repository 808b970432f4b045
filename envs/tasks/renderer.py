"""Draw an outside scene with MuJoCo's own renderer, as its task does."""

import atexit
import copy
from functools import lru_cache

import mujoco
import numpy as np

from wmladder.envs.core.arrays import Bools, Floats, Frames
from wmladder.envs.core.errors import InputError
from wmladder.envs.core.renderer import Footage, Renderer, Surfaces
from wmladder.envs.render.glcontext import open_context
from wmladder.envs.tasks.scene import SCREEN, STATE, OutsideScene, TaskSpec
from wmladder.envs.tasks.shared import SharedSimulator, shared_simulator

DRAFT = {"shadowsize": 256, "numslices": 12, "numstacks": 6, "numquads": 1}
SCREEN_COLOR = (110, 110, 110)
MARK_SHARE = 1 / 8  # of the image's side; a chequered corner says that actions are noisy
FAR_AWAY = (0.0, 0.0, -1e4)  # m; where a part goes when it is left out
KEPT_FRAMES = 256  # since the oracle, the floor and a second branch ask for the same ones


class _Canvas:
    """A GL context for one rig and size. Use it from one thread, and do not fork after."""

    def __init__(self, rig: TaskSpec, size: tuple[int, int], draft: bool) -> None:
        self._gl, self._size = open_context(size[1], size[0]), size
        model = copy.copy(shared_simulator(rig).model)
        model.vis.global_.offheight, model.vis.global_.offwidth = size
        for name, value in DRAFT.items() if draft else ():
            setattr(model.vis.quality, name, value)
        self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)
        self._scene, self._options = mujoco.MjvScene(model, maxgeom=1000 + 2 * model.ngeom), mujoco.MjvOption()
        self._options.flags[mujoco.mjtVisFlag.mjVIS_RANGEFINDER] = False
        self._terrain_of = -1
        atexit.register(self._gl.free)  # or the driver is gone by the time that it is collected

    def draw(self, studio: SharedSimulator, seed: int) -> Frames:
        self._gl.make_current()
        for field in range(studio.model.nhfield) if seed != self._terrain_of else ():  # a reset may draw new terrain
            mujoco.mjr_uploadHField(studio.model, self._context, field)
        self._terrain_of, everything = seed, mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(studio.model, studio.view, self._options, None, studio.camera, everything, self._scene)
        image, rect = np.empty((*self._size, 3), np.uint8), mujoco.MjrRect(0, 0, self._size[1], self._size[0])
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        mujoco.mjr_render(rect, self._scene, self._context)
        mujoco.mjr_readPixels(image, None, rect, self._context)
        return image[::-1]


# Never dropped: freeing one context's buffers while another is current would free the other's.
_canvas = lru_cache(maxsize=None)(_Canvas)


class OutsideRenderer(Renderer):
    """The parts stand as the state in their poses says, and are then moved to their positions."""

    def __init__(self, scene: OutsideScene, size: tuple[int, int], *, draft: bool = False) -> None:
        self.scene, self.size, self._draft = scene, size, draft or scene.rig.draft
        self._kept: dict[bytes, Frames] = {}

    def sight(self, poses: Floats) -> tuple[Floats, Bools]:
        return self.scene.sight(poses)

    def film(self, poses: Floats) -> Footage:
        return Footage(np.stack([self._frame(pose) for pose in poses]), *self.sight(poses))

    def surfaces(self, poses: Floats) -> Surfaces:
        raise InputError(f"Masks and depth are made for the tabletop only. Leave them out for {self.scene.rig.label}.")

    def _frame(self, pose: Floats) -> Frames:
        if (key := pose.tobytes()) not in self._kept:
            if len(self._kept) >= KEPT_FRAMES:
                self._kept.clear()
            self._kept[key] = self._draw(pose)
        return self._kept[key]

    def _draw(self, pose: Floats) -> Frames:
        (height, width), present = self.size, np.isfinite(pose[:, 0])
        state = pose[present.argmax()] if present.any() else None
        left, right = self.scene.screened(state[SCREEN] if state is not None else np.array(-1.0))
        columns = np.arange(width)
        cover = np.clip(np.minimum(columns + 1, right * width) - np.maximum(columns, left * width), 0, 1)[:, None]
        image = np.zeros((height, width, 3), np.uint8) if cover.min() == 1 else self._world(pose, state)
        if self.scene.noise:
            side = max(round(MARK_SHARE * min(self.size) / 2), 1)
            image[: 2 * side, : 2 * side] = 255 * (np.indices((2 * side,) * 2) // side).sum(axis=0)[..., None] % 510
        return np.asarray(np.rint(image + cover * (SCREEN_COLOR - image.astype(float))), np.uint8)

    def _world(self, pose: Floats, state: Floats | None) -> Frames:
        studio = shared_simulator(self.scene.rig)
        studio.enter(self.scene)
        model, view = studio.model, studio.view
        posed = studio.pose(model.qpos0 if state is None else state[STATE : STATE + model.nq])
        for part, shift in zip(studio.parts, (pose[:, :3] - posed) @ studio.eye()[1].T, strict=True):
            moved = FAR_AWAY if np.isnan(shift[0]) else shift
            view.geom_xpos[part.geoms] += moved
            view.site_xpos[model.body_weldid[model.site_bodyid] == part.body] += moved
        mujoco.mj_tendon(model, view)
        return _canvas(self.scene.rig, self.size, self._draft).draw(studio, self.scene.seed)
