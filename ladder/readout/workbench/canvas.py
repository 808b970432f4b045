"""A scene made ready for drawing and comparing, at one size."""

from functools import cached_property
from typing import cast

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.envs.core.kinds import shared_renderer
from wmladder.envs.render.solids.filming import move_parts, resolve
from wmladder.envs.render.solids.stage import DARK_SHIFT, PART_SHIFT, RGB, STATIC
from wmladder.envs.workbench.renderer import WorkbenchRenderer
from wmladder.envs.workbench.rig import STATE
from wmladder.envs.workbench.scene import WorkbenchScene
from wmladder.ladder.readout.likeness.background import Background
from wmladder.ladder.readout.likeness.filters import as_planes
from wmladder.ladder.readout.likeness.painter import Scenery
from wmladder.ladder.readout.workbench.comparing import Model
from wmladder.ladder.readout.workbench.figures import figures_of

BENCH_PART = 0
RIM_PARTS = range(1, 5)


class Canvas(Scenery):
    """It knows how the scene looks, and nothing of where its bodies are."""

    def __init__(self, scene: WorkbenchScene, side: int) -> None:
        renderer = cast(WorkbenchRenderer, shared_renderer(scene, (side, side)))
        shared = renderer.stage
        own = {
            name: getattr(shared, name).copy() for name in ("parts", "poses", "bounds", "depth", "paint", "outlines")
        }
        stage = shared._replace(**own)
        self.scene = scene
        self.side = side
        self.window = (0, side, 0, side)
        self.figures = figures_of(scene)
        self.background = np.empty((side, side, 3), np.uint8)
        resolve(stage, STATIC, self.window, self.background)
        states = np.empty((len(self.figures), STATE))
        self.model = Model(stage, renderer.rig, states, as_planes(self.background), scene.camera.width / side)

    def clear(self) -> None:
        """Take every figure off the stage."""
        self.model.states[:] = np.nan
        move_parts(self.model.stage, np.full(self.model.rig.poses.shape, np.nan))

    @cached_property
    def layers(self) -> Background:
        """For frames whose background is not the true one."""
        paint = self.model.stage.paint[STATIC]
        parts = paint >> PART_SHIFT
        planes = np.array([parts == BENCH_PART, np.isin(parts, RIM_PARTS)], np.float32)
        light = np.where(paint & RGB == paint >> DARK_SHIFT & RGB, self.scene.look.ambient, 1.0)
        self.surfaces = self._by_pixel(planes)
        self.lighting = self._by_pixel(planes * light)
        return Background(self)

    def _by_pixel(self, planes: Floats) -> Floats:
        return np.asarray(planes.reshape(len(planes), self.side, self.side, -1).mean(axis=-1))
