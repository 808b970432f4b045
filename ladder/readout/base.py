"""What every readout of frames offers, and their registry."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic

import numpy as np

from wmladder.envs.core.arrays import Floats, Frames
from wmladder.envs.core.codec import SceneT
from wmladder.envs.core.discovery import import_from_each_folder
from wmladder.envs.core.errors import unknown
from wmladder.envs.core.trajectory import Trajectory
from wmladder.ladder import readout
from wmladder.ladder.core.reading import Reading
from wmladder.scenarios.core.finding import Finding

READ_ERROR = 0.006  # m at a scale of 1, within which a readout that is not learned must find...
READ_SHARE = 0.99  # ...this share of the bodies in view


@dataclass(frozen=True)
class Context:
    """What a readout may know beside the scene and the frames. It holds nothing of the future."""

    past: Trajectory | None = None  # the states before the first frame that is read
    sizes: tuple[tuple[int, int], ...] = ()  # at which a perfect frame is drawn and then resized; default: the frames'
    clip_length: int = 0  # if the frames are several clips that each follow `past`, the frames in each


class Readout(ABC, Generic[SceneT]):
    """Finds a scene's bodies in frames. It knows how the scene looks, and never where a body really is."""

    name: str
    version: int  # raise it when a change moves the numbers
    kind: str  # the kind of world that it reads
    learned = False  # then its own error is not known beforehand, and results show it prominently

    @abstractmethod
    def find_bodies(self, scene: SceneT, frames: Frames, context: Context) -> Reading:
        """The reading [T] of frames that `read` has checked."""

    def read(self, scene: SceneT, frames: Frames, context: Context | None = None) -> Reading:
        """Find the scene's bodies in uint8 frames [T, H, W, 3] of any size."""
        if frames.ndim != 4 or frames.shape[-1] != 3 or frames.dtype != np.uint8:
            raise ValueError(f"Frames must be uint8 [T, H, W, 3]; got {frames.dtype} {frames.shape}.")
        return self.find_bodies(scene, frames, context or Context())

    def as_seen(self, scene: SceneT, positions: Floats) -> Floats:
        """Positions [..., O, 3] without what frames cannot tell, such as which of two like ends is which.

        On the pixel track, the truth and every reading go through this before they are compared.
        """
        return positions

    def eye(self, scene: SceneT) -> Floats | None:
        """Where the camera stands, [3], if one view does not fix depth.

        An error on pixels is then the distance from the true position to the ray through the read one.
        """
        return None

    def learning_memory(self, scene: SceneT) -> float:
        """The bytes that one process needs to learn this scene's world, if that is still to be done."""
        return 0.0

    def check(self, scene: SceneT, errors: Floats) -> Finding:
        """Whether a scenario can be read, given the errors [N] in metres on its true frames, NaN where not found."""
        limit = READ_ERROR * scene.scale
        good = float(np.mean(errors < limit)) if len(errors) else 0.0
        text = f"{good:.1%} of the bodies in view are read to within {1000 * limit:g} mm."
        fix = "Keep bodies large, and unlike the background and each other."
        return Finding.of("readout", good >= READ_SHARE, text, fix)


_READOUTS: dict[str, Readout[Any]] = {}


def register_readout(instance: Readout[Any]) -> None:
    _READOUTS[instance.name] = instance


@cache
def _import_built_in_readouts() -> None:
    import_from_each_folder(readout, "reader")


def all_readouts() -> dict[str, Readout[Any]]:
    """The registered readouts by name. A folder of `ladder/readout` registers its own in `reader.py`."""
    _import_built_in_readouts()
    return _READOUTS


def get_readout(name: str) -> Readout[Any]:
    readouts = all_readouts()
    if name not in readouts:
        raise unknown("readout", name, readouts)
    return readouts[name]
