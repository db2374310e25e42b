import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.datasets import make_blobs, make_classification
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from widesvm import ExactSVC
from widesvm.solvers.kernels import KERNELS, Kernel, decay


def random_problem(seed, n_classes=2):
    rng = np.random.default_rng(seed)
    X, y = make_classification(
        int(rng.integers(30, 150)),
        int(rng.integers(6, 40)),
        n_informative=4,
        n_classes=n_classes,
        flip_y=0.1,
        random_state=seed,
    )
    return X, y, rng.normal(size=(30, X.shape[1])), rng


@pytest.mark.parametrize("name", KERNELS)
def test_kernels_match_scikit_learn(name):
    A, B = np.random.default_rng(0).normal(size=(2, 9, 5))
    options = {"gamma": 0.3, "degree": 4, "coef0": 0.5}
    expected = pairwise_kernels(A, B, metric=name, filter_params=True, **options)
    np.testing.assert_allclose(Kernel(name, **options)(A, B), expected, rtol=1e-11)


def test_rbf_is_exact_far_from_the_origin():
    A = np.arange(12.0).reshape(4, 3)
    np.testing.assert_allclose(Kernel("rbf", 0.1)(A + 1e9, A + 1e9), Kernel("rbf", 0.1)(A, A))


def test_decay():
    x = np.linspace(0, 199, 2001)
    np.testing.assert_allclose([decay(value) for value in x], np.exp(-x), rtol=1e-13)
    assert decay(200.0) == decay(np.inf) == 0


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
def test_dual_objective_and_decisions_match_svc(kernel, seed):
    X, y, new, rng = random_problem(seed)
    options = {
        "C": 10 ** rng.uniform(-2, 2),
        "kernel": kernel,
        "gamma": ["scale", "auto", 0.05][seed % 3],
        "coef0": seed % 2,
        "class_weight": [None, "balanced", {0: 3}, None][seed % 4],
        "tol": 1e-6,
    }
    ours, theirs = ExactSVC(**options).fit(X, y), SVC(**options).fit(X, y)
    beta = theirs.dual_coef_[0]
    quadratic = beta @ (theirs.decision_function(theirs.support_vectors_) - theirs.intercept_)
    assert ours.dual_objective_[0] == pytest.approx(abs(beta).sum() - quadratic / 2, rel=1e-6)
    np.testing.assert_allclose(
        ours.decision_function(new), theirs.decision_function(new), atol=2e-3, rtol=1e-3
    )


@pytest.mark.parametrize("seed", range(4))
def test_many_classes_and_sample_weights_match_svc(seed):
    X, y, new, rng = random_problem(seed, n_classes=3 + seed % 2)
    weights, y = rng.uniform(0.2, 3, len(y)), np.array(list("dbca"))[y]
    ours, theirs = (
        model(kernel="linear", C=0.3, tol=1e-7).fit(X, y, weights) for model in (ExactSVC, SVC)
    )
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-3)
    np.testing.assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-3)
    np.testing.assert_allclose(
        ours.decision_function(new), theirs.decision_function(new), atol=1e-3
    )
    np.testing.assert_array_equal(ours.predict(new), theirs.predict(new))


@pytest.mark.parametrize("seed", range(4))
def test_squared_hinge_minimises_its_primal(seed):
    X, y, _, _ = random_problem(seed)

    def primal(point):
        slack = np.maximum(0, 1 - (2 * y - 1) * (X @ point[1:] + point[0]))
        return point[1:] @ point[1:] / 2 + 0.7 * slack @ slack

    best = minimize(primal, np.zeros(X.shape[1] + 1))
    model = ExactSVC(0.7, "linear", loss="squared_hinge", tol=1e-7).fit(X, y)
    np.testing.assert_allclose(np.append(model.intercept_, model.coef_), best.x, atol=1e-3)
    assert model.dual_objective_[0] == pytest.approx(best.fun)


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_hard_margin_worked_by_hand(unit):
    X = unit * np.array([[0, 0], [-1, -3], [2, 2], [5, 3]])
    model = ExactSVC(np.inf, "linear").fit(X, [0, 0, 1, 1])
    np.testing.assert_allclose(model.coef_ * unit, [[0.5, 0.5]])
    assert model.intercept_ == pytest.approx([-1])
    assert model.support_.tolist() == [0, 2]


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
@pytest.mark.parametrize(
    ("kernel", "X", "y"),
    [
        ("linear", [[0, 0], [1, 1], [0, 1], [1, 0]], [0, 0, 1, 1]),
        ("rbf", [[1], [1], [2]], [0, 1, 1]),
        ("rbf", [[1], [1]], [0, 1]),
        ("linear", *make_blobs(200, centers=2, cluster_std=5, random_state=0)),
    ],
)
def test_hard_margin_on_inseparable_classes_is_an_error(kernel, X, y, loss):
    with pytest.raises(ValueError, match="not separable"):
        ExactSVC(np.inf, kernel, loss=loss).fit(X, y)


@pytest.mark.parametrize("seed", range(5))
def test_the_indefinite_kernel_ends_where_the_kkt_conditions_hold(seed):
    X, y, _, _ = random_problem(seed)
    model = ExactSVC(5, "sigmoid", 0.5, coef0=-1).fit(X, y)
    margins, alpha = (2 * y - 1) * model.decision_function(X), np.zeros(len(y))
    alpha[model.support_] = abs(model.dual_coef_[0])
    assert (margins[alpha < 5] > 1 - 1e-3).all()
    assert (margins[alpha > 0] < 1 + 1e-3).all()
    assert model.dual_coef_.sum() == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"C": 1e300}, [0, 1, 1]),
        ({"gamma": 1e300}, [0, 1, 1]),
        ({"C": 1e-300}, [1, 1, 1]),
        ({"C": 1e-300, "loss": "squared_hinge"}, [1, 1, 1]),
        ({"gamma": 0}, [1, 1, 1]),
    ],
)
def test_extreme_settings_give_the_limiting_model(options, expected):
    X = [[0.1], [1.3], [2.7]]
    assert ExactSVC(**options).fit(X, [0, 1, 1]).predict(X).tolist() == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"C": 0}, "C must be"),
        ({"C": np.nan}, "C must be"),
        ({"gamma": np.inf}, "gamma must be"),
        ({"kernel": "mlp"}, "kernel must be"),
        ({"kernel": "poly", "gamma": 1e200}, "overflows"),
        ({"C": 1e300}, "lower C"),
        ({"class_weight": {0: 0}}, "Only one class"),
    ],
)
def test_impossible_settings_are_explained(options, message):
    with pytest.raises(ValueError, match=message):
        ExactSVC(**options).fit([[1.0], [1.0], [2.0]], [0, 1, 1])


def test_too_many_samples_are_refused():
    with pytest.raises(ValueError, match="Use SGDSVC"):
        ExactSVC().fit(np.arange(20_001.0)[:, None], np.arange(20_001) % 2)


@parametrize_with_checks([ExactSVC(), ExactSVC(kernel="linear")])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf", "sigmoid"])
@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
def test_each_pair_of_a_wide_table_is_solved_as_if_alone(kernel, loss):
    X, y = np.random.default_rng(0).normal(size=(21, 50)), np.arange(21) % 3
    model = ExactSVC(kernel=kernel, gamma=0.01, loss=loss)
    together = model.fit(X, y).dual_objective_
    alone = [model.fit(X[y != out], y[y != out]).dual_objective_[0] for out in (2, 1, 0)]
    assert together == pytest.approx(alone)
