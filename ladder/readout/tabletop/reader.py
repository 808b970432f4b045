"""The tabletop's readout: find each body by its likeness, unless the frame is clean enough for a shortcut."""

import math
from functools import lru_cache

import numpy as np

from wmladder.envs.core.arrays import Bools, Frames
from wmladder.envs.tabletop.scene import TabletopScene
from wmladder.ladder.core.reading import Reading
from wmladder.ladder.readout.base import Context, Readout, register_readout
from wmladder.ladder.readout.likeness.background import Background
from wmladder.ladder.readout.likeness.clip import read_frames
from wmladder.ladder.readout.likeness.filters import changes
from wmladder.ladder.readout.tabletop.clean import read_clean
from wmladder.ladder.readout.tabletop.painter import TabletopPainter

ENOUGH_RADIUS = 4.0  # px; finer frames are shrunk by a whole factor, while the smallest body keeps this
LEAST_SIDE = 32  # px; coarser frames are enlarged


class TabletopReadout(Readout[TabletopScene]):
    name = "likeness"
    version = 1
    kind = TabletopScene.kind

    def find_bodies(self, scene: TabletopScene, frames: Frames, context: Context) -> Reading:
        """A frame that repeats the one before gets the same reading."""
        frames = np.require(frames, requirements=["C", "W"])
        size = (frames.shape[1], frames.shape[2])
        first_of_clip = np.arange(len(frames)) % (context.clip_length or len(frames)) == 0
        new: Bools = changes(frames.reshape(len(frames), -1)) | first_of_clip
        if not new.all():
            frames = frames[new]
        reading = Reading.of_positions(np.full((len(frames), len(scene.bodies), 3), np.nan))
        clean = read_clean(scene, frames, context.sizes or (size,), reading)
        if not clean.all():
            painter, background = _prepared(scene, _working_side(scene, size))
            read_frames(painter, background, frames, context.past, first_of_clip[new], clean, reading)
        return reading if new.all() else reading[np.cumsum(new) - 1]


def _working_side(scene: TabletopScene, size: tuple[int, int]) -> int:
    """The side of the square in which frames are read. The camera's view is square, whatever the frames' shape."""
    side = max(*size, LEAST_SIDE)
    radius = scene.radii.min() * side / scene.camera.width
    return side // max(math.floor(radius / ENOUGH_RADIUS), 1)


@lru_cache(maxsize=3)
def _prepared(scene: TabletopScene, side: int) -> tuple[TabletopPainter, Background]:
    painter = TabletopPainter(scene, side)
    return painter, Background(painter)


register_readout(TabletopReadout())
