"""Rung 3: a body that goes out of sight."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from wmladder.envs.core.arrays import Array, Floats
from wmladder.ladder.core.exchange import PIXELS, Request
from wmladder.ladder.core.reading import DOUBLED, FOUND, MISSING
from wmladder.ladder.core.table import Measures, ScoreTable
from wmladder.ladder.core.thresholds import THRESHOLDS
from wmladder.ladder.core.trial import Trial
from wmladder.ladder.rungs import tracking
from wmladder.ladder.rungs.rung import About, Rung, Setting, means
from wmladder.ladder.rungs.verdict import Condition, FlagTest, Judgement
from wmladder.ladder.stats import images
from wmladder.ladder.stats.intervals import Estimate, mean, skill
from wmladder.ladder.stats.significance import share_above
from wmladder.scenarios.core.case import Case

RETURN_FRAMES = 4  # over which the reappearance is scored
PHASE_POINTS = 4  # of `phase_curve`, for each of before, hidden and after

ABOUT = About(
    truth="The state of a body that hides wholly, shadow included: at rest, gliding, slowing or rebounding, briefly "
    "or for long. Twins share their last frames and differ earlier. Empty corridors hold nothing.",
    baselines="Freezing the body where it disappears, and extrapolating its velocity.",
    false_positive="A model can keep bodies that hide at rest without tracking any. Those scenes never earn a pass. "
    "A body that does not come back raises forgets_hidden.",
    meaning="Losing to extrapolation is weak evidence, about this readout in this setting. Beating it does not "
    "prove that the model has a memory.",
)


@dataclass(frozen=True)
class Phases:
    """Predicted frames by what the truth shows of the subject."""

    before: Array
    hidden: Array
    after: Array

    @classmethod
    def of(cls, trial: Trial, branch: str) -> "Phases":
        footage, subject = trial.reference.future(branch), trial.case.subject_index
        hidden = np.flatnonzero(footage.hidden[:, subject])
        shown = np.flatnonzero(footage.visible[:, subject] >= THRESHOLDS.min_visible)
        if not len(hidden):  # drawn finely enough, a sliver can show; the frame that shows least stands in
            hidden = footage.visible[:, subject].argmin(axis=0, keepdims=True)
        return cls(shown[shown < hidden[0]], hidden, shown[shown > hidden[-1]])


def requests(case: Case, _setting: Setting) -> list[Request]:
    return [Request(branch, branch) for branch in case.branches]


def facts(trial: Trial, setting: Setting) -> Measures:
    if not trial.case.subject:
        return {}
    name, truth = next(iter(trial.case.branches.items()))
    subject, phases = trial.case.subject_index, Phases.of(trial, name)
    if not len(phases.after):  # a long stride can step over the return
        return {"moving": 1.0, "fair": 0.0}
    visible = trial.reference.past(name).visible[:, subject]
    sightings = visible[-setting.context :] >= THRESHOLDS.min_visible
    path = truth.poses[: truth.context + phases.after[0] + 1, subject, :2]
    # What came before the frames that an extrapolation is fitted on, such as a bounce, does not mislead it.
    fitted = np.flatnonzero(visible >= THRESHOLDS.fit_visible)[-THRESHOLDS.fit_frames :]
    course = path[fitted[0] if len(fitted) > 1 else 0 :]
    astray = np.linalg.norm(np.cumsum(np.diff(course, axis=0) - (course[1] - course[0]), axis=0), axis=-1).max()
    return {
        "fair": float(sightings.sum() >= 2),
        "moving": float(np.ptp(path, axis=0).max() > truth.scene.bodies[subject].radius),
        "steady": float(astray < trial.thresholds.no_worse),
    }


def measure(trial: Trial) -> Measures:
    by_branch = [_measure_branch(trial, branch) for branch in trial.case.branches]
    shared = [key for key in by_branch[0] if all(key in measures for measures in by_branch)]
    return tracking.basic_measures(trial) | {key: np.array([m[key] for m in by_branch]).mean(axis=0) for key in shared}


def _measure_branch(trial: Trial, branch: str) -> Measures:
    reading, measures = trial.readings[branch][0], Measures()
    if trial.frames:
        measures["psnr"] = images.psnr(images.mse(trial.frames[branch][0], trial.true_frames(branch)))
    if not trial.case.subject:
        extra = (reading.stray > THRESHOLDS.stray_body) | (reading.status == DOUBLED).any(axis=-1)
        return measures | ({"false_reappearance": float(extra.mean())} if trial.track == PIXELS else {})
    subject, phases = trial.case.subject_index, Phases.of(trial, branch)
    errors, unscored = tracking.errors(trial, branch)[:, subject], np.array([], int)
    spans = {
        "error_before": phases.before,
        "error_hidden": unscored if trial.track == PIXELS else phases.hidden,
        "error_after": phases.after,
        "reappearance_error": phases.after[: max(RETURN_FRAMES // trial.case.first.stride, 1)],
    }
    measures |= {name: float(errors[frames].mean()) for name, frames in spans.items() if len(frames)}
    parts = (phases.before[-PHASE_POINTS:], spans["error_hidden"], phases.after[:PHASE_POINTS])
    measures["phase_curve"] = np.concatenate([_stretched(errors[frames]) for frames in parts])
    if not len(phases.after):
        return measures
    return measures | (_sightings if trial.track == PIXELS else _staying)(trial, branch, phases)


def _stretched(values: Floats) -> Floats:
    if not len(values):
        return np.full(PHASE_POINTS, np.nan)
    return np.asarray(np.interp(np.linspace(0, len(values) - 1, PHASE_POINTS), np.arange(len(values)), values))


def _sightings(trial: Trial, branch: str, phases: Phases) -> Measures:
    """When the frames show the subject."""
    reading, subject = trial.readings[branch][0], trial.case.subject_index
    drawn = reading.status[:, subject] != MISSING
    shown = drawn & (reading.visible[:, subject] >= THRESHOLDS.min_visible)
    was_shown = trial.reference.past(branch).visible[-1, subject] >= THRESHOLDS.min_visible
    returns = np.flatnonzero(shown & ~np.append(was_shown, shown[:-1]))
    late = abs(returns[0] - phases.after[0]) if len(returns) else len(shown)
    # Frames in which nothing can be read show bad drawing, not forgetting.
    legible = (reading.status[phases.after, 0] == FOUND).mean() > 0.5
    return {
        "reappearance_timing_error": trial.case.first.dt * float(late),
        "false_reappearance": float(shown[phases.hidden].mean()),
        "forgot": float(legible and not drawn[phases.after].any()),
    }


def _staying(trial: Trial, branch: str, phases: Phases) -> Measures:
    """Whether positions leave the subject where it hid."""
    truth, subject = trial.case.branches[branch], trial.case.subject_index
    predicted = trial.readings[branch].positions[0, phases.after, subject]
    last_seen = truth.positions[0, phases.after[-1], subject]
    entry = truth.context + phases.hidden[0] - int(trial.reference.past(branch).hidden[:, subject].sum())
    hideout = truth.scene.positions(truth.poses)[entry : truth.context + phases.hidden[-1] + 1, subject]
    gaps = np.linalg.norm(np.vstack([predicted, last_seen])[:, None] - hideout, axis=-1).min(axis=1)
    out = gaps > truth.scene.bodies[subject].radius
    return {"forgot": float(np.isnan(predicted).all() or (out[-1] and not out[:-1].any()))}


def _deciding(scores: ScoreTable) -> str:
    return "reappearance_error" if scores.track == PIXELS else "error_hidden"


def figures(scores: ScoreTable) -> dict[str, Estimate]:
    errors = dict.fromkeys(("reappearance_error", "error_before", "error_hidden", "error_after", "error"), "m")
    return {
        **means(scores, **errors, reappearance_timing_error="s", false_reappearance="", unreadable="", psnr="dB"),
        "skill": skill(*scores.against("freeze", _deciding(scores))),
    }


def moving(scores: ScoreTable, _setting: Setting) -> ScoreTable:
    return scores.given("moving").given("fair")


def _groups(scores: ScoreTable) -> Iterator[tuple[str, ScoreTable]]:
    """Each stratum, or where too few of its scenes suit the model's context, its short and long forms together."""
    regimes = defaultdict(list)
    for stratum in scores.strata:
        regimes[stratum.removesuffix("-short").removesuffix("-long")].append(stratum)
    for regime, strata in regimes.items():
        if all(len(scores.where(stratum)) >= THRESHOLDS.min_scenes for stratum in strata):
            yield from ((stratum, scores.where(stratum)) for stratum in strata)
        else:
            yield regime, scores.where(*strata)


def _conditions(name: str, scores: ScoreTable, setting: Setting) -> Iterator[Condition]:
    metric, least = _deciding(scores), THRESHOLDS.occlusion_skill
    yield Condition(f"skill against freezing in {name} scenes", skill(*scores.against("freeze", metric)), above=least)
    model, line = scores.against("extrapolate", metric)
    if len(scores.given("steady")) >= THRESHOLDS.steady_scenes * len(scores):  # skill against the perfect means nothing
        excess = mean(model - line, "m")
        yield Condition(f"error beyond extrapolation's in {name} scenes", excess, below=setting.thresholds.no_worse)
    else:
        yield Condition(f"skill against extrapolation in {name} scenes", skill(model, line), above=least)


def judge(scores: ScoreTable, setting: Setting) -> Judgement:
    fair = moving(scores, setting)
    unfair, forgot = len(scores.given("moving")) - len(fair), fair.values("forgot")
    if not len(fair):
        return Judgement([], "", untestable="The model's context never shows a moving body twice before it hides.")
    short = (
        f"In {unfair} moving scenes the model's {setting.context} context frames cannot hold the entry, "
        "or its steps miss the return. They are scored in their strata, and not judged."
    )
    text = f"A hidden body never comes back in {forgot.mean():.0%} of the moving scenes."
    return Judgement(
        conditions=[condition for group in _groups(fair) for condition in _conditions(*group, setting)],
        passed="Hidden bodies are tracked better than by freezing them, and than by extrapolation if that is wrong.",
        flag_tests=[FlagTest("forgets_hidden", share_above(forgot, THRESHOLDS.forgot_scenes), text)],
        notes=[short] * bool(unfair),
    )


RUNG = Rung(
    number=3,
    title="Occlusion",
    about=ABOUT,
    requests=requests,
    measure=measure,
    figures=figures,
    judge=judge,
    headline=("reappearance_error", "error_hidden", "skill"),
    rank_by="reappearance_error",
    baselines=("freeze", "extrapolate"),
    facts=facts,
    overall=moving,
    max_floor=THRESHOLDS.coarse_floor,
)
