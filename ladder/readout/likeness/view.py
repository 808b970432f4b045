"""Estimate what has happened to a frame as a whole: how its camera, colours and sharpness differ from the truth's."""

import math
from dataclasses import dataclass

import numpy as np

from wmladder.envs.core.arrays import Array
from wmladder.envs.core.jit import kernel
from wmladder.ladder.readout.likeness.alignment import Aligner, Guess, blur_change, furthest
from wmladder.ladder.readout.likeness.background import Background
from wmladder.ladder.readout.likeness.filters import blur, mix
from wmladder.ladder.readout.likeness.tone import fit_tone

# The first four are about the share of a frame's variance that a guess leaves unexplained.
WORSE = 1.15  # times what it was, above which other guesses at the camera are tried...
LITTLE = 0.0005  # ...if it is also this much more
CLEARLY_BETTER = 1.4  # how many times less a moved camera must leave than a still one
UNRECOGNISED = 0.4  # above this the camera cannot be told, and is taken to stand still
STILL = 0.15  # px; so is one that has moved no pixel further
MAX_SHIFT = 0.25  # of the image's width; so is one that has moved further
START_BLUR = 0.03  # of the image's width; blurred edges find their place from further away
KEPT_BLUR = 0.1  # px by which the last frame's backdrop may be off and be kept
KEPT_COLORS = 1.0  # levels; likewise
NOISE_GAIN = math.sqrt(math.pi / 2) / 2  # from the mean size of a 2 by 2 checkerboard sum to a standard deviation


@dataclass(frozen=True)
class Backdrop:
    """The background as a frame shows it."""

    weights: Array  # as in `Guess`
    blur: float  # px^2
    sharp: Array  # [3, H, W]
    blurred: Array  # [3, H, W]
    gains: Array  # [3]; a true colour times these...
    offsets: Array  # ...plus these, [3], is about how the frame would show it
    drift: float  # levels from the true background, on average


@dataclass(frozen=True)
class View:
    """A frame, as the true camera would have seen it."""

    backdrop: Backdrop
    residual: Array  # [3, H, W]; the frame less its backdrop
    noise: float  # levels
    camera_drift: float  # px, the root mean square over the image
    shows_background: bool


class ViewTracker:
    """Fits the frames of one clip in order, each starting from the one before."""

    def __init__(self, background: Background) -> None:
        self._background = background
        self._true = Guess(None, np.eye(3, len(background.layers)), 0.0)
        self._guess = self._true
        self._usual = 0.0  # the least that was left unexplained since the camera was last looked for
        self._backdrop: Backdrop | None = None

    def fit(self, image: Array) -> View:
        """Fit the next frame, [3, H, W]."""
        aligner = Aligner(self._background, image)
        guess = aligner.improve(self._guess)
        if guess.unexplained > WORSE * self._usual + LITTLE:
            guess = self._look_for_camera(aligner, guess, image.shape[2])
            self._usual = guess.unexplained
        self._usual = min(self._usual, guess.unexplained)
        self._guess = guess
        shows_background = guess.unexplained < 1
        if not shows_background:  # what is left of the scene in such a guess would stand out as spots
            guess = Guess(None, self._background.flat(np.median(image, axis=(1, 2))), 0.0)
        backdrop = self._backdrop = self._backdrop_for(guess)
        residual = _difference(aligner.straightened(guess.shift), backdrop.blurred)
        camera_drift = 0.0
        if guess.shift is not None:
            camera_drift = math.sqrt((guess.shift**2 * (1, 1 / 3, 1 / 3)).sum())
        return View(backdrop, residual, _noise(residual), camera_drift, shows_background)

    def _look_for_camera(self, aligner: Aligner, guess: Guess, width: int) -> Guess:
        """The best of a still camera, one that went on from the last frame's, and one that jumped."""
        still = guess if guess.shift is None else aligner.improve(self._true)
        moved = guess
        if guess.shift is None:
            moved = aligner.improve(guess._replace(shift=np.zeros((2, 3))))
        if _reach(moved) > STILL and moved.unexplained > WORSE * self._usual + LITTLE:
            jumped = aligner.improve(self._true._replace(shift=np.zeros((2, 3)), blur=(START_BLUR * width) ** 2))
            moved = min(moved, jumped, key=lambda each: each.unexplained)
        better = moved.unexplained < min(still.unexplained / CLEARLY_BETTER, UNRECOGNISED)
        return moved if better and STILL < _reach(moved) < MAX_SHIFT * width else still

    def _backdrop_for(self, guess: Guess) -> Backdrop:
        """The last frame's is kept while it is as good."""
        background = self._background
        last = self._backdrop
        same_blur = last is not None and blur_change(last.blur, guess.blur) < KEPT_BLUR
        if last and same_blur and background.color_change(last.weights, guess.weights) < KEPT_COLORS:
            return last
        sharp = mix(guess.weights, background.layers)
        tone = fit_tone(background.image, sharp, *background.samples)
        return Backdrop(guess.weights, guess.blur, sharp, blur(sharp, guess.blur, edges=True), *tone)


def _reach(guess: Guess) -> float:
    return 0.0 if guess.shift is None else furthest(guess.shift)


@kernel
def _difference(image: Array, background: Array) -> Array:
    """The image less the background, and zero where the image is NaN."""
    result = np.empty(image.size, np.float32)
    seen = image.reshape(-1)
    expected = background.reshape(-1)
    for i in range(len(result)):
        result[i] = np.float32(0) if math.isnan(seen[i]) else seen[i] - expected[i]
    return result.reshape(image.shape)


@kernel
def _noise(residual: Array) -> float:
    """The standard deviation of white noise, from the part of the residual that alternates from pixel to pixel."""
    _, height, width = residual.shape
    total = 0.0
    count = 0
    for channel in range(3):
        for y in range(0, height - 1, 4):
            for x in range(0, width - 1, 2):
                upper = residual[channel, y, x] - residual[channel, y, x + 1]
                lower = residual[channel, y + 1, x] - residual[channel, y + 1, x + 1]
                total += abs(upper - lower)
                count += 1
    return NOISE_GAIN * total / count
