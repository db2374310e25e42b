import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.metrics import recall_score
from sklearn.model_selection import GridSearchCV, PredefinedSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVC
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.estimator_checks import parametrize_with_checks

from widesvm import MDSHSVC, ExactSVC, datasets
from widesvm.estimators.folds import inner_folds
from widesvm.estimators.normal_scores import NormalScores
from widesvm.fitness import engine
from widesvm.search import OPTIMIZERS


def quick(**options):
    return MDSHSVC(**{"population": 12, "iterations": 8, "random_state": 0, **options})


@pytest.fixture(scope="module")
def colon():
    return datasets.load("colon")


@parametrize_with_checks([MDSHSVC(population=8, iterations=3, max_features=k) for k in (None, 2)])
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
    [
        {"optimizer": "woa"},
        {"population": 1},
        {"cv": 1},
        {"sparsity": -1},
        {"density": 0},
        {"max_features": 0},
        {"max_features": 0.5},
    ],
)
def test_unusable_settings_are_explained(colon, options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must be"):
        quick(**options).fit(*colon)


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize("cap", [1, 8])
def test_a_capped_search_picks_from_the_screened_genes(colon, optimizer, cap):
    X, y = colon
    model = quick(optimizer=optimizer, max_features=cap).fit(X, y)
    assert 1 <= model.support_.sum() <= cap
    scores, shares = NormalScores().fit_transform(X), compute_sample_weight("balanced", y)
    covariances = np.array([np.cov(gene, y == "tumor", aweights=shares) for gene in scores.T])
    strength = covariances[:, 0, 1] ** 2 / covariances[:, 0, 0]
    assert set(np.flatnonzero(model.support_)) <= set(np.argsort(-strength)[: cap + 10])


def test_a_capped_model_is_a_balanced_svc_on_normal_scores(colon):
    X, y = colon
    model = quick(max_features=10).fit(X, y)
    genes = NormalScores().fit_transform(model.transform(X))
    svc = SVC(C=model.C_, gamma=model.gamma_, class_weight="balanced").fit(genes, y)
    np.testing.assert_allclose(model.decision_function(X), svc.decision_function(genes), atol=0.01)
    threaded = quick(max_features=10, n_jobs=3).fit(X, y)
    pd.testing.assert_frame_equal(model.history_, threaded.history_, check_exact=True)


def test_a_capped_search_serves_a_rare_and_faint_class():
    rng = np.random.default_rng(0)
    y = np.tile(np.repeat([0, 1, 2], [45, 45, 10]), 6)
    X = rng.normal(size=(600, 200))
    X[y == 0, :60] += 4
    X[y == 2, 60:64] += 2.5
    model = quick(max_features=8).fit(X[:100], y[:100])
    assert recall_score(y[100:], model.predict(X[100:]), average=None).min() > 0.8


def test_a_cap_above_the_number_of_genes(colon):
    assert quick(max_features=50).fit(colon[0].iloc[:, :3], colon[1]).support_.sum() <= 3


def test_a_hard_candidate_does_not_end_the_search(monkeypatch):
    monkeypatch.setattr(engine, "_PATIENCE", 10_000)
    X, y = np.random.default_rng(0).normal(size=(300, 10)), np.arange(300) % 2
    with pytest.warns(ConvergenceWarning, match="passed over"):
        model = quick(optimizer="random", iterations=3).fit(X, y)
    assert model.n_evaluations_ == 12 + 3 * 13
    assert model.search_accuracy_ > 0.5
    monkeypatch.setattr(engine, "_PATIENCE", 10**7)
    with pytest.raises(ValueError, match="Raise population"):
        quick().fit(X, y)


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
