"""Tell which body a pixel shows, and how much of it, from its colour.

A pixel's tint is what is left of its chroma once any multiple of the known background colour is
removed. Shadows and changes of brightness leave none. Tint is linear in the pixel, so blur spreads
it without moving its centroid.
"""

import math
from typing import NamedTuple

import numpy as np

from wmladder.envs.core.arrays import Array, Frames
from wmladder.envs.render.jit import helper, inline
from wmladder.envs.tabletop.scene import Scene

MIN_TINT = 18.0  # 8-bit levels; above the colour noise of compressed video, far below any body
HUE_TOLERANCE = math.cos(math.radians(38))
NOBODY = -1


class Key(NamedTuple):
    """A scene's colours."""

    background: Array  # float32 [2, H * W]; chroma per unit of brightness
    hues: Array  # [O, 2]; each body's tint as a unit vector
    strengths: Array  # [O]; its length, less MIN_TINT


def color_key(scene: Scene, background: Frames) -> Key:
    behind = _chroma(background.reshape(-1, 3).T.astype(np.float32))
    colors = 255 * np.array([body.color for body in scene.bodies]).T
    tints = (_chroma(colors) - _chroma(np.array(scene.look.floor.color)[:, None])) * colors.sum(axis=0)
    lengths = np.linalg.norm(tints, axis=0)
    return Key(behind, np.ascontiguousarray((tints / lengths).T), lengths - MIN_TINT)


def _chroma(colors: Array) -> Array:
    red, green, blue = colors
    return np.asarray(np.stack([0.866 * (red - green), blue - 0.5 * (red + green)]) / (red + green + blue + 1e-6))


@inline
def tint(key: Key, pixel: np.uint64, red: np.float32, green: np.float32, blue: np.float32) -> tuple[float, float]:
    light = red + green + blue
    return (
        np.float32(0.866) * (red - green) - light * key.background[0, pixel],
        blue - np.float32(0.5) * (red + green) - light * key.background[1, pixel],
    )


@inline
def classify(key: Key, u: float, v: float) -> tuple[int, float]:
    """The body that a tint belongs to, or NOBODY, and its weight: about 0.8 for a whole lit pixel."""
    best, most = 0, -math.inf
    for body in range(len(key.hues)):
        match = u * key.hues[body, 0] + v * key.hues[body, 1]
        if match > most:
            best, most = body, match
    length = math.sqrt(u * u + v * v)
    if most < HUE_TOLERANCE * length:
        return NOBODY, max(length - MIN_TINT, 0.0) / key.strengths[0]
    return best, max(most - MIN_TINT, 0.0) / key.strengths[best]


@inline
def _tint_at(key: Key, frame: Array, pixel: np.uint64) -> tuple[float, float]:
    at = np.uint64(3) * pixel
    red, green, blue = frame[at], frame[at + np.uint64(1)], frame[at + np.uint64(2)]
    return tint(key, pixel, np.float32(red), np.float32(green), np.float32(blue))


@helper
def list_tinted(key: Key, frame: Array, width: int, marks: Array, spots: Array) -> int:
    """Fill `spots` [N, (body, weight, column, row)] from a flat frame, and return how many there are.

    `marks` is scratch: a zeroed byte for each pixel, padded to a multiple of eight.
    """
    for pixel in range(np.uint64(len(frame) // 3)):
        u, v = _tint_at(key, frame, np.uint64(pixel))
        marks[pixel] = u * u + v * v > np.float32(MIN_TINT * MIN_TINT)
    count, words = 0, marks.view(np.uint64)
    for word in range(len(words)):
        if words[word]:  # nearly all of a frame is untinted, so skip it eight pixels at a time
            row = 8 * word // width
            for index in range(8 * word, 8 * word + 8):
                row += index >= (row + 1) * width
                if marks[index]:
                    u, v = _tint_at(key, frame, np.uint64(index))
                    spots[count, 0], spots[count, 1] = classify(key, u, v)
                    spots[count, 2], spots[count, 3] = index - row * width + 0.5, row + 0.5
                    count += 1
    return count
