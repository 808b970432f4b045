"""Shorten long latents, and keep the distances between them."""

from functools import lru_cache

import numpy as np
from scipy import sparse

from wmladder.envs.core.arrays import Array


def sketch(vectors: Array, most: int) -> Array:
    """Sum vectors [N, D] into at most `most` random signed buckets. A squared distance errs by sqrt(2 / most)."""
    if vectors.shape[1] <= most:
        return vectors
    return np.asarray(_fixed_hashing(vectors.shape[1], most) @ vectors.T).T


@lru_cache(maxsize=4)
def _fixed_hashing(size: int, width: int) -> sparse.csr_array:
    return hashing(size, width, np.random.default_rng(0))


def hashing(size: int, width: int, rng: np.random.Generator) -> sparse.csr_array:
    """A matrix [width, size] that adds each number to one bucket, with a random sign."""
    signs = rng.choice(np.array([-1, 1], np.float32), size)
    buckets = rng.permutation(size) % width
    return sparse.csr_array((signs, (buckets, np.arange(size))), (width, size))
