"""Move one figure by Gauss-Newton steps, until it explains no more of the frame."""

import math

import numpy as np

from wmladder.envs.core.arrays import Array, Floats
from wmladder.envs.core.jit import helper, kernel
from wmladder.envs.render.solids.bounds import NOWHERE, Window, is_empty, union
from wmladder.envs.workbench.rig import FACTOR, STATE
from wmladder.ladder.readout.likeness.filters import copy_into, invert
from wmladder.ladder.readout.workbench.comparing import (
    Evidence,
    Model,
    added_by,
    product,
    show,
    strength_and_gain,
    window_for,
    without,
)
from wmladder.ladder.readout.workbench.freedoms import ACROSS, DOWN, GROW, move

SLACK = 4  # px that a figure can move within its window
PROBE = 0.5  # units of a freedom, for a finite difference in a sharp frame
MOST_ROUNDS = 4  # each finds the slopes afresh...
MOST_STEPS = 3  # ...and takes up to this many steps with them
LINEAR = 1.2  # units, within which the slopes hold
SETTLED = 0.04  # units
LONGEST = 3.0  # units in one step
STEP_DOUBT = 3.0  # units; a freedom that the frame hardly shows stays about this near to where it was
SIZE_DOUBT = 0.08  # of the true size
CORRELATED = 4.0  # pixels that share a misfit


@kernel
def refine(model: Model, evidence: Evidence, figure: int, freedoms: Array, reach: float) -> float:
    """Improve a figure's state. Returns the standard error of its place in the picture, in pixels."""
    states = np.empty((2, STATE))  # the best so far, and the one that is tried
    copy_into(model.states[figure], states[0])
    doubt = math.nan
    stale = NOWHERE
    for _ in range(MOST_ROUNDS):
        window = window_for(model, evidence, figure, states[:1], SLACK, False)
        if is_empty(window):
            break
        doubt, moved = _round(model, evidence, figure, freedoms, reach, states, window)
        stale = union(stale, window)
        if moved < LINEAR:
            break
    show(model, figure, states, 0, stale)
    return doubt


@helper
def _round(
    model: Model, evidence: Evidence, figure: int, freedoms: Array, reach: float, states: Floats, window: Window
) -> tuple[float, float]:
    """Some steps with one set of slopes. Returns the doubt, and the units by which the figure has moved."""
    rest, left = without(model, evidence, figure, window)
    added = added_by(model, evidence.blur, figure, states, 0, window, rest)
    strength, gain = strength_and_gain(added, left)
    count = len(freedoms)
    slopes = np.empty((count + 1, added.size), np.float32)  # the last is that of the strength
    copy_into(added.reshape(-1), slopes[count])
    probe = PROBE * math.sqrt(1 + evidence.blur / 2)
    for index in range(count):
        copy_into(states[0], states[1])
        move(model.stage.optics, states, 1, freedoms[index], probe, model.pixel, reach)
        nudged = added_by(model, evidence.blur, figure, states, 1, window, rest).reshape(-1)
        for value in range(added.size):
            slopes[index, value] = (nudged[value] - slopes[count, value]) * np.float32(strength / probe)
    variance = CORRELATED * (max(product(left, left) - gain, 0.0) / left.size + 1)
    size_weight = variance * (model.pixel / reach / SIZE_DOUBT) ** 2
    inverse = _inverse_curvature(slopes, freedoms, variance, size_weight)
    moved = 0.0
    pull = np.empty(count + 1)
    for _ in range(MOST_STEPS):
        for index in range(count + 1):
            row = slopes[index].reshape(added.shape)
            pull[index] = product(row, left) - strength * product(row, added)
            if index < count and freedoms[index] == GROW:
                pull[index] -= size_weight * (states[0, FACTOR] - 1) * reach / model.pixel
        length = _step(model, states, freedoms, reach, inverse, pull, 1.0)
        tried = added_by(model, evidence.blur, figure, states, 1, window, rest)
        new_strength, new_gain = strength_and_gain(tried, left)
        if new_gain <= gain and length > LINEAR / 3:
            length = _step(model, states, freedoms, reach, inverse, pull, 0.4)
            tried = added_by(model, evidence.blur, figure, states, 1, window, rest)
            new_strength, new_gain = strength_and_gain(tried, left)
        if new_gain <= gain:
            break
        copy_into(states[1], states[0])
        added, strength, gain = tried, new_strength, new_gain
        moved += length
        if length < SETTLED:
            break
    spread = 0.0
    for index in range(count):
        if freedoms[index] in (ACROSS, DOWN) or count == 1:
            spread += inverse[index, index]
    return math.sqrt(spread * CORRELATED * (max(product(left, left) - gain, 0.0) / left.size + 1)), moved


@helper
def _inverse_curvature(slopes: Array, freedoms: Array, variance: float, size_weight: float) -> Floats:
    count = len(slopes)
    rows = slopes.reshape(count, 1, 1, -1)
    curvature = np.empty((count, count))
    for first in range(count):
        for second in range(first + 1):
            curvature[first, second] = curvature[second, first] = product(rows[first], rows[second])
        curvature[first, first] += variance / STEP_DOUBT**2
        if first < len(freedoms) and freedoms[first] == GROW:
            curvature[first, first] += size_weight
    return invert(curvature)


@helper
def _step(
    model: Model, states: Floats, freedoms: Array, reach: float, inverse: Floats, pull: Floats, share: float
) -> float:
    """Make the second state a share of a step from the first. Returns the most that any freedom has changed."""
    step = np.zeros(len(freedoms))
    longest = 0.0
    for index in range(len(freedoms)):
        for other in range(len(pull)):
            step[index] += inverse[index, other] * pull[other]
        longest = max(longest, abs(step[index]))
    share *= min(1.0, LONGEST / (longest + 1e-12))
    copy_into(states[0], states[1])
    for index in range(len(freedoms)):
        move(model.stage.optics, states, 1, freedoms[index], share * step[index], model.pixel, reach)
    return share * longest
