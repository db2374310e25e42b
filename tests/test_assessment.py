import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score
from sklearn.svm import SVC

from widesvm import MDSHSVC, PanelSVC
from widesvm.assessment import effort, schedule, scoring
from widesvm.assessment.assess import assess
from widesvm.assessment.design.settle import Design
from widesvm.assessment.folds import Fold
from widesvm.evaluation.methods import make_method
from widesvm.evaluation.splits import outer_splits
from widesvm.report import methods_wording, wording
from widesvm.study.trial import run_trial


def planted(n=36, features=40, shift=2.5, classes=("case", "control")):
    rng = np.random.default_rng(n)
    codes = np.arange(n) % len(classes)
    X = rng.normal(size=(n, features))
    X[np.arange(n), codes] += shift
    return pd.DataFrame(X).add_prefix("g"), np.array(classes)[codes]


@pytest.mark.parametrize("method", [PanelSVC(4, include="g9"), MDSHSVC("gwo", 6, 3)])
def test_held_out_figures_are_those_of_independent_trials(method):
    X, y = planted(shift=1.5, classes=("b", "a", "c"))
    X.iloc[::7, 1] = np.nan
    groups = np.arange(36) % 18
    result = assess(X, y, method, groups, seed=4, repeats=2, shuffles=0)
    splits = outer_splits(y, groups=groups, repeats=2, seed=4)
    for row, estimator in enumerate([method, *map(make_method, schedule.BASELINES)]):
        trials = [run_trial(estimator, X, y, split, groups) for split in splits]
        truth = np.concatenate([y[split.test] for split in splits])
        expected = balanced_accuracy_score(truth, np.concatenate([t.predicted for t in trials]))
        assert result.methods["balanced_accuracy"][row] == pytest.approx(expected)
        if row == 0:
            chosen = pd.Series(np.mean([t.support for t in trials], axis=0), X.columns)
            assert [*result.panel["heldout_frequency"]] == [*chosen[result.panel["gene"]]]
            for split, trial in zip(splits, trials, strict=True):
                rows = split.repeat * 36 + split.test
                assert [*result.predictions["predicted"][rows]] == [*trial.predicted]
                np.testing.assert_allclose(result.scores.iloc[rows], trial.scores)
    assert {*result.panel["gene"]} == {*result.model.get_feature_names_out()}
    folds = result.predictions.groupby(["repeat", np.tile(groups, 2)])["fold"]
    assert (folds.nunique() == 1).all()


def test_signal_is_found_and_the_result_does_not_depend_on_the_jobs():
    X, y = planted()
    one, two = (assess(X, y, repeats=1, shuffles=19, n_jobs=jobs) for jobs in (1, 2))
    assert one.summary["found"]
    assert one.summary["shuffled_labels"]["p_value"] == 0.05
    assert {*one.panel["gene"][:2]} == {"g0", "g1"}
    assert one.summary == two.summary
    for name in ("panel", "predictions", "scores", "sizes", "shuffles"):
        pd.testing.assert_frame_equal(getattr(one, name), getattr(two, name), check_exact=True)


@pytest.mark.parametrize("method", ["panel", MDSHSVC(population=10, iterations=20)])
def test_noise_is_no_finding_at_any_size(method):
    X, y = planted(40, 400, shift=0)
    result = assess(X.to_numpy(), y, method, repeats=2)
    test = result.summary["shuffled_labels"]
    assert wording.verdict(result.summary).startswith("Nothing was found")
    assert test["p_value"] > 0.05
    assert test["shuffles"] < test["most_shuffles"]
    assert (result.sizes["low"] < 0.5).all()  # a curve that leaked would be near 1
    text = methods_wording.shuffled_labels(result.summary)
    assert ("full search was not run" in text) == (method != "panel")


def test_real_and_shuffled_labels_get_the_same_shortened_search(monkeypatch):
    monkeypatch.setattr(effort, "_SHUFFLE_BUDGETS", {19: np.inf})
    X, y = planted(shift=1.0)
    long, short = (
        assess(X, y, MDSHSVC(population=4, iterations=iterations), repeats=1)
        for iterations in (40, effort.SHORT_SEARCH)
    )
    assert long.summary["shuffled_labels"]["iterations"] == effort.SHORT_SEARCH
    assert short.summary["shuffled_labels"]["iterations"] is None
    assert (
        long.summary["shuffled_labels"]["observed"] == short.summary["shuffled_labels"]["observed"]
    )
    pd.testing.assert_frame_equal(long.shuffles, short.shuffles)


def test_the_interval_allows_for_overlapping_folds_and_for_patients():
    X, y = planted(shift=30)
    once, thrice, grouped = (
        assess(X[["g0"]], y, "panel", groups, repeats=repeats, shuffles=0).summary
        for repeats, groups in ((1, None), (3, None), (1, np.arange(36) % 12))
    )
    for summary, units, splits in ((once, 36, 5), (thrice, 36, 15), (grouped, 12, 5)):
        size = units / 5 / (1 / splits + 1 / 4)
        assert summary["heldout_interval"] == pytest.approx([size / (size + 1.959964**2), 1])


def test_the_interval_covers_chance_on_noise_despite_selection():
    """Wilson's interval at the plain number of samples falls well short here."""
    rng, codes, covered = np.random.default_rng(0), np.arange(40) % 2, []
    splits = outer_splits(codes, repeats=1)
    for X in rng.normal(size=(400, 40, 200)):
        folds = []
        for split in splits:
            zero, one = (X[split.train][codes[split.train] == c].mean(axis=0) for c in (0, 1))
            genes = np.abs(one - zero) >= np.sort(np.abs(one - zero))[-5]
            scores = (X[split.test] - (zero + one) / 2) @ ((one - zero) * genes)
            folds.append(Fold(split, (scores > 0).astype(int), scores, genes, {}))
        row = scoring.method_row(folds, codes, Design())
        covered.append(row["low"] <= 0.5 <= row["high"])
    assert 0.94 <= np.mean(covered) < 0.995


def test_a_perfect_score_on_folds_of_two_samples_is_no_finding():
    X, y = planted(6, 2, shift=30)
    summary = assess(X, y, repeats=1, shuffles=0).summary
    assert (summary["folds"], summary["heldout_balanced_accuracy"]) == (3, 1)
    assert (summary["shuffled_labels"]["p_value"], summary["found"]) == (1, False)
    assert "Shuffled labels do as well" not in wording.evidence(summary)


def test_a_test_too_weak_to_pass_does_not_say_that_nothing_was_found():
    X, y = planted(20, 2, shift=30)
    quick, full = (assess(X, y, repeats=1, shuffles=m).summary for m in (0, 19))
    assert (quick["heldout_balanced_accuracy"], quick["found"], full["found"]) == (1, False, True)
    assert wording.verdict(quick).startswith("Not confirmed")
    assert "Run the full test" in wording.evidence(quick)


@pytest.mark.parametrize("estimator", [PanelSVC(), MDSHSVC()])
def test_effort_falls_with_size_and_can_always_reach_significance(estimator):
    shapes = (62, 2000), (253, 15_154), (250, 150_000), (12_000, 1_000_000)
    plans = [effort.plan(estimator, features, np.arange(n) % 2) for n, features in shapes]
    assert plans[0].shuffles >= 39
    assert plans[1].shuffles >= 19
    assert plans[-1] == (1, 0, None)
    assert sorted(plans, key=lambda plan: plan[:2], reverse=True) == plans
    few, many = (effort.plan(estimator, 2000, np.arange(250) % classes) for classes in (2, 50))
    assert many.shuffles <= few.shuffles and many.repeats <= few.repeats
    assert effort.fit_cost(estimator, (250, 2000), 50) > 10 * effort.fit_cost(
        estimator, (250, 2000), 2
    )
    rows = np.arange(12_000)
    assert effort.plan(estimator, 10**6, rows % 2, None, 3, 19) == (3, 19, None)
    # Folds of a few samples or patients could show nothing without refitting.
    assert effort.plan(estimator, 2 * 10**6, rows[:20] % 2).shuffles == 19
    assert effort.plan(estimator, 10**6, rows % 2, rows % 10).shuffles == 19


@pytest.mark.parametrize(
    "change, message",
    [
        ({"method": SVC()}, "method must be"),
        ({"shuffles": 18}, "cannot give p"),
        ({"repeats": 0}, "repeats"),
        ({"y": ["a"] * 34 + ["b"] * 2}, "'b' has 2"),
        ({"y": ["a"] * 36}, "one class"),
        ({"X": planted()[0].rename(columns={"g1": "g0"})}, "several columns"),
        ({"X": np.ones((36, 5)), "n_jobs": 1}, "constant"),
    ],
)
def test_bad_input_is_named(change, message):
    X, y = planted()
    with pytest.raises(ValueError, match=message):
        assess(**{"X": X, "y": y} | change)
