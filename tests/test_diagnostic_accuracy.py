import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit
from sklearn.metrics import brier_score_loss, roc_auc_score
from statsmodels.stats.proportion import proportion_confint

from widesvm.evaluation import diagnostic_accuracy as accuracy
from widesvm.evaluation import probabilities

CASES = np.array([0, 0, 0, 0, 1, 1, 0, 1, 0, 0, 1, 1, 1, 0, 1, 1, 0, 0, 1, 1], bool)
PI = np.array([3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3, 2, 3, 8, 4])
E = np.array([2, 7, 1, 8, 2, 8, 1, 8, 2, 8, 4, 5, 9, 0, 4, 5, 2, 3, 5, 3])
EACH = np.arange(20)


# From R: pROC::ci.auc(CASES, scores, direction = "<")
@pytest.mark.parametrize(
    "scores, expected",
    [(PI, (0.89, 0.751717939154, 1)), (E, (0.74, 0.500577565421, 0.979422434579))],
)
def test_the_interval_of_the_auc_is_procs(scores, expected):
    np.testing.assert_allclose(accuracy.auc(CASES, scores, EACH), expected)


def test_the_interval_of_a_perfect_auc_keeps_a_width():
    value, low, high = accuracy.auc(CASES, CASES + EACH / 100, EACH)
    assert value == high == 1 and 0.7 < low < 0.9


def test_the_auc_of_many_classes_is_the_mean_against_the_rest():
    codes = np.arange(60) % 3
    chances = np.random.default_rng(0).dirichlet(np.ones(3), 60)
    value, low, high = accuracy.auc(np.eye(3, dtype=bool)[codes], chances, np.arange(60))
    assert low < value == pytest.approx(roc_auc_score(codes, chances, multi_class="ovr"))
    assert value < high


def test_shares_have_wilsons_interval():
    measures = accuracy.class_measures(CASES, PI > 5, EACH)
    counts = {"sensitivity": (6, 10), "specificity": (9, 10), "ppv": (6, 7), "npv": (9, 13)}
    for name, (hits, total) in counts.items():
        expected = hits / total, *proportion_confint(hits, total, method="wilson")
        np.testing.assert_allclose(measures[name], expected)
    balanced = accuracy.balanced_accuracy(CASES * 1, (PI > 5) * 1, EACH)
    np.testing.assert_allclose(balanced, (0.75, *proportion_confint(15, 20, method="wilson")))


def test_predictive_values_follow_the_prevalence():
    measures = accuracy.class_measures(CASES, PI > 5, EACH, 0.01)
    assert measures["ppv"].value == pytest.approx(0.006 / (0.006 + 0.099))
    assert measures["npv"].value == pytest.approx(0.891 / (0.891 + 0.004))
    assert all(low < value < high for value, low, high in measures.values())
    assert np.isnan(accuracy.class_measures(CASES, PI > 9, EACH, 0.01)["ppv"].value)


def test_copies_of_a_patient_narrow_no_interval():
    def all_of(cases, scores, groups):
        return [
            accuracy.auc(cases, scores, groups),
            accuracy.balanced_accuracy(cases * 1, (scores > 4) * 1, groups),
            *accuracy.class_measures(cases, scores > 4, groups).values(),
            *accuracy.class_measures(cases, scores > 4, groups, 0.2).values(),
        ]

    copied = all_of(*(part.repeat(3) for part in (CASES, E, EACH)))
    np.testing.assert_allclose(copied, all_of(CASES, E, EACH))


def test_scores_of_probabilities_match_their_textbook_forms():
    rng = np.random.default_rng(0)
    log_odds = rng.normal(0, 2, 300)
    codes = (rng.random(300) < expit(0.6 * log_odds - 1)) * 1
    chances, weights = expit(np.outer(log_odds, [-1, 1])), 1 / np.bincount(codes)[codes]
    brier = brier_score_loss(codes, chances[:, 1], sample_weight=weights)
    assert probabilities.balanced_brier(codes, chances) == pytest.approx(brier)
    fit = sm.GLM(
        codes, sm.add_constant(log_odds), sm.families.Binomial(), var_weights=weights
    ).fit()
    assert probabilities.calibration_slope(codes, chances) == pytest.approx(fit.params[1], abs=1e-4)
    assert probabilities.calibration_slope((log_odds > 0) * 1, chances) is None
    top, last = chances[:, 1] >= 0.8, probabilities.calibration_table(codes, chances, 1).iloc[-1]
    assert last["observed"] == pytest.approx(np.average(codes[top], weights=weights[top]))


def test_net_benefit_counts_true_against_false_positives():
    curve = probabilities.net_benefit(CASES, PI / 10 + 0.003, 0.5)
    for threshold, model, everyone in curve.itertuples(index=False):
        acted, odds = PI / 10 + 0.003 >= threshold, threshold / (1 - threshold)
        assert model == pytest.approx((np.sum(acted & CASES) - odds * np.sum(acted & ~CASES)) / 20)
        assert everyone == pytest.approx(0.5 - odds / 2)
