"""Recognise the usual mistakes in turning a model's output into upright RGB bytes. They change no score."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from wmladder.envs.core.arrays import Floats, Frames
from wmladder.envs.core.resize import resize
from wmladder.ladder.core.exchange import Answer
from wmladder.ladder.readout.filmed import FilmedCase

COMPARISON_SIZE = (16, 16)  # px; this coarse, blur and noise hardly count
NEAR = 20  # levels out of 255, as a root mean square, within which a mistake must explain a frame
CLEARLY_NEARER = 0.7  # its distance, over that of the true colours
LEAST_SHARE = 0.1  # of the scenes that must show one mistake, for a warning
WHITE = 255
COLOR_FAULT = "color_fault"  # the model's measure: 1 in a scene that shows a mistake, whose name is the subject


class ColorFault(NamedTuple):
    spoil: Callable[[Frames], Frames]  # what it makes of a true frame
    symptom: str  # completes "In 30 of 32 scenes, ..."
    fix: str
    cause: str = "value_range"  # in a diagnosis
    title: str = "The pixel values are in the wrong range"


def _negative_half_lost(frame: Frames) -> Frames:
    return np.asarray(np.clip(2 * frame.astype(int) - WHITE, 0, WHITE), np.uint8)


def _negative_half_wrapped(frame: Frames) -> Frames:
    return np.asarray(2 * frame.astype(int) - WHITE).astype(np.uint8)


SCALE_ONCE = "Multiply by 255 only what lies in [0, 1]."
SHIFT_FIRST = "Apply (x + 1) / 2 first."
LAYOUT = ("frame_layout", "The frames are flipped or transposed")
COLOR_FAULTS = {
    "swapped_channels": ColorFault(
        lambda frame: frame[..., ::-1],
        "red and blue are swapped, as in OpenCV's BGR order",
        "Give RGB, as with frames[..., ::-1]; but give BGR to OpenCV's own writers.",
        "channel_order",
        "The colour channels are swapped",
    ),
    "scaled_twice": ColorFault(
        lambda frame: frame * np.uint8(WHITE),
        "the frames are negatives, as when values are scaled to bytes twice and wrap around",
        SCALE_ONCE,
    ),
    "scaled_twice_and_clipped": ColorFault(
        lambda frame: np.minimum(frame, 1) * np.uint8(WHITE),
        "the frames are white, as when values are scaled to bytes twice and clipped",
        SCALE_ONCE,
    ),
    "never_scaled": ColorFault(
        np.zeros_like,
        "the frames are black, as when values in [0, 1] are cast to bytes without scaling, or divided by 255 again",
        "Give bytes from 0 to 255, or floats from 0 to 1.",
    ),
    "signed_and_clipped": ColorFault(
        _negative_half_lost, "the frames are too dark, as when values in [-1, 1] are taken for [0, 1]", SHIFT_FIRST
    ),
    "signed_and_wrapped": ColorFault(
        _negative_half_wrapped,
        "dark parts are bright, as when values in [-1, 1] are multiplied by 255 and wrap around",
        SHIFT_FIRST,
    ),
    "upside_down": ColorFault(
        np.flipud, "the frames are upside down, as OpenGL gives them", "Give the top row first.", *LAYOUT
    ),
    "mirrored": ColorFault(np.fliplr, "left and right are swapped", "Give the left column first.", *LAYOUT),
    "transposed": ColorFault(
        lambda frame: frame.swapaxes(0, 1),
        "rows and columns are swapped, as when a transpose is used to move the channels",
        "Give [B, K, H, W, 3], as with permute(0, 1, 3, 4, 2) from [B, K, 3, H, W].",
        *LAYOUT,
    ),
}


def color_fault(answer: Answer, filmed: FilmedCase, branch: str) -> str | None:
    """The name of the mistake that an answer's first frame shows, if it has such a frame and there is one."""
    if answer.frames is None or answer.problems:
        return None
    return find_color_fault(answer.frames[0, 0], filmed.future(branch).frames[0])


def find_color_fault(frame: Frames, true_frame: Frames) -> str | None:
    """The mistake that makes a true frame [H, W, 3] look like a predicted one of any size, if there is one."""
    predicted = _coarse(frame)
    honest_gaps = predicted - _coarse(true_frame)
    distances = {}
    for name, fault in COLOR_FAULTS.items():
        gaps = predicted - _coarse(fault.spoil(true_frame))
        # A tint or a change of brightness may resemble a mistake, but does not share its pattern.
        same_pattern = _spread(gaps) < CLEARLY_NEARER * _spread(honest_gaps)
        if same_pattern and _size(gaps) < min(NEAR, CLEARLY_NEARER * _size(honest_gaps)):
            distances[name] = _size(gaps)
    return min(distances, key=distances.__getitem__, default=None)


def _coarse(frame: Frames) -> Floats:
    return resize(np.ascontiguousarray(frame), COMPARISON_SIZE).astype(float)


def _size(gaps: Floats) -> float:
    return float(np.sqrt(np.mean(gaps**2)))


def _spread(gaps: Floats) -> float:
    """The size of gaps [H, W, 3] about each channel's mean."""
    return _size(gaps - gaps.mean(axis=(0, 1)))


def color_warnings(faults: Counter[str], scenes: int) -> list[str]:
    """A warning for each mistake that enough of the scenes show."""
    warnings = []
    for name, fault in COLOR_FAULTS.items():
        if faults[name] and faults[name] >= LEAST_SHARE * scenes:
            warnings.append(f"Warning: in {faults[name]:,} of {scenes:,} scenes, {fault.symptom}. {fault.fix}")
    return warnings
