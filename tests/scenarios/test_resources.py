"""Jobs that cannot fit are refused at their start, with an estimate that is near the truth."""

import re

import pytest

import wmladder
from wmladder import InputError
from wmladder.scenarios.runtime import resources


def estimate(monkeypatch, work):
    with monkeypatch.context() as patch, pytest.raises(InputError, match=r"0\.0 MB is free there") as refusal:
        patch.setattr(resources, "free_space", lambda folder: 0 if "out" in folder.name else 1e15)
        work()
    return 1e6 * float(re.search(r"about ([\d.]+) MB", str(refusal.value))[1])


@pytest.mark.parametrize(
    ("what", "options", "copies"), [("train", {"episodes": 12}, 2), ("smoke-v1", {"rungs": "2,4"}, 1)]
)
def test_a_datasets_size_is_estimated_and_nothing_is_left(tmp_path, monkeypatch, what, options, copies):
    def work():
        return wmladder.generate(what, tmp_path / "out", workers=1, progress=False, **options)

    guess = estimate(monkeypatch, work)
    assert not list(tmp_path.iterdir())
    assert guess == pytest.approx(copies * resources.bytes_in(work()), rel=0.25)


def test_the_size_of_saved_predictions_is_estimated(tmp_path, monkeypatch):
    def work():
        wmladder.evaluate(
            "oracle", suite="smoke-v1", rungs=4, size=64, save_predictions=tmp_path / "out", progress=False
        )

    guess = estimate(monkeypatch, work)
    work()
    assert guess == pytest.approx(resources.bytes_in(tmp_path / "out"), rel=0.02)


def test_jobs_within_the_limits_that_no_machine_holds_are_refused(tmp_path):
    class Huge:
        spec = {"size": 2048}

        def predict(self, query):
            pytest.fail("It must not start.")

    (tmp_path / "many.toml").write_text("samples = 256")
    with pytest.raises(InputError, match="TB of memory"):
        wmladder.evaluate(Huge(), suite=tmp_path / "many.toml", rungs=6, workers=256)
    with pytest.raises(InputError, match="TB in"):
        wmladder.generate("train", tmp_path / "data", episodes=100_000_000, size=256, workers=1)
