"""What a release has stored opens in every later one. Never regenerate the samples in formats/."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import wmladder
from wmladder.ladder.models.builtin import BuiltinModel
from wmladder.ladder.report.page import write_report
from wmladder.ladder.results.public import read_results
from wmladder.ladder.sweep.page import write_reports
from wmladder.scenarios.store.manifest import check_dataset

SAMPLES = Path(__file__).parent / "formats"


def test_training_set_1():
    assert check_dataset(SAMPLES / "training-1")["format"] == 1
    episode = wmladder.load(SAMPLES / "training-1")[0]
    assert episode.pixels.shape == (len(episode.actions) + 1, 32, 32, 3) and episode.pixels.std() > 20
    assert episode.masks.max() == episode.positions.shape[1] and np.isfinite(episode.positions).all()
    assert len(wmladder.load(SAMPLES / "training-1", "validation")) == 1


def test_suite_1_with_predictions_1_gives_results_1(tmp_path):
    check_dataset(SAMPLES / "suite-1")
    wmladder.evaluate(SAMPLES / "predictions-1", tmp_path, suite=SAMPLES / "suite-1", rungs=1, progress=False)
    models = wmladder.compare({"then": SAMPLES / "results-1", "now": SAMPLES / "results-1"})["rungs"]["1"]["models"]
    now = wmladder.evaluate("oracle", suite=SAMPLES / "suite-1", progress=False)
    assert set(now.verdicts) == {1, 5, 7} and now.rungs["5"]["strata"]["container"]["metrics"]["gain"]["value"] > 0.9
    stored = models["then"]["runs"][0]["metrics"]["error"]["value"]
    again = wmladder.compare({"a": tmp_path, "b": tmp_path})["rungs"]["1"]["models"]["a"]["runs"][0]
    assert again["metrics"]["error"]["value"] == pytest.approx(stored, abs=0.002)


def test_results_1_give_a_report(tmp_path):
    assert "One step" in write_report(shutil.copytree(SAMPLES / "results-1", tmp_path / "run")).read_text()


def test_sweep_1_gives_its_page_and_reports(tmp_path):
    page = write_reports(shutil.copytree(SAMPLES / "sweep-1", tmp_path / "sweep")).read_text()
    assert "persistence" in page and "2/report.html" in page
    table = (tmp_path / "sweep/sweep.csv").read_text()
    assert all(f"2,persistence,1,pixels,inconclusive,{figure}," in table for figure in ("skill", "readable_skill"))


def test_checkpoint_1():
    """Its weights are all zero, which keeps it small, so it predicts nothing of use."""
    results = wmladder.evaluate(SAMPLES / "checkpoint-1.npz", suite=SAMPLES / "suite-1", rungs=1, progress=False)
    assert results.rungs["1"]["metrics"]["skill"]["value"] < 0


def test_format_1_of_an_outside_task(tmp_path):
    episode = wmladder.load(SAMPLES / "training-1-outside")[0]
    np.testing.assert_array_equal(episode.rewards, np.abs(episode.qpos[1:, 1]) <= 0.2)
    model, stored = BuiltinModel("offset", track="positions"), SAMPLES / "results-1-outside"
    now = wmladder.evaluate(model, suite=SAMPLES / "suite-1-outside", progress=False)
    assert now.flat()["rung1/error"] == pytest.approx(read_results(stored).flat()["rung1/error"])
    assert "InvertedPendulum" in write_report(shutil.copytree(stored, tmp_path / "run")).read_text()


def test_format_1_of_a_users_own_task():
    episode = wmladder.load(SAMPLES / "training-1-own-task")[0]
    np.testing.assert_allclose(episode.rewards, episode.positions[1:, 1, 0], atol=1e-6)  # the toy pays the puck's x
    model = BuiltinModel("oracle", track="positions")
    assert wmladder.evaluate(model, suite=SAMPLES / "suite-1-own-task", progress=False).flat()["rung1/error"] == 0


@pytest.mark.dm_control
def test_format_1_of_an_experts_scenes_and_a_goal_image():
    model = BuiltinModel("oracle", track="positions")
    results = wmladder.evaluate(model, suite=SAMPLES / "suite-1-expert", progress=False)
    assert set(results.verdicts) == {1, 7}
    assert results.flat()["rung1/error"] == 0
    assert results.conditions["actions"] == "expert"
