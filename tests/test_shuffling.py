"""The shuffled-label tests keep their level, and the interval reflects the number of samples."""

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import balanced_accuracy_score

from widesvm.assessment import shuffling
from widesvm.evaluation.balanced_accuracy import effective_size, shares, wilson
from widesvm.evaluation.splits import Split, outer_splits


def nearest_neighbour(X):
    distances = np.square(X[:, None] - X).sum(axis=2)
    return lambda y, s: y[s.train][distances[np.ix_(s.test, s.train)].argmin(axis=1)]


def whole_test(predict, y, groups, seed, shuffles=19):
    observed = shuffling.round_score(predict, y, groups, seed)
    scores = (
        shuffling.shuffled_score(predict, y, groups, seed, observed, k) for k in range(shuffles)
    )
    return shuffling.sequential_test(observed, scores, shuffles)


def test_shares_give_balanced_accuracy():
    rng = np.random.default_rng(0)
    y, predicted = rng.choice(4, 90, p=[0.6, 0.2, 0.1, 0.1]), rng.choice(4, 90)
    assert (predicted == y) @ shares(y) == pytest.approx(balanced_accuracy_score(y, predicted))


@pytest.mark.parametrize("right, n", [(0, 12), (7, 12), (12, 12), (431, 500)])
def test_wilson_matches_scipy(right, n):
    expected = stats.binomtest(right, n).proportion_ci(method="wilson")
    assert wilson(right / n, n) == pytest.approx(tuple(expected), abs=1e-12)


def test_effective_size_counts_patients_and_the_small_class():
    assert effective_size(np.arange(60) % 2) == pytest.approx(60)
    assert effective_size(np.arange(60) // 30, np.arange(60) // 5) == pytest.approx(12)
    # Var(mean of two recalls) = pq (1/90 + 1/10) / 4
    assert effective_size(np.repeat([0, 1], [90, 10])) == pytest.approx(4 / (1 / 90 + 1 / 10))


@pytest.mark.parametrize("shuffles", [19, 39, 99])
def test_sequential_p_value_is_uniform_under_the_null(shuffles):
    draws = np.random.default_rng(shuffles).random((1000, shuffles + 1))
    p = np.array([shuffling.sequential_test(d[0], d[1:], shuffles).p_value for d in draws])
    for level in (0.05, 0.25, 0.5):
        assert stats.binomtest(int((p <= level).sum()), len(p), level).pvalue > 0.001
    # Stopping early never changes the decision.
    full = (1 + (draws[:, 1:] >= draws[:, :1]).sum(axis=1)) / (shuffles + 1)
    assert ((p <= 0.05) == (full <= 0.05)).all()


def test_ties_count_against_the_real_labels_and_stop_the_test():
    scores = iter([0.1 + 0.2] * 99)
    test = shuffling.sequential_test(0.3 + 1e-16, scores, 99)
    assert (test.p_value, len(test.rounds), len(list(scores))) == (1.0, 5, 94)


def test_shuffles_keep_the_design():
    groups = np.array(list("aaabbcddeeff"))
    y = np.array([0, 0, 0, 1, 1, 1, 0, 1, 0, 1, 0, 0])  # d and e are paired
    shuffle, rng = shuffling.shuffler(y, groups), np.random.default_rng(0)
    seen = {tuple(shuffle(rng)) for _ in range(500)}
    assert len(seen) == 6 * 2 * 2  # two of four whole patients, and each pair either way round
    for labels in map(np.array, seen):
        assert all(len(set(labels[groups == patient])) == 1 for patient in "abcf")
        assert all(set(labels[groups == patient]) == {0, 1} for patient in "de")


def test_statistic_is_pooled_balanced_accuracy_and_cutting_short_changes_nothing(monkeypatch):
    rng = np.random.default_rng(3)
    y = np.repeat([0, 1], [20, 11])
    predict = nearest_neighbour(rng.normal(size=(31, 4)) + 0.9 * y[:, None])
    predicted = np.empty_like(y)
    for split in outer_splits(y, repeats=1, seed=7):
        predicted[split.test] = predict(y, split)
    short = whole_test(predict, y, None, 7, 99)
    monkeypatch.setattr(shuffling, "COMPLETE_ROUNDS", 99)
    full = whole_test(predict, y, None, 7, 99)
    assert short.observed == pytest.approx(balanced_accuracy_score(y, predicted))
    assert short.rounds["balanced_accuracy"].isna().any()
    assert full.rounds["as_good"].any()
    assert short.p_value == full.p_value
    assert short.rounds["as_good"].equals(full.rounds["as_good"])


def test_patients_who_differ_are_no_finding_unless_their_ids_are_ignored():
    groups, found = np.arange(36) // 3, {True: 0, False: 0}
    y = groups % 2
    for seed in range(40):
        rng = np.random.default_rng(seed)
        predict = nearest_neighbour(rng.normal(size=(12, 9))[groups] + rng.random((36, 9)) / 9)
        found[True] += whole_test(predict, y, groups, seed).p_value <= 0.05
        found[False] += seed < 5 and whole_test(predict, y, None, seed).p_value <= 0.05
    assert found[True] <= 5  # 2 are expected, and more than 5 one time in 70
    assert found[False] == 5


def test_held_out_test_is_fishers_exact_test_times_the_folds():
    y = np.tile(np.repeat([0, 1], 10), 2)
    good = np.repeat([0, 1, 0, 1], [7, 3, 3, 7])
    rows = np.arange(40).reshape(2, 20)
    folds = [
        (Split(0, 0, 0, 0, rows[1], rows[0]), np.zeros(20, int)),
        (Split(1, 0, 1, 0, rows[0], rows[1]), good),
    ]
    test = shuffling.held_out_test(y, None, folds, seed=0)
    fisher = stats.fisher_exact([[7, 3], [3, 7]], alternative="greater").pvalue
    assert test.observed == pytest.approx(0.7)
    assert test.p_value == pytest.approx(2 * fisher, rel=0.2)
