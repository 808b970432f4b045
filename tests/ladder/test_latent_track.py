"""The track in latent space, planning by a goal's latent, and what a model's encoder is given."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import wmladder
from wmladder import InputError
from wmladder.envs.core.resize import resize
from wmladder.ladder.core.exchange import LATENT, Latents
from wmladder.ladder.core.table import MODEL, Row, ScoreTable, as_columns
from wmladder.ladder.models.interface import ModelSpec
from wmladder.ladder.models.latents import LatentReader
from wmladder.ladder.models.queries import make_probe_clips
from wmladder.ladder.run.choosing import make_plan
from wmladder.ladder.run.preparing import prepare
from wmladder.ladder.rungs import latent
from wmladder.ladder.rungs.catalog import RUNGS
from wmladder.ladder.rungs.rung import Setting
from wmladder.ladder.rungs.verdict import decide
from wmladder.scenarios.core.ids import CaseId

SMALL = {"suite": "smoke", "scenes": 1, "size": 64, "workers": 1, "progress": False, "observer": False}
SETTING = Setting(samples=1, paired_samples=1, context=16, uses_actions=True)

# A latent with an axis for each place at which the pusher or a ball can be, and one for the scenery.
PUSHER_BEFORE, PUSHER_LEFT, PUSHER_RIGHT, BALL_BEFORE, BALL_AFTER, BALL_ASTRAY, SCENERY = np.eye(7)


def branch(predicted, true, without_ball):
    return Latents(
        predicted=np.tile(predicted + 9 * SCENERY, (2, 1)),
        true=np.tile(true + 9 * SCENERY, (2, 1)),
        last=PUSHER_BEFORE + BALL_BEFORE + 9 * SCENERY,
        without={("objects", 0): without_ball + 9 * SCENERY},
        spread=4.0,
        novelty=1.0,
        true_novelty=1.0,
    )


def pair(hit, missed):
    """The pusher goes left and hits the ball, or goes right and leaves it."""
    return {
        "base": branch(hit, PUSHER_LEFT + BALL_AFTER, PUSHER_LEFT),
        "changed": branch(missed, PUSHER_RIGHT + BALL_BEFORE, PUSHER_RIGHT),
    }


def table(measures, scenes=32):
    values = as_columns(LATENT, MODEL, measures)
    return ScoreTable([Row(CaseId("push", index), "push", values, (), "") for index in range(scenes)], LATENT)


def verdict(number, measures):
    scores = table(measures)
    conditions = list(latent.LATENT_RUNGS[number].conditions(scores, SETTING))
    return decide(latent.Judgement(conditions, "Passed.", [latent._collapsed(scores)]), 32)


EXACT = pair(PUSHER_LEFT + BALL_AFTER, PUSHER_RIGHT + BALL_BEFORE)
FLAWED = {
    "still": pair(PUSHER_BEFORE + BALL_BEFORE, PUSHER_BEFORE + BALL_BEFORE),
    "erases": pair(0 * SCENERY, 0 * SCENERY),
    "moves only the pusher": pair(PUSHER_LEFT + BALL_BEFORE, PUSHER_RIGHT + BALL_BEFORE),
    "sends the ball astray": pair(PUSHER_LEFT + BALL_ASTRAY, PUSHER_RIGHT + BALL_BEFORE),
}


@pytest.mark.parametrize(
    ("branches", "skill", "gain", "nearer_own", "placed"),
    [
        (EXACT, 1, 1, 1, 1),
        (FLAWED["still"], 0, 0, 0, 0.5),
        (FLAWED["erases"], 1 - 2 * 2**0.5 / (2 + 2**0.5), 0, 0, 0),
        (FLAWED["moves only the pusher"], 1 - 2**0.5 / (2 + 2**0.5), 0.5, 0, 0.5),
    ],
)
def test_figures_have_their_closed_forms(branches, skill, gain, nearer_own, placed):
    found = latent.figures(table(latent.measure(branches)))
    wanted = {"skill": skill, "gain": gain, "nearer_own": nearer_own, "placed": placed}
    assert {name: found[name].value for name in wanted} == pytest.approx(wanted)


@pytest.mark.parametrize("number", [2, 3, 4, 5])
def test_only_an_exact_prediction_passes(number):
    assert verdict(number, latent.measure(EXACT)).verdict == "pass"
    for name, branches in FLAWED.items():
        assert verdict(number, latent.measure(branches)).verdict != "pass", name


def test_figures_do_not_depend_on_the_latents_scale_or_axes():
    turn = 1e-4 * np.linalg.qr(np.random.default_rng(0).normal(size=(7, 7)))[0]
    branches = pair(PUSHER_LEFT + 0.7 * BALL_AFTER, 0.9 * PUSHER_RIGHT + 0.2 * BALL_BEFORE)
    turned = {}
    for name, own in branches.items():
        arrays = {field: getattr(own, field) @ turn for field in ("predicted", "true", "last")}
        without = {key: rival @ turn for key, rival in own.without.items()}
        turned[name] = replace(own, **arrays, without=without, spread=1e-4 * own.spread)
    assert latent.measure(turned) == pytest.approx(latent.measure(branches))


def test_an_encoder_that_holds_only_the_scenery_is_flagged_though_it_is_predicted_exactly():
    collapsed = {name: replace(own, spread=1e4) for name, own in EXACT.items()}
    decision = verdict(2, latent.measure(collapsed))
    assert decision.verdict == "fail" and [flag.name for flag in decision.flags] == ["collapsed"]


def test_repeating_two_contexts_that_differ_earns_no_gain():
    lasts = {"base": BALL_BEFORE, "changed": BALL_ASTRAY}
    trues = {"base": BALL_BEFORE + PUSHER_LEFT, "changed": BALL_ASTRAY + PUSHER_RIGHT}
    branches = {name: Latents(lasts[name][None], trues[name][None], lasts[name], {}, 1.0, 1.0, 1.0) for name in lasts}
    assert latent.measure(branches)["latent_along"] == pytest.approx(0)


def test_the_latent_track_never_decides_a_verdict_or_changes_another_track():
    assert latent.on_track(RUNGS[2], "probe") is RUNGS[2] and latent.on_track(RUNGS[7], LATENT) is RUNGS[7]


def test_an_exact_model_scores_exactly_and_plans_in_both_ways():
    plan = make_plan("smoke", rungs="2,3,4")
    scenarios = [next(each.scenario for each in plan.strata if each.rung == number) for number in (2, 3, 4)]
    results = wmladder.evaluate("latent-oracle", scenarios=[*scenarios, "reach-v2"], **SMALL)
    for number in "234":
        rung = results.rungs[number]
        figures = next(iter(rung["tracks"]["latent"]["strata"].values()))["metrics"]
        assert rung["track"] == "probe" and figures["skill"]["value"] == pytest.approx(1)
    assert results.rungs["2"]["metrics"]["latent_shift"]["value"] == pytest.approx(1, abs=1e-3)
    assert results.flat()["rung2/latent/skill"] == pytest.approx(1)
    through_probe, by_goal = (
        each["strata"]["reach"]["metrics"] for each in (results.rungs["7"], results.rungs["7"]["tracks"]["latent"])
    )
    assert through_probe["spearman"]["value"] > 0.9
    assert "cost" in by_goal and "false_success" not in by_goal and "false_success" in through_probe


class Chained:
    """It predicts one step a call from the latents that it is given, and adds one to each."""

    spec = {"context": 3, "stride": 2, "block": 1, "stochastic": False, "inputs": ["latents"]}

    def __init__(self):
        self.calls = []

    def encode(self, frames, actions):
        assert frames.shape[1] == 3 and actions.shape == (len(frames), 2, 4)
        self.calls.append(("encode", frames))
        return resize(frames, (2, 2)).reshape(len(frames), 3, -1)

    def predict(self, query):
        self.calls.append(("predict", query.latents))
        return {"latents": query.latents[:, -1:] + 1}


def test_latents_are_chained_and_the_true_future_is_encoded_only_after_the_last_prediction():
    model = Chained()
    wmladder.evaluate(model, scenarios="pushing", **SMALL)
    kinds = [kind for kind, _ in model.calls]
    first = kinds.index("predict")
    assert kinds[first:] == ["predict"] * 20 + ["encode"]
    context = resize(model.calls[first - 1][1], (2, 2)).reshape(1, 3, -1)
    np.testing.assert_array_equal(model.calls[first][1], context)
    np.testing.assert_array_equal(model.calls[first + 19][1][0], context[0, -1] + np.array([[17.0], [18], [19]]))


@cache
def probe_clips():
    return [make_probe_clips(make_plan().family, 64, 0, ModelSpec(context=4), index) for index in range(4)]


def test_an_encoder_with_a_memory_gets_each_true_frame_at_the_end_of_its_own_window():
    def encode(frames, actions):
        pictures = resize(frames, (2, 2)).reshape(*frames.shape[:2], -1).cumsum(axis=1)
        return np.concatenate([pictures, np.pad(actions, ((0, 0), (1, 0), (0, 0)))], axis=-1, dtype=np.float32)

    reader = LatentReader(encode, 4, probe_clips, 4)
    plan = replace(make_plan(size=64), latents=True)
    (question,) = prepare(plan, ModelSpec(context=4), CaseId("pushing", 0)).questions
    frames = question.filmed.renderer(question.branch.scene).frames(question.branch.clip)
    actions = question.branch.actions
    exact = np.stack(
        [encode(frames[None, end - 4 : end], actions[None, end - 4 : end - 1])[0, -1] for end in range(17, 57)]
    )
    compared = reader.compare(question, exact, exact[:1])
    np.testing.assert_array_equal(compared.predicted, compared.true)


class Faulty:
    spec = {"context": 2, "stochastic": False}

    def __init__(self, encode):
        self.encode = lambda frames, _actions: encode(frames)

    def predict(self, query):
        return {"latents": self.encode(query.frames, None)[:, -1:].repeat(query.horizon, axis=1)}


@pytest.mark.parametrize(
    ("encode", "cause"),
    [
        (lambda frames: np.full((*frames.shape[:2], 4), np.nan), "latents from encode hold NaN"),
        (lambda frames: np.ones((*frames.shape[:2], 4)), "same latent for every frame of every scene"),
        (
            lambda frames: np.ones((*frames.shape[:2], 1 + int(frames.sum()) % 97)),
            r"encode must return latents \[8, 2, \d+\]",
        ),
    ],
)
def test_bad_latents_get_the_cause(encode, cause):
    with pytest.raises(InputError, match=cause):
        wmladder.evaluate(Faulty(encode), scenarios="pushing", **SMALL)


def test_latents_as_an_input_need_an_encoder():
    class Blind(Chained):
        encode = None

    with pytest.raises(InputError, match="has no encode"):
        wmladder.evaluate(Blind(), scenarios="pushing", **SMALL)


@pytest.mark.long
def test_planted_latent_models_get_their_verdicts(tmp_path):
    names = ["latent-oracle", "latent-observer", "latent-action-blind", "latent-collapsed"]
    runs = wmladder.sweep(names, tmp_path, rungs="2-4", size=64, observer=False, progress=False)
    exact, observer, blind, collapsed = ([run.rungs[n]["tracks"]["latent"]["verdict"] for n in "234"] for run in runs)
    assert exact == observer == ["pass"] * 3
    assert blind[0] == blind[2] == "fail"
    assert collapsed == ["fail"] * 3
