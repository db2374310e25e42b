import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.decomposition import PCA
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest, VarianceThreshold
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, ShuffleSplit, cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_info, threadpool_limits

from widesvm import MDSHSVC
from widesvm.evaluation.methods import METHODS, make_method
from widesvm.evaluation.splits import outer_splits
from widesvm.study.introspection import selected_features
from widesvm.study.trial import run_trial


def planted(classes=2, n=48, width=30):
    """Only columns 3 and 7 tell the classes apart."""
    rng = np.random.default_rng(0)
    codes = np.arange(n) % classes
    X = rng.normal(size=(n, width))
    X[:, [3, 7]] += 2 * codes[:, None]
    return X, np.array(["a", "b", "c"])[codes]


@pytest.mark.parametrize("seed", range(30))
def test_splits_partition_the_samples_keep_groups_whole_and_hold_every_class(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(6, 40, rng.integers(2, 5))
    y = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    groups = rng.integers(len(y) // 2, size=len(y)) if seed % 2 else None
    splits = outer_splits(y, groups=groups, repeats=2, seed=seed)
    for repeat in range(2):
        tested = np.concatenate([split.test for split in splits if split.repeat == repeat])
        assert sorted(tested) == list(range(len(y)))
    for split in splits:
        assert sorted([*split.train, *split.test]) == list(range(len(y)))
        assert set(y[split.test]) == set(y[split.train]) == set(y)
        if groups is None:
            assert np.abs(np.bincount(y[split.test]) - sizes / 5).max() < 1
        else:
            assert not set(groups[split.train]) & set(groups[split.test])


def test_more_trials_keep_the_earlier_ones_and_each_has_its_own_seed():
    y = np.arange(62) % 2
    few, many, other = outer_splits(y, 7), outer_splits(y, 30), outer_splits(y, 7, seed=1)
    assert [(s.seed, *s.test) for s in few] == [(s.seed, *s.test) for s in many[:7]]
    assert [s.trial for s in many] == list(range(30))
    assert len({s.seed for s in many + other}) == len({tuple(s.test) for s in many + other}) == 37


def test_repeats_differ_when_all_groups_differ_in_size():
    groups = np.repeat(np.arange(14), np.arange(1, 15))
    assert len({tuple(s.test) for s in outer_splits(groups % 2, 30, groups)}) > 20


def test_a_small_class_lowers_the_fold_count_so_guessing_stays_at_chance():
    X, y = np.zeros((43, 2)), np.repeat(["common", "rare"], [40, 3])
    splits = outer_splits(y, repeats=1)
    scores = [run_trial(DummyClassifier(), X, y, s).metrics["balanced_accuracy"] for s in splits]
    assert scores == [0.5] * 3


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (["a"] * 9 + ["b"] * 2, {}, "3 samples in each class, and 'b' has 2"),
        ([0] * 6 + [1] * 6, {"groups": [*range(6), 6, 6, 6, 7, 7, 7]}, "3 groups.*'1' has 2"),
        ([0, 1] * 6, {"groups": [1, 2]}, r"expected \(12,\)"),
        ([0, 1] * 6, {"groups": [None, *range(11)]}, "missing"),
        ([0, 1, np.nan] * 6, {}, "missing"),
        ([0] * 12, {}, "one class"),
        ([0, 1] * 6, {"trials": 0}, "trials"),
        ([0, 1] * 6, {"folds": 1}, "folds"),
        ([0, 1] * 6, {"seed": -1}, "seed"),
    ],
)
def test_impossible_splits_are_refused(y, options, message):
    with pytest.raises(ValueError, match=message):
        outer_splits(y, **options)


@pytest.mark.parametrize("classes", [2, 3])
def test_metrics_match_scikit_learns_cross_validation(classes):
    X, y = planted(classes, n=50)
    model, splits = make_pipeline(StandardScaler(), SVC()), outer_splits(y, 5)
    names = {
        "accuracy": "accuracy",
        "balanced_accuracy": "balanced_accuracy",
        "macro_f1": "f1_macro",
    }
    cv = [(split.train, split.test) for split in splits]
    expected = cross_validate(model, X, y, cv=cv, scoring=names, return_estimator=True)
    for number, split in enumerate(splits):
        trial = run_trial(model, X, y, split)
        for name in names:
            assert trial.metrics[name] == pytest.approx(expected[f"test_{name}"][number])
        fitted = expected["estimator"][number]
        np.testing.assert_allclose(trial.scores, fitted.decision_function(X[split.test]))


@pytest.mark.parametrize("name", METHODS)
def test_held_out_samples_cannot_change_the_model(name):
    X, y = planted()
    split = outer_splits(y, 1)[0]
    model = make_method(name, population=6, iterations=2)
    spoiled_X, spoiled_y = X.copy(), y.copy()
    spoiled_X[split.test[1:]] *= 100
    spoiled_y[split.test] = y[split.test[::-1]]
    clean, spoiled = run_trial(model, X, y, split), run_trial(model, spoiled_X, spoiled_y, split)
    assert (clean.support == spoiled.support).all()
    assert clean.scores[0] == pytest.approx(spoiled.scores[0], abs=1e-9)


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(StandardScaler(), RandomForestClassifier(3)),
        GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 9]}, cv=ShuffleSplit(2)),
    ],
)
def test_the_split_seeds_nested_estimators_and_unseeded_splitters(model):
    X, y = planted()
    split = outer_splits(y, 1)[0]

    def outcome(seed):
        trial = run_trial(model, X, y, split._replace(seed=seed))
        return str((trial.metrics["search_score"], trial.scores))

    assert outcome(1) == outcome(1)
    assert len({outcome(seed) for seed in range(4)}) > 1


class Spy(ClassifierMixin, BaseEstimator):
    """Its scores tell what `fit` saw: the groups' total, and the most threads of any pool."""

    def fit(self, X, y, groups=None):
        self.classes_ = np.unique(y)
        self.seen_ = np.sum(groups), max(pool["num_threads"] for pool in threadpool_info())
        return self

    def predict(self, X):
        return np.repeat(self.classes_[0], len(X))

    def decision_function(self, X):
        return self.seen_


@pytest.mark.parametrize("routing", [False, True])
def test_training_groups_reach_fit_and_blas_has_one_thread(routing):
    X, y = planted()
    groups = np.arange(len(y)) // 2
    split = outer_splits(y, 1, groups)[0]
    with sklearn.config_context(enable_metadata_routing=routing), threadpool_limits(2):
        spy = Spy().set_fit_request(groups=True) if routing else Spy()
        for model in (spy, make_pipeline(StandardScaler(), "passthrough", make_pipeline(spy))):
            assert list(run_trial(model, X, y, split, groups).scores) == [
                groups[split.train].sum(),
                1,
            ]


@pytest.mark.parametrize("cv", [5, GroupKFold(3)])
def test_a_tuner_does_not_recognise_a_patient_across_its_folds(cv):
    rng = np.random.default_rng(0)
    groups = np.tile(np.arange(40), 3)
    X, y = rng.normal(size=(40, 20))[groups], groups % 2
    model = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1]}, cv=cv)
    trial = run_trial(model, X, y, outer_splits(y, 1, groups)[0], groups)
    assert trial.metrics["search_accuracy"] < 0.8  # 1.0 if copies of a patient straddle folds


@pytest.mark.parametrize("as_frame", [False, True])
@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([VarianceThreshold(), StandardScaler(), SelectKBest(k=2), SVC()], [3, 7]),
        ([FunctionTransformer(np.arcsinh), VarianceThreshold(), SelectKBest(k=2), SVC()], [3, 7]),
        ([SimpleImputer(), LogisticRegression(C=0.15, l1_ratio=1, solver="liblinear")], [3, 7]),
        ([VarianceThreshold(), PCA(5), SelectKBest(k=1), SVC()], range(1, 30)),
        ([KNeighborsClassifier()], range(30)),
    ],
)
def test_selected_features_are_traced_to_the_input_columns(steps, expected, as_frame):
    X, y = planted()
    X[:, 0] = 0
    X = pd.DataFrame(X).add_prefix("gene") if as_frame else X
    model = GridSearchCV(make_pipeline(*steps), {}, cv=2).fit(X, y)
    assert list(np.flatnonzero(selected_features(model, 30))) == list(expected)


def test_a_search_is_recorded_as_it_ran():
    X, y = planted()
    split = outer_splits(y, 1)[0]
    trial = run_trial(make_pipeline(MDSHSVC("ga", 8, 20)), X, y, split)
    direct = MDSHSVC("ga", 8, 20, random_state=split.seed).fit(X[split.train], y[split.train])
    assert (trial.support == direct.support_).all()
    assert trial.metrics["search_score"] == direct.search_score_
    assert trial.metrics["evaluations"] == direct.n_evaluations_
    history = direct.history_.set_index("evaluations")["best_score"]
    curve = trial.curve.set_index("evaluations")["best_score"]
    assert len(curve) < len(history)
    assert curve.reindex(history.index).ffill().equals(history)
