"""Repeating surface patterns, shared by both renderers."""

from functools import cache

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.envs.core.errors import unknown

TILE = 64  # texels per period; a power of two
PATTERNS = ("plain", "checker", "planks", "tiles", "dots", "stripes")

PLANKS = 3  # per period
PLANK_SEAM = 0.07  # share of a plank's width
GROUT_WIDTH = 0.04  # periods
DOT_RADIUS = 0.1  # periods


def pattern_index(name: str) -> int:
    """The index of a pattern in PATTERNS and in `tiles`."""
    if name not in PATTERNS:
        raise unknown("pattern", name, PATTERNS)
    return PATTERNS.index(name)


@cache
def tiles() -> Floats:
    """One period of each pattern, [pattern, y, x]: 0 shows a paint's colour and 1 its accent."""
    y, x = (np.indices((TILE, TILE)) + 0.5) / TILE
    plank = np.floor(PLANKS * y)
    on_seam = PLANKS * y - plank < PLANK_SEAM
    plank_shade = (plank * 0.37) % 0.75  # an arbitrary shade that differs between neighbours
    drawn = {
        "plain": np.zeros_like(x),
        "checker": (x < 0.5) ^ (y < 0.5),
        "planks": np.where(on_seam, 1.0, plank_shade),
        "tiles": (x % 0.5 < GROUT_WIDTH) | (y % 0.5 < GROUT_WIDTH),
        "dots": np.hypot(x % 0.5 - 0.25, y % 0.5 - 0.25) < DOT_RADIUS,
        "stripes": (x + y) % 1 < 0.5,
    }
    return np.stack([drawn[name] for name in PATTERNS]).astype(np.float32)
