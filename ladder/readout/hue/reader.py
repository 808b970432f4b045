"""Find each body by its hue, draw it at that estimate, and move it until drawing and frame agree."""

from dataclasses import replace
from functools import lru_cache
from typing import cast

import numpy as np

from wmladder.envs.core.arrays import Frames
from wmladder.envs.core.kinds import shared_renderer
from wmladder.envs.render.raycast import RayCaster
from wmladder.envs.tabletop.scene import TabletopScene
from wmladder.ladder.core.reading import Reading
from wmladder.ladder.readout.base import Readout, register_readout
from wmladder.ladder.readout.hue import fit
from wmladder.ladder.readout.hue.color import Key, color_key


class HueReadout(Readout[TabletopScene]):
    """It reads each frame on its own."""

    name = "hue"
    version = 1
    kind = TabletopScene.kind

    def find_bodies(self, scene: TabletopScene, frames: Frames) -> Reading:
        size = (frames.shape[1], frames.shape[2])
        results = np.empty((len(frames), len(scene.bodies), fit.COLUMNS))
        stray = np.empty(len(frames))
        pixels = np.require(frames, requirements=["C", "W"]).reshape(len(frames), -1)
        fit.read_clip(_ray_caster(scene, size).stage, _key(scene, size), pixels, results, stray)
        yaw = results[..., fit.YAW, None]
        return replace(
            Reading.of_positions(scene.lift(results[..., :2])),
            orientations=yaw * (0, 0, 1),
            status=results[..., fit.STATUS].astype(np.int8),
            visible=results[..., fit.VISIBLE],
            stray=stray,
        )


def _ray_caster(scene: TabletopScene, size: tuple[int, int]) -> RayCaster:
    return cast(RayCaster, shared_renderer(scene, size))


@lru_cache(maxsize=4)
def _key(scene: TabletopScene, size: tuple[int, int]) -> Key:
    return color_key(scene, _ray_caster(scene, size).background)


register_readout(HueReadout())
