"""Rung 2: many frames in a row."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.ladder.core.exchange import Request
from wmladder.ladder.core.table import Measures, ScoreTable
from wmladder.ladder.core.thresholds import Thresholds
from wmladder.ladder.core.truth import Outline, Trial, Truth
from wmladder.ladder.rungs import timing, tracking
from wmladder.ladder.rungs.rung import About, Rung, Setting, means
from wmladder.ladder.rungs.verdict import Condition, FlagTest, Judgement
from wmladder.ladder.stats import images
from wmladder.ladder.stats.intervals import Estimate, ratio, skill
from wmladder.ladder.stats.significance import mean_above, mean_below, share_above
from wmladder.scenarios.core.ids import MAIN

ABOUT = About(
    truth="Frames and states under held-out actions, with motion that lasts to the end.",
    baselines="Repeating the last frame, and constant velocity.",
    false_positive="A clip can look plausible and have the wrong dynamics. Tracks are checked for a wrong clock "
    "(slow_motion, fast_motion), bodies that stand still (frozen_object) and bodies that vanish or double "
    "(lost_object).",
    meaning="A pass says that late frames beat a still image. A steep curve bounds the horizon that a planner can "
    "use, and no more. A level curve as high as a still image's means lost, not stable.",
)


def requests(_outline: Outline, _setting: Setting) -> list[Request]:
    return [Request(MAIN, MAIN)]


def facts(truth: Truth, _setting: Setting) -> Measures:
    return {"passive": float(truth.first.resting)}


def measure(trial: Trial) -> Measures:
    truth = trial.truth
    scored = trial.scored(MAIN)
    errors = tracking.errors(trial, MAIN)
    curve = tracking.error_curve(errors, scored)
    astray = (scored & (errors > truth.radii)).any(axis=1)
    valid_frames = astray.argmax() if astray.any() else truth.horizon
    measures = tracking.basic_measures(trial)
    measures["error_curve"] = curve
    measures["late_error"] = float(_quarter(curve, 4).mean())
    measures["valid_horizon"] = truth.dt * float(valid_frames)
    if trial.frames:
        measures["psnr"] = images.psnr(images.mse(trial.frames[MAIN][0], trial.true_frames(MAIN)))
    if trial.perceptual_distance is not None:
        measures["perceptual_distance"] = trial.perceptual_distance
    return measures | _by_body(trial, errors) | _contact_timing(trial) | _time_scale(trial)


def _quarter(curves: Floats, number: int) -> Floats:
    """One quarter of curves [..., K], counted from 1."""
    length = curves.shape[-1]
    return curves[..., (number - 1) * length // 4 : number * length // 4]


def _by_body(trial: Trial, errors: Floats) -> Measures:
    """Each body's error, and whether it is lost or frozen."""
    truth = trial.truth
    thresholds = trial.thresholds
    lost = tracking.lost(trial, MAIN)
    predicted = trial.readings[MAIN].positions[0]
    measures: Measures = {}
    for body, name in enumerate(truth.names):
        shown = trial.scored(MAIN)[:, body]
        if shown.any():
            measures["error", name] = float(errors[shown, body].mean())
            measures["error_curve", name] = np.where(shown, errors[:, body], np.nan)
            measures["lost", name] = float(lost[shown, body].mean() > thresholds.lost_frames)
        # Compare distances over the same frames, so that a body that vanishes early is not also frozen.
        read = shown & (lost[:, body] == 0)
        if not read.any():
            continue
        travel = timing.reach(truth.first.future[read, body])
        if travel > thresholds.min_travel * truth.radii[body]:
            measures["frozen", name] = float(timing.reach(predicted[read, body]) < thresholds.frozen_travel * travel)
    return measures


def _contact_timing(trial: Trial) -> Measures:
    """Seconds between each coasting body's first true and first predicted contact. A miss costs the horizon."""
    truth = trial.truth
    lead_in = truth.first.past[-2:]
    real = np.concatenate([lead_in, truth.first.future])
    predicted = np.concatenate([lead_in, trial.readings[MAIN].positions[0]])
    kink = trial.thresholds.contact_kink * truth.stride**2
    gaps = []
    for body in truth.coasting:
        when = timing.first_contact(real[:, body], kink)
        if when is not None:
            guess = timing.first_contact(predicted[:, body], kink)
            gaps.append(truth.horizon if guess is None else abs(guess - when))
    if not gaps:
        return {}
    return {"contact_timing_error": truth.dt * float(np.mean(gaps))}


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
        **means(scores, late_error="m", error="m"),
        "skill": skill(*scores.against("repeat", "late_error")),
        "growth": _growth(scores.values("error_curve")),
        **means(scores, valid_horizon="s", contact_timing_error="s", time_scale=""),
        **means(scores, unreadable="", psnr="dB", perceptual_distance=""),
    }


def _growth(curves: Floats) -> Estimate:
    """The slope of log error against log time, from the second quarter of curves [scenes, K] to the last."""
    if curves.shape[-1] < 4:  # no scene, or too few steps to have quarters
        return Estimate(math.nan, -math.inf, math.inf, 0)
    steps = np.arange(1.0, curves.shape[-1] + 1)
    span = math.log(_quarter(steps, 4).mean() / _quarter(steps, 2).mean())
    rise = ratio(_quarter(curves, 4).mean(axis=-1), _quarter(curves, 2).mean(axis=-1))
    with np.errstate(divide="ignore", invalid="ignore"):
        value, low, high = np.log([rise.value, rise.low, rise.high]) / span
    return replace(rise, value=value, low=low, high=high)


def _curve_shape(scores: ScoreTable, thresholds: Thresholds) -> str:
    late = scores.values("late_error").mean()
    if late < thresholds.negligible_error:
        return "negligible"
    growth = _growth(scores.values("error_curve"))
    if not growth.n:
        return "too short"
    if math.isnan(growth.value) or growth.value > thresholds.growing_slope:  # NaN: it grew from zero
        return "growing"
    ceiling = min(thresholds.cap, scores.of("repeat").values("late_error").mean())
    return "lost" if late > thresholds.lost_level * ceiling else "level"


def _clock_tests(scores: ScoreTable, thresholds: Thresholds) -> Iterator[FlagTest]:
    scales = scores.values("time_scale")
    text = f"Motion follows the right paths at {scales.mean():.2f} times the true speed." if len(scales) else ""
    explains = mean_above(scores.values("warp_explains"), thresholds.warp_explains)
    slow = mean_below(scales, thresholds.slow_scale)
    fast = mean_above(scales, thresholds.fast_scale)
    yield FlagTest("slow_motion", max(slow, explains), text, silenced_by="frozen_object")
    yield FlagTest("fast_motion", max(fast, explains), text, silenced_by="frozen_object")


def _body_tests(scores: ScoreTable, thresholds: Thresholds) -> Iterator[FlagTest]:
    for body in scores.subjects("frozen"):
        frozen = scores.values("frozen", body)
        text = f"The {body} stands still in {frozen.mean():.0%} of the scenes where it should move."
        yield FlagTest("frozen_object", share_above(frozen, thresholds.frozen_scenes), text, body)
    for body in scores.subjects("lost"):
        lost = scores.values("lost", body)
        text = f"The {body} vanishes or doubles in {lost.mean():.0%} of its scenes."
        yield FlagTest("lost_object", share_above(lost, thresholds.lost_scenes), text, body)


def predictable(scores: ScoreTable, setting: Setting) -> ScoreTable:
    """The scenes whose future follows from what the model is given."""
    return scores if setting.uses_actions else scores.given("passive")


def judge(scores: ScoreTable, setting: Setting) -> Judgement:
    scores = predictable(scores, setting)
    if not len(scores):
        return Judgement([], "", untestable="The model takes no actions, and every scene has some.")
    notes = []
    if not setting.uses_actions:
        notes.append("The model takes no actions, so only passive scenes are judged.")
    late = skill(*scores.against("repeat", "late_error"))
    return Judgement(
        conditions=[Condition("late skill against repeating the last frame", late, above=0)],
        passed="Late frames are nearer the truth than a repeated frame is.",
        flag_tests=[*_clock_tests(scores, setting.thresholds), *_body_tests(scores, setting.thresholds)],
        notes=notes,
        findings={"curve": _curve_shape(scores, setting.thresholds)},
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
    also_shown=("error", "unreadable", "perceptual_distance"),
    baselines=("repeat", "constant_velocity", "latent"),
    facts=facts,
    overall=predictable,
    steps=lambda horizon: horizon,
    compares_frames=True,
    perceptual=True,
)
