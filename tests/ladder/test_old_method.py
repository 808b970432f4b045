"""Runs of an older method are never compared or mixed with new ones, and the refusal says how to score them again."""

import json
import shlex
import shutil
from pathlib import Path

import pytest

import wmladder
from wmladder.ladder.run import conditions

SAMPLES = Path(__file__).parent.parent / "formats"
OWN_SCENARIO = '''
import wmladder

@wmladder.scenario("glide", rung=1)
def glide(rng):
    """A ball glides."""
    table = wmladder.Tabletop(rng)
    table.add("pusher", (-0.3, -0.3))
    table.add("ball", (-0.2, 0.1), velocity=(rng.uniform(0.1, 0.15), 0))
    return wmladder.rollout(table.scene())
'''


def command_in(message):
    """The words after `wmladder` in the last line of a message."""
    program, *words = shlex.split(message.strip().splitlines()[-1])
    assert program == "wmladder"
    return words


def test_the_released_sample_is_refused_before_the_run_and_can_be_scored_again(tmp_path, cli):
    shutil.copytree(SAMPLES / "results-1", tmp_path / "my $old run")
    shutil.copytree(SAMPLES / "suite-1", tmp_path / "suite-1")
    same = ("--suite", "suite-1", "--rungs", 1, "--out", "new", "--workers", 1)
    refused = cli("eval", "oracle", *same, "--no-worse-than", "my $old run")
    assert refused.returncode == 2
    assert "older method (version 1)" in refused.stderr
    assert not (tmp_path / "new").exists()

    assert cli(*command_in(refused.stderr), "--workers", 1).returncode == 0
    assert cli("eval", "oracle", *same, "--no-worse-than", "my $old run-method3").returncode == 0
    with pytest.raises(wmladder.InputError, match="older method"):
        wmladder.compare([tmp_path / "new", tmp_path / "my $old run"])


@pytest.mark.parametrize(
    "options",
    [
        pytest.param({"rungs": 1, "scenes": 1, "seed": 3, "name": "it's mine"}, marks=pytest.mark.long),
        pytest.param({"scenarios": "one-step/5"}, marks=pytest.mark.long),
        {"scenarios": ["my scenes.py:glide", "reach"], "scenes": 1, "episodes": 0, "planner": "mppi"},
    ],
)
def test_the_command_repeats_all_but_the_method(options, tmp_path, cli, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my scenes.py").write_text(OWN_SCENARIO)
    with monkeypatch.context() as patch:
        patch.setattr(conditions, "METHOD", 1)
        old = wmladder.evaluate("offset", "old", suite="smoke-v1", size=32, workers=1, **options).conditions
    refused = cli("eval", "oracle", "--suite", "smoke-v1", "--rungs", 1, "--out", "new", "--no-worse-than", "old")
    assert cli(*command_in(refused.stderr), "--workers", 1).returncode == 0
    new = json.loads(Path("old-method3/results.json").read_text())["conditions"]
    assert {key for key in old if old[key] != new[key]} == {"method", "fingerprint"}


def test_other_conditions_are_refused_before_the_run(tmp_path, cli):
    wmladder.evaluate("offset", tmp_path / "old", suite="smoke-v1", rungs=1, scenes=1, size=32, workers=1)
    refused = cli("eval", "oracle", "--suite", "smoke-v1", "--rungs", 1, "--out", "new", "--no-worse-than", "old")
    assert refused.returncode == 2
    assert "size 32 and 128" in refused.stderr
    assert not (tmp_path / "new").exists()


class FailsLater:
    spec = {"max_batch": 1, "stochastic": False}

    def __init__(self):
        self.calls = 0

    def predict(self, query):
        self.calls += 1
        if self.calls > 1:
            raise RuntimeError("out of memory")
        return query.frames[:, -1:]


def test_an_unfinished_run_of_the_old_method_is_not_resumed(tmp_path, monkeypatch):
    options = {"suite": "smoke-v1", "scenarios": "one-step", "size": 32, "workers": 1}
    with monkeypatch.context() as patch:
        patch.setattr(conditions, "METHOD", 1)
        with pytest.raises(wmladder.ModelError):
            wmladder.evaluate(FailsLater(), tmp_path, **options)
    with pytest.raises(wmladder.InputError, match="another method"):
        wmladder.evaluate(FailsLater(), tmp_path, **options)
