"""Users' models: what they receive, and what is accepted back."""

import dataclasses

import numpy as np
import pytest

import wmladder
from wmladder import InputError, ModelError, ModelSpec
from wmladder.envs.core.kinds import shared_renderer
from wmladder.ladder.checks.model import check_model
from wmladder.scenarios.core.drawing import make_case
from wmladder.scenarios.core.ids import CaseId


class Model:
    def __init__(self, predict, **spec):
        self.predict, self.spec = predict, spec


def repeat(query):
    return query.frames[:, -1:].repeat(query.horizon, axis=1)


SMALL = {"suite": "smoke-v1", "size": 64, "workers": 1, "progress": False, "observer": False}


def run(predict, rungs="2", **spec):
    return wmladder.evaluate(Model(predict, **spec), rungs=rungs, **SMALL)


def queries(rungs="2", **spec):
    seen = []
    run(lambda query: seen.append(query) or repeat(query), rungs, **spec)
    return seen


def test_a_query_has_the_declared_size_context_and_batch():
    first, second = queries(size=(48, 80), context=3, max_batch=3)
    assert (first.frames.shape, first.frames.dtype) == ((3, 3, 48, 80, 3), np.uint8)
    assert (first.past_actions.shape, first.past_actions.dtype) == ((3, 2, 2), np.float32)
    assert (first.actions.shape, first.actions.dtype) == ((3, 40, 2), np.float32)
    assert (first.seeds.shape, first.seeds.dtype) == ((3,), np.int64)
    assert (first.horizon, first.dt, len(second.frames)) == (40, 0.1, 1)


def test_a_query_lines_frames_up_with_actions():
    (query,) = queries(context=4)
    branch = make_case(CaseId("pushing", 1)).first
    frames = shared_renderer(branch.scene, (64, 64)).frames(branch.clip[12:16])
    np.testing.assert_array_equal(query.frames[3], frames)
    np.testing.assert_array_equal(query.past_actions[3], branch.actions[12:15])
    np.testing.assert_array_equal(query.actions[3], branch.actions[15:])


def test_a_query_holds_only_what_was_declared_and_is_no_view_of_anything_larger():
    (query,) = queries()
    given = {field.name for field in dataclasses.fields(query) if getattr(query, field.name) is not None}
    assert given == set(vars(query)) & given == {"frames", "past_actions", "actions", "seeds", "horizon", "dt"}
    assert all(value.base is None for value in vars(query).values() if isinstance(value, np.ndarray))


def test_declared_inputs_describe_the_context():
    (query,) = queries(inputs=["camera", "objects", "positions", "proprio"], context=2)
    for row, objects in enumerate(query.objects):
        assert len(objects) == query.positions.shape[2]
        assert set(objects[0]) == {"name", "shape", "size", "color"}
        assert np.isnan(query.positions[row, -1, :, 0]).tolist() == [item is None for item in objects]
        np.testing.assert_array_equal(query.proprio[row, :, :2], query.positions[row, :, 0, :2])
        column, line, scale = query.camera[row] @ [*query.positions[row, -1, 0], 1]
        red, _, blue = query.frames[row, -1, int(line / scale), int(column / scale)]
        assert blue > 2 * int(red)  # the pusher


def test_editing_the_query_or_reusing_the_output_changes_no_score():
    buffer = np.empty((1, 40, 64, 64, 3), np.uint8)

    def vandal(query):
        buffer[:] = repeat(query)
        for array in (query.frames, query.actions, query.past_actions, query.seeds, query.positions):
            array[:] = 0
        return buffer

    assert run(vandal, max_batch=1, inputs=["positions"]).rungs == run(repeat).rungs


@pytest.mark.parametrize(
    "form",
    [
        lambda frames: frames / 255,
        lambda frames: (frames / 255).astype(np.float16),
        lambda frames: {"frames": frames, "latents": np.zeros(3)},
        np.asfortranarray,
        list,
    ],
)
def test_other_forms_of_the_same_frames_score_the_same(form):
    assert run(lambda query: form(repeat(query))).rungs == run(repeat).rungs


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda x: np.moveaxis(x, -1, 2), r"\[4, 40, 64, 64, 3\]; got \[4, 40, 3, 64, 64\]. Channels go last"),
        (lambda x: x.swapaxes(0, 1), "batch axis goes before"),
        (lambda x: x[0], "Keep both"),
        (lambda x: x[:1], "one row for each"),
        (lambda x: x[:, :12], "query.horizon"),
        (lambda x: np.concatenate([x[:, :16], x], axis=1), "future only"),
        (lambda x: x[:, :, ::2, ::2], r"'size': \(32, 32\)"),
        (lambda x: x[..., :1], "three colour channels"),
        (lambda x: x.astype(np.int64), "got int64"),
        (lambda x: x.astype(np.float32), "Divide by 255"),
        (lambda x: x / 127.5 - 1, r"\[-1, 1\]"),
        (lambda x: x * np.nan, "NaN"),
        (lambda x: None, "returned None"),
        (lambda x: "frames", "numeric array"),
        (lambda x: (x, 1), "one numeric array"),
        (lambda x: {"frame": x}, "Did you mean 'frames'"),
        (lambda x: {"latents": x}, "only latents"),
        (lambda x: {"positions": np.zeros((4, 40, 2))}, r"\[B, K, O, 3\]"),
    ],
)
def test_bad_output_says_what_was_expected_and_what_came(spoil, message):
    with pytest.raises(InputError, match=message):
        run(lambda query: spoil(repeat(query)))


def hold_positions(query):
    return query.positions[:, -1:].repeat(query.horizon, axis=1)


@pytest.mark.parametrize(("factor", "message"), [(np.nan, "NaN"), (500, "not pixels")])
def test_bad_positions_are_refused(factor, message):
    with pytest.raises(InputError, match=message):
        run(lambda query: {"positions": factor * hold_positions(query)}, inputs=["positions"])


def test_tracks_are_scored_apart_and_pixels_decide():
    both = run(lambda query: {"frames": 0 * repeat(query), "positions": hold_positions(query)}, inputs=["positions"])
    rung = both.rungs["2"]
    assert rung["track"] == "pixels"
    assert (rung["metrics"]["unreadable"]["value"], rung["metrics"]["error"]["value"]) == (1, 0.5)
    assert rung["tracks"]["positions"]["metrics"]["skill"]["value"] == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"contex": 3}, "Did you mean 'context'"),
        ({"context": 17}, "from 1 to 16"),
        ({"size": (64, 64, 3)}, "height, width"),
        ({"size": (64.5, 64)}, "whole number"),
        ({"max_batch": 0}, "max_batch"),
        ({"stochastic": "no"}, "True or False"),
        ({"inputs": ["mass"]}, "Choose from: camera"),
    ],
)
def test_a_bad_spec_is_refused(spec, message):
    with pytest.raises(InputError, match=message):
        ModelSpec.of(Model(repeat, **spec))


def test_what_a_model_raises_is_kept_as_the_cause():
    with pytest.raises(ModelError) as caught:
        run(lambda query: 1 / 0)
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


def test_check_model_warns_of_bad_wiring():
    def warnings(predict, **spec):
        return {finding.topic for finding in check_model(Model(predict, size=64, **spec)) if not finding.ok}

    noise = np.random.default_rng(0)
    assert warnings(repeat, stochastic=False, uses_actions=False) == set()
    assert warnings(repeat) == {"seeds", "actions"}
    assert warnings(lambda query: repeat(query) ^ noise.integers(0, 2, (64, 64, 3), np.uint8)) == {"seeds"}
    assert "readout" in warnings(lambda query: repeat(query) // 50)


def test_a_model_that_passes_on_a_hidden_bodys_nan_is_found_by_the_check_and_placed_by_a_run():
    model = Model(lambda query: {"positions": query.positions[:, -1:].repeat(query.horizon, 1)}, inputs=["positions"])
    with pytest.raises(InputError, match="hidden objects too"):
        check_model(model)
    with pytest.raises(InputError, match=r"On rung 3, scenes? hidden-constant-long/0.*hidden objects too"):
        wmladder.evaluate(model, suite="smoke-v1", rungs=3, workers=1, progress=False)


def test_an_undeclared_input_gets_a_hint():
    with pytest.raises(ModelError, match="unless the spec's inputs name them"):
        run(lambda query: query.positions[:, -1])
