import math

import numpy as np
import pytest
import scoringrules
from scipy import stats
from skimage import metrics

from wmladder.ladder.stats import ensembles, images, intervals, scores, significance
from wmladder.ladder.stats.scores import crps, energy_score

TRIALS = 1500


def coverage(interval, truth):
    rng = np.random.default_rng(0)
    return np.mean([(found := interval(rng)).low <= truth <= found.high for _ in range(TRIALS)])


@pytest.mark.parametrize(
    ("draw", "truth"),
    [
        (lambda rng: rng.normal(1, 1, 32), 1),
        (lambda rng: rng.exponential(2, 32), 2),
        (lambda rng: rng.lognormal(0, 0.5, 32), math.exp(0.5**2 / 2)),
        (lambda rng: np.where(rng.random(32) < 0.15, 0.5, rng.exponential(0.02, 32)), 0.15 * 0.5 + 0.85 * 0.02),
    ],
    ids=["normal", "exponential", "lognormal", "some scenes at the cap"],
)
def test_means_cover_at_32_scenes(draw, truth):
    assert 0.93 <= coverage(lambda rng: intervals.mean(draw(rng)), truth) <= 0.99


def test_means_of_heavy_tails_cover_a_little_less_as_the_manual_says():
    assert 0.90 <= coverage(lambda rng: intervals.mean(rng.lognormal(0, 1, 32)), math.exp(0.5)) <= 0.93


@pytest.mark.parametrize("spread", [0.3, 0.8])
def test_skill_covers_at_32_scenes(spread):
    def interval(rng):
        difficulty = rng.gamma(3, 1, 32)
        return intervals.skill(
            0.6 * difficulty * rng.lognormal(0, spread, 32), difficulty * rng.lognormal(0, spread, 32)
        )

    assert 0.93 <= coverage(interval, 0.4) <= 0.985


@pytest.mark.parametrize("gain", [-0.5, 0, 1])
def test_signed_ratios_cover_at_32_scenes(gain):
    def interval(rng):
        size = rng.gamma(2, 1, 32)
        return intervals.signed_ratio(size * (gain + rng.normal(0, 0.5, 32)), size)

    assert 0.93 <= coverage(interval, gain) <= 0.985


def test_fiellers_ends_solve_its_equation(monkeypatch):
    monkeypatch.setattr(intervals, "MAX_BOOTSTRAP_SCENES", 0)  # so that the critical value is Student's
    top, bottom = np.random.default_rng(1).normal([[1], [2]], 1, (2, 20))
    found = intervals.signed_ratio(top, bottom)
    for end in (found.low, found.high):
        assert stats.ttest_1samp(top - end * bottom, 0).pvalue == pytest.approx(0.05)
    assert intervals.signed_ratio(top, bottom - bottom.mean() + 0.01).high == math.inf


def test_no_variance_gives_an_interval_of_no_width():
    values = np.random.default_rng(0).random(32)
    for found, value in (
        (intervals.mean(np.full(32, 0.1)), 0.1),
        (intervals.skill(values, values), 0),
        (intervals.skill(0 * values, values), 1),
    ):
        assert found.low == found.value == found.high == pytest.approx(value)


def test_undefined_figures_are_null_in_json():
    assert intervals.skill(np.ones(32), np.zeros(32)).to_dict() == {
        "value": None,
        "low": None,
        "high": None,
        "n": 32,
        "unit": "",
    }
    assert intervals.mean(np.ones(1)).to_dict()["low"] is None


@pytest.mark.parametrize("statistic", [intervals.ratio, intervals.signed_ratio, intervals.skill])
def test_a_ratio_to_rounding_noise_is_undefined(statistic):
    places = np.random.default_rng(0).random(32)
    noise = np.abs(places + 0.1 - 0.1 - places)
    assert noise.any()
    assert math.isnan(statistic(np.full(32, 0.01), noise).value)
    squared_micrometres = np.full(32, 1e-12)
    assert math.isfinite(statistic(np.full(32, 0.01), squared_micrometres).value)


def test_one_lost_scene_does_not_hide_a_clear_win():
    errors = np.full(32, 0.0003)
    errors[0] = 0.5
    assert intervals.skill(errors, np.random.default_rng(0).uniform(0.1, 0.4, 32)).low > 0.5


@pytest.mark.parametrize(("hits", "low", "high"), [(16, 0.8064, 1), (8, 0.2800, 0.7200)])
def test_wilson(hits, low, high):
    found = intervals.share(hits, 16)
    assert (found.low, found.high) == pytest.approx((low, high), abs=1e-4)


def test_p_values_agree_with_scipy():
    a, b = np.random.default_rng(0).normal(0.5, 1, (2, 20))
    assert significance.mean_above(a, 0.1) == pytest.approx(stats.ttest_1samp(a, 0.1, alternative="greater").pvalue)
    assert significance.mean_below(a, 0.1) == pytest.approx(stats.ttest_1samp(a, 0.1, alternative="less").pvalue)
    welch = stats.ttest_ind(a - 0.2, b[:9], equal_var=False, alternative="greater").pvalue
    assert significance.difference_above(a, b[:9], 0.2) == pytest.approx(welch)
    exact = stats.binomtest(int((a > 0).sum()), 20, 0.25, alternative="greater").pvalue
    assert significance.share_above(a > 0, 0.25) == pytest.approx(exact)


def test_holm():
    assert significance.holm([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])
    assert significance.holm([]) == []


def test_known_scores():
    assert crps(np.array([0.0, 1, 2]), np.array([0.5])) == pytest.approx(1 / 6)
    assert energy_score(np.array([[0.0, 0], [3, 4]]), np.array([[3.0, 0]])) == pytest.approx(1)
    assert energy_score(np.array([[0.0, 0]]), np.array([[3.0, 4]])) == 5


@pytest.mark.parametrize("m", [2, 4, 16])
def test_a_calibrated_normal_has_the_same_expected_crps_for_any_number_of_samples(m):
    rng = np.random.default_rng(m)
    assert crps(rng.normal(size=(m, 40000)), rng.normal(size=(1, 40000))).mean() == pytest.approx(
        math.pi**-0.5, abs=0.01
    )


@pytest.mark.parametrize("seed", range(3))
def test_scores_agree_with_scoringrules(seed):
    samples, outcome = np.split(np.random.default_rng(seed).normal(size=(8, 5, 3)), [7])
    fair = scoringrules.crps_ensemble(outcome[0], samples, m_axis=0, estimator="fair", backend="numpy")
    np.testing.assert_allclose(crps(samples, outcome), fair)
    fair = scoringrules.es_ensemble(outcome[0], samples.swapaxes(0, 1), estimator="fair", backend="numpy")
    np.testing.assert_allclose(energy_score(samples, outcome), fair)


def test_erasing_a_sample_never_improves_a_score():
    samples, outcomes = np.random.default_rng(0).normal(size=(2, 6, 500, 2))
    erased = samples.copy()
    erased[0] = np.nan
    assert (energy_score(erased, outcomes, 2.0) >= energy_score(samples, outcomes, 2.0)).all()
    assert (energy_score(samples * np.nan, outcomes, 2.0) == 2).all()


def test_pixel_scores_agree_with_scikit_image():
    first = np.random.default_rng(0).integers(0, 256, (40, 50, 3), np.uint8)
    second = (first // 2 + np.roll(first, 1, axis=0) // 3).astype(np.uint8)
    assert images.psnr(images.mse(first, second)) == pytest.approx(metrics.peak_signal_noise_ratio(first, second))
    assert images.ssim(first, second) == pytest.approx(metrics.structural_similarity(first, second, channel_axis=-1))
    assert images.psnr(images.mse(first, first)) == pytest.approx(58.92, abs=0.01)


def test_the_ordinary_scores_are_the_fair_ones_plus_a_share_of_the_spread():
    samples, points = np.array([0.0, 1, 2]), np.array([[0.0, 0], [3, 4]])
    assert scoringrules.crps_ensemble(0.5, samples, estimator="nrg", backend="numpy") == pytest.approx(7 / 18)
    assert crps(samples, np.array([0.5])) + (8 / 12) / 3 == pytest.approx(7 / 18)
    assert scores.path_score(points[:, None], np.array([[[3.0, 0]]])) + 2.5 / 2 == pytest.approx(2.25)


def test_a_calibrated_ensemble_of_eight():
    rng = np.random.default_rng(0)
    samples, outcomes = rng.normal(size=(8, 60000, 1)), rng.normal(size=(1, 60000, 1))
    error = ensembles.mean_square_error(samples, outcomes, math.inf)
    assert math.sqrt(ensembles.variance(samples) / error) == pytest.approx(math.sqrt(8 / 9), abs=0.01)
    assert ensembles.corrected_variance(samples) / error == pytest.approx(1, abs=0.02)
    ranks = np.array([ensembles.rank(samples[:, i], outcomes[0, i, 0], 0, rng) for i in range(9000)])
    assert np.mean((ranks > 0) & (ranks < 8)) == pytest.approx(7 / 9, abs=0.015)


def test_tied_ranks_are_uniform():
    rng = np.random.default_rng(0)
    counts = np.bincount([ensembles.rank(np.zeros(4), 0.0, 1e-3, rng) for _ in range(2000)])
    assert len(counts) == 5 and stats.chisquare(counts).pvalue > 0.01


def test_the_fair_brier_score_of_a_coin():
    samples, outcomes = np.split(np.random.default_rng(0).integers(0, 2, (9, 200000)).astype(float), [8])
    assert np.mean((samples.mean(axis=0) - outcomes) ** 2) == pytest.approx(0.28125, abs=0.002)
    assert crps(samples, outcomes).mean() == pytest.approx(0.25, abs=0.002)


def test_calibration_error_weighs_each_bins_gap():
    forecasts = np.array([[0.1, np.nan], [0.1, np.nan], [0.9, 0.9], [np.nan, np.nan]])
    frequencies = np.array([[0.0, np.nan], [0.4, np.nan], [0.5, 0.7], [np.nan, np.nan]])
    assert ensembles.calibration_error(forecasts, frequencies).value == pytest.approx(2 / 3 * 0.1 + 1 / 3 * 0.3)
    np.testing.assert_allclose(ensembles.reliability(forecasts, frequencies), [[0.1, 0.2, 2], [0.9, 0.6, 2]])


def test_a_paths_score_agrees_with_scoringrules():
    samples, outcome = np.split(np.random.default_rng(0).normal(size=(8, 4, 2)), [7])
    fair = scoringrules.es_ensemble(outcome.ravel(), samples.reshape(7, -1), estimator="fair", backend="numpy")
    assert scores.path_score(samples, outcome) == pytest.approx(fair / math.sqrt(4))


def test_shared_seeds_do_not_bias_the_distance_between_like_samples():
    paths = np.random.default_rng(0).normal(size=(4, 3, 2))
    assert scores.systematic_distance(paths, paths, math.inf) == pytest.approx(0)
    assert scores.systematic_distance(0 * paths, 0 * paths + (3, 4), math.inf) == pytest.approx(5)


def test_the_permutation_test_holds_its_level_and_finds_a_shift():
    def p(rng, shift):
        pairs = rng.normal(size=(12, 2, 2, 1, 2))
        return significance.permutation_p(np.array([scores.split_distances(a, b + shift, math.inf) for a, b in pairs]))

    rng = np.random.default_rng(0)
    assert np.mean([p(rng, 0) < 0.05 for _ in range(200)]) < 0.09 and p(rng, 3) < 0.01


def test_mcnemar():
    assert significance.mcnemar(8, 1) == pytest.approx(0.0390625)
    assert significance.mcnemar(0, 0) == significance.mcnemar(3, 3) == 1
