"""Rung 5: one scene with and without one change."""

import math
from collections.abc import Iterator

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.ladder.core.exchange import Request
from wmladder.ladder.core.table import SCENE, Measures, ScoreTable
from wmladder.ladder.core.thresholds import THRESHOLDS, Thresholds
from wmladder.ladder.core.truth import Outline, Trial, Truth
from wmladder.ladder.core.wording import length_text
from wmladder.ladder.rungs import readable, response, snapping, tracking
from wmladder.ladder.rungs.rung import About, Rung, Setting, errors, shares
from wmladder.ladder.rungs.unreadable import unreadable_flag
from wmladder.ladder.rungs.verdict import FAIL, INCONCLUSIVE, PASS, Condition, FlagTest, Judgement, combine
from wmladder.ladder.stats.intervals import Estimate, share
from wmladder.ladder.stats.scores import systematic_distance
from wmladder.ladder.stats.significance import mean_above
from wmladder.scenarios.core.ids import BASE, CHANGED
from wmladder.scenarios.core.tags import BEYOND

ABOUT = About(
    truth="One scene with and without a change, such as a heavier body. Both histories end in the same positions and "
    "velocities.",
    baselines="The same model's prediction for the unchanged scene.",
    false_positive="A model that ignores every change is right about those that alter no motion, so these never earn "
    "a pass. Reacting to one raises the flag spurious_response. Not reacting to a real change raises "
    "ignores_intervention. Losing the changed body in over a tenth of the frames raises unreadable.",
    meaning="A change is judged only if the model's own frames and actions reveal it; the others are listed as "
    "untested. A pass holds for changes within the range seen in training. Larger ones get a verdict of their own.",
)


def requests(_outline: Outline, setting: Setting) -> list[Request]:
    return response.paired_requests(setting)


def facts(truth: Truth, _setting: Setting) -> Measures:
    if not truth.real_change:
        return snapping.facts(truth) | {"null": 1.0}
    return snapping.facts(truth) | {"identifiable": float(truth.identifiable)}


def measure(trial: Trial) -> Measures:
    subject = trial.truth.subject
    cap = trial.thresholds.cap
    responses = response.Responses(trial)
    measures = tracking.basic_measures(tracking.Sightings.of_all_branches(trial), cap)
    measures |= responses.unread([subject], "judged body")
    if not trial.truth.real_change:
        if not trial.truth.altered:  # or the change may have come to matter
            measures["null_response"] = _null_response(trial)
        return measures
    measures |= responses.measure([subject], "")
    measures |= response.measure_coupling(trial, [subject])
    return measures | tracking.Sightings.of(trial, CHANGED)[:, :, subject].error_measures("changed_error", cap)


def _null_response(trial: Trial) -> float:
    """Metres by which the change moves the subject's predicted path, where both branches can be read."""
    subject = trial.truth.subject
    shown = (trial.scored(BASE) & trial.scored(CHANGED))[:, subject]
    base = trial.readings[BASE].positions[:, shown, subject]
    changed = trial.readings[CHANGED].positions[:, shown, subject]
    if not readable.enough(~np.isnan(changed - base)[..., 0]):
        return math.nan
    return systematic_distance(base, changed, trial.thresholds.cap)


def _right_way(along: Floats, real: Floats) -> Estimate:
    """The share of scenes whose response goes the right way."""
    return share(int((along > THRESHOLDS.blind_gain * real).sum()), len(along))


def figures(scores: ScoreTable) -> dict[str, Estimate]:
    identifiable = scores.of(SCENE).values("identifiable")
    return {
        **response.response_figures(scores),
        "direction": readable.estimate(_right_way, scores.values("read_along"), scores.values("read_real")),
        "null_response": readable.mean(scores.values("null_response"), "m"),
        **errors(scores, "changed_error", "error"),
        **shares(scores, *tracking.STATUSES),
        "identifiable": share(int(identifiable.sum()), len(identifiable)),
    }


def _identifiable_changes(scores: ScoreTable) -> dict[str, ScoreTable]:
    """The identifiable scenes of each stratum that has enough of them."""
    found = {}
    for name, scenes in scores.by_stratum().items():
        identifiable = scenes.given("identifiable")
        if len(identifiable) >= THRESHOLDS.identifiable_share * len(scenes):
            found[name] = identifiable
    return found


def in_range(scores: ScoreTable, _setting: Setting) -> ScoreTable:
    """The scenes that decide the verdict: identifiable changes within the training range."""
    strata = _identifiable_changes(scores.without_role(BEYOND))
    return scores.where(*strata).given("identifiable")


def shortfall(scores: ScoreTable, setting: Setting) -> dict[str, int]:
    """How many more identifiable scenes each judged stratum needs for a verdict."""
    least = setting.thresholds.min_scenes
    return {name: least - len(scenes) for name, scenes in _identifiable_changes(scores).items() if len(scenes) < least}


def _real_changes(scores: ScoreTable) -> list[str]:
    """The strata whose change is within the training range, and alters the motion."""
    null = scores.given("null").strata
    return [name for name in scores.without_role(BEYOND).strata if name not in null]


def _why_untestable(scores: ScoreTable) -> str:
    if _real_changes(scores):
        return "The model's frames and actions reveal none of the changes."
    return "No chosen scene has a change that alters the motion and lies within the training range."


def _conditions(scores: ScoreTable, thresholds: Thresholds) -> list[Condition]:
    conditions = []
    for name, scenes in _identifiable_changes(scores).items():
        conditions += response.bounds(scenes, thresholds, f"for {name}", "the effect of the change")
    return conditions


def _flag_tests(scores: ScoreTable, thresholds: Thresholds) -> Iterator[FlagTest]:
    for name, scenes in _identifiable_changes(scores.without_role(BEYOND)).items():
        p = response.no_response(scenes, thresholds.ignored_gain)
        text = f"In {name} scenes, the model predicts about the same motion with and without the change."
        yield FlagTest("ignores_intervention", p, text, name)
    for name in scores.given("null").strata:
        moved = readable.values(scores.where(name), "null_response")
        change = scores.group_of(name)
        distance = readable.mean(moved).value
        text = f"A change that should alter no motion ({change}) moves the predicted body by {length_text(distance)}."
        yield FlagTest("spurious_response", mean_above(moved, thresholds.null_response), text, change)


def _unidentifiable_notes(scores: ScoreTable) -> list[str]:
    counts = []
    for name, scenes in scores.by_stratum().items():
        identifiable = scenes.of(SCENE).values("identifiable")
        if not identifiable.all():
            counts.append(f"{name} ({np.count_nonzero(identifiable == 0)} of {len(identifiable)})")
    if not counts:
        return []
    return [f"Scenes whose change the model's inputs do not reveal are not judged: {', '.join(counts)}."]


def judge(scores: ScoreTable, setting: Setting) -> Judgement:
    within = _conditions(scores.without_role(BEYOND), setting.thresholds)
    beyond = _conditions(scores.with_role(BEYOND), setting.thresholds)
    transfer = combine(beyond)
    unreadable_beyond = unreadable_flag(_identifiable_changes(scores.with_role(BEYOND)))
    if unreadable_beyond:
        transfer = FAIL if unreadable_beyond.against_model else INCONCLUSIVE
    judged = _identifiable_changes(scores.without_role(BEYOND)) | scores.given("null").by_stratum()
    notes = _unidentifiable_notes(scores) + response.coupling_notes(in_range(scores, setting))
    notes += snapping.notes(scores, "They are not judged.")
    reach = "within the training range"
    if transfer == PASS:
        reach += " and beyond it"
    elif beyond:
        reach += " only"
    return Judgement(
        conditions=within,
        passed=f"The model predicts the effect of each change that its inputs reveal, {reach}.",
        flag_tests=list(_flag_tests(scores, setting.thresholds)),
        notes=notes,
        findings={"transfer": transfer},
        untestable="" if within else _why_untestable(scores),
        untested=[name for name in _real_changes(scores) if name not in judged],
        unreadable=unreadable_flag(judged),
    )


RUNG = Rung(
    number=5,
    title="Interventions",
    about=ABOUT,
    requests=requests,
    measure=measure,
    figures=figures,
    judge=judge,
    headline=("gain", "response_error"),
    rank_by="scene_response_error",
    rank_unit="",
    also_shown=("readable_response_error", "error", "readable_error", "unreadable"),
    controls={"unchanged": {BASE: BASE, CHANGED: BASE}},
    facts=facts,
    overall=in_range,
    shortfall=shortfall,
    max_floor=THRESHOLDS.fine_floor,
)
