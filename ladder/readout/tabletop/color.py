"""Tell which body a pixel shows, and how much of it, from its colour.

A pixel's tint is what is left of its chroma once any multiple of the known background colour is
removed. Shadows and changes of brightness leave none. Tint is linear in the pixel, so blur spreads
it without moving its centroid.
"""

import math
from typing import NamedTuple

import numpy as np

from wmladder.envs.core.arrays import Array, Frames
from wmladder.envs.core.jit import helper, inline
from wmladder.envs.tabletop.scene import TabletopScene

MIN_TINT = 18.0  # 8-bit levels; above the colour noise of compressed video, far below any body
HUE_TOLERANCE = math.cos(math.radians(38))  # cosine of the widest angle between a pixel's tint and its body's
SIN_60 = 0.866  # scales red - green, so that the three primaries lie 120 degrees apart in the chroma plane
NOBODY = -1
BODY, WEIGHT, COLUMN, ROW, SPOT_FIELDS = range(5)  # of a spot, which is one tinted pixel
WORD_PIXELS = 8  # one-byte marks in a 64-bit word


class Key(NamedTuple):
    """The chroma key of a scene: the colours of its background and of its bodies."""

    background: Array  # float32 [2, H * W]; chroma per unit of brightness
    hues: Array  # [O, 2]; each body's tint as a unit vector
    strengths: Array  # [O]; its length, less MIN_TINT


def color_key(scene: TabletopScene, background: Frames) -> Key:
    """Make a scene's key, given its image without bodies, [H, W, 3]."""
    background_chroma = _chroma(background.reshape(-1, 3).T.astype(np.float32))
    floor_chroma = _chroma(np.array(scene.look.floor.color)[:, None])
    colors = 255 * np.array([body.color for body in scene.bodies]).T
    tints = (_chroma(colors) - floor_chroma) * colors.sum(axis=0)
    lengths = np.linalg.norm(tints, axis=0) + 1e-9  # a grey body may have none
    hues = np.ascontiguousarray((tints / lengths).T)
    return Key(background_chroma, hues, lengths - MIN_TINT)


def _chroma(colors: Array) -> Array:
    """The chroma per unit of brightness, [2, N], of colours [3, N]."""
    red, green, blue = colors
    u = SIN_60 * (red - green)
    v = blue - 0.5 * (red + green)
    brightness = red + green + blue + 1e-6
    return np.asarray(np.stack([u, v]) / brightness)


@inline
def tint(key: Key, pixel: np.uint64, red: np.float32, green: np.float32, blue: np.float32) -> tuple[float, float]:
    """The tint (u, v), in 8-bit levels, of a colour at the pixel with the given flat index."""
    brightness = red + green + blue
    u = np.float32(SIN_60) * (red - green) - brightness * key.background[0, pixel]
    v = blue - np.float32(0.5) * (red + green) - brightness * key.background[1, pixel]
    return u, v


@inline
def classify(key: Key, u: float, v: float) -> tuple[int, float]:
    """The body that a tint belongs to, or NOBODY, and its weight: about 0.8 for a whole lit pixel."""
    best_body = 0
    best_match = -math.inf
    for body in range(len(key.hues)):
        match = u * key.hues[body, 0] + v * key.hues[body, 1]
        if match > best_match:
            best_body = body
            best_match = match
    length = math.sqrt(u * u + v * v)
    if best_match < HUE_TOLERANCE * length:
        return NOBODY, max(length - MIN_TINT, 0.0) / key.strengths[0]
    return best_body, max(best_match - MIN_TINT, 0.0) / key.strengths[best_body]


@inline
def _tint_at(key: Key, frame: Array, pixel: np.uint64) -> tuple[float, float]:
    """The tint of one pixel of a flat frame [H * W * 3]."""
    start = np.uint64(3) * pixel
    red = np.float32(frame[start])
    green = np.float32(frame[start + np.uint64(1)])
    blue = np.float32(frame[start + np.uint64(2)])
    return tint(key, pixel, red, green, blue)


@helper
def list_tinted(key: Key, frame: Array, width: int, marks: Array, spots: Array) -> int:
    """Write the tinted pixels of a flat frame into `spots` [N, SPOT_FIELDS], and return how many there are.

    `marks` is scratch space: a zeroed byte for each pixel, padded to a multiple of WORD_PIXELS.
    """
    # This loop has no branch, so that it is vectorised.
    for pixel in range(np.uint64(len(frame) // 3)):
        u, v = _tint_at(key, frame, np.uint64(pixel))
        marks[pixel] = u * u + v * v > np.float32(MIN_TINT * MIN_TINT)

    count = 0
    words = marks.view(np.uint64)
    for word in range(len(words)):
        if words[word] == 0:  # nearly all of a frame is untinted, so it is skipped a word at a time
            continue
        first = WORD_PIXELS * word
        row = first // width
        for index in range(first, first + WORD_PIXELS):
            if index >= (row + 1) * width:
                row += 1
            if marks[index]:
                u, v = _tint_at(key, frame, np.uint64(index))
                spots[count, BODY], spots[count, WEIGHT] = classify(key, u, v)
                spots[count, COLUMN] = index - row * width + 0.5
                spots[count, ROW] = row + 0.5
                count += 1
    return count
