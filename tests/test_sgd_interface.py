"""SGDSVC as a scikit-learn estimator: conventions, bad input and partial_fit."""

import pickle

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_iris, make_classification
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from widesvm import SGDSVC, datasets

X, y = datasets.load("heart")
NOT_REPEATS = "As in SGDClassifier and SVC: weights and repeated rows agree only to the tolerance."


@parametrize_with_checks(
    [SGDSVC(), SGDSVC(solver="gd"), SGDSVC(kernel="linear")],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": NOT_REPEATS,
        "check_sample_weight_equivalence_on_sparse_data": NOT_REPEATS,
    },
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_weights_count_as_repeats():
    counts = np.random.default_rng(0).integers(0, 4, len(y))
    model = SGDSVC(tol=1e-7, class_weight="balanced", random_state=0)
    weighted = model.fit(X, y, counts).decision_function(X)
    rows = np.arange(len(y)).repeat(counts)
    assert model.fit(X.iloc[rows], y[rows]).decision_function(X) == pytest.approx(
        weighted, abs=0.01
    )


def test_grid_search_over_a_pipeline():
    pipeline = make_pipeline(StandardScaler(), SGDSVC(random_state=0)).set_output(
        transform="pandas"
    )
    grid = {"sgdsvc__kernel": ["linear", "rbf", "poly", "sigmoid"], "sgdsvc__C": [0.1, 1]}
    search = GridSearchCV(pipeline, grid, error_score="raise").fit(X, y)
    assert 0.70 < search.best_score_ < 0.76
    assert list(search.best_estimator_[-1].feature_names_in_) == list(X)


def test_columns_in_another_order_are_refused():
    with pytest.raises(ValueError, match="feature names"):
        SGDSVC().fit(X, y).predict(X[X.columns[::-1]])


@pytest.mark.parametrize("settings", [{}, {"kernel": "linear"}, {"n_landmarks": 30}])
def test_one_seed_gives_one_result(settings):
    first, again, other = (
        SGDSVC(random_state=seed, **settings).fit(X, y).decision_function(X) for seed in (0, 0, 1)
    )
    assert (first == again).all()
    assert (first != other).any()


@pytest.mark.parametrize("solver", ["sgd", "gd"])
@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf", "sigmoid"])
def test_rounding_is_not_amplified(solver, kernel):
    values = StandardScaler().fit_transform(X)
    nudged = values * (1 + 1e-15 * np.random.default_rng(0).normal(size=X.shape))
    first, second = (SGDSVC(3, kernel, "scale", solver, 0).fit(Z, y) for Z in (values, nudged))
    assert first.support_.tolist() == second.support_.tolist()
    assert first.decision_function(values) == pytest.approx(
        second.decision_function(values), abs=1e-6
    )


@pytest.mark.parametrize("solver", ["sgd", "gd"])
@pytest.mark.parametrize(
    "settings", [{}, {"kernel": "linear"}, {"kernel": "poly", "n_landmarks": 9}]
)
def test_constant_features_give_the_larger_class(solver, settings):
    zeros = np.zeros(X.shape)
    model = SGDSVC(solver=solver, random_state=0, **settings).fit(zeros, y)
    assert model.decision_function(zeros) == pytest.approx(-1, abs=0.01)


@pytest.mark.parametrize(
    "settings",
    [
        {"C": 0},
        {"C": np.inf},
        {"solver": "adam"},
        {"loss": "log"},
        {"kernel": "cubic"},
        {"tol": -1},
        {"max_iter": 0},
        {"n_landmarks": 2.5},
        {"n_landmarks": 10, "kernel": "sigmoid"},
    ],
)
def test_a_bad_parameter_is_named(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        SGDSVC(**settings).fit(X, y)


@pytest.mark.parametrize(
    "settings",
    [
        {"kernel": "linear"},
        {"kernel": "poly", "gamma": 1.0},
        {"kernel": "poly", "gamma": 1.0, "n_landmarks": 9},
    ],
)
def test_overflow_is_an_error_and_leaves_no_model(settings):
    model = SGDSVC(C=1e-6, **settings).fit(X / 100, y)
    with pytest.raises(ValueError, match=r"overflows|too large"):
        model.fit(X * 1e100, y)
    with pytest.raises(NotFittedError):
        model.predict(X)


def stream(model, X, y, size):
    for start in range(0, len(y), size):
        model.partial_fit(X[start : start + size], y[start : start + size], classes=np.unique(y))
    return model


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_one_pass_over_unscaled_data_nears_the_optimum(form):
    Z, z = make_classification(4000, 10, flip_y=0.1, random_state=0)
    Z = Z * np.logspace(-1, 1, 10) + 20

    def objective(model):
        slack = np.maximum(1 - (2 * z - 1) * model.decision_function(Z), 0)
        return (model.coef_**2).sum() / 2 + 0.1 * slack.sum()

    model = stream(SGDSVC(0.1, "linear", random_state=0), form(Z), z, 100)
    assert objective(model) < 1.03 * objective(SVC(C=0.1, kernel="linear").fit(Z, z))


def test_streaming_single_rows_of_several_classes():
    Z, z = load_iris(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(z))
    names = np.array(["c", "a", "b"])[z]
    model = stream(SGDSVC(kernel="linear", random_state=0), Z[order], names[order], 1)
    assert model.score(Z, names) > 0.9


def test_streaming_applies_both_kinds_of_weight():
    by_class = SGDSVC(kernel="linear", class_weight={1: 5}, random_state=0).partial_fit(
        X, y, [0, 1]
    )
    by_row = SGDSVC(kernel="linear", random_state=0).partial_fit(X, y, [0, 1], 1 + 4 * y)
    assert by_class.coef_ == pytest.approx(by_row.coef_)
    assert by_class.predict(X).mean() > 0.6


def test_streaming_carries_on_from_a_fitted_and_stored_model():
    model = SGDSVC(kernel="linear", random_state=0).fit(X[:450], y[:450])
    later = pickle.loads(pickle.dumps(model)).partial_fit(X[450:], y[450:])
    change = np.abs(later.decision_function(X) - model.decision_function(X)).max()
    assert 0 < change < 0.2
    assert not hasattr(later, "objective_")


def test_streaming_refuses_what_it_cannot_do():
    assert not hasattr(SGDSVC(), "partial_fit")
    assert not hasattr(SGDSVC(kernel="linear", solver="gd"), "partial_fit")
    with pytest.raises(ValueError, match="class sizes"):
        SGDSVC(kernel="linear", class_weight="balanced").partial_fit(X, y, [0, 1])
    model = SGDSVC(kernel="linear")
    with pytest.raises(ValueError, match="first call"):
        model.partial_fit(X, y)
    before = model.partial_fit(X, y, [0, 1]).coef_.copy()
    with pytest.raises(ValueError, match="not in classes"):
        model.partial_fit(X, y + 1)
    with pytest.raises(ValueError, match="not the same"):
        model.partial_fit(X, y, [0, 1, 2])
    with pytest.raises(ValueError, match="too large"):
        model.partial_fit(X * 1e200, y)
    assert (model.coef_ == before).all()


@pytest.mark.parametrize("rows", [1, 300])
@pytest.mark.parametrize(("value", "cause"), [(np.nan, "NaN"), (np.inf, "infinity")])
def test_a_linear_model_names_a_bad_value_even_in_a_column_without_weight(rows, value, cause):
    values = np.column_stack([X, np.zeros(len(X))])
    model = SGDSVC(kernel="linear", random_state=0).fit(values, y)
    assert model.coef_[0, -1] == 0
    values[0, -1] = value
    for order in "CF":
        with pytest.raises(ValueError, match=cause):
            model.predict(np.asarray(values[:rows], order=order))
