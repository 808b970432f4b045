"""Rung 2: many frames in a row."""

import math
from dataclasses import replace

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.envs.tasks.scene import OutsideScene
from wmladder.ladder.core.exchange import Request
from wmladder.ladder.core.table import Measures, ScoreTable
from wmladder.ladder.core.thresholds import THRESHOLDS
from wmladder.ladder.core.trial import Trial
from wmladder.ladder.rungs import timing, tracking
from wmladder.ladder.rungs.rung import About, Rung, Setting, means
from wmladder.ladder.rungs.verdict import Condition, FlagTest, Judgement
from wmladder.ladder.stats import images
from wmladder.ladder.stats.intervals import Estimate, ratio, skill
from wmladder.ladder.stats.significance import mean_above, mean_below, share_above
from wmladder.scenarios.core.case import MAIN, Case

ABOUT = About(
    truth="Four seconds of frames and states under held-out actions, with motion that lasts to the end.",
    baselines="Repeating the last frame, and constant velocity up to the table's edge. For frames of the tabletop at a "
    "stride of 1, also the learned model latent, if torch is installed.",
    false_positive="A clip can look plausible and have the wrong dynamics. Tracks are checked for a wrong clock "
    "(slow_motion, fast_motion), bodies that stand still (frozen_object) and bodies that vanish or double "
    "(lost_object).",
    meaning="A pass says that late frames beat a still image. A steep curve bounds the horizon that a planner can "
    "use, and no more. A level curve as high as a still image's means lost, not stable.",
)


def requests(_case: Case, _setting: Setting) -> list[Request]:
    return [Request(MAIN, MAIN)]


def facts(trial: Trial, _setting: Setting) -> Measures:
    return {"passive": float(not trial.case.first.future_actions.any())}


def measure(trial: Trial) -> Measures:
    truth, scored, errors = trial.case.first, trial.scored(MAIN), tracking.errors(trial, MAIN)
    curve = tracking.error_curve(errors, scored)
    astray = (scored & (errors > [body.radius for body in truth.scene.bodies])).any(axis=1)
    measures: Measures = {
        **tracking.basic_measures(trial),
        "error_curve": curve,
        "late_error": float(_quarter(curve, 4).mean()),
        "valid_horizon": truth.dt * float(astray.argmax() if astray.any() else truth.horizon),
    }
    if trial.frames:
        measures["psnr"] = images.psnr(images.mse(trial.frames[MAIN][0], trial.true_frames(MAIN)))
        if trial.reference.perceptual:
            measures["perceptual_distance"] = trial.perceptual_distance(MAIN)
    return measures | _by_body(trial, errors) | _contact_timing(trial) | _time_scale(trial)


def _quarter(curves: Floats, number: int) -> Floats:
    length = curves.shape[-1]
    return curves[..., (number - 1) * length // 4 : number * length // 4]


def _by_body(trial: Trial, errors: Floats) -> Measures:
    truth, scored, lost = trial.case.first, trial.scored(MAIN), tracking.lost(trial, MAIN)
    predicted, real = trial.readings[MAIN].positions[0], truth.positions[0]
    measures: Measures = {}
    for index, body in enumerate(truth.scene.bodies):
        shown = scored[:, index]
        if shown.any():
            measures["error", body.name] = float(errors[shown, index].mean())
            measures["error_curve", body.name] = np.where(shown, errors[:, index], np.nan)
            measures["lost", body.name] = float(lost[shown, index].mean() > THRESHOLDS.lost_frames)
        # Compare distances over the same frames, so that a body that vanishes early is not also frozen.
        read = shown & (lost[:, index] == 0)
        if read.any() and (travel := timing.reach(real[read, index])) > THRESHOLDS.min_travel * body.radius:
            still = timing.reach(predicted[read, index]) < THRESHOLDS.frozen_travel * travel
            measures["frozen", body.name] = float(still)
    return measures


def _contact_timing(trial: Trial) -> Measures:
    """Seconds between each object's first true and first predicted contact. Never costs the horizon."""
    truth = trial.case.first
    if isinstance(truth.scene, OutsideScene):  # a swinging limb's track kinks without any contact
        return {}
    lead_in = truth.scene.positions(truth.past.poses[0, -2:])
    real, predicted = (np.concatenate([lead_in, x[0]]) for x in (truth.positions, trial.readings[MAIN].positions))
    gaps = []
    for index in range(1, len(truth.scene.bodies)):
        if (when := timing.first_contact(real[:, index], truth.stride)) is not None:
            guess = timing.first_contact(predicted[:, index], truth.stride)
            gaps.append(truth.horizon if guess is None else abs(guess - when))
    return {"contact_timing_error": truth.dt * float(np.mean(gaps))} if gaps else {}


def _time_scale(trial: Trial) -> Measures:
    truth = trial.case.first
    if truth.future.poses.shape[1] < 2 * truth.horizon or truth.future_actions.any():
        return {}
    moving = (
        np.linalg.norm(truth.past.velocities[0, -1, :, :2], axis=-1) * truth.scene.dt
        > trial.thresholds.negligible_error
    )
    reference = np.concatenate([truth.past.poses[0, -1:], truth.future.poses[0]])[:, moving, :2]
    predicted = trial.readings[MAIN].positions[0][:, moving, :2]
    scale, explained = timing.fit_time_scale(predicted, reference, trial.scored(MAIN)[:, moving], trial.thresholds.cap)
    return {"time_scale": scale, "warp_explains": explained}


def figures(scores: ScoreTable) -> dict[str, Estimate]:
    units = {
        "valid_horizon": "s",
        "contact_timing_error": "s",
        "time_scale": "",
        "unreadable": "",
        "psnr": "dB",
        "perceptual_distance": "",
    }
    return {
        **means(scores, late_error="m", error="m"),
        "skill": skill(*scores.against("repeat", "late_error")),
        "growth": _growth(scores.values("error_curve")),
        **means(scores, **units),
    }


def _growth(curves: Floats) -> Estimate:
    """The slope of log error against log time, from the second quarter to the last."""
    if curves.shape[-1] < 4:  # no scene, or too few steps to have quarters
        return Estimate(math.nan, -math.inf, math.inf, 0)
    steps = np.arange(1.0, curves.shape[-1] + 1)
    span = math.log(_quarter(steps, 4).mean() / _quarter(steps, 2).mean())
    rise = ratio(_quarter(curves, 4).mean(axis=-1), _quarter(curves, 2).mean(axis=-1))
    with np.errstate(divide="ignore", invalid="ignore"):
        value, low, high = np.log([rise.value, rise.low, rise.high]) / span
    return replace(rise, value=value, low=low, high=high)


def _curve_shape(scores: ScoreTable, setting: Setting) -> str:
    late = scores.values("late_error").mean()
    if late < setting.thresholds.negligible_error:
        return "negligible"
    if not (growth := _growth(scores.values("error_curve"))).n:
        return "too short"
    if not growth.value <= THRESHOLDS.growing_slope:  # NaN: it grew from zero
        return "growing"
    ceiling = min(setting.thresholds.cap, scores.of("repeat").values("late_error").mean())
    return "lost" if late > THRESHOLDS.lost_level * ceiling else "level"


def _flag_tests(scores: ScoreTable) -> list[FlagTest]:
    scales = scores.values("time_scale")
    warp = mean_above(scores.values("warp_explains"), THRESHOLDS.warp_explains)
    clocks = {
        "slow_motion": mean_below(scales, THRESHOLDS.slow_scale),
        "fast_motion": mean_above(scales, THRESHOLDS.fast_scale),
    }
    speed = f"Motion follows the right paths at {scales.mean():.2f} times the true speed." if len(scales) else ""
    flag_tests = [FlagTest(name, max(p, warp), speed, silenced_by="frozen_object") for name, p in clocks.items()]
    for metric, flag, share, text in (
        (
            "frozen",
            "frozen_object",
            THRESHOLDS.frozen_scenes,
            "stands still in {:.0%} of the scenes where it should move",
        ),
        ("lost", "lost_object", THRESHOLDS.lost_scenes, "vanishes or doubles in {:.0%} of its scenes"),
    ):
        for body in scores.subjects(metric):
            hits = scores.values(metric, body)
            flag_tests.append(FlagTest(flag, share_above(hits, share), f"The {body} {text.format(hits.mean())}.", body))
    return flag_tests


def predictable(scores: ScoreTable, setting: Setting) -> ScoreTable:
    return scores if setting.uses_actions else scores.given("passive")


def judge(scores: ScoreTable, setting: Setting) -> Judgement:
    scores = predictable(scores, setting)
    if not len(scores):
        return Judgement([], "", untestable="The model takes no actions, and every scene has some.")
    late = skill(*scores.against("repeat", "late_error"))
    return Judgement(
        conditions=[Condition("late skill against repeating the last frame", late, above=0)],
        passed="Late frames are nearer the truth than a repeated frame is.",
        flag_tests=_flag_tests(scores),
        notes=[] if setting.uses_actions else ["The model takes no actions, so only passive scenes are judged."],
        findings={"curve": _curve_shape(scores, setting)},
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
)
