"""Fit bodies to places of a frame, by drawing them and comparing."""

import math
import statistics
from typing import NamedTuple

import numpy as np

from wmladder.envs.core.arrays import Array
from wmladder.ladder.readout.likeness.comparing import (
    RECOLORING,
    SCALE_PRIOR,
    TURN,
    UNCOVERED,
    USUAL_BLUR,
    Evidence,
    compare,
)
from wmladder.ladder.readout.likeness.memory import Memory
from wmladder.ladder.readout.likeness.painter import DEPTH, SPRITE_PLANES, Painter, Pose, Sprite
from wmladder.ladder.readout.likeness.patches import Window, add_patch, cover_by, left_over, patch_of

MAX_STEPS = 8
SETTLED = 0.4  # px; a step that moves no edge of a body further ends the fit
SETTLED_IF_COVERED = 0.1  # px; a covered body's steps fall short, so it needs more of them
SETTLED_BLUR = 0.3  # px
SLOPPINESS = 0.4  # radii; after the first step, this times the share left unexplained is added to the first
IN_THE_OPEN = 0.95  # share of a body that shows, below which it counts as covered here
POOR_LIKENESS = 0.6
LEAST_VISIBLE = 0.05
EXCELLENT_LIKENESS = 0.97
SURROUND = 1.7  # times its reach, within which what a fit leaves counts against it
GOOD_LIKENESS = 0.85
FAINT = 0.2  # a covered fit of less strength is not tried on top
CLEARLY_BETTER = 0.15  # share of its energy by which a body on top must explain more
WORSE_THAN_USUAL = 2.0  # times the share that a body usually leaves unexplained, above which another yaw is tried
REACH = 1.15  # radii
NEAR = 1.2  # times the sum of two fits' reaches, within which they disturb each other
DISTURBING = 0.015  # share of another fit's energy that one must have to disturb it
UNDISTURBING = 0.15  # px; a fit that moves less leaves its neighbours as they are
REFITS = 3  # for each fit that is disturbed, at most
SHAPE_WEIGHT = 60.0  # the cost of leaving the whole of a fit's energy unexplained
NO_SPRITE = Sprite(0, 0, np.zeros((SPRITE_PLANES, 0, 0), np.float32), 0.0)


class Fit(NamedTuple):
    """One body's likeness, as it best explains one place."""

    body: int
    pose: Pose
    blur: float  # px^2
    reach: float  # px; about how far from its centre it shows
    on_top: bool  # it is drawn over whatever should cover it
    sprite: Sprite
    window: Window
    explanation: Array  # [3, h, w]; its part of the residual, in the window
    colors: Array  # [3, 3]: its true mean colour there, the frame's background, and what the frame adds to that
    visible: float  # share of it that shows
    mass: float  # its opacity times its area, where a true body has 1
    width: float  # with its blur, where a true body under the frame's blur has 1
    misfit: float  # these four are `Solution`'s
    gain: float
    energy: float
    deviation: float

    @property
    def strength(self) -> float:
        """How much it stands out, where a true body has 1."""
        return self.mass / self.width

    @property
    def likeness(self) -> float:
        """The share of what stands out in the window that the body explains."""
        return self.energy / (self.energy + max(self.misfit, 0.0) + 1e-9)

    def distance_to(self, other: "Fit") -> float:
        return math.hypot(self.pose.x - other.pose.x, self.pose.y - other.pose.y)

    def touches(self, other: "Fit") -> bool:
        return self.distance_to(other) < self.reach + other.reach


class Fitter:
    """Fits bodies to one frame. A fit that is `put` is taken out of the residual, and covers those behind it."""

    def __init__(self, painter: Painter, evidence: Evidence, memory: Memory) -> None:
        self.fits: list[Fit] = []
        self.evidence = evidence
        self._painter = painter
        self._memory = memory
        self.radii = painter.radii.tolist()

    def put(self, fit: Fit) -> None:
        self.fits.append(fit)
        add_patch(self.evidence.residual, fit.explanation, fit.window[0], fit.window[1], -1.0)

    def take(self, fit: Fit) -> None:
        self.fits = [other for other in self.fits if other is not fit]
        add_patch(self.evidence.residual, fit.explanation, fit.window[0], fit.window[1], 1.0)

    def neighbours(self, fit: Fit) -> list[Fit]:
        """The other fits that this one is near and strong enough to disturb."""
        others = (other for other in self.fits if other is not fit and fit.energy > DISTURBING * other.energy)
        return [other for other in others if fit.distance_to(other) < NEAR * (fit.reach + other.reach)]

    def settle(self, disturbed: list[Fit]) -> None:
        """Fit some again, and then the neighbours of those that move, until all stand still."""
        waiting = list(disturbed)
        for _ in range(REFITS * (len(waiting) + 1)):
            if not waiting:
                break
            fit = waiting.pop(0)
            self.take(fit)
            better = self.fit_covered_or_not(fit.body, fit.pose, fit.blur) or fit
            self.put(better)
            if better.distance_to(fit) > UNDISTURBING + better.deviation:
                known = {id(other) for other in waiting}
                waiting += [other for other in self.neighbours(better) if id(other) not in known]

    def usual_mass(self, body: int) -> float:
        """What one whole likeness of a body weighs: as it did before, or less if the other bodies are now fainter."""
        others: dict[int, float] = {}
        for fit in self.fits:
            if fit.body != body and fit.likeness > GOOD_LIKENESS:
                others[fit.body] = max(fit.mass, others.get(fit.body, 0.0))
        remembered = float(self._memory.masses[body])
        if not others:
            return remembered
        return min(statistics.median_high(others.values()), remembered)

    def shape_cost(self, fit: Fit, rival: Fit) -> float:
        """What a fit's size, and its explaining less than a rival, speak against it, in squared standard deviations."""
        size = math.log(fit.pose.scale / self._memory.scales[fit.body]) / SCALE_PRIOR
        return SHAPE_WEIGHT * (rival.gain - fit.gain) / (rival.energy + 1e-9) + size**2

    def remeasure(self) -> None:
        """Excuse each fit the misfit that bodies near it have explained since."""
        residual, _, _, whitening, mean_square, *_ = self.evidence
        for index, fit in enumerate(self.fits):
            if fit.likeness < EXCELLENT_LIKENESS:
                misfit = left_over(residual, whitening, mean_square, fit.pose.x, fit.pose.y, SURROUND * fit.reach)
                self.fits[index] = fit._replace(misfit=min(misfit, fit.misfit))

    def fit_afresh(self, body: int, x: float, y: float) -> Fit | None:
        """Fit a body near a point, starting from how it last looked. None if it would not show there."""
        pose = self._memory.start(body, x, y)
        blur = float(self.evidence.bodies[body, USUAL_BLUR])
        fit = self.fit_covered_or_not(body, pose, blur)
        period = float(self._painter.periods[body])
        if not period or not fit or 1 - fit.likeness <= WORSE_THAN_USUAL * (1 - self._memory.likenesses[body]):
            return fit
        crosswise = fit.pose._replace(yaw=fit.pose.yaw + period / 2)
        other = self.step(body, crosswise, blur, on_top=fit.on_top)
        if other.gain > fit.gain:
            return self.improve(body, other.pose, other.blur, on_top=fit.on_top) or fit
        return fit

    def fit_covered_or_not(self, body: int, pose: Pose, blur: float) -> Fit | None:
        """A model may draw a body over what should cover it. It is then reported where it is drawn."""
        fit = self.improve(body, pose, blur)
        if fit and (fit.visible > UNCOVERED or fit.likeness > GOOD_LIKENESS or fit.strength < FAINT):
            return fit
        on_top = self.improve(body, pose, blur, on_top=True)
        if fit and on_top and on_top.gain < fit.gain + CLEARLY_BETTER * on_top.energy:
            return fit
        return on_top or fit

    def improve(self, body: int, pose: Pose, blur: float, *, on_top: bool = False) -> Fit | None:
        """Step from a start until the body stands still. None if it would not show there."""
        fit = None
        for tries in range(MAX_STEPS):
            better = self.step(body, pose, blur, on_top=on_top)
            if better.visible < LEAST_VISIBLE:
                break
            fit = better
            moved = math.hypot(fit.pose.x - pose.x, fit.pose.y - pose.y)
            moved += self.radii[body] * (abs(fit.pose.yaw - pose.yaw) + abs(fit.pose.scale - pose.scale)) / 2
            if moved < self._settled(fit, tries) and abs(math.sqrt(fit.blur + 1) - math.sqrt(blur + 1)) < SETTLED_BLUR:
                break
            pose = fit.pose
            blur = fit.blur
        return fit

    def _settled(self, fit: Fit, tries: int) -> float:
        """The pixels within which a step ends a fit."""
        if fit.visible < IN_THE_OPEN and fit.likeness > POOR_LIKENESS:
            return max(SETTLED_IF_COVERED, fit.deviation)
        enough = max(SETTLED, fit.deviation)
        if tries:
            enough += SLOPPINESS * self.radii[fit.body] * (1 - fit.likeness)
        return enough

    def drawn(self, body: int, x: float, y: float, mass: float) -> Fit:
        """A body at a point as it last looked, but with this mass, and fitted to nothing."""
        pose = self._memory.start(body, x, y)
        blur = float(self.evidence.bodies[body, USUAL_BLUR])
        fit = self.step(body, pose, blur)
        recoloring = self.evidence.bodies[body, RECOLORING:]
        patch = patch_of(fit.sprite, tuple(fit.colors[0]), recoloring, self.evidence.background, fit.window, blur)
        return fit._replace(pose=pose, blur=blur, explanation=np.float32(mass / pose.scale**2) * patch[:3])

    def step(self, body: int, pose: Pose, blur: float, *, on_top: bool = False, held: bool = False) -> Fit:
        """Draw and compare once."""
        sprite = self._draw(body, pose, on_top)
        turned = NO_SPRITE
        if self._painter.periods[body]:
            turned = self._draw(body, Pose(pose.x, pose.y, pose.yaw + TURN, pose.scale), on_top)
        compared = compare(self.evidence, body, sprite, turned, pose, blur, held)
        moved, blur, window, explanation, colors, numbers = compared
        pose = Pose(*moved)
        reach = REACH * self.radii[body] * pose.scale + math.sqrt(blur)
        return Fit(body, pose, blur, reach, on_top, sprite, window, explanation, colors, *numbers)

    def _draw(self, body: int, pose: Pose, on_top: bool) -> Sprite:
        sprite = self._painter.draw(body, pose, on_top=on_top)
        if on_top:
            sprite.planes[DEPTH] = 0
            return sprite
        for other in self.fits:
            if _overlap(sprite, other.sprite):
                cover_by(sprite, other.sprite)
        return sprite


def joined_to(first: Fit, others: list[Fit]) -> list[Fit]:
    """Those of the others that a chain of touching fits joins to the first."""
    chain = [first]
    for link in chain:
        chain += [fit for fit in others if link.touches(fit) and not any(fit is known for known in chain)]
    return chain[1:]


def _overlap(first: Sprite, second: Sprite) -> bool:
    _, height, width = first.planes.shape
    _, other_height, other_width = second.planes.shape
    return bool(-height < first.top - second.top < other_height and -width < first.left - second.left < other_width)
