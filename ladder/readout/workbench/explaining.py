"""Explain one frame after another: follow each figure from where it was, and search for those that are lost."""

import math
from dataclasses import dataclass

import numpy as np

from wmladder.envs.core.arrays import Array, Bools, Floats
from wmladder.envs.render.solids.bounds import NOWHERE
from wmladder.envs.workbench.rig import ARM, FACTOR, STATE
from wmladder.ladder.readout.likeness.filters import blur
from wmladder.ladder.readout.workbench.canvas import Canvas
from wmladder.ladder.readout.workbench.comparing import (
    NO_MATCH,
    Evidence,
    Match,
    gains_of,
    match_of,
    product,
    show,
    unexplained,
    window_of,
)
from wmladder.ladder.readout.workbench.figures import onward
from wmladder.ladder.readout.workbench.freedoms import GROW
from wmladder.ladder.readout.workbench.refining import refine
from wmladder.ladder.readout.workbench.spots import color_cosine, spots_of, stray_share

# Misfits, as `Match` has them.
EXACT = 0.002  # a figure that does as well where it was is left there
GOOD = 0.015  # above what is usual for the figure; a worse one is fitted again, and then tried in other states
POOR = 0.25  # likewise; a worse one is also looked for elsewhere
FAR = 0.4  # likewise; a worse one is first fitted to a blurred frame
HOPELESS = 0.95  # a worse one is not fitted where it is
WORST = 0.55  # a figure that does worse is not found
WORST_COPY = 0.3
USUAL_IF_EXACT = 0.01  # the most that counts as usual where the background is true
USUAL_KEEP = 0.85  # of a usual misfit from frame to frame, so that a bad fit is searched again before long

LEAST_COSINE = 0.8  # between a figure's colour and the frame's, each less what lies behind
LEAST_AREA = 0.15  # share of a disc of the figure's radius that must show
LEAST_STRENGTH = 0.12
SIGNIFICANT = 40.0  # times the noise's variance, that a figure must gain
LEAST_NOISE = 2.0  # levels
SPOTS = 2
SEARCH_BLUR = 1.5  # px^2 that a frame is blurred to, so that a figure is drawn to its place from further away
FEW_STATES = 6  # of more, the best two are refined, and not only the best
FAINT_STRAY = 40.0  # levels over a body's area; where less is unexplained in all, there is no stray
STRAY_COPY = 0.3  # share of a body, from which an unexplained spot may be a copy
COPY_STRENGTH = 0.5  # of the first one's
CLEARLY_BETTER = 0.6  # share of a misfit
OWN_BLURS = (
    0.0,
    0.007,
    0.016,
)  # m; standard deviations by which a model may blur a figure beyond the rest of the frame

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


class Explainer:
    """Keeps the canvas's figures where they best explain the latest frame."""

    def __init__(self, canvas: Canvas) -> None:
        canvas.clear()
        self._canvas = canvas
        self._model = canvas.model
        self._evidence = Evidence(self._model.background, 0.0, 0.0, 1.0)
        self._exact = True
        self.tracks = [Track() for _ in canvas.figures]
        self.stray = 0.0

    def follow(self, states: Floats) -> None:
        """Begin a clip after some known states [1 or 2, figures, STATE]."""
        for figure, track in enumerate(self.tracks):
            track.last = states[-1, figure]
            track.before = states[0, figure]

    def explain(self, target: Array, blurring: float, noise: float, changed: Bools, *, exact: bool) -> None:
        """Explain a frame. `changed` [H, W] marks where it differs from the last, and `exact` says that its background is true."""
        self._evidence = Evidence(target, blurring, noise, self._evidence.opacity)
        self._soft_target: Array | None = None
        self._exact = exact
        moving = [figure for figure in range(len(self.tracks)) if self._may_have_moved(figure, changed)]
        for figure in moving:
            self._guess(figure)
        for figure in moving:
            self._track(figure)
        self._update_opacity()
        lost = [figure for figure in moving if not self._is_found(figure)]
        if self._find_lost(lost) or len(moving) > 1:
            for figure in moving:
                self._rematch(figure)
        for figure in moving:
            self._improve(figure)
        for figure in moving:
            self._conclude(figure)
        self._look_for_strays(changed)

    def is_shown(self, figure: int) -> bool:
        return not math.isnan(self._model.states[figure, 0])

    def _may_have_moved(self, figure: int, changed: Bools) -> bool:
        top, bottom, left, right = window_of(self._model, figure)
        track = self.tracks[figure]
        if not self.is_shown(figure) or changed[top:bottom, left:right].any():
            track.retries = 2
            return True
        track.before = None
        track.retries -= 1
        return track.retries >= 0 and track.match.misfit > track.usual + GOOD

    def _evidence_for(self, figure: int) -> Evidence:
        own = self.tracks[figure].blur
        return self._evidence._replace(blur=self._evidence.blur + own) if own else self._evidence

    def _show(self, figure: int, state: Floats) -> None:
        show(self._model, figure, state[None], 0, NOWHERE)

    def _rematch(self, figure: int) -> Match:
        self.tracks[figure].match = match_of(self._model, self._evidence_for(figure), figure)
        return self.tracks[figure].match

    def _soft_evidence(self) -> Evidence:
        evidence = self._evidence
        if evidence.blur >= SEARCH_BLUR:
            return evidence
        if self._soft_target is None:
            self._soft_target = blur(evidence.target, SEARCH_BLUR - evidence.blur, False)
        return evidence._replace(target=self._soft_target, blur=SEARCH_BLUR)

    def _refine(self, figure: int, *more_freedoms: int) -> float:
        """Returns the gain."""
        described = self._canvas.figures[figure]
        freedoms = np.append(described.freedoms, more_freedoms) if more_freedoms else described.freedoms
        gain, self.tracks[figure].doubt = refine(
            self._model, self._evidence_for(figure), figure, freedoms, described.reach
        )
        return gain

    def _refine_from_afar(self, figure: int) -> float:
        described = self._canvas.figures[figure]
        if self._evidence.blur < SEARCH_BLUR:
            refine(self._model, self._soft_evidence(), figure, described.freedoms, described.reach)
        return self._refine(figure)

    def _ranked(self, figure: int, states: Floats) -> Floats:
        """Those of some states that explain anything, the best first."""
        gains = gains_of(self._model, self._soft_evidence(), figure, states)
        order = np.argsort(-gains)
        return np.asarray(states[order[gains[order] > 0]])

    def _guess(self, figure: int) -> None:
        """Put a figure where it was, or a step further on."""
        track = self.tracks[figure]
        if track.last is None:
            return
        state = track.last
        before = track.before if self._canvas.figures[figure].moves_freely else None
        if before is not None and np.abs(state[:3] - before[:3]).max() > 0.2 * self._model.pixel:
            states = np.array([onward(before, state), state])
            state = states[gains_of(self._model, self._evidence, figure, states).argmax()]
        if not np.array_equal(state, self._model.states[figure]):
            self._show(figure, state)

    def _track(self, figure: int) -> None:
        """Refine a figure that is about right, and take off one that explains nothing."""
        misfit = self._rematch(figure).misfit
        if EXACT < misfit < HOPELESS:
            self._refine(figure) if misfit < self.tracks[figure].usual + FAR else self._refine_from_afar(figure)
            self._rematch(figure)
        if self.is_shown(figure) and not self._is_found(figure):
            self._show(figure, ABSENT)
            self.tracks[figure].match = NO_MATCH

    def _is_found(self, figure: int) -> bool:
        match = self.tracks[figure].match
        disc = math.pi * (self._canvas.figures[figure].radius / self._model.pixel) ** 2
        stands_out = (
            match.strength > LEAST_STRENGTH and match.gain > SIGNIFICANT * max(self._evidence.noise, LEAST_NOISE) ** 2
        )
        is_like = match.misfit < WORST and color_cosine(match.seen, match.drawn) > LEAST_COSINE
        return stands_out and is_like and match.area > LEAST_AREA * disc

    def _update_opacity(self) -> None:
        matches = [track.match for figure, track in enumerate(self.tracks) if self._is_found(figure)]
        if matches:
            weights = [match.gain * (1 - match.misfit) ** 4 for match in matches]
            opacity = sum(weight * match.strength for weight, match in zip(weights, matches, strict=True)) / sum(
                weights
            )
            self._evidence = self._evidence._replace(opacity=1.0 if self._exact and opacity > 0.9 else opacity)

    def _find_lost(self, lost: list[int]) -> bool:
        """Search for the arm, and then for the objects. Of those that claim one spot, the likest gets it."""
        searched = False
        if ARM in lost:
            lost = lost[1:]
            searched = self._search(ARM)
            self._update_opacity()
        claims = []
        for figure in lost:
            if self._search(figure):
                claims.append((self.tracks[figure].match.misfit, figure, self._model.states[figure].copy()))
                if len(lost) > 1:
                    self._show(figure, ABSENT)
        for _, figure, state in sorted(claims, key=lambda claim: claim[0]) if len(lost) > 1 else []:
            self._show(figure, state)
            self._rematch(figure)
            if not self._is_found(figure):
                self._search(figure)
        return searched or bool(claims)

    def _search(self, figure: int) -> bool:
        """Look for a figure wherever its colour is unexplained. If it is not found, it is taken off the stage."""
        track = self.tracks[figure]
        described = self._canvas.figures[figure]
        self._show(figure, ABSENT)
        evidence = self._evidence
        picture, left = unexplained(self._model, evidence, self._canvas.window)
        radius = described.radius / self._model.pixel
        best = (0.0, ABSENT, NO_MATCH)
        for point in spots_of(picture, left, described.color, evidence.opacity, radius, SPOTS):
            for state in self._ranked(figure, described.at_spot(point / self._canvas.side, track.last))[:1]:
                self._show(figure, state)
                self._vary(figure, self._refine_from_afar(figure))
                if self._is_found(figure) and track.match.gain > best[0]:
                    best = (track.match.gain, self._model.states[figure].copy(), track.match)
            if best[2].misfit < track.usual + POOR:
                break
        _, state, track.match = best
        self._show(figure, state)
        return self.is_shown(figure)

    def _vary(self, figure: int, gain: float) -> None:
        """Unless a figure fits well, try it in the states that refining cannot reach. `gain` is its present one."""
        track = self.tracks[figure]
        best = self._model.states[figure].copy()
        if self._rematch(figure).misfit < GOOD:
            return
        for variation in self._canvas.figures[figure].variations:
            states = variation(best)
            for state in self._ranked(figure, states)[: 1 + (len(states) > FEW_STATES)]:
                self._show(figure, state)
                if (tried := self._refine_from_afar(figure)) > gain:
                    gain, best = tried, self._model.states[figure].copy()
            self._show(figure, best)
            if self._rematch(figure).misfit < GOOD + track.usual / 2:
                break

    def _improve(self, figure: int) -> None:
        """With all figures about right, work on one that fits worse than usual."""
        track = self.tracks[figure]
        if not self.is_shown(figure) or track.match.misfit < track.usual + GOOD:
            return
        gain = self._refine(figure)
        if self._rematch(figure).misfit < track.usual + GOOD:
            return
        self._vary(figure, gain)
        if track.match.misfit > track.usual + POOR:
            state, match = self._model.states[figure].copy(), track.match
            if not self._search(figure) or track.match.gain < match.gain:
                self._show(figure, state)
                track.match = match
        if track.match.misfit > track.usual + POOR / 3:
            self._fit_looks(figure)

    def _fit_looks(self, figure: int) -> None:
        """Let a figure have a blur and a size of its own, if it then fits clearly better."""
        track = self.tracks[figure]
        state, match, own_blur = self._model.states[figure].copy(), track.match, track.blur
        tried = []
        for length in OWN_BLURS:
            track.blur = (length / self._model.pixel) ** 2
            tried.append((self._rematch(figure).misfit, track.blur))
        _, track.blur = min(tried)
        self._refine(figure, *([GROW] if self._canvas.figures[figure].may_differ_in_size else []))
        is_plainer = track.blur <= own_blur and abs(self._model.states[figure, FACTOR] - 1) <= abs(state[FACTOR] - 1)
        if self._rematch(figure).misfit > (1 if is_plainer else CLEARLY_BETTER) * match.misfit:
            self._show(figure, state)
            track.match, track.blur = match, own_blur

    def _conclude(self, figure: int) -> None:
        track = self.tracks[figure]
        if not self._is_found(figure):
            self._show(figure, ABSENT)
            track.match = NO_MATCH
            track.before = None
            return
        track.before = track.last
        track.last = self._model.states[figure].copy()
        track.usual = min(USUAL_KEEP * track.match.misfit, USUAL_IF_EXACT if self._exact else 1.0)

    def _look_for_strays(self, changed: Bools) -> None:
        """Measure what is left unexplained, and see whether that is a second likeness of some object."""
        evidence = self._evidence
        radius = self._canvas.figures[-1].radius / self._model.pixel
        if self._exact and not self.stray:
            rows, columns = np.flatnonzero(changed.any(axis=1)), np.flatnonzero(changed.any(axis=0))
            _, left = unexplained(self._model, evidence, (rows[0], rows[-1] + 1, columns[0], columns[-1] + 1))
            if product(left, left) < (FAINT_STRAY * radius) ** 2 * math.pi:
                return
        _, left = unexplained(self._model, evidence, self._canvas.window)
        self.stray = stray_share(left, evidence.opacity, radius)
        for figure, track in enumerate(self.tracks):
            track.doubled = (
                figure != ARM and self.stray > STRAY_COPY and self.is_shown(figure) and self._has_copy(figure, left)
            )

    def _has_copy(self, figure: int, left: Array) -> bool:
        """Search for a figure again, in the frame less the figure's first likeness."""
        track = self.tracks[figure]
        evidence, state, first, doubt = self._evidence, self._model.states[figure].copy(), track.match, track.doubt
        self._show(figure, ABSENT)
        _, with_first = unexplained(self._model, evidence, self._canvas.window)
        self._evidence = evidence._replace(target=evidence.target - with_first + left)
        self._soft_target = None
        found = self._search(figure)
        copy = track.match
        self._evidence, track.match, track.doubt = evidence, first, doubt
        self._soft_target = None
        self._show(figure, state)
        is_whole = copy.misfit < WORST_COPY and copy.area > first.area / 2
        return found and is_whole and copy.strength > COPY_STRENGTH * first.strength
