"""The physics steps of the last few single runs. They save `contacts.py` from taking most of those steps again."""

from collections import deque
from typing import NamedTuple

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.envs.tabletop.scene import TabletopScene

MOST_STRETCHES = 6  # enough for both branches of a pair
MOST_FRAMES = 64  # in a stretch that is kept


class Stretch(NamedTuple):
    """K frames of one run, of S steps each."""

    scene: TabletopScene
    first_frame: int
    poses: Floats  # [K + 1, O, (x, y, yaw)]; in each frame, from the first on
    qpos: Floats  # [K, S, joints]; as each step begins


_RECENT: deque[Stretch] = deque(maxlen=MOST_STRETCHES)


def remember(stretch: Stretch) -> None:
    _RECENT.append(stretch)


def recall(scene: TabletopScene, poses: Floats) -> dict[int, Floats]:
    """The joint positions [S, joints] that are remembered of a clip with poses [T, O, 3], by frame."""
    found: dict[int, Floats] = {}
    for stretch in tuple(_RECENT):
        first = stretch.first_frame
        if stretch.scene is scene and np.array_equal(stretch.poses, poses[first : first + len(stretch.poses)]):
            found.update(enumerate(stretch.qpos, first))
    return found
