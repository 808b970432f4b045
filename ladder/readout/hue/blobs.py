"""Sum up the pixels of one body's colour, in a given frame or on the stage."""

from typing import NamedTuple

import numpy as np

from wmladder.envs.core.arrays import Array
from wmladder.envs.render.jit import helper, inline
from wmladder.envs.render.stage import LIT, LIVE, OWNER, Stage
from wmladder.envs.render.trace import Window
from wmladder.ladder.readout.hue.color import Key, classify, tint

Sums = tuple[float, float, float, float, float, float]  # of weight times 1, x, y, xx, xy, yy
NO_SUMS = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0)


class Blob(NamedTuple):
    """Total weight, centroid and covariance, in pixels."""

    mass: float
    x: float
    y: float
    xx: float
    xy: float
    yy: float


@inline
def _add(s: Sums, w: float, x: float, y: float) -> Sums:
    return (s[0] + w, s[1] + w * x, s[2] + w * y, s[3] + w * x * x, s[4] + w * x * y, s[5] + w * y * y)


@inline
def _blob(s: Sums) -> Blob:
    scale = 1 / max(s[0], 1e-12)
    x, y = s[1] * scale, s[2] * scale
    return Blob(s[0], x, y, s[3] * scale - x * x, s[4] * scale - x * y, s[5] * scale - y * y)


@helper
def _gather(spots: Array, body: int, x: float, y: float, wide: float, tall: float) -> Blob:
    sums, per_x, per_y = NO_SUMS, 1 / wide, 1 / tall
    for i in range(len(spots)):
        if spots[i, 0] == body and ((spots[i, 2] - x) * per_x) ** 2 + ((spots[i, 3] - y) * per_y) ** 2 < 1:
            sums = _add(sums, spots[i, 1], spots[i, 2], spots[i, 3])
    return _blob(sums)


@helper
def largest_blob(spots: Array, body: int, wide: float, tall: float) -> tuple[Blob, float]:
    """The heaviest patch of a body's colour within the given radii, and the mass outside it."""
    whole = _gather(spots, body, 0.0, 0.0, np.inf, np.inf)
    best = _gather(spots, body, whole.x, whole.y, wide, tall)
    if best.mass < 0.95 * whole.mass:
        # The colour is in several places. Try starts spread evenly by weight, so that no heavy patch is missed.
        due = stride = whole.mass / 9
        for i in range(len(spots)):
            due -= spots[i, 1] * (spots[i, 0] == body)
            if due < 0:
                due += stride
                tried = _gather(spots, body, spots[i, 2], spots[i, 3], wide, tall)
                best = tried if tried.mass > best.mass else best
        for _ in range(2):
            best = _gather(spots, body, best.x, best.y, wide, tall)
    return best, whole.mass - best.mass


@helper
def staged_blob(stage: Stage, key: Key, body: int, window: Window) -> Blob:
    """The blob that the body makes as it is now drawn on the stage, weighed just as a frame is."""
    sums, paint, geom = NO_SUMS, stage.paint, stage.optics.n_static + body
    for y in range(window[0], window[1]):
        for x in range(np.uint64(window[2]), np.uint64(window[3])):
            total, touched = 2 | 2 << 10 | 2 << 20, False
            for s in range(4):
                total += paint[LIVE, LIT, y, np.uint64(4) * x + np.uint64(s)]
                touched |= paint[LIVE, OWNER, y, np.uint64(4) * x + np.uint64(s)] == geom
            if touched:
                red, green, blue = (
                    np.float32(total >> 2 & 255),
                    np.float32(total >> 12 & 255),
                    np.float32(total >> 22),
                )
                u, v = tint(key, np.uint64(y * stage.optics.width) + x, red, green, blue)
                owner, weight = classify(key, u, v)
                if owner == body:
                    sums = _add(sums, weight, x + 0.5, y + 0.5)
    return _blob(sums)
