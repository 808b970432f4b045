"""Stored clips hold what each rung is about, and their animations are of bounded size."""

import io

import numpy as np
import pytest
from PIL import Image

import wmladder
from wmladder.ladder.models.builtin import BuiltinModel
from wmladder.ladder.report import page
from wmladder.ladder.report.clips import animation
from wmladder.ladder.report.clips.clip import first_plan, other_branch
from wmladder.ladder.report.clips.layout import explain, grid

RUN = {"suite": "smoke-v1", "scenes": 1, "size": 32, "observer": False, "workers": 1, "progress": False}


@pytest.fixture
def clips_of(tmp_path, monkeypatch):
    """Score some scenarios without drawing a report, and return each rung's worst clip."""
    monkeypatch.setattr(page, "write_report_files", lambda _: None)

    def score(model, *scenarios, folder="run"):
        results = wmladder.evaluate(model, tmp_path / folder, scenarios=scenarios, **RUN)
        return [dict(np.load(tmp_path / folder / f"clips/rung{number}-worst.npz")) for number in results.verdicts]

    return score


def labels(clip):
    assert len(animation.pictures(clip)) == len(clip["context"]) + len(clip["truth"])
    return [panel.label for row in grid(clip) for panel in row]


class Drift:
    """Moves the bodies by its actions, or brightens the frame. It fails on the query that `fails_at` counts down to."""

    fails_at = -1

    def __init__(self, output):
        self.output = output
        self.spec = {"stride": 2, "stochastic": False, "inputs": ["positions"]}

    def predict(self, query):
        Drift.fails_at -= 1
        if Drift.fails_at == 0:
            raise RuntimeError("out of memory")
        effort = np.abs(query.actions).mean(axis=-1)[..., None, None]
        if self.output == "positions":
            return {"positions": query.positions[:, -1:] + 0.1 * effort}
        return (query.frames[:, -1:] / 2 + 100 * effort[..., None]).astype(np.uint8)


class OnlyCosts:
    def predict(self, query):
        raise AssertionError("A model with a cost method is not asked to predict on rung 7.")

    def cost(self, query):
        return np.abs(query.actions).sum(axis=(1, 2))


def test_an_exact_model_matches_the_truth_in_every_part_of_a_clip(clips_of):
    hiding, pair, plan = clips_of(
        BuiltinModel("oracle", track="positions"), "hidden-constant-long", "container", "strike"
    )
    lead_in = len(hiding["context"])
    np.testing.assert_allclose(
        hiding["subject_path"][lead_in:], hiding["true_tracks"][0, :, hiding["subject"]], atol=1e-6
    )
    assert hiding["subject_hidden"].any() and not hiding["subject_hidden"][-1]

    assert not np.allclose(pair["true_tracks"], pair["other_true_tracks"], atol=0.02)
    for part in (pair, other_branch(pair), first_plan(plan)):
        np.testing.assert_allclose(part["predicted_tracks"][0], part["true_tracks"][0], atol=1e-4)
    np.testing.assert_allclose(plan["goal_outline"].mean(axis=0), plan["goal_point"], atol=0.005)
    assert {"truth, A", "truth, B", "model, A", "model, B"} <= set(labels(pair))
    assert labels(plan)[:2] == ["plan, as imagined", "plan, as it really goes"]


def test_a_model_that_gives_only_costs_imagines_nothing(clips_of):
    (clip,) = clips_of(OnlyCosts(), "strike")
    assert "plan, as imagined" not in labels(clip)
    assert "only a cost" in explain(clip, 7)


@pytest.mark.parametrize(
    ("output", "scenarios", "stored"),
    [("frames", ("branch-idle", "container"), "other_predicted"), ("positions", ("strike",), "plan_predicted_tracks")],
)
def test_a_resumed_run_stores_the_same_clips(output, scenarios, stored, clips_of, monkeypatch):
    monkeypatch.setattr(Drift, "fails_at", -1)
    whole = clips_of(Drift(output), *scenarios, folder="whole")
    Drift.fails_at = -1 - Drift.fails_at  # the last query
    with pytest.raises(wmladder.ModelError):
        clips_of(Drift(output), *scenarios)
    np.testing.assert_equal(clips_of(Drift(output), *scenarios), whole)
    assert stored in whole[0]


def test_a_plan_holds_each_step_of_a_model_until_its_next():
    frames = np.arange(5, dtype=np.uint8).reshape(5, 1, 1, 1)
    clip = {"context": frames[:1], "plan_truth": frames, "plan_steps": np.array([1, 3]), "plan_predicted": frames[3:]}
    plan = first_plan(clip | {"plan_predicted_tracks": np.array([[0.1, 0.2]])})
    assert plan["predicted"].ravel().tolist() == [0, 3, 3, 4, 4]
    np.testing.assert_array_equal(plan["predicted_tracks"], [[np.nan, 0.1, 0.1, 0.2, 0.2]])


def test_noise_and_wild_positions_give_an_animation_within_the_limit(monkeypatch):
    monkeypatch.setattr(animation, "MOST_BYTES", 60_000)
    frames = np.random.default_rng(0).integers(256, size=(8, 48, 64, 3), dtype=np.uint8)
    tracks = np.resize([0.5, np.nan, 1e30, 0.2, -np.inf, 0.4, 0.6], (2, 8, 1, 2))
    clip = {"context": frames[:2], "truth": frames, "predicted": frames[::-1], "colors": np.ones((1, 3))}
    clip |= {"true_tracks": tracks, "predicted_tracks": tracks, "dt": np.array(0.1), "subject": np.array(0)}
    encoded = animation.animation(clip)
    assert len(encoded) <= animation.MOST_BYTES
    assert Image.open(io.BytesIO(encoded)).n_frames > 1
