"""One prediction set beside the truth: what a rung measures."""

from collections.abc import Mapping
from dataclasses import dataclass

from wmladder.envs.core.arrays import Bools, Floats, Frames
from wmladder.ladder.core.reading import Reading
from wmladder.ladder.core.thresholds import THRESHOLDS, Thresholds
from wmladder.ladder.readout.filmed import Reference
from wmladder.ladder.readout.perceptual import feature_distance
from wmladder.scenarios.core.case import Case


@dataclass(frozen=True)
class Trial:
    """What a model, a baseline or the true frames say about one case, on one track."""

    reference: Reference
    track: str
    readings: Mapping[str, Reading]  # [S, K], by request name
    frames: Mapping[str, Frames]  # [S, K, H, W, 3] as read; empty off the pixel track
    log_prob: Floats | None = None

    @property
    def case(self) -> Case:
        return self.reference.case

    @property
    def thresholds(self) -> Thresholds:
        return THRESHOLDS.scaled(self.case.first.scene.scale)

    def scored(self, branch: str) -> Bools:
        """[K, O]: which bodies count in which frames. Only the truth decides."""
        return self.reference.scored(branch, self.track)

    def true_frames(self, branch: str) -> Frames:
        """[K, H, W, 3], resized as the prediction was."""
        return self.reference.through_model(self.reference.future(branch).frames)

    def perceptual_distance(self, branch: str) -> float:
        """Of the first sample, in the last frame of each half of the horizon."""
        truth = self.true_frames(branch)
        steps = [(len(truth) - 1) // 2, len(truth) - 1]
        return feature_distance(self.frames[branch][0, steps], truth[steps])
