"""What is asked of a model about one case, and what comes back."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from wmladder.envs.core.arrays import Array, Bools, Floats, Frames

PIXELS, POSITIONS, PROBE, COST, LATENT = "pixels", "positions", "probe", "cost", "latent"
# The first that a model has decides its verdict. That is never the latent track, which comes with the probe's.
TRACKS = (PIXELS, POSITIONS, PROBE, COST, LATENT)
UNITLESS = (COST, LATENT)  # the tracks on which a plan's cost is not in the task's unit


@dataclass(frozen=True)
class Compared:
    """Where one branch's predicted latents are set against those of the truth."""

    steps: Array  # [N]
    absent: Mapping[str, Bools] = field(default_factory=dict)  # [N, O] for each group: bodies to draw the truth without


@dataclass(frozen=True)
class Latents:
    """One branch's latents at the steps that are compared, as vectors."""

    predicted: Floats  # [N, D], of the first sample
    true: Floats  # [N, D]
    last: Floats  # [D], of the context's last frame
    without: Mapping[tuple[str, int], Floats]  # [D], of the truth without a group's bodies, by group and index on N
    spread: float  # the usual distance between two scenes
    novelty: float  # the last prediction's distance from the latents that the probe was fitted on
    true_novelty: float  # the same for the truth at that step


@dataclass(frozen=True)
class Request:
    """Samples of one branch's future."""

    name: str
    branch: str
    samples: int = 1
    withheld: bool = False  # the resting action takes the place of the future's actions
    outcomes: int = 0  # true futures for the model's `log_prob`, once it has predicted
    halved: bool = False  # the two halves of its samples are asked for in separate calls
    plans: Floats | None = None  # a planner's candidates [samples, frames, A]
    spacing: int = 0  # of plans, only the last step is read, and with a spacing every such step before it
    salt: str = ""  # of the seed that all the plans share
    by_goal_latent: bool = False  # a plan costs the distance from its last latent to that of the goal's image
    compared: Compared | None = None  # for the latent track

    def steps(self, horizon: int) -> Array:
        """The predicted steps that are read, in order."""
        if self.plans is None:
            return np.arange(horizon)
        spacing = self.spacing or horizon
        return np.arange((horizon - 1) % spacing, horizon, spacing)


@dataclass(frozen=True)
class Answer:
    """S samples of a future, on one track or more."""

    frames: Frames | None = None  # [S, K, H, W, 3]
    positions: Floats | None = None  # [S, K, O, 3]
    probe: Floats | None = None  # [S, K, O, 3], read from latents
    probe_past: Floats | None = None  # [C, O, 3], read from the latents of the model's context
    latents: Latents | None = None
    cost: Floats | None = None  # [S], the model's own, or by the goal's latent
    log_prob: Floats | None = None  # of each of some true futures
    instants: Floats | None = None  # [K], steps since the context that the frames show, if those are not 1 to K
    notes: tuple[str, ...] = ()  # what was done to a stored clip, once for each
    problems: tuple[str, ...] = ()  # stored clips that could not be used, and so are blank

    def on(self, track: str) -> Array | None:
        """The prediction on a track, if there is one."""
        return {PIXELS: self.frames, POSITIONS: self.positions, PROBE: self.probe}.get(track)

    @property
    def tracks(self) -> list[str]:
        """The tracks on which it predicts, the deciding one first."""
        return [track for track in TRACKS if self.on(track) is not None]

    @property
    def outputs(self) -> dict[str, Array]:
        """The arrays that it has, by field."""
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}


Answers = Mapping[str, Answer]  # by request name
