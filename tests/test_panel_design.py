"""Batches, covariates and informative gaps."""

import numpy as np
import pytest
import statsmodels.api as sm

from widesvm import PanelSVC
from widesvm.estimators.absence import fill_absent
from widesvm.estimators.gene_table import describe_genes
from widesvm.estimators.screen import balanced_shares, relevance
from widesvm.evaluation.methods import make_method


def noise(n, genes=100, seed=0):
    return np.random.default_rng(seed).standard_normal((n, genes))


def fit(X, y, cap=None, **design):
    return PanelSVC(cap, random_state=0).fit(X, y, **design)


def test_relevance_is_what_a_class_adds_to_batches_and_covariates_in_a_regression():
    rng = np.random.default_rng(0)
    codes, batches, covariates = rng.integers(0, 2, 90), rng.integers(0, 3, 90), noise(90, 2)
    covariates[:, 0] += codes
    X = noise(90, 4, seed=1) + np.column_stack([codes, batches, *covariates.T])
    shares = balanced_shares(codes, np.ones((1, 90), bool), batches)
    left = sm.WLS(2 * codes - 1, np.hstack([np.eye(3)[batches], covariates]), shares[0]).fit().resid
    expected = (shares[0] * left @ X) ** 2 / np.diag(np.cov(X.T, aweights=shares[0], ddof=0))
    assert relevance(X.T, codes, shares, batches, covariates)[0] == pytest.approx(
        expected, abs=1e-4
    )


def test_a_batch_that_follows_the_class_is_no_signal():
    batches = np.arange(160) // 80
    y = batches ^ (np.arange(160) % 5 == 0)
    X = noise(160)
    X[:, 10:40] += 3 * batches[:, None]
    assert fit(X, y).search_accuracy_ > 0.75
    assert fit(X, y, batches=batches).size_curve_["balanced_accuracy"].mean() < 0.6
    X[:, 0] += y
    assert fit(X, y).ranking_[0] != 0
    assert fit(X, y, batches=batches).ranking_[0] == 0


def test_batches_with_different_classes_are_no_signal_either():
    y, X = np.arange(120) // 30, noise(120)
    X[:, 10:40] += 5 * (y[:, None] // 2)
    X[:, 0] += 2 * (y % 2)
    assert fit(X, y, batches=y // 2).ranking_[0] == 0 != fit(X, y).ranking_[0]


def test_a_gene_that_agrees_across_batches_beats_one_that_is_strong_in_one():
    y, batches, X = np.arange(600) % 2, np.arange(600) // 200, noise(600, 20)
    X[:, 0] += 0.5 * y
    X[:, 1] += 3 * (y - 0.5) * (batches == 0)
    assert fit(X, y).ranking_[0] == 1
    assert fit(X, y, batches=batches).ranking_[0] == 0


def test_a_batch_of_one_class_has_no_weight():
    y, X = np.r_[np.arange(80) % 2, np.ones(60, int)], noise(140)
    X[:80, 0] += 3 * y[:80]
    X[80:, 1:9] += 5
    model = fit(X, y, batches=["a", "a", "b", "b"] * 20 + ["c"] * 60)
    assert model.ranking_[0] == 0 and model.search_accuracy_ > 0.85
    assert model.svm_.support_.max() < 80


@pytest.mark.parametrize("batches", [np.zeros(60), np.arange(60) % 2, np.arange(60)])
def test_batches_that_allow_no_comparison_are_ignored(batches):
    X, y = noise(60), np.arange(60) % 2
    assert (fit(X, y, batches=batches).predict_proba(X) == fit(X, y).predict_proba(X)).all()


def test_genes_are_ranked_by_what_they_add_to_the_covariates():
    y, X = np.arange(200) % 2, noise(200)
    age = 50 + 10 * (noise(200, 1, seed=1) + 1.5 * y[:, None])
    X[:, 1:11] += age / 5
    X[:, 0] += y
    assert fit(X, y, 1).ranking_[0] != 0
    for covariates in age, age[:, 0], np.hstack([age, 2 * age, 0 * age]):
        assert fit(X, y, 1, covariates=covariates).ranking_[0] == 0


def test_a_pair_that_only_tells_the_batch_is_no_pair():
    batches = np.arange(200) // 100
    y, X = batches ^ (np.arange(200) % 10 == 0), noise(200)
    X[:, 1] = np.abs(X[:, 1]) * np.sign(X[:, 0]) * (2 * batches - 1)
    assert fit(X, y).panel_["partner"].any()
    assert not fit(X, y, batches=batches).panel_["partner"].any()


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ({"batches": [0, 1]}, "batches has shape"),
        ({"batches": [None] + ["a"] * 19}, "batches has missing"),
        ({"covariates": np.ones((19, 1))}, "covariates has 19 rows"),
        ({"covariates": np.full(20, np.nan)}, "covariates contains NaN"),
    ],
)
def test_a_bad_design_is_named(design, message):
    with pytest.raises(ValueError, match=message):
        fit(noise(20), np.arange(20) % 2, **design)


def on_off(n, genes, seed):
    X, y = 20 + noise(n, genes, seed), np.arange(n) % 2
    X[:, 1:][noise(n, genes - 1, seed + 100) > 1] = np.nan
    X[y == 0, 0] = np.nan
    return X, y


@pytest.mark.parametrize("name", ["panel", "mdsh", "linear", "ftest", "rfe", "l1"])
def test_every_method_uses_a_protein_that_only_the_cases_have(name):
    model = make_method(name, 0, population=10, iterations=10).fit(*on_off(60, 5, 0))
    assert model.score(*on_off(200, 5, 1)) > 0.98


@pytest.mark.parametrize("n", [12, 60])
def test_that_protein_is_found_among_many_with_gaps(n):
    model = fit(*on_off(n, 1000, 0))
    assert model.score(*on_off(200, 1000, 1)) == 1
    first = model.panel_.iloc[0]
    assert (first["auc"], first["observed"]) == (1, f"0 0/{n // 2}; 1 {n // 2}/{n // 2}")


def test_random_gaps_are_rarely_filled_and_gaps_that_follow_a_batch_are_not():
    y, alarms = np.arange(80) // 40, 0
    for seed in range(40):
        X = noise(80, 300, seed)
        X[:, :5] += 2 * y[:, None]
        X[noise(80, 300, seed + 100) > np.linspace(2, -1, 300)] = np.nan
        alarms += np.isfinite(fill_absent(X, y)[1][5:]).any()
    assert alarms <= 5
    batches, X = y ^ (np.arange(80) % 8 == 0), noise(80)
    X[batches == 0, :30] = np.nan
    assert np.isfinite(fill_absent(X, y)[1][:30]).all()
    assert np.isnan(fill_absent(X, y, batches)[1]).all()


def test_noise_that_is_rarely_seen_has_no_high_auc():
    X, y = np.full((197, 1), np.nan), np.arange(197) % 2
    X[:10, 0] = y[:10] + np.arange(10) / 100
    row = describe_genes(X, y, [0]).iloc[0]
    assert row["auc"] < 0.56 and row["observed"] == "0 5/99; 1 5/98"
