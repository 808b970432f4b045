"""Fit one figure at a time to one frame, with the others as they are."""

import math
from dataclasses import dataclass

import numpy as np

from wmladder.envs.core.arrays import Array, Floats
from wmladder.envs.render.solids.bounds import NOWHERE
from wmladder.envs.workbench.rig import FACTOR, STATE
from wmladder.ladder.readout.likeness.filters import blur
from wmladder.ladder.readout.workbench.canvas import Canvas
from wmladder.ladder.readout.workbench.comparing import (
    NO_MATCH,
    Evidence,
    Match,
    gains_of,
    match_of,
    show,
    unexplained,
)
from wmladder.ladder.readout.workbench.freedoms import GROW
from wmladder.ladder.readout.workbench.refining import refine
from wmladder.ladder.readout.workbench.spots import color_cosine, spots_of

# Misfits, as `Match` has them.
GOOD = 0.015  # above what is usual for the figure
FAR = 0.4  # likewise
WORST = 0.55  # a figure that does worse is not found

LEAST_COSINE = 0.8  # between a figure's colour and the frame's, each less what lies behind
LENIENT = (0.7, 0.7)  # in place of the worst misfit and that cosine
LEAST_AREA = 0.15  # share of a disc of the figure's radius that must show
LEAST_STRENGTH = 0.12
SIGNIFICANT = 40.0  # times the noise's variance, that a figure must gain
LEAST_NOISE = 2.0  # levels
SPOTS = 2
SEARCH_BLUR = 1.5  # px^2 that a frame is blurred to, so that a figure is drawn to its place from further away
STATES_A_TRY = 5  # of a variation's states, the best of every so many is refined...
MOST_TRIES = 3  # ...up to this number
OWN_BLURS = (0.0, 0.007, 0.016)  # m; standard deviations by which a model may blur a figure beyond the rest
RESIZED = 0.1  # share of a figure's size
CLEARLY_BETTER = 0.6  # share of a misfit

ABSENT = np.full(STATE, np.nan)


@dataclass
class Track:
    """What is remembered of one figure."""

    match: Match = NO_MATCH
    doubt: float = 0.0  # px
    usual: float = 0.0  # misfit
    blur: float = 0.0  # px^2 beyond the frame's
    last: Floats | None = None  # the latest state in which it was found
    before: Floats | None = None  # its state a frame before that, unless it rests or was not found
    retries: int = 0  # frames in which a bad fit may still be searched again, though nothing changes
    doubled: bool = False


@dataclass
class Frame:
    """The frame that is being explained."""

    sharp: Evidence
    _soft_target: Array | None = None

    @property
    def soft(self) -> Evidence:
        """The frame with at least a search's blur."""
        if self.sharp.blur >= SEARCH_BLUR:
            return self.sharp
        if self._soft_target is None:
            self._soft_target = blur(self.sharp.target, SEARCH_BLUR - self.sharp.blur, False)
        return self.sharp._replace(target=self._soft_target, blur=SEARCH_BLUR)


def merit(match: Match) -> float:
    """What ranks two places of one figure. By gain alone, a ball would prefer a larger body of about its colour."""
    return match.gain * (1 - match.misfit) ** 4 * color_cosine(match.seen, match.drawn) ** 24


class FigureFitter:
    """Each method that moves the figure leaves its track's match up to date, but for `show` and `refine`."""

    def __init__(self, canvas: Canvas, figure: int, track: Track, frame: Frame) -> None:
        self.track = track
        self.figure = canvas.figures[figure]
        self._canvas = canvas
        self._model = canvas.model
        self._index = figure
        self._frame = frame

    @property
    def state(self) -> Floats:
        return np.array(self._model.states[self._index])

    @property
    def is_shown(self) -> bool:
        return not math.isnan(self._model.states[self._index, 0])

    @property
    def excess(self) -> float:
        """The misfit beyond the usual one."""
        return self.track.match.misfit - self.track.usual

    @property
    def is_found(self) -> bool:
        return self._is_like(WORST, LEAST_COSINE)

    @property
    def may_be_found(self) -> bool:
        """Whether it is worth keeping, while its neighbours may yet be unexplained."""
        return self._is_like(*LENIENT)

    def _is_like(self, worst: float, least_cosine: float) -> bool:
        match = self.track.match
        disc = math.pi * (self.figure.radius / self._model.pixel) ** 2
        variance = max(self._frame.sharp.noise, LEAST_NOISE) ** 2
        stands_out = match.strength > LEAST_STRENGTH and match.gain > SIGNIFICANT * variance
        is_like = match.misfit < worst and color_cosine(match.seen, match.drawn) > least_cosine
        return stands_out and is_like and match.area > LEAST_AREA * disc

    @property
    def _evidence(self) -> Evidence:
        sharp = self._frame.sharp
        return sharp._replace(blur=sharp.blur + self.track.blur) if self.track.blur else sharp

    def show(self, state: Floats) -> None:
        show(self._model, self._index, state[None], 0, NOWHERE)

    def take_off(self) -> None:
        if self.is_shown:
            self.show(ABSENT)
        self.track.match = NO_MATCH

    def rematch(self) -> float:
        """Compare the figure with the frame again, and return its misfit."""
        self.track.match = match_of(self._model, self._evidence, self._index)
        return self.track.match.misfit

    def likeliest(self, states: Floats) -> Floats:
        """The best of some states that lie near the truth."""
        return np.asarray(states[gains_of(self._model, self._evidence, self._index, states, False).argmax()])

    def refine(self, *more_freedoms: int) -> None:
        freedoms = np.append(self.figure.freedoms, more_freedoms) if more_freedoms else self.figure.freedoms
        self.track.doubt = refine(self._model, self._evidence, self._index, freedoms, self.figure.reach)

    def refine_from_afar(self) -> None:
        if self._frame.sharp.blur < SEARCH_BLUR:
            refine(self._model, self._frame.soft, self._index, self.figure.freedoms, self.figure.reach)
        self.refine()

    def search(self) -> bool:
        """Look for the figure wherever its colour is unexplained. If it is not found, it is taken off the stage."""
        self.take_off()
        evidence = self._frame.sharp
        picture, left = unexplained(self._model, evidence, self._canvas.window)
        radius, reach = (length / self._model.pixel for length in (self.figure.radius, self.figure.reach))
        best, best_match = ABSENT, NO_MATCH
        for point in spots_of(picture, left, self.figure.color, evidence.opacity, radius, reach, SPOTS):
            self._fit_to_spot(point / self._canvas.side)
            if self.may_be_found and merit(self.track.match) > merit(best_match):
                best, best_match = self.state, self.track.match
            if best_match.misfit < self.track.usual + GOOD:
                break
        self.restore(best, best_match)
        return self.is_shown

    def _fit_to_spot(self, point: Floats) -> None:
        """Refine the best state of each sort, since a rough state's gain says little across sorts."""
        best, best_match = ABSENT, NO_MATCH
        for rough in self.figure.at_spot(point, self.track.last):
            states = self._ranked(rough)
            for variation in self.figure.first_variations:
                states = self._ranked(variation(states[0])) if len(states) else states
            if not len(states):
                continue
            self.show(states[0])
            self.refine_from_afar()
            if self.rematch() < best_match.misfit:
                best, best_match = self.state, self.track.match
            if self.excess < GOOD:
                break
        self.restore(best, best_match)
        if self.is_shown and self.excess > FAR:
            self.vary(FAR)

    def restore(self, state: Floats, match: Match) -> None:
        if not np.array_equal(state, self._model.states[self._index]):
            self.show(state)
        self.track.match = match

    def vary(self, enough: float) -> None:
        """Try the states that refining cannot reach, until the excess is below `enough`."""
        gain, best, best_match = self._gain(), self.state, self.track.match
        for variation in self.figure.variations:
            states = variation(best)
            for state in self._ranked(states)[: min(math.ceil(len(states) / STATES_A_TRY), MOST_TRIES)]:
                self.show(state)
                self.refine_from_afar()
                tried = self._gain()
                if tried > gain:
                    self.rematch()
                    gain, best, best_match = tried, self.state, self.track.match
                    if self.excess < enough:
                        return
        self.restore(best, best_match)

    def fit_looks(self) -> None:
        """Let the figure have a blur and a size of its own, if it then fits clearly better."""
        track = self.track
        state, match, own_blur = self.state, track.match, track.blur
        self._fit_blur_and_size()
        if abs(self.state[FACTOR] - state[FACTOR]) > RESIZED:  # a wrong size may have passed for a blur
            self._fit_blur_and_size()
        is_plainer = track.blur <= own_blur and abs(self.state[FACTOR] - 1) <= abs(state[FACTOR] - 1)
        if self.rematch() > (1 if is_plainer else CLEARLY_BETTER) * match.misfit:
            self.restore(state, match)
            track.blur = own_blur

    def _fit_blur_and_size(self) -> None:
        tried = []
        for length in OWN_BLURS:
            self.track.blur = (length / self._model.pixel) ** 2
            tried.append((self.rematch(), self.track.blur))
        _, self.track.blur = min(tried)
        self.refine(*([GROW] if self.figure.may_differ_in_size else []))

    def _gain(self) -> float:
        return float(gains_of(self._model, self._evidence, self._index, self.state[None], True)[0])

    def _ranked(self, states: Floats) -> Floats:
        """Those of some rough states that explain anything, the best first."""
        if not len(states):
            return states
        gains = gains_of(self._model, self._frame.soft, self._index, states, True)
        order = np.argsort(-gains)
        return np.asarray(states[order[gains[order] > 0]])
