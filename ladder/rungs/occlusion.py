"""Rung 3: a body that goes out of sight."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from wmladder.envs.core.arrays import Array, Floats
from wmladder.ladder.core.exchange import PIXELS, PROBE, Request
from wmladder.ladder.core.reading import DOUBLED, MISSING
from wmladder.ladder.core.table import Measures, ScoreTable
from wmladder.ladder.core.thresholds import THRESHOLDS
from wmladder.ladder.core.truth import BranchTruth, Outline, Trial, Truth
from wmladder.ladder.rungs import cover, occlusion_verdict, readable, snapping, tracking
from wmladder.ladder.rungs.rung import About, Rung, Setting, errors, means, shares
from wmladder.ladder.rungs.unreadable import UNREAD
from wmladder.ladder.stats import images
from wmladder.ladder.stats.intervals import Estimate, skill

RETURN_FRAMES = 4  # over which the reappearance is scored
PHASE_POINTS = 4  # of `phase_curve`, for each of before, hidden and after

ABOUT = About(
    truth="The position of a body that goes fully out of sight, and comes back.",
    baselines="Freezing the body where it disappears, and extrapolating its velocity in a straight line.",
    false_positive="A model can remember a body that hides at rest without being able to track one, so such scenes "
    "never earn a pass. A body that does not come back counts as the largest error, and raises the flag "
    "forgets_hidden. One that shows while it should be hidden raises false_reappearance. Losing over a tenth of the "
    "bodies in plain sight raises unreadable.",
    meaning="Doing worse than extrapolation is weak evidence, and holds only for these scenes. Doing better does not "
    "prove that the model has a memory.",
)


@dataclass(frozen=True)
class Phases:
    """The predicted frames, by what the truth shows of the subject."""

    before: Array
    hidden: Array  # none if the model's steps pass over them
    after: Array
    start: int = 0  # of the hidden frames
    stop: int = 0

    @classmethod
    def of(cls, truth: Truth, branch: BranchTruth) -> Self:
        visible = branch.visible[truth.context :, truth.subject]
        shown = np.flatnonzero(visible >= truth.thresholds.min_visible)
        hidden = np.flatnonzero(branch.hidden[truth.context :, truth.subject])
        if len(shown) == len(visible):
            returns = branch.visible[truth.context - 1, truth.subject] < truth.thresholds.min_visible
            return cls(hidden, hidden, shown) if returns else cls(shown, hidden, hidden)
        if not len(hidden):  # drawn finely enough, a sliver can show; the frame that shows least stands in
            hidden = visible.argmin(axis=0, keepdims=True)
        return cls(shown[shown < hidden[0]], hidden, shown[shown > hidden[-1]], int(hidden[0]), int(hidden[-1]) + 1)


def requests(outline: Outline, _setting: Setting) -> list[Request]:
    return [Request(branch, branch) for branch in outline.branches]


def facts(truth: Truth, setting: Setting) -> Measures:
    """Whether the model could know the subject's motion, whether it moves, and whether it keeps a steady course."""
    if not truth.has_subject:
        return {}
    if truth.altered:
        return snapping.facts(truth)
    thresholds = truth.thresholds
    phases = Phases.of(truth, truth.first)
    if not len(phases.after):  # a long stride can step over the return
        return {"moving": 1.0, "fair": 0.0}
    visible = truth.first.visible[: truth.context, truth.subject]
    sightings = visible[-setting.context :] >= thresholds.min_visible
    path = truth.first.path[: truth.context + phases.after[0] + 1, truth.subject, : truth.axes]

    # What came before the frames that an extrapolation is fitted on, such as a bounce, does not mislead it.
    fitted = np.flatnonzero(visible >= thresholds.fit_visible)[-thresholds.fit_frames :]
    start = fitted[0] if len(fitted) > 1 else 0
    steps = np.diff(path[start:], axis=0)
    astray = np.linalg.norm(np.cumsum(steps - steps[0], axis=0), axis=-1).max()
    return {
        "radius": float(truth.radii[truth.subject]),
        "fair": float(sightings.sum() >= 2),
        "moving": float(np.ptp(path, axis=0).max() > truth.radii[truth.subject]),
        "steady": float(astray < thresholds.no_worse),
    }


def measure(trial: Trial) -> Measures:
    """The mean, over the branches, of each measure that all of them have."""
    by_branch = [_measure_branch(trial, name) for name in trial.truth.branches]
    sightings = tracking.Sightings.of_all_branches(trial)
    measures = tracking.basic_measures(sightings, trial.thresholds.cap)
    measures[UNREAD, "bodies"] = sightings.share(sightings.unreadable)
    for key in by_branch[0]:
        if all(key in own for own in by_branch):
            measures[key] = np.array([own[key] for own in by_branch]).mean(axis=0)
    return measures


def _measure_branch(trial: Trial, name: str) -> Measures:
    measures: Measures = {}
    if trial.frames:
        measures["psnr"] = images.psnr(images.mse(*trial.exact_frames(name)))
    if not trial.truth.has_subject:
        return measures | _extra_bodies(trial, name)
    phases = Phases.of(trial.truth, trial.truth.branches[name])
    subject = tracking.Sightings.of(trial, name)[0, :, trial.truth.subject]
    measures |= _phase_errors(trial, subject, phases)
    if not len(phases.after):
        return measures
    if trial.track == PIXELS:
        return measures | _return_in_frames(trial, name, subject, phases)
    return measures | _return_in_positions(trial, name, subject, phases)


def _extra_bodies(trial: Trial, name: str) -> Measures:
    """Where nothing hides, the share of frames in which something comes out all the same."""
    if trial.track != PIXELS:
        return {}
    reading = trial.readings[name][0]
    extra = (reading.stray > trial.thresholds.stray_body) | (reading.status == DOUBLED).any(axis=-1)
    legible = cover.legible(reading, trial.truth.branches[name].shown)
    return {"false_reappearance": readable.scene_mean(extra.astype(float), legible)}


def _phase_errors(trial: Trial, subject: tracking.Sightings, phases: Phases) -> Measures:
    """Errors by phase, from the subject's sightings [K]."""
    hidden = phases.hidden[:0] if trial.track == PIXELS else phases.hidden  # pixels cannot show a hidden body
    returning = phases.after[: max(RETURN_FRAMES // trial.truth.stride, 1)]
    spans = {
        "error_before": phases.before,
        "error_hidden": hidden,
        "error_after": phases.after,
        "reappearance_error": returning,
        "passage_error": np.arange(phases.start, returning[-1] + 1) if len(returning) else hidden,
    }
    measures: Measures = {}
    for metric, frames in spans.items():
        measures |= subject[frames].error_measures(metric, trial.thresholds.cap)
    if trial.track == PROBE:  # a frame's latent need not hold what the frame hides, so this is given and not judged
        unseen = replace(subject[hidden], scored=np.ones(len(hidden), bool))
        measures |= unseen.error_measures("error_hidden", trial.thresholds.cap)
    bodies, judged = ("returning bodies", returning)
    if trial.track != PIXELS:
        bodies, judged = ("hidden bodies", spans["passage_error"])
    if len(judged):
        measures[UNREAD, bodies] = float(subject.unreadable[judged].mean())
    parts = (phases.before[-PHASE_POINTS:], hidden, phases.after[:PHASE_POINTS])
    measures["phase_curve"] = np.concatenate([_resampled(subject.errors[frames]) for frames in parts])
    return measures


def _resampled(values: Floats) -> Floats:
    """A phase's errors at PHASE_POINTS even steps."""
    if not len(values):
        return np.full(PHASE_POINTS, np.nan)
    return np.asarray(np.interp(np.linspace(0, len(values) - 1, PHASE_POINTS), np.arange(len(values)), values))


def _return_in_frames(trial: Trial, name: str, subject: tracking.Sightings, phases: Phases) -> Measures:
    """When the predicted frames show the subject."""
    truth = trial.truth
    branch = truth.branches[name]
    least = truth.thresholds.min_visible
    reading = trial.readings[name][0]
    drawn = reading.status[:, truth.subject] != MISSING
    shown = drawn & (reading.visible[:, truth.subject] >= least)
    legible = cover.legible(reading, branch.shown)
    measures: Measures = {"reappearance_timing_error": math.nan}
    if len(phases.hidden):
        measures["false_reappearance"] = readable.scene_mean(shown[phases.hidden].astype(float), legible[phases.hidden])
    measures["forgot"] = math.nan
    if not readable.enough(~subject.unreadable[phases.after]):
        return measures

    # Skip unreadable frames, so that a body which is lost for a moment does not seem to return.
    frames = np.flatnonzero(~subject.unreadable)
    shown_at_start = branch.visible[truth.context - 1, truth.subject] >= least
    returns = frames[shown[frames] & ~np.append(shown_at_start, shown[frames[:-1]])]
    true_return = phases.after[~subject.unreadable[phases.after]][0]
    frames_off = abs(returns[0] - true_return) if len(returns) else len(shown)
    measures["reappearance_timing_error"] = truth.dt * float(frames_off)
    measures["forgot"] = float(not drawn[phases.after].any())
    return measures


def _return_in_positions(trial: Trial, name: str, subject: tracking.Sightings, phases: Phases) -> Measures:
    """Whether predicted positions leave the subject where it hid, though it truly gets away from there."""
    is_readable = ~subject.unreadable[phases.after]
    if not readable.enough(is_readable):
        return {"forgot": math.nan}
    after = phases.after[is_readable]
    truth = trial.truth
    branch = truth.branches[name]
    hideout = branch.path[_hideout_frames(truth, branch, phases), truth.subject]

    def away(points: Floats) -> bool:
        gaps = np.linalg.norm(points[:, None] - hideout, axis=-1).min(axis=1)
        return bool((gaps > truth.radii[truth.subject]).any())

    predicted = trial.readings[name].positions[0, after, truth.subject]
    true_end = branch.future[after[-1:], truth.subject]
    return {"forgot": float(np.isnan(predicted).all() or (away(true_end) and not away(predicted)))}


def _hideout_frames(truth: Truth, branch: BranchTruth, phases: Phases) -> slice:
    """The frames, of the past and the future, in whose places a model that forgets would leave the subject.

    Those are the hidden ones. A body that goes from wholly shown to not shown at all, as under a passing screen, would
    be left where it was last seen.
    """
    visible = branch.visible[:, truth.subject]
    stop = truth.context + phases.stop
    hidden_before = int(branch.hidden[: truth.context, truth.subject].sum())
    entry = min(truth.context + phases.start - hidden_before, stop - 1)
    sightings = np.flatnonzero(visible[:entry] > 0)
    if len(sightings) and visible[sightings[-1]] == 1:
        entry = int(sightings[-1])
    return slice(entry, stop)


def figures(scores: ScoreTable) -> dict[str, Estimate]:
    return {
        **errors(scores, "passage_error", "reappearance_error", "error_before", "error_hidden", "error_after", "error"),
        **means(scores, reappearance_timing_error="s"),
        **shares(scores, "false_reappearance", *tracking.STATUSES),
        **means(scores, psnr="dB"),
        "skill": skill(*scores.against("freeze", "passage_error")),
        "readable_skill": readable.skill(scores, "freeze", "passage_error"),
    }


RUNG = Rung(
    number=3,
    title="Occlusion",
    about=ABOUT,
    requests=requests,
    measure=measure,
    figures=figures,
    judge=occlusion_verdict.judge,
    headline=("passage_error", "reappearance_error", "error_hidden", "skill"),
    rank_by="reappearance_error",
    also_shown=(
        "readable_passage_error",
        "readable_reappearance_error",
        "readable_error_hidden",
        "readable_skill",
        "error",
        "readable_error",
        "unreadable",
        "left_hidden",
    ),
    baselines=("freeze", "extrapolate"),
    facts=facts,
    overall=occlusion_verdict.moving,
    shortfall=occlusion_verdict.shortfall,
    max_floor=THRESHOLDS.coarse_floor,
    uses_sight=True,
    compares_frames=True,
)
