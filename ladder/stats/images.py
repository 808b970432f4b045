"""Differences between two images. MSE, PSNR and SSIM are supplementary: no verdict rests on them."""

import math

import numpy as np
from scipy.ndimage import uniform_filter

from wmladder.envs.core.arrays import Array, Frames

ROUNDING_MSE = 1 / (12 * 255**2)  # the error of rounding to 8 bits; keeps PSNR finite, at 58.9 dB or less
SSIM_WINDOW = 7  # px
SSIM_C1 = 0.01**2  # stabilises the luminance term, for values in [0, 1]
SSIM_C2 = 0.03**2  # stabilises the contrast and structure term
CHANGE_THRESHOLD = 24  # 8-bit levels


def changed_pixels(first: Frames, second: Frames) -> Array:
    """Count the pixels that differ by more than CHANGE_THRESHOLD in any channel: [..., H, W, 3] to [...]."""
    difference = np.abs(first.astype(int) - second).max(axis=-1)
    return np.asarray((difference > CHANGE_THRESHOLD).sum(axis=(-2, -1)))


def mse(first: Frames, second: Frames) -> float:
    """Mean squared error, with values scaled to [0, 1]."""
    # Unsigned integers keep the sum exact, and the arrays small.
    difference = (np.maximum(first, second) - np.minimum(first, second)).astype(np.uint16)
    sum_of_squares = int((difference * difference).sum(dtype=np.uint64))
    return sum_of_squares / (difference.size * 255**2)


def psnr(error: float) -> float:
    """Peak signal-to-noise ratio in dB, from a mean squared error."""
    return -10 * math.log10(max(error, ROUNDING_MSE))


def ssim(first: Frames, second: Frames) -> float:
    """Structural similarity of two images [H, W, 3], over uniform windows of SSIM_WINDOW px."""
    a = first / 255
    b = second / 255
    window_means = uniform_filter(np.stack([a, b, a * a + b * b, a * b]), SSIM_WINDOW, axes=(1, 2))
    border = SSIM_WINDOW // 2
    mean_a, mean_b, mean_of_squares, mean_of_products = window_means[:, border:-border, border:-border]

    product_of_means = mean_a * mean_b
    squares_of_means = mean_a**2 + mean_b**2
    luminance = (2 * product_of_means + SSIM_C1) / (squares_of_means + SSIM_C1)

    pixels = SSIM_WINDOW**2
    bessel_correction = pixels / (pixels - 1)
    covariance = bessel_correction * (mean_of_products - product_of_means)
    sum_of_variances = bessel_correction * (mean_of_squares - squares_of_means)
    structure = (2 * covariance + SSIM_C2) / (sum_of_variances + SSIM_C2)
    return float(np.mean(luminance * structure))
