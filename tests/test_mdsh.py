import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, PredefinedSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from widesvm import MDSHSVC, ExactSVC, datasets
from widesvm.estimators.folds import inner_folds
from widesvm.search import OPTIMIZERS


def quick(**options):
    return MDSHSVC(**{"population": 12, "iterations": 8, "random_state": 0, **options})


@pytest.fixture(scope="module")
def colon():
    return datasets.load("colon")


@parametrize_with_checks([MDSHSVC(population=8, iterations=3)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", ["colon", "srbct"])
def test_the_model_and_its_score_are_those_of_the_best_candidate(name):
    X, y = datasets.load(name)
    model = quick().fit(X, y)
    genes, svc = scale(model.transform(X)), SVC(C=model.C_, gamma=model.gamma_)
    accuracy = cross_val_score(svc, genes, y, cv=PredefinedSplit(model.folds_)).mean()
    assert model.search_accuracy_ == pytest.approx(accuracy)
    assert model.search_score_ == pytest.approx(accuracy - 0.01 * model.support_.mean())
    expected = svc.fit(genes, y).decision_function(genes)
    np.testing.assert_allclose(model.decision_function(X), expected, atol=0.01)
    last = model.history_.iloc[-1]
    assert (last.iteration, last.n_features) == (8, genes.shape[1])
    assert last.evaluations == model.n_evaluations_ == 12 + 8 * 13


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_one_seed_gives_one_result_for_any_n_jobs(colon, optimizer):
    first, *others = (
        quick(optimizer=optimizer, population=30, n_jobs=n_jobs).fit(*colon)
        for n_jobs in (None, 2, 5, -1)
    )
    for other in others:
        pd.testing.assert_frame_equal(first.history_, other.history_, check_exact=True)
        np.testing.assert_array_equal(first.support_, other.support_)


def test_prediction_needs_only_the_selected_genes_by_name(colon):
    X, y = colon
    model = quick().fit(X, y)
    genes = model.get_feature_names_out()
    assert genes.tolist() == X.columns[model.get_support()].tolist()
    assert model.set_output(transform="pandas").transform(X).columns.tolist() == genes.tolist()
    np.testing.assert_array_equal(
        model.decision_function(X[genes[::-1]]), model.decision_function(X)
    )
    with pytest.raises(ValueError, match=f"lacks the selected genes {genes[0]}."):
        model.predict(X[genes[1:]])


def test_pipeline_and_grid_search(colon):
    steps = make_pipeline(SimpleImputer(), quick(), StandardScaler(), ExactSVC(kernel="linear"))
    grid = GridSearchCV(steps.set_output(transform="pandas"), {"mdshsvc__sparsity": [0, 1]}, cv=2)
    best = grid.fit(*colon).best_estimator_
    assert set(best[-1].feature_names_in_) < set(colon[0].columns)
    assert grid.best_score_ > 0.65


def test_constant_genes_are_dropped_and_units_do_not_matter(colon):
    X, y = colon
    padded = (X * 2.0**-40).assign(zero=0.0, tenth=0.1, rounding=1 + 1e-15 * np.arange(len(X)))
    plain, other = quick().fit(X, y), quick().fit(padded, y)
    assert plain.get_feature_names_out().tolist() == other.get_feature_names_out().tolist()
    np.testing.assert_allclose(plain.decision_function(X), other.decision_function(padded))


def test_a_missing_value_counts_as_the_training_mean(colon):
    X, y = colon
    gappy = X.mask(np.random.default_rng(0).random(X.shape) < 0.1).assign(empty=np.nan)
    model = quick().fit(gappy, y)
    assert not model.support_[-1]
    np.testing.assert_allclose(
        model.decision_function(gappy[:5]), model.decision_function(gappy.fillna(gappy.mean())[:5])
    )
    genes = np.nan_to_num(scale(model.transform(gappy)))
    svc = SVC(C=model.C_, gamma=model.gamma_)
    accuracy = cross_val_score(svc, genes, y, cv=PredefinedSplit(model.folds_)).mean()
    assert model.search_accuracy_ == pytest.approx(accuracy)


def test_a_class_smaller_than_the_fold_count():
    y = np.repeat([0, 1, 2], [12, 3, 2])
    X = 10.0 * y[:, None] + np.random.default_rng(0).normal(size=(17, 6))
    model = quick().fit(X, y)
    assert model.search_accuracy_ == model.score(X, y) == 1


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[np.nan]] * 4, [0, 0, 1, 1], "Every feature is constant"),
        ([[0], [1], [np.inf], [3]], [0, 0, 1, 1], "infinity"),
        ([[0], [1], [1e200], [3]], [0, 0, 1, 1], "too large"),
        ([[0], [1], [2], [3]], [1, 1, 1, 1], "only one class"),
        ([[0], [1], [2], [3]], [0, 0, 0, 1], "more than 1 sample"),
        ([[0.1, 0]] * 4, [0, 0, 1, 1], "Every feature is constant"),
    ],
)
def test_unusable_data_is_explained(X, y, message):
    with pytest.raises(ValueError, match=message):
        quick().fit(X, y)


@pytest.mark.parametrize(
    "options",
    [{"optimizer": "woa"}, {"population": 1}, {"cv": 1}, {"sparsity": -1}, {"density": 0}],
)
def test_unusable_settings_are_explained(colon, options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must be"):
        quick(**options).fit(*colon)


def test_progress_bar(colon, capsys):
    quick().fit(*colon)
    assert capsys.readouterr().err == ""
    quick(verbose=True).fit(*colon)
    assert "116/116" in capsys.readouterr().err


@pytest.mark.parametrize("seed", range(5))
def test_inner_folds_are_stratified_and_keep_groups_whole(seed):
    rng = np.random.default_rng(seed)
    codes, groups = rng.integers(3, size=70), rng.choice(list("abcdefghijkl"), 70)
    for row in inner_folds(codes, 5, rng, repeats=2):
        counts = pd.crosstab(row, codes)
        assert len(counts) == 5
        assert (counts.max() - counts.min() <= 1).all()
    grouped = inner_folds(codes, 5, rng, groups, repeats=2)
    assert len({tuple(pd.factorize(row)[0]) for row in grouped}) == 2
    for row in grouped:
        assert (pd.Series(row).groupby(groups).nunique() == 1).all()
        assert len(set(row)) == 5
