"""Fit a probe on scenes of its own, and freeze it. It knows a scene's camera and looks, as a readout does."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from wmladder.envs.core.arrays import Array, Bools, Floats, Frames
from wmladder.envs.core.errors import InputError
from wmladder.envs.core.resize import resize
from wmladder.envs.core.scene import Scene
from wmladder.ladder.core.probe_report import ProbeReport
from wmladder.ladder.core.thresholds import THRESHOLDS
from wmladder.ladder.readout.probe.base import Head
from wmladder.ladder.readout.probe.cells import layouts_of
from wmladder.ladder.readout.probe.detector import Detector
from wmladder.ladder.readout.probe.familiar import Familiar
from wmladder.ladder.readout.probe.regression import MAX_FEATURES, SlotRegression
from wmladder.ladder.rungs.tracking import capped_distance
from wmladder.ladder.stats.intervals import mean

HELD_OUT = 0.125  # share of the scenes that choose a head, and as many again that measure its floor
RANDOM_SIZE = 64  # px a side that a random encoder sees
RANDOM_PATCH = 4  # px a side of its cells

Encode = Callable[[Frames, Floats], Array]  # frames [B, T, H, W, 3] and actions [B, T - 1, A] to latents [B, T, ...]


class ProbeClips(NamedTuple):
    """B windows of one scene, each as long as the model's context."""

    scene: Scene
    frames: Frames  # [B, T, H, W, 3]
    actions: Floats  # [B, T - 1, A]
    positions: Floats  # [B * T, O, 3]
    shown: Bools  # [B * T, O]


@dataclass(frozen=True)
class Probe:
    """The heads that read an encoder best, and a sample of the latents that they were fitted on."""

    best: Head
    for_lookalikes: Head  # the best that tells them apart
    familiar: Familiar

    def read(self, scene: Scene, latents: Array, start: Floats) -> Floats:
        """Positions [N, O, 3] from the latents [N, ...] of one clip, before which the bodies were at `start` [O, 3]."""
        head = self.for_lookalikes if scene.has_lookalikes else self.best
        return head.read(scene, latents, start)


def fit_probe(encode: Encode, clips: Callable[[], Iterable[ProbeClips]], scenes: int) -> tuple[Probe, ProbeReport]:
    """The probe, and its floor beside that of the same fit on an encoder with random weights."""
    probe, errors = _fit(encode, iter(clips()), scenes)
    grid = probe.best.name == "grid"
    _, control = _fit(lambda frames, _: _random_features(frames, grid=grid), iter(clips()), scenes, is_control=True)
    report = ProbeReport(
        head=probe.best.name,
        scenes=scenes,
        floor=mean(errors, "m").within(0),
        random_encoder=mean(control, "m").within(0),
    )
    return probe, report


def _fit(
    encode: Encode, stream: Iterator[ProbeClips], scenes: int, *, is_control: bool = False
) -> tuple[Probe, Floats]:
    """The best of the candidate heads, and its error in each of the last scenes."""
    held_out = math.ceil(HELD_OUT * scenes)
    heads: list[Head] = []
    familiar = Familiar(scenes - 2 * held_out)
    for clips, latents in _encoded(encode, islice(stream, scenes - 2 * held_out)):
        heads = heads or _candidates(clips.scene, latents.shape[1:])
        familiar.learn(latents)
        for head in heads:
            head.learn(clips.scene, latents, clips.positions, clips.shown)
    if familiar.is_constant and not is_control:
        raise InputError(
            "encode returns the same latent for every frame of every scene, so nothing can be read from it. The "
            "encoder has collapsed, or gets no picture: check its weights, and that it takes uint8 [B, T, H, W, 3]."
        )
    for head in heads:
        head.finish()

    totals = np.zeros(len(heads))
    for clips, latents in _encoded(encode, islice(stream, held_out)):
        totals += [_error(head, clips, latents) for head in heads]
    ranked = [heads[index] for index in np.argsort(totals, kind="stable")]
    probe = Probe(ranked[0], next(head for head in ranked if head.tells_lookalikes_apart), familiar)
    errors = [_error(probe, clips, latents) for clips, latents in _encoded(encode, islice(stream, held_out))]
    return probe, np.array(errors)


def _candidates(scene: Scene, shape: tuple[int, ...]) -> list[Head]:
    """Regression on a large grid is slow, and has a chance only where every scene has the same bodies."""
    detectors = [Detector(cells) for cells in layouts_of(shape)]
    if detectors[0].name == "grid" and math.prod(shape) > MAX_FEATURES and scene.slot_count > len(scene.bodies):
        return [*detectors]
    heads: list[Head] = [*detectors, SlotRegression(scene, shape, in_image=False)]
    if scene.axes == 2:  # only then do a point of the image and z fix a position
        heads.append(SlotRegression(scene, shape, in_image=True))
    return heads


def _encoded(encode: Encode, stream: Iterable[ProbeClips]) -> Iterator[tuple[ProbeClips, Array]]:
    """Each scene that shows anything, with its latents [B * T, ...]."""
    for clips in stream:
        if clips.shown.any():
            latents = encode(clips.frames, clips.actions)
            yield clips, latents.reshape(-1, *latents.shape[2:])


def _error(probe: Probe | Head, clips: ProbeClips, latents: Array) -> float:
    cap = THRESHOLDS.scaled(clips.scene.scale).cap
    errors = capped_distance(probe.read(clips.scene, latents, clips.positions[0]), clips.positions, cap)
    return float(errors[clips.shown].mean())


def _random_features(frames: Frames, *, grid: bool) -> Array:
    """Rectified random mixtures of each patch's pixels: as a grid [B, T, cells, D], or as one vector."""
    leading = frames.shape[:2]
    side = RANDOM_SIZE // RANDOM_PATCH
    inputs = 3 * RANDOM_PATCH**2
    cells = resize(frames, (RANDOM_SIZE, RANDOM_SIZE)).reshape(*leading, side, RANDOM_PATCH, side, RANDOM_PATCH, 3)
    patches = cells.swapaxes(3, 4).reshape(*leading, -1, inputs) / np.float32(127.5) - 1
    outputs = 32 if grid else 2
    weights = np.random.default_rng(0).normal(0, 1 / RANDOM_PATCH, (inputs, outputs)).astype(np.float32)
    features = np.maximum(patches @ weights, 0)
    return np.asarray(features if grid else features.reshape(*leading, -1))
