"""Explain one frame after another: follow each figure from where it was, and search for those that are lost."""

import math
from dataclasses import replace

import numpy as np

from wmladder.envs.core.arrays import Array, Bools, Floats
from wmladder.envs.workbench.rig import ARM
from wmladder.ladder.readout.workbench.canvas import Canvas
from wmladder.ladder.readout.workbench.comparing import Evidence, product, unexplained, window_of
from wmladder.ladder.readout.workbench.figures import onward
from wmladder.ladder.readout.workbench.fitting import FAR, GOOD, FigureFitter, Frame, Track, merit
from wmladder.ladder.readout.workbench.spots import stray_share

# Misfits, as `Match` has them.
EXACT = 0.002  # a figure that does as well where it was is left there
HOPELESS = 0.9  # a worse one is not fitted where it is
FAIR = 0.08  # above what is usual; a figure that ends worse may have looks of its own...
POOR = 0.1  # ...or be elsewhere
USUAL_IF_EXACT = 0.01  # the most that counts as usual where the background is true
USUAL_KEEP = 0.85  # of a usual misfit from frame to frame, so that a bad fit is searched again before long
WORST_COPY = 0.3

RETRIES = 2
ALIKE = 45.0  # levels between two figures' colours, within which one may be taken for the other
FAINT_STRAY = 40.0  # levels over a body's area; where less is unexplained in all, there is no stray
STRAY_COPY = 0.3  # share of a body, from which an unexplained spot may be a copy
COPY_STRENGTH = 0.5  # of the first one's


class Explainer:
    """Keeps the canvas's figures where they best explain the latest frame."""

    def __init__(self, canvas: Canvas) -> None:
        canvas.clear()
        self._canvas = canvas
        self._model = canvas.model
        self._opacity = 1.0
        self.tracks = [Track() for _ in canvas.figures]
        self.stray = 0.0

    def follow(self, states: Floats) -> None:
        """Begin a clip after some known states [1 or 2, figures, STATE]."""
        for figure, track in enumerate(self.tracks):
            track.before = states[0, figure]
            track.last = states[-1, figure]

    def explain(self, target: Array, blur: float, noise: float, changed: Bools, *, exact: bool) -> None:
        """`changed` [H, W] marks where the frame differs from the last. If it is `exact`, its background is true."""
        frame = Frame(Evidence(target, blur, noise, self._opacity))
        fitters = [FigureFitter(self._canvas, figure, track, frame) for figure, track in enumerate(self.tracks)]
        moving = [fitter for figure, fitter in enumerate(fitters) if self._may_have_moved(figure, fitter, changed)]
        for fitter in moving:
            self._guess(fitter)
        for fitter in moving:
            _follow(fitter)
        if not fitters[ARM].is_shown:
            fitters[ARM].search()
        self._update_opacity(frame, fitters, exact=exact)
        _find_lost([fitter for fitter in fitters[1:] if not fitter.is_shown])
        _improve_all(moving)
        for fitter in moving:
            _conclude(fitter, USUAL_IF_EXACT if exact else 1.0)
        self._look_for_strays(frame.sharp, fitters, changed if exact and not self.stray else None)

    def _may_have_moved(self, figure: int, fitter: FigureFitter, changed: Bools) -> bool:
        top, bottom, left, right = window_of(self._model, figure)
        track = fitter.track
        if not fitter.is_shown or changed[top:bottom, left:right].any():
            track.retries = RETRIES
            return True
        track.before = None
        track.retries -= 1
        return track.retries >= 0 and fitter.excess > GOOD

    def _guess(self, fitter: FigureFitter) -> None:
        """Put a figure where it was, or a step further on."""
        state = fitter.track.last
        if state is None:
            return
        before = fitter.track.before if fitter.figure.moves_freely else None
        if before is not None and np.abs(state[:3] - before[:3]).max() > 0.2 * self._model.pixel:
            state = fitter.likeliest(np.array([onward(before, state), state]))
        fitter.restore(state, fitter.track.match)

    def _update_opacity(self, frame: Frame, fitters: list[FigureFitter], *, exact: bool) -> None:
        matches = [fitter.track.match for fitter in fitters if fitter.is_shown]
        weights = [match.gain * (1 - match.misfit) ** 4 for match in matches]
        if matches:
            opacity = sum(weight * match.strength for weight, match in zip(weights, matches, strict=True)) / sum(
                weights
            )
            self._opacity = 1.0 if exact and opacity > 0.9 else opacity
            frame.sharp = frame.sharp._replace(opacity=self._opacity)

    def _look_for_strays(self, evidence: Evidence, fitters: list[FigureFitter], only: Bools | None) -> None:
        """Measure what is unexplained, and whether it is an object's copy. `only` marks where it may be new."""
        radius = self._canvas.figures[-1].radius / self._model.pixel
        if only is not None:
            rows = np.flatnonzero(only.any(axis=1))
            columns = np.flatnonzero(only.any(axis=0))
            _, left = unexplained(self._model, evidence, (rows[0], rows[-1] + 1, columns[0], columns[-1] + 1))
            if product(left, left) < math.pi * (FAINT_STRAY * radius) ** 2:
                return
        _, left = unexplained(self._model, evidence, self._canvas.window)
        self.stray = stray_share(left, evidence.opacity, radius)
        for figure, fitter in enumerate(fitters):
            may_have_one = figure != ARM and self.stray > STRAY_COPY and fitter.is_shown
            fitter.track.doubled = may_have_one and self._has_copy(figure, fitter, evidence, left)

    def _has_copy(self, figure: int, fitter: FigureFitter, evidence: Evidence, left: Array) -> bool:
        """Search for a figure again, in the frame less the figure's first likeness."""
        state, first = fitter.state, fitter.track.match
        fitter.take_off()
        _, with_first = unexplained(self._model, evidence, self._canvas.window)
        rest = Frame(evidence._replace(target=evidence.target - with_first + left))
        second = FigureFitter(self._canvas, figure, replace(fitter.track), rest)
        found = second.search() and second.is_found
        fitter.restore(state, first)
        copy = second.track.match
        is_whole = copy.misfit < WORST_COPY and copy.area > first.area / 2
        return found and is_whole and copy.strength > COPY_STRENGTH * first.strength


def _follow(fitter: FigureFitter) -> None:
    """Refine a figure that is about right, and take off one that explains nothing."""
    if EXACT < fitter.rematch() < HOPELESS:
        if fitter.excess < FAR:
            fitter.refine()
        else:
            fitter.refine_from_afar()
        fitter.rematch()
    if not fitter.may_be_found:
        fitter.take_off()


def _find_lost(lost: list[FigureFitter]) -> None:
    """Search for objects. Of those with like colours that claim one spot, the likest gets it."""
    claims = []
    for fitter in lost:
        has_rival = sum(math.dist(fitter.figure.color, other.figure.color) < ALIKE for other in lost) > 1
        if fitter.search() and has_rival:
            claims.append((fitter.track.match.misfit, fitter.state, fitter))
            fitter.take_off()
    for _, state, fitter in sorted(claims, key=lambda claim: claim[0]):
        fitter.show(state)
        fitter.rematch()
        if not fitter.may_be_found:
            fitter.search()


def _improve_all(fitters: list[FigureFitter]) -> None:
    """With all figures about right, work on those that fit worse than usual.

    Each means is tried on all before the next, since one figure's misfit is often its neighbour's fault.
    """
    for means in (_refine, _vary, _reconsider):
        for fitter in fitters:
            if fitter.is_shown and fitter.excess > GOOD:
                fitter.rematch()
            if fitter.is_shown and fitter.excess > GOOD:
                means(fitter)


def _refine(fitter: FigureFitter) -> None:
    fitter.refine()
    fitter.rematch()


def _vary(fitter: FigureFitter) -> None:
    fitter.vary(GOOD)


def _reconsider(fitter: FigureFitter) -> None:
    if fitter.excess > POOR:
        state, match = fitter.state, fitter.track.match
        if not fitter.search() or merit(fitter.track.match) < merit(match):
            fitter.restore(state, match)
    if fitter.excess > FAIR:
        fitter.fit_looks()


def _conclude(fitter: FigureFitter, most_usual: float) -> None:
    track = fitter.track
    if not fitter.is_found:
        fitter.take_off()
        track.before = None
        return
    track.before = track.last
    track.last = fitter.state
    track.usual = min(USUAL_KEEP * track.match.misfit, most_usual)
