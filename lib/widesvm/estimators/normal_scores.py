"""Normal scores: each gene mapped through its training quantiles onto a standard normal."""

from typing import Any, Self

import numpy as np
from numba import njit
from numpy.typing import ArrayLike
from scipy.special import ndtri
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

_BLOCK_ENTRIES = 2**17  # sorted at a time, so that the copies stay in the cache


class NormalScores(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """A training value of mid-rank r among m becomes Φ⁻¹((r − ½)/m).

    Other values are interpolated, those beyond the training range get the score at its end, and
    a missing value gets 0, the score of the training median.

    Attributes
    ----------
    quantiles_ : the sorted training values, a column for each gene, missing ones last.
    heights_ : their scores.
    """

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        values = validate_data(self, X, dtype=np.float64, ensure_all_finite="allow-nan")
        self.quantiles_ = np.sort(values, axis=0)
        self.heights_ = normal_scores(self.quantiles_)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        values = validate_data(
            self, X, dtype=np.float64, ensure_all_finite="allow-nan", reset=False
        )
        scores = np.zeros_like(values)
        knots = zip(self.quantiles_.T, self.heights_.T, strict=True)
        for gene, (quantiles, heights) in enumerate(knots):
            if known := np.count_nonzero(~np.isnan(quantiles)):
                scores[:, gene] = np.interp(values[:, gene], quantiles[:known], heights[:known])
        scores[np.isnan(values)] = 0.0
        return scores

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def normal_scores(X: np.ndarray, dtype: type = np.float64) -> np.ndarray:
    """The scores of X's own values, with each gene contiguous in memory."""
    n = len(X)
    scores: np.ndarray = np.empty(X.shape[::-1], dtype)
    heights = ndtri(np.arange(2 * n) / (2 * n))
    for block in gen_batches(X.shape[1], max(_BLOCK_ENTRIES // n, 16)):
        genes = np.ascontiguousarray(X[:, block].T, np.float64)
        missing = np.isnan(genes)
        incomplete = np.flatnonzero(missing.any(axis=1))
        if len(incomplete):
            genes = np.where(missing, np.inf, genes)
        ranks = _doubled_ranks(genes, _rough_order(genes))
        scores[block] = heights.take(ranks)
        if len(incomplete):
            gaps = missing[incomplete]
            known = np.maximum(n - gaps.sum(axis=1, keepdims=True), 1)
            scores[block][incomplete] = ndtri(np.where(gaps, 0.5, ranks[incomplete] / (2 * known)))
    return scores.T


def _rough_order(genes: np.ndarray) -> np.ndarray:
    """argsort, but for values that differ only in their last bits, and twice as fast.

    Those bits carry the position through a plain sort.
    """
    last_bits = (1 << genes.shape[1].bit_length()) - 1
    keys = np.minimum(genes, np.finfo(np.float64).max).view(np.int64)
    keys &= ~last_bits
    keys |= np.arange(genes.shape[1])
    keys.view(np.float64).sort(axis=1)
    keys &= last_bits
    return keys


@njit(cache=True, nogil=True)
def _doubled_ranks(genes: np.ndarray, orders: np.ndarray) -> np.ndarray:
    """2r − 1 for mid-ranks r, which is a whole number even among ties. Mends `orders` first."""
    ranks = np.empty(genes.shape, np.intp)
    n = genes.shape[1]
    for gene in range(len(genes)):
        values, order = genes[gene], orders[gene]
        for position in range(1, n):
            while position and values[order[position]] < values[order[position - 1]]:
                order[position], order[position - 1] = order[position - 1], order[position]
                position -= 1
        start = 0
        while start < n:
            value, stop = values[order[start]], start + 1
            while stop < n and values[order[stop]] == value:
                stop += 1
            for position in range(start, stop):
                ranks[gene, order[position]] = start + stop
            start = stop
    return ranks
