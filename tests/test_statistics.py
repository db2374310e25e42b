import numpy as np
import pandas as pd
import pytest
from scipy import stats

from widesvm.evaluation import statistics as ours
from widesvm.evaluation.splits import outer_splits


@pytest.mark.parametrize("seed", range(10))
def test_wilcoxon_with_ties_matches_enumerating_every_sign(seed):
    steps = np.random.default_rng(seed).integers(-2, 4, 10)
    start = np.arange(10)
    differences = (start + steps) / 13 - start / 13  # equal steps differ in their last bits
    every_sign = stats.PermutationMethod(n_resamples=np.inf)
    expected = stats.wilcoxon(steps[steps != 0], method=every_sign).pvalue
    assert ours.wilcoxon(differences) == pytest.approx(expected)


def test_wilcoxon_without_ties_matches_scipy_on_both_sides_of_the_exact_limit():
    d = np.random.default_rng(0).normal(0.1, size=301)
    assert ours.wilcoxon(d[:30]) == pytest.approx(stats.wilcoxon(d[:30], method="exact").pvalue)
    for n in (300, 301):
        assert ours.wilcoxon(d[:n]) == pytest.approx(stats.wilcoxon(d[:n]).pvalue, abs=0.002)


def test_the_corrected_t_is_students_shrunk_by_the_overlap():
    d = np.random.default_rng(0).normal(0.03, 0.05, 30)
    plain = stats.ttest_1samp(d, 0)
    assert ours.mean_interval(d, 0) == pytest.approx(plain.confidence_interval())
    shrunk = plain.statistic / np.sqrt(1 + 30 / 4)
    p = ours.corrected_t(d, 1 / 4)
    assert p == pytest.approx(2 * stats.t.sf(shrunk, 29))
    assert ours.mean_interval(d, 1 / 4, level=1 - p)[0] == pytest.approx(0, abs=1e-9)


def test_repeating_the_splits_cannot_make_equal_differences_significant():
    assert ours.corrected_t([0.1] * 8, 0) == pytest.approx(stats.binomtest(8, 8).pvalue)
    assert ours.corrected_t([0.1] * 30, 1 / 4) == pytest.approx(0.173, abs=0.001)
    assert ours.corrected_t([0.1] * 30_000, 1 / 4) > 0.125


def test_between_equal_methods_wilcoxon_cries_wolf_and_the_corrected_t_does_not():
    """Two nearest-mean classifiers, each on its own equally informative features."""
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    splits = outer_splits(y, 30)
    X = rng.normal(size=(60, 200, 2, 20)) + 0.3 * y[:, None, None, None]
    accuracy = []
    for split in splits:
        means = [X[split.train[y[split.train] == label]].mean(axis=0) for label in (0, 1)]
        distances = [((X[split.test] - mean) ** 2).sum(axis=-1) for mean in means]
        accuracy.append(((distances[1] < distances[0]).T == y[split.test]).mean(axis=-1))
    differences = np.diff(accuracy, axis=1)[:, 0].T
    assert np.mean([ours.wilcoxon(d) < 0.05 for d in differences]) > 0.3
    assert np.mean([ours.corrected_t(d, 1 / 4) < 0.05 for d in differences]) < 0.15


def test_effect_sizes_of_a_worked_example():
    d = [0.0, 1.0, -2.0, 3.0, 3.0]  # ranks 1, 2, 3.5, 3.5
    assert ours.rank_biserial(d) == pytest.approx((8 - 2) / 10)
    assert ours.cohen_d(d) == pytest.approx(1 / np.sqrt(4.5))


def trial_table(**methods):
    rows = [
        ("set", name, trial, 40, 10, value)
        for name, values in methods.items()
        for trial, value in enumerate(values)
    ]
    columns = ["dataset", "method", "trial", "n_train", "n_test", "balanced_accuracy"]
    return pd.DataFrame(rows, columns=columns)


@pytest.mark.filterwarnings("error")
def test_all_tied_constant_and_single_pairs():
    base = np.linspace(0.5, 0.9, 8)
    table = trial_table(base=base, same=base + 0.1 - 0.1, ahead=base + 0.1, once=[0.6])
    tests = ours.paired_tests(table, "base").set_index("method")
    assert list(tests.loc["same", ["ties", "rank_biserial", "cohen_d"]]) == [8, 0, 0]
    assert (tests.filter(like="p_").loc["same"] == 1).all()
    assert tests.loc["ahead", "p_wilcoxon"] == 2 / 2**8
    assert tests.loc["ahead", "p_corrected"] == pytest.approx(2 / 2 ** (8 / 3))
    assert tests.loc["ahead", ["low", "high"]].isna().all()
    assert tests.loc["once", "p_wilcoxon"] == 1
    assert tests.loc["once", ["low", "p_corrected", "p_corrected_holm"]].isna().all()
    assert ours.paired_tests(trial_table(base=base), "base").empty


def test_pairs_match_by_trial_and_holm_works_within_each_data_set():
    rng = np.random.default_rng(1)
    base = rng.random(12)
    others = {f"m{k}": base + rng.normal(0.05 * k, 0.1, 12) for k in (1, 2, 3)}
    one = trial_table(base=base, **others).drop(index=4)  # the baseline's trial 4 failed
    both = pd.concat([one, one.assign(dataset="other")]).sample(frac=1, random_state=0)
    tests = ours.paired_tests(both, "base").query("dataset == 'set'").sort_values("p_corrected")
    assert list(tests["pairs"]) == [11] * 3
    expected = [np.delete(others[name] - base, 4).mean() for name in tests["method"]]
    np.testing.assert_allclose(tests["difference"], expected, atol=1e-9)
    holm = np.maximum.accumulate(tests["p_corrected"].to_numpy() * [3, 2, 1]).clip(max=1)
    np.testing.assert_allclose(tests["p_corrected_holm"], holm)
    with pytest.raises(ValueError, match="baseline 'absent'"):
        ours.paired_tests(both, "absent")


def test_stability_of_equal_sized_masks_is_kunchevas_index():
    rng = np.random.default_rng(0)
    masks = np.argsort(np.argsort(rng.normal(size=(9, 50)) + np.arange(50) / 15)) >= 40
    overlap = (masks @ masks.T.astype(int))[np.triu_indices(9, 1)].mean()
    assert ours.stability(masks) == pytest.approx((overlap * 50 - 10**2) / (10 * 40))
    assert ours.stability(masks[[0, 0, 0]]) == 1
    assert ours.stability(rng.random((30, 5000)) < 0.3) == pytest.approx(0, abs=0.005)
    for undefined in (masks[:1], np.ones((3, 5)), np.zeros((3, 5))):
        assert np.isnan(ours.stability(undefined))
