"""Measure blobs: the moments of the pixels of one body's colour, in a given frame or as drawn on the stage."""

from typing import NamedTuple

import numpy as np

from wmladder.envs.core.arrays import Array
from wmladder.envs.core.jit import helper, inline
from wmladder.envs.render.stage import LIT, LIVE, OWNER, Stage
from wmladder.envs.render.trace import SAMPLES_PER_PIXEL, Window, mean_color, sample_index
from wmladder.ladder.readout.tabletop.color import BODY, COLUMN, ROW, WEIGHT, Key, classify, tint

Sums = tuple[float, float, float, float, float, float]  # of weight times 1, x, y, xx, xy, yy
NO_SUMS = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0)

SINGLE_PATCH_SHARE = 0.95  # of a colour's mass; if this much lies around its centroid, no other patch is looked for
SEARCH_INTERVALS = 9  # otherwise a search starts at each such fraction of the mass
MEAN_SHIFT_STEPS = 2  # that centre the best patch found


class Blob(NamedTuple):
    """Total weight, centroid and covariance, in pixels."""

    mass: float
    x: float
    y: float
    xx: float
    xy: float
    yy: float


@inline
def _add(sums: Sums, weight: float, x: float, y: float) -> Sums:
    """Add one weighted point to the sums."""
    mass, sum_x, sum_y, sum_xx, sum_xy, sum_yy = sums
    return (
        mass + weight,
        sum_x + weight * x,
        sum_y + weight * y,
        sum_xx + weight * x * x,
        sum_xy + weight * x * y,
        sum_yy + weight * y * y,
    )


@inline
def _blob(sums: Sums) -> Blob:
    """Turn raw moments into a centroid and a covariance."""
    mass, sum_x, sum_y, sum_xx, sum_xy, sum_yy = sums
    scale = 1 / max(mass, 1e-12)
    x = sum_x * scale
    y = sum_y * scale
    return Blob(mass, x, y, sum_xx * scale - x * x, sum_xy * scale - x * y, sum_yy * scale - y * y)


@helper
def _blob_within(spots: Array, body: int, x: float, y: float, radius_x: float, radius_y: float) -> Blob:
    """The blob of a body's spots inside an ellipse around (x, y), in pixels."""
    scale_x = 1 / radius_x
    scale_y = 1 / radius_y
    sums = NO_SUMS
    for i in range(len(spots)):
        if spots[i, BODY] == body:
            dx = (spots[i, COLUMN] - x) * scale_x
            dy = (spots[i, ROW] - y) * scale_y
            if dx**2 + dy**2 < 1:
                sums = _add(sums, spots[i, WEIGHT], spots[i, COLUMN], spots[i, ROW])
    return _blob(sums)


@helper
def largest_blob(spots: Array, body: int, radius_x: float, radius_y: float) -> tuple[Blob, float]:
    """The heaviest patch of a body's colour within the given radii in pixels, and the mass outside it."""
    whole = _blob_within(spots, body, 0.0, 0.0, np.inf, np.inf)
    best = _blob_within(spots, body, whole.x, whole.y, radius_x, radius_y)
    if best.mass < SINGLE_PATCH_SHARE * whole.mass:
        # The colour is in several places. Try starts spread evenly by weight, so that no heavy patch is missed.
        interval = whole.mass / SEARCH_INTERVALS
        until_next_start = interval
        for i in range(len(spots)):
            if spots[i, BODY] == body:
                until_next_start -= spots[i, WEIGHT]
            if until_next_start < 0:
                until_next_start += interval
                candidate = _blob_within(spots, body, spots[i, COLUMN], spots[i, ROW], radius_x, radius_y)
                if candidate.mass > best.mass:
                    best = candidate
        for _ in range(MEAN_SHIFT_STEPS):
            best = _blob_within(spots, body, best.x, best.y, radius_x, radius_y)
    return best, whole.mass - best.mass


@helper
def staged_blob(stage: Stage, key: Key, body: int, window: Window) -> Blob:
    """The blob of a body as it is now drawn on the stage, with its pixels weighted as a frame's are."""
    paint = stage.paint
    geom = stage.optics.n_static + body
    top, bottom, left, right = window
    sums = NO_SUMS
    for y in range(top, bottom):
        for x in range(np.uint64(left), np.uint64(right)):
            packed_sum = 0
            shows_body = False
            for sample in range(SAMPLES_PER_PIXEL):
                i = sample_index(x, sample)
                packed_sum += paint[LIVE, LIT, y, i]
                shows_body |= paint[LIVE, OWNER, y, i] == geom
            if shows_body:
                red, green, blue = mean_color(packed_sum)
                pixel = np.uint64(y * stage.optics.width) + x
                u, v = tint(key, pixel, np.float32(red), np.float32(green), np.float32(blue))
                owner, weight = classify(key, u, v)
                if owner == body:
                    sums = _add(sums, weight, x + 0.5, y + 0.5)
    return _blob(sums)
