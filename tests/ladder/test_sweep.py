"""Many models on the same scenes."""

import csv
import json
import sys
import weakref

import pytest

import wmladder
from wmladder import InputError
from wmladder.ladder.run import preparing, scoring
from wmladder.ladder.sweep import page

SMALL = {"suite": "smoke", "scenes": 2, "size": 32, "workers": 1, "progress": False, "observer": False}
ONE = {**SMALL, "scenarios": "one-step"}
ADAPTER = """
import pathlib

class Shifted:
    spec = {"context": 2, "stochastic": False}

    def __init__(self, checkpoint):
        self.shift = float(pathlib.Path(checkpoint).read_text())

    def predict(self, query):
        return query.frames[:, -1:, :, [(x + int(self.shift)) % 32 for x in range(32)]].repeat(query.horizon, axis=1)
"""


class Still:
    def __init__(self, shift=0.0, fail_at=None, error=RuntimeError, **spec):
        self.spec = {"context": 2, "stochastic": False, "max_batch": 1, **spec}
        self.shift = shift
        self.fail_at = fail_at
        self.error = error
        self.calls = 0

    def predict(self, query):
        self.calls += 1
        if self.calls == self.fail_at:
            raise self.error("<b>out of memory</b>")
        columns = [(x + int(self.shift)) % 32 for x in range(32)]
        return query.frames[:, -1:, :, columns].repeat(query.horizon, axis=1)


@pytest.fixture
def no_plots(monkeypatch):
    monkeypatch.setattr(page, "_write_plots", lambda *_: {})


def figures(results):
    return {number: {**rung, "examples": None} for number, rung in results.rungs.items()}


def counting(monkeypatch, module, name):
    calls = []
    original = getattr(module, name)
    monkeypatch.setattr(module, name, lambda *given: calls.append(given) or original(*given))
    return calls


def test_a_sweep_gives_the_figures_of_separate_runs_and_does_the_shared_work_once(tmp_path, monkeypatch, no_plots):
    options = {**SMALL, "scenes": 1, "scenarios": ["one-step", "friction", "fork-v2", "reach-v2"]}
    models = [Still(), Still(1.0), Still(2.0, context=3)]
    alone = [wmladder.evaluate(model, **options) for model in models[1:]]
    made = counting(monkeypatch, preparing, "make_case")
    baselines = counting(monkeypatch, scoring, "_measure_baselines")
    swept = wmladder.sweep(models, tmp_path, **options)
    assert [figures(run) for run in swept[1:]] == [figures(run) for run in alone]
    assert [run.conditions for run in swept[1:]] == [run.conditions for run in alone]
    assert len(made) == 2 * 4  # for the sweep's settings, and for the shelf
    assert len(baselines) == 2 * 3  # for each context
    assert not (tmp_path / "shared").exists()


def test_a_model_that_crashes_does_not_stop_the_rest_and_is_tried_again(tmp_path, capsys, no_plots):
    first, last = Still(), Still(1.0)
    runs = wmladder.sweep([first, Still(fail_at=2), last], tmp_path, names=["=a", "b", "c"], **ONE)
    assert [run is None for run in runs] == [False, True, False]
    assert "out of memory" in capsys.readouterr().err
    assert "&lt;b&gt;out of memory" in (tmp_path / "sweep.html").read_text()
    with (tmp_path / "sweep.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert {row["model"] for row in rows} == {"'=a", "c"}
    assert float(rows[0]["value"]) == runs[0].rungs["1"]["metrics"]["error"]["value"]

    for entry in (tmp_path / "shared").iterdir():
        entry.write_bytes(entry.read_bytes()[:-40])
    calls = (first.calls, last.calls)
    again = wmladder.sweep([first, Still(), last, Still(2.0)], tmp_path, **ONE)
    assert (first.calls, last.calls) == calls and None not in again
    assert figures(again[1]) == figures(runs[0])


@pytest.mark.long
def test_an_interrupted_sweep_resumes_with_the_model_that_was_running_last(tmp_path, capsys, no_plots):
    with pytest.raises(KeyboardInterrupt):
        wmladder.sweep([Still(), Still(1.0, 2, KeyboardInterrupt), Still(2.0)], tmp_path, **ONE)
    assert len(list((tmp_path / "2" / "unfinished").glob("*.npz"))) == 1
    runs = wmladder.sweep([Still(), Still(1.0), Still(2.0)], tmp_path, **{**ONE, "progress": True})
    assert [line[:7] for line in capsys.readouterr().err.splitlines() if line.startswith("Model")] == [
        "Model 3",
        "Model 2",
    ]
    assert figures(runs[1]) == figures(wmladder.evaluate(Still(1.0), **ONE))


def test_one_model_is_in_memory_at_a_time(tmp_path, no_plots):
    alive = weakref.WeakSet()

    def build():
        assert not alive
        model = Still()
        model.cycle = model
        alive.add(model)
        return model

    assert None not in wmladder.sweep([build] * 3, tmp_path, **ONE)


@pytest.mark.parametrize(
    ("models", "cause"),
    [
        ([Still(), Still(stride=2)], "Models 1 and 2 of the sweep need different scenes. Their stride is 1 and 2"),
        ([Still(), Still(), Still(action_set=[(0, 0), (1, 0)])], "Models 1 and 3 .* simulated with each one's actions"),
        (["oracle", "no-gravity"], "Model 2 of the sweep: no-gravity is made for the workbench"),
        (["oracle", "orcale"], "Model 2 of the sweep: .*orcale"),
        ("oracle", "takes a list"),
        ([], "from 1 to 1,000"),
    ],
)
def test_bad_input_is_refused_before_any_model_runs(tmp_path, models, cause):
    with pytest.raises(InputError, match=cause):
        wmladder.sweep(models, tmp_path / "sweep", **ONE)
    assert not (tmp_path / "sweep").exists()


@pytest.mark.long
def test_a_folder_is_not_reused_for_other_scenes_or_models(tmp_path, no_plots):
    wmladder.sweep([Still(), Still(1.0)], tmp_path, **ONE)
    (tmp_path / "3").mkdir()
    (tmp_path / "3" / "notes.txt").write_text("mine")
    refusals = [
        ([Still(), Still(1.0)], {"seed": 1}, "other settings: seed"),
        ([Still(), Still(2.0)], {}, "Model 2 is not the one"),
        ([Still()], {}, "a sweep of 2 models"),
        ([Still(), Still(1.0), Still()], {}, "no part of this sweep"),
    ]
    for models, options, cause in refusals:
        with pytest.raises(InputError, match=cause):
            wmladder.sweep(models, tmp_path, **ONE, **options)
    runs = wmladder.sweep([Still(), Still(2.0), Still()], tmp_path, overwrite=True, **ONE)
    assert figures(runs[1]) != figures(runs[0]) and (tmp_path / "3" / "notes.txt").read_text() == "mine"


def test_the_command_sweeps_checkpoints_and_report_completes_each_run(tmp_path, cli):
    (tmp_path / "adapter.py").write_text(ADAPTER)
    for name, text in {"a@1.pt": "0", "b: 2.pt": "1", "cut.pt": ""}.items():
        (tmp_path / name).write_text(text)
    options = ["--suite", "smoke", "--scenario", "one-step", "--size", 32, "--no-observer", "--out", "sweep"]
    done = cli("sweep", "a@1.pt", "cut.pt", "b: 2.pt", "--adapter", "adapter.py:Shifted", *options)
    assert done.returncode == 1 and "1 of the 3 models failed" in done.stderr
    assert "inconclusive: 1" in done.stdout and "could not convert" in done.stdout
    assert (
        json.loads((tmp_path / "sweep/3/results.json").read_text())["conditions"]["model"]["name"] == "Shifted@b: 2.pt"
    )
    assert not (tmp_path / "sweep/3/report.html").exists()
    page.write_reports(tmp_path / "sweep")
    assert (tmp_path / "sweep/3/report.html").exists()
    assert 'href="3/report.html"' in (tmp_path / "sweep/sweep.html").read_text()


@pytest.mark.parametrize("python", [None, sys.executable])
def test_a_checkpoint_that_cannot_be_given_gets_the_cause(tmp_path, python):
    (tmp_path / "adapter.py").write_text(ADAPTER + "\ndef plain(): pass\n")
    with pytest.raises(InputError, match=r"There is no checkpoint gone\.pt"):
        wmladder.evaluate(f"{tmp_path}/adapter.py:Shifted@gone.pt", python=python, **ONE)
    with pytest.raises(InputError, match="plain cannot be called with a checkpoint's path"):
        wmladder.evaluate(f"{tmp_path}/adapter.py:plain@{tmp_path}", python=python, **ONE)
