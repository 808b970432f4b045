"""Compare one drawn body with the frame, and solve for the step that makes them agree better.

The frame is taken to show the body at some opacity, in a colour of its own, with a shadow of some strength, on a
background that may be a little off. The comparison is made in whitened colours, in which the clutter is even.
"""

import math
from typing import NamedTuple

import numpy as np

from wmladder.envs.core.arrays import Array, Vec3
from wmladder.envs.core.jit import helper, kernel
from wmladder.ladder.readout.likeness.filters import copy_into, invert, mix, products
from wmladder.ladder.readout.likeness.painter import Pose, Sprite
from wmladder.ladder.readout.likeness.patches import (
    Colors,
    Window,
    add_patch,
    colors_of,
    patch_of,
    window_around,
)
from wmladder.ladder.readout.likeness.slopes import (
    BLUR,
    OFFSET,
    OPACITY,
    RECOLOR,
    SCALE,
    SHADOWING,
    SHARED,
    UNKNOWNS,
    YAW,
    X,
    Y,
    slope_table,
)

TURN = 0.15  # rad by which a body is turned to see what turning does
UNCOVERED = 0.9  # share of a body that must show for its size and blur to be fitted
SCALES = (0.4, 1.8)  # the least and most that a body's size is multiplied by
MOST_GROWTH = 1.3  # from one frame to the next; a body that seems to grow faster has met another
LONGEST_RESCALING = 0.25  # of one step
MOST_BLUR = 1.5  # radii of a body's own blur, beyond the frame's

# Standard deviations of the priors.
POINT_PRIOR = 0.7  # radii
YAW_PRIOR = 0.5  # rad
SCALE_PRIOR = 0.12
BLUR_PRIOR = 0.15  # radii^2
OPACITY_PRIOR = 0.5
SHADOW_PRIOR = 0.4
RECOLOR_PRIOR = 25.0  # levels
OFFSET_PRIOR = 4.0  # levels, in a frame without clutter
HELD_COLORS = 0.4  # times those of opacity and colour, for a body whose size is held
HELD = 1e-4  # of an unknown that is not fitted

MISFIT_AREA = 8.0  # px over which a misfit is alike, so that it counts as so much more noise
LEAST_NOISE = 1.0  # levels
MODEL_ERROR = 0.02  # share of a body's own strength to which no comparison can be trusted


class Evidence(NamedTuple):
    """What one frame gives every comparison."""

    residual: Array  # [3, H, W]; the frame less its background and all other bodies
    background: Array  # [3, H, W], sharp
    blur: float  # px^2, of the frame as a whole
    whitening: Array  # [3, 3]; it leaves a usual colour about as long as it was
    mean_square: float  # of a whitened value where there is no body
    white_variance: float  # of the white noise that would disturb a fit as much as the clutter does
    bodies: Array  # [O, BODY_COLUMNS]


# Columns of `Evidence.bodies`: a body's radius in pixels, and how it is expected to look. RECOLORING takes three.
RADIUS, USUAL_SCALE, USUAL_BLUR, USUAL_OPACITY, RECOLORING = range(5)
BODY_COLUMNS = RECOLORING + 3


class Solution(NamedTuple):
    values: Array  # [UNKNOWNS]
    misfit: float  # the sum of the squares of what is left in the window, less what the clutter would leave
    gain: float  # by how much the body lowers that sum
    energy: float  # the sum of the squares of the body itself
    deviation: float  # px, the standard error of its centre


@kernel
def compare(
    evidence: Evidence, body: int, sprite: Sprite, turned: Sprite, pose: Pose, blur: float, held: bool
) -> tuple[tuple[float, float, float, float], float, Window, Array, Array, tuple[float, ...]]:
    """One Gauss-Newton step for a body drawn at a pose. `turned` is the same turned by TURN, or else has no area.

    A body that is `held`, or partly covered, keeps its usual size and blur.

    Returns:
        The better pose and blur, the window, the body as it explains that, and `Fit`'s colours and its numbers.
    """
    usual = evidence.bodies[body]
    recoloring = usual[RECOLORING:]
    colors = colors_of(sprite, evidence.background)
    visible = min(colors.area / (sprite.area + 1e-9), 1.0)
    window = window_around(sprite, blur)
    top, left, height, width = window
    patch = patch_of(sprite, colors.own, recoloring, evidence.background, window, blur)
    turned_patch = patch
    if turned.area > 0:
        turned_patch = patch_of(turned, colors.own, recoloring, evidence.background, window, blur)
    seen = np.zeros((3, height, width), np.float32)
    add_patch(seen, evidence.residual, -top, -left, 1.0)

    expected = _expected_contrast(colors, recoloring)
    point = (pose.x - left - 0.5, pose.y - top - 0.5)
    table = slope_table(patch, turned_patch, seen, evidence.whitening, expected, colors.behind, point, blur)
    normal = _normal_matrix(table)
    priors = _priors(usual, pose, blur, held or visible <= UNCOVERED)
    priors[1, OFFSET:] = math.sqrt(OFFSET_PRIOR**2 + evidence.mean_square)
    solution = _solve(normal, priors, seen.size, evidence)
    if _hold_at_limits(priors, solution.values, usual, pose, blur, evidence.blur):
        solution = _solve(normal, priors, seen.size, evidence)
    step = solution.values
    unwhitening = invert(evidence.whitening)
    explanation = mix(unwhitening, _explained(table, step).reshape(seen.shape))

    found = np.empty((3, 3))  # its true colour, the background's, and the contrast that the frame shows
    squares = np.full(2, 1e-9)
    for channel in range(3):
        contrast = step[OPACITY] * expected[channel]
        for other in range(3):
            contrast += unwhitening[channel, other] * step[RECOLOR + other]
        found[0, channel] = colors.own[channel]
        found[1, channel] = colors.behind[channel]
        found[2, channel] = contrast
        squares[0] += contrast**2
        squares[1] += expected[channel] ** 2
    better = _moved(pose, step, usual[RADIUS])
    better_blur = max(blur + step[BLUR], 0.0)
    mass = math.sqrt(squares[0] / squares[1]) * better[3] ** 2
    spread = usual[RADIUS] ** 2 / 4
    widening = math.sqrt((spread * better[3] ** 2 + better_blur) / (spread + evidence.blur))
    numbers = (visible, mass, widening, solution.misfit, solution.gain, solution.energy, solution.deviation)
    return better, better_blur, window, explanation, found, numbers


@helper
def _expected_contrast(colors: Colors, recoloring: Array) -> Vec3:
    own = colors.own
    behind = colors.behind
    return (own[0] + recoloring[0] - behind[0], own[1] + recoloring[1] - behind[1], own[2] + recoloring[2] - behind[2])


@helper
def _priors(usual: Array, pose: Pose, blur: float, held: bool) -> Array:
    """What each unknown is expected to be, and the standard deviation of that: [2, UNKNOWNS]."""
    priors = np.zeros((2, UNKNOWNS))
    expected = priors[0]
    deviations = priors[1]
    deviations[:YAW] = POINT_PRIOR * usual[RADIUS]
    deviations[YAW] = YAW_PRIOR / TURN
    if held:
        expected[SCALE] = usual[USUAL_SCALE] / pose.scale - 1
        deviations[SCALE] = HELD
        deviations[BLUR] = HELD
    else:
        expected[SCALE] = 1 / pose.scale - 1
        deviations[SCALE] = SCALE_PRIOR
        deviations[BLUR] = BLUR_PRIOR * usual[RADIUS] ** 2
    slack = HELD_COLORS if held else 1.0
    expected[BLUR] = usual[USUAL_BLUR] - blur
    expected[OPACITY] = usual[USUAL_OPACITY]
    deviations[OPACITY] = slack * OPACITY_PRIOR
    deviations[SHADOWING] = SHADOW_PRIOR
    deviations[RECOLOR:OFFSET] = slack * RECOLOR_PRIOR
    return priors


@helper
def _hold_at_limits(priors: Array, step: Array, usual: Array, pose: Pose, blur: float, frame_blur: float) -> bool:
    """If a step takes the size or the blur past a limit, hold it at that limit in the priors, and say so."""
    largest = min(SCALES[1], MOST_GROWTH * max(usual[USUAL_SCALE], 1.0))
    least_rescaling = max(SCALES[0] / pose.scale - 1, -LONGEST_RESCALING)
    rescaling = min(max(step[SCALE], least_rescaling), largest / pose.scale - 1, LONGEST_RESCALING)
    blurring = min(step[BLUR], frame_blur + (MOST_BLUR * usual[RADIUS]) ** 2 - blur)
    for unknown, limited in ((SCALE, rescaling), (BLUR, blurring)):
        if limited != step[unknown]:
            priors[0, unknown] = limited
            priors[1, unknown] = HELD
    return bool(rescaling != step[SCALE] or blurring != step[BLUR])


@helper
def _normal_matrix(table: Array) -> Array:
    normal = np.zeros((UNKNOWNS + 1, UNKNOWNS + 1))  # the frame comes last
    for channel in range(3):
        own = products(table[channel])
        places = (X, Y, YAW, SCALE, BLUR, OPACITY, SHADOWING, RECOLOR + channel, OFFSET + channel, UNKNOWNS)
        for row in range(len(places)):
            for column in range(len(places)):
                normal[places[row], places[column]] += own[row, column]
    return normal


@helper
def _solve(normal: Array, priors: Array, samples: int, evidence: Evidence) -> Solution:
    """Least squares with priors. The worse the body fits, the more the priors count, so it is solved twice."""
    values = np.empty(UNKNOWNS)
    matrix = np.empty((UNKNOWNS, UNKNOWNS))
    variance = evidence.white_variance + LEAST_NOISE**2
    floor = MODEL_ERROR**2 * max(normal[UNKNOWNS, UNKNOWNS] - samples * evidence.mean_square, 0.0)
    for _ in range(2):
        for unknown in range(UNKNOWNS):
            copy_into(normal[unknown, :UNKNOWNS], matrix[unknown])
            matrix[unknown, unknown] += (variance + floor) / priors[1, unknown] ** 2
        inverse = invert(matrix)
        values[:] = 0
        for other in range(UNKNOWNS):
            pull = normal[other, UNKNOWNS] + (variance + floor) * priors[0, other] / priors[1, other] ** 2
            for unknown in range(UNKNOWNS):
                values[unknown] += inverse[other, unknown] * pull

        gain = 0.0
        energy = 0.0
        for unknown in range(UNKNOWNS):
            gain += 2 * values[unknown] * normal[unknown, UNKNOWNS]
            for other in range(UNKNOWNS):
                term = values[unknown] * values[other] * normal[unknown, other]
                gain -= term
                if unknown < OFFSET and other < OFFSET:
                    energy += term
        misfit = normal[UNKNOWNS, UNKNOWNS] - gain - samples * evidence.mean_square
        variance = evidence.white_variance + LEAST_NOISE**2 + MISFIT_AREA * max(misfit, 0.0) / samples
    return Solution(values, misfit, gain, energy, math.sqrt(variance * (inverse[X, X] + inverse[Y, Y])))


@helper
def _explained(table: Array, values: Array) -> Array:
    """The body as solved for, without the background's offset: [3, h * w], whitened."""
    result = np.zeros((3, table.shape[2]), np.float32)
    for channel in range(3):
        for unknown in range(SHARED + 1):
            amount = np.float32(values[unknown] if unknown < SHARED else values[RECOLOR + channel])
            for i in range(table.shape[2]):
                result[channel, i] += amount * table[channel, unknown, i]
    return result


@helper
def _moved(pose: Pose, step: Array, radius: float) -> tuple[float, float, float, float]:
    """The pose after a step, which goes no further than the comparison can see."""
    share = min(radius / 2 / (math.hypot(step[X], step[Y]) + 1e-9), 1.0)
    turn = min(max(TURN * step[YAW], -YAW_PRIOR), YAW_PRIOR)
    return (pose.x + share * step[X], pose.y + share * step[Y], pose.yaw + turn, pose.scale * (1 + step[SCALE]))
