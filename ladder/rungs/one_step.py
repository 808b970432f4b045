"""Rung 1: the next frame."""

import numpy as np

from wmladder.ladder.core.exchange import Request
from wmladder.ladder.core.table import Measures, ScoreTable
from wmladder.ladder.core.thresholds import THRESHOLDS
from wmladder.ladder.core.trial import Trial
from wmladder.ladder.rungs import tracking
from wmladder.ladder.rungs.rung import About, Rung, Setting, means
from wmladder.ladder.rungs.verdict import Condition, FlagTest, Judgement
from wmladder.ladder.stats import images
from wmladder.ladder.stats.intervals import Estimate, mean, skill
from wmladder.ladder.stats.scores import energy_score
from wmladder.ladder.stats.significance import difference_above
from wmladder.scenarios.core.case import MAIN, Case

SAMPLES = 4  # at most; enough for the fair energy score

ABOUT = About(
    truth="The next frame and state, in moving scenes whose layouts, looks and seeds no training split has.",
    baselines="The current frame, the previous frame, the training set's mean frame, and constant velocity.",
    false_positive="A model may have memorised its training scenes. Those are scored too, and a clearly lower "
    "error on them raises seen_gap.",
    meaning="A pass is the weakest evidence on the ladder. Little changes in one frame, so after a failure "
    "check the data, the wiring and the task before blaming the dynamics.",
)


def requests(_case: Case, setting: Setting) -> list[Request]:
    return [Request(MAIN, MAIN, min(setting.samples, SAMPLES))]


def measure(trial: Trial) -> Measures:
    measures = tracking.basic_measures(trial)
    energy = energy_score(trial.readings[MAIN].positions, trial.case.first.positions, trial.thresholds.cap)
    measures["energy_score"] = float(energy[trial.scored(MAIN)].mean())
    if trial.frames:
        truth, samples = trial.true_frames(MAIN)[0], trial.frames[MAIN][:, 0]
        measures["mse"] = error = float(np.mean([images.mse(sample, truth) for sample in samples]))
        measures["psnr"] = images.psnr(error)
        measures["ssim"] = images.ssim(samples[0], truth)
    return measures


def figures(scores: ScoreTable) -> dict[str, Estimate]:
    return {
        **means(scores, error="m", energy_score="m", unreadable="", mse="", psnr="dB"),
        **({"ssim": mean(ssim).within(-1, 1)} if len(ssim := scores.values("ssim")) else {}),
        "skill": skill(*scores.against("repeat", "error")),
    }


def held_out(scores: ScoreTable, _setting: Setting) -> ScoreTable:
    return scores.where(*(stratum for stratum in scores.strata if stratum != "seen"))


def judge(scores: ScoreTable, setting: Setting) -> Judgement:
    fresh, seen = held_out(scores, setting), scores.where("seen").values("error")
    gap = difference_above(fresh.values("error"), THRESHOLDS.seen_gap_ratio * seen, setting.thresholds.seen_gap_margin)
    lone_frame = "The model takes one context frame, which cannot show how anything is moving."
    return Judgement(
        conditions=[Condition("skill against the current frame", skill(*fresh.against("repeat", "error")), above=0)],
        passed="The next frame is nearer the truth than the current one is.",
        flag_tests=[FlagTest("seen_gap", gap, "Error is clearly lower on training scenes than on held-out ones.")],
        notes=[lone_frame] if setting.context < 2 else [],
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
    baselines=("repeat", "previous_frame", "mean_frame", "constant_velocity"),
    overall=held_out,
    steps=lambda _: 1,
)
