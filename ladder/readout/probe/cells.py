"""Ways to lay a latent over the picture, so that each cell of the picture has features."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wmladder.envs.core.arrays import Array, Floats
from wmladder.ladder.readout.probe.sketch import sketch

MOST_FEATURES = 512  # of a cell
GRID_SIDES = range(4, 65)  # cells
MOST_EXTRA_TOKENS = 8  # before a grid's own, such as a class token
VECTOR_SIDE = 10  # cells over which a vector is spread


@dataclass(frozen=True)
class Cells(ABC):
    rows: int
    columns: int

    @cached_property
    def centres(self) -> Floats:
        """[cells, 2], as shares of the picture's width and height."""
        across, down = ((np.arange(count) + 0.5) / count for count in (self.columns, self.rows))
        return np.stack(np.meshgrid(across, down), axis=-1).reshape(-1, 2)

    def features(self, latents: Array) -> Array:
        """[N, cells, F] for latents [N, ...]. They end with the cell's place."""
        own = self._own_features(latents)
        places = np.broadcast_to(self.centres, (len(own), *self.centres.shape))
        return np.concatenate([own, places], axis=-1, dtype=np.float32)

    @abstractmethod
    def tokens(self, latents: Array) -> Array:
        """The latents' smallest parts, [N, parts, at most MOST_FEATURES]."""

    @abstractmethod
    def _own_features(self, latents: Array) -> Array: ...


@dataclass(frozen=True)
class GridCells(Cells):
    """A latent that has a token for each cell, row by row. A short token is joined by its eight neighbours."""

    channels_first: bool

    def tokens(self, latents: Array) -> Array:
        if self.channels_first:
            latents = np.moveaxis(latents, 1, -1)
        count = self.rows * self.columns
        tokens = latents.reshape(len(latents), -1, latents.shape[-1])[:, -count:]
        return sketch(tokens.reshape(-1, tokens.shape[-1]), MOST_FEATURES).reshape(len(latents), count, -1)

    def _own_features(self, latents: Array) -> Array:
        tokens = self.tokens(latents)
        if 9 * tokens.shape[-1] > MOST_FEATURES:
            return tokens
        grid = tokens.reshape(len(tokens), self.rows, self.columns, -1)
        padded = np.pad(grid, ((0, 0), (1, 1), (1, 1), (0, 0)), "edge")
        windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), axis=(1, 2))
        return windows.reshape(*tokens.shape[:2], -1)


@dataclass(frozen=True)
class VectorCells(Cells):
    """Any latent as one vector. Every cell gets all of it, beside waves that tell the cell's place."""

    rows: int = VECTOR_SIDE
    columns: int = VECTOR_SIDE

    def tokens(self, latents: Array) -> Array:
        return sketch(latents.reshape(len(latents), -1), MOST_FEATURES)[:, None]

    def _own_features(self, latents: Array) -> Array:
        phases = (np.pi * self.centres[:, :, None] * (1, 2, 4, 8)).reshape(len(self.centres), -1)
        waves = np.tile(np.hstack([np.sin(phases), np.cos(phases)]), (len(latents), 1, 1))
        return np.concatenate(
            [self.tokens(latents).repeat(len(self.centres), axis=1), waves], axis=-1, dtype=np.float32
        )


def layouts_of(shape: tuple[int, ...]) -> list[Cells]:
    """Each way to take a latent as a grid: [tokens, D] or [rows, columns, D], or with D first. Or else as a vector."""
    grids: list[Cells] = []
    for channels_first, axes in ((False, shape[:-1]), (True, shape[1:])):
        if len(axes) == 1:
            side = math.isqrt(axes[0])
            axes = (side, side) if axes[0] - side**2 <= MOST_EXTRA_TOKENS else ()
        if len(axes) == 2 and all(side in GRID_SIDES for side in axes):
            grids.append(GridCells(axes[0], axes[1], channels_first))
    square = [grid for grid in grids if grid.rows == grid.columns]
    return square or grids or [VectorCells()]
