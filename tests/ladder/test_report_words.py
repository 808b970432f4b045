"""Every figure that a report can show is explained, and verdicts are given in plain words."""

import json
import math
from pathlib import Path

import numpy as np
import pytest

from wmladder.envs.core.scene import body_words
from wmladder.ladder.baselines.simple import BASELINES
from wmladder.ladder.core.exchange import LATENT, PIXELS, TRACKS
from wmladder.ladder.core.table import FLOOR, MODEL, OBSERVER, ScoreTable
from wmladder.ladder.core.wording import length_text
from wmladder.ladder.report.glossary import terms
from wmladder.ladder.report.glossary.meaning import SHARE
from wmladder.ladder.report.glossary.metrics import BESIDE_THE_VERDICT, UNKNOWN, meaning_of
from wmladder.ladder.results import space
from wmladder.ladder.rungs import sentences
from wmladder.ladder.rungs.catalog import rungs_for
from wmladder.ladder.rungs.latent import on_track
from wmladder.ladder.rungs.outcomes import OUTCOMES
from wmladder.ladder.rungs.verdict import Condition
from wmladder.ladder.stats.intervals import Estimate

UNIT_WORDS = {"m": "metres", "s": "seconds", "dB": "decibels", "nat": "nats", "deg": "degrees"}
GOLDEN = Path(__file__).parents[1] / "golden/data"


class EveryMeasure(ScoreTable):
    """Scenes that have whichever measure a rung asks for, so that it gives every figure that it can."""

    def values(self, metric, subject=""):
        return np.ones((3, 8)) if metric == "error_curve" else np.array([0.2, 0.5, 1.0])

    def by_scene(self, metric, subject=""):
        return self.values(metric)

    def table(self, metric, subjects):
        return self.values(metric)[:, None]

    def subjects_as_measured(self, metric):
        return ["pusher", "hidden body"]


@pytest.mark.parametrize("objective", OUTCOMES)
@pytest.mark.parametrize("track", [PIXELS, LATENT])
def test_every_figure_has_a_meaning_a_unit_and_a_direction(objective, track):
    for rung in rungs_for(objective, {}).values():
        figures = {}
        for source in (MODEL, OBSERVER):
            figures |= on_track(rung, track).figures(EveryMeasure([], track, source))
        assert len(figures) > 8
        for name, estimate in figures.items():
            meaning = meaning_of(name, rung, track)
            assert meaning != UNKNOWN, (rung.number, name)
            assert meaning.unit and meaning.direction and meaning.text.endswith(".")
            assert (meaning.unit == "metres") == (estimate.unit == "m"), (rung.number, name)
            assert meaning.unit == UNIT_WORDS.get(estimate.unit, meaning.unit)
        for name in (rung.rank_by, FLOOR, "picking_error", *BESIDE_THE_VERDICT):
            assert meaning_of(name, rung) != UNKNOWN


@pytest.mark.parametrize("objective", OUTCOMES)
def test_a_shares_interval_stays_between_0_and_1(objective):
    scenes = EveryMeasure([], PIXELS, MODEL)
    for rung in rungs_for(objective, {}).values():
        figures = rung.figures(scenes) | space.figures(scenes)
        shares = {name: own for name, own in figures.items() if meaning_of(name, rung, PIXELS).unit == SHARE}
        assert "unreadable" in shares
        assert [name for name, own in shares.items() if own.low < 0 or own.high > 1] == []


@pytest.mark.parametrize("golden", ["pixels", "gymnasium_task"])
def test_so_has_every_figure_of_a_real_run(golden):
    def runs(value):
        if isinstance(value, dict):
            yield from [value] if "rungs" in value and "conditions" in value else ()
            for item in value.values():
                yield from runs(item)

    run, *_ = runs(json.loads((GOLDEN / f"{golden}.json").read_text()))
    ladder = rungs_for(run["conditions"]["objective"], {})
    for number, result in run["rungs"].items():
        for metrics in (result["metrics"], *result.get("baselines", {}).values()):
            assert [name for name in metrics if meaning_of(name, ladder[int(number)]) == UNKNOWN] == []


def test_every_baseline_and_track_is_defined():
    sources = {*BASELINES, OBSERVER, FLOOR}
    for objective in OUTCOMES:
        for rung in rungs_for(objective, {}).values():
            sources |= {*rung.baselines, *rung.controls}
    assert sources == set(terms.SOURCES)
    assert set(TRACKS) == set(terms.TRACKS)


def test_a_failure_is_given_in_words_and_then_as_a_figure_with_its_unit():
    excess = Estimate(0.383, 0.35, 0.41, 32, "m")
    condition = Condition("excess", excess, below=0.02, words=sentences.beyond_extrapolation(excess, "constant"))
    assert condition.explain() == (
        "In constant scenes, the model places a hidden body that keeps its speed 38 cm further from the truth than "
        "straight-line extrapolation does. The extra error is 0.383 m (0.350 to 0.410), and must be below 0.02 m."
    )


@pytest.mark.parametrize(
    ("numbers", "said"),
    [
        ((-3.3, -4, -2), "samples are worse than always predicting the average"),
        ((0, 0, 0), "samples are no better than"),
        ((0.2, -0.1, 0.5), "samples are not clearly better than"),
        ((0.6, 0.5, 0.7), "less well than the simulator's"),
        ((0.9, 0.8, 1.0), "more scenes are needed to tell whether"),
        ((math.nan, -math.inf, math.inf), "The score is undefined"),
    ],
)
def test_the_words_claim_no_more_than_the_interval_shows(numbers, said):
    closed = Estimate(*numbers, 32)
    assert said in Condition("gap", closed, above=0.9, words=sentences.gap_closed(closed, "fork")).explain()


def test_names_and_lengths_read_plainly():
    assert [body_words(name) for name in ("ball", "ball2")] == ["the ball", "the body named ball2"]
    assert [length_text(metres) for metres in (0.004, 0.047, 0.383, 1.24)] == ["4.0 mm", "4.7 cm", "38 cm", "1.2 m"]
