"""Random clips of a training set, which is held in memory. Nothing but its pixels and actions is read."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

import wmladder
from zoo.networks.base import SIZE, STRIDE


class Clips:
    """Every stretch of `length` frames, at the zoo's stride, in a split's first episodes."""

    def __init__(self, folder: Path, split: str, length: int, episodes: int | None = None) -> None:
        dataset = wmladder.load(folder, split=split)
        pixels = []
        actions = []
        starts = []
        frames = 0
        for number in range(min(episodes or len(dataset), len(dataset))):
            episode = dataset[number]
            pixels.append(episode.pixels)
            actions.append(np.pad(episode.actions, ((0, 1), (0, 0)), "edge"))
            starts.append(frames + np.arange(len(episode.pixels) - (length - 1) * STRIDE))
            frames += len(episode.pixels)
        if pixels[0].shape[1:3] != (SIZE, SIZE):
            raise SystemExit(f"The zoo's models see {SIZE} px. Generate {folder} again, with --size {SIZE}.")
        self.episodes = len(pixels)
        self.actions = torch.from_numpy(np.concatenate(actions))
        self._pixels = torch.from_numpy(np.concatenate(pixels))
        self._starts = torch.from_numpy(np.concatenate(starts))
        self._offsets = torch.arange((length - 1) * STRIDE + 1)

    def sample(self, count: int) -> tuple[Tensor, Tensor]:
        """Frames [B, T, H, W, 3] and their actions [B, T - 1, STRIDE * A], drawn with torch's own generator."""
        rows = self._starts[torch.randint(len(self._starts), (count, 1))] + self._offsets
        frames = self._pixels[rows[:, ::STRIDE]]
        return frames, self.actions[rows[:, :-1]].reshape(count, frames.shape[1] - 1, -1)
