"""Rung 5: one scene with and without one change."""

from collections.abc import Iterator

from wmladder.ladder.core.exchange import Request
from wmladder.ladder.core.table import SCENE, Measures, ScoreTable
from wmladder.ladder.core.thresholds import THRESHOLDS
from wmladder.ladder.core.trial import Trial
from wmladder.ladder.rungs import response, tracking
from wmladder.ladder.rungs.rung import About, Rung, Setting, means
from wmladder.ladder.rungs.verdict import PASS, Condition, FlagTest, Judgement, combine
from wmladder.ladder.stats.intervals import Estimate, mean, share
from wmladder.ladder.stats.scores import systematic_distance
from wmladder.ladder.stats.significance import mean_above
from wmladder.scenarios.core.case import BASE, CHANGED, Case
from wmladder.scenarios.tabletop.evidence import identifiable

BEYOND = "-beyond"  # ends the name of a stratum whose change lies outside the training range

ABOUT = About(
    truth="One scene with and without a change of mass, friction, contact shape, container or action, within the "
    "training range and beyond it. Both histories end in the same positions and velocities.",
    baselines="The same model's prediction for the unchanged scene.",
    false_positive="A model can pass on changes that alter no motion. Those never earn a pass, and moving in answer "
    "to one raises spurious_response. No answer to a real change raises ignores_intervention.",
    meaning="Only changes that the model's own frames and actions reveal are judged. A pass holds within the "
    "training range; transfer is the verdict beyond it.",
)


def requests(_case: Case, setting: Setting) -> list[Request]:
    return response.paired_requests(setting)


def facts(trial: Trial, setting: Setting) -> Measures:
    if trial.case.change is None or trial.case.change.null:
        return {"null": 1.0}
    return {"identifiable": float(identifiable(trial, setting))}


def measure(trial: Trial) -> Measures:
    subject, measures = trial.case.subject_index, tracking.basic_measures(trial)
    if trial.case.change is None or trial.case.change.null:
        shown = (trial.scored(BASE) & trial.scored(CHANGED))[:, subject]
        base, changed = (trial.readings[name].positions[:, shown, subject] for name in (BASE, CHANGED))
        return measures | {"null_response": systematic_distance(base, changed, trial.thresholds.cap)}
    errors = tracking.errors(trial, CHANGED)[trial.scored(CHANGED)[:, subject], subject]
    measures |= response.measure_response(trial, [subject], "") | response.measure_coupling(trial, [subject])
    return measures | {"changed_error": float(errors.mean())}


def figures(scores: ScoreTable) -> dict[str, Estimate]:
    along, known = scores.values("along"), scores.of(SCENE).values("identifiable")
    right_way = along > THRESHOLDS.blind_gain * scores.values("real")
    return {
        **response.response_figures(scores),
        "direction": share(int(right_way.sum()), len(along)),
        "null_response": mean(scores.values("null_response"), "m"),
        **means(scores, changed_error="m", error="m", unreadable=""),
        "identifiable": share(int(known.sum()), len(known)),
    }


def _kinds(scores: ScoreTable, *, beyond: bool) -> dict[str, ScoreTable]:
    """The identifiable scenes of each real change that has enough of them."""
    strata = {name: scores.where(name) for name in scores.strata if name.endswith(BEYOND) == beyond}
    return {
        name: scenes.given("identifiable")
        for name, scenes in strata.items()
        if len(scenes.given("identifiable")) >= THRESHOLDS.identifiable_share * len(scenes)
    }


def in_range(scores: ScoreTable, _setting: Setting) -> ScoreTable:
    return scores.where(*_kinds(scores, beyond=False)).given("identifiable")


def _conditions(scores: ScoreTable, *, beyond: bool) -> list[Condition]:
    kinds = _kinds(scores, beyond=beyond)
    return [condition for name, scenes in kinds.items() for condition in response.bounds(scenes, f"for {name}")]


def _flag_tests(scores: ScoreTable, setting: Setting) -> Iterator[FlagTest]:
    for name, scenes in _kinds(scores, beyond=False).items():
        p = response.no_response(scenes, THRESHOLDS.ignored_gain)
        yield FlagTest("ignores_intervention", p, f"The prediction does not answer to a change of {name}.", name)
    for name in scores.given("null").strata:
        moved, kind = scores.where(name).values("null_response"), name.removeprefix("null-")
        text = f"A change that alters no motion ({kind}) moves the prediction by {moved.mean():.3f} m."
        yield FlagTest("spurious_response", mean_above(moved, setting.thresholds.null_response), text, kind)


def _unidentifiable(scores: ScoreTable) -> list[str]:
    known = {name: scores.where(name).of(SCENE).values("identifiable") for name in scores.strata}
    counts = [f"{name} ({int((1 - x).sum())} of {len(x)})" for name, x in known.items() if not x.all()]
    return [f"Unidentifiable from the model's inputs, and so not judged: {', '.join(counts)}."] * bool(counts)


def judge(scores: ScoreTable, setting: Setting) -> Judgement:
    conditions, further = _conditions(scores, beyond=False), _conditions(scores, beyond=True)
    transfer = combine(further)
    reach = "within the training range" + (" and beyond it" if transfer == PASS else " only" * bool(further))
    return Judgement(
        conditions=conditions,
        passed=f"Predictions follow each change that the model can identify, {reach}.",
        flag_tests=list(_flag_tests(scores, setting)),
        notes=_unidentifiable(scores) + response.coupling_notes(in_range(scores, setting)),
        findings={"transfer": transfer},
        untestable="" if conditions else "The model's frames and actions reveal none of the changes.",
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
    controls={"unchanged": {BASE: BASE, CHANGED: BASE}},
    facts=facts,
    overall=in_range,
    max_floor=THRESHOLDS.fine_floor,
)
