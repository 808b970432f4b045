"""Explain a frame's spots one by one, the strongest first, each by the body that it is most like."""

import math

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.ladder.readout.likeness.colors import color_costs
from wmladder.ladder.readout.likeness.fitting import Fit, Fitter
from wmladder.ladder.readout.likeness.memory import Memory
from wmladder.ladder.readout.likeness.painter import Painter
from wmladder.ladder.readout.likeness.splitting import try_as_two
from wmladder.ladder.readout.likeness.spots import Spot, SpotFinder

SPARE_SPOTS = 4  # that are explained beyond one for each body
TAKEN = 1.0  # the cost of giving a spot to a body that has one
LEFTOVER = 0.22  # share of a spot's strength that its imperfect explanation may leave...
LEFTOVER_REACH = 1.5  # ...within so many times its reach
GHOST = 0.3  # once every body has a spot, one with less than this share of the weakest's strength is passed over
LARGE = 1.5  # times the smallest radius, above which a body's spot has no single peak
HEAVY = 1.35  # times a body's usual mass, above which a spot may be two bodies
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

    def _explain_spot(self, spot: Spot) -> None:
        fitter = self._fitter
        body = self._likeliest_body(spot)
        x, y = spot.x, spot.y
        if self._radii[body] > LARGE * self._smallest:
            x, y = self._finder.centre(spot, 2 * self._radii[body])
        self._finder.ignore(spot.x, spot.y, self._smallest / 2, math.inf)
        across, down = self._memory.spot_offsets[body].tolist()
        fit = fitter.fit_afresh(body, x + across, y + down)
        if fit is None:
            return
        self._memory.note_spot(body, fit.pose.x - x, fit.pose.y - y, self._smallest)
        fitter.put(fit)
        self._finder.explained(fit.pose.x, fit.pose.y, LEFTOVER_REACH * fit.reach, LEFTOVER * spot.strength)
        if fit.mass > HEAVY * self._memory.masses[body]:
            try_as_two(fitter, fit, float(self._radii[body]))
        self._settle(fitter.neighbours(fitter.fits[-1]))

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
            if better.distance_to(fit) > max(SETTLED, better.deviation):
                waiting = {id(other) for other in disturbed}
                disturbed += [other for other in fitter.neighbours(better) if id(other) not in waiting]
