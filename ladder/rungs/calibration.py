"""Rung 6: futures that are open."""

import math
from collections.abc import Iterator

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.ladder.core.exchange import Request
from wmladder.ladder.core.table import FLOOR, MODEL, SCENE, Measures, ScoreTable
from wmladder.ladder.core.thresholds import THRESHOLDS, Thresholds
from wmladder.ladder.core.truth import Outline, Trial, Truth
from wmladder.ladder.rungs import readable, sentences, snapping, tracking
from wmladder.ladder.rungs.paths import SampledPaths, true_paths
from wmladder.ladder.rungs.rung import About, Rung, Setting, errors, means, shares
from wmladder.ladder.rungs.unreadable import UNREAD, unreadable_flag
from wmladder.ladder.rungs.verdict import Condition, FlagTest, Judgement
from wmladder.ladder.stats import ensembles
from wmladder.ladder.stats.intervals import Estimate, mean, signed_ratio
from wmladder.ladder.stats.scores import crps, halves_excess, own_path_score, path_score
from wmladder.ladder.stats.significance import mean_above, mean_below
from wmladder.scenarios.core.ids import MAIN
from wmladder.scenarios.core.tags import Event

LIKELIHOOD_RUNS = 8  # true futures that a model's log_prob is asked about
LEAST_HALVED = 4  # samples, for each half to have a spread
SPREAD_FLOORS = ("subpixel_shifts", "honest_doubt")  # baselines whose spread a twin's samples may have

ABOUT = About(
    truth="64 or more possible futures of each scene, from one history. Each kind of scene has a twin that has only "
    "one future.",
    baselines="The average of the true futures. In twin scenes, the spread that the frames leave open: the true path "
    "shifted by less than a pixel, and the observer's samples.",
    false_positive="A model can spread its samples everywhere. Spread where only one future is possible raises the "
    "flag over_dispersed, and too little where many are possible raises under_dispersed. Wrong probabilities of "
    "outcomes raise miscalibrated. Samples that are not drawn independently raise dependent_samples. Losing the body "
    "in over a tenth of the frames or samples raises unreadable.",
    meaning="Beating the average future is not enough, since one blur across both outcomes does that. A model can be "
    "accurate and badly calibrated, or the reverse.",
)


def requests(outline: Outline, setting: Setting) -> list[Request]:
    outcomes = LIKELIHOOD_RUNS if outline.runs > 1 else 0
    return [Request(MAIN, MAIN, setting.samples, outcomes=outcomes, halved=outline.runs > 1)]


def _happened(paths: Floats, event: Event) -> Floats:
    """1 or 0 for each path [M, K, axes]."""
    return np.asarray(_ends_along(paths, event) > event.offset, dtype=float)


def _ends_along(paths: Floats, event: Event) -> Floats:
    """Where paths [M, K, axes] end along an event's direction, which may leave out depth."""
    return np.asarray(paths[:, -1, : len(event.direction)] @ event.direction)


def facts(truth: Truth, setting: Setting) -> Measures:
    """What the simulator itself scores."""
    runs = true_paths(truth)
    if len(runs) == 1:
        return {"ambiguous": 0.0}
    measures: Measures = snapping.facts(truth) | {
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
    runs = true_paths(truth)
    samples = SampledPaths.of(trial)
    measures: Measures = {
        "unreadable": float(samples.unreadable.mean()),
        "missing": float(samples.missing.mean()),
        "doubled": float(samples.doubled.mean()),
        **_unread(samples),
    }
    measures.update(_errors(samples.with_gaps, runs, trial.thresholds.cap).items())
    if trial.log_prob is not None:
        measures["nll"] = -float(trial.log_prob.mean())

    if len(runs) > 1 and len(samples.filled) >= LEAST_HALVED:
        measures["batch_excess"] = halves_excess(samples.filled, samples.followed, trial.thresholds.cap)

    followed = samples.filled[samples.followed]
    asked = len(samples.filled)
    if readable.enough(samples.followed) and len(followed) >= min(asked, 2):
        return measures | _measure_readable(truth, followed, runs, asked)
    return measures | dict.fromkeys(_measure_readable(truth, samples.filled, runs, asked), math.nan)


def measure_floor(trial: Trial) -> Measures:
    """The readout's own error, on the true frames of the first run."""
    sightings = tracking.Sightings.of(trial, MAIN)
    return tracking.basic_measures(sightings, trial.thresholds.cap) | _unread(SampledPaths.of(trial))


def _unread(samples: SampledPaths) -> Measures:
    return {
        (UNREAD, "sightings of the judged body"): float(samples.unreadable.mean()),
        (UNREAD, "sampled paths"): float(1 - samples.followed.mean()),
    }


def _errors(samples: Floats, runs: Floats, cap: float) -> dict[str, float]:
    """The errors in metres of paths [S, K, axes]. A point that is NaN costs the cap."""
    return {
        "energy_score": path_score(samples, runs, cap),
        "crps": float(crps(samples, runs, cap).mean()),
        "error": float(tracking.capped_distance(samples[:, None], runs, cap).mean()),
    }


def _measure_readable(truth: Truth, samples: Floats, runs: Floats, asked: int) -> Measures:
    """The measures of the paths [M, K, axes] that can be followed, of the `asked` samples that the model gave."""
    cap = truth.thresholds.cap
    measures: Measures = {f"readable_{name}": error for name, error in _errors(samples, runs, cap).items()}
    measures["corrected_variance"] = ensembles.corrected_variance(samples)
    measures["mean_square_error"] = ensembles.mean_square_error(samples, runs, cap)
    measures["spread"] = float(np.sqrt(ensembles.variance(samples)))
    if len(runs) > 1 and _path_length(runs) > 0:
        measures["path_length_ratio"] = _path_length(samples) / _path_length(runs)
    if len(runs) > 1 and truth.events:
        measures |= _measure_events(truth, samples, runs, asked)
    return measures


def _path_length(paths: Floats) -> float:
    """The mean length of paths [M, K, axes], in metres."""
    return float(np.linalg.norm(np.diff(paths, axis=1), axis=-1).sum(axis=1).mean())


def _measure_events(truth: Truth, samples: Floats, runs: Floats, asked: int) -> Measures:
    forecasts = np.stack([_happened(samples, event) for event in truth.events], axis=1)
    outcomes = np.stack([_happened(runs, event) for event in truth.events], axis=1)
    ends = _ends_along(samples, truth.events[0])
    true_end = float(runs[0, -1, : len(truth.events[0].direction)] @ truth.events[0].direction)
    rng = np.random.default_rng(truth.tie_seed)
    rank = ensembles.rank(ends, true_end, truth.thresholds.negligible_error, rng)
    brier = float(crps(forecasts, outcomes, 1.0).mean())  # for zeros and ones, the fair CRPS is the fair Brier score
    measures: Measures = {
        "brier": brier,
        "rank": ensembles.rank_among(rank, len(samples), asked, rng),
        "samples": asked,
    }
    for number in range(len(truth.events)):
        measures["forecast", str(number)] = float(forecasts[:, number].mean())
        measures["frequency", str(number)] = float(outcomes[:, number].mean())
    return measures


def forecasts(scores: ScoreTable) -> tuple[Floats, Floats]:
    """Each declared event's forecast and true frequency, [scenes, events], padded with NaN."""
    events = scores.subjects("forecast")
    return scores.table("forecast", events), scores.table("frequency", events)


def _gap_closed(scores: ScoreTable, metric: str) -> Estimate:
    """How far an energy score has come from the conditional mean's, 0, to the simulator's, 1."""
    scores = scores.shared_with("conditional_mean", metric)
    model, baseline = scores.against("conditional_mean", metric)
    simulator = scores.of(SCENE).values("energy_score")
    return readable.estimate(signed_ratio, baseline - model, baseline - simulator)


def _calibration_error(scores: ScoreTable) -> Estimate:
    briers = scores.values("brier")
    if not len(readable.values(scores, "brier")):
        return readable.mean(briers)  # undefined, as that is
    return ensembles.calibration_error(*forecasts(scores))


def figures(scores: ScoreTable) -> dict[str, Estimate]:
    found = {
        "gap_closed": _gap_closed(scores, "energy_score"),
        "readable_gap_closed": _gap_closed(scores, "readable_energy_score"),
    }
    for name in ("energy_score", "readable_energy_score", "crps", "readable_crps"):
        found[name] = readable.mean(scores.values(name), "m")  # a fair score can be negative
    variances = scores.values("corrected_variance")
    found |= {
        "spread_skill": readable.estimate(ensembles.spread_skill, variances, scores.values("mean_square_error")),
        "brier": readable.mean(scores.values("brier")),
        "ece": _calibration_error(scores),
        "nll": mean(scores.values("nll"), "nat"),
        **means(scores, spread="m"),
        **errors(scores, "error"),
        **shares(scores, "unreadable", "missing", "doubled"),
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


def _spread_floor(scores: ScoreTable) -> Floats:
    """In each twin, the larger of the spreads that the frames leave open."""
    spreads = [scores.of(source).by_scene("spread") for source in SPREAD_FLOORS]
    return np.asarray(np.fmax.reduce(spreads))


def _dependent_samples(name: str, scores: ScoreTable, thresholds: Thresholds) -> FlagTest:
    """Independent samples cannot beat the simulator, and are as far apart within a call as between two."""
    scores = scores.shared_with("conditional_mean", "readable_energy_score")
    simulator = scores.of(SCENE).values("energy_score")
    model, baseline = scores.against("conditional_mean", "readable_energy_score")
    (lead,) = readable.scenes(simulator - model - thresholds.beats_simulator * (baseline - simulator))
    mean_distance = 2 * simulator  # between two true runs
    (excess,) = readable.scenes(scores.by_scene("batch_excess") - thresholds.batch_spread * mean_distance)
    p = min(2 * mean_above(lead, 0), 2 * mean_above(excess, 0), 1.0)
    text = f"In {name} scenes, samples cover the futures more evenly than independent ones can. Draw each on its own."
    return FlagTest("dependent_samples", p, text, name)


def _flag_tests(name: str, scores: ScoreTable, thresholds: Thresholds) -> Iterator[FlagTest]:
    """The tests of one stratum."""
    if not len(scores.given("ambiguous")):
        (excess,) = readable.scenes(scores.values("spread") - _spread_floor(scores))
        text = f"In {name} scenes, the model's samples differ although only one future is possible."
        yield FlagTest("over_dispersed", mean_above(excess, thresholds.spread_margin), text, name)
        return
    yield _dependent_samples(name, scores, thresholds)
    spread, real = readable.scenes(*scores.against(SCENE, "spread"))
    text = f"In {name} scenes, the model is overconfident: its samples vary less than the true futures do."
    yield FlagTest("under_dispersed", mean_below(spread - thresholds.least_spread * real, 0), text, name)
    # The excess over the simulator's Brier score estimates the squared error of the model's probability.
    brier, simulator = readable.scenes(*scores.against(SCENE, "brier"))
    text = f"In {name} scenes, the model gives the wrong probabilities for where the body ends up."
    yield FlagTest("miscalibrated", mean_above(brier - simulator, thresholds.odds_margin**2), text, name)


def _twin_accuracy(name: str, scores: ScoreTable, thresholds: Thresholds) -> Condition:
    floor = np.nan_to_num(scores.of(FLOOR).by_scene("readable_error"))
    error = readable.mean(scores.values("readable_error") - floor, "m")
    words = sentences.only_future(error, name)
    most = thresholds.twin_error
    return Condition(f"error above the floor in {name} scenes", error, below=most, tried=len(scores), words=words)


def judge(scores: ScoreTable, setting: Setting) -> Judgement:
    conditions = []
    least = setting.thresholds.gap_closed
    for name in ambiguous(scores, setting).strata:
        closed = _gap_closed(scores.where(name), "readable_energy_score")
        tried = len(ambiguous(scores, setting).where(name))
        label = f"share of the gap closed in {name} scenes"
        conditions.append(Condition(label, closed, above=least, tried=tried, words=sentences.gap_closed(closed, name)))
    untestable = "" if conditions else "No scene has more than one future."
    twins = {name: scenes for name, scenes in scores.by_stratum().items() if not len(scenes.given("ambiguous"))}
    conditions += [_twin_accuracy(name, scenes, setting.thresholds) for name, scenes in twins.items()]
    flag_tests: list[FlagTest] = []
    for name, scenes in scores.by_stratum().items():
        flag_tests += _flag_tests(name, scenes, setting.thresholds)
    notes = snapping.notes(scores, "Their runs are judged as they are, however little they differ.")
    if not twins:
        notes.append("These scenes hold no twins with one future, so a model that always spreads is not noticed.")
    if setting.samples == 1:
        notes.append("The model gives one sample a query, which cannot match a spread of futures.")
    return Judgement(
        conditions=conditions,
        passed="The model's samples match the possible futures, and differ only where more than one is possible.",
        flag_tests=flag_tests,
        notes=notes,
        untestable=untestable,
        unreadable=unreadable_flag(scores.by_stratum()),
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
    also_shown=(
        "readable_gap_closed",
        "readable_crps",
        "energy_score",
        "readable_energy_score",
        "perfect_energy_score",
        "ece",
        "perfect_ece",
        "nll",
        "error",
        "readable_error",
        "unreadable",
    ),
    baselines=("conditional_mean", *SPREAD_FLOORS),
    facts=facts,
    overall=ambiguous,
    max_floor=THRESHOLDS.fine_floor,
    floor=measure_floor,
)
