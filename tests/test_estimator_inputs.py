"""Input in its less usual forms, through every estimator."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn import clone, config_context
from sklearn.svm import SVC

from widesvm import MDSHSVC, SGDSVC, ExactSVC, PanelSVC
from widesvm.evaluation.methods import make_method

SELECTORS = [MDSHSVC("mdsh", 6, 2, random_state=0), PanelSVC(random_state=0), make_method("rfe", 0)]
MODELS = [ExactSVC(), SGDSVC(random_state=0), SGDSVC(0.01, "linear", random_state=0), *SELECTORS]
y = np.arange(45) % 3
X = np.round(10 * np.random.default_rng(0).normal(size=(45, 8)) + 15 * np.eye(8)[y])
TABLE = pd.DataFrame(X, columns=[*"abcdefgh"])


def decisions(model, values=X, labels=y, **options):
    return clone(model).fit(values, labels, **options).decision_function(values)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_the_form_of_the_input_does_not_matter(model):
    expected, frozen = pytest.approx(decisions(model), abs=1e-6), np.asfortranarray(X)
    frozen.flags.writeable = False
    for values in frozen, X.astype("f4"), X.astype("i2"), TABLE.astype("Int64"):
        assert decisions(model, values) == expected
    for kind in "string", "category", "Int64":
        assert decisions(model, X, pd.Series(y).astype(kind)) == expected
    with config_context(transform_output="pandas"):
        assert decisions(model, TABLE) == expected
    refitted = clone(model).fit(TABLE[["a"]], y > 0).fit(X, y)
    assert pickle.loads(pickle.dumps(refitted)).decision_function(X) == expected


@pytest.mark.parametrize("kind", [object, "string", "category"])
@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_a_missing_text_label_is_named(model, kind):
    with pytest.raises(ValueError, match="missing labels"):
        clone(model).fit(X, pd.Series([None, *"ab" * 22], dtype=kind))


@pytest.mark.parametrize("model", SELECTORS, ids=repr)
def test_groups_may_be_any_sequence_without_gaps(model):
    groups = np.arange(45) // 2
    names = tuple(f"patient {group}" for group in groups)
    assert (decisions(model, groups=names) == decisions(model, groups=groups)).all()
    for gap in None, np.nan:
        with pytest.raises(ValueError, match="groups has missing"):
            decisions(model, groups=(gap, *names[1:]))


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize("model", SELECTORS, ids=repr)
def test_a_series_is_refused(model):
    with pytest.raises(ValueError, match="2-dimensional"):
        clone(model).fit(TABLE, y).predict(TABLE.iloc[0])


@pytest.mark.parametrize("rows", [slice(1), slice(0, None, 3), slice(1, None, 3)])
@pytest.mark.parametrize("code", [999_999, -1e9])
def test_far_samples_do_not_blur_the_rbf_kernel(rows, code):
    points = np.random.default_rng(0).normal(size=(100, 2))
    labels = np.hypot(*points.T) > 1.1
    points[rows, 0] = code
    K = np.exp(-cdist(points, points, "sqeuclidean"))
    expected = SVC(kernel="precomputed", tol=1e-8).fit(K, labels).decision_function(K)
    for model in ExactSVC(gamma=1), SGDSVC(gamma=1, tol=1e-7, random_state=0):
        assert decisions(model, points, labels) == pytest.approx(expected, abs=5e-3)


def test_class_weights_find_text_labels_that_look_like_numbers():
    expected = SVC(class_weight={1: 5}, tol=1e-8).fit(X, y).decision_function(X)
    for weights in {"1": 5}, {"0": 1, "1": 5, "2": 1, "absent": 9}:
        found = decisions(ExactSVC(class_weight=weights), X, y.astype(str))
        assert found == pytest.approx(expected, abs=1e-3)
    for weights in {1: 5}, "even":
        with pytest.raises(ValueError, match="class_weight"):
            ExactSVC(class_weight=weights).fit(X, y.astype(str))


@pytest.mark.parametrize("kind", [ExactSVC, SGDSVC])
def test_an_overflowing_decision_names_no_class(kind):
    with pytest.raises(ValueError, match="overflows"):
        kind(kernel="poly").fit(X, y).predict(X * 1e120)


@pytest.mark.parametrize("kind", [ExactSVC, SGDSVC])
def test_a_fitted_model_keeps_its_kernel(kind):
    model = kind(0.01, "linear").fit(X, y)
    before = model.decision_function(X)
    assert (model.set_params(kernel="rbf").decision_function(X) == before).all()
    assert not hasattr(model.fit(X, y).set_params(kernel="linear"), "coef_")
