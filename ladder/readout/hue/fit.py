"""Fit poses by drawing them.

A colour centroid is biased by shading, perspective and whatever covers the body. So each body is
drawn at its estimate, and moved until the drawing has the same centroid as the frame.
"""

import math

import numpy as np

from wmladder.envs.core.arrays import Array
from wmladder.envs.render import shapes, trace
from wmladder.envs.render.jit import helper, inline, kernel
from wmladder.envs.render.shapes import along, dot
from wmladder.envs.render.stage import CENTER, SHAPE, SIZE, Stage
from wmladder.ladder.core.reading import DOUBLED, FOUND, MISSING
from wmladder.ladder.readout.hue.blobs import Blob, largest_blob, staged_blob
from wmladder.ladder.readout.hue.color import NOBODY, Key, list_tinted

X, Y, YAW, STATUS, VISIBLE, COLUMNS = range(6)  # of a result

BLUR_MARGIN = 3.0  # px around a body in which its colour still counts as that body
TYPICAL_WEIGHT = 0.7  # of a pixel that a body fills
LEAST_SHOWN = 0.08  # share of a whole body's mass below which it is missing
LEAST_SOLID = 0.35  # share of its own drawing's mass below which it is missing
MOST_SOLID = 1.7  # multiple of a whole body's mass above which it is doubled
MOST_ELSEWHERE = 0.25  # share of a whole body's mass, lying elsewhere, above which it is doubled
MAX_ROUNDS = 10
SETTLED = 0.03  # px
SETTLED_IN_THE_OPEN = 0.3  # px; with nothing in the way, a step this small leaves a negligible error


@inline
def _on_table(stage: Stage, geom: int, column: float, row: float) -> tuple[float, float]:
    """Where the ray through a point of the image reaches the height of the geom's centre."""
    optics = stage.optics
    ray = along(along(optics.forward, optics.right, column - optics.width / 2), optics.down, row - optics.height / 2)
    point = along(optics.origin, ray, (stage.geoms[geom, CENTER + 2] - optics.origin[2]) / ray[2])
    return point[0], point[1]


@helper
def _stretch(stage: Stage, geom: int, blob: Blob) -> complex:
    """How a blob is elongated on the table: the angle is twice that of the geom's own x axis."""
    x, y = _on_table(stage, geom, blob.x, blob.y)
    right, below = _on_table(stage, geom, blob.x + 1, blob.y), _on_table(stage, geom, blob.x, blob.y + 1)
    a, b = complex(right[0] - x, right[1] - y), complex(below[0] - x, below[1] - y)
    stretch = a * a * blob.xx + 2 * a * b * blob.xy + b * b * blob.yy
    return stretch if stage.geoms[geom, SIZE] >= stage.geoms[geom, SIZE + 1] else -stretch


@inline
def _yaw(stretch: complex) -> float:
    return math.atan2(stretch.imag, stretch.real) / 2


@inline
def _radii(stage: Stage, geom: int) -> tuple[float, float]:
    """About how far a body reaches from its centre, in columns and in rows."""
    optics, geoms = stage.optics, stage.geoms
    size = (geoms[geom, SIZE], geoms[geom, SIZE + 1], geoms[geom, SIZE + 2])
    reach = size[0]
    if geoms[geom, SHAPE] != shapes.ELLIPSOID:
        reach = math.sqrt(dot(size, size) - (geoms[geom, SHAPE] != shapes.BOX) * size[1] ** 2)
    angle = reach / math.sqrt(dot(optics.origin, optics.origin))
    return angle / math.sqrt(dot(optics.right, optics.right)), angle / math.sqrt(dot(optics.down, optics.down))


@helper
def _put(stage: Stage, body: int, column: float, row: float, yaw: float, result: Array) -> None:
    result[X], result[Y] = _on_table(stage, stage.optics.n_static + body, column, row)
    result[YAW] = yaw
    trace.place(stage, body, result[X], result[Y], yaw)


@helper
def _fit(stage: Stage, key: Key, body: int, seen: Blob, elsewhere: float, counts: Array, result: Array) -> None:
    """Refine one body's pose among the others as they now stand, and judge whether it is there."""
    geom = stage.optics.n_static + body
    oblong = stage.geoms[geom, SHAPE] == shapes.BOX
    wanted = _stretch(stage, geom, seen) if oblong else 0j
    footprint = abs(stage.geoms[geom, SIZE] ** 2 - stage.geoms[geom, SIZE + 1] ** 2) / 3
    wide, tall = _radii(stage, geom)
    # Points of the image are complex numbers: column + i row.
    target = point = complex(seen.x, seen.y)
    yaw, last_miss, step, drawn, shown, whole = _yaw(wanted), 0j, 0j, seen, 0.0, 1.0
    for turn in range(MAX_ROUNDS):
        _put(stage, body, point.real, point.imag, yaw, result)
        window = trace.window_of(stage.windows, geom, trace.BODY)
        trace.trace_bodies(stage, window, counts)
        drawn = staged_blob(stage, key, body, window)
        trace.wipe(stage, window)
        shown = counts[body, trace.SEEN] / max(counts[body, trace.OUTLINE], 1)
        whole = TYPICAL_WEIGHT * max(counts[body, trace.OUTLINE] / 4, 1.0)
        if drawn.mass == 0:
            if turn == 0:
                break
            step /= 2  # the last step hid the body altogether
            point -= step
            continue
        miss, gain = target - complex(drawn.x, drawn.y), 1.0
        if turn and shown < 0.95 and step != 0:
            # A partly covered body's centroid moves less than the body does. The last step tells how much.
            gain = 1 / min(max(((last_miss - miss) / step).real, 0.33), 1.0)
        step, last_miss = gain * miss, miss
        if abs(complex((point + step - target).real / wide, (point + step - target).imag / tall)) > 1:
            break  # no pose within reach of the blob explains it
        point += step
        moved = abs(step)
        if oblong:
            before = np.exp(2j * yaw)
            yaw = _yaw(wanted - _stretch(stage, geom, drawn) + footprint * before)
            moved = max(moved, wide * abs(np.exp(2j * yaw) - before) / 2)  # at a corner
        if moved < (SETTLED_IN_THE_OPEN if shown > 0.99 else SETTLED):
            break
    if seen.mass > MOST_SOLID * drawn.mass:
        # The frame shows the body where something should cover it. Take it at its word.
        point, yaw, shown = target, _yaw(wanted), min(seen.mass / whole, 1.0)
    _put(stage, body, point.real, point.imag, yaw, result)
    result[VISIBLE], result[STATUS] = shown, FOUND
    if seen.mass < max(LEAST_SHOWN * whole, LEAST_SOLID * drawn.mass):
        result[VISIBLE], result[STATUS] = 0.0, MISSING
        trace.place(stage, body, np.nan, np.nan, np.nan)
    elif elsewhere > MOST_ELSEWHERE * whole or seen.mass > MOST_SOLID * whole:
        result[STATUS] = DOUBLED


@helper
def _read_frame(stage: Stage, key: Key, spots: Array, counts: Array, results: Array) -> float:
    first, blobs, stray = stage.optics.n_static, [], 0.0
    for body in range(len(results)):
        wide, tall = _radii(stage, first + body)
        seen, elsewhere = largest_blob(spots, body, 1.1 * wide + BLUR_MARGIN, 1.1 * tall + BLUR_MARGIN)
        blobs.append((seen, elsewhere))
        stray += elsewhere
        if seen.mass > 0:
            _put(stage, body, seen.x, seen.y, _yaw(_stretch(stage, first + body, seen)), results[body])
        else:
            trace.place(stage, body, np.nan, np.nan, np.nan)
        results[body, STATUS], results[body, VISIBLE] = MISSING, 0.0
    # A covered body is fitted again once those in front of it have settled.
    for again in (False, True):
        for body, (seen, elsewhere) in enumerate(blobs):
            if seen.mass > 0 and not (again and results[body, VISIBLE] > 0.9):
                _fit(stage, key, body, seen, elsewhere, counts, results[body])
    for body in range(len(results)):
        if results[body, STATUS] != FOUND:
            results[body, X] = results[body, Y] = np.nan
        if results[body, STATUS] != FOUND or stage.geoms[first + body, SHAPE] != shapes.BOX:
            results[body, YAW] = np.nan
    for i in range(len(spots)):
        stray += spots[i, 1] * (spots[i, 0] == NOBODY)
    wide, tall = _radii(stage, first)  # of the pusher, which is about half as big again as an object
    return 1.5 * stray / (TYPICAL_WEIGHT * math.pi * wide * tall)


@inline
def _differ(a: Array, b: Array) -> bool:
    for start in range(0, len(a), 4096):
        changed = np.uint8(0)
        for i in range(np.uint64(start), np.uint64(min(start + 4096, len(a)))):
            changed |= a[i] ^ b[i]
        if changed:
            return True
    return False


@kernel
def read_clip(stage: Stage, key: Key, frames: Array, results: Array, stray: Array) -> None:
    """Read flat frames [T, H * W * 3] into results [T, O, COLUMNS] and stray [T]."""
    pixels = frames.shape[1] // 3
    marks, spots = np.zeros((pixels + 7) // 8 * 8, np.uint8), np.empty((pixels, 4))
    counts = np.empty((results.shape[1], 3), np.int64)
    for t in range(len(frames)):
        if t and not _differ(frames[t], frames[t - 1]):
            for body in range(results.shape[1]):
                for column in range(COLUMNS):
                    results[t, body, column] = results[t - 1, body, column]
            stray[t] = stray[t - 1]
        else:
            count = list_tinted(key, frames[t], stage.optics.width, marks, spots)
            stray[t] = _read_frame(stage, key, spots[:count], counts, results[t])
