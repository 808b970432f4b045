"""Two small readers of latents. Each learns from latents [N, ...] and points [N, slots, 2], NaN for no body."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import linalg, sparse

from wmladder.envs.core.arrays import Array, Floats

MAX_FEATURES = 1536  # a longer vector is folded down to this many at random
RANDOM_FEATURES = 512  # rectified random mixtures, which let a linear fit bend
PENALTIES = 10.0 ** np.arange(-6, 2)  # of ridge regression, relative to the features' mean variance
FLAT = 0.01  # of the features' mean spread
MAX_CHANNELS = 2048
HEAT_WIDTH = 0.6  # cells


class VectorHead:
    """Ridge regression on the whole latent as one vector."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        size, rng = math.prod(shape), np.random.default_rng(0)
        width = min(size, MAX_FEATURES)
        signs = rng.choice(np.array([-1, 1], np.float32), size)
        self._fold = sparse.csr_array((signs, (rng.permutation(size) % width, np.arange(size))), (width, size))
        self._mix = rng.normal(0, width**-0.5, (width, RANDOM_FEATURES))
        self._seen: list[tuple[Array, Floats]] = []

    def learn(self, latents: Array, points: Floats) -> None:
        self._seen.append((self._folded(latents), points))

    def finish(self) -> None:
        """Each slot's penalty is chosen on the last fifth of what was learned, which holds other scenes."""
        folded, points = (np.concatenate(part) for part in zip(*self._seen, strict=True))
        spreads = folded.std(axis=0)
        # A feature that hardly varied here must not be magnified, since a prediction of it will vary.
        self._seen, self._centre, self._scale = [], folded.mean(axis=0), spreads + FLAT * spreads.mean() + 1e-12
        features, early = self._features(folded), np.arange(len(folded)) < 0.8 * len(folded)
        self._weights = np.zeros((features.shape[1], *points.shape[1:]))
        for slot in range(points.shape[1]):
            known = np.isfinite(points[:, slot, 0])
            fit, check = known & early, known & ~early
            if fit.any() and check.any():
                trials = _ridge(features[fit], points[fit, slot], PENALTIES.tolist())
                errors = [np.linalg.norm(features[check] @ w - points[check, slot], axis=-1).mean() for w in trials]
                (self._weights[:, slot],) = _ridge(features[known], points[known, slot], [PENALTIES[np.argmin(errors)]])

    def read(self, latents: Array) -> Floats:
        return np.asarray(np.tensordot(self._features(self._folded(latents)), self._weights, 1))

    def _folded(self, latents: Array) -> Array:
        return np.asarray(self._fold @ latents.reshape(len(latents), -1).T).T

    def _features(self, folded: Array) -> Floats:
        scaled = (folded - self._centre) / self._scale
        return np.hstack([scaled, np.maximum(scaled @ self._mix, 0), np.full((len(scaled), 1), 100.0)])


def _ridge(features: Floats, targets: Floats, penalties: Sequence[float]) -> list[Floats]:
    wide = len(features) < features.shape[1]  # then the dual form is the smaller
    gram, wanted = (features @ features.T, targets) if wide else (features.T @ features, features.T @ targets)
    solved = [
        linalg.cho_solve(linalg.cho_factor(gram + p * len(features) * np.eye(len(gram))), wanted) for p in penalties
    ]
    return [features.T @ x if wide else x for x in solved]


class GridHead:
    """One linear detector for each slot, shared by all cells of a square grid of features. Points are in [0, 1]."""

    def __init__(self, side: int, channels: int, *, channels_first: bool) -> None:
        self._side, self._channels, self._channels_first = side, channels, channels_first
        line = (np.arange(side) + 0.5) / side
        self._cells = np.stack(np.meshgrid(line, line), axis=-1).reshape(-1, 2)
        self._gram, self._moments = np.zeros((channels + 1, channels + 1)), np.zeros(())

    @classmethod
    def fitting(cls, shape: tuple[int, ...]) -> list["GridHead"]:
        """A head for each way to see a latent as a grid: [cells, D], [side, side, D], or with D first."""
        heads = []
        for first in (False, True) if len(shape) in (2, 3) else ():
            channels, cells = (shape[0], shape[1:]) if first else (shape[-1], shape[:-1])
            side = math.isqrt(math.prod(cells))
            if side >= 4 and channels <= MAX_CHANNELS and cells in ((side, side), (side * side,)):
                heads.append(cls(side, channels, channels_first=first))
        return heads

    def learn(self, latents: Array, points: Floats) -> None:
        features = self._features(latents).reshape(-1, self._channels + 1)
        gaps = (self._cells[:, None] - points[:, None]) * self._side
        heat = np.nan_to_num(np.exp(-(gaps**2).sum(axis=-1) / (2 * HEAT_WIDTH**2)))
        self._gram += features.T @ features
        self._moments = self._moments + features.T @ heat.reshape(len(features), -1).astype(np.float32)

    def finish(self) -> None:
        self._weights = np.linalg.solve(self._gram + np.diag(1e-5 * self._gram.diagonal() + 1e-9), self._moments)

    def read(self, latents: Array) -> Floats:
        """The centroid of the heat around its peak."""
        heat = (self._features(latents) @ self._weights.astype(np.float32)).swapaxes(1, 2)
        near = np.abs(self._cells - self._cells[heat.argmax(axis=-1)][:, :, None]).max(axis=-1) < 1.5 / self._side
        weights = near * (np.maximum(heat, 0) ** 1.5 + 1e-12)
        return np.asarray(weights @ self._cells / weights.sum(axis=-1, keepdims=True))

    def _features(self, latents: Array) -> Array:
        cells = np.moveaxis(latents, 1, -1) if self._channels_first else latents
        return np.pad(cells.reshape(len(latents), -1, self._channels), ((0, 0), (0, 0), (0, 1)), constant_values=1)
