"""SGDSVC's optimum and predictions, against libsvm, liblinear and SciPy."""

import tracemalloc
import warnings
from contextlib import suppress

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import minimize
from sklearn.datasets import load_iris, make_circles, make_classification, make_moons
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.preprocessing import scale
from sklearn.svm import SVC, LinearSVC

from widesvm import SGDSVC, datasets
from widesvm.solvers.kernels import Kernel
from widesvm.solvers.sgd import expansions
from widesvm.solvers.sgd.float32_rbf import SingleRBF

RAW, CHD = map(np.asarray, datasets.load("heart"))
HEART = scale(RAW)
DATA = {
    "heart": (HEART, CHD),
    "moons": make_moons(200, noise=0.3, random_state=7),
    "circles": make_circles(100, noise=0.2, factor=0.5, random_state=7),
}
solvers = pytest.mark.parametrize("solver", ["sgd", "gd"])
definite_kernels = pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])


def gram(model, X):
    kernel = model.kernel_
    settings = {"gamma": kernel.gamma, "degree": kernel.degree, "coef0": kernel.coef0}
    return pairwise_kernels(X, metric=kernel.name, filter_params=True, **settings)


def objective(model, X, y, weights=1.0):
    """From the model's public attributes alone."""
    if model.kernel == "linear":
        squared_norm = (model.coef_**2).sum()
    else:
        squared_norm = (model.dual_coef_ @ gram(model, model.basis_) @ model.dual_coef_.T).item()
    slack = np.maximum(1 - (2 * y - 1) * model.decision_function(X), 0)
    power = 1 if model.loss == "hinge" else 2
    return squared_norm / 2 + model.C * np.sum(weights * slack**power)


def optimum(model, X, y, weights=1.0):
    """libsvm's dual objective. The squared hinge is a hard margin on K + I/(2C)."""
    K, bounds = gram(model, X), model.C * weights * np.ones(len(y))
    if model.loss == "squared_hinge":
        K, bounds = K + np.diag(0.5 / bounds), np.full(len(y), 1e9)
    svc = SVC(kernel="precomputed", tol=1e-5).fit(K, y, bounds)
    beta, rows = svc.dual_coef_[0], svc.support_
    return np.abs(beta).sum() - beta @ K[np.ix_(rows, rows)] @ beta / 2


def assert_optimal(model, X, y, weights=1.0):
    best = optimum(model, X, y, weights)
    assert model.objective_ == pytest.approx(objective(model, X, y, weights), rel=1e-5)
    assert best * (1 - 1e-4) <= model.objective_ <= best * (1 + model.tol + 1e-5)
    assert model.objective_ - model.duality_gap_ <= best * (1 + 1e-4)


@solvers
@definite_kernels
@pytest.mark.parametrize("name", DATA)
@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
def test_defaults_end_within_one_percent_of_the_optimum(solver, kernel, name, loss):
    for C in (0.01, 0.1, 1, 10):
        model = SGDSVC(C, kernel, solver=solver, loss=loss, random_state=0)
        assert_optimal(model.fit(*DATA[name]), *DATA[name])


@solvers
@definite_kernels
def test_held_out_heart_accuracy_is_within_a_point_of_svc(solver, kernel):
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=0)
    for C in (0.01, 1, 10):
        ours = cross_val_score(
            SGDSVC(C, kernel, solver=solver, random_state=0), HEART, CHD, cv=folds
        )
        theirs = cross_val_score(SVC(C=C, kernel=kernel), HEART, CHD, cv=folds)
        assert ours.mean() == pytest.approx(theirs.mean(), abs=0.01)


@solvers
def test_a_small_C_still_ranks_samples_as_svc_does(solver):
    """Here a constant model is within 1% of the optimum."""
    ours = SGDSVC(0.01, solver=solver, random_state=0).fit(HEART, CHD).decision_function(HEART)
    theirs = SVC(C=0.01, tol=1e-6).fit(HEART, CHD).decision_function(HEART)
    assert np.corrcoef(ours, theirs)[0, 1] > 0.95


@solvers
def test_a_tight_tolerance_gives_the_model_of_svc(solver):
    model = SGDSVC(solver=solver, tol=1e-6, random_state=0).fit(HEART, CHD)
    svc = SVC(tol=1e-6).fit(HEART, CHD)
    assert model.decision_function(HEART) == pytest.approx(svc.decision_function(HEART), abs=3e-3)
    assert len(set(model.support_) ^ set(svc.support_)) <= 2


@solvers
def test_squared_hinge_coefficients_match_scipy(solver):
    def cost(model):
        slack = np.maximum(1 - (2 * CHD - 1) * (HEART @ model[:-1] + model[-1]), 0)
        return model[:-1] @ model[:-1] / 2 + slack @ slack

    model = SGDSVC(1, "linear", solver=solver, loss="squared_hinge", tol=1e-7, random_state=0)
    model.fit(HEART, CHD)
    assert [*model.coef_[0], *model.intercept_] == pytest.approx(
        minimize(cost, np.zeros(10)).x, abs=1e-3
    )


@solvers
@definite_kernels
def test_unscaled_heart_data_reaches_the_optimum(solver, kernel):
    C = 0.1 if kernel == "linear" else 10  # libsvm is slow on the first
    assert_optimal(SGDSVC(C, kernel, solver=solver, random_state=0).fit(RAW, CHD), RAW, CHD)


@solvers
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_a_large_offset_changes_nothing(solver, kernel):
    model = SGDSVC(1, kernel, 0.1, solver, random_state=0)
    expected = model.fit(HEART, CHD).decision_function(HEART)
    shifted = model.fit(HEART + 1e6, CHD).decision_function(HEART + 1e6)
    assert shifted == pytest.approx(expected, abs=1e-4)


@solvers
@pytest.mark.parametrize("seed", range(24))
def test_random_weighted_problems_reach_the_optimum(solver, seed):
    """Tall and wide, separable or not, with tied rows and an outlier."""
    rng = np.random.default_rng(seed)
    n, n_features = rng.choice([4, 15, 80]), rng.choice([1, 6, 120])
    X = rng.normal(size=(n, n_features)).round(rng.choice([0, 5]))
    y = (X[:, 0] + rng.choice([0, 1]) * rng.normal(size=n) > 0).astype(int)
    y[:2] = 0, 1
    X[0] *= rng.choice([1, 5])
    weights = 10 ** rng.uniform(-1, 1, n)
    model = SGDSVC(
        10 ** rng.uniform(-2, 0.5),
        ("linear", "poly", "rbf")[seed % 3],
        solver=solver,
        loss=("hinge", "squared_hinge")[seed % 2],
        coef0=1.0,
        class_weight={0: 2.0},
        random_state=seed,
    )
    assert_optimal(model.fit(X, y, weights), X, y, weights * (2 - y))


@pytest.mark.parametrize(("solver", "kernel"), [("sgd", "poly"), ("gd", "linear")])
def test_a_far_outlier_does_not_unsettle_the_solver(solver, kernel):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 5) if kernel == "poly" else (40, 200))
    y = (X[:, 0] + rng.normal(size=len(X)) > 0).astype(int)
    X[0] *= 30
    model = SGDSVC(10, kernel, solver=solver, loss="squared_hinge", random_state=0)
    assert_optimal(model.fit(X, y), X, y)


@solvers
def test_wide_separable_data(solver):
    X, y = datasets.load("colon")
    X, y = scale(X), (y == "tumor").to_numpy().astype(int)
    assert_optimal(SGDSVC(1, "linear", solver=solver, random_state=0).fit(X, y), X, y)


@solvers
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_several_classes_agree_with_svc(solver, kernel):
    X, y = load_iris(return_X_y=True)
    model = SGDSVC(1, kernel, solver=solver, tol=1e-5, random_state=0).fit(X, y)
    svc = SVC(kernel=kernel).fit(X, y)
    assert model.decision_function(X) == pytest.approx(svc.decision_function(X), abs=0.01)
    assert model.intercept_ == pytest.approx(svc.intercept_, abs=0.1)
    assert len(set(model.support_) ^ set(svc.support_)) <= 3


@solvers
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_zero_weights_remove_rows_and_whole_classes(solver, kernel):
    X, y = load_iris(return_X_y=True)
    model = SGDSVC(1, kernel, 0.5, solver, tol=1e-5, random_state=0)
    expected = model.fit(X[y > 0], y[y > 0]).predict(X)
    assert (model.fit(X, y, y > 0).predict(X) == expected).all()
    assert (y[model.support_] > 0).all()


@solvers
def test_sigmoid_stops_where_the_multipliers_are_stationary(solver):
    for C in (0.01, 1, 10, 100):
        model = SGDSVC(C, "sigmoid", solver=solver, random_state=0).fit(HEART, CHD)
        assert model.objective_ == pytest.approx(objective(model, HEART, CHD))
    mild = {"kernel": "sigmoid", "gamma": 0.01}  # nearly linear, so there is one stationary point
    ours = SGDSVC(solver=solver, random_state=0, **mild).fit(HEART, CHD).predict(HEART)
    assert (ours == SVC(**mild).fit(HEART, CHD).predict(HEART)).mean() > 0.98


@solvers
def test_divergence_is_an_error(solver):
    model = SGDSVC(10, "sigmoid", solver=solver, loss="squared_hinge", random_state=0)
    with pytest.raises(ValueError, match=r"diverged.*not positive definite"):
        model.fit(HEART, CHD)


@pytest.mark.parametrize("seed", range(6))
def test_a_fit_on_a_huge_kernel_is_right_or_an_error(seed):
    """Values near 1e38, on which the running sums lose every digit."""
    X, y = (part[50:] for part in load_iris(return_X_y=True))
    model = SGDSVC(kernel="poly", degree=7, gamma=4178, random_state=seed, max_iter=2000)
    with warnings.catch_warnings(action="error"), suppress(ValueError, ConvergenceWarning):
        model.fit(X, y)
        assert model.score(X, y) == 1
        assert model.objective_ < 3.3e-31  # a separating model that good exists


def test_values_that_have_drifted_from_the_coefficients_count_as_rounding():
    space = expansions.KernelSpace(HEART, Kernel("rbf", 0.1), 1e-3)
    w = space.combine(np.random.default_rng(0).normal(size=len(HEART)))
    assert space.rounding(w) < 1e-10
    space.values(w)[:] += 0.5
    assert space.rounding(w) == pytest.approx(0.5)


def test_a_problem_beyond_the_solver_is_an_error():
    X, y = DATA["circles"]
    with pytest.raises(ValueError, match="Standardise X"):
        SGDSVC(kernel="poly", random_state=0).fit(X + 1000, y)


@solvers
def test_max_iter_gives_the_start_of_the_same_run(solver):
    model = SGDSVC(10, "linear", solver=solver, tol=0, random_state=0)
    with pytest.warns(ConvergenceWarning, match="max_iter=8"):
        history = model.set_params(max_iter=8).fit(HEART, CHD).objective_history_
    with pytest.warns(ConvergenceWarning):
        model.set_params(max_iter=3).fit(HEART, CHD)
    assert model.n_iter_ == 3
    assert model.objective_history_.tolist() == history[:3].tolist()
    assert history[2] == pytest.approx(objective(model, HEART, CHD))


@solvers
def test_sparse_input_follows_the_dense_path(solver):
    X = np.where(np.abs(HEART) > 1, HEART + 2, 0)
    model = SGDSVC(1, "linear", solver=solver, random_state=0)
    expected = model.fit(X, CHD).decision_function(X)
    S = sparse.csr_array(X)
    halves = sparse.csr_array((S.data.repeat(2) / 2, S.indices.repeat(2), 2 * S.indptr), S.shape)
    for form in (S, sparse.csc_matrix(X), halves):
        assert model.fit(form, CHD).decision_function(form) == pytest.approx(expected, abs=1e-6)
    assert halves.nnz == 2 * S.nnz


def test_wide_sparse_data_is_no_worse_than_liblinear():
    rng = np.random.default_rng(0)
    X = sparse.random_array((2000, 50_000), density=4e-4, format="csr", rng=rng)
    y = (X @ rng.normal(size=50_000) > 0).astype(int)
    peer = LinearSVC(loss="hinge", random_state=0).fit(X, y)
    peer.kernel = "linear"
    model = SGDSVC(kernel="linear", random_state=0).fit(X, y)
    assert objective(model, X, y) <= 1.01 * objective(peer, X, y)


@solvers
@pytest.mark.parametrize(("kernel", "C"), [("rbf", 1), ("rbf", 10), ("poly", 1)])
def test_computing_the_kernel_as_needed_reaches_the_optimum(solver, kernel, C, monkeypatch):
    monkeypatch.setattr(expansions, "MAX_HELD", 100)
    assert_optimal(SGDSVC(C, kernel, solver=solver, random_state=0).fit(HEART, CHD), HEART, CHD)


def test_a_narrow_kernel_is_kept_in_double_precision(monkeypatch):
    monkeypatch.setattr(expansions, "MAX_HELD", 100)
    X, y = DATA["moons"]
    assert_optimal(SGDSVC(gamma=1e6, random_state=0).fit(X, y), X, y)


@pytest.mark.parametrize(("targets", "sources"), [(1, 1), (257, 5), (300, 462), (0, 3), (9, 0)])
def test_single_precision_sums(targets, sources):
    rng = np.random.default_rng(0)
    i, j, c = rng.choice(462, targets), rng.choice(462, sources), rng.normal(size=sources)
    expected = pairwise_kernels(HEART, metric="rbf", gamma=0.2)[np.ix_(i, j)] @ c
    assert SingleRBF(HEART + 1e4, 0.2).summer(HEART[i] + 1e4)(j, c) == pytest.approx(
        expected, abs=2e-5
    )


def test_memory_stays_far_below_the_kernel_matrix():
    X, y = make_classification(12_000, 10, random_state=0)
    SGDSVC(random_state=0).fit(X[:4001], y[:4001])  # loads the compiled code
    tracemalloc.start()
    model = SGDSVC(random_state=0).fit(X, y)
    accuracy = model.score(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(X) ** 2 / 50
    assert accuracy > 0.85


def test_a_large_model_predicts_accurately_and_row_by_row():
    X, y = make_classification(5000, 10, flip_y=0.4, random_state=0)
    model = SGDSVC(gamma=0.1, random_state=0).fit(X, y)
    assert len(model.basis_) > 2000
    new = np.vstack([X[:300] + 0.1, 30 * X[:5], 1e30 * X[:5]])
    K = pairwise_kernels(new, model.basis_, metric="rbf", gamma=0.1)
    decisions = model.decision_function(new)
    assert decisions == pytest.approx(K @ model.dual_coef_[0] + model.intercept_, abs=1e-4)
    assert model.decision_function(new[299:300]) == decisions[299]


@solvers
@pytest.mark.parametrize("kernel", ["rbf", "poly"])
def test_landmarks_that_span_the_data_reach_the_optimum(solver, kernel):
    X, y = DATA["moons"]
    model = SGDSVC(1, kernel, solver=solver, coef0=1.0, n_landmarks=80, random_state=0).fit(X, y)
    assert len(model.basis_) == 80
    assert model.objective_ == pytest.approx(objective(model, X, y), rel=1e-4)
    assert model.objective_ == pytest.approx(optimum(model, X, y), rel=0.011)
