"""Explain a frame's spots one by one, the strongest first, each by the body that it is most like."""

import math

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.ladder.readout.likeness.colors import color_costs
from wmladder.ladder.readout.likeness.fitting import Fit, Fitter
from wmladder.ladder.readout.likeness.memory import Memory
from wmladder.ladder.readout.likeness.painter import Painter
from wmladder.ladder.readout.likeness.revising import revise
from wmladder.ladder.readout.likeness.spots import Spot, SpotFinder

SPARE_SPOTS = 4  # that are explained beyond one for each body
GHOST = 0.3  # once every body has a spot, one with less than this share of the weakest's strength is passed over
LEFTOVER = 0.22  # share of the smallest body's strength that an imperfect explanation may leave...
LEFTOVER_REACH = 1.5  # ...within so many times its reach
LARGE = 1.5  # times the smallest radius, above which a body's spot has no single peak

# Costs, in squared standard deviations.
TAKEN = 1.0  # of giving a spot to a body that has one
UNLIKE = 2.0  # a spot whose colour costs more is tried with one body only
SAME_COLOR = 0.5  # bodies whose colours suit a spot to within this are all tried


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
        revise(self._fitter, self._memory)
        self._fitter.remeasure()

    def _explain_spot(self, spot: Spot) -> None:
        finder = self._finder
        fitter = self._fitter
        finder.ignore(spot.x, spot.y, self._smallest / 2, math.inf)
        costs = self._candidates(spot)
        fits = list(filter(None, (self._fit_to(spot, body) for body in costs)))
        if not fits:
            return
        fit = min(fits, key=lambda fit: costs[fit.body] + fitter.shape_cost(fit, fits[0]))
        fitter.put(fit)
        as_smallest = finder.peak_share(self._smallest) / finder.peak_share(fitter.radii[fit.body])
        finder.explained(fit.pose.x, fit.pose.y, LEFTOVER_REACH * fit.reach, LEFTOVER * spot.strength * as_smallest)
        fitter.settle(fitter.neighbours(fit))

    def _candidates(self, spot: Spot) -> dict[int, float]:
        """The body that a spot is most like and any others of its colour, each with what speaks against it."""
        behind = self._fitter.evidence.background[None, :, int(spot.y), int(spot.x)].astype(float)
        colors = color_costs(spot.contrast[None], behind, self._colors)[0]
        costs = colors + self._memory.distance_costs(np.array([[spot.x, spot.y]]), self._radii)[0]
        for fit in self._fitter.fits:
            costs[fit.body] += TAKEN
        best = int(costs.argmin())
        if colors[best] > UNLIKE:
            return {best: 0.0}
        alike = np.flatnonzero(np.abs(colors - colors[best]) < SAME_COLOR)
        return dict(zip(alike.tolist(), costs[alike].tolist(), strict=True))

    def _fit_to(self, spot: Spot, body: int) -> Fit | None:
        x, y = spot.x, spot.y
        radius = self._fitter.radii[body]
        if radius > LARGE * self._smallest:
            x, y = self._finder.centre(spot, 2 * radius)
        across, down = self._memory.spot_offsets[body].tolist()
        fit = self._fitter.fit_afresh(body, x + across, y + down)
        if fit:
            self._memory.note_spot(body, fit.pose.x - x, fit.pose.y - y, self._smallest)
        return fit
