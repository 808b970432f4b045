"""What a verdict leaves untested is shown wherever the verdict is."""

import json
from pathlib import Path

import pytest

import wmladder
from wmladder.ladder.cli.tables import print_results
from wmladder.ladder.compare.gates import shortfalls
from wmladder.ladder.results.public import from_public, read_results
from wmladder.ladder.rungs.verdict import Condition, Judgement
from wmladder.ladder.stats.intervals import Estimate

SHOWN = "pass (mass, friction untested)"
OPTIONS = {"suite": "quick-v1", "scenarios": "one-step", "size": 32, "workers": 1, "observer": False, "progress": False}


class Still:
    spec = {"inputs": ["positions"], "stochastic": False}

    def predict(self, query):
        return {"positions": query.positions[:, -1:]}


@pytest.fixture
def run(tmp_path, change_rung_1):
    """Make a run whose rung 1 has a given outcome."""

    def make(name, untested=(), passes=True, untestable=""):
        condition = Condition("skill", Estimate(0.5, 0.4, 0.6, 32), above=0 if passes else 1)
        judgement = Judgement([condition], "It is right.", untestable=untestable, untested=untested)
        change_rung_1(judge=lambda *_: judgement)
        return wmladder.evaluate(Still(), tmp_path / name, name=name, **OPTIONS)

    return make


def test_every_view_of_a_run_shows_it_and_the_stored_verdict_stays_plain(run, tmp_path, capsys):
    results = run("short", ["mass", "friction"])
    stored = json.loads((tmp_path / "short/results.json").read_text())["rungs"]["1"]
    assert (stored["verdict"], stored["untested"]) == ("pass", ["mass", "friction"])
    assert results.verdicts == {1: "pass"}
    assert results.flat()["rung1/untested"] == 2

    print_results(from_public(results))
    files = [(tmp_path / "short" / name).read_text() for name in ("summary.md", "summary.tex")]
    for text in (capsys.readouterr().out, repr(results), results._repr_html_(), *files):
        assert SHOWN in text
    assert (tmp_path / "short/report.html").read_text().count(SHOWN) == 2  # the overview and the rung's heading


def test_a_comparison_shows_it_and_the_gate_allows_no_retreat(run, tmp_path):
    run("full")
    run("short", ["mass", "friction"])
    full = tmp_path / "full"
    short = tmp_path / "short"
    models = wmladder.compare([full, short], tmp_path / "both")["rungs"]["1"]["models"]
    assert models["short"]["runs"][0]["untested"] == ["mass", "friction"]
    for name in ("comparison.md", "comparison.tex"):
        assert SHOWN in (tmp_path / "both" / name).read_text()
    assert f'<span class="verdict pass">{SHOWN}</span>' in (tmp_path / "both/comparison.html").read_text()

    (message,) = shortfalls(short, require_pass=True, earlier=full)
    assert SHOWN in message
    assert shortfalls(full, require_pass=True, earlier=short) == []


def test_a_failure_is_not_escaped_by_leaving_the_rung_untested(run, tmp_path):
    run("failing", ["mass"], passes=False)
    run("blind", untestable="Nothing can be judged.")
    (failure,) = shortfalls(tmp_path / "failing", require_pass=True, earlier=None)
    assert failure.startswith("Rung 1 failed (mass untested).")
    (message,) = shortfalls(tmp_path / "blind", require_pass=False, earlier=tmp_path / "failing")
    assert "does not apply to this model" in message
    assert shortfalls(tmp_path / "failing", require_pass=False, earlier=tmp_path / "blind") == []


def test_released_results_have_nothing_untested():
    results = read_results(Path(__file__).parents[1] / "formats/results-1")
    assert results.rungs["1"]["untested"] == []
