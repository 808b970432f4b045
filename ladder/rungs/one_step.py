"""Rung 1: the next frame."""

import math
from collections.abc import Iterator

import numpy as np

from wmladder.ladder.core.exchange import Request
from wmladder.ladder.core.table import FLOOR, Measures, ScoreTable
from wmladder.ladder.core.thresholds import THRESHOLDS
from wmladder.ladder.core.truth import Outline, Trial
from wmladder.ladder.core.wording import group_words
from wmladder.ladder.rungs import readable, sentences, shifts, tracking
from wmladder.ladder.rungs.rung import About, Rung, Setting, errors, means, shares
from wmladder.ladder.rungs.unreadable import UNREAD, unreadable_flag
from wmladder.ladder.rungs.verdict import Condition, FlagTest, Judgement
from wmladder.ladder.stats import images
from wmladder.ladder.stats.intervals import Estimate, mean, share, skill
from wmladder.ladder.stats.scores import energy_score
from wmladder.ladder.stats.significance import difference_above
from wmladder.scenarios.core.ids import MAIN
from wmladder.scenarios.core.tags import SEEN, SHIFTED

SAMPLES = 4  # at most; enough for the fair energy score
CLEAR_OF_FLOOR = 3  # times the floor that a group must move in a step, for its skill to be judged apart

ABOUT = About(
    truth="The next frame, in scenes with motion that are in no training set.",
    baselines="Repeating the current frame or the one before, the training set's mean frame, and constant velocity.",
    false_positive="A model may have memorised its training scenes. Those are scored too, and a clearly lower error "
    "on them raises the flag seen_gap. A model could also hide its mistakes by not drawing a body, so losing over a "
    "tenth of the bodies raises the flag unreadable.",
    meaning="A pass is the weakest evidence on the ladder. Little changes in one frame, so after a failure check the "
    "data and how the model is connected before blaming its dynamics.",
)


def requests(_outline: Outline, setting: Setting) -> list[Request]:
    return [Request(MAIN, MAIN, min(setting.samples, SAMPLES))]


def measure(trial: Trial) -> Measures:
    cap = trial.thresholds.cap
    sightings = tracking.Sightings.of(trial, MAIN)
    still = sightings.of_a_still_image(trial, MAIN)
    measures = tracking.basic_measures(sightings, cap)
    measures["motion_ratio"] = readable.motion_ratio(still.readable_error(cap), still.error(cap))
    measures[UNREAD, "bodies"] = sightings.share(sightings.unreadable)
    for group, bodies in trial.truth.groups.items():
        if sightings[:, :, bodies].scored.any():
            measures["readable_step_error", group] = sightings[:, :, bodies].readable_error(cap)
            measures["still_step_error", group] = still[:, :, bodies].readable_error(cap)
    measures["left_standing"] = _left_standing(trial, sightings)
    energy = energy_score(trial.readings[MAIN].positions, trial.truth.first.runs, cap)
    if trial.scored(MAIN).any():
        measures["energy_score"] = float(energy[trial.scored(MAIN)].mean())
        measures["readable_energy_score"] = _readable_energy_score(trial, sightings)
    if trial.frames:
        true_frame = trial.true_frames(MAIN)[0]
        samples = trial.frames[MAIN][:, 0]
        mse = float(np.mean([images.mse(sample, true_frame) for sample in samples]))
        measures["mse"] = mse
        measures["psnr"] = images.psnr(mse)
        measures["ssim"] = images.ssim(samples[0], true_frame)
    return measures


def _left_standing(trial: Trial, sightings: tracking.Sightings) -> float:
    """The share of the samples in which some body that clearly moves, and can be read, is left where it was."""
    if not readable.enough(~sightings.unreadable[sightings.scored]):
        return math.nan
    branch = trial.truth.first
    true_steps = branch.future[0] - branch.past[-1]
    steps = trial.readings[MAIN].positions[:, 0] - branch.past[-1]
    squares = (true_steps**2).sum(axis=-1)
    judged = (squares > trial.thresholds.clear_step**2) & (sightings.scored & ~sightings.unreadable)[:, 0]
    standing = (steps * true_steps).sum(axis=-1) < trial.thresholds.standing_gain * squares
    return float((standing & judged).any(axis=1).mean())


def _readable_energy_score(trial: Trial, sightings: tracking.Sightings) -> float:
    """The energy score of each scored body's readable samples, averaged over the bodies that have any."""
    if not readable.enough(~sightings.unreadable[sightings.scored]):
        return math.nan
    positions = trial.readings[MAIN].positions
    scores = []
    for frame, body in np.argwhere(trial.scored(MAIN)):
        samples = positions[~sightings.unreadable[:, frame, body], frame, body]
        if len(samples):
            scores.append(energy_score(samples, trial.truth.first.runs[:, frame, body], trial.thresholds.cap))
    return float(np.mean(scores))


def figures(scores: ScoreTable) -> dict[str, Estimate]:
    found = errors(scores, "error", "energy_score")
    found |= shares(scores, *tracking.STATUSES, "left_standing")
    found |= means(scores, mse="", psnr="dB")
    ssim = scores.values("ssim")
    if len(ssim):
        found["ssim"] = mean(ssim).within(-1, 1)
    found["skill"] = skill(*scores.against("repeat", "error"))
    found["readable_skill"] = _skill(scores)
    return found


def _skill(scores: ScoreTable) -> Estimate:
    return readable.skill_against_still(scores, "repeat", "error")


def held_out(scores: ScoreTable, _setting: Setting) -> ScoreTable:
    return scores.without_role(SEEN).without_role(SHIFTED)


def _seen_gap(scores: ScoreTable, setting: Setting) -> FlagTest:
    thresholds = setting.thresholds
    fresh = readable.values(held_out(scores, setting), "readable_error")
    seen = readable.values(scores.with_role(SEEN), "readable_error")
    p = difference_above(fresh, thresholds.seen_gap_ratio * seen, thresholds.seen_gap_margin)
    return FlagTest("seen_gap", p, "The model predicts its training scenes clearly better than new ones.")


def _group_conditions(scores: ScoreTable, setting: Setting) -> Iterator[Condition]:
    """Each group of bodies must beat standing still, if it moves by clearly more than the readout's own error."""
    for group in scores.subjects_as_measured("readable_step_error"):
        errors = scores.values("readable_step_error", group)
        still = scores.values("still_step_error", group)
        floor = np.nan_to_num(readable.mean(scores.of(FLOOR).values("readable_step_error", group)).value)
        if readable.mean(still).value > CLEAR_OF_FLOOR * floor + setting.thresholds.negligible_error:
            name = f"skill of {group_words(group)} against standing still"
            lead = readable.estimate(skill, errors, still)
            words = sentences.skill(lead, f"the next position of {group_words(group)}", "assuming no motion")
            yield Condition(name, lead, above=0, tried=len(scores), words=words)


def _all_move(scores: ScoreTable, setting: Setting) -> Condition:
    """A mean over bodies would let the fastest one carry the rest. A scene counts if most of its samples do."""
    floor = np.nan_to_num(scores.of(FLOOR).by_scene("left_standing"))
    excess = scores.values("left_standing") - floor
    standing = readable.estimate(lambda kept: share(int((kept > 0.5).sum()), len(kept)), excess)
    name = "share of scenes in which a moving body is left standing"
    most = setting.thresholds.standing_scenes
    return Condition(name, standing, below=most, tried=len(scores), words=sentences.LEFT_STANDING)


def judge(scores: ScoreTable, setting: Setting) -> Judgement:
    judged = held_out(scores, setting)
    if not len(judged):
        return Judgement([], "", untestable="Only training scenes or shifted ones were chosen. Add held-out ones.")
    notes = [shifts.note(scores, judged, _skill)]
    if setting.context < 2:
        notes.append("The model takes one context frame, which cannot show how anything is moving.")
    lead = _skill(judged)
    words = sentences.skill(lead, "the next frame", "repeating the current one")
    overall = Condition("skill against the current frame", lead, above=0, tried=len(judged), words=words)
    return Judgement(
        conditions=[overall, *_group_conditions(judged, setting), _all_move(judged, setting)],
        passed="The model predicts the next position of each group of bodies better than assuming no motion.",
        flag_tests=[_seen_gap(scores, setting)],
        notes=notes,
        unreadable=unreadable_flag(judged.by_stratum()),
    )


RUNG = Rung(
    number=1,
    title="One step",
    about=ABOUT,
    requests=requests,
    measure=measure,
    figures=figures,
    judge=judge,
    headline=("error", "skill"),
    rank_by="error",
    also_shown=("readable_error", "readable_skill", "unreadable"),
    baselines=("repeat", "previous_frame", "mean_frame", "constant_velocity"),
    overall=held_out,
    max_probe_floor=THRESHOLDS.fine_floor,
    steps=lambda _horizon: 1,
    compares_frames=True,
)
