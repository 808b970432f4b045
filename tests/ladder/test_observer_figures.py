"""The observer's figures stand beside the baselines', and can be left out."""

from dataclasses import replace

import pytest

import wmladder
from wmladder.ladder.core.table import FLOOR, OBSERVER
from wmladder.ladder.run import loop
from wmladder.ladder.run.scoring import score

OPTIONS = {"suite": "smoke-v1", "scenes": 2, "size": 32, "workers": 1, "observer": False, "progress": False}
SENTENCE = "is the fair ceiling: it knows the static scene"


def score_with_the_model_as_observer(prepared, answers):
    scored = score(prepared, answers)
    values = scored.row.values
    copies = {column._replace(source=OBSERVER): value for column, value in values.items() if column.source == "model"}
    return replace(scored, row=replace(scored.row, values={**values, **copies}))


@pytest.mark.parametrize(("rung", "scenario", "plot"), [("2", "passive", "horizon"), ("6", "fork", "reliability")])
def test_the_results_and_the_report_show_the_observers_columns(rung, scenario, plot, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "score", score_with_the_model_as_observer)
    result = wmladder.evaluate("offset", tmp_path, scenarios=scenario, **OPTIONS).rungs[rung]
    assert list(result["baselines"])[-2:] == [OBSERVER, FLOOR]
    assert result["baselines"][OBSERVER]["error"] == result["metrics"]["error"]
    page = (tmp_path / "report.html").read_text()
    assert "<th>observer</th>" in page
    assert page.count(SENTENCE) == 1
    for name in (plot, "scenes"):
        assert ">observer<" in (tmp_path / f"figures/rung{rung}-{name}.svg").read_text()


def test_leaving_the_observer_out_changes_no_fingerprint(tmp_path):
    without = wmladder.evaluate("offset", tmp_path, scenarios="one-step", **OPTIONS)
    usual = wmladder.evaluate("offset", scenarios="one-step", **OPTIONS | {"observer": True})
    assert without.conditions["fingerprint"] == usual.conditions["fingerprint"]
    assert OBSERVER not in without.rungs["1"]["baselines"]
    assert SENTENCE not in (tmp_path / "report.html").read_text()
