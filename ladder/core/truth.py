"""All that a rung may see of a case: arrays, tags and thresholds, and nothing that can simulate or draw."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from wmladder.envs.core.arrays import Array, Bools, Floats, Frames
from wmladder.ladder.core.reading import Reading
from wmladder.ladder.core.thresholds import Thresholds
from wmladder.scenarios.core.tags import Event


class Outline(NamedTuple):
    """What a rung knows of a case when it asks its questions."""

    branches: tuple[str, ...]
    runs: int  # true futures


class Sightlines(NamedTuple):
    """What errors are measured by where one view does not fix depth."""

    eye: Floats  # [3]; where the camera stands
    targets: Floats  # [K, O, 3]; the first run's positions, with their depth


@dataclass(frozen=True)
class BranchTruth:
    """One branch, at the model's pace: C frames of context, and K to predict. Positions are in metres."""

    past: Floats  # [C, O, 3]
    runs: Floats  # [R, K, O, 3]
    onward: Floats  # [K or more, O, 3]; the first run, as far as it was simulated
    velocities: Floats  # [O, 3] in the last frame of the context, m/s
    resting: bool  # every action of the future is the one that does nothing
    scored: Bools  # [K, O]; pixels and a probe answer only for what the truth shows, and positions for everything
    shown: Floats  # [K, O]; share of each body that shows; off the pixel track 1, unless the rung `uses_sight`
    concealed: Bools  # [K, O]; pixels must not show the body, since the truth wholly hides it
    subject_shown: Floats  # [R, K]; share of the subject that shows in each run; off the pixel track 1
    # These two have no frames unless the rung `uses_sight`.
    visible: Floats  # [C + K, O]; share of each body that shows
    hidden: Bools  # [C + K, O]; the frame would be the same without the body
    frames: Frames | None  # [K, H, W, 3], resized as the model's are; on the pixel track, if the rung `compares_frames`
    # [2, H, W, 3]; the scenery without its bodies, and a frame that hides them all. On the pixel track, if there is one
    empty_frames: Frames | None = None
    exact_steps: Array | None = None  # those of `frames` that are just as a perfect model's; default: all
    sightlines: Sightlines | None = None  # on the pixel track, if the readout has an `eye`

    def distances(self, positions: Floats) -> Floats:
        """Metres from the first run to positions [..., K, O, 3], or with `sightlines` to the rays through them."""
        if self.sightlines is None:
            return np.asarray(np.linalg.norm(positions - self.future, axis=-1))
        eye, targets = self.sightlines
        rays = positions - eye
        return np.asarray(np.linalg.norm(np.cross(targets - eye, rays), axis=-1) / np.linalg.norm(rays, axis=-1))

    @property
    def future(self) -> Floats:
        """The first run, [K, O, 3]."""
        return np.asarray(self.runs[0])

    @property
    def path(self) -> Floats:
        """The past and the first run, [C + K, O, 3]."""
        return np.concatenate([self.past, self.future])


@dataclass(frozen=True)
class Truth:
    """One case, for one track."""

    branches: Mapping[str, BranchTruth]
    thresholds: Thresholds  # at the scene's scale
    dt: float  # s between frames
    stride: int  # the scene's frames in one of these
    axes: int  # leading coordinates of a position along which motion is judged
    names: tuple[str, ...]  # of the bodies
    radii: Floats  # [O], m
    groups: Mapping[str, list[int]]  # the driven and then the passive bodies
    coasting: list[int]  # the bodies whose tracks kink only at a contact
    subject: int  # the body that the case is about, or else the first object
    has_subject: bool
    events: tuple[Event, ...]
    real_change: bool  # the branches differ by a change that alters the subject's motion...
    identifiable: bool  # ...and the model's inputs reveal it
    tie_seed: int  # for breaking ties at random
    altered: bool = False  # simulated with a model's set of actions, it no longer meets its rung's conditions

    @property
    def first(self) -> BranchTruth:
        return next(iter(self.branches.values()))

    @property
    def context(self) -> int:
        return len(self.first.past)

    @property
    def horizon(self) -> int:
        return len(self.first.future)


@dataclass(frozen=True)
class Trial:
    """What a model, a baseline or the true frames say about one case, on one track, beside the truth."""

    truth: Truth
    track: str
    readings: Mapping[str, Reading]  # [S, K], by request name
    frames: Mapping[str, Frames]  # [S, K, H, W, 3] as read; empty off the pixel track
    log_prob: Floats | None = None  # of some true futures
    perceptual_distance: float | None = None  # from the true frames, if it was asked for
    as_read: Mapping[str, Reading] = field(default_factory=dict)  # before what frames cannot tell was taken out

    @property
    def thresholds(self) -> Thresholds:
        return self.truth.thresholds

    def scored(self, branch: str) -> Bools:
        """Which bodies count in which frames, [K, O]. Only the truth decides."""
        return self.truth.branches[branch].scored

    def exact_frames(self, branch: str) -> tuple[Frames, Frames]:
        """The first sample's frames and the true ones, [N, H, W, 3], at the steps on which pixels are compared."""
        steps = self.truth.branches[branch].exact_steps
        chosen = slice(None) if steps is None else steps
        return self.frames[branch][0][chosen], self.true_frames(branch)[chosen]

    def true_frames(self, branch: str) -> Frames:
        """The true future, [K, H, W, 3], for a rung that compares frames."""
        frames = self.truth.branches[branch].frames
        assert frames is not None
        return frames
