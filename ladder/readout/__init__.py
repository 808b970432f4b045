"""From pixels to positions.

The readout knows the static scene, the camera, and each body's shape and colour. It never sees
where a body really is, and reads each frame on its own. A tabletop is read by colour, and all else by `keypoints`.
"""

from functools import lru_cache

import numpy as np

from wmladder.envs.core.arrays import Frames
from wmladder.envs.core.errors import need_extra
from wmladder.envs.render.raycast import ray_caster
from wmladder.envs.tabletop.scene import Scene
from wmladder.envs.tasks.scene import OutsideScene
from wmladder.ladder.core.reading import Reading
from wmladder.ladder.readout.hue import fit
from wmladder.ladder.readout.hue.color import Key, color_key


def read(scene: Scene, frames: Frames) -> Reading:
    """Find the scene's bodies in uint8 frames [T, H, W, 3] of any size."""
    if frames.ndim != 4 or frames.shape[-1] != 3 or frames.dtype != np.uint8:
        raise ValueError(f"Frames must be uint8 [T, H, W, 3]; got {frames.dtype} {frames.shape}.")
    if isinstance(scene, OutsideScene):
        need_extra("torch", "torch")
        from wmladder.ladder.readout.keypoints import read_keypoints

        return read_keypoints(scene, frames)
    size = (frames.shape[1], frames.shape[2])
    results = np.empty((len(frames), len(scene.bodies), fit.COLUMNS))
    stray = np.empty(len(frames))
    pixels = np.require(frames, requirements=["C", "W"]).reshape(len(frames), -1)
    fit.read_clip(ray_caster(scene, size).stage, _key(scene, size), pixels, results, stray)
    status = results[..., fit.STATUS].astype(np.int8)
    return Reading(scene.positions(results[..., :3]), results[..., fit.YAW], status, results[..., fit.VISIBLE], stray)


@lru_cache(maxsize=4)
def _key(scene: Scene, size: tuple[int, int]) -> Key:
    return color_key(scene, ray_caster(scene, size).background)
