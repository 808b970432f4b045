import math

import numpy as np
import pytest
import scoringrules
from scipy import stats
from skimage import metrics

from wmladder.ladder.stats import images, intervals, significance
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
        (lambda rng: rng.lognormal(0, 0.75, 32), math.exp(0.75**2 / 2)),
        (lambda rng: np.where(rng.random(32) < 0.15, 0.5, rng.exponential(0.02, 32)), 0.15 * 0.5 + 0.85 * 0.02),
    ],
    ids=["normal", "exponential", "lognormal", "some scenes at the cap"],
)
def test_means_cover_at_32_scenes(draw, truth):
    assert 0.93 <= coverage(lambda rng: intervals.mean(draw(rng)), truth) <= 0.985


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
