"""Rung 6: futures that are open."""

from collections.abc import Iterator

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.ladder.core.exchange import Request
from wmladder.ladder.core.table import MODEL, SCENE, Measures, ScoreTable
from wmladder.ladder.core.thresholds import THRESHOLDS, Thresholds
from wmladder.ladder.core.truth import Outline, Trial, Truth
from wmladder.ladder.rungs import tracking
from wmladder.ladder.rungs.rung import About, Rung, Setting, means
from wmladder.ladder.rungs.verdict import Condition, FlagTest, Judgement
from wmladder.ladder.stats import ensembles
from wmladder.ladder.stats.intervals import Estimate, mean, signed_ratio
from wmladder.ladder.stats.scores import crps, own_path_score, path_score
from wmladder.ladder.stats.significance import mean_above, mean_below
from wmladder.scenarios.core.ids import MAIN
from wmladder.scenarios.core.tags import Event

LIKELIHOOD_RUNS = 8  # true futures that a model's log_prob is asked about

ABOUT = About(
    truth="64 or more runs of each scene from one history, and twins that have only one future.",
    baselines="The mean of the true runs. On the twins, the true path shifted by less than a pixel.",
    false_positive="A model can spread its samples everywhere. Spread on the twins raises over_dispersed, too little "
    "on open scenes under_dispersed, and wrong odds for declared events miscalibrated.",
    meaning="Beating the mean is not enough, since one blob across a fork does that. Calibration and accuracy are "
    "separate properties, and neither stands in for the other.",
)


def requests(outline: Outline, setting: Setting) -> list[Request]:
    outcomes = LIKELIHOOD_RUNS if outline.runs > 1 else 0
    return [Request(MAIN, MAIN, setting.samples, outcomes=outcomes)]


def _subject_paths(truth: Truth, positions: Floats) -> Floats:
    """The subject's paths [M, K, axes], from positions [M, K, O, 3]."""
    return positions[:, :, truth.subject, : truth.axes]


def _happened(paths: Floats, event: Event) -> Floats:
    """1 or 0 for each path [M, K, axes], and NaN where its end is unreadable."""
    ends = paths[:, -1] @ event.direction
    return np.where(np.isnan(ends), np.nan, ends > event.offset)


def facts(truth: Truth, setting: Setting) -> Measures:
    """What the simulator itself scores."""
    runs = _subject_paths(truth, truth.first.runs)
    if len(runs) == 1:
        return {"ambiguous": 0.0}
    measures: Measures = {
        "ambiguous": 1.0,
        "energy_score": own_path_score(runs, truth.thresholds.cap),
        "spread": float(np.sqrt(ensembles.variance(runs))),
    }
    # A perfect model with as many samples: some runs forecast the rest.
    forecasting = min(setting.samples, len(runs) // 2)
    happened = [_happened(runs, event) for event in truth.events]
    for number, outcomes in enumerate(happened):
        measures["forecast", str(number)] = float(outcomes[:forecasting].mean())
        measures["frequency", str(number)] = float(outcomes[forecasting:].mean())
    if happened:
        measures["brier"] = float(np.var(happened, axis=1, ddof=1).mean())
    return measures


def measure(trial: Trial) -> Measures:
    truth = trial.truth
    cap = trial.thresholds.cap
    runs = _subject_paths(truth, truth.first.runs)
    samples = _subject_paths(truth, trial.readings[MAIN].positions)
    measures: Measures = {
        "energy_score": path_score(samples, runs, cap),
        "crps": float(crps(samples, runs, cap).mean()),
        "error": float(tracking.capped_distance(samples[:, None], runs, cap).mean()),
        "unreadable": float(np.isnan(samples[..., 0]).mean()),
        "corrected_variance": ensembles.corrected_variance(samples),
        "mean_square_error": ensembles.mean_square_error(samples, runs, cap),
    }
    if np.isfinite(samples).any():
        measures["spread"] = float(np.sqrt(ensembles.variance(samples)))
    if trial.log_prob is not None:
        measures["nll"] = -float(trial.log_prob.mean())
    if len(runs) > 1 and truth.events:
        measures |= _measure_events(truth, samples, runs)
    return measures


def _measure_events(truth: Truth, samples: Floats, runs: Floats) -> Measures:
    forecasts = np.stack([_happened(samples, event) for event in truth.events], axis=1)
    outcomes = np.stack([_happened(runs, event) for event in truth.events], axis=1)
    across = truth.events[0].direction
    tie = truth.thresholds.negligible_error
    rank = ensembles.rank(samples[:, -1] @ across, runs[0, -1] @ across, tie, np.random.default_rng(truth.tie_seed))
    brier = float(crps(forecasts, outcomes, 1.0).mean())  # for zeros and ones, the fair CRPS is the fair Brier score
    measures: Measures = {"brier": brier, "rank": rank, "samples": len(samples)}
    for number in range(len(truth.events)):
        measures["forecast", str(number)] = float(np.nan_to_num(forecasts[:, number]).mean())
        measures["frequency", str(number)] = float(outcomes[:, number].mean())
    return measures


def forecasts(scores: ScoreTable) -> tuple[Floats, Floats]:
    """Each declared event's forecast and true frequency, [scenes, events], padded with NaN."""
    events = scores.subjects("forecast")
    return scores.table("forecast", events), scores.table("frequency", events)


def _gap_closed(scores: ScoreTable) -> Estimate:
    """How far the energy score has come from the conditional mean's, 0, to the simulator's, 1."""
    model, baseline = scores.against("conditional_mean", "energy_score")
    simulator = scores.of(SCENE).values("energy_score")[: len(model)]
    return signed_ratio(baseline - model, baseline - simulator)


def figures(scores: ScoreTable) -> dict[str, Estimate]:
    found = {
        "gap_closed": _gap_closed(scores),
        "energy_score": mean(scores.values("energy_score"), "m"),
        "crps": mean(scores.values("crps"), "m"),
        "spread_skill": ensembles.spread_skill(scores.values("corrected_variance"), scores.values("mean_square_error")),
        "brier": mean(scores.values("brier")),
        "ece": ensembles.calibration_error(*forecasts(scores)),
        "nll": mean(scores.values("nll"), "nat"),
        **means(scores, spread="m", error="m", unreadable=""),
    }
    if scores.source == MODEL:
        simulator = scores.of(SCENE)
        for name, estimate in means(simulator, energy_score="m", spread="m", brier="").items():
            found[f"perfect_{name}"] = estimate
        found["perfect_ece"] = ensembles.calibration_error(*forecasts(simulator))
    return found


def ambiguous(scores: ScoreTable, _setting: Setting) -> ScoreTable:
    """The scenes that have more than one future."""
    return scores.given("ambiguous")


def _flag_tests(name: str, scores: ScoreTable, thresholds: Thresholds) -> Iterator[FlagTest]:
    """The tests of one stratum."""
    if not len(scores.given("ambiguous")):
        spread, floor = scores.against("subpixel_shifts", "spread")
        text = f"Samples spread in {name} scenes, which have only one future."
        yield FlagTest("over_dispersed", mean_above(spread - floor, thresholds.spread_margin), text, name)
        return
    spread, real = scores.against(SCENE, "spread")
    text = f"Samples spread less than the true futures of {name} scenes do."
    yield FlagTest("under_dispersed", mean_below(spread - thresholds.least_spread * real, 0), text, name)
    # The excess over the simulator's Brier score estimates the squared error of the model's probability.
    brier, simulator = scores.against(SCENE, "brier")
    text = f"Declared events in {name} scenes get the wrong odds."
    yield FlagTest("miscalibrated", mean_above(brier - simulator, thresholds.odds_margin**2), text, name)


def judge(scores: ScoreTable, setting: Setting) -> Judgement:
    conditions = []
    for name in ambiguous(scores, setting).strata:
        closed = _gap_closed(scores.where(name))
        conditions.append(Condition(f"share of the gap closed in {name} scenes", closed, setting.thresholds.gap_closed))
    flag_tests: list[FlagTest] = []
    for name, scenes in scores.by_stratum().items():
        flag_tests += _flag_tests(name, scenes, setting.thresholds)
    notes = []
    if setting.samples == 1:
        notes.append("The model gives one sample a query, which cannot match a spread of futures.")
    return Judgement(
        conditions=conditions,
        passed="Samples score nearly as well as the simulator's own, and spread only where the future is open.",
        flag_tests=flag_tests,
        notes=notes,
        untestable="" if conditions else "No scene has more than one future.",
    )


RUNG = Rung(
    number=6,
    title="Calibration",
    about=ABOUT,
    requests=requests,
    measure=measure,
    figures=figures,
    judge=judge,
    headline=("gap_closed", "crps", "spread_skill"),
    rank_by="energy_score",
    also_shown=("energy_score", "perfect_energy_score", "ece", "perfect_ece", "nll", "error", "unreadable"),
    baselines=("conditional_mean", "subpixel_shifts"),
    facts=facts,
    overall=ambiguous,
    max_floor=THRESHOLDS.fine_floor,
    floor=tracking.basic_measures,
)
