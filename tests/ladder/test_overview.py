"""The overview picture says only what a run's results show."""

import math
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest

from wmladder.ladder.report.overview.picture import overview_files
from wmladder.ladder.report.overview.standing import NOT_RUN, standings
from wmladder.ladder.results.folder import read_run
from wmladder.ladder.results.records import Figures, RungResult, TrackResult
from wmladder.ladder.rungs.verdict import Decision
from wmladder.ladder.stats.intervals import Estimate

RELEASED = read_run(Path(__file__).parents[1] / "formats/results-1")
FAILED = Decision("fail", "It is wrong.")


def run_with(number, metric, decision=FAILED, unreadable=0.0, **values):
    """A run of one rung, in which each source has one figure."""
    baselines = {source: {metric: Estimate(value, value, value, 32)} for source, value in values.items()}
    metrics = baselines.pop("model") | {"unreadable": Estimate(unreadable, 0, 1, 32)}
    return replace(
        RELEASED, rungs={number: RungResult("", TrackResult("pixels", decision, Figures(metrics, baselines)))}
    )


def row_of(number, *arguments, **values):
    return standings(run_with(number, *arguments, **values))[number - 1]


def test_the_model_lies_between_the_best_simple_baseline_and_the_observer():
    scale = row_of(2, "late_error", model=0.15, repeat=0.3, coast=0.25, latent=0.1, observer=0.05, floor=0.0).scale
    assert (scale.baseline.label, scale.ceiling.label) == ("coasting to rest", "observer")
    assert scale.place(0.15) == pytest.approx(0.5)
    scale = row_of(7, "success", model=0.3, random=0.1, nothing=0.0, model_free=0.8, observer=0.9).scale
    assert scale.place(0.3) == pytest.approx(0.25)


@pytest.mark.parametrize(
    ("number", "metric", "values", "ceiling", "note"),
    [
        (1, "error", {"repeat": 0.2}, "exact", ""),
        (1, "error", {"repeat": 0.2, "observer": 0.3}, "exact", "does not beat the baseline"),
        (1, "error", {"repeat": 0.0}, None, "No reference beats the baseline"),
        (1, "error", {"repeat": math.nan, "observer": 0.1}, None, "No simple baseline"),
        (7, "reward", {"random": 0.1, "true_dynamics": 0.5}, "simulator", ""),
        (7, "reward", {"random": 0.5, "true_dynamics": 0.5}, None, "No reference beats the baseline"),
    ],
)
def test_nothing_else_passes_for_the_observer(number, metric, values, ceiling, note):
    row = row_of(number, metric, model=0.1, **values)
    assert (row.scale and row.scale.ceiling.label) == ceiling
    assert not (row.scale and row.scale.ceiling.is_observer)
    assert note in " ".join(row.notes)


def test_a_rung_without_a_figure_says_why():
    undefined = row_of(1, "error", model=math.nan, repeat=0.2, unreadable=0.9)
    assert undefined.model is None
    assert undefined.notes == ("The figure is undefined in these scenes.", "90.0% of bodies are unreadable.")
    too_easy = row_of(7, "success", Decision("not_applicable", "It is too easy."), model=1.0, random=0.9)
    assert (too_easy.model, too_easy.notes) == (None, ("It is too easy.",))
    assert [row.verdict for row in standings(RELEASED)[1:]] == [NOT_RUN] * 6


def test_names_stay_text_in_the_picture():
    name = "<script>$\\frac$ & 模型</script>\x00"
    run = run_with(5, "response_error", replace(FAILED, untested=("<b>", "mass")), model=9.0, unchanged=1.0)
    run = replace(run, conditions=replace(run.conditions, model=replace(run.conditions.model, name=name)))
    files = overview_files(run)
    texts = {text.strip() for text in ElementTree.fromstring(files["svg"]).itertext()}
    assert {name[:-1], "Untested: <b>, mass.", "not run"} <= texts
    assert files["pdf"].startswith(b"%PDF")
