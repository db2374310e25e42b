import numpy as np
import pytest
from scipy.special import expit
from sklearn.feature_selection import RFE, f_classif
from sklearn.preprocessing import scale
from sklearn.svm import SVC
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.estimator_checks import parametrize_with_checks

from widesvm.estimators.references import svm
from widesvm.estimators.references.logistic import L1Logistic
from widesvm.evaluation.methods import make_method


def cohort(n=60, genes=200, classes=2, seed=0):
    y = np.minimum(np.arange(n) % (classes + 1), classes - 1)
    X = np.random.default_rng(seed).standard_normal((n, genes))
    X[:, : 2 * classes] += 2 * np.eye(classes)[y].repeat(2, axis=1)
    return 5 + X * np.linspace(1, 30, genes), y


@parametrize_with_checks([make_method("linear"), make_method("ftest"), make_method("rfe")])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("scaling", ["standard", "normal"])
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", ["linear", "ftest", "rfe", "l1"])
def test_each_learns_from_raw_values_with_gaps_and_groups(name, classes, scaling):
    X, y = cohort(90, 60, classes)
    X[np.random.default_rng(0).random(X.shape) < 0.03] = np.nan
    X[:, -1], X[:, -2] = np.nan, 7
    model = make_method(name, 0, scaling=scaling, max_features=8).fit(X, y, np.arange(90) // 2)
    new, truth = cohort(300, 60, classes, seed=1)
    assert model.score(new, truth) > 0.8
    assert model.decision_function(new).shape == ((300,) if classes == 2 else (300, 3))
    assert model.get_support().all() if name == "linear" else model.get_support().sum() <= 8


def test_linear_is_a_balanced_svc_on_z_scores():
    X, y = cohort()
    model = make_method("linear", 0).fit(X, y)
    oracle = SVC(kernel="linear", C=model.C_, class_weight="balanced").fit(scale(X), y)
    assert model.decision_function(X) == pytest.approx(oracle.decision_function(scale(X)), abs=5e-3)


def test_ftest_keeps_the_largest_f():
    X, y = cohort(classes=3)
    support, F = make_method("ftest", 0).fit(X, y).get_support(), f_classif(X, y)[0]
    assert 1 < support.sum() < 200
    assert F[support].min() > F[~support].max()


def test_rfe_eliminates_as_scikit_learn_does():
    X, y = cohort(genes=6)  # so few that each round drops one gene
    model = make_method("rfe", 0, max_features=5).fit(X, y)
    ranking = model._rank(scale(X), y, compute_sample_weight("balanced", y))
    oracle = RFE(SVC(kernel="linear", class_weight="balanced"), n_features_to_select=2)
    ranks = oracle.fit(scale(X), y).ranking_
    assert list(ranks[ranking]) == [1, 1, 2, 3, 4, 5]


@pytest.mark.parametrize("ratio", [1.0, 0.5])
def test_the_penalised_path_meets_the_optimality_conditions(ratio):
    X, y = cohort(genes=300)
    Z, shares = scale(X), compute_sample_weight("balanced", y) / 60
    model = L1Logistic()
    model._l1_ratio = ratio
    *_, (coef, intercept) = model._path(Z, y == 1, shares, np.geomspace(0.3, 0.04, 6))
    residuals = shares * (y - expit(Z @ coef + intercept))
    pull, active = residuals @ Z - 0.04 * (1 - ratio) / ratio * coef, coef != 0
    assert 3 < active.sum() < 60
    assert pull[active] == pytest.approx(0.04 * np.sign(coef[active]), rel=0.02)
    assert np.abs(pull[~active]).max() < 0.04 * 1.02
    assert residuals.sum() == pytest.approx(0, abs=1e-4)


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(ValueError, match="linear, ftest, rfe, l1"):
        make_method("lasso")


@pytest.mark.parametrize("name", ["linear", "ftest", "rfe"])
def test_many_samples_are_tuned_on_a_part_and_fitted_whole(name, monkeypatch):
    X, y = cohort(400, 30, 3)
    whole = make_method(name, 0).fit(X[:300], y[:300])
    monkeypatch.setattr(svm, "_ENOUGH", 90)
    seen, held_out = set(), svm._judged
    monkeypatch.setattr(svm, "_judged", lambda *a: seen.add(len(a[1])) or held_out(*a))
    part = make_method(name, 0).fit(X[:300], y[:300])
    assert seen == {90}
    assert part.score(X[300:], y[300:]) > whole.score(X[300:], y[300:]) - 0.05
    Z, kernel = part.scaler_.transform(X[:, part.support_]), part.svm_.kernel
    oracle = SVC(C=part.C_, kernel=kernel, gamma=1 / Z.shape[1], class_weight="balanced")
    assert list(part.predict(X[300:])) == list(oracle.fit(Z[:300], y[:300]).predict(Z[300:]))
