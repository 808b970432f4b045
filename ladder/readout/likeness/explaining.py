"""Explain a frame's spots one by one, the strongest first, each by the body that it is most like."""

import math

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.ladder.readout.likeness.colors import color_costs
from wmladder.ladder.readout.likeness.fitting import Fitter
from wmladder.ladder.readout.likeness.memory import Memory
from wmladder.ladder.readout.likeness.painter import Painter
from wmladder.ladder.readout.likeness.revising import revise
from wmladder.ladder.readout.likeness.spots import Spot, SpotFinder

SPARE_SPOTS = 4  # that are explained beyond one for each body
TAKEN = 1.0  # the cost of giving a spot to a body that has one
LEFTOVER = 0.22  # share of the smallest body's strength that an imperfect explanation may leave...
LEFTOVER_REACH = 1.5  # ...within so many times its reach
GHOST = 0.3  # once every body has a spot, one with less than this share of the weakest's strength is passed over
LARGE = 1.5  # times the smallest radius, above which a body's spot has no single peak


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
        fitter.settle(fitter.neighbours(fit))

    def _likeliest_body(self, spot: Spot) -> int:
        behind = self._fitter.evidence.background[None, :, int(spot.y), int(spot.x)].astype(float)
        costs = color_costs(spot.contrast[None], behind, self._colors)[0]
        costs += self._memory.distance_costs(np.array([[spot.x, spot.y]]), self._radii)[0]
        for fit in self._fitter.fits:
            costs[fit.body] += TAKEN
        return int(costs.argmin())
