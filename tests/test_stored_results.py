"""The committed study in data/results is complete, and today's code gives it again."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from widesvm import MDSHSVC, PanelSVC, datasets, load_results
from widesvm.assessment.design.settle import Design
from widesvm.evaluation.methods import METHODS, SEARCHES
from widesvm.evaluation.splits import outer_splits
from widesvm.evaluation.statistics import mean_interval
from widesvm.paper import stored_study as paper
from widesvm.study.run import study_settings
from widesvm.study.trial import run_trial


@cache
def stored(table):
    return load_results(Path(__file__).parents[1] / "data" / "results", table)


@pytest.fixture(scope="module")
def colon():
    return datasets.load("colon")


@pytest.mark.parametrize(
    ("table", "count"),
    [
        ("comparison", 90),
        ("ablation", 90),
        ("capped", 90),
        ("variants", 30),
        ("shuffled", 30),
        ("reshuffled", 300),
    ],
)
def test_each_table_is_complete_at_full_size(table, count):
    study, estimators = stored(table), paper.estimators(table)
    trials = study.trials
    today = study_settings({}, estimators, 30, 5, 0)["methods"]
    defaults = {name: type(estimator)() for name, estimator in estimators.items()}
    defaults = study_settings({}, defaults, 30, 5, 0)["methods"]  # for parameters added since
    assert {
        name: defaults[name] | kept for name, kept in study.settings["methods"].items()
    } == today
    assert dict(trials["method"].value_counts()) == dict.fromkeys(estimators, count)
    assert not trials.duplicated(["dataset", "method", "trial"]).any()
    assert trials["balanced_accuracy"].between(0, 1).all()
    searches = trials[[isinstance(estimators[name], MDSHSVC) for name in trials["method"]]]
    assert (searches["evaluations"] == 11_050).all()
    ends = searches.merge(study.curves, on=["dataset", "method", "trial", "evaluations"])
    assert len(ends) == len(searches)
    np.testing.assert_allclose(ends["best_score"], ends["search_score"], atol=1e-9)
    sizes = [int.from_bytes(mask).bit_count() for mask in study.genes["mask"]]
    assert sizes == list(trials["n_features"])


def test_the_data_is_todays(colon):
    today = study_settings({"colon": (*colon, Design())}, {}, 30, 5, 0)["datasets"]["colon"]
    assert stored("comparison").settings["datasets"]["colon"] == today


def test_trials_recomputed_from_their_seeds_agree(colon):
    """One near-tie that falls the other way, as on another CPU, sends a search elsewhere.

    So every search must start as stored, all but two must end so, and no other method may differ.
    """
    study, estimators = stored("comparison"), paper.estimators("comparison")
    rows = study.trials.query("dataset == 'colon'").set_index(["method", "trial"])
    different = []
    for method, split in zip(METHODS, outer_splits(colon[1], 30)[::2], strict=False):
        trial, row = run_trial(estimators[method], *colon, split), rows.loc[method, split.trial]
        assert row["seed"] == split.seed
        if method in SEARCHES:
            start = study.convergence("colon", method)[split.trial].iloc[0]
            assert trial.curve["best_score"].iloc[0] == pytest.approx(start)
        metrics = {name: value for name, value in trial.metrics.items() if "seconds" not in name}
        same_genes = (trial.support == study.masks("colon", method)[split.trial]).all()
        if not same_genes or metrics != pytest.approx(dict(row[list(metrics)]), nan_ok=True):
            different.append(method)
    assert set(different) <= set(SEARCHES)
    assert len(different) <= 2, different


def test_a_capped_trial_recomputed_from_its_seed_agrees(colon):
    split, study = outer_splits(colon[1], 30)[0], stored("capped")
    trial = run_trial(paper.estimators("capped")["random"], *colon, split)
    assert (trial.support == study.masks("colon", "random")[0]).all()
    assert study.trials["n_features"].max() <= paper.CAP


def test_with_twenty_genes_mdsh_is_no_worse_than_its_papers_form_and_is_stable():
    capped, free = (stored(t).summary().query("method == 'mdsh'") for t in ("capped", "comparison"))
    assert capped["balanced_accuracy"].mean() >= free["balanced_accuracy"].mean()
    assert capped["stability"].min() >= 0.25


def test_the_stored_panels_are_todays(colon):
    study = stored("comparison")
    rows = study.trials.query("dataset == 'colon' and method == 'panel'").itertuples()
    splits = outer_splits(colon[1], 10, seed=study.settings["seed"])
    for row, mask, split in zip(rows, study.masks("colon", "panel"), splits, strict=False):
        trial = run_trial(PanelSVC(), *colon, split)
        assert (trial.support == mask).all()
        for name in ("balanced_accuracy", "search_accuracy", "C", "gamma"):
            assert trial.metrics[name] == pytest.approx(getattr(row, name))


def test_scikit_learn_gets_the_stored_accuracy_from_the_stored_genes(colon):
    study, X, y = stored("comparison"), colon[0].to_numpy(), colon[1].to_numpy()
    rows = study.trials.query("dataset == 'colon' and method == 'mdsh'").itertuples()
    agreed = 0
    for row, mask, split in zip(rows, study.masks("colon", "mdsh"), outer_splits(y), strict=True):
        model = make_pipeline(StandardScaler(), SVC(C=row.C, gamma=row.gamma))
        predicted = model.fit(X[split.train][:, mask], y[split.train]).predict(
            X[split.test][:, mask]
        )
        agreed += np.isclose(
            balanced_accuracy_score(y[split.test], predicted), row.balanced_accuracy
        )
    assert agreed >= 29  # a sample may lie within the solvers' tolerance of the boundary


@pytest.mark.parametrize(
    ("table", "method", "ceiling"),
    [*(("shuffled", method, 0.65) for method in METHODS), ("reshuffled", "l1", 0.53)],
)
def test_on_shuffled_labels_every_method_is_at_chance(table, method, ceiling):
    scores = stored(table).trials.query("method == @method")["balanced_accuracy"]
    low, high = mean_interval(scores, ratio=0, level=1 - 0.01 / len(METHODS))  # 99% for all at once
    assert low < 0.5 < high < ceiling


def test_the_command_writes_what_it_runs_and_keeps_it_if_a_trial_fails(tmp_path, monkeypatch):
    monkeypatch.setattr(paper, "METHODS", ["linear"])
    monkeypatch.setitem(paper.SHUFFLES, "shuffled", range(2))
    words = ["--tables", "shuffled", "--jobs", "1", "--out", tmp_path, "--store", tmp_path / "kept"]
    assert paper.main([*map(str, words)]) == 0
    expected = stored("shuffled").trials.query("method == 'linear'")["balanced_accuracy"][:2]
    assert list(load_results(tmp_path, "shuffled").trials["balanced_accuracy"]) == list(expected)

    monkeypatch.setattr(paper, "METHODS", ["ftest", "linear"])
    kept = load_results(tmp_path, "shuffled")
    assert paper.main([*map(str, words), "--methods", "ftest"]) == 0
    both = load_results(tmp_path, "shuffled")
    assert list(both.trials["method"]) == list(both.genes["method"]) == ["ftest", "linear"] * 2
    assert both.trials[1::2].reset_index(drop=True).equals(kept.trials)

    before = (tmp_path / "shuffled.csv").read_bytes()
    monkeypatch.setattr(paper, "estimators", lambda table: {"broken": SVC(C=-1)})
    with pytest.warns(RuntimeWarning, match="2 of 2 trials failed"):
        assert paper.main([*map(str, words)]) == 1
    assert (tmp_path / "shuffled.csv").read_bytes() == before


def test_a_study_saved_in_format_1_opens_whole():
    study = load_results(Path(__file__).parent / "stored" / "format-1")
    summary = study.summary().set_index("method")
    expected = {"panel": 0.862, "mdsh": 0.721, "l1": 0.817}
    assert summary["balanced_accuracy"].to_dict() == pytest.approx(expected, abs=1e-3)
    searches = study.trials.query("method == 'mdsh'")
    assert study.masks("colon", "mdsh").sum(axis=1).tolist() == searches["n_features"].tolist()
    np.testing.assert_allclose(
        study.convergence("colon", "mdsh").iloc[-1], searches["search_score"]
    )
