"""Spread, speed, transfer and timing, on answers whose figures follow from a closed form."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy import stats
from scipy.interpolate import make_interp_spline

from wmladder.ladder.core.exchange import PIXELS, POSITIONS, Answer
from wmladder.ladder.core.reading import Reading
from wmladder.ladder.core.truth import Trial
from wmladder.ladder.models.interface import ModelSpec
from wmladder.ladder.results.summary import summarise
from wmladder.ladder.run.choosing import make_plan
from wmladder.ladder.run.preparing import prepare
from wmladder.ladder.run.scoring import score
from wmladder.ladder.rungs.catalog import RUNGS
from wmladder.ladder.stats import ensembles
from wmladder.scenarios.core.ids import BASE, MAIN, CaseId

PLAN = replace(make_plan("quick-v1", size=64), observer=False)
SPEC = ModelSpec()
DT = 0.1  # s
NO_CAP = 1e9  # m


@cache
def prepared_case(name, index=0):
    return prepare(PLAN, SPEC, CaseId(name, index))


def result_of(rung, scenarios, predict, scenes=32):
    """Score the positions [S, K, O, 3] that `predict(prepared, request)` gives."""
    rows = []
    for name in scenarios:
        for index in range(scenes):
            prepared = prepared_case(name, index)
            answers = {request.name: Answer(positions=predict(prepared, request)) for request in prepared.requests}
            rows.append(score(prepared, answers).row)
    return summarise(RUNGS[rung], rows, PLAN.setting(SPEC), scenes)


def gaussian_spread_skill(rng, samples, width, bias=0.0, scenes=500):
    """The figure for samples from N(bias, width^2) and outcomes from N(0, 1), on each of two axes."""
    paths = rng.normal(bias, width, (scenes, samples, 3, 2))
    outcomes = rng.normal(0, 1, (scenes, 8, 3, 2))
    variances = [ensembles.corrected_variance(own) for own in paths]
    errors = [ensembles.mean_square_error(own, real, NO_CAP) for own, real in zip(paths, outcomes, strict=True)]
    return ensembles.spread_skill(np.array(variances), np.array(errors))


@pytest.mark.parametrize("samples", [2, 32])
@pytest.mark.parametrize(("width", "bias"), [(1, 0), (0.5, 0), (2, 0), (1, 1)])
def test_spread_skill_of_gaussian_samples(samples, width, bias):
    expected = np.sqrt(width**2 * (1 + 1 / samples) / (1 + bias**2 + width**2 / samples))
    found = gaussian_spread_skill(np.random.default_rng(0), samples, width, bias)
    assert found.value == pytest.approx(expected, rel=0.05)


def test_the_interval_of_spread_skill_covers_a_calibrated_sampler():
    rng = np.random.default_rng(0)
    estimates = [gaussian_spread_skill(rng, samples=4, width=1, scenes=32) for _ in range(100)]
    covered = sum(estimate.low < 1 < estimate.high for estimate in estimates)
    assert stats.binomtest(covered, len(estimates), 0.95).pvalue > 0.01


def test_rung_6_gives_the_spread_skill_of_samples_at_known_distances():
    """Samples lie `width` to either side of the true runs' mean, whose squared error is the runs' variance."""
    width = 0.03
    samples = PLAN.suite.samples

    def either_side(prepared, request):
        sides = np.resize([1, -1], request.samples)[:, None, None, None]
        return prepared.case.first.positions.mean(axis=0) + sides * (width, 0, 0)

    cases = [prepared_case("gusts", index).case for index in range(4)]
    true_variance = np.mean([case.first.positions[:, :, case.subject_index, :2].var(axis=0).sum(-1) for case in cases])
    expected = width * np.sqrt((samples + 1) / (samples - 1) / true_variance)
    found = result_of(6, ["gusts"], either_side, scenes=4).metrics["spread_skill"]
    assert found.value == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize(
    ("speed", "raised"), [(1.5, {"fast_motion"}), (1.2, {"fast_motion"}), (1.05, set()), (0.7, {"slow_motion"})]
)
def test_true_paths_at_another_speed(speed, raised):
    def replay(prepared, _request):
        branch = prepared.truth(POSITIONS).first
        path = np.concatenate([branch.past[-1:], branch.onward])
        at_time = make_interp_spline(np.arange(len(path)), path, k=1)
        return at_time(speed * np.arange(1, len(branch.future) + 1))[None]

    result = result_of(2, ["passive"], replay)
    assert result.metrics["time_scale"].value == pytest.approx(speed, abs=0.005)
    assert {flag.name for flag in result.decision.flags} == raised


def test_a_wrong_path_is_not_called_fast():
    def sideways(prepared, _request):
        branch = prepared.truth(POSITIONS).first
        travel = branch.future - branch.past[-1]
        return (branch.past[-1] + 1.5 * travel[..., [1, 0, 2]] * (-1, 1, 1))[None]

    assert "fast_motion" not in {flag.name for flag in result_of(2, ["passive"], sideways).decision.flags}


@pytest.mark.parametrize(
    ("within", "beyond", "verdict", "transfer"),
    [(1, 1, "pass", "pass"), (1, 0.7, "pass", "pass"), (1, 0.3, "pass", "fail"), (0, 1, "fail", "pass")],
)
def test_transfer_follows_the_gain_beyond_the_training_range_alone(within, beyond, verdict, transfer):
    def respond(prepared, request):
        gain = beyond if prepared.case.id.scenario.endswith("-beyond") else within
        base = prepared.case.branches[BASE].positions
        own = prepared.case.branches[request.branch].positions
        return (base + gain * (own - base)).repeat(request.samples, axis=0)

    result = result_of(5, ["container", "container-beyond"], respond)
    assert result.main.strata["container-beyond"].metrics["gain"].value == pytest.approx(beyond)
    assert (result.decision.verdict, result.decision.findings["transfer"]) == (verdict, transfer)


def test_there_is_no_transfer_without_changes_beyond_the_training_range():
    def exact(prepared, request):
        return prepared.case.branches[request.branch].positions.repeat(request.samples, axis=0)

    assert result_of(5, ["container"], exact).decision.findings["transfer"] == "not_applicable"


def return_timing(shift):
    """The timing error of a reading in which the hidden ball comes out `shift` frames late, or never for None."""
    truth = prepared_case("hidden-constant-long").truth(PIXELS)
    branch = truth.first
    out_of_sight = np.flatnonzero(branch.shown[:, truth.subject] < 0.5)
    end = None if shift is None else out_of_sight[-1] + 1 + shift
    positions = branch.future.copy()
    positions[out_of_sight[0] : end, truth.subject] = np.nan
    trial = Trial(truth, PIXELS, {MAIN: Reading.of_positions(positions[None])}, frames={})
    return RUNGS[3].measure(trial)["reappearance_timing_error"], truth.horizon


@pytest.mark.parametrize("shift", [-2, 0, 1, 3])
def test_a_return_that_is_some_frames_off(shift):
    error, _ = return_timing(shift)
    assert error == pytest.approx(abs(shift) * DT)


def test_a_ball_that_never_returns_costs_the_horizon():
    error, horizon = return_timing(None)
    assert error == pytest.approx(horizon * DT)


def test_true_frames_that_are_delayed_give_the_delay():
    prepared = prepared_case("hidden-constant-long")
    frames = prepared.filmed.future(MAIN).frames
    errors = []
    for delay in (0, 2):
        delayed = frames[np.maximum(np.arange(len(frames)) - delay, 0)]
        values = score(prepared, {MAIN: Answer(frames=delayed[None])}).row.values
        errors.append(values[PIXELS, "model", "reappearance_timing_error", ""])
    assert errors == pytest.approx([0, 2 * DT])


@pytest.mark.parametrize(("bounce", "frames_off"), [(10, 0), (7, 3), (15, 5), (None, None)])
def test_a_bounce_that_is_some_frames_off(bounce, frames_off):
    """The truth turns back at frame 10. A track that never turns costs the horizon."""
    truth = prepared_case("passive").truth(POSITIONS)
    bodies = len(truth.names)

    def tracks(turn):
        frames = np.arange(1 - truth.context, truth.horizon + 1)
        travelled = frames if turn is None else turn - np.abs(frames - turn)
        return 0.02 * travelled[:, None, None] * np.tile([1.0, 0, 0], (bodies, 1))

    past, future = np.split(tracks(10), [truth.context])
    truth = replace(truth, branches={MAIN: replace(truth.first, past=past, runs=future[None], onward=future)})
    reading = Reading.of_positions(tracks(bounce)[None, truth.context :])
    error = RUNGS[2].measure(Trial(truth, POSITIONS, {MAIN: reading}, frames={}))["contact_timing_error"]
    assert error == pytest.approx(DT * (truth.horizon if bounce is None else frames_off))
