"""Teach the network from scenes that no suite holds, degraded as a model's frames may be."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from wmladder.envs.core.arrays import Array
from wmladder.envs.core.trajectory import Trajectory
from wmladder.envs.tasks.renderer import TaskRenderer
from wmladder.envs.tasks.scene import MARGIN, SCREEN, TaskScene
from wmladder.ladder.readout.keypoints.network import CELLS, SIZE, Keypoints, cell_centres, to_points
from wmladder.ladder.stats.images import changed_pixels
from wmladder.scenarios.core.case import Branch
from wmladder.scenarios.tasks.generating import practice_branch

SCENES = 320
FRAMES_SIMULATED = 240  # of each; far more than a suite's, so that rare poses turn up
FRAMES_A_LESSON = 6  # at random
UNUSUAL_A_LESSON = 3  # on average
ERASURES = 3
FAINT = 0.6  # of the pixels that erasing a part usually changes
STEPS = 1600
BATCH = 25
NONSENSE = 2  # frames of a batch that show nothing
LEARNING_RATE = 8e-3
MISSED = 3  # extra weight on finding a part that is there, since a false absence costs a model the cap
BENEFIT = (1.0, 2.0)  # logits: by which the least clear true part must be found, and the most that is added for that
SHIFT = 3  # px by which a batch is moved, at most


class Lesson(NamedTuple):
    """Frames of one scene. The first is under the screen, and the last few repeat others with parts erased."""

    frames: Array
    points: Array
    shown: Array  # [T, O]
    near: Array  # whether a part shows, or nearly
    erased: Array  # [ERASURES, O]; the pixels that erasing this part alone changed, or NaN


def _unusual(branches: Sequence[Branch]) -> Array:
    """[scenes, T]: frames that are each the least like those before. A body on its back is rare, but must be read."""
    places = np.stack([to_points(branch.scene, branch.clip.positions) for branch in branches])
    chosen = np.zeros(places.shape[:2], bool)
    flat = places[..., :2].clip(0, 1).astype(np.float32).reshape(chosen.size, -1)
    gaps = np.linalg.norm(flat - flat[0], axis=1)
    for _ in range(len(branches) * UNUSUAL_A_LESSON):
        chosen.flat[pick := gaps.argmax()] = True
        gaps = np.minimum(gaps, np.linalg.norm(flat - flat[pick], axis=1))
    return chosen


def _lesson(branch: Branch, unusual: Array, index: int) -> Lesson:
    rng = np.random.default_rng(index)
    scene = replace(cast(TaskScene, branch.scene), screen=(0.0, 0.0), noise=float(index % 5 == 0))
    usual = rng.choice(scene.context + scene.horizon, FRAMES_A_LESSON, replace=False)
    clip = branch.clip[np.append(usual, unusual)]
    clip.state[0, SCREEN] = rng.uniform(0, 2)
    parts = len(scene.bodies)
    gone = np.eye(parts, dtype=bool)[rng.integers(parts, size=ERASURES)] | (rng.random((ERASURES, 1)) < 0.1)
    clip = Trajectory.concatenate([clip, clip[1 : 1 + ERASURES].without(gone)])
    footage = TaskRenderer(scene, (SIZE, SIZE), draft=True).film(clip)
    changes = changed_pixels(footage.frames[-ERASURES:], footage.frames[1 : 1 + ERASURES])
    erased = np.where(gone & (gone.sum(1, keepdims=True) == 1), changes[:, None], np.nan)
    points = np.nan_to_num(to_points(scene, clip.positions))
    return Lesson(footage.frames, points, footage.visible, scene.sight(clip, -2 * MARGIN).visible, erased)


def _material(world: TaskScene) -> list[Tensor]:
    """Every lesson's frames, points, shown and near."""
    branches = [
        practice_branch(world, index, "size" if index % 6 == 5 else "", FRAMES_SIMULATED) for index in range(SCENES)
    ]
    chosen = map(np.flatnonzero, _unusual(branches))
    lessons = [_lesson(*given, index) for index, given in enumerate(zip(branches, chosen, strict=True))]
    # A part that was mostly covered anyway must not count as erased, or covered parts would be reported missing.
    changes = np.concatenate([lesson.erased for lesson in lessons]).T
    usual = np.array([np.nanmedian(part) if np.isfinite(part).any() else 0 for part in changes])
    for lesson in lessons:
        lesson.near[-ERASURES:][lesson.erased <= FAINT * usual] = 1
    return [torch.from_numpy(np.concatenate(part)) for part in zip(*(lesson[:4] for lesson in lessons), strict=True)]


def _degraded(frames: Tensor, rng: np.random.Generator) -> Tensor:
    images, rows = frames.permute(0, 3, 1, 2).float(), (len(frames), 1, 1, 1)
    blurred = functional.avg_pool2d(images, 3, 1, 1, count_include_pad=False)
    blur, grain, gain = (torch.from_numpy(rng.uniform(-1, 1, rows).astype(np.float32)) for _ in range(3))
    images = torch.lerp(images, blurred, blur.clamp(min=0)) * (1 + 0.1 * gain)
    return (images + 8 * grain.clamp(min=0) * torch.randn(images.shape[1:])).permute(0, 2, 3, 1)


def _nonsense() -> Tensor:
    """What a broken model gives: one colour, often black or white, under any amount of noise."""
    colors = (1.5 * torch.rand(NONSENSE, 1, 1, 1) + torch.rand(NONSENSE, 1, 1, 3) - 0.75).clamp(0, 1)
    amounts = (2 * torch.rand(NONSENSE, 1, 1, 1) - 0.75).clamp(0, 1)
    return 255 * torch.lerp(colors, torch.rand(SIZE, SIZE, 3), amounts)


def train(network: Keypoints, world: TaskScene) -> None:
    frames, points, shown, near = _material(world)
    optimizer = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.98), weight_decay=0.02)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, STEPS, pct_start=0.1, cycle_momentum=False)
    rng = np.random.default_rng(0)
    for _ in range(STEPS):
        rows, (right, down) = rng.integers(len(frames), size=BATCH), rng.integers(-SHIFT, SHIFT + 1, 2).tolist()
        picks = [(torch.arange(SIZE) - shift).clamp(0, SIZE - 1) for shift in (down, right)]
        images, there = _degraded(frames[rows][:, picks[0]][:, :, picks[1]], rng), shown[rows].float()
        wanted = points[rows].float() + torch.tensor([right, down, 0]) / SIZE
        images[:NONSENSE], there[:NONSENSE] = _nonsense(), 0
        # At the edge of the view or the screen either answer will do, so that all that is scored counts as found.
        unsure = near[rows].float() - there + there * ((wanted[..., :2] - 0.5).abs() > 0.49).any(dim=-1)
        unsure[:NONSENSE] = 0
        found, present, heat = network(images)
        gaps = (cell_centres() - wanted[..., None, :2]) * CELLS
        bump = (-gaps.square().sum(dim=-1)).softmax(dim=-1)
        finding = SIZE / 2 * (found - wanted).norm(dim=-1) - (bump * heat).sum(dim=-1)
        seeing = functional.binary_cross_entropy_with_logits(present, there, (1 - unsure) * (1 + MISSED * there))
        optimizer.zero_grad()
        ((finding * there * (1 - unsure)).mean() + 2 * seeing).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 5.0)
        optimizer.step()
        schedule.step()
    _trust_true_frames(network.eval(), frames, shown > 0)


@torch.no_grad()
def _trust_true_frames(network: Keypoints, frames: Tensor, shown: Tensor) -> None:
    """Where scenery can cover a part, ask for more evidence before calling it missing."""
    present = torch.cat([network(batch.float())[1] for batch in torch.split(frames, BATCH)])
    network.sure.add_((BENEFIT[0] - present.masked_fill(~shown, torch.inf).min()).clamp(0, BENEFIT[1]))
