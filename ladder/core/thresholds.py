"""Every number that a verdict or a flag depends on. Each run records them in its results."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Thresholds:
    # All rungs
    cap: float = 0.5  # m; the most that one position can be wrong by, and what a lost body costs
    min_visible: float = 0.5  # share of a body that the truth must show for its pixels to be scored
    min_scenes: int = 32  # a stratum, for a verdict or a flag
    flag_level: float = 0.05  # chance of any false flag on a rung
    negligible_share: float = 0.02  # a smaller rise in a unitless error is no regression
    coarse_floor: float = (
        0.04  # m; the most readout error at which rungs 3 and 4 can fail a model, or rung 2 by a probe
    )
    fine_floor: float = 0.01  # m; the same for rungs 5 to 7, whose margins are that small, and for rung 1 by a probe

    # Frames that cannot be read
    unreadable_share: float = 0.1  # of the bodies that a stratum judges, beyond what the readout loses in true frames
    # A figure may rest on a minority of frames, since `unreadable` has by then failed the rung, and the figure only
    # tells bad dynamics from bad drawing. Under a quarter, it would say more about which frames survived.
    readable_frames: float = 0.25  # share of a scene's sightings, below which the scene gives no value
    readable_scenes: float = 0.25  # share of the scenes, below which a figure is undefined
    bridged_frames: int = 2  # unreadable in a row that still leave a track; a tenth lost at random seldom makes more
    entering_visible: float = 0.75  # a body that shows less is partly covered, and may be out of sight a frame later

    # Rung 1
    clear_step: float = 0.008  # m that a body must truly move in a step before it can be called left standing
    standing_gain: float = 0.1  # share of that step, below which it is
    standing_scenes: float = 0.25  # share of scenes that may have such a body
    seen_gap_ratio: float = 1.25  # held-out error over seen error...
    seen_gap_margin: float = 0.002  # ...plus this many metres

    # Rung 2
    rollout_skill: float = 0.1  # against the best simple baseline, for each group of bodies, early and late
    exact_baseline: float = 0.03  # m above twice the floor; a simple baseline that is nearer leaves nothing to beat
    growing_slope: float = 0.3  # of log error against log time
    negligible_error: float = 0.002  # m; a curve below this has no shape
    lost_level: float = 0.75  # share of the cap, or of a still image's error, at which a level curve is lost
    contact_kink: float = 0.012  # m; the change in a frame's displacement that marks a contact
    slow_scale: float = 0.9
    fast_scale: float = 1.1
    warp_explains: float = 0.5  # share of the residual that a time warp must remove
    min_travel: float = 2.0  # radii that a body must truly move before it can be called frozen
    frozen_travel: float = 0.1  # share of the true distance
    frozen_scenes: float = 0.25  # share of scenes
    lost_frames: float = 0.1  # share of a body's scored frames that makes it lost in a scene
    lost_scenes: float = 0.1  # share of scenes

    # Rung 3
    occlusion_skill: float = 0.1  # that counts as beating a baseline
    no_worse: float = 0.02  # m, half the hidden body's radius, by which a model may trail a perfect extrapolation
    passage_radii: float = 2.0  # of the hidden body, by which a model may be wrong on top of the floor
    most_radii: float = 6.0  # that one scene counts as in that bound, so that a single miss leaves it decidable
    early_frames: float = 0.25  # share of the frames in which a body is shown that should not be, to count in a scene
    early_scenes: float = 0.25  # share of scenes
    fit_frames: int = 5  # that an extrapolation is fitted on...
    fit_visible: float = 0.95  # ...if they show this share of the body
    steady_scenes: float = 0.75  # share of a stratum in which extrapolation must be right for it to count as perfect
    forgot_scenes: float = 0.25  # share of scenes
    stray_body: float = 0.4  # colour, in bodies, that counts as something come out of an empty corridor

    # Rungs 4 and 5
    least_gain: float = 0.5
    most_gain: float = 1.5
    response_error: float = 0.5
    blind_gain: float = 0.1  # a gain nearer zero than this is no response to actions
    shortcut_gap: float = 0.25  # gain on plausible actions less that on contradicting ones
    invented_response: float = 0.02  # m, half a radius, that an action may move an object which it does not touch
    invented_push: float = 0.08  # m, two radii, from which that movement counts as a push in one scene
    invented_scenes: float = 0.05  # share of scenes that may have such a push
    ignored_gain: float = 0.25  # a gain nearer zero than this is no response to a change
    null_response: float = 0.01  # m that a null change may move the subject
    identifiable_share: float = 0.5  # of a kind's scenes, below which the whole kind is untested; on rung 3 too

    # Rung 6
    gap_closed: float = 0.9
    spread_margin: float = 0.005  # m of spread allowed on a twin, above that of honest doubt or sub-pixel shifts
    twin_error: float = 0.04  # m, the ball's radius, by which samples may miss a twin's future on top of the floor
    beats_simulator: float = 0.015  # share of the gap; dealing 32 samples out by quota gains 1/31 of it
    batch_spread: float = 0.03  # share by which samples of one call may be further apart; a quota of 16 gives 1/15
    least_spread: float = 0.7  # share of the true spread
    odds_margin: float = 0.1  # root mean square error of a declared event's probability

    # Rung 7
    normalized_score: float = 0.5
    policy_margin: float = 0.15  # success by which a planner may trail the model-free policy
    too_easy: float = 0.8  # normalized score of a player without a model
    read_reward: float = 0.8  # normalized score that the true dynamics keep when an outside task's reward is read
    exploited_gap: float = 0.05  # m, twice a goal's tolerance
    cost_tie: float = 0.005  # m within which two plans' costs rank as equal

    def scaled(self, scale: float) -> "Thresholds":
        """The thresholds for scenes of another scale: every length is multiplied by it."""
        if scale == 1:
            return self
        return replace(self, **{name: scale * getattr(self, name) for name in LENGTHS})


LENGTHS = (
    "cap",
    "coarse_floor",
    "fine_floor",
    "clear_step",
    "seen_gap_margin",
    "negligible_error",
    "exact_baseline",
    "contact_kink",
    "no_worse",
    "null_response",
    "invented_response",
    "invented_push",
    "spread_margin",
    "twin_error",
    "exploited_gap",
    "cost_tie",
)
THRESHOLDS = Thresholds()
