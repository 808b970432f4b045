import numpy as np
import pytest

from wmladder.ladder.core.thresholds import THRESHOLDS
from wmladder.ladder.rungs.timing import first_contact, fit_time_scale
from wmladder.ladder.rungs.tracking import capped_distance
from wmladder.ladder.rungs.verdict import Condition, FlagTest, Judgement, decide
from wmladder.ladder.stats.intervals import Estimate


def above_zero(low, high, n=32):
    return Condition("skill", Estimate((low + high) / 2, low, high, n), above=0)


@pytest.mark.parametrize(
    ("conditions", "verdict"),
    [
        ([above_zero(0.1, 0.2)], "pass"),
        ([above_zero(-0.1, 0.2)], "inconclusive"),
        ([above_zero(0, 0)], "fail"),
        ([above_zero(0.1, 0.2, n=31)], "inconclusive"),
        ([above_zero(-np.inf, np.inf)], "inconclusive"),
        ([above_zero(0.1, 0.2), above_zero(-0.1, 0.2)], "inconclusive"),
        ([above_zero(-0.1, 0.2), above_zero(-0.2, -0.1)], "fail"),
    ],
)
def test_a_verdict_needs_the_whole_interval(conditions, verdict):
    assert decide(Judgement(conditions, "Good."), 32).verdict == verdict


def test_a_flag_fails_a_rung_only_if_it_survives_holm_and_scenes_are_enough():
    def outcome(*p_values, scenes=32):
        flags = [FlagTest(f"flag{i}", p, "Bad.") for i, p in enumerate(p_values)]
        decided = decide(Judgement([above_zero(0.1, 0.2)], "Good.", flags), scenes)
        return decided.verdict, len(decided.flags)

    assert outcome(0.03) == ("fail", 1)
    assert outcome(0.03, 0.9) == ("pass", 0)
    assert outcome(0.0, scenes=8) == ("inconclusive", 0)


def test_errors_are_capped_and_a_lost_body_costs_the_cap():
    predicted = np.array([[0.3, 0, 0], [9, 0, 0], [np.nan] * 3])
    assert capped_distance(predicted, np.zeros(3), 0.5).tolist() == [0.3, 0.5, 0.5]


def test_the_time_scale_of_a_slowed_parabola():
    times = np.arange(81.0)[:, None, None] / 100
    scale, explained = fit_time_scale(0.49 * times[1:41] ** 2, times**2, np.ones((40, 1), bool), 0.5)
    assert scale == pytest.approx(0.7) and explained > 0.99


def test_an_unreadable_track_has_no_time_scale():
    fitted = fit_time_scale(np.full((4, 1, 2), np.nan), np.zeros((9, 1, 2)), np.ones((4, 1), bool), 0.5)
    assert np.isnan(fitted).all()


def test_first_contact_is_the_first_frame_off_the_line():
    kink = THRESHOLDS.contact_kink
    assert first_contact(np.array([0, 2, 4, 6, 8, 6, 4])[:, None] / 100, kink) == 3
    assert first_contact(np.arange(9.0)[:, None], kink) is None
