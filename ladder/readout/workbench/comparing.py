"""Draw one figure in some state among the others, and compare what it adds to the picture with what the frame adds."""

import math
from typing import NamedTuple

import numpy as np

from wmladder.envs.core.arrays import Array, Floats, Vec3
from wmladder.envs.core.jit import helper, inline, kernel, lean_helper, lean_kernel, summing_kernel
from wmladder.envs.render.solids.bounds import NOWHERE, Window, bound, box_of, is_empty, overlap, union, whole
from wmladder.envs.render.solids.stage import ALONE, LIVE, PART_SHIFT, SIZE, WITH_SHADOW, Stage
from wmladder.envs.render.solids.tracing import pixel, redraw
from wmladder.envs.render.vectors import unsigned
from wmladder.envs.workbench.rig import ARM, FACTOR, STATE, UPPER_LINK, Rig, place_figure
from wmladder.ladder.readout.likeness.filters import blur, blur_margin

SLACK = 2  # px round a figure, within which it is compared
STRENGTHS = (0.1, 1.25)  # the least and the most of a figure's contrast, as a share of the true one
NEARBY = 0.04  # share of a figure's largest squared contrast, from which a pixel counts as part of it


class Model(NamedTuple):
    """The scene as it is drawn, with each figure in its present state."""

    stage: Stage  # its live layer shows `states` between any two calls
    rig: Rig
    states: Floats  # [figures, STATE]; NaN for one that is left out
    background: Array  # [3, H, W]
    pixel: float  # m


class Evidence(NamedTuple):
    """One frame."""

    target: Array  # [3, H, W]; the frame less its background
    blur: float  # px^2
    noise: float  # levels
    opacity: float  # of the figures, on the whole


class Match(NamedTuple):
    """How one figure, as it is drawn, suits a frame. Colours are means over where the figure itself shows."""

    gain: float  # levels^2 by which it lowers the squared error
    strength: float  # its contrast in the frame, over the true one
    misfit: float  # share of what stands out at its place that it leaves unexplained, beyond noise
    area: float  # px^2 of it that show
    seen: Vec3  # what the frame adds to the picture there
    drawn: Vec3  # what the figure adds


NO_MATCH = Match(0.0, 0.0, 1.0, 0.0, (0.0, 0.0, 0.0), (0.0, 0.0, 0.0))


@lean_helper
def place(model: Model, figure: int, states: Floats, row: int) -> Window:
    """Pose a figure's parts for one of some states, without drawing them. Returns the window that they change."""
    stage = model.stage
    rig = model.rig
    static = stage.optics.static
    place_figure(rig, figure, states, row, stage.poses[static:])
    for part in range(rig.first_parts[figure], rig.first_parts[figure + 1]):
        for axis in range(3):
            stage.parts[static + part, SIZE + axis] = rig.sizes[part, axis] * states[row, FACTOR]
        bound(stage, static + part)
    return _window(model, rig.first_parts[figure], rig.first_parts[figure + 1], WITH_SHADOW)


@inline
def _window(model: Model, first: int, stop: int, which: int) -> Window:
    """The pixels round some of the moving parts."""
    window = NOWHERE
    for part in range(first, stop):
        window = union(window, box_of(model.stage, model.stage.optics.static + part, which))
    return overlap(window, whole(model.stage))


@inline
def _judged_parts(model: Model, figure: int) -> tuple[int, int]:
    """The arm is judged by its hand."""
    return model.rig.first_parts[figure], UPPER_LINK if figure == ARM else model.rig.first_parts[figure + 1]


@lean_kernel
def window_of(model: Model, figure: int) -> Window:
    """The pixels round a figure as it is placed, without its shadow."""
    first, stop = _judged_parts(model, figure)
    return _window(model, first, stop, ALONE)


@inline
def widened(model: Model, window: Window, margin: int) -> Window:
    if is_empty(window):
        return NOWHERE
    return overlap((window[0] - margin, window[1] + margin, window[2] - margin, window[3] + margin), whole(model.stage))


@lean_kernel
def show(model: Model, figure: int, states: Floats, row: int, stale: Window) -> None:
    """Give a figure one of some states, and draw it, and a window that holds anything else."""
    window = union(stale, place(model, figure, model.states, figure))
    for column in range(STATE):
        model.states[figure, column] = states[row, column]
    redraw(model.stage, union(window, place(model, figure, model.states, figure)))


@lean_helper
def _read_less(stage: Stage, part: Window, window: Window, less: Array, image: Array) -> None:
    """Within a part of a window, write the live layer less an image. Both images span the window."""
    for row in range(part[0], part[1]):
        y = unsigned(row - window[0])
        for column in range(part[2], part[3]):
            x = unsigned(column - window[2])
            color = pixel(stage, LIVE, row, column)
            for channel in range(3):
                image[channel, y, x] = np.float32(color[channel]) - less[channel, y, x]


@inline
def _blank(window: Window) -> Array:
    return np.zeros((3, window[1] - window[0], window[3] - window[2]), np.float32)


@kernel
def unexplained(model: Model, evidence: Evidence, window: Window) -> tuple[Array, Array]:
    """A window's picture as it is drawn now, and what that leaves of the frame."""
    picture = _blank(window)
    added = _blank(window)
    _read_less(model.stage, window, window, added, picture)
    _, height, width = picture.shape
    for channel in range(3):
        for y in range(height):
            for x in range(width):
                added[channel, y, x] = picture[channel, y, x] - model.background[channel, window[0] + y, window[2] + x]
    left = blur(added, evidence.blur, False) if added.size else added
    for channel in range(3):
        for y in range(height):
            for x in range(width):
                seen = evidence.target[channel, window[0] + y, window[2] + x]
                left[channel, y, x] = seen - evidence.opacity * left[channel, y, x]
    return picture, left


@helper
def without(model: Model, evidence: Evidence, figure: int, window: Window) -> tuple[Array, Array]:
    """`unexplained`, with a figure taken off the stage. The window must later be drawn again."""
    place(model, figure, np.full((1, STATE), np.nan), 0)
    redraw(model.stage, window)
    return unexplained(model, evidence, window)


@helper
def added_by(
    model: Model, blurring: float, figure: int, states: Floats, row: int, window: Window, rest: Array
) -> Array:
    """What a figure adds in one of some states to `rest`, which is a window's picture without it."""
    own = overlap(place(model, figure, states, row), window)
    redraw(model.stage, own)
    added = _blank(window)
    _read_less(model.stage, own, window, rest, added)
    return blur(added, blurring, False) if added.size else added


@summing_kernel
def product(first: Array, second: Array) -> float:
    """The dot product of two images."""
    these = first.reshape(-1)
    those = second.reshape(-1)
    total = 0.0
    for index in range(unsigned(len(these))):
        total += these[index] * those[index]
    return total


@inline
def strength_and_gain(added: Array, left: Array) -> tuple[float, float]:
    """The best factor on what a figure adds, and the squared error that it then takes from what is left."""
    along = product(added, left)
    square = product(added, added)
    strength = min(max(along / (square + 1e-9), STRENGTHS[0]), STRENGTHS[1])
    return strength, 2 * strength * along - strength**2 * square


@helper
def window_for(model: Model, evidence: Evidence, figure: int, states: Floats, slack: int, links: bool) -> Window:
    """The window that holds a figure and its shadow in any of some states, and all that a blur spreads them to.

    Without `links`, the arm's is that of its hand.
    """
    window = NOWHERE
    first, stop = _judged_parts(model, figure)
    for row in range(len(states)):
        whole_figure = place(model, figure, states, row)
        window = union(window, whole_figure if links else _window(model, first, stop, WITH_SHADOW))
    return widened(model, window, slack + blur_margin(evidence.blur))


@kernel
def gains_of(model: Model, evidence: Evidence, figure: int, states: Floats, links: bool) -> Floats:
    """The gain [N] of a figure in each of some states [N, STATE]. Only with `links` do those of two calls compare."""
    window = window_for(model, evidence, figure, states, 0, links)
    gains = np.zeros(len(states))
    rest, left = without(model, evidence, figure, window)
    for row in range(len(states)):
        _, gains[row] = strength_and_gain(added_by(model, evidence.blur, figure, states, row, window, rest), left)
    place(model, figure, model.states, figure)
    redraw(model.stage, window)
    return gains


@kernel
def match_of(model: Model, evidence: Evidence, figure: int) -> Match:
    """How a figure suits the frame in its present state."""
    window = widened(model, window_of(model, figure), SLACK + blur_margin(evidence.blur))
    if is_empty(window):
        return NO_MATCH
    picture, left = unexplained(model, evidence, window)
    first, stop = _judged_parts(model, figure)
    cover = _cover(model.stage, first, stop, window)
    place(model, figure, np.full((1, STATE), np.nan), 0)
    redraw(model.stage, window)
    added = _blank(window)
    _read_less(model.stage, window, window, picture, added)
    place(model, figure, model.states, figure)
    redraw(model.stage, window)
    added = blur(added, evidence.blur, False)
    flat = added.reshape(-1)
    seen = left.reshape(-1)
    for index in range(len(flat)):
        flat[index] = -flat[index]
        seen[index] += evidence.opacity * flat[index]
    strength, gain = strength_and_gain(added, left)
    area = cover.sum()
    misfit = _misfit(added, left, strength, evidence.noise)
    return Match(gain, strength, misfit, area, _mean_color(left, cover, area), _mean_color(added, cover, area))


@inline
def _cover(stage: Stage, first: int, stop: int, window: Window) -> Array:
    """The share of each of a window's pixels in which some moving parts show, [h, w]."""
    cover = np.zeros((window[1] - window[0], window[3] - window[2]))
    for row in range(window[0], window[1]):
        for sample in range(4 * window[2], 4 * window[3]):
            part = (stage.paint[LIVE, row, sample] >> PART_SHIFT) - stage.optics.static
            cover[row - window[0], sample // 4 - window[2]] += 0.25 * (first <= part < stop)
    return cover


@inline
def _mean_color(image: Array, cover: Array, area: float) -> Vec3:
    red = green = blue = 0.0
    for y in range(cover.shape[0]):
        for x in range(cover.shape[1]):
            red += cover[y, x] * image[0, y, x]
            green += cover[y, x] * image[1, y, x]
            blue += cover[y, x] * image[2, y, x]
    return red / max(area, 1.0), green / max(area, 1.0), blue / max(area, 1.0)


@inline
def _misfit(added: Array, left: Array, strength: float, noise: float) -> float:
    """Over the pixels that the figure changes, and those beside them."""
    _, height, width = added.shape
    contrast = np.zeros((1, height, width), np.float32)
    for channel in range(3):
        for y in range(height):
            for x in range(width):
                contrast[0, y, x] += added[channel, y, x] ** 2
    contrast = blur(contrast, 1.0, False)
    least = NEARBY * contrast.max()
    error = 0.0
    total = 0.0
    for y in range(height):
        for x in range(width):
            if contrast[0, y, x] > least:
                for channel in range(3):
                    error += (left[channel, y, x] - strength * added[channel, y, x]) ** 2 - noise**2
                    total += left[channel, y, x] ** 2 - noise**2
    return min(max(error / total, 0.0), 1.0) if total > 0 and math.isfinite(total) else 1.0
