"""Every number that a verdict or a flag depends on. Each run records them in its results."""

from dataclasses import dataclass

from wmladder.envs.scene import TABLE_HALF


@dataclass(frozen=True)
class Thresholds:
    # All rungs
    cap: float = TABLE_HALF  # m; the most that one position can be wrong by, and what a lost body costs
    min_visible: float = 0.5  # share of a body that the truth must show for its pixels to be scored
    min_scenes: int = 32  # a stratum, for a verdict or a flag
    flag_level: float = 0.05  # chance of any false flag on a rung

    # Rung 1
    seen_gap_ratio: float = 1.25  # held-out error over seen error...
    seen_gap_margin: float = 0.002  # ...plus this many metres

    # Rung 2
    growing_slope: float = 0.3  # of log error against log time
    negligible_error: float = 0.002  # m; a curve below this has no shape
    lost_level: float = (
        0.75  # share of the cap, or of a still image's error, above which a level curve is lost, not stable
    )
    contact_kink: float = 0.012  # m; the change in a frame's displacement that marks a contact
    slow_scale: float = 0.9
    fast_scale: float = 1.1
    warp_explains: float = 0.5  # share of the residual that a time warp must remove
    min_travel: float = 2.0  # radii that a body must truly move before it can be called frozen
    frozen_travel: float = 0.1  # share of the true distance
    frozen_scenes: float = 0.25  # share of scenes
    lost_frames: float = 0.1  # share of a body's scored frames that makes it lost in a scene
    lost_scenes: float = 0.1  # share of scenes


THRESHOLDS = Thresholds()
