"""A sample of the latents that a probe was fitted on."""

import math

import numpy as np

from wmladder.envs.core.arrays import Array
from wmladder.ladder.readout.probe.cells import layouts_of
from wmladder.ladder.readout.probe.sketch import sketch

KEPT_TOKENS = 2048
SKETCH_LENGTH = 4096  # numbers to which a whole latent is shortened


def sketched(latents: Array) -> Array:
    """Latents [N, ...] as vectors [N, D] with about the same distances."""
    return sketch(latents.reshape(len(latents), -1), SKETCH_LENGTH).astype(np.float32)


class Familiar:
    def __init__(self, scenes: int) -> None:
        self._tokens_a_scene = math.ceil(KEPT_TOKENS / scenes)
        self._rng = np.random.default_rng(0)
        self._tokens: list[Array] = []
        self._wholes: list[Array] = []  # one of each scene
        self._varies_in_a_scene = False

    def learn(self, latents: Array) -> None:
        """Take in one scene's latents [N, ...]."""
        tokens = _tokens(latents)
        self._tokens.append(tokens[self._rng.permutation(len(tokens))[: self._tokens_a_scene]])
        self._wholes.append(sketched(latents[-1:])[0])
        self._varies_in_a_scene |= bool((latents != latents[0]).any())

    @property
    def spread(self) -> float:
        """The root mean square distance between the latents of two scenes."""
        return math.sqrt(2 * np.var(self._wholes, axis=0, dtype=float).sum())

    @property
    def is_constant(self) -> bool:
        return not self._varies_in_a_scene and not np.ptp(self._wholes, axis=0).any()

    def distance(self, latent: Array) -> float:
        """The mean distance from one latent's tokens to the nearest familiar ones. A vector is one token."""
        known = np.concatenate(self._tokens)
        centre = known.mean(axis=0)
        known = known - centre
        tokens = _tokens(latent[None]) - centre
        squares = (known**2).sum(axis=1) - 2 * tokens @ known.T
        return float(np.sqrt(np.maximum(squares.min(axis=1) + (tokens**2).sum(axis=1), 0)).mean())


def _tokens(latents: Array) -> Array:
    tokens = layouts_of(latents.shape[1:])[0].tokens(latents)
    return tokens.reshape(-1, tokens.shape[-1])
