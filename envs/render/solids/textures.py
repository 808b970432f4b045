"""Procedural textures that repeat without a seam. Each is a factor on a material's colour."""

from functools import cache

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.envs.core.errors import unknown

TILE = 256  # texels a period; a power of two
TEXTURES = ("plain", "wood", "cloth", "metal", "stone", "tiles", "grit")
PLANKS = 4  # a period
THREADS = 32  # likewise


def texture_index(name: str) -> int:
    """The index of a texture in TEXTURES and in `texels`."""
    if name not in TEXTURES:
        raise unknown("texture", name, TEXTURES)
    return TEXTURES.index(name)


def _noise(seed: int, along: float, across: float) -> Floats:
    """Smooth noise [TILE, TILE] of unit variance, whose blobs are about this many texels long in x and in y."""
    white = np.random.default_rng(seed).standard_normal((TILE, TILE))
    frequencies = np.fft.fftfreq(TILE)
    damping = np.exp(-((np.pi * along * frequencies) ** 2) - (np.pi * across * frequencies[:, None]) ** 2)
    smooth = np.fft.ifft2(np.fft.fft2(white) * damping).real
    return np.asarray(smooth / smooth.std())


@cache
def texels() -> Floats:
    """One period of each texture, float32 [texture, y, x], from 0 to 1."""
    y, x = (np.indices((TILE, TILE)) + 0.5) / TILE
    plank = np.floor(PLANKS * y)
    on_seam = PLANKS * y - plank < 0.03
    rings = np.sin(2 * np.pi * (20 * y + 0.37 * plank) + 2.5 * _noise(1, 50, 9))
    weave = np.sin(2 * np.pi * THREADS * x) * np.sin(2 * np.pi * THREADS * y)
    on_grout = (4 * x % 1 < 0.04) | (4 * y % 1 < 0.04)
    drawn = {
        "plain": np.ones_like(x),
        "wood": 0.92 + 0.03 * rings + 0.025 * _noise(2, 40, 2) - 0.07 * (plank * 0.61 % 1) - 0.18 * on_seam,
        "cloth": 0.92 + 0.05 * weave + 0.015 * _noise(3, 1, 20) + 0.015 * _noise(4, 20, 1) + 0.02 * _noise(5, 25, 25),
        "metal": 0.91 + 0.025 * _noise(6, 60, 1) + 0.035 * _noise(7, 25, 70),
        "stone": 0.93 + 0.02 * _noise(8, 3, 3) + 0.025 * _noise(9, 16, 16),
        "tiles": 0.97 + 0.012 * _noise(10, 25, 25) - 0.25 * on_grout,
        "grit": np.where(_noise(11, 5, 5) > 0, 1.0, 0.3),
    }
    return np.stack([drawn[name] for name in TEXTURES]).clip(0, 1).astype(np.float32)
