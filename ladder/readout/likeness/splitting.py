"""Tell two bodies that blur has merged from one large one."""

import math

import numpy as np

from wmladder.ladder.readout.likeness.fitting import Fit, Fitter
from wmladder.ladder.readout.likeness.patches import left_over

ROUNDS = 3
APART = 1.3  # radii that two bodies' centres must lie apart to be two
BETTER = 0.008  # share of the one body's energy that two must explain beyond it...
WORSE = 0.025  # ...or may explain less, if it has scraps or...
TWICE = 1.65  # ...this many times its usual mass
CORE = 0.25  # share of a spot's peak above which a pixel counts towards its shape


def try_as_two(fitter: Fitter, heap: list[Fit], radius: float) -> list[Fit]:
    """Replace a fit and its scraps by two of the usual size that lie side by side, if they do better. Return them."""
    fit = heap[0]
    residual = fitter.evidence.residual
    whitening = fitter.evidence.whitening
    around = (fit.pose.x, fit.pose.y, fit.reach + 1.5 * radius)
    before = left_over(residual, whitening, 0.0, *around)
    for part in heap:
        fitter.take(part)
    mass = sum(part.mass for part in heap)
    halves = _halves(fitter, fit, mass, radius)
    gain = before - left_over(residual, whitening, 0.0, *around)
    needed = BETTER
    if len(heap) > 1 or mass > TWICE * fitter.usual_mass(fit.body):
        needed = -WORSE
    if halves[0].distance_to(halves[1]) > APART * radius and gain > needed * fit.energy:
        return halves
    for half in halves:
        fitter.take(half)
    for part in heap:
        fitter.put(part)
    return []


def _halves(fitter: Fitter, fit: Fit, mass: float, radius: float) -> list[Fit]:
    """Put two fits in the place of one, each starting with half of the spot, and fit them in turns."""
    middle, direction = _axis(fitter, fit, fit.reach + 1.5 * radius)
    halves = []
    for side in (-radius, radius):
        point = middle + side * direction
        halves.append(fitter.drawn(fit.body, point.real, point.imag, mass / 2))
        fitter.put(halves[-1])
    for _ in range(ROUNDS):
        for index, half in enumerate(halves):
            fitter.take(half)
            halves[index] = fitter.step(half.body, half.pose, half.blur, held=True)
            fitter.put(halves[index])
    return halves


def _axis(fitter: Fitter, fit: Fit, reach: float) -> tuple[complex, complex]:
    """The centroid of the spot under a fit that has been taken out, and the direction of its length, as x + i y."""
    residual = fitter.evidence.residual
    rows = slice(max(math.floor(fit.pose.y - reach), 0), max(math.ceil(fit.pose.y + reach), 1))
    columns = slice(max(math.floor(fit.pose.x - reach), 0), max(math.ceil(fit.pose.x + reach), 1))
    strengths = np.tensordot(fit.colors[2], residual[:, rows, columns], 1)
    down, across = np.indices(strengths.shape) + 0.5
    points = across + columns.start + 1j * (down + rows.start)
    centre = complex(fit.pose.x, fit.pose.y)
    weights = np.maximum(strengths - CORE * strengths.max(initial=0), 0) * (np.abs(points - centre) < reach)
    if not weights.any():
        return centre, 1
    centroid = np.average(points, weights=weights)
    elongation = np.average((points - centroid) ** 2, weights=weights)
    return complex(centroid), complex(np.exp(0.5j * np.angle(elongation)))
