"""Take a sample's overall level, and its share of missing values, out of its features."""

from typing import Self
from zlib import crc32

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import rankdata

from widesvm.estimators.per_sample import SampleNormaliser

_MOST_REFERENCE = 2000
_CENSORED = 0.4  # the rank correlation of the features' levels with how often they are seen
_MOSTLY_SEEN = 0.9


class LevelNormaliser(SampleNormaliser):
    """Quantile normalisation: each value becomes the reference's value of the same rank.

    No increasing function of a sample's values, such as a shift or a factor, changes the result.

    Parameters
    ----------
    fill_gaps : replace missing values, and those at the training table's lowest, by draws from the
        feature's training deciles, so that their number says nothing. The sample seeds the draws.

    Attributes
    ----------
    kept_ : all features, unless the faintest are missing most. Then only a gappy feature's high
        values are seen, which would give a poor sample away, so `fill_gaps` makes it constant.
    needed_ : the features, up to 2,000, among which values are ranked.
    reference_ : the quantiles of their training values.
    """

    def __init__(self, fill_gaps: bool = False) -> None:
        self.fill_gaps = fill_gaps

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        values = self._values(X, reset=True)
        self.undetected_ = float(np.nanmin(values)) if self.fill_gaps else -np.inf
        seen = values > self.undetected_
        shares = seen.mean(axis=0)
        typical = np.sum(values, axis=0, where=seen) / np.maximum(seen.sum(axis=0), 1)
        reliable = shares > 0
        if _rank_correlation(shares, typical) > _CENSORED:
            reliable &= shares >= min(_MOSTLY_SEEN, np.quantile(shares, 0.75))
        self.kept_ = reliable | (not self.fill_gaps)
        self.needed_ = np.zeros(len(shares), bool)
        self.needed_[np.flatnonzero(reliable)[:: reliable.sum() // _MOST_REFERENCE + 1]] = True
        if not self.needed_.any():
            raise ValueError("Every value is missing or the same: there is nothing to normalise.")
        part, seen = values[:, self.needed_], seen[:, self.needed_]
        self.reference_ = np.quantile(part[seen], np.linspace(0, 1, 201))
        # A sample's ties at its floor would shift its other ranks, so all get the usual most.
        lowest = seen & (part <= np.fmin.reduce(part, axis=1, keepdims=True))
        self.floor_ = float(np.quantile(lowest.mean(axis=1), 0.9))
        self.deciles_ = None
        if self.fill_gaps:
            ordered = np.sort(self._mapped(values), axis=0)
            ranks = np.arange(0.05, 1, 0.1)[:, None] * (~np.isnan(ordered)).sum(axis=0)
            self.deciles_ = np.take_along_axis(ordered, ranks.astype(int), axis=0)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        values = self._values(X)
        result = self._mapped(values)
        if self.deciles_ is not None:
            for row, out in zip(values, result, strict=True):
                seed = crc32(np.nan_to_num(row[self.needed_]).tobytes())
                draws, gaps = np.random.default_rng(seed).integers(10, size=len(row)), np.isnan(out)
                out[gaps] = self.deciles_[draws[gaps], gaps]
            result = self._mapped(result)  # or the highest rank would tell how many were ranked
        result[:, ~self.kept_] = self.reference_[0]
        return result

    def _mapped(self, values: np.ndarray) -> np.ndarray:
        result, grid = np.full(values.shape, np.nan), np.linspace(0, 1, len(self.reference_))
        for row, out in zip(values, result, strict=True):
            seen = row > self.undetected_
            if len(own := np.sort(row[seen & self.needed_])):
                ranks = own.searchsorted(row[seen]) / len(own)
                out[seen] = np.interp(np.maximum(ranks, self.floor_), grid, self.reference_)
        return result


def _rank_correlation(a: np.ndarray, b: np.ndarray) -> float:
    return float(np.corrcoef(rankdata(a), rankdata(b))[0, 1]) if np.ptp(a) and np.ptp(b) else 0.0
