"""Fit a probe on scenes of its own, and freeze it. It knows a scene's camera and colours, as the readout does."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from wmladder.envs.core.arrays import Array, Floats, Frames
from wmladder.envs.core.kinds import renderer_of
from wmladder.envs.tabletop.hues import HUES, hue_slots
from wmladder.envs.tabletop.scene import Scene
from wmladder.envs.tasks.scene import OutsideScene
from wmladder.ladder.core.probe_report import ProbeReport
from wmladder.ladder.core.resize import resize
from wmladder.ladder.core.thresholds import THRESHOLDS
from wmladder.ladder.core.views import under_action_set, with_stride
from wmladder.ladder.models.interface import ModelSpec
from wmladder.ladder.readout.probe.heads import GridHead, VectorHead
from wmladder.ladder.rungs.tracking import capped_distance
from wmladder.ladder.stats.intervals import mean
from wmladder.scenarios.core.case import MAIN, Case, CaseId
from wmladder.scenarios.core.registry import make_case
from wmladder.scenarios.core.seeds import derive
from wmladder.scenarios.tasks.generators import practice

FRAMES_A_SCENE = 16
HELD_OUT = 0.125  # share of the scenes that choose a head, and as many again that measure its floor
PATCH = 8  # px a side of a random encoder's cell
Encode = Callable[[Frames, Floats], Array]


class Lesson(NamedTuple):
    """Windows of one scene, each as long as the model's context."""

    scene: Scene
    frames: Frames  # [B, T, H, W, 3]
    actions: Floats  # [B, T - 1, A]
    positions: Floats  # [B * T, O, 3]
    shown: Array  # [B * T, O]


def make_lesson(size: int, spec: ModelSpec, outside: OutsideScene | None, case_id: CaseId) -> Lesson:
    case = Case({MAIN: practice(outside.rig, derive(*case_id))}) if outside else make_case(case_id)
    branch = with_stride(under_action_set(case, spec.action_set) if spec.action_set else case, {}, spec.stride)[0].first
    windows = min(-(-FRAMES_A_SCENE // spec.context), len(branch.poses) // spec.context)
    times = np.linspace(0, len(branch.poses) - spec.context, windows).astype(int)[:, None] + np.arange(spec.context)
    poses = branch.poses[times.ravel()]
    footage = renderer_of(branch.scene, size).film(poses)
    frames = resize(footage.frames, spec.size or (size, size))
    frames = frames.reshape(*times.shape, *frames.shape[1:])
    return Lesson(
        branch.scene, frames, branch.actions[times[:, :-1]], branch.scene.positions(poses), footage.visible >= 0.5
    )


def _slots(scene: Scene) -> Array:
    """Which of a head's outputs stands for each body."""
    return np.arange(len(scene.bodies)) if isinstance(scene, OutsideScene) else hue_slots(scene)


@dataclass(frozen=True)
class Probe:
    head: VectorHead | GridHead
    in_image: bool  # the head gives points of the image, not of the table

    def learn(self, scene: Scene, latents: Array, positions: Floats) -> None:
        points = np.full((len(positions), max(len(HUES), len(scene.bodies)), 2), np.nan)
        points[:, _slots(scene)] = scene.look.camera.project(positions, (1, 1)) if self.in_image else positions[..., :2]
        self.head.learn(latents, points)

    def read(self, scene: Scene, latents: Array) -> Floats:
        """Latents [N, ...] to positions [N, O, 3]."""
        points = self.head.read(latents)[:, _slots(scene)]
        if self.in_image:
            return scene.look.camera.unproject(points, np.array([body.height for body in scene.bodies]))
        return scene.positions(np.pad(points, ((0, 0), (0, 0), (0, 1))))


def fit_probe(encode: Encode, lessons: Callable[[], Iterable[Lesson]], scenes: int) -> tuple[Probe, ProbeReport]:
    """The probe, and its description: its floor, beside that of the same fit on an encoder with random weights."""
    probe, errors = _fit(encode, iter(lessons()), scenes)
    grid = isinstance(probe.head, GridHead)
    _, control = _fit(lambda frames, _: _random_features(frames, grid=grid), iter(lessons()), scenes)
    head = "grid" if grid else "vector"
    return probe, ProbeReport(head, scenes, mean(errors, "m").within(0), mean(control, "m").within(0))


def _fit(encode: Encode, lessons: Iterator[Lesson], scenes: int) -> tuple[Probe, Floats]:
    def take(count: int) -> Iterator[tuple[Lesson, Array]]:
        for lesson in (x for x in islice(lessons, count) if x.shown.any()):  # else there is nothing to learn
            latents = encode(lesson.frames, lesson.actions)
            yield lesson, latents.reshape(-1, *latents.shape[2:])

    def error(probe: Probe, lesson: Lesson, latents: Array) -> float:
        cap = THRESHOLDS.scaled(lesson.scene.scale).cap
        return float(capped_distance(probe.read(lesson.scene, latents), lesson.positions, cap)[lesson.shown].mean())

    held, probes = math.ceil(HELD_OUT * scenes), list[Probe]()
    for lesson, latents in take(scenes - 2 * held):
        if not probes:
            probes += [Probe(VectorHead(latents.shape[1:]), in_image) for in_image in (False, True)]
            probes += [Probe(head, True) for head in GridHead.fitting(latents.shape[1:])]
        for probe in probes:
            probe.learn(lesson.scene, latents, lesson.positions)
    for probe in probes:
        probe.head.finish()
    best = probes[int(np.sum([[error(probe, *pair) for probe in probes] for pair in take(held)], axis=0).argmin())]
    return best, np.array([error(best, *pair) for pair in take(held)])


def _random_features(frames: Frames, *, grid: bool) -> Array:
    cells = resize(frames, (64, 64)).reshape(*frames.shape[:2], 64 // PATCH, PATCH, 64 // PATCH, PATCH, 3)
    patches = cells.swapaxes(3, 4).reshape(*frames.shape[:2], -1, 3 * PATCH**2) / np.float32(127.5) - 1
    weights = np.random.default_rng(0).normal(0, 1 / PATCH, (3 * PATCH**2, 128 if grid else 8)).astype(np.float32)
    features = np.maximum(patches @ weights, 0)
    return np.asarray(features if grid else features.reshape(*frames.shape[:2], -1))
