"""Normal scores: each gene mapped through its training quantiles onto a standard normal."""

from typing import Any, Self

import numpy as np
from numba import njit
from numpy.typing import ArrayLike
from scipy.special import ndtri
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

_BLOCK_ENTRIES = 2**16  # sorted at a time, so that the copies stay in the cache
_LARGEST = np.finfo(np.float64).max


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
        return interpolated(values, self.quantiles_, self.heights_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def interpolated(values: np.ndarray, quantiles: np.ndarray, heights: np.ndarray) -> np.ndarray:
    scores = np.zeros_like(values)
    for gene, known in enumerate(np.count_nonzero(~np.isnan(quantiles), axis=0)):
        if known:
            knots = quantiles[:known, gene], heights[:known, gene]
            scores[:, gene] = np.interp(values[:, gene], *knots)
    scores[np.isnan(values)] = 0.0
    return scores


def normal_scores(X: np.ndarray, dtype: type = np.float64) -> np.ndarray:
    """The scores of X's own values, with each gene contiguous in memory."""
    n = len(X)
    scores: np.ndarray = np.empty(X.shape[::-1], dtype)
    step = max(_BLOCK_ENTRIES // n, 16)
    for start in range(0, X.shape[1], step):
        genes = np.ascontiguousarray(X[:, start : start + step].T, np.float64)
        keys, known = _sort_keys(genes)
        keys.view(np.float64).sort(axis=1)
        counts = np.flatnonzero(np.bincount(known))
        heights = ndtri(np.arange(2 * n) / np.maximum(2 * counts[:, None], 1)).astype(dtype)
        _score(scores[start : start + step], genes, keys, heights, counts.searchsorted(known))
    return scores.T


@njit(cache=True, forceinline=True)
def _last_bits(n: int) -> int:
    bits = 1
    while bits < n:
        bits = 2 * bits + 1
    return bits


@njit(cache=True, nogil=True)
def _sort_keys(genes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The values with their positions in their last bits, and how many of each gene are known.

    A plain sort of these is twice as fast as argsort. It puts gaps last.
    """
    keys, known = np.empty(genes.shape, np.int64), np.empty(len(genes), np.intp)
    first_bits = ~_last_bits(genes.shape[1])
    for gene in range(len(genes)):
        values, row, count = genes[gene], keys[gene], 0
        for position in range(len(values)):
            value = values[position] + 0.0  # −0 ties with 0
            count += value == value
            key = np.float64(value if value < _LARGEST else _LARGEST).view(np.int64)
            row[position] = key & first_bits | position
        known[gene] = count
    return keys, known


@njit(cache=True, nogil=True)
def _score(
    out: np.ndarray, genes: np.ndarray, keys: np.ndarray, heights: np.ndarray, rows: np.ndarray
) -> None:
    """A value of mid-rank r gets entry 2r − 1 of its gene's row of `heights`."""
    n = genes.shape[1]
    last_bits = _last_bits(n)
    ordered, first = np.empty(n), np.zeros(n, np.intp)
    for gene in range(len(genes)):
        values, order, height, scores = genes[gene], keys[gene], heights[rows[gene]], out[gene]
        for rank in range(n):
            order[rank] &= last_bits
            ordered[rank] = values[np.uint64(order[rank])]
        ties, swaps = int(np.isnan(ordered[-1])), 0
        for rank in range(n - 1):
            ties += not ordered[rank] < ordered[rank + 1]
            swaps += ordered[rank] > ordered[rank + 1]
        if not ties:
            for rank in range(n):
                scores[np.uint64(order[rank])] = height[2 * rank + 1]
            continue
        for rank in range(1, n if swaps else 0):  # values that differ only in their last bits
            while rank and ordered[rank] < ordered[rank - 1]:
                order[rank], order[rank - 1] = order[rank - 1], order[rank]
                ordered[rank], ordered[rank - 1] = ordered[rank - 1], ordered[rank]
                rank -= 1
        start, stop, above = 0, n, np.nan
        for rank in range(n - 1):
            start = max(start, (rank + 1) * (ordered[rank] != ordered[rank + 1]))
            first[rank + 1] = start
        for rank in range(n - 1, -1, -1):
            value = ordered[np.uint64(rank)]
            stop, above = min(stop, rank + 1 + n * (value == above)), value
            score = height[np.uint64(first[np.uint64(rank)] + stop)]
            scores[np.uint64(order[np.uint64(rank)])] = score if value == value else 0
