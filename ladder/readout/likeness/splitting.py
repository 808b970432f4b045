"""Tell two bodies that blur has merged from one large one."""

import math

import numpy as np

from wmladder.ladder.readout.likeness.fitting import Fit, Fitter

ROUNDS = 3
APART = 1.3  # radii that two bodies' centres must lie apart to be two
BETTER = 0.6  # share of one body's misfit below which two must leave
CORE = 0.25  # share of a spot's peak above which a pixel counts towards its shape


def try_as_two(fitter: Fitter, fit: Fit, radius: float) -> None:
    """Replace a fit by two that lie side by side along its spot, if they explain that far better."""
    before = _misfit(fitter, fit)
    fitter.take(fit)
    halves = _halves(fitter, fit, radius)
    if (
        len(halves) == 2
        and halves[0].distance_to(halves[1]) > APART * radius
        and _misfit(fitter, fit) < BETTER * before
    ):
        return
    for half in halves:
        fitter.take(half)
    fitter.put(fit)


def _halves(fitter: Fitter, fit: Fit, radius: float) -> list[Fit]:
    """Put two fits in the place of one, each starting with half of the spot, and fit them in turns."""
    x, y, angle = _axis(fitter, fit)
    halves = []
    for side in (-radius, radius):
        half = fitter.drawn(fit.body, x + side * math.cos(angle), y + side * math.sin(angle), fit.mass / 2)
        halves.append(half)
        fitter.put(half)
    for _ in range(ROUNDS):
        for index, half in enumerate(halves):
            fitter.take(half)
            halves[index] = fitter.improve(half.body, half.pose, half.blur, steps=1) or half
            fitter.put(halves[index])
    return halves


def _window(fit: Fit) -> tuple[slice, slice, slice]:
    top, left, height, width = fit.window
    return slice(None), slice(max(top, 0), top + height), slice(max(left, 0), left + width)


def _misfit(fitter: Fitter, fit: Fit) -> float:
    """What is left in a fit's window, less what the clutter would leave."""
    evidence = fitter.evidence
    values = evidence.residual[_window(fit)].reshape(3, -1)
    return float(((evidence.whitening @ values) ** 2).sum() - values.size * evidence.mean_square)


def _axis(fitter: Fitter, fit: Fit) -> tuple[float, float, float]:
    """The centroid of the spot under a fit that has been taken out, and the angle of its longest axis."""
    window = _window(fit)
    strengths = np.tensordot(fit.colors[2], fitter.evidence.residual[window], 1)
    weights = np.maximum(strengths - CORE * strengths.max(), 0) + 1e-9
    rows, columns = np.indices(weights.shape) + 0.5
    points = columns + window[2].start + 1j * (rows + window[1].start)
    centroid = np.average(points, weights=weights)
    elongation = np.average((points - centroid) ** 2, weights=weights)
    return float(centroid.real), float(centroid.imag), float(np.angle(elongation)) / 2
