import numpy as np
import pytest
from scipy.stats import gmean
from sklearn.metrics import roc_auc_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from widesvm import CountNormaliser, LevelNormaliser, datasets
from widesvm.estimators.counts import looks_like_counts

RNG = np.random.default_rng(0)
DEPTHS = np.exp(RNG.normal(0, 0.6, 40))
COUNTS = RNG.poisson(np.exp(RNG.normal(4, 2, 300)) * DEPTHS[:, None]).astype(float)


@parametrize_with_checks([CountNormaliser(), LevelNormaliser(), LevelNormaliser(fill_gaps=True)])
def test_they_are_scikit_learn_transformers(estimator, check):
    check(estimator)


def test_size_factors_are_medians_of_ratios():
    counts = COUNTS[:, COUNTS.min(axis=0) > 0]
    expected = np.median(counts / gmean(counts[:30]), axis=1)
    fitted = CountNormaliser().fit(counts[:30])
    np.testing.assert_allclose(fitted.size_factors(counts), expected)
    kept = np.log2(1 + counts / expected[:, None])[:, fitted.kept_]
    np.testing.assert_allclose(fitted.transform(counts)[:, fitted.kept_], kept)


@pytest.mark.parametrize("sparse", [False, True])
def test_depth_drops_out_and_rare_genes_become_zero(sparse):
    counts = COUNTS * (RNG.random(COUNTS.shape) < 0.4) if sparse else COUNTS
    fitted = CountNormaliser().fit(counts)
    assert fitted.by_total_ == sparse
    np.testing.assert_allclose(fitted.transform(7 * counts[:1]), fitted.transform(counts)[:1])
    rare = counts.max(axis=0) <= 1
    assert rare.any() and not fitted.transform(counts)[:, rare].any()
    with pytest.raises(ValueError, match="not read counts"):
        fitted.transform(-counts)


@pytest.mark.parametrize(
    "X, expected",
    [
        (COUNTS, True),
        (COUNTS + 0.37 * (RNG.random(COUNTS.shape) < 0.2), True),  # reads shared out
        (RNG.integers(3, size=(40, 300)), False),  # genotypes
        (RNG.integers(1, 8, size=(40, 300)), False),  # scores
        (RNG.integers(256, size=(40, 300)), False),  # pixels
        (np.log2(COUNTS + 1), False),
        (COUNTS / DEPTHS[:, None], False),
        (COUNTS - 5, False),
        (datasets.load("colon")[0].round().to_numpy() + 10, False),
        (COUNTS[:, :9], False),
    ],
)
def test_what_counts_are(X, expected):
    assert looks_like_counts(X.astype(float)) == expected


def test_no_increasing_function_of_a_sample_changes_its_quantiles():
    X = RNG.normal(size=(20, 100))
    fitted = LevelNormaliser().fit(X)
    result = fitted.transform(X)
    np.testing.assert_allclose(fitted.transform(np.exp(X) * DEPTHS[:20, None] + 3), result)
    assert (np.diff(np.take_along_axis(result, X.argsort(axis=1), 1)) >= 0).all()
    np.testing.assert_allclose(np.sort(result[0])[1:], np.quantile(X, np.arange(1, 100) / 100))


def test_no_feature_tells_how_many_gaps_were_filled():
    rng, gappy = np.random.default_rng(1), np.arange(200) % 2 == 1
    X = rng.normal(size=(200, 100)) + 3 * np.arange(100)  # each feature nearly keeps its rank
    X[rng.random(X.shape) < 0.03 + 0.25 * gappy[:, None]] = np.nan
    filled = LevelNormaliser(fill_gaps=True).fit_transform(X)
    assert not np.isnan(filled).any()
    assert max(abs(roc_auc_score(gappy, column) - 0.5) for column in filled.T) < 0.17
