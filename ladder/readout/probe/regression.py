"""A head that regresses positions on the whole latent. It has an output for each of a world's slots.

It suits a task, whose bodies are the same in every scene, and any latent that keeps each look in a place of its own.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy import linalg

from wmladder.envs.core.arrays import Array, Bools, Floats
from wmladder.envs.core.scene import Scene
from wmladder.ladder.readout.probe.base import Head, resting_heights
from wmladder.ladder.readout.probe.sketch import hashing

MAX_FEATURES = 1536  # a longer latent is hashed down to this many numbers
RANDOM_FEATURES = 512  # random ReLU features, which make the fit nonlinear
BIAS_FEATURE = 100.0  # large, so that the penalty hardly shrinks the intercept
PENALTIES = 10.0 ** np.arange(-6, 2)  # of ridge regression, relative to the features' mean variance
TRAINING_SHARE = 0.8  # of the examples; the rest choose the penalty
SCALE_FLOOR = 0.01  # share of the features' mean standard deviation that is added to each one's


class SlotRegression(Head):
    name = "vector"
    tells_lookalikes_apart = False

    def __init__(self, scene: Scene, shape: tuple[int, ...], *, in_image: bool) -> None:
        """With `in_image` it gives points of the picture, and z apart where the scene does not fix that."""
        self._in_image = in_image
        self._points = Ridge(shape)
        self._heights = Ridge(shape) if in_image and scene.free_axes == 3 else None

    def learn(self, scene: Scene, latents: Array, positions: Floats, shown: Bools) -> None:
        points = scene.camera.project(positions, (1, 1)) if self._in_image else positions[..., : scene.free_axes]
        self._points.learn(latents, _in_slots(scene, points))
        if self._heights:
            self._heights.learn(latents, _in_slots(scene, positions[..., 2:]))

    def finish(self) -> None:
        self._points.finish()
        if self._heights:
            self._heights.finish()

    def read(self, scene: Scene, latents: Array, start: Floats) -> Floats:
        points = self._points.read(latents)[:, scene.slots]
        if not self._in_image:
            return points if scene.free_axes == 3 else scene.lift(points)
        heights = self._heights.read(latents)[:, scene.slots, 0] if self._heights else resting_heights(scene)
        return scene.camera.unproject(points, heights)


def _in_slots(scene: Scene, values: Floats) -> Floats:
    """Values [N, O, D] as [N, slots, D], with NaN where a slot has no body."""
    slotted = np.full((len(values), scene.slot_count, values.shape[-1]), np.nan)
    slotted[:, scene.slots] = values
    return slotted


class Ridge:
    """Ridge regression from latents [N, ...] to points [N, slots, D], with NaN where a slot has no body."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        size = math.prod(shape)
        width = min(size, MAX_FEATURES)
        rng = np.random.default_rng(0)
        self._hashing = hashing(size, width, rng)
        self._random_weights = rng.normal(0, width**-0.5, (width, RANDOM_FEATURES))
        self._inputs: list[Array] = []
        self._targets: list[Floats] = []

    def learn(self, latents: Array, points: Floats) -> None:
        """Add a batch of examples."""
        self._inputs.append(self._hashed(latents))
        self._targets.append(points)

    def finish(self) -> None:
        """Fit the weights. Each slot's penalty is chosen on the last examples, which come from other scenes."""
        inputs = np.concatenate(self._inputs)
        points = np.concatenate(self._targets)
        self._inputs.clear()
        self._targets.clear()

        deviations = inputs.std(axis=0)
        self._centre = inputs.mean(axis=0)
        # A feature that hardly varied here must not be magnified, since a prediction of it will vary.
        self._scale = deviations + SCALE_FLOOR * deviations.mean() + 1e-12
        features = self._features(inputs)

        early = np.arange(len(inputs)) < TRAINING_SHARE * len(inputs)
        self._weights = np.zeros((features.shape[1], *points.shape[1:]))
        for slot in range(points.shape[1]):
            targets = points[:, slot]
            known = np.isfinite(targets[:, 0])
            training = known & early
            validation = known & ~early
            if training.any() and validation.any():
                penalty = _best_penalty(features, targets, training, validation)
                self._weights[:, slot] = _ridge(features[known], targets[known], [penalty])[0]

    def read(self, latents: Array) -> Floats:
        """Predict points [N, slots, D]."""
        features = self._features(self._hashed(latents))
        return np.asarray(np.tensordot(features, self._weights, 1))

    def _hashed(self, latents: Array) -> Array:
        return np.asarray(self._hashing @ latents.reshape(len(latents), -1).T).T

    def _features(self, inputs: Array) -> Floats:
        standardised = (inputs - self._centre) / self._scale
        random_features = np.maximum(standardised @ self._random_weights, 0)
        bias = np.full((len(inputs), 1), BIAS_FEATURE)
        return np.hstack([standardised, random_features, bias])


def _best_penalty(features: Floats, targets: Floats, training: Array, validation: Array) -> float:
    """The penalty whose fit to the `training` rows has the least mean error on the `validation` rows."""
    errors = []
    for weights in _ridge(features[training], targets[training], PENALTIES.tolist()):
        residuals = features[validation] @ weights - targets[validation]
        errors.append(np.linalg.norm(residuals, axis=-1).mean())
    return float(PENALTIES[np.argmin(errors)])


def _ridge(features: Floats, targets: Floats, penalties: Sequence[float]) -> list[Floats]:
    """Regress targets [N, D] on features [N, F], and return weights [F, D] for each penalty."""
    count, width = features.shape
    if count < width:  # the dual problem is the smaller one
        gram = features @ features.T
        return [features.T @ _solve_penalised(gram, targets, penalty * count) for penalty in penalties]
    gram = features.T @ features
    moments = features.T @ targets
    return [_solve_penalised(gram, moments, penalty * count) for penalty in penalties]


def _solve_penalised(gram: Floats, right_side: Floats, penalty: float) -> Floats:
    """Solve (gram + penalty I) x = right_side."""
    factor = linalg.cho_factor(gram + penalty * np.eye(len(gram)))
    return np.asarray(linalg.cho_solve(factor, right_side))
