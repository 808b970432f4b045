"""Decide which fit is which body, and which are copies, smears, or nothing of the scene's."""

import math
import statistics
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import linear_sum_assignment

from wmladder.envs.core.arrays import Floats
from wmladder.ladder.readout.likeness.colors import ColorShift, color_costs, likeliest_shift, shifted_colors
from wmladder.ladder.readout.likeness.fitting import Fit, Fitter, joined_to
from wmladder.ladder.readout.likeness.memory import Memory
from wmladder.ladder.readout.likeness.painter import Painter
from wmladder.ladder.readout.likeness.view import Backdrop

LEAST_LIKENESS = 0.45  # of anything that counts as a body
LEAST_PEAK = 0.1  # of a true body's contrast under the frame's blur, times the share that shows
# Costs, in squared standard deviations.
NO_BODY = 7.0  # of a fit that is none of the scene's bodies
COPY = 3.0  # of one that is a second likeness of some body
RIVAL = 2.5  # bodies whose colours suit a fit to within this are told apart by shape and size
SAME_SHAPE = 0.4  # by which two fits of one shape may differ
MOST_SHAPE_COST = 4.0

COPY_STRENGTH = 0.5  # share of the first likeness's strength that a double has; a fainter one is a ghost
STRONGEST = 1.2  # times its usual mass; a first likeness that seems stronger counts as this
COPY_LIKENESS = 0.7
COPY_VISIBLE = 0.25
# A second likeness that touches the first is a smear, unless it has these.
TOUCHING_MASS = 0.65  # share of the body's usual mass, at least
TOUCHING_WIDTH = 1.35  # times the other bodies' width, at most
TOUCHING_LIKENESS = 0.75


@dataclass
class Names:
    """What a frame's fits are."""

    shift: ColorShift
    recolorings: Floats  # [O, 3]; what that shift and the frame's tone add to each body's colour
    found: dict[int, Fit] = field(default_factory=dict)  # by body; the strongest likeness
    doubled: set[int] = field(default_factory=set)
    stray: float = 0.0  # in bodies


class Namer:
    """Names the fits of one frame."""

    def __init__(self, painter: Painter, backdrop: Backdrop, fitter: Fitter, memory: Memory) -> None:
        self._painter = painter
        self._backdrop = backdrop
        self._fitter = fitter
        self._memory = memory

    def name(self) -> Names:
        height, width, _ = self._painter.background.shape
        inside = [fit for fit in self._fitter.fits if 0 < fit.pose.x < width and 0 < fit.pose.y < height]
        fits = [fit for fit in inside if _is_a_body(fit, inside)]
        if not fits:
            return Names(self._memory.shift, np.zeros(self._painter.colors.shape))
        points = np.array([fit.pose[:2] for fit in fits])
        distances = self._memory.distance_costs(points, self._painter.radii)
        names, colors = self._color_costs(fits, distances)
        looks = colors + np.array([self._shape_costs(fit, costs) for fit, costs in zip(fits, colors, strict=True)])

        # Beside the bodies, each fit has a column of its own, for being a copy or none of them.
        others = np.minimum(looks.min(axis=1) + COPY, NO_BODY)
        costs = np.hstack([looks + distances, np.repeat(others[:, None], len(fits), axis=1)])
        _, columns = linear_sum_assignment(costs)
        groups: dict[int, list[Fit]] = {}
        for fit, column, own in zip(fits, columns.tolist(), looks, strict=True):
            if column < len(own):
                groups.setdefault(column, []).append(self._as_body(fit, column))
            elif own.min() + COPY < NO_BODY:
                groups.setdefault(int(own.argmin()), []).append(self._as_body(fit, int(own.argmin())))
            else:
                names.stray += fit.mass * fit.visible
        for body, group in groups.items():
            group.sort(key=lambda fit: fit.strength * fit.visible, reverse=True)
            names.found[body] = group[0]
        for body, group in groups.items():
            if len(group) > 1:
                self._judge_copies(body, group, names)
        return names

    def _color_costs(self, fits: list[Fit], distances: Floats) -> tuple[Names, Floats]:
        """The shift that the bodies share, with no names yet, and how unlike each fit is to each body, [N, O]."""
        memory = self._memory
        true_colors = self._painter.colors
        tone = (self._backdrop.gains, self._backdrop.offsets)
        in_usual_light = [fit.colors / self._light_on(fit) for fit in fits]
        contrasts = np.array([colors[2] for colors in in_usual_light])
        behind = np.array([colors[1] for colors in in_usual_light])
        shift = ColorShift(*likeliest_shift(contrasts, behind, true_colors, *tone, memory.shift, distances))
        expected = shifted_colors(true_colors, *shift, *tone)
        # A body may also have drifted to a colour of its own, frame by frame.
        drifted = color_costs(contrasts, behind, expected + memory.recolorings) + distances
        return Names(shift, expected - true_colors), np.minimum(color_costs(contrasts, behind, expected), drifted)

    def _light_on(self, fit: Fit) -> float:
        """How brightly a body is lit where it was fitted, as a share of how it usually is."""
        if fit.on_top:
            return 1.0
        return (sum(fit.colors[0].tolist()) + 1) / (sum(self._painter.colors[fit.body].tolist()) + 1)

    def _shape_costs(self, fit: Fit, colors: Floats) -> Floats:
        """Among the bodies whose colour suits a fit, how much worse each one's shape and size do than the best, [O]."""
        costs = np.zeros(len(colors))
        rivals = np.flatnonzero(colors < min(colors.min() + RIVAL, NO_BODY)).tolist()
        if len(rivals) < 2:
            return costs
        self._fitter.take(fit)
        for body in rivals:
            rival = fit if body == fit.body else self._fitter.fit_afresh(body, fit.pose.x, fit.pose.y)
            costs[body] = self._fitter.shape_cost(rival, fit) if rival else math.inf
        self._fitter.put(fit)
        best = min(costs[rivals].min(), MOST_SHAPE_COST)
        costs[rivals] = np.clip(costs[rivals] - best - SAME_SHAPE, 0, MOST_SHAPE_COST)
        return costs

    def _as_body(self, fit: Fit, body: int) -> Fit:
        """The fit, made again with another body's shape if it had the wrong one."""
        if fit.body == body:
            return fit
        self._fitter.take(fit)
        better = self._fitter.fit_afresh(body, fit.pose.x, fit.pose.y) or fit
        self._fitter.put(better)
        return better

    def _judge_copies(self, body: int, group: list[Fit], names: Names) -> None:
        """Call a body doubled if a second likeness is no ghost and no smear. A smear is fitted again as one."""
        first, *copies = group
        joined = joined_to(first, copies)
        least = COPY_STRENGTH * min(first.strength, STRONGEST * self._fitter.usual_mass(body))
        for copy in copies:
            alike = copy.likeness > COPY_LIKENESS and copy.visible > COPY_VISIBLE
            if not alike or copy.strength < least:
                continue
            if not any(copy is piece for piece in joined) or self._side_by_side(body, first, copy, joined, names):
                names.doubled.add(body)
                names.stray += copy.mass * copy.visible
        smears = [piece for piece in joined if piece.touches(first)]
        if smears and body not in names.doubled:
            for fit in (first, *smears):
                self._fitter.take(fit)
            names.found[body] = self._fitter.improve(body, first.pose, first.blur, on_top=first.on_top) or first
            self._fitter.put(names.found[body])

    def _side_by_side(self, body: int, first: Fit, copy: Fit, joined: list[Fit], names: Names) -> bool:
        """Whether two likenesses that are joined are whole bodies, and not pieces of a streak."""
        if any(piece is not copy and piece.strength > COPY_STRENGTH * copy.strength for piece in joined):
            return False
        widths = [fit.width for other, fit in names.found.items() if other != body]
        widest = TOUCHING_WIDTH * max(statistics.median(widths or [1.0]), 1.0)
        whole = copy.mass > TOUCHING_MASS * self._fitter.usual_mass(body)
        apart = copy.distance_to(first) > self._painter.radii[body] * first.pose.scale
        return bool(whole and apart and copy.width < widest and copy.likeness > TOUCHING_LIKENESS)


def _is_a_body(fit: Fit, fits: list[Fit]) -> bool:
    """Beside a far stronger fit, whose shadow or fringe it may be, a fit must be more like a body than elsewhere."""
    peak = fit.mass / fit.width**2
    if fit.likeness < LEAST_LIKENESS or peak * fit.visible < LEAST_PEAK:
        return False
    if fit.likeness > COPY_LIKENESS:
        return True
    return not any(fit.strength < COPY_STRENGTH * other.strength and fit.touches(other) for other in fits)
