"""What the network learns from: batches from a training set, and a loss for each of the two stages.

Beside pixels and actions, the labels are the bodies' positions, visibility, shapes and radii, and the camera.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from wmladder.envs.core.arrays import Array
from wmladder.envs.tabletop.hues import HUES, hue_slots
from wmladder.envs.tabletop.scene import Scene
from wmladder.ladder.core.resize import resize
from wmladder.ladder.models.latent.model import draw_noise
from wmladder.ladder.models.latent.network import Network
from wmladder.ladder.models.latent.perception import CORNERS, SHAPES, SIZE, as_images, grid, sample, warp
from wmladder.scenarios.store.dataset import Dataset, Episode

FRAME_PAIRS, TRACKS = 24, 96  # in a batch of each stage
CONTEXTS = (3, 4, 6, 8, 16)  # frames
LONGEST_ROLLOUT = 20  # frames
NOISY_FROM = 0.75  # share of the second stage after which samples are drawn, and scored by the energy score
USUAL_PRESENT = 15  # the frame at which scenarios' histories end


class Labels(NamedTuple):
    """One episode's."""

    slots: Array  # [O]
    points: Array  # [T, O, 2]; where each body stands, in the image
    visible: Array  # [T, O]
    shapes: Array  # [O]
    radii: Array  # [O], decimetres
    corners: Array  # [4, 2]

    @classmethod
    def of(cls, episode: Episode) -> "Labels":
        scene = Scene.from_dict(episode.scene)
        feet = (episode.positions * (1, 1, 0), np.pad(CORNERS, ((0, 0), (0, 1))))
        points, corners = (scene.look.camera.project(x, (2, 2)).astype(np.float32) - 1 for x in feet)
        return cls(
            hue_slots(scene),
            points,
            episode.visible.astype(np.float32),
            np.array([SHAPES.index(body.shape) for body in scene.bodies]),
            np.array([5 * (body.radius + body.reach) for body in scene.bodies], np.float32),
            corners,
        )


class PerceptionLoss:
    """The first stage: find the bodies in one frame, and paint them where they are in another."""

    def __init__(self, network: Network, dataset: Dataset, labels: list[Labels]) -> None:
        self.module, self._labels = network.perception, labels
        self._frames, self._starts = dataset.clips(1), np.cumsum([0, *dataset.lengths])

    def _pair(self, rng: np.random.Generator) -> list[Array]:
        episode = int(rng.integers(len(self._labels)))
        labels = self._labels[episode]
        times = rng.integers(len(labels.points), size=2)
        frames = np.concatenate([self._frames[self._starts[episode] + t]["pixels"] for t in times])
        points, visible = np.zeros((2, len(HUES), 2), np.float32), np.zeros((2, len(HUES)), np.float32)
        shapes, radii = np.zeros(len(HUES), np.int64), np.zeros(len(HUES), np.float32)
        points[:, labels.slots], visible[:, labels.slots] = labels.points[times], labels.visible[times]
        shapes[labels.slots], radii[labels.slots] = labels.shapes, labels.radii
        return [resize(frames, (SIZE, SIZE)), points, visible, shapes, radii, labels.corners]

    def loss(self, rng: np.random.Generator, _progress: float) -> Tensor:
        see, batch = self.module, zip(*(self._pair(rng) for _ in range(FRAME_PAIRS)), strict=True)
        device = next(see.parameters()).device
        frames, points, visible, shapes, radii, corners = (torch.from_numpy(np.stack(x)).to(device) for x in batch)
        images, later, shown = as_images(frames[:, 0]), as_images(frames[:, 1]), visible[:, 0] > 0.25
        found, sight, heat = see.find(images)
        gaps = (grid(SIZE, images).flatten(0, 1) - points[:, 0][shown][:, None]) * SIZE / 2  # px
        wanted = (-gaps.square().sum(dim=-1) / 2).softmax(dim=-1)
        finding = (
            2 * (found - points[:, 0])[shown].norm(dim=-1).mean() * SIZE / 2
            - (wanted * heat[shown]).sum(dim=-1).mean() / 2
        )
        seeing = functional.binary_cross_entropy_with_logits(sight, visible[:, 0])
        surveying = (see.corners(images) - corners).abs().mean() * SIZE / 2

        rows, slots = shown.nonzero().T
        described = see.describe(images[rows], points[rows, 0, slots], slots)
        kind = see.kind(described)
        naming = functional.cross_entropy(kind[:, :-1], shapes[shown]) + 10 * (kind[:, -1] - radii[shown]).abs().mean()
        codes = described.new_zeros(*shown.shape, described.shape[1]).index_put((rows, slots), described)
        used = shown.float().argsort(dim=1, descending=True, stable=True)[:, : int(shown.sum(dim=1).max())]
        every = torch.arange(len(used), device=device)[:, None]
        layers = see.layers(images)
        scenery, cover = see.scenery(images, layers)
        painted = see.paint(
            (scenery, cover.detach()), codes[every, used], points[:, 1][every, used], shown[every, used].float()
        )
        before, after = (_near_colour(x) for x in (images, later))
        fair = (shown | (visible[:, 1] < 0.1)).all(dim=1)  # no body shows later that was not there to describe
        painting = ((painted - later).abs() * (0.2 + after))[fair].mean().nan_to_num()
        # Left to the painting alone, the scenery keeps the bodies: most of them hardly move.
        filling = ((layers[0] - later).abs() * before * (1 - after)).mean()
        erasing = functional.binary_cross_entropy_with_logits(layers[1], before)
        under = sample(layers[2], points.flatten(1, 2)[:, None] - points.new_tensor([0, 1 / SIZE]))[:, 0, 0].view_as(
            visible
        )
        covering = functional.binary_cross_entropy_with_logits(under, 1 - visible, reduction="none")[
            (radii > 0)[:, None].expand_as(visible)
        ].mean()
        drawing = 300 * (painting + filling) + 10 * erasing + 3 * covering
        return finding + 2 * seeing + surveying + 0.3 * naming + drawing  # type: ignore[no-any-return]


def _near_colour(images: Tensor) -> Tensor:
    """[B, 1, H, W]: 1 on a body, which alone is strongly coloured, and beside it, where its shadow falls."""
    coloured = (images.amax(dim=1, keepdim=True) - images.amin(dim=1, keepdim=True) > 0.4).float()
    return functional.max_pool2d(coloured, 5, 1, 2)


class DynamicsLoss:
    """The second stage: from the encoder's view of a history, roll forward to where the bodies really went."""

    def __init__(
        self, network: Network, dataset: Dataset, labels: list[Labels], *, actions: bool, advance: Callable[[], None]
    ) -> None:
        self.module, device = network.dynamics, next(network.parameters()).device
        longest, groups = int(dataset.lengths.max()) + LONGEST_ROLLOUT, defaultdict(list)
        for episode, known in zip(dataset, labels, strict=True):
            frames = torch.from_numpy(resize(episode.pixels, (SIZE, SIZE))).to(device)
            encoded, slots = network.encode(frames, min(USUAL_PRESENT, len(frames) - 1)), known.slots
            truth = warp(encoded.camera.inverse()[None], torch.from_numpy(known.points).to(device)[None])[0]
            pushes = torch.from_numpy(episode.actions * actions).to(device)
            series = (encoded.places[:, slots], encoded.seen[:, slots], truth, pushes)
            padded = [torch.cat([x, x.new_zeros(longest - len(x), *x.shape[1:])]) for x in series]
            groups[len(slots)].append(
                [*padded, encoded.kinds[slots], encoded.table, torch.tensor(len(frames), device=device)]
            )
            advance()
        self._groups = [[torch.stack(column) for column in zip(*group, strict=True)] for group in groups.values()]
        self._shares = np.array([len(group) for group in groups.values()]) / len(dataset)

    def _batch(self, rng: np.random.Generator, context: int, horizon: int, count: int) -> list[Any]:
        """Windows of episodes with equally many bodies, under one of the table's eight symmetries."""
        *series, kinds, table, lengths = self._groups[rng.choice(len(self._groups), p=self._shares)]
        rows = rng.integers(len(kinds), size=count)
        ends = lengths[rows].cpu().numpy()
        usual = USUAL_PRESENT + rng.integers(-1, 6, count)
        present = np.where(rng.random(count) < 0.4, usual, rng.integers(context - 1, np.maximum(ends - 4, context)))
        times = np.maximum(present - context + 1, 0)[:, None] + np.arange(context + horizon)
        places, seen, truth, actions = (x[rows[:, None], times] for x in series)
        vectors, table = [places, truth, actions], table[rows]
        if rng.random() < 0.5:
            vectors, table = [x.flip(-1) for x in vectors], table.transpose(-1, -2)
        for axis in np.flatnonzero(rng.random(2) < 0.5).tolist():
            vectors = [x * x.new_tensor([-1, 1] if axis == 0 else [1, -1]) for x in vectors]
            table = table.flip(-1 - axis)
        return [*vectors, seen, kinds[rows], table, torch.from_numpy(times < ends[:, None]).to(table)]

    def loss(self, rng: np.random.Generator, progress: float) -> Tensor:
        context, samples = int(rng.choice(CONTEXTS)), 1 + (progress >= NOISY_FROM)
        horizon = int(rng.integers(2, 4 + int((LONGEST_ROLLOUT - 3) * min(1.5 * progress, 1))))
        batch = self._batch(rng, context, horizon, TRACKS // samples)
        places, truth, actions, seen, kinds, table, real = (torch.cat([x] * samples) for x in batch)
        noise = torch.from_numpy(draw_noise(rng, len(places), horizon, places.shape[2])).to(places) * (samples - 1)
        rolled = self.module.roll(places[:, :context], seen[:, :context], kinds, table, actions[:, :-1], noise)
        errors = _length(rolled - truth[:, 1:])
        if samples == 2:
            errors = errors - 0.5 * _length(rolled - rolled.roll(len(rolled) // 2, dims=0))
        times = torch.arange(rolled.shape[1], device=rolled.device)
        scale = 0.004 + 0.003 * (times - context + 1).clamp(min=0)  # m; later frames are harder
        sightings = (seen[:, :-1] * (times < context)[:, None]).cumsum(dim=1)
        weights = (sightings > 1) * real[:, 1:, None]
        return (errors / scale[:, None] * weights).sum() / weights.sum().clamp(min=1)


def _length(vectors: Tensor) -> Tensor:
    return (vectors.square().sum(dim=-1) + 1e-8).sqrt()
