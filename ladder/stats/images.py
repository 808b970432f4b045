"""How two images differ. MSE, PSNR and SSIM are supplementary: no verdict rests on them."""

import math

import numpy as np
from scipy.ndimage import uniform_filter

from wmladder.envs.core.arrays import Array, Frames

ROUNDING_MSE = 1 / (12 * 255**2)  # what rounding to 8 bits costs; keeps PSNR finite, at 58.9 dB or less
SSIM_WINDOW = 7  # px
SEEN_LEVELS = 24  # of 255, by which a pixel must differ


def changed_pixels(first: Frames, second: Frames) -> Array:
    """[...] from [..., H, W, 3]: how many pixels plainly differ."""
    return np.asarray((np.abs(first.astype(int) - second).max(axis=-1) > SEEN_LEVELS).sum(axis=(-2, -1)))


def mse(first: Frames, second: Frames) -> float:
    """Mean squared error, with values scaled to [0, 1]."""
    gap = (np.maximum(first, second) - np.minimum(first, second)).astype(np.uint16)
    return int((gap * gap).sum(dtype=np.uint64)) / (gap.size * 255**2)


def psnr(error: float) -> float:
    """Peak signal-to-noise ratio in dB, from a mean squared error."""
    return -10 * math.log10(max(error, ROUNDING_MSE))


def ssim(first: Frames, second: Frames) -> float:
    """Structural similarity of two images [H, W, 3], over uniform 7 px windows."""
    a, b = first / 255, second / 255
    edge, count = SSIM_WINDOW // 2, SSIM_WINDOW**2
    means = uniform_filter(np.stack([a, b, a * a + b * b, a * b]), SSIM_WINDOW, axes=(1, 2))
    mean_a, mean_b, squares, product = means[:, edge:-edge, edge:-edge]
    both, each, unbias = mean_a * mean_b, mean_a**2 + mean_b**2, count / (count - 1)
    brightness = (2 * both + 0.01**2) / (each + 0.01**2)
    structure = (2 * unbias * (product - both) + 0.03**2) / (unbias * (squares - each) + 0.03**2)
    return float(np.mean(brightness * structure))
