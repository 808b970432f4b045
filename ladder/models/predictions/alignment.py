"""Which of a clip's frames are the future's. Only counts, labels and the context decide: never the true future."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wmladder.envs.core.arrays import Array, Floats
from wmladder.envs.core.errors import InputError
from wmladder.envs.tabletop.scene import FRAME_DT
from wmladder.ladder.core.exchange import PIXELS
from wmladder.ladder.core.resize import resize
from wmladder.ladder.models.predictions.decode import Clip
from wmladder.ladder.readout import read
from wmladder.ladder.readout.filmed import Reference

FPS = 1 / FRAME_DT
TELLING_STEP = 0.008  # m that a body must move in the context's last frame, to tell that frame from its neighbours
SAME_FRAME = 0.3  # share of that step within which a frame counts as the context's
AGREEMENT = 0.8  # share of the telling clips
SLACK = 4  # frames by which a block may run over
ASK_FOR_SKIP = "Pass --skip-frames N with the number of frames that precede the future: 0 if there are none."


@dataclass(frozen=True)
class Alignment:
    """One convention for a whole folder."""

    fps: float = FPS  # frames of a file for each second of the scene
    skip: int = 0  # frames before the future

    def picks(self, horizon: int) -> Array:
        """The frames to score. Frame j after those skipped shows the time (j + 1) / fps."""
        return np.asarray(self.skip - 1 + np.floor(np.arange(1, horizon + 1) * self.fps / FPS + 0.5), dtype=int)


@dataclass(frozen=True)
class ClipTiming:
    """What one clip shows about the convention."""

    name: str
    horizon: int
    count: int
    fps: float | None
    lead: int | None  # leading frames that repeat the context; None if that cannot be told
    still: bool  # the frame after those is the context's last again

    @classmethod
    def at(cls, name: str, clip: Clip, reference: Reference, branch: str) -> "ClipTiming":
        truth = reference.case.branches[branch]
        past = reference.history(branch, PIXELS).positions[::-1]
        steps = np.nan_to_num(np.linalg.norm(past[0] - past[1], axis=-1))
        lead, still = None, False
        if steps.max() > TELLING_STEP * truth.scene.scale:
            body = int(steps.argmax())
            opening = read(truth.scene, resize(clip.frames[: truth.context + 1], reference.read_size))
            lead, still = _lead(opening.positions[:, body], past[:, body], SAME_FRAME * float(steps[body]))
        return cls(name, truth.horizon, len(clip.frames), clip.fps, lead, still)


def _lead(opening: Floats, past: Floats, tolerance: float) -> tuple[int | None, bool]:
    """Compare one body's first positions in a clip with those of the context, which are given latest first."""
    gaps = np.linalg.norm(opening[:, None] - past, axis=-1)
    for lead in range(min(gaps.shape), 0, -1):
        along = gaps[np.arange(lead), np.arange(lead)[::-1]]
        if along[-1] < tolerance and (along < tolerance).sum() >= AGREEMENT * np.isfinite(along).sum():
            return lead, bool(lead < len(opening) and gaps[lead, 0] < tolerance)
    return (0 if np.isfinite(gaps[0, 0]) else None), False


def infer_alignment(timings: Sequence[ClipTiming], fps: float | None, skip: int | None) -> Alignment:
    """Work out whatever the user did not state, or say which flag is needed."""
    rate = _rate(timings, skip) if fps is None else fps
    return Alignment(rate, _skip(timings, rate) if skip is None else skip)


def _rate(timings: Sequence[ClipTiming], skip: int | None) -> float:
    labels = Counter(round(timing.fps or FPS, 1) for timing in timings if timing.count > 1)
    label, longest = labels.most_common(1)[0][0] if labels else FPS, max(timings, key=lambda timing: timing.horizon)
    lead = max(timing.lead or 0 for timing in timings) if skip is None else skip
    if longest.count - lead < longest.horizon + SLACK and (label <= FPS or not _in_proportion([longest], label)):
        return FPS  # about as many frames as were asked for
    several = len({timing.horizon for timing in timings}) > 1
    if label > FPS and several and _in_proportion(timings, label):
        return label
    if label > FPS and longest.count - lead < longest.horizon * label / FPS - SLACK:
        return FPS  # at its label's rate it would not last the horizon
    implied = FPS * longest.count / longest.horizon
    if label == FPS and not (several and _in_proportion(timings, implied)):
        return FPS  # with extra frames at the end
    raise InputError(
        f"{longest.name} has {longest.count} frames{f', labelled {label:g} a second' * (label != FPS)}, and "
        f"{longest.horizon} at {FPS:g} a second are needed. Pass --fps {FPS:g} to take them one for one and drop the "
        f"rest, or --fps {label if label > FPS else implied:.4g} if they were really made at that rate."
    )


def _in_proportion(timings: Sequence[ClipTiming], fps: float) -> bool:
    return all(abs(timing.count - timing.horizon * fps / FPS) <= 1.5 for timing in timings)


def _skip(timings: Sequence[ClipTiming], fps: float) -> int:
    spare = [timing for timing in timings if timing.count > Alignment(fps).picks(timing.horizon)[-1] + 1]
    if not math.isclose(fps, FPS):
        if spare:
            raise InputError(f"{spare[0].name} is longer than the horizon at {fps:g} frames a second. {ASK_FOR_SKIP}")
        return 0
    if not spare:
        # A model that stands still is scored as it is. One that repeats the context and then moves is a frame short.
        telling = [timing for timing in timings if timing.lead is not None and timing.horizon > 1]
        short = [timing for timing in telling if timing.lead and not timing.still]
        if short and len(short) >= AGREEMENT * len(telling):
            raise InputError(
                f"{short[0].name} starts by repeating the context, and has no frame to spare. {ASK_FOR_SKIP}"
            )
        return 0
    votes = Counter(timing.lead for timing in timings if timing.lead is not None)
    if votes and votes.most_common(1)[0][1] >= AGREEMENT * votes.total():
        return min(votes.most_common(1)[0][0], max(timing.count - timing.horizon for timing in spare))
    raise InputError(
        f"{spare[0].name} has {spare[0].count} frames where {spare[0].horizon} are needed, and the clips do not show "
        f"whether the rest come first or last. {ASK_FOR_SKIP}"
    )
