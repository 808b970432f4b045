"""Bodies that cannot be read: they cost the cap, say nothing of dynamics, and raise `unreadable`."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import wmladder
from wmladder.ladder.core.exchange import PIXELS, POSITIONS, Answer
from wmladder.ladder.core.reading import DOUBLED, Reading
from wmladder.ladder.core.table import FLOOR, MODEL, Column, Row, ScoreTable
from wmladder.ladder.models.access import SimulatorAccess
from wmladder.ladder.models.builtin import BuiltinModel
from wmladder.ladder.models.flaws.registry import all_flaws
from wmladder.ladder.models.interface import ModelSpec
from wmladder.ladder.readout.filmed import FilmedCase
from wmladder.ladder.results.codec import encode_rung
from wmladder.ladder.results.summary import summarise
from wmladder.ladder.run.choosing import make_plan
from wmladder.ladder.run.preparing import prepare
from wmladder.ladder.run.scoring import score
from wmladder.ladder.rungs.catalog import RUNGS
from wmladder.ladder.rungs.cover import under_cover
from wmladder.ladder.rungs.unreadable import UNREAD, unreadable_flag
from wmladder.ladder.rungs.verdict import Condition, Judgement, decide
from wmladder.ladder.stats import ensembles
from wmladder.ladder.stats.intervals import Estimate
from wmladder.scenarios.core.ids import CHANGED, MAIN, CaseId

PLAN = replace(make_plan("quick-v1", size=64), observer=False)
SPEC = ModelSpec()
CAP = 0.5
SCENARIOS = {
    1: ["one-step"],
    2: ["passive"],
    3: ["hidden-constant-short"],
    4: ["branch-idle"],
    5: ["container", "null-recolor"],
    6: ["fork"],
}


@cache
def prepared_case(name, index):
    return prepare(PLAN, SPEC, CaseId(name, index))


@cache
def simulated(model, name, index):
    """A built-in model's paths, by request."""
    flaw = all_flaws()[model]
    questions = prepared_case(name, index).questions
    return {question.request.name: flaw.paths(SimulatorAccess(question), flaw.strength) for question in questions}


def scored_rows(scenarios, edit, model="oracle", scenes=32, track=POSITIONS):
    """Score a built-in model after `edit(positions [S, K, O, 3], request, case)` has changed its positions in place."""
    rows = []
    for name in scenarios:
        for index in range(scenes):
            prepared = prepared_case(name, index)
            answers = {}
            for request in prepared.requests:
                paths = simulated(model, name, index)[request.name]
                positions = paths.positions.copy()
                edit(positions, request, prepared.case)
                answer = Answer(positions=positions)
                if track == PIXELS:
                    scene = prepared.case.branches[request.branch].scene
                    answer = Answer(frames=prepared.filmed.draw(scene, paths.with_positions(positions)))
                answers[request.name] = answer
            rows.append(score(prepared, answers).row)
    return rows


def entry(rung, edit, scenarios=None, scenes=32, **options):
    rows = scored_rows(scenarios or SCENARIOS[rung], edit, scenes=scenes, **options)
    return encode_rung(summarise(RUNGS[rung], rows, PLAN.setting(SPEC), scenes), rung)


def keep(*_):
    pass


def erase_all(positions, *_):
    positions[:] = np.nan


def erase_at_random(share):
    rng = np.random.default_rng(0)

    def erase(positions, *_):
        positions[rng.random(positions.shape[:-1]) < share] = np.nan

    return erase


def flags(result):
    return {flag["name"] for flag in result["flags"]}


def values(result):
    return {name: estimate["value"] for name, estimate in result["metrics"].items()}


@pytest.mark.parametrize("rung", SCENARIOS)
def test_exact_motion_passes_with_a_few_bodies_lost(rung):
    result = entry(rung, erase_at_random(0.04))
    found = values(result)
    assert (result["verdict"], flags(result)) == ("pass", set())
    assert found["unreadable"] == found["missing"] == pytest.approx(0.04, abs=0.025)
    assert found["doubled"] == 0
    if rung < 6:
        assert found["readable_error"] == pytest.approx(0, abs=1e-3)
        assert found["error"] == pytest.approx(CAP * found["unreadable"], abs=1e-3)


@pytest.mark.parametrize("rung", SCENARIOS)
def test_exact_motion_with_a_fifth_lost_fails_for_that_alone(rung):
    result = entry(rung, erase_at_random(0.2))
    assert result["verdict"] == "fail"
    assert flags(result) - {"lost_object"} == {"unreadable"}
    assert result["flags"][0]["against_model"]
    first, rest = result["reason"].split(". ", 1)
    assert "cannot be read" in first
    assert rest.startswith("On readable frames")
    assert rest.endswith("every condition is met.")


@pytest.mark.parametrize(
    ("rung", "undefined"),
    [
        (1, ["readable_error", "readable_energy_score", "readable_skill"]),
        (2, ["time_scale", "growth", "valid_horizon", "contact_timing_error", "readable_late_error"]),
        (3, ["readable_error_hidden", "readable_reappearance_error", "readable_skill"]),
        (4, ["gain", "pusher_gain", "objects_gain", "cosine", "coupled", "readable_response_error"]),
        (5, ["gain", "cosine", "direction", "readable_changed_error"]),
        (6, ["spread", "spread_skill", "brier", "ece", "readable_gap_closed", "readable_crps"]),
    ],
)
def test_nothing_readable_leaves_dynamics_undefined(rung, undefined):
    result = entry(rung, erase_all)
    found = values(result)
    assert [found[name] for name in undefined] == [None] * len(undefined)
    assert found["error"] == pytest.approx(CAP)
    assert flags(result) - {"lost_object"} == {"unreadable"}
    assert "Too few frames are readable" in result["reason"]
    assert {check["verdict"] for check in result["checks"]} == {"inconclusive"}


@pytest.mark.parametrize(
    ("rung", "model", "flag"),
    [
        (2, "slow-motion", "slow_motion"),
        (3, "forgetful", "forgets_hidden"),
        (4, "action-blind", "action_blind"),
        (5, "fixed-physics", "ignores_intervention"),
        (6, "mean", "under_dispersed"),
    ],
)
def test_a_flaw_is_still_caught_with_a_few_bodies_lost(rung, model, flag):
    raised = flags(entry(rung, erase_at_random(0.04), model=model))
    assert flag in raised
    assert "unreadable" not in raised


def test_the_reason_gives_the_gain_on_readable_frames():
    result = entry(4, erase_at_random(0.2), model="action-blind")
    assert flags(result) == {"unreadable", "action_blind"}
    assert "of idle scenes, the model predicts next to none of the actions' effect on the pusher." in result["reason"]
    assert "The gain is 0 " in result["reason"]


def test_the_time_scale_comes_from_the_frames_that_are_left():
    def erase_late(positions, *_):
        positions[:, 20:] = np.nan

    result = entry(2, erase_late, model="slow-motion", scenes=4)
    assert values(result)["time_scale"] == pytest.approx(0.7, abs=0.02)
    assert result["curve"] == "unreadable"


def test_a_body_that_is_lost_in_one_branch_is_no_response_to_a_null_change():
    def erase(positions, request, case):
        if request.branch == CHANGED:
            positions[:, 5, case.subject_index] = np.nan

    result = entry(5, erase, ["null-recolor"], scenes=4)
    assert result["strata"]["null-recolor"]["metrics"]["null_response"]["value"] == pytest.approx(0, abs=1e-6)


def erase_mistakes(beyond):
    def erase(positions, request, case):
        truth = case.branches[request.branch].positions[0]
        positions[np.linalg.norm(positions - truth, axis=-1) > beyond] = np.nan

    return erase


@pytest.mark.parametrize(
    ("rung", "model"),
    [(1, "persistence"), (2, "persistence"), (3, "persistence"), (4, "noisy"), (5, "noisy"), (6, "blob")],
)
@pytest.mark.parametrize("beyond", [0.02, 0.1])
def test_erasing_mistakes_lowers_no_scenes_error_or_rank(rung, model, beyond):
    before, after = (
        ScoreTable(scored_rows(SCENARIOS[rung][:1], edit, model, scenes=6), POSITIONS)
        for edit in (keep, erase_mistakes(beyond))
    )
    for metric in ("error", RUNGS[rung].rank_by):
        assert (after.values(metric) >= before.values(metric) - 1e-12).all()
    assert (after.values("scene_response_error") <= 1).all()


@pytest.mark.parametrize("rung", [1, 2])
def test_a_still_image_earns_no_pass_by_erasing_its_fastest_body_now_and_then(rung):
    def erase(positions, _request, case):
        travel = np.linalg.norm(case.first.positions[0, -1] - case.first.past.positions[-1], axis=-1)
        if case.id.index % 5 == 0:
            positions[:, :, travel.argmax()] = np.nan

    result = entry(rung, erase, model="persistence")
    assert "unreadable" not in flags(result)
    assert values(result)["readable_skill"] == pytest.approx(0, abs=1e-9)
    assert result["checks"][0]["verdict"] == "fail"


def test_a_short_gap_in_most_samples_does_not_let_a_model_choose_among_them():
    def erase(positions, _request, case):
        positions[:4, -3:, case.subject_index] = np.nan

    result = entry(6, erase)
    assert values(result)["unreadable"] == pytest.approx(4 / 16 * 3 / 20)
    assert "25.0% of the sampled paths cannot be read" in result["reason"]


def test_a_stratum_that_is_not_judged_does_not_fail_the_rung():
    def erase(positions, _request, case):
        if "beyond" in case.stratum:
            positions[:] = np.nan

    result = entry(5, erase, ["container", "container-beyond"])
    assert (result["verdict"], flags(result), result["transfer"]) == ("pass", set(), "fail")


def test_only_the_changed_body_is_judged_on_rung_5():
    def erase(positions, _request, case):
        positions[:, :, np.arange(positions.shape[2]) != case.subject_index] = np.nan

    assert entry(5, erase, ["container"])["verdict"] == "pass"


@pytest.mark.parametrize("model", ["forgetful", "persistence"])
def test_a_body_that_does_not_come_out_is_forgotten_and_not_unreadable(model):
    result = entry(3, keep, model=model, track=PIXELS)
    shows_it_meanwhile = {"false_reappearance"} if model == "persistence" else set()
    assert flags(result) == {"forgets_hidden", *shows_it_meanwhile}
    assert values(result)["left_hidden"] > 0.1 > values(result)["unreadable"]


def test_a_body_that_is_never_drawn_is_unreadable_and_not_forgotten():
    def erase(positions, _request, case):
        positions[:, :, case.subject_index] = np.nan

    assert flags(entry(3, erase, track=PIXELS)) == {"unreadable"}


@pytest.mark.parametrize(
    ("drawn", "true", "covered"),
    [
        ([1, 0.4, 0, 0, 1], [1, 1, 1, 1, 0], [2, 3]),  # it goes under the roof too early
        ([1, 1, 0, 0, 0], [1, 1, 0, 1, 1], [2, 3, 4]),  # it stays there
        ([1, 1, 0, 0, 1], [1, 1, 1, 1, 0], []),  # it vanishes in plain sight
        ([1, 0.4, 0, 0.4, 1], [1, 1, 1, 1, 0], []),  # it flickers
        ([1, 0.4, 0, 0, 1], [1, 1, 1, 1, 1], []),  # it fades where nothing hides it
    ],
)
def test_what_counts_as_going_under_cover(drawn, true, covered):
    """The shares are those of the second body. The first shows throughout."""
    visible = np.stack([np.ones(5), drawn], axis=-1)[None]
    shown = np.stack([np.ones(5), true], axis=-1)
    positions = np.where(visible[..., None] > 0, np.zeros(3), np.nan)
    reading = replace(Reading.of_positions(positions), visible=visible)
    assert np.flatnonzero(under_cover(reading, shown, PIXELS)[0, :, 1]).tolist() == covered


def test_a_body_that_is_drawn_while_it_should_be_hidden_costs_its_distance():
    prepared = prepared_case("hidden-constant-long", 1)
    subject = prepared.case.subject_index
    truth = prepared.case.first.positions[0, :, subject]
    future = prepared.filmed.future(MAIN)
    frame = np.flatnonzero(future.hidden[:, subject])[3]

    in_the_open = prepared.case.first.past.positions[-5, subject]

    def show(positions, _request, case):
        if case.id == prepared.case.id:
            positions[:, frame, subject] = in_the_open

    def error(edit):
        rows = scored_rows(["hidden-constant-long"], edit, scenes=2, track=PIXELS)
        return rows[1].values[Column(PIXELS, MODEL, "error")]

    charge = (error(show) - error(keep)) * (future.visible >= 0.5).sum()
    assert charge == pytest.approx(np.linalg.norm(truth[frame] - in_the_open), abs=0.01)


def test_a_doubled_body_is_told_from_a_missing_one(monkeypatch):
    read = FilmedCase.read

    def double_the_first_body(self, name, frames):
        reading = read(self, name, frames)
        reading.status[:, 0] = DOUBLED
        reading.positions[:, 0] = np.nan
        return reading

    monkeypatch.setattr(FilmedCase, "read", double_the_first_body)
    found = wmladder.evaluate(
        "oracle", suite="smoke-v1", scenarios="passive/0", size=64, observer=False, workers=1
    ).flat()
    assert found["rung2/doubled"] == found["rung2/unreadable"] > 0 == found["rung2/missing"]


@pytest.mark.parametrize(
    ("model", "floor", "verdict", "against_model"),
    [
        (0.11, 0.0, "fail", [True]),
        (0.09, 0.0, "pass", []),
        (0.15, 0.08, "pass", []),
        (0.9, 0.3, "inconclusive", [False]),
    ],
)
def test_what_the_readout_loses_in_true_frames_is_not_held_against_the_model(model, floor, verdict, against_model):
    shares = {Column(PIXELS, MODEL, UNREAD, "bodies"): model, Column(PIXELS, FLOOR, UNREAD, "bodies"): floor}
    scores = ScoreTable([Row(CaseId("a", 0), "a", shares, (), "")], PIXELS)
    met = Condition("skill", Estimate(1, 1, 1, 32), above=0)
    decision = decide(Judgement([met], "Good.", unreadable=unreadable_flag({"a": scores})), 32)
    assert decision.verdict == verdict
    assert [flag.against_model for flag in decision.flags] == against_model


def test_ranks_among_fewer_samples_stay_level():
    rng = np.random.default_rng(0)
    ranks = [ensembles.rank_among(rank, 4, 16, rng) for rank in rng.integers(5, size=17_000)]
    assert np.bincount(ranks) == pytest.approx(np.full(17, 1000), rel=0.12)
    assert [ensembles.rank_among(rank, 16, 16, rng) for rank in range(17)] == list(range(17))


@pytest.mark.parametrize(("model", "task", "share"), [("oracle", "intercept", 0), ("vanishing", "strike", 1)])
def test_rung_7_counts_the_plans_whose_body_is_lost_where_the_truth_shows_it(model, task, share):
    results = wmladder.evaluate(BuiltinModel(model), suite="smoke-v1", scenarios=task, episodes=0, size=64, workers=1)
    assert results.flat()["rung7/unreadable"] == pytest.approx(share, abs=0.05)


class Blank:
    def predict(self, query):
        return np.full_like(query.frames[:, -1:], 128).repeat(query.horizon, axis=1)


def test_blank_frames_give_a_report_on_every_rung(tmp_path):
    scenarios = [names[0] for names in SCENARIOS.values()]
    results = wmladder.evaluate(Blank(), tmp_path, suite="smoke-v1", scenarios=scenarios, scenes=1, size=48, workers=1)
    assert results.rungs["2"]["metrics"]["time_scale"]["value"] is None
    assert results.rungs["3"]["metrics"]["false_reappearance"]["value"] is None
    assert "undefined" in (tmp_path / "report.html").read_text()


def test_figures_for_drawing_reach_the_results_and_the_report(tmp_path, monkeypatch):
    read = FilmedCase.read

    def with_figures(self, name, frames):
        reading = read(self, name, frames)
        sizes = np.full(reading.size.shape, 0.7)
        return replace(reading, size=sizes, blur=np.full(len(frames), 0.02), noise=np.full(len(frames), np.nan))

    monkeypatch.setattr(FilmedCase, "read", with_figures)
    options = {"suite": "smoke-v1", "scenarios": ["one-step", "fork"], "scenes": 2, "size": 48, "workers": 1}
    options["observer"] = False  # its figures are cached, and would keep the altered readings
    for rung in wmladder.evaluate("oracle", tmp_path, **options).rungs.values():
        assert rung["metrics"]["size"]["value"] == pytest.approx(0.7)
        assert rung["metrics"]["blur"]["unit"] == "of width"
        assert "noise" not in rung["metrics"]
        assert [source for source, metrics in rung["baselines"].items() if "size" in metrics] == ["floor"]
    assert "width over the true" in (tmp_path / "report.html").read_text()
    assert "rung1/size" not in wmladder.evaluate(BuiltinModel("oracle", track=POSITIONS), **options).flat()
