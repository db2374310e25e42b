import numpy as np
import pytest
from scipy import stats

from widesvm.evaluation.roc import auc_interval, roc_points


@pytest.mark.parametrize("seed", range(3))
def test_auc_is_the_mann_whitney_share_and_the_area_drawn(seed):
    rng = np.random.default_rng(seed)
    positive = np.arange(40) < 15
    scores = np.round(rng.normal(size=(3, 40)) + positive)  # many ties
    expected = stats.mannwhitneyu(scores[:, :15], scores[:, 15:], axis=1).statistic.mean() / 375
    assert auc_interval(positive, scores).value == pytest.approx(expected)
    false, true = roc_points(positive, scores).to_numpy().T
    assert np.trapezoid(true, false) == pytest.approx(expected)
    assert (false[0], true[0], false[-1], true[-1]) == (0, 0, 1, 1)


@pytest.mark.parametrize(("cases", "controls", "shift"), [(22, 40, 1.0), (10, 10, 2.5)])
def test_interval_covers_the_true_auc(cases, controls, shift):
    rng, positive = np.random.default_rng(0), np.arange(cases + controls) < cases
    found = [auc_interval(positive, rng.normal(shift * positive)) for _ in range(300)]
    truth = stats.norm.cdf(shift / np.sqrt(2))
    assert 0.92 <= np.mean([auc.low <= truth <= auc.high for auc in found]) < 1


def test_samples_narrow_the_interval_and_repeats_do_not():
    positive = np.arange(20) < 8
    once = auc_interval(positive, positive)
    assert once.low < 0.9 < once.value == once.high == 1
    assert auc_interval(positive, [positive] * 5) == once
    assert auc_interval(positive.repeat(5), positive.repeat(5)).low > once.low
    assert auc_interval(positive, ~positive) == pytest.approx((0, 0, 1 - once.low))


@pytest.mark.parametrize(
    ("positive", "scores"),
    [([1, 1], [1, 2]), ([1, 2], [1, 2]), ([0, 1], [1]), ([0, 1], [1, np.nan])],
)
def test_bad_input(positive, scores):
    with pytest.raises(ValueError):
        auc_interval(positive, scores)
