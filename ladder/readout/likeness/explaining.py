"""Explain a frame's spots one by one, the strongest first, each by the body that it is most like."""

import math

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.ladder.readout.likeness.colors import color_costs
from wmladder.ladder.readout.likeness.fitting import EXCELLENT_LIKENESS, Fit, Fitter
from wmladder.ladder.readout.likeness.memory import Memory
from wmladder.ladder.readout.likeness.painter import Painter
from wmladder.ladder.readout.likeness.splitting import try_as_two
from wmladder.ladder.readout.likeness.spots import Spot, SpotFinder

SPARE_SPOTS = 4  # that are explained beyond one for each body
TAKEN = 1.0  # the cost of giving a spot to a body that has one
LEFTOVER = 0.22  # share of the smallest body's strength that an imperfect explanation may leave...
LEFTOVER_REACH = 1.5  # ...within so many times its reach
GHOST = 0.3  # once every body has a spot, one with less than this share of the weakest's strength is passed over
LARGE = 1.5  # times the smallest radius, above which a body's spot has no single peak
HEAVY = 1.35  # times a body's usual mass, above which a spot may be two bodies
HEAVIER = 1.15  # times the mass at which a body lately proved single, below which a ragged one is not tried again
SCRAP = 0.7  # share of a fit's mass below which one that touches it may be a part of it
PERFECT_LIKENESS = 0.99  # a spot that one body explains so well is not two
MOST_SPLITS = 2
REFITS = 3  # for each fit, at most
SETTLED = 0.15  # px; a fit that moves less does not disturb its neighbours


class Explainer:
    """Puts fits into a `Fitter` until nothing more stands out."""

    def __init__(self, painter: Painter, finder: SpotFinder, fitter: Fitter, memory: Memory, colors: Floats) -> None:
        """`colors` [O, 3] is how each body is expected to show."""
        self._radii = painter.radii
        self._smallest = float(painter.radii.min())
        self._finder = finder
        self._fitter = fitter
        self._memory = memory
        self._colors = colors

    def explain(self) -> None:
        count = len(self._colors)
        least = 0.0
        for _ in range(count + SPARE_SPOTS):
            spot = self._finder.strongest(least)
            if spot is None:
                break
            self._explain_spot(spot)
            if not least and len({fit.body for fit in self._fitter.fits}) == count:
                least = GHOST * spot.strength
        self._split_heavy()
        self._fitter.remeasure()

    def _explain_spot(self, spot: Spot) -> None:
        fitter = self._fitter
        body = self._likeliest_body(spot)
        radius = float(self._radii[body])
        x, y = spot.x, spot.y
        if radius > LARGE * self._smallest:
            x, y = self._finder.centre(spot, 2 * radius)
        self._finder.ignore(spot.x, spot.y, self._smallest / 2, math.inf)
        across, down = self._memory.spot_offsets[body].tolist()
        fit = fitter.fit_afresh(body, x + across, y + down)
        if fit is None:
            return
        self._memory.note_spot(body, fit.pose.x - x, fit.pose.y - y, self._smallest)
        fitter.put(fit)
        leftover = LEFTOVER * spot.strength * self._finder.peak_share(self._smallest) / self._finder.peak_share(radius)
        self._finder.explained(fit.pose.x, fit.pose.y, LEFTOVER_REACH * fit.reach, leftover)
        self._settle(fitter.neighbours(fit))

    def _split_heavy(self) -> None:
        """Try as two bodies each spot that holds more than one, with any scraps of that body's that touch it."""
        fitter = self._fitter
        tried: list[Fit] = []
        for _ in range(MOST_SPLITS):
            heaps = [heap for heap in map(self._heap_at, fitter.fits) if not any(heap[0] is fit for fit in tried)]
            heaps = [heap for heap in heaps if self._is_heavy(heap)]
            if not heaps:
                return
            heap = max(heaps, key=lambda heap: heap[0].mass)
            tried.append(heap[0])
            halves = try_as_two(fitter, heap, float(self._radii[heap[0].body]))
            if not halves:
                self._memory.single_masses[heap[0].body] = heap[0].mass
                continue
            self._settle(list({id(fit): fit for half in halves for fit in fitter.neighbours(half)}.values()))

    def _heap_at(self, fit: Fit) -> list[Fit]:
        """A fit, and then those of the same body that touch it and are much lighter."""
        near = (other for other in self._fitter.fits if other.body == fit.body and other is not fit)
        return [fit, *(other for other in near if other.mass < SCRAP * fit.mass and fit.touches(other))]

    def _is_heavy(self, heap: list[Fit]) -> bool:
        fit = heap[0]
        if fit.on_top or fit.likeness > PERFECT_LIKENESS:
            return False
        if fit.likeness < EXCELLENT_LIKENESS and fit.mass < HEAVIER * self._memory.single_masses[fit.body]:
            return False
        return sum(each.mass * each.visible for each in heap) > HEAVY * self._fitter.usual_mass(fit.body)

    def _likeliest_body(self, spot: Spot) -> int:
        behind = self._fitter.evidence.background[None, :, int(spot.y), int(spot.x)].astype(float)
        costs = color_costs(spot.contrast[None], behind, self._colors)[0]
        costs += self._memory.distance_costs(np.array([[spot.x, spot.y]]), self._radii)[0]
        for fit in self._fitter.fits:
            costs[fit.body] += TAKEN
        return int(costs.argmin())

    def _settle(self, disturbed: list[Fit]) -> None:
        """Fit again those whose neighbours have changed, until all stand still."""
        fitter = self._fitter
        for _ in range(REFITS * (len(disturbed) + 1)):
            if not disturbed:
                break
            fit = disturbed.pop(0)
            fitter.take(fit)
            better = fitter.fit_covered_or_not(fit.body, fit.pose, fit.blur) or fit
            fitter.put(better)
            if better.distance_to(fit) > SETTLED + better.deviation:
                waiting = {id(other) for other in disturbed}
                disturbed += [other for other in fitter.neighbours(better) if id(other) not in waiting]
