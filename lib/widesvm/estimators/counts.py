"""Read counts: recognise them, and take each sample's sequencing depth out of them."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from widesvm.estimators.per_sample import SampleNormaliser

_MIN_READS, _MIN_SHARE = 5, 0.1  # a gene is kept if it has so many reads in so many samples
_MOST_REFERENCE, _FEWEST_REFERENCE = 500, 20
_SHALLOW = 0.1  # the quantile of the depths that stands for a shallow sample


def looks_like_counts(X: np.ndarray) -> bool:
    """Whole numbers, from a few to hundreds, in many features of very different abundance.

    Genotypes and scores have a low ceiling, and rounded intensities no values near 1. Tools that
    share reads out between genes leave some fractions.
    """
    part = X[:: max(len(X) // 50, 1), :: max(X.shape[1] // 2000, 1)]
    if X.shape[1] < 50 or not np.fmin.reduce(X, axis=None) >= 0 or not (part > 100).any():
        return False
    seen, means = part[part > 0], np.nan_to_num(part).mean(axis=0)
    whole = np.mean(seen == seen.round()) > 0.5
    return bool(whole and seen.min() <= 10 and means.max() > 5 * np.median(means))


class CountNormaliser(SampleNormaliser):
    """log₂(1 + count / size factor), by the median of ratios of Anders and Huber (2010).

    A sample's size factor is its median ratio to the training samples' geometric mean, over the
    500 most abundant genes that nine samples in ten have. In a sparse table, with fewer than 20
    such genes, it is the sample's total. A gene is filtered out, and becomes 0, unless a tenth of
    the training samples have 5 reads of it after scaling.

    Parameters
    ----------
    shallow : count those 5 reads at the depth of the shallowest tenth of the samples, and level
        all smaller values. Otherwise a deep sample sees rare genes that a shallow one misses.

    Attributes
    ----------
    needed_ : the genes that give the size factor. A new sample must have them.
    reference_ : their typical counts.
    kept_ : the genes that pass the filter.
    floor_ : the least normalised count.
    """

    def __init__(self, shallow: bool = False) -> None:
        self.shallow = shallow

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        counts = self._values(X, reset=True)
        common = np.flatnonzero(np.mean(counts > 0, axis=0) >= 0.9)
        self.by_total_ = len(common) < _FEWEST_REFERENCE
        self.needed_ = np.full(counts.shape[1], self.by_total_)
        if self.by_total_:
            self.reference_ = np.nan_to_num(counts).mean(axis=0)
        else:
            abundance = np.nansum(counts, axis=0)[common]
            self.needed_[common[np.argsort(-abundance, kind="stable")[:_MOST_REFERENCE]]] = True
            seen = counts[:, self.needed_]
            self.reference_ = np.exp(np.nanmean(np.log(np.where(seen > 0, seen, np.nan)), axis=0))
        sizes = self._sizes(counts)
        least = _MIN_READS / (np.quantile(sizes, _SHALLOW) if self.shallow else 1)
        self.kept_ = np.mean(counts >= least * sizes[:, None], axis=0) >= _MIN_SHARE
        self.floor_ = float(least * self.shallow)
        return self

    def size_factors(self, X: ArrayLike) -> np.ndarray:
        """Each sample's depth, relative to a typical training sample."""
        return self._sizes(self._values(X))

    def transform(self, X: ArrayLike) -> np.ndarray:
        counts = self._values(X)
        scaled = np.maximum(counts / self._sizes(counts)[:, None], self.floor_)
        scaled[:, ~self.kept_] = 0
        return np.log2(np.add(scaled, 1, out=scaled), out=scaled)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        return tags

    def _sizes(self, counts: np.ndarray) -> np.ndarray:
        if (counts < 0).any():
            raise ValueError("Negative values in data: they are not read counts.")
        seen = counts[:, self.needed_]
        expected = np.maximum(~np.isnan(seen) @ self.reference_, 1)
        totals = np.maximum(np.nansum(seen, axis=1), 1) / expected
        if self.by_total_:
            return totals
        ratios = (np.nanmedian if np.isnan(seen).any() else np.median)(seen / self.reference_, 1)
        return np.where(ratios > 0, ratios, totals)
