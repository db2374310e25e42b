from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from widesvm import PanelSVC, datasets, load_results
from widesvm.estimators.panel.scores import PanelScores
from widesvm.evaluation.methods import make_method
from widesvm.evaluation.splits import outer_splits
from widesvm.study.trial import run_trial


def planted(n=100, genes=300, shifts=(2.0, 2.0, 2.0), seed=0, every=2):
    X = np.random.default_rng(seed).standard_normal((n, genes))
    y = (np.arange(n) % every == 0).astype(int)
    X[:, : len(shifts)] += np.outer(y, shifts)
    return X, y


def fit(X, y, groups=None, **options):
    return PanelSVC(**{"random_state": 0, **options}).fit(X, y, groups)


def chosen(model):
    return set(model.get_support(indices=True))


@pytest.fixture(scope="module")
def colon():
    X, y = datasets.load("colon")
    return X, y, fit(X, y)


@parametrize_with_checks([PanelSVC()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("seed", range(3))
def test_it_keeps_the_planted_genes_and_little_else(seed):
    model = fit(*planted(shifts=[1.5] * 3, seed=seed))
    assert {0, 1, 2} <= chosen(model)
    assert len(chosen(model)) <= 5


def test_one_decisive_gene_is_a_panel_of_one():
    assert chosen(fit(*planted(shifts=[8]))) == {0}


@pytest.mark.parametrize("cap", [1, 2, 7, 33])
def test_the_cap_is_hard_and_is_filled_without_a_tolerance(colon, cap):
    X, y, _ = colon
    assert 1 <= fit(X, y, max_features=cap).support_.sum() <= cap
    assert fit(X, y, max_features=cap, tolerance=None).support_.sum() == cap


@pytest.mark.parametrize(("classes", "cap"), [(2, 20), (3, 50), (5, 110), (9, 150)])
def test_the_default_cap_follows_the_classes(classes, cap):
    X, y = planted(45, shifts=[])[0], np.arange(45) % classes
    assert fit(X, y, tolerance=None).support_.sum() == cap
    assert fit(X, y, tolerance=None, max_features=7).support_.sum() == 7


def test_a_wider_tolerance_gives_fewer_genes():
    X, y = datasets.load("srbct")
    sizes = [fit(X, y, tolerance=t).support_.sum() for t in (0.0, 0.05, 0.3, 1.0)]
    assert sizes == sorted(sizes, reverse=True)
    assert sizes[0] > sizes[1] > sizes[3] == 1


@pytest.mark.parametrize(("name", "least"), [("colon", 0.8), ("srbct", 0.95)])
def test_held_out_accuracy_on_real_cohorts(name, least):
    X, y = (part.to_numpy() for part in datasets.load(name))
    scores = [
        balanced_accuracy_score(y[s.test], fit(X[s.train], y[s.train]).predict(X[s.test]))
        for s in outer_splits(y, 10)
    ]
    assert np.mean(scores) > least


def test_the_model_is_a_balanced_svc_on_panel_scores(colon):
    X, y, model = colon
    scores = PanelScores().fit_transform(X.loc[:, model.support_], y)
    moments = np.cov(y == "tumor", scores.T, aweights=1 / y.map(y.value_counts()))
    signal = np.abs(moments[0, 1:]) / np.sqrt(moments.diagonal()[1:])
    scores *= signal / np.sqrt(np.mean(signal**2))
    oracle = SVC(C=model.C_, gamma=model.gamma_, class_weight="balanced").fit(scores, y)
    assert model.decision_function(X) == pytest.approx(oracle.decision_function(scores), abs=5e-3)


def test_prediction_needs_only_the_panel_and_no_other_sample(colon):
    X, _, model = colon
    whole = model.decision_function(X)
    panel = X[model.panel_["gene"]]
    assert model.decision_function(panel) == pytest.approx(whole)
    alone = [model.decision_function(panel.iloc[[row]])[0] for row in range(5)]
    assert alone == pytest.approx(whole[:5])


def test_one_seed_gives_one_result_on_any_number_of_threads(colon):
    X, y, model = colon
    again = fit(X, y, n_jobs=2)
    pd.testing.assert_frame_equal(again.panel_, model.panel_, check_exact=True)
    pd.testing.assert_frame_equal(again.size_curve_, model.size_curve_, check_exact=True)
    assert list(fit(X, y, random_state=1).ranking_) == list(model.ranking_)


def test_units_do_not_matter(colon):
    X, y, model = colon
    rescaled = (X + 1e4) * 10.0 ** np.random.default_rng(0).integers(-200, 200, X.shape[1])
    again = fit(rescaled, y)
    assert chosen(again) == chosen(model)
    assert again.decision_function(rescaled) == pytest.approx(model.decision_function(X), abs=5e-3)


def test_the_size_curve_is_at_chance_on_noise():
    curves = [fit(*planted(60, 500, [], seed)).size_curve_ for seed in range(12)]
    assert pd.concat(curves)["balanced_accuracy"].mean() == pytest.approx(0.5, abs=0.06)


def test_groups_keep_a_patient_out_of_its_own_inner_training_folds():
    leaky, grouped = [], []
    for seed in range(5):
        X, y = planted(30, 300, [], seed)
        X, y, patients = X.repeat(3, axis=0), y.repeat(3), np.arange(30).repeat(3)
        leaky.append(fit(X, y).size_curve_["balanced_accuracy"].iloc[-1])
        grouped.append(fit(X, y, patients).size_curve_["balanced_accuracy"].iloc[-1])
    assert np.mean(leaky) > 0.85
    assert np.mean(grouped) < 0.65


def test_a_rare_class_is_recalled():
    model = fit(*planted(150, shifts=[1.5] * 3, every=10))
    X, y = planted(1000, shifts=[1.5] * 3, seed=1, every=10)
    assert model.predict(X)[y == 1].mean() > 0.7


def test_every_class_gets_a_marker():
    X, y = planted(120, shifts=[])[0], np.repeat(range(4), [60, 30, 20, 10])
    X[:, :4] += 3 * np.eye(4)[y]
    table = fit(X, y).panel_.set_index("gene")
    assert [table.loc[f"x{c}", "direction"] for c in range(4)] == [
        f"higher in {c}" for c in range(4)
    ]


def test_a_class_of_one_sample_does_not_break_the_folds():
    X, y = planted(41)
    y[-1] = 2
    assert (fit(X, y).predict(X) == y).mean() > 0.9


def test_missing_values_are_filled_from_the_training_data():
    X, y = planted()
    X[np.random.default_rng(1).random(X.shape) < 0.15] = np.nan
    X[:, 5] = np.nan
    model = fit(X, y)
    assert {0, 1, 2} <= chosen(model) and 5 not in chosen(model)
    new = planted(seed=2)[0]
    gap, typical = new.copy(), new.copy()
    gap[:, 0], typical[:, 0] = np.nan, np.nanmedian(X[:, 0])
    expected = model.decision_function(typical)  # the centre of a symmetric gene is its median
    assert model.decision_function(gap) == pytest.approx(expected, abs=0.01)


def test_a_wild_value_neither_hides_a_gene_nor_makes_one():
    X, y = planted()
    X[1, 0] = X[0, 9] = 1e9
    assert {0, 1, 2} <= chosen(fit(X, y)) and 9 not in chosen(fit(X, y))


def test_a_copy_is_a_substitute_and_not_a_second_gene():
    X, y = planted()
    X[:, 50] = 3 * X[:, 0] + 0.01 * X[:, 50]
    model = fit(X, y, tolerance=None)
    (kept,) = chosen(model) & {0, 50}
    assert model.panel_.set_index("gene").loc[f"x{kept}", "substitutes"] == f"x{50 - kept} (1.00)"


def joint(kind, n, seed):
    X, y = planted(n, shifts=[], seed=seed)
    if kind == "xor":
        X[:, 20] = np.abs(X[:, 20]) * np.sign(X[:, 10]) * (2 * y - 1)
    else:
        difference = 0.12 * (X[:, 20] + 3 * (y - 0.5))
        X[:, 10], X[:, 20] = X[:, 10] + difference, X[:, 10] - difference
    return X, y


@pytest.mark.parametrize("kind", ["xor", "contrast"])
def test_a_pair_that_matters_only_jointly_is_found_and_used(kind):
    X, y = joint(kind, 120, 0)
    model = fit(X, y)
    partners = dict(model.panel_[["gene", "partner"]].to_numpy())
    assert partners == {"x10": "x20", "x20": "x10"}
    assert model.score(*joint(kind, 500, 1)) > 0.85
    assert fit(X, y, pair_search=0).score(*joint(kind, 500, 1)) < 0.65
    assert not {10, 20} <= chosen(fit(X, y, exclude=[10]))


def test_a_pair_is_not_cut_in_half_by_the_cap():
    X, y = joint("xor", 120, 0)
    assert not {10, 20} & chosen(fit(X, y, max_features=2, include=[7], tolerance=None))


def test_genes_are_forced_in_and_kept_out_by_name_or_position(colon):
    X, y, model = colon
    best = list(model.panel_["gene"][:3])
    other = fit(X, y, include=[X.columns[5], 9, 9], exclude=best, max_features=6)
    assert list(other.ranking_[:2]) == [5, 9] and {5, 9} <= chosen(other)
    assert len(chosen(other)) <= 6
    assert not set(best) & set(other.panel_["gene"])
    assert not any(f"{gene} (" in " ".join(other.panel_["substitutes"]) for gene in best)
    assert chosen(fit(X, y, include=X.columns[5], max_features=1)) == {5}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"include": ["TP53"]}, "'TP53', which is no column"),
        ({"exclude": [300]}, "positions from 0 to 299"),
        ({"include": [-1]}, "positions from 0 to 299"),
        ({"include": [True, False]}, "positions from 0 to 299"),
        ({"include": [1], "exclude": [1]}, "both include and exclude"),
        ({"include": [1, 2], "max_features": 1}, "include has 2 genes"),
        ({"exclude": range(300)}, "nothing to select"),
        ({"max_features": 0}, "max_features"),
        ({"max_features": 1001}, "max_features"),
        ({"tolerance": -1}, "tolerance"),
        ({"pair_search": 0.5}, "pair_search"),
        ({"cv": 1}, "cv"),
    ],
)
def test_bad_parameters_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        fit(*planted(), **options)


def test_constant_genes_are_never_chosen():
    X, y = planted(genes=6, shifts=[1])
    X[:, 2:] = 0.1
    assert chosen(fit(X, y, tolerance=None)) == {0, 1}
    with pytest.raises(ValueError, match="constant"):
        fit(X[:, 2:], y)


def test_the_tables_describe_the_chosen_panel(colon):
    X, _, model = colon
    size = model.support_.sum()
    assert list(model.panel_["gene"]) == list(X.columns[model.ranking_[:size]])
    assert set(model.panel_["gene"]) == set(model.get_feature_names_out())
    row = model.size_curve_.set_index("size").loc[size]
    assert (row["balanced_accuracy"], row["gamma"]) == (model.search_accuracy_, model.gamma_)
    assert model.history_["evaluations"].iloc[-1] == model.n_evaluations_


def test_frequency_tells_real_genes_from_chance_ones():
    frequency = fit(*planted(), tolerance=None).panel_["frequency"]
    assert (frequency[:3] == 1).all()
    assert frequency[3:].mean() < 0.7


def test_staged_predictions_are_those_of_each_smaller_panel():
    (X, y), new = planted(shifts=[1] * 5), planted(seed=1)[0]
    staged = fit(X, y).staged_predict(new)
    for size in (1, 4, 20):
        assert (staged[size] == fit(X, y, max_features=size, tolerance=None).predict(new)).all()


def test_with_many_classes_the_staged_predictions_hold_the_model_s_own():
    X, y = datasets.load("srbct")
    model, new = fit(X, y), X.sample(frac=1, random_state=0).set_axis(X.index) / 2 + X / 2
    assert (model.staged_predict(new)[model.support_.sum()] == model.predict(new)).all()


def test_the_curve_of_a_large_sorted_cohort_matches_fresh_samples():
    X, y = planted(1500, 30, [1.0] * 3, every=5)
    model = fit(X[np.argsort(y)], np.sort(y), max_features=6)
    new, truth = planted(5000, 30, [1.0] * 3, seed=1, every=5)
    assert chosen(model) == {0, 1, 2}
    fresh = balanced_accuracy_score(truth, model.predict(new))
    assert model.search_accuracy_ == pytest.approx(fresh, abs=0.03)


def test_the_stored_comparison_is_complete_and_todays_code_gives_it_again():
    """All but a near-tie or two, which may fall the other way on another CPU."""
    X, y = (part.to_numpy() for part in datasets.load("colon"))
    folder, agreed = Path(__file__).parents[1] / "data" / "results", 0
    for table, method, estimator in [
        ("panel", "panel", PanelSVC()),
        ("panel_peers", "ftest/normal/free", make_method("ftest", scaling="normal")),
        ("panel_peers", "l1/standard/capped", make_method("l1", max_features=20)),
    ]:
        study = load_results(folder, table)
        assert set(study.trials.groupby("method").size()) == {7 * 25}
        rows = study.trials[
            (study.trials["dataset"] == "colon") & (study.trials["method"] == method)
        ]
        stored = study.masks("colon", method), rows["balanced_accuracy"]
        splits = outer_splits(y, 5, seed=study.settings["seed"])
        for split, mask, accuracy in zip(splits, *stored, strict=False):
            trial = run_trial(estimator, X, y, split)
            same = np.isclose(trial.metrics["balanced_accuracy"], accuracy)
            agreed += same and (trial.support == mask).all()
    assert agreed >= 13


@pytest.mark.parametrize(
    ("n", "classes", "limit"), [(12_001, 2, "12,000"), (204, 51, "50 classes")]
)
def test_input_past_a_limit_is_refused(n, classes, limit):
    with pytest.raises(ValueError, match=limit):
        fit(np.arange(n)[:, None], np.arange(n) % classes)
