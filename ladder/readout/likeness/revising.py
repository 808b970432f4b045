"""Try other explanations of a crowded place, where taking the strongest spot first may have gone astray.

Blur merges bodies that touch. So a doubtful crowd is tried with the bodies that were lately there, and a heavy spot as
two bodies. Whichever explains the frame better stays.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wmladder.ladder.readout.likeness.fitting import GOOD_LIKENESS, Fit, Fitter, joined_to
from wmladder.ladder.readout.likeness.memory import Memory
from wmladder.ladder.readout.likeness.patches import left_over

ROUNDS = 3  # in which the bodies of a new explanation are fitted in turns
HEAVY = 1.35  # times a body's usual mass, above which a spot may be two bodies
FAINT = 0.35  # times that mass, below which a fit is no reason for doubt
TWICE = 1.65  # times that mass, above which it probably is
HEAVIER = 1.15  # times the mass at which a body lately proved single, below which a ragged one is not tried again
RAGGED = 0.92  # the likeness below which it counts as ragged
PERFECT_LIKENESS = 0.99  # a spot that one body explains so well is not two
SCRAP = 0.7  # share of a fit's mass below which one that touches it may be a part of it
APART = 1.3  # radii that two bodies' centres must lie apart to be two
SURROUND = 2.5  # times a fit's reach, within which explanations are compared
MOST_SPLITS = 2
CORE = 0.25  # share of a spot's peak above which a pixel counts towards its shape

# Shares of the energy of what is replaced.
BETTER = 0.008  # that a less likely explanation must explain beyond it
WORSE = 0.025  # that a more likely one may explain less


class Start(NamedTuple):
    body: int
    point: complex  # x + i y
    mass: float


def revise(fitter: Fitter, memory: Memory) -> None:
    for crowd in _crowds(fitter.fits):
        starts = _lately_in(crowd, fitter, memory)
        if len(starts) > 1 and _is_doubtful(crowd, starts, fitter):
            _replace(fitter, crowd, starts, -WORSE * sum(fit.energy for fit in crowd))
    tried: list[Fit] = []
    for _ in range(MOST_SPLITS):
        heaps = [_heap_at(fit, fitter) for fit in fitter.fits if not any(fit is other for other in tried)]
        heaps = [heap for heap in heaps if _is_heavy(heap, fitter, memory)]
        if not heaps:
            return
        heap = max(heaps, key=lambda heap: heap[0].energy)
        tried.append(heap[0])
        if not _split(fitter, heap):
            memory.single_masses[heap[0].body] = heap[0].mass


def _crowds(fits: list[Fit]) -> list[list[Fit]]:
    """The fits, in groups that touch."""
    crowds = []
    while fits:
        crowd = [fits[0], *joined_to(fits[0], fits[1:])]
        crowds.append(crowd)
        fits = [fit for fit in fits if not any(fit is member for member in crowd)]
    return crowds


def _lately_in(crowd: list[Fit], fitter: Fitter, memory: Memory) -> list[Start]:
    """The bodies that the last frame showed, and that should now be in a crowd."""
    starts = []
    for body, x, y in memory.expected:
        radius = fitter.radii[body]
        if any(math.hypot(x - fit.pose.x, y - fit.pose.y) < fit.reach + radius for fit in crowd):
            starts.append(Start(body, complex(x, y), float(memory.masses[body])))
    return starts


def _is_doubtful(crowd: list[Fit], starts: list[Start], fitter: Fitter) -> bool:
    """Whether a crowd has other bodies than were expected, or a heavy one."""
    bodies = sorted(fit.body for fit in crowd if fit.mass > FAINT * fitter.usual_mass(fit.body))
    if bodies != [start.body for start in starts]:
        return True
    return any(fit.mass > HEAVY * fitter.usual_mass(fit.body) and fit.likeness < PERFECT_LIKENESS for fit in crowd)


def _heap_at(fit: Fit, fitter: Fitter) -> list[Fit]:
    """A fit, and then those that touch it and may be parts of it."""
    heap = [fit]
    for other in fitter.fits:
        if other is fit or not fit.touches(other):
            continue
        poor = other.likeness < GOOD_LIKENESS or other.on_top
        if other.body == fit.body:
            inside = fit.distance_to(other) < APART * fitter.radii[fit.body]
            if poor or inside or other.mass < SCRAP * fit.mass:
                heap.append(other)
        elif poor and any(better.body == other.body and better.energy > other.energy for better in fitter.fits):
            heap.append(other)
    return heap


def _mass_of(heap: list[Fit]) -> float:
    return sum(fit.mass * fit.visible for fit in heap if fit.body == heap[0].body)


def _is_heavy(heap: list[Fit], fitter: Fitter, memory: Memory) -> bool:
    fit = heap[0]
    if fit.likeness > PERFECT_LIKENESS:
        return False
    if fit.likeness < RAGGED and fit.mass < HEAVIER * memory.single_masses[fit.body]:
        return False
    return _mass_of(heap) > HEAVY * fitter.usual_mass(fit.body)


def _split(fitter: Fitter, heap: list[Fit]) -> bool:
    """Try a heap as two bodies that lie side by side along it. Its neighbours are fitted again with them."""
    fit = heap[0]
    radius = fitter.radii[fit.body]
    mass = _mass_of(heap)
    for part in heap:
        fitter.take(part)
    middle, direction = _axis(fitter, fit, fit.reach + 1.5 * radius)
    for part in heap:
        fitter.put(part)
    starts = [Start(fit.body, middle + side * radius * direction, mass / 2) for side in (-1, 1)]
    likely = len(heap) > 1 or mass > TWICE * fitter.usual_mass(fit.body)
    neighbours = [other for other in fitter.fits if fit.touches(other) and not any(other is part for part in heap)]
    starts += [Start(other.body, complex(other.pose.x, other.pose.y), other.mass) for other in neighbours]
    return _replace(fitter, heap + neighbours, starts, (-WORSE if likely else BETTER) * fit.energy)


def _axis(fitter: Fitter, fit: Fit, reach: float) -> tuple[complex, complex]:
    """The centroid of the spot under a fit that has been taken out, and the direction of its length, as x + i y."""
    residual = fitter.evidence.residual
    rows = slice(max(math.floor(fit.pose.y - reach), 0), max(math.ceil(fit.pose.y + reach), 1))
    columns = slice(max(math.floor(fit.pose.x - reach), 0), max(math.ceil(fit.pose.x + reach), 1))
    whitening = fitter.evidence.whitening
    strengths = np.tensordot(whitening @ fit.colors[2] @ whitening, residual[:, rows, columns], 1)
    down, across = np.indices(strengths.shape) + 0.5
    points = across + columns.start + 1j * (down + rows.start)
    centre = complex(fit.pose.x, fit.pose.y)
    weights = np.maximum(strengths - CORE * strengths.max(initial=0), 0) * (np.abs(points - centre) < reach)
    total = weights.sum()
    if not total:
        return centre, 1
    centroid = (weights * points).sum() / total
    elongation = (weights * (points - centroid) ** 2).sum()
    return complex(centroid), complex(np.exp(0.5j * np.angle(elongation)))


def _replace(fitter: Fitter, old: list[Fit], starts: Sequence[Start], needed: float) -> bool:
    """Fit bodies of the usual size from some starts, and keep them if they gain `needed` over the old fits."""
    middle = sum(complex(fit.pose.x, fit.pose.y) for fit in old) / len(old)
    radius = max(abs(complex(fit.pose.x, fit.pose.y) - middle) + SURROUND * fit.reach for fit in old)
    circle = (fitter.evidence.residual, fitter.evidence.whitening, 0.0, middle.real, middle.imag, radius)
    before = left_over(*circle)
    for fit in old:
        fitter.take(fit)
    new = []
    for start in starts:
        new.append(fitter.drawn(start.body, start.point.real, start.point.imag, start.mass))
        fitter.put(new[-1])
    for _ in range(ROUNDS):
        for index, fit in enumerate(new):
            fitter.take(fit)
            new[index] = fitter.step(fit.body, fit.pose, fit.blur, held=True)
            fitter.put(new[index])

    twins = [(first, second) for first in new for second in new if first is not second and first.body == second.body]
    apart = all(first.distance_to(second) > APART * fitter.radii[first.body] for first, second in twins)
    if apart and before - left_over(*circle) > needed:
        return True
    for fit in new:
        fitter.take(fit)
    for fit in old:
        fitter.put(fit)
    return False
