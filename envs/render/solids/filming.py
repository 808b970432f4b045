"""Frames of moving parts, and how much of each body they show."""

import math

import numpy as np

from wmladder.envs.core.arrays import Array, Bools, Floats, Frames
from wmladder.envs.core.jit import helper, inline, kernel, lean_kernel
from wmladder.envs.render.solids.bounds import NOWHERE, Window, area, bound, box_of, is_empty, overlap, union, whole
from wmladder.envs.render.solids.poses import POSE
from wmladder.envs.render.solids.stage import ALONE, BODY, LIVE, PART_SHIFT, RGB, WITH_SHADOW, Stage
from wmladder.envs.render.solids.tracing import pixel, redraw
from wmladder.envs.render.vectors import unsigned


@kernel
def film(stage: Stage, poses: Floats, frames: Frames, visible: Floats, hidden: Bools) -> None:
    """Fill in frames [T, H, W, 3] and their sight [T, O], from the moving parts' poses [T, G, POSE].

    If `frames` is empty, only the sight is worked out.
    """
    for time in range(len(poses)):
        window = move_parts(stage, poses[time])
        if len(frames):
            if time:
                _copy(frames[time - 1].reshape(-1), frames[time].reshape(-1))
            resolve(stage, LIVE, window if time else whole(stage), frames[time])
        for body in range(visible.shape[1]):
            visible[time, body] = share_shown(stage, body)
            hidden[time, body] = visible[time, body] == 0 and not _casts_a_shadow(stage, body)


@lean_kernel
def move_parts(stage: Stage, poses: Floats) -> Window:
    """Give the moving parts their poses [G, POSE], and redraw the window that this changes, which is returned."""
    window = NOWHERE
    for index in range(len(poses)):
        part = stage.optics.static + index
        moved = False
        for column in range(POSE):
            moved |= stage.poses[part, column] != poses[index, column]
            stage.poses[part, column] = poses[index, column]
        if moved:
            window = union(window, box_of(stage, part, WITH_SHADOW))
            bound(stage, part)
            window = union(window, box_of(stage, part, WITH_SHADOW))
    window = overlap(window, whole(stage))
    redraw(stage, window)
    return window


@lean_kernel
def resolve(stage: Stage, layer: int, window: Window, frame: Frames) -> None:
    """Write a window of one layer into a frame [H, W, 3]."""
    for row in range(window[0], window[1]):
        for column in range(window[2], window[3]):
            color = pixel(stage, layer, row, column)
            for channel in range(3):
                frame[unsigned(row), unsigned(column), channel] = color[channel]


@inline
def _copy(source: Array, target: Array) -> None:
    for index in range(unsigned(len(source))):
        target[index] = source[index]


@inline
def _box_of_body(stage: Stage, body: int, which: int) -> Window:
    box = NOWHERE
    for part in range(stage.optics.static, len(stage.parts)):
        if stage.parts[part, BODY] == body:
            box = union(box, box_of(stage, part, which))
    return box


@lean_kernel
def share_shown(stage: Stage, body: int) -> float:
    """The share of a body's outline that nothing covers. What lies beyond the image is judged by its bounding box."""
    box = _box_of_body(stage, body, ALONE)
    window = overlap(box, whole(stage))
    if is_empty(window):
        return 0.0
    first = len(stage.parts)
    last = 0
    for part in range(stage.optics.static, len(stage.parts)):
        if stage.parts[part, BODY] == body:  # a body's parts follow one another
            first = min(first, part)
            last = part
    seen = 0
    outline = 0
    for row in range(unsigned(window[0]), unsigned(window[1])):
        for sample in range(unsigned(window[2] * stage.optics.samples), unsigned(window[3] * stage.optics.samples)):
            owner = stage.paint[LIVE, row, sample] >> PART_SHIFT
            seen += (first <= owner) & (owner <= last)
            outline += stage.outlines[row, sample] >> body & 1
    return seen / max(outline, 1) * area(window) / area(box)


@helper
def _casts_a_shadow(stage: Stage, body: int) -> bool:
    """Whether any sample would change without a body."""
    window = overlap(_box_of_body(stage, body, WITH_SHADOW), whole(stage))
    if is_empty(window):
        return False
    with_body = _brightness(stage, window)
    kept = stage.poses[:, 0].copy()
    for part in range(stage.optics.static, len(stage.parts)):
        if stage.parts[part, BODY] == body:
            stage.poses[part, 0] = math.nan
            bound(stage, part)
    redraw(stage, window)
    without_body = _brightness(stage, window)
    for part in range(stage.optics.static, len(stage.parts)):
        stage.poses[part, 0] = kept[part]
        bound(stage, part)
    redraw(stage, window)
    return without_body != with_body


@inline
def _brightness(stage: Stage, window: Window) -> int:
    """A sum over a window's samples, which any shadow lowers."""
    total = np.int64(0)
    for row in range(window[0], window[1]):
        for sample in range(window[2] * stage.optics.samples, window[3] * stage.optics.samples):
            total += stage.paint[LIVE, row, sample] & RGB
    return int(total)
