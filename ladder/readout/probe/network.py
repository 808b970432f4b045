"""A small network that says what lies at one cell of the picture. It is plain NumPy, so a probe needs no torch."""

import math
from itertools import pairwise

import numpy as np
from scipy.special import expit

from wmladder.envs.core.arrays import Array

HIDDEN = (128, 64)
BATCH = 256
EPOCHS = 12
STEPS = (600, 5000)  # least and most
LEARNING_RATE = 4e-3
WEIGHT_DECAY = 0.05
HUBER = 0.1  # error beyond which a target's loss grows linearly


class CellNetwork:
    """From features [N, F] to outputs [N, 1 + T]: the log odds that a body is there, and then T targets about it."""

    def __init__(self, features: Array, targets: Array, weights: Array) -> None:
        """Fit it to targets [N, T], which are NaN where no body is. `weights` [T] are those of their losses."""
        rng = np.random.default_rng(0)
        sample = features[:: len(features) // 10_000 + 1].astype(np.float32)
        deviations = sample.std(axis=0)
        self._centre = sample.mean(axis=0)
        # A feature that hardly varied here must not be magnified, since a prediction of it will vary.
        self._scale = deviations + 0.1 * deviations.mean() + np.float32(1e-12)
        sizes = (features.shape[1], *HIDDEN, 1 + targets.shape[1])
        self._layers = [
            rng.normal(0, rows**-0.5, (rows + 1, columns)).astype(np.float32) for rows, columns in pairwise(sizes)
        ]
        for layer in self._layers:
            layer[-1] = 0  # the biases
        self._train(features, targets, weights.astype(np.float32), rng)

    def __call__(self, features: Array) -> Array:
        return self._activations(features)[-1]

    def _activations(self, features: Array) -> list[Array]:
        activations = [(features.astype(np.float32) - self._centre) / self._scale]
        for layer in self._layers:
            values = activations[-1] @ layer[:-1] + layer[-1]
            activations.append(values if layer is self._layers[-1] else np.maximum(values, 0, out=values))
        return activations

    def _gradients(self, features: Array, targets: Array, weights: Array) -> list[Array]:
        *inputs, outputs = self._activations(features)
        slopes = np.empty_like(outputs)
        slopes[:, 0] = expit(outputs[:, 0]) - np.isfinite(targets[:, 0])
        slopes[:, 1:] = weights * np.nan_to_num(np.clip((outputs[:, 1:] - targets) / HUBER, -1, 1))
        slopes /= len(features)
        gradients = []
        for layer, given in zip(reversed(self._layers), reversed(inputs), strict=True):
            gradients.append(np.vstack([given.T @ slopes, slopes.sum(axis=0)]))
            if layer is not self._layers[0]:
                slopes = (slopes @ layer[:-1].T) * (given > 0)
        return gradients[::-1]

    def _train(self, features: Array, targets: Array, weights: Array, rng: np.random.Generator) -> None:
        """AdamW, at a rate that rises quickly and then falls to zero."""
        steps = int(np.clip(EPOCHS * len(features) / BATCH, *STEPS))
        means = [np.zeros_like(layer) for layer in self._layers]
        squares = [np.zeros_like(layer) for layer in self._layers]
        for step in range(1, steps + 1):
            rows = rng.integers(len(features), size=BATCH)
            gradients = self._gradients(features[rows], targets[rows], weights)
            rate = LEARNING_RATE * min(step / 50, 1) * (1 - step / steps)
            unbiased = rate * math.sqrt(1 - 0.99**step) / (1 - 0.9**step)
            for layer, gradient, mean, square in zip(self._layers, gradients, means, squares, strict=True):
                mean += 0.1 * (gradient - mean)
                square += 0.01 * (gradient * gradient + 1e-16 - square)
                layer *= 1 - rate * WEIGHT_DECAY
                layer -= unbiased * mean / np.sqrt(square)
