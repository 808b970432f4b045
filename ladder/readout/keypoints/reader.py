"""The keypoint network as a readout. Torch is imported late, since a model of states needs no readout."""

import numpy as np

from wmladder.envs.core.arrays import Floats, Frames
from wmladder.envs.core.errors import need_extra
from wmladder.envs.tasks.scene import TaskScene
from wmladder.ladder.core.reading import Reading
from wmladder.ladder.core.thresholds import THRESHOLDS
from wmladder.ladder.readout.base import Context, Readout, register_readout
from wmladder.scenarios.core.finding import Finding


class KeypointReadout(Readout[TaskScene]):
    """It reads each frame on its own, and finds each part once or not at all: it cannot report a double."""

    name = "keypoints"
    version = 1
    kind = TaskScene.kind
    learned = True

    def find_bodies(self, scene: TaskScene, frames: Frames, context: Context) -> Reading:
        need_extra("torch", "torch")
        from wmladder.ladder.readout.keypoints.trained import find_parts_in

        return Reading.of_positions(find_parts_in(scene, frames))

    def check(self, scene: TaskScene, errors: Floats) -> Finding:
        thresholds = THRESHOLDS.scaled(scene.scale)
        floor = float(np.fmin(errors, thresholds.cap).mean())
        needs = f"Rungs 3 and 4 need {thresholds.coarse_floor:.3f} m, and 5 to 7 {thresholds.fine_floor:.3f} m."
        fix = "Try a nearer camera, or parts that look unlike."
        return Finding.of("readout", floor <= thresholds.coarse_floor, f"The floor is {floor:.3f} m. {needs}", fix)


register_readout(KeypointReadout())
