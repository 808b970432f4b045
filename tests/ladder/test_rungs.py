"""Rungs 3 to 6 on answers whose scores are known."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import wmladder
from wmladder.ladder.core.exchange import POSITIONS, Answer
from wmladder.ladder.models.builtin import BuiltinModel
from wmladder.ladder.models.interface import ModelSpec
from wmladder.ladder.results.codec import encode_rung
from wmladder.ladder.results.summary import summarise
from wmladder.ladder.run.choosing import make_plan
from wmladder.ladder.run.preparing import prepare
from wmladder.ladder.run.scoring import score
from wmladder.ladder.rungs.catalog import RUNGS
from wmladder.scenarios.core.ids import BASE, CaseId

PLAN = replace(make_plan("quick-v1"), observer=False)
SPEC = ModelSpec()


def entry(rung, scenarios, edit, model="oracle", scenes=32, spec=SPEC):
    """Score a built-in model's positions after `edit(positions, request, case)`."""
    rows = []
    for case_id in (CaseId(name, index) for name in scenarios for index in range(scenes)):
        prepared = prepare(PLAN, spec, case_id)
        answers = {}
        for question in prepared.questions:
            request = question.request
            (answer,) = BuiltinModel(model, track=POSITIONS).answer([question])
            answers[request.name] = Answer(positions=edit(answer.positions, request, prepared.case))
        rows.append(score(prepared, answers).row)
    return encode_rung(summarise(RUNGS[rung], rows, PLAN.setting(spec), scenes), rung)


def unchanged(positions, *_):
    return positions


def flags(result):
    return {flag["name"] for flag in result["flags"]}


@pytest.mark.parametrize("gain", [-1, 0, 0.6, 1.8])
def test_a_scaled_response_has_that_gain(gain):
    def scale(positions, request, case):
        base = case.branches[BASE].positions
        return base + gain * (positions - base)

    metrics = entry(4, ["branch-idle"], scale, scenes=4)["metrics"]
    assert metrics["gain"]["value"] == pytest.approx(gain)
    assert metrics["response_error"]["value"] == pytest.approx((gain - 1) ** 2)
    assert metrics["cosine"]["value"] == pytest.approx(np.sign(gain))


@pytest.mark.parametrize(
    ("model", "verdict", "raised"), [("oracle", "pass", set()), ("action-blind", "fail", {"action_blind"})]
)
def test_noise_that_ignores_the_seed_neither_fakes_a_response_nor_hides_one(model, verdict, raised):
    rng = np.random.default_rng(0)
    result = entry(4, ["branch-plausible"], lambda x, *_: x + rng.normal(0, 0.04, x.shape) * (1, 1, 0), model)
    assert (result["verdict"], flags(result)) == (verdict, raised)
    assert result["metrics"]["coupled"]["value"] == 0
    assert result["metrics"]["response_error"]["value"] == pytest.approx(float(model != "oracle"), abs=0.05)
    assert (float(result["notes"][0].rpartition("= ")[2][:-1]) < 0.01) == (model == "oracle")


def test_a_lost_object_is_no_response_and_is_not_called_blind():
    def lose(positions, *_):
        positions[:, :, 1:] = np.nan
        return positions

    result = entry(4, ["branch-idle"], lose)
    assert result["metrics"]["objects_gain"]["value"] is None
    assert result["metrics"]["objects_response_error"]["value"] == pytest.approx(1)
    assert result["metrics"]["pusher_gain"]["value"] == pytest.approx(1)
    assert flags(result) == {"unreadable"}


def test_a_response_at_right_angles_fails_and_is_not_called_blind():
    result = entry(4, ["branch-idle"], lambda positions, *_: positions[..., [1, 0, 2]] * (-1, 1, 1))
    assert result["metrics"]["gain"]["value"] == pytest.approx(0, abs=0.1)
    assert (result["verdict"], flags(result)) == ("fail", set())


def test_a_model_that_knows_withheld_actions_is_flagged():
    def leak(positions, request, case):
        return case.branches[request.branch].positions.repeat(request.samples, axis=0)

    assert flags(entry(4, ["branch-idle"], leak)) == {"withheld_response"}


@pytest.mark.parametrize(
    ("spec", "known"),
    [
        ({}, {"friction", "mass", "container", "rare-action"}),
        ({"context": 1}, {"container", "rare-action"}),
        ({"context": 3, "size": (64, 64)}, {"container", "rare-action"}),
        ({"context": 8}, {"friction", "container", "rare-action"}),
        ({"uses_actions": False}, {"friction", "container"}),
    ],
)
def test_only_what_the_models_inputs_reveal_is_judged(spec, known):
    kinds = ["friction", "mass", "container", "rare-action"]
    result = entry(5, kinds, unchanged, scenes=4, spec=ModelSpec(**spec))
    assert {check["name"].rpartition(" ")[2] for check in result["checks"]} == known
    assert all((kind in " ".join(result["notes"])) != (kind in known) for kind in kinds)


def test_null_changes_alone_earn_no_pass():
    assert entry(5, ["null-recolor"], unchanged)["verdict"] == "not_applicable"


def test_a_short_context_is_judged_on_the_entries_that_it_can_see():
    result = entry(3, ["hidden-rebound-short", "hidden-rebound-long"], unchanged, spec=ModelSpec(context=2))
    assert result["verdict"] == "pass" and "In 32 scenes, a context" in result["notes"][0]
    assert {check["n"] for check in result["checks"]} == {32}


def test_bodies_that_hide_at_rest_earn_no_pass():
    assert entry(3, ["hidden-stationary-long"], unchanged)["verdict"] == "not_applicable"


def test_positions_that_stay_in_the_corridor_have_forgotten():
    def stay(positions, _request, case):
        future = prepare(PLAN, SPEC, case.id).filmed.future("main")
        hidden = np.flatnonzero(future.hidden[:, 1])[0]
        positions[:, hidden:, 1] = positions[:, hidden, None, 1]
        return positions

    assert flags(entry(3, ["hidden-constant-long"], stay)) == {"forgets_hidden"}


class Still:
    spec = {"uses_actions": False, "inputs": ["positions"], "max_batch": 3}

    def __init__(self):
        self.calls = []

    def predict(self, query):
        self.calls.append("predict")
        return {"positions": np.nan_to_num(query.positions[:, -1:]).repeat(query.horizon, axis=1)}

    def log_prob(self, query, positions):
        self.calls.append("log_prob")
        assert positions.shape == (len(query.frames), query.horizon, *query.positions.shape[2:])
        return np.full(len(positions), -2.5)


def test_log_prob_is_asked_after_the_predictions_and_no_actions_means_not_applicable():
    model = Still()
    results = wmladder.evaluate(model, suite="smoke-v1", rungs="4,6", scenes=1, workers=1, progress=False)
    assert results.verdicts[4] == "not_applicable"
    assert results.rungs["6"]["metrics"]["nll"]["value"] == 2.5
    assert model.calls[:6] == ["predict"] * 2 + ["log_prob"] * 3 + ["predict"]


@pytest.mark.parametrize("value", [np.full(1, np.nan), 0.0])
def test_a_bad_log_prob_is_refused(value):
    model = Still()
    model.spec, model.log_prob = replace(ModelSpec.of(model), max_batch=1), lambda *_: value
    with pytest.raises(wmladder.InputError, match="log_prob"):
        wmladder.evaluate(model, suite="smoke-v1", rungs=6, workers=1, progress=False)


def test_rungs_may_be_given_as_an_iterator():
    assert make_plan(rungs=iter([1, 2])).rungs == (1, 2)


class Strider:
    def __init__(self, **spec):
        self.spec = spec

    def predict(self, query):
        return query.frames[:, -1:].repeat(query.horizon, axis=1)


def test_a_curve_of_one_step_or_of_no_scene_has_no_shape(tmp_path):
    (tmp_path / "short.toml").write_text('base = "smoke-v1"\nhorizon = 8')
    rung = wmladder.evaluate(Strider(stride=8), suite=tmp_path / "short.toml", rungs=2, size=48).rungs["2"]
    assert rung["curve"] == "too short" and "growth" not in rung["metrics"]
    assert rung["metrics"]["late_error"]["value"] == rung["metrics"]["error"]["value"] > 0
    blind = wmladder.evaluate(
        Strider(uses_actions=False), tmp_path / "run", suite="smoke-v1", scenarios="pushing", size=48
    )
    assert blind.verdicts == {2: "not_applicable"}


def test_the_perceptual_score_is_zero_for_true_frames_and_grows_with_the_error(monkeypatch):
    def patches(images):  # it stands for DINOv2, whose first token is no patch
        tokens = torch.nn.functional.unfold(images, 14, stride=14).mT
        return SimpleNamespace(last_hidden_state=torch.cat([torch.rand_like(tokens[:, :1]), tokens], dim=1))

    for module in ("readout.perceptual.network", "run.evaluate.perceptual_network"):
        monkeypatch.setattr(f"wmladder.ladder.{module}", lambda: patches)
    rung = wmladder.evaluate("offset", suite="smoke-v1", rungs=2, size=64, perceptual=True, workers=1).rungs["2"]
    floor, model, still = (
        x["perceptual_distance"]["value"]
        for x in (rung["baselines"]["floor"], rung["metrics"], rung["baselines"]["repeat"])
    )
    assert floor == pytest.approx(0, abs=1e-6) and 0.001 < model < still
