"""The baselines of rungs 1 to 6. On the pixel track they are drawn, resized and read as a model is."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from importlib.util import find_spec
from typing import Any

import numpy as np

from wmladder.envs.core.arrays import Floats, Frames
from wmladder.envs.core.kinds import kind_of, shared_renderer
from wmladder.envs.core.resize import resize
from wmladder.envs.core.sizes import FrameSize, sides
from wmladder.envs.core.trajectory import Trajectory
from wmladder.ladder.baselines.coast import coast
from wmladder.ladder.core.exchange import PIXELS, Answer, Request
from wmladder.ladder.core.reading import Reading
from wmladder.ladder.core.thresholds import THRESHOLDS
from wmladder.ladder.models.interface import ModelSpec
from wmladder.ladder.models.learned import LATENT, LearnedModel
from wmladder.ladder.models.observer.model import Observer
from wmladder.ladder.models.question import Question
from wmladder.ladder.readout.filmed import FilmedCase
from wmladder.scenarios.core.case import Branch
from wmladder.scenarios.core.family import Family, family_of

MEAN_FRAME_SCENES = 16
DOUBT_SAMPLES = 8
SUBPIXEL_SHIFTS = ((-0.125, -0.375), (0.375, -0.125), (-0.375, 0.125), (0.125, 0.375))  # px, on a rotated grid


@dataclass(frozen=True)
class BaselineInput:
    """One branch of a case, on one track."""

    filmed: FilmedCase
    name: str  # the branch's
    track: str
    spec: ModelSpec  # the model's
    probe_past: Floats | None = None  # on the probe's track, the model's context as that reads it, [C, O, 3]

    @property
    def branch(self) -> Branch:
        return self.filmed.case.branches[self.name]

    def history(self) -> Reading:
        """The past [C] as a model on this track could know it."""
        if self.probe_past is None:
            return self.filmed.history(self.name, self.track)
        unread = self.branch.context - len(self.probe_past)
        positions = np.pad(self.probe_past, ((unread, 0), (0, 0), (0, 0)), constant_values=np.nan)
        return self.filmed.where_seen(self.name, positions)

    def answer_with_paths(self, paths: Trajectory) -> Answer:
        """Paths [S, K] as frames, or as positions off the pixel track and where positions cannot be drawn."""
        scene = self.branch.scene
        if self.track == PIXELS and kind_of(scene).draws_from_positions:
            return Answer(frames=self.filmed.draw(scene, paths))
        return self.answer_with_positions(paths.positions)

    def answer_with_positions(self, positions: Floats) -> Answer:
        """Positions [S, K, O, 3], on the pixel track without the bodies that do not show."""
        if self.track != PIXELS:
            return Answer(positions=positions)
        scored = self.filmed.scored(self.name, self.track)
        return Answer(positions=np.where(scored[..., None], positions, np.nan))

    def answer_with_still(self, frame: Frames) -> Answer:
        return Answer(frames=np.broadcast_to(frame, (1, self.branch.horizon, *frame.shape)))


Baseline = Callable[[BaselineInput], Answer | None]  # at the suite's size; None where it has no meaning


def true_future(given: BaselineInput) -> Answer | None:
    """The floor, which is no baseline: what a perfect prediction scores."""
    if given.track != PIXELS:
        return None
    return Answer(frames=given.filmed.future(given.name).frames[None])


def hold_frame(given: BaselineInput, index: int) -> Answer:
    """Repeat one frame of the context, counted from its end."""
    horizon = given.branch.horizon
    if given.track == PIXELS:
        return given.answer_with_still(given.filmed.latest_frames(given.name, -index)[0])
    known = given.branch.past.positions if given.probe_past is None else given.probe_past
    return Answer(positions=np.tile(known[max(index, -len(known))], (1, horizon, 1, 1)))


def mean_frame(given: BaselineInput) -> Answer | None:
    """Repeat the mean frame of scenes like those of training."""
    if given.track != PIXELS:
        return None
    return given.answer_with_still(_training_mean(family_of(given.branch.scene), given.filmed.size))


@lru_cache(maxsize=1)
def _training_mean(family: Family[Any], size: FrameSize) -> Frames:
    step = 16 if kind_of(family.world).slow_to_draw else 4
    total = np.zeros((*sides(size), 3))
    for index in range(MEAN_FRAME_SCENES):
        branch = family.practice(index)
        frames = shared_renderer(branch.scene, sides(size)).stand_in.frames(branch.clip[::step])
        total += frames.mean(axis=0)
    return np.asarray((total / MEAN_FRAME_SCENES).round(), dtype=np.uint8)


def _straight_lines(given: BaselineInput, points: int, least_visible: float) -> Trajectory:
    """A clip [C + K] on a line through each body's last `points` sightings. A body that was never seen is left out."""
    branch = given.branch
    history = given.history()
    times = np.arange(branch.context + branch.horizon)
    positions = np.full((len(times), *history.positions.shape[1:]), np.nan)
    orientations = np.zeros(positions.shape)
    for body in range(positions.shape[1]):
        found = np.isfinite(history.positions[:, body, 0])
        clear = found & (history.visible[:, body] >= least_visible)
        frames = np.flatnonzero(clear if clear.sum() > 1 else found)[-points:]
        if len(frames):
            positions[:, body] = history.positions[frames[-1], body]
            orientations[:, body] = np.nan_to_num(history.orientations[frames[-1], body])
        if len(frames) > 1:
            slope, start = np.polyfit(frames, history.positions[frames, body], 1)
            positions[:, body] = start + times[:, None] * slope
    held = branch.past[-1:].repeat(len(times), axis=0)
    return replace(held, positions=branch.scene.confine(positions), orientations=orientations)


def extrapolate(given: BaselineInput, points: int, least_visible: float) -> Answer:
    """Go on at the velocity of each body's last `points` sightings, preferring those that show it well."""
    clip = _straight_lines(given, points, least_visible)
    return given.answer_with_paths(clip[None, given.branch.context :])


def fitted_coast(given: BaselineInput) -> Answer:
    """Coast towards the middle. It is never drawn, since bodies that gather there would hide each other."""
    branch = given.branch
    before, now = _straight_lines(given, 2, 0.0).positions[branch.context - 2 : branch.context]
    return given.answer_with_positions(coast(branch, now, now - before)[None])


def freeze(given: BaselineInput) -> Answer:
    """Extrapolate until the subject disappears, and leave it there."""
    branch = given.branch
    subject = given.filmed.case.subject_index
    clip = _straight_lines(given, THRESHOLDS.fit_frames, THRESHOLDS.fit_visible)
    # What hides a body may be part of the state, as a passing screen is.
    sight = given.filmed.renderer(branch.scene).sight(replace(clip, state=branch.clip.state))
    hidden = np.flatnonzero(sight.hidden[:, subject])
    if len(hidden):
        positions = clip.positions.copy()
        positions[hidden[0] :, subject] = positions[hidden[0], subject]
        clip = clip.with_positions(positions)
    return given.answer_with_paths(clip[None, branch.context :])


def conditional_mean(given: BaselineInput) -> Answer | None:
    """The mean of the true runs, where there are several."""
    if given.branch.run_count == 1:
        return None
    return given.answer_with_paths(given.branch.runs.mean_run())


def subpixel_shifts(given: BaselineInput) -> Answer | None:
    """A scene's only future, moved about inside one pixel: spread that the frames can hardly show."""
    if given.branch.run_count > 1:
        return None
    shifts = np.pad(SUBPIXEL_SHIFTS, ((0, 0), (0, 1))) * given.filmed.pixel
    paths = given.branch.runs.repeat(len(shifts), axis=0)
    return given.answer_with_paths(paths.with_positions(paths.positions + shifts[:, None, None]))


def honest_doubt(given: BaselineInput) -> Answer | None:
    """The observer's samples of a scene's only future: spread that follows from what the model is shown."""
    observer = Observer(given.spec)
    if given.branch.run_count > 1 or not observer.suits(given.branch.scene):
        return None
    question = Question(given.filmed, Request(given.name, given.name, DOUBT_SAMPLES))
    return given.answer_with_positions(observer.imagine(question).positions)


def latent(given: BaselineInput) -> Answer | None:
    """The learned baseline, in the world that it was trained in, where torch is installed."""
    offered = LATENT in family_of(given.branch.scene).learned_baselines
    if not offered or given.track != PIXELS or given.branch.stride > 1 or find_spec("torch") is None:
        return None
    if given.branch.scene.has_lookalikes:  # it keeps one body for each hue
        return None
    model = _learned_model()
    assert model.spec.size is not None
    question = Question(replace(given.filmed, model_size=model.spec.size), Request(given.name, given.name))
    (answer,) = model.answer([question])
    assert answer.frames is not None
    return Answer(frames=resize(answer.frames, sides(given.filmed.size)))


_learned_model = lru_cache(maxsize=1)(LearnedModel)

BASELINES: dict[str, Baseline] = {
    "repeat": partial(hold_frame, index=-1),
    "previous_frame": partial(hold_frame, index=-2),
    "mean_frame": mean_frame,
    "constant_velocity": partial(extrapolate, points=2, least_visible=0.0),
    "extrapolate": partial(extrapolate, points=THRESHOLDS.fit_frames, least_visible=THRESHOLDS.fit_visible),
    "coast": fitted_coast,
    "freeze": freeze,
    "conditional_mean": conditional_mean,
    "subpixel_shifts": subpixel_shifts,
    "honest_doubt": honest_doubt,
    "latent": latent,
}
