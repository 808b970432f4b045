"""What the statistics keep when scenes or samples come in another order.

Values, Student's tests and scores change only by rounding. The bootstrap and the permutation test assign fixed random
draws to scenes by position, so their results move by Monte Carlo error; the tests below bound that.
"""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from wmladder.ladder.stats import ensembles, intervals, scores, significance

CAP = 1.5  # low enough to cut some of the distances between standard normal points
FRAMES = 5

quick = settings(derandomize=True, database=None, deadline=None, max_examples=25)
seeds = st.integers(0, 2**32 - 1)
scene_counts = st.integers(2, 48)
sample_counts = st.integers(1, 4)


def close(expected):
    return pytest.approx(expected, rel=1e-9, abs=1e-12, nan_ok=True)


def numbers(estimate):
    return [estimate.value, estimate.low, estimate.high, estimate.n]


def draw_paths(rng, count, unreadable_share=0.2):
    """Paths [count, FRAMES, 2], with NaN at some points."""
    paths = rng.normal(size=(count, FRAMES, 2))
    paths[rng.random((count, FRAMES)) < unreadable_share] = np.nan
    return paths


@quick
@given(seeds, scene_counts)
def test_values_do_not_depend_on_the_order_of_scenes(seed, scenes):
    rng = np.random.default_rng(seed)
    first, second = rng.exponential(size=(2, scenes))
    order = rng.permutation(scenes)
    assert intervals.mean(first[order]).value == close(intervals.mean(first).value)
    assert intervals.standard_error(first[order]) == close(intervals.standard_error(first))
    for statistic in (intervals.ratio, intervals.signed_ratio, intervals.skill, ensembles.spread_skill):
        assert statistic(first[order], second[order]).value == close(statistic(first, second).value)


@quick
@given(seeds, scene_counts)
def test_in_any_order_the_interval_of_a_mean_is_students_or_boundedly_wider(seed, scenes):
    rng = np.random.default_rng(seed)
    values = rng.lognormal(size=scenes)
    student = stats.t.ppf((1 + intervals.CONFIDENCE) / 2, scenes - 1) * stats.sem(values)
    for ordered in (values, rng.permutation(values), np.sort(values)):
        estimate = intervals.mean(ordered)
        half_width = estimate.high - estimate.value
        assert estimate.value - estimate.low == close(half_width)
        assert 1 - 1e-9 <= half_width / student <= intervals.MAX_WIDENING + 1e-9


@quick
@given(seeds, st.integers(32, 128))
def test_the_order_of_scenes_moves_bootstrap_intervals_by_a_small_share_of_their_width(seed, scenes):
    rng = np.random.default_rng(seed)
    first, second = rng.gamma(4, size=(2, scenes))
    order = rng.permutation(scenes)
    pairs = [(intervals.mean(first), intervals.mean(first[order]))]
    for statistic in (intervals.ratio, intervals.signed_ratio):
        pairs.append((statistic(first, second), statistic(first[order], second[order])))
    for original, shuffled in pairs:
        tolerance = 0.1 * (original.high - original.low)
        assert shuffled.low == pytest.approx(original.low, abs=tolerance)
        assert shuffled.high == pytest.approx(original.high, abs=tolerance)


@quick
@given(seeds)
def test_intervals_without_a_bootstrap_do_not_depend_on_the_order_of_scenes(seed):
    rng = np.random.default_rng(seed)
    scenes = intervals.MAX_BOOTSTRAP_SCENES + 1
    first, second = rng.exponential(size=(2, scenes))
    order = rng.permutation(scenes)
    assert numbers(intervals.mean(first[order])) == close(numbers(intervals.mean(first)))
    assert numbers(intervals.ratio(first[order], second[order])) == close(numbers(intervals.ratio(first, second)))


@quick
@given(seeds, scene_counts)
def test_proportions_do_not_depend_on_the_order_of_scenes(seed, scenes):
    rng = np.random.default_rng(seed)
    first, second = rng.integers(2, size=(2, scenes)).astype(float)
    order = rng.permutation(scenes)
    assert intervals.paired_difference(first[order], second[order]) == intervals.paired_difference(first, second)
    assert significance.share_above(first[order], 0.3) == significance.share_above(first, 0.3)


@quick
@given(seeds, scene_counts, sample_counts)
def test_a_crossed_difference_does_not_depend_on_the_order_of_training_seeds(seed, scenes, training_seeds):
    rng = np.random.default_rng(seed)
    first, second = rng.normal(size=(2, training_seeds, scenes))
    original = intervals.crossed_difference(first, second)
    shuffled = intervals.crossed_difference(rng.permutation(first), rng.permutation(second))
    assert numbers(shuffled) == close(numbers(original))
    order = rng.permutation(scenes)
    assert intervals.crossed_difference(first[:, order], second[:, order]).value == close(original.value)


@quick
@given(seeds, scene_counts)
def test_t_tests_do_not_depend_on_the_order_of_scenes(seed, scenes):
    rng = np.random.default_rng(seed)
    first, second = rng.normal(size=(2, scenes))
    for p_value in (significance.mean_above, significance.mean_below):
        assert p_value(rng.permutation(first), 0.1) == close(p_value(first, 0.1))
    shuffled = significance.difference_above(rng.permutation(first), rng.permutation(second), 0.1)
    assert shuffled == close(significance.difference_above(first, second, 0.1))


@quick
@given(seeds, scene_counts)
def test_the_order_of_scenes_moves_a_permutation_test_only_by_monte_carlo_error(seed, scenes):
    rng = np.random.default_rng(seed)
    splits = rng.normal(size=(scenes, 10))
    largest_deviation = math.sqrt(2 * 0.25 / intervals.RESAMPLES)  # of the difference of two estimates, at p = 0.5
    shuffled = significance.permutation_p(rng.permutation(splits))
    assert shuffled == pytest.approx(significance.permutation_p(splits), abs=5 * largest_deviation)


@quick
@given(st.lists(st.floats(0, 1), min_size=1, max_size=8), seeds)
def test_holms_correction_does_not_depend_on_the_order_of_tests(p_values, seed):
    order = np.random.default_rng(seed).permutation(len(p_values))
    adjusted = significance.holm(p_values)
    assert significance.holm([p_values[i] for i in order]) == [adjusted[i] for i in order]


@quick
@given(seeds, scene_counts)
def test_calibration_does_not_depend_on_the_order_of_scenes(seed, scenes):
    rng = np.random.default_rng(seed)
    forecasts, frequencies = rng.random((2, scenes, 3))
    forecasts[rng.random(forecasts.shape) < 0.2] = np.nan
    order = rng.permutation(scenes)
    shuffled = (forecasts[order], frequencies[order])
    assert ensembles.reliability(*shuffled) == close(ensembles.reliability(forecasts, frequencies))
    assert ensembles.calibration_error(*shuffled).value == close(
        ensembles.calibration_error(forecasts, frequencies).value
    )


@quick
@given(seeds, sample_counts, sample_counts)
def test_scores_do_not_depend_on_the_order_of_samples_or_outcomes(seed, sample_count, outcome_count):
    rng = np.random.default_rng(seed)
    samples = draw_paths(rng, sample_count)
    outcomes = draw_paths(rng, outcome_count, unreadable_share=0)
    shuffled_samples = rng.permutation(samples)
    shuffled_outcomes = rng.permutation(outcomes)
    for score in (scores.energy_score, scores.crps, scores.path_score, ensembles.mean_square_error):
        assert score(shuffled_samples, shuffled_outcomes, CAP) == close(score(samples, outcomes, CAP))
    assert scores.own_path_score(shuffled_outcomes, CAP) == close(scores.own_path_score(outcomes, CAP))
    shuffled_distance = scores.energy_distance(shuffled_samples[:, 0], shuffled_outcomes[:, 0])
    assert shuffled_distance == close(scores.energy_distance(samples[:, 0], outcomes[:, 0]))


@quick
@given(seeds, sample_counts)
def test_spread_and_rank_do_not_depend_on_the_order_of_samples(seed, count):
    rng = np.random.default_rng(seed)
    samples = draw_paths(rng, count)
    shuffled = rng.permutation(samples)
    assert ensembles.variance(shuffled) == close(ensembles.variance(samples))
    assert ensembles.corrected_variance(shuffled) == close(ensembles.corrected_variance(samples))
    rank = ensembles.rank(samples[:, 0, 0], 0.0, 0.3, np.random.default_rng(seed))
    assert ensembles.rank(shuffled[:, 0, 0], 0.0, 0.3, np.random.default_rng(seed)) == rank


@quick
@given(seeds, sample_counts)
def test_the_systematic_distance_does_not_depend_on_the_order_of_paired_samples(seed, count):
    """Samples with the same index share a seed, so both sets must be reordered alike."""
    rng = np.random.default_rng(seed)
    first = draw_paths(rng, count)
    second = draw_paths(rng, count)
    order = rng.permutation(count)
    shuffled = scores.systematic_distance(first[order], second[order], CAP)
    assert shuffled == close(scores.systematic_distance(first, second, CAP))


@quick
@given(seeds, sample_counts)
def test_reordering_samples_keeps_the_observed_split_first_and_only_reorders_the_others(seed, count):
    rng = np.random.default_rng(seed)
    first = draw_paths(rng, count)
    second = draw_paths(rng, count)
    original = scores.split_distances(first, second, CAP)
    shuffled = scores.split_distances(rng.permutation(first), rng.permutation(second), CAP)
    assert shuffled[0] == close(original[0])
    assert np.sort(shuffled) == close(np.sort(original))
