"""Rung 6: futures that are open."""

from collections.abc import Iterator

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.ladder.core.exchange import Request
from wmladder.ladder.core.table import MODEL, SCENE, Measures, ScoreTable
from wmladder.ladder.core.thresholds import THRESHOLDS
from wmladder.ladder.core.trial import Trial
from wmladder.ladder.rungs import tracking
from wmladder.ladder.rungs.rung import About, Rung, Setting, means
from wmladder.ladder.rungs.verdict import Condition, FlagTest, Judgement
from wmladder.ladder.stats import ensembles
from wmladder.ladder.stats.intervals import Estimate, mean, signed_ratio
from wmladder.ladder.stats.scores import crps, own_path_score, path_score
from wmladder.ladder.stats.significance import mean_above, mean_below
from wmladder.scenarios.core.case import MAIN, Case, Event
from wmladder.scenarios.core.seeds import derive

LIKELIHOOD_RUNS = 8  # true futures that a model's log_prob is asked about

ABOUT = About(
    truth="64 or more runs of each scene from one history: a fork with unequal odds that show, a peg board and a gusty "
    "zone. Each has a twin that looks different and has only one future.",
    baselines="The mean of the true runs. On the twins, the true path shifted by less than a pixel.",
    false_positive="A model can spread its samples everywhere. Spread on the twins raises over_dispersed, too little "
    "on open scenes under_dispersed, and wrong odds for declared events miscalibrated.",
    meaning="Beating the mean is not enough, since one blob across a fork does that. Calibration and accuracy are "
    "separate properties, and neither stands in for the other.",
)


def requests(case: Case, setting: Setting) -> list[Request]:
    return [Request(MAIN, MAIN, setting.samples, outcomes=LIKELIHOOD_RUNS * (len(case.first.future.poses) > 1))]


def _runs(trial: Trial) -> Floats:
    """The subject's true paths, [R, K, 2]."""
    return trial.case.first.positions[:, :, trial.case.subject_index, :2]


def _happened(paths: Floats, event: Event) -> Floats:
    """1 or 0 for each path, and NaN where its end is unreadable."""
    ends = paths[:, -1] @ event.direction
    return np.where(np.isnan(ends), np.nan, ends > event.offset)


def facts(trial: Trial, setting: Setting) -> Measures:
    """What the simulator itself scores."""
    runs = _runs(trial)
    if len(runs) == 1:
        return {"ambiguous": 0.0}
    measures: Measures = {
        "ambiguous": 1.0,
        "energy_score": own_path_score(runs, trial.thresholds.cap),
        "spread": float(np.sqrt(ensembles.variance(runs))),
    }
    happened, count = [_happened(runs, event) for event in trial.case.events], min(setting.samples, len(runs) // 2)
    for number, outcomes in enumerate(happened):
        # A perfect model with as many samples: some runs forecast the rest.
        measures["forecast", str(number)] = float(outcomes[:count].mean())
        measures["frequency", str(number)] = float(outcomes[count:].mean())
    return measures | ({"brier": float(np.var(happened, axis=1, ddof=1).mean())} if happened else {})


def measure(trial: Trial) -> Measures:
    runs, cap = _runs(trial), trial.thresholds.cap
    samples = trial.readings[MAIN].positions[:, :, trial.case.subject_index, :2]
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
    return measures | (_events(trial, samples, runs) if len(runs) > 1 and trial.case.events else {})


def _events(trial: Trial, samples: Floats, runs: Floats) -> Measures:
    events = trial.case.events
    forecasts, outcomes = (np.stack([_happened(x, event) for event in events], axis=1) for x in (samples, runs))
    across, rng = events[0].direction, np.random.default_rng(derive(*trial.case.id, "ties"))
    rank = ensembles.rank(samples[:, -1] @ across, runs[0, -1] @ across, trial.thresholds.negligible_error, rng)
    # For zeros and ones, the fair CRPS is the fair Brier score.
    measures: Measures = {"brier": float(crps(forecasts, outcomes, 1.0).mean()), "rank": rank, "samples": len(samples)}
    for number in range(len(events)):
        measures["forecast", str(number)] = float(np.nan_to_num(forecasts[:, number]).mean())
        measures["frequency", str(number)] = float(outcomes[:, number].mean())
    return measures


def forecasts(scores: ScoreTable) -> tuple[Floats, Floats]:
    """Each declared event's forecast and true frequency, [scenes, events], padded with NaN."""
    events = scores.subjects("forecast")
    return scores.table("forecast", events), scores.table("frequency", events)


def _gap_closed(scores: ScoreTable) -> Estimate:
    model, baseline = scores.against("conditional_mean", "energy_score")
    own = scores.of(SCENE).values("energy_score")[: len(model)]
    return signed_ratio(baseline - model, baseline - own)


def figures(scores: ScoreTable) -> dict[str, Estimate]:
    own = scores.of(SCENE)
    found = {
        "gap_closed": _gap_closed(scores),
        **{name: mean(scores.values(name), "m") for name in ("energy_score", "crps")},
        "spread_skill": ensembles.spread_skill(scores.values("corrected_variance"), scores.values("mean_square_error")),
        "brier": mean(scores.values("brier")),
        "ece": ensembles.calibration_error(*forecasts(scores)),
        "nll": mean(scores.values("nll"), "nat"),
        **means(scores, spread="m", error="m", unreadable=""),
    }
    perfect = {
        **means(own, energy_score="m", spread="m", brier=""),
        "ece": ensembles.calibration_error(*forecasts(own)),
    }
    return found | {f"perfect_{name}": value for name, value in perfect.items() if scores.source == MODEL}


def ambiguous(scores: ScoreTable, _setting: Setting) -> ScoreTable:
    return scores.given("ambiguous")


def _flag_tests(name: str, scores: ScoreTable, setting: Setting) -> Iterator[FlagTest]:
    if not len(scores.given("ambiguous")):
        spread, floor = scores.against("subpixel_shifts", "spread")
        text = f"Samples spread in {name} scenes, which have only one future."
        yield FlagTest("over_dispersed", mean_above(spread - floor, setting.thresholds.spread_margin), text, name)
        return
    spread, real = scores.against(SCENE, "spread")
    text = f"Samples spread less than the true futures of {name} scenes do."
    yield FlagTest("under_dispersed", mean_below(spread - THRESHOLDS.least_spread * real, 0), text, name)
    # The excess over the simulator's Brier score estimates the squared error of the model's probability.
    brier, own = scores.against(SCENE, "brier")
    text = f"Declared events in {name} scenes get the wrong odds."
    yield FlagTest("miscalibrated", mean_above(brier - own, THRESHOLDS.odds_margin**2), text, name)


def judge(scores: ScoreTable, setting: Setting) -> Judgement:
    lone = "The model gives one sample a query, which cannot match a spread of futures."
    return Judgement(
        conditions=[
            Condition(
                f"share of the gap closed in {name} scenes", _gap_closed(scores.where(name)), THRESHOLDS.gap_closed
            )
            for name in ambiguous(scores, setting).strata
        ],
        passed="Samples score nearly as well as the simulator's own, and spread only where the future is open.",
        flag_tests=[test for name in scores.strata for test in _flag_tests(name, scores.where(name), setting)],
        notes=[lone] * (setting.samples == 1),
        untestable="" if len(ambiguous(scores, setting)) else "No scene has more than one future.",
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
