"""Rung 2: many frames in a row."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from wmladder.envs.core.arrays import Bools, Floats
from wmladder.envs.core.scene import body_words
from wmladder.ladder.core.exchange import Request
from wmladder.ladder.core.table import FLOOR, Measures, ScoreTable
from wmladder.ladder.core.thresholds import THRESHOLDS, Thresholds
from wmladder.ladder.core.truth import Outline, Trial, Truth
from wmladder.ladder.core.wording import group_words
from wmladder.ladder.rungs import readable, rollout_skill, sentences, shifts, timing, tracking
from wmladder.ladder.rungs.quarters import EARLY, LATE, level, quarter, readable_level
from wmladder.ladder.rungs.rung import About, Rung, Setting, errors, means, shares
from wmladder.ladder.rungs.unreadable import UNREAD, unreadable_flag
from wmladder.ladder.rungs.verdict import FAIL, Condition, FlagTest, Judgement
from wmladder.ladder.stats import images
from wmladder.ladder.stats.intervals import Estimate, ratio, skill
from wmladder.ladder.stats.significance import mean_above, mean_below, share_above
from wmladder.scenarios.core.ids import MAIN
from wmladder.scenarios.core.tags import SHIFTED

ABOUT = About(
    truth="Many frames in a row under new actions, with motion that lasts to the end.",
    baselines="Repeating the last frame, constant velocity, and coasting: slowing down while drifting to the middle.",
    false_positive="A model can move the pusher correctly and get the objects wrong, so bodies that the actions drive "
    "are judged apart from the rest. Flags catch motion at the wrong speed (slow_motion, fast_motion), bodies that "
    "stand still (frozen_object), and bodies that vanish or appear twice (lost_object, unreadable).",
    meaning="A pass says that the model predicts each group of bodies better than the best simple baseline, early and "
    "late in the rollout. An error that grows quickly limits how far ahead a planner can look. An error that stays "
    "level, but as high as a still image's, means that the model has lost track, and never passes.",
)


def requests(_outline: Outline, _setting: Setting) -> list[Request]:
    return [Request(MAIN, MAIN)]


def facts(truth: Truth, _setting: Setting) -> Measures:
    return {"passive": float(truth.first.resting)}


def measure(trial: Trial) -> Measures:
    cap = trial.thresholds.cap
    sightings = tracking.Sightings.of(trial, MAIN)
    measures = tracking.basic_measures(sightings, cap)
    measures[UNREAD, "bodies"] = sightings.share(sightings.unreadable)
    measures["error_curve"] = sightings.curve(cap)

    frames = np.arange(trial.truth.horizon)
    late = sightings[:, quarter(frames, LATE)]
    if late.scored.any():
        measures["late_error"] = level(late, cap)
        measures["readable_late_error"] = readable_level(late, cap)
        still = sightings.of_a_still_image(trial, MAIN)[:, quarter(frames, LATE)]
        measures["motion_ratio"] = readable.motion_ratio(readable_level(still, cap), level(still, cap))
        measures[UNREAD, "bodies in the last quarter"] = late.share(late.unreadable)
        if len(frames) >= 4:
            measures["readable_early_error"] = readable_level(sightings[:, quarter(frames, EARLY)], cap)

    measures["valid_horizon"] = _valid_horizon(trial.truth, sightings[0])
    if trial.frames:
        measures["psnr"] = images.psnr(images.mse(*trial.exact_frames(MAIN)))
    if trial.perceptual_distance is not None:
        measures["perceptual_distance"] = trial.perceptual_distance
    measures |= rollout_skill.measure(trial, sightings)
    return measures | _by_body(trial, sightings) | _contact_timing(trial) | _time_scale(trial)


def _valid_horizon(truth: Truth, sightings: tracking.Sightings) -> float:
    """Seconds until a body of one sample is further than its radius from the truth, or is lost for long."""
    if not readable.enough(~sightings.unreadable[sightings.scored]):
        return math.nan
    unreadable = sightings.scored & sightings.unreadable
    wrong = sightings.scored & ~unreadable & (sightings.errors > truth.radii)
    astray = (wrong | (sightings.charges > truth.radii) | readable.long_gaps(unreadable)).any(axis=1)
    valid_frames = astray.argmax() if astray.any() else truth.horizon
    return truth.dt * float(valid_frames)


def _by_body(trial: Trial, sightings: tracking.Sightings) -> Measures:
    """Each body's error, and whether it is lost or frozen."""
    truth = trial.truth
    thresholds = trial.thresholds
    predicted = trial.readings[MAIN].positions[0]
    measures: Measures = {}
    for body, name in enumerate(truth.names):
        shown = trial.scored(MAIN)[:, body]
        if not shown.any():
            continue
        own = sightings[:, :, body : body + 1]
        measures["error", name] = own.error(thresholds.cap)
        measures["readable_error", name] = own.readable_error(thresholds.cap)
        measures["error_curve", name] = own.curve(thresholds.cap)
        measures["lost", name] = float(own.share(own.unreadable | own.left_hidden) > thresholds.lost_frames)
        # Compare distances over the same frames, so that a body that vanishes early is not also frozen.
        read = shown & ~np.isnan(predicted[:, body, 0])
        if not readable.enough(read[shown]):
            continue
        travel = timing.reach(truth.first.future[read, body])
        if travel > thresholds.min_travel * truth.radii[body]:
            measures["frozen", name] = float(timing.reach(predicted[read, body]) < thresholds.frozen_travel * travel)
    return measures


def _contact_timing(trial: Trial) -> Measures:
    """Seconds between each coasting body's first true and first predicted contact. A miss costs the horizon.

    Both tracks keep only the frames that the truth shows and that can be read, so neither is asked for a contact that
    the other could not show.
    """
    truth = trial.truth
    kink = trial.thresholds.contact_kink * truth.stride**2
    predicted = trial.readings[MAIN].positions[0]

    def first_contact(positions: Floats, kept: Bools, body: int) -> int | None:
        future = np.where(kept[:, None], positions[:, body], np.nan)
        return timing.first_contact(np.concatenate([truth.first.past[-2:, body], future]), kink)

    gaps = []
    for body in truth.coasting:
        shown = trial.scored(MAIN)[:, body]
        if first_contact(truth.first.future, shown, body) is None:
            continue
        read = shown & ~np.isnan(predicted[:, body, 0])
        when = first_contact(truth.first.future, read, body)
        guess = first_contact(predicted, read, body)
        if when is None or not readable.enough(read[shown]):
            gaps.append(math.nan)
        else:
            gaps.append(truth.horizon if guess is None else abs(guess - when))
    if not gaps:
        return {}
    return {"contact_timing_error": truth.dt * readable.scene_mean(np.array(gaps), ~np.isnan(gaps))}


def _time_scale(trial: Trial) -> Measures:
    """How fast predicted time runs, in a passive scene whose truth lasts twice the horizon."""
    truth = trial.truth
    branch = truth.first
    if len(branch.onward) < 2 * truth.horizon or not branch.resting:
        return {}
    frame_dt = truth.dt / truth.stride
    steps = np.linalg.norm(branch.velocities[:, : truth.axes], axis=-1) * frame_dt
    moving = steps > trial.thresholds.negligible_error
    reference = np.concatenate([branch.past[-1:], branch.onward])[:, moving, : truth.axes]
    predicted = trial.readings[MAIN].positions[0][:, moving, : truth.axes]
    scale, explained = timing.fit_time_scale(predicted, reference, branch.scored[:, moving], trial.thresholds.cap)
    return {"time_scale": scale, "warp_explains": explained}


def figures(scores: ScoreTable) -> dict[str, Estimate]:
    return {
        **errors(scores, "late_error", "error"),
        "skill": skill(*scores.against("repeat", "late_error")),
        "readable_skill": _late_skill(scores),
        **rollout_skill.figures(scores),
        "growth": _growth(scores),
        **means(scores, valid_horizon="s", contact_timing_error="s", time_scale=""),
        **shares(scores, *tracking.STATUSES),
        **means(scores, psnr="dB", perceptual_distance=""),
    }


def _late_skill(scores: ScoreTable) -> Estimate:
    return readable.skill_against_still(scores, "repeat", "late_error")


def _growth(scores: ScoreTable) -> Estimate:
    """The slope of log error against log time on readable frames, from the second quarter to the last."""
    early = scores.values("readable_early_error")
    if not len(early):  # no scene, or too few steps to have quarters
        return Estimate(math.nan, -math.inf, math.inf, 0)
    steps = np.arange(1.0, scores.values("error_curve").shape[-1] + 1)
    span = math.log(quarter(steps, LATE).mean() / quarter(steps, EARLY).mean())
    rise = readable.estimate(ratio, scores.values("readable_late_error"), early)
    if math.isnan(rise.value):
        return rise
    with np.errstate(divide="ignore", invalid="ignore"):
        value, low, high = np.log([rise.value, rise.low, rise.high]) / span
    return replace(rise, value=value, low=low, high=high)


def _curve_shape(scores: ScoreTable, thresholds: Thresholds) -> str:
    late = readable.mean(scores.values("readable_late_error")).value
    if math.isnan(late):
        return "unreadable"
    floor = readable.mean(scores.of(FLOOR).values("readable_late_error")).value
    if late < thresholds.negligible_error + (floor if math.isfinite(floor) else 0):
        return "negligible"
    growth = _growth(scores)
    if not growth.n:
        return "too short"
    if not len(readable.values(scores, "readable_early_error")):
        return "unreadable"
    if math.isnan(growth.value) or growth.value > thresholds.growing_slope:  # NaN: it grew from zero
        return "growing"
    return "lost" if _height(scores, thresholds).value > thresholds.lost_level else "level"


def _height(scores: ScoreTable, thresholds: Thresholds) -> Estimate:
    """The late error as a share of a still image's, or of the cap."""
    ceiling = min(thresholds.cap, scores.of("repeat").values("late_error").mean())
    return readable.mean(scores.values("readable_late_error") / max(ceiling, thresholds.negligible_error))


def _clock_tests(scores: ScoreTable, thresholds: Thresholds) -> Iterator[FlagTest]:
    scales = readable.values(scores, "time_scale")
    text = f"Bodies follow the right paths, but at {scales.mean():.2f} times the true speed." if len(scales) else ""
    explains = mean_above(readable.values(scores, "warp_explains"), thresholds.warp_explains)
    slow = mean_below(scales, thresholds.slow_scale)
    fast = mean_above(scales, thresholds.fast_scale)
    yield FlagTest("slow_motion", max(slow, explains), text, silenced_by="frozen_object")
    yield FlagTest("fast_motion", max(fast, explains), text, silenced_by="frozen_object")


def _body_tests(scores: ScoreTable, thresholds: Thresholds) -> Iterator[FlagTest]:
    for body in scores.subjects("frozen"):
        frozen = scores.values("frozen", body)
        text = f"The model leaves {body_words(body)} standing in {frozen.mean():.0%} of scenes where it should move."
        yield FlagTest("frozen_object", share_above(frozen, thresholds.frozen_scenes), text, body)
    for body in scores.subjects("lost"):
        lost = scores.values("lost", body)
        text = f"The model loses {body_words(body)}, or shows it twice, in {lost.mean():.0%} of its scenes."
        yield FlagTest("lost_object", share_above(lost, thresholds.lost_scenes), text, body)


def predictable(scores: ScoreTable, setting: Setting) -> ScoreTable:
    """The scenes whose future follows from what the model is given."""
    return scores if setting.uses_actions else scores.given("passive")


def judged_scenes(scores: ScoreTable, setting: Setting) -> ScoreTable:
    return predictable(scores, setting).without_role(SHIFTED)


def judge(scores: ScoreTable, setting: Setting) -> Judgement:
    thresholds = setting.thresholds
    judged = judged_scenes(scores, setting)
    if not len(scores.without_role(SHIFTED)):
        return Judgement([], "", untestable="Only shifted scenes were chosen, and those are never judged.")
    if not len(judged):
        return Judgement([], "", untestable="The model takes no actions, and every scene has some.")
    notes = [shifts.note(scores, judged, _late_skill)]
    if not setting.uses_actions:
        notes = ["The model takes no actions, so only scenes without any are judged."]

    lead = _late_skill(judged)
    words = sentences.skill(lead, "the end of a rollout", "repeating the last frame")
    still = Condition("late skill against repeating the last frame", lead, above=0, tried=len(judged), words=words)
    by_group = rollout_skill.conditions(judged, thresholds)
    conditions = [still, *(condition for own in by_group.values() for condition in own)]
    untested = [group for group, own in by_group.items() if not own]
    if untested:
        groups = " and ".join(group_words(group) for group in untested)
        notes.append(f"A simple baseline already predicts {groups} almost exactly, so there is nothing to beat.")
    curve = _curve_shape(judged, thresholds)
    if curve == "lost":
        name = "level curve's height, as a share of a still image's error,"
        height = _height(judged, thresholds)
        most = thresholds.lost_level
        conditions.append(Condition(name, height, below=most, tried=len(judged), words=sentences.LOST_TRACK))

    unreadable = unreadable_flag(judged.by_stratum())
    nothing_to_beat = len(untested) == len(by_group) and still.verdict != FAIL and not unreadable
    return Judgement(
        conditions=conditions,
        passed="The model predicts each group of bodies better than any simple baseline, early and late in a rollout.",
        flag_tests=[*_clock_tests(judged, thresholds), *_body_tests(judged, thresholds)],
        notes=notes,
        findings={"curve": curve},
        untestable="A simple baseline is almost exact in these scenes. Add collisions." if nothing_to_beat else "",
        unreadable=unreadable,
        untested=untested,
    )


RUNG = Rung(
    number=2,
    title="Rollout",
    about=ABOUT,
    requests=requests,
    measure=measure,
    figures=figures,
    judge=judge,
    headline=("late_error", "skill", "time_scale"),
    rank_by="late_error",
    max_probe_floor=THRESHOLDS.coarse_floor,
    also_shown=(
        "readable_late_error",
        "readable_skill",
        "error",
        "readable_error",
        "unreadable",
        "perceptual_distance",
    ),
    baselines=(*rollout_skill.SIMPLE_BASELINES, "latent"),
    facts=facts,
    overall=judged_scenes,
    steps=lambda horizon: horizon,
    compares_frames=True,
    perceptual=True,
)
