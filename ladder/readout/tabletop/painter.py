"""The tabletop's bodies, drawn one at a time by the ray caster."""

import math
from typing import cast

import numpy as np

from wmladder.envs.core.arrays import Array, Floats
from wmladder.envs.core.jit import kernel
from wmladder.envs.core.kinds import shared_renderer
from wmladder.envs.render import trace
from wmladder.envs.render.raycast import RayCaster
from wmladder.envs.render.stage import EMPTY, LIT, LIVE, OWNER, SIZE, Stage
from wmladder.envs.tabletop.furniture import FLOOR_GEOM, WALL_GEOMS
from wmladder.envs.tabletop.scene import TabletopScene
from wmladder.ladder.readout.likeness.painter import COVER, DEPTH, SHADOW, SPRITE_PLANES, Painter, Pose, Sprite
from wmladder.ladder.readout.tabletop.guess import unproject

USUAL_LIGHT = 0.87  # share of a body's colour that its shading leaves
CHANNEL_BITS = 1023  # the mask of one channel in a packed colour


class TabletopPainter(Painter):
    def __init__(self, scene: TabletopScene, side: int) -> None:
        """Prepare to draw images of `side` pixels each way."""
        caster = cast(RayCaster, shared_renderer(scene, (side, side)))
        self._scene = scene
        self._size = (side, side)
        # It shares the caster's buffers, which every drawing wipes, and has no body on it.
        self._stage = caster.stage._replace(geoms=caster.stage.geoms.copy(), windows=caster.stage.windows.copy())
        self._stage.windows[caster.stage.optics.n_static :] = 0
        self._heights = np.array([body.height for body in scene.bodies])
        self.background = caster.background
        self.surfaces, self.lighting = _floor_and_walls(caster.stage, scene.look.ambient)
        self.colors = 255 * USUAL_LIGHT * np.array([body.color for body in scene.bodies])
        middle = Pose(side / 2, side / 2, 0.0, 1.0)
        areas = np.array([self.draw(body, middle, on_top=True).area for body in range(len(scene.bodies))])
        self.radii = np.sqrt(np.maximum(areas, 1) / math.pi)
        self.periods = np.array([_period(body.oblong, body.size[0], body.size[1]) for body in scene.bodies])

    def draw(self, body: int, pose: Pose, *, on_top: bool) -> Sprite:
        return Sprite(*_draw(self._stage, body, pose.x, pose.y, pose.yaw, pose.scale, on_top))

    def locate(self, points: Floats) -> Floats:
        return self._scene.camera.unproject(points / self._size[0], self._heights)

    def project(self, positions: Floats) -> Floats:
        return self._scene.camera.project(positions, self._size)


def _floor_and_walls(stage: Stage, ambient: float) -> tuple[Floats, Floats]:
    """`Painter.surfaces` and `Painter.lighting`."""
    owners, lit, dark = stage.paint[EMPTY]
    floor = owners == FLOOR_GEOM
    walls = (owners >= WALL_GEOMS.start) & (owners < WALL_GEOMS.stop)
    floor_light = np.where(lit == dark, ambient, 1.0)
    wall_light = walls * ((lit & CHANNEL_BITS) + 1.0)  # they have one paint, so its red shows how they are lit
    planes = np.array([floor, walls, floor * floor_light, wall_light / max(wall_light.max(), 1)], np.float32)
    means = sum(planes[..., sample :: trace.SAMPLES_PER_PIXEL] for sample in range(trace.SAMPLES_PER_PIXEL))
    floor_and_walls, lighting = np.split(means / np.float32(trace.SAMPLES_PER_PIXEL), 2)
    return floor_and_walls, lighting


def _period(oblong: bool, half_length: float, half_width: float) -> float:
    if not oblong:
        return 0.0
    return math.pi / 2 if half_length == half_width else math.pi


@kernel
def _draw(
    stage: Stage, body: int, x: float, y: float, yaw: float, scale: float, on_top: bool
) -> tuple[int, int, Array, float]:
    """A sprite's fields. The stage has no body on it before, or after."""
    geom = stage.optics.n_static + body
    size = stage.geoms[geom, SIZE : SIZE + 3].copy()
    for axis in range(3):
        stage.geoms[geom, SIZE + axis] = scale * size[axis]
    world_x, world_y = unproject(stage, geom, x, y)
    trace.place(stage, body, world_x, world_y, yaw)
    window = trace.window_of(stage.windows, geom, trace.WITH_SHADOW)
    top, bottom, left, right = window
    if on_top:
        for row in range(top, bottom):
            stage.depth[LIVE, row, left * trace.SAMPLES_PER_PIXEL : right * trace.SAMPLES_PER_PIXEL] = np.inf
    counts = np.empty((len(stage.geoms) - stage.optics.n_static, 3), np.int64)
    trace.trace_bodies(stage, window, counts)

    planes = np.zeros((SPRITE_PLANES, max(bottom - top, 0), max(right - left, 0)), np.float32)
    share = 1 / trace.SAMPLES_PER_PIXEL
    for row in range(planes.shape[1]):
        for column in range(planes.shape[2]):
            planes[DEPTH, row, column] = np.inf
            for sample in range(trace.SAMPLES_PER_PIXEL):
                i = trace.sample_index(left + column, sample)
                color = stage.paint[LIVE, LIT, top + row, i]
                empty = stage.paint[EMPTY, LIT, top + row, i]
                if stage.paint[LIVE, OWNER, top + row, i] == geom:
                    for channel in range(3):
                        planes[channel, row, column] += share * _channel(color, channel)
                    planes[COVER, row, column] += share
                    planes[DEPTH, row, column] = stage.depth[LIVE, top + row, i]
                elif color != empty:
                    planes[SHADOW, row, column] += share * (1 - _channel(color, 1) / max(_channel(empty, 1), 1))

    trace.wipe(stage, window)
    trace.place(stage, body, np.nan, np.nan, np.nan)
    for axis in range(3):
        stage.geoms[geom, SIZE + axis] = size[axis]
    return top, left, planes, share * counts[body, trace.OUTLINE]


@kernel
def _channel(packed: int, channel: int) -> int:
    return (packed >> (trace.GREEN_SHIFT * channel)) & CHANNEL_BITS
