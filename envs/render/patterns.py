"""Repeating surface patterns, shared by both renderers."""

from functools import cache

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.envs.core.errors import unknown

TILE = 64  # texels a period; a power of two
PATTERNS = ("plain", "checker", "planks", "tiles", "dots", "stripes")


def pattern_index(name: str) -> int:
    if name not in PATTERNS:
        raise unknown("pattern", name, PATTERNS)
    return PATTERNS.index(name)


@cache
def tiles() -> Floats:
    """One period of each pattern, [pattern, y, x]: 0 shows a paint's colour and 1 its accent."""
    y, x = (np.indices((TILE, TILE)) + 0.5) / TILE
    plank = np.floor(3 * y)
    drawn = {
        "plain": np.zeros_like(x),
        "checker": (x < 0.5) ^ (y < 0.5),
        "planks": np.where(3 * y - plank < 0.07, 1.0, (plank * 0.37) % 0.75),
        "tiles": (x % 0.5 < 0.04) | (y % 0.5 < 0.04),
        "dots": np.hypot(x % 0.5 - 0.25, y % 0.5 - 0.25) < 0.1,
        "stripes": (x + y) % 1 < 0.5,
    }
    return np.stack([drawn[name] for name in PATTERNS]).astype(np.float32)
