"""A scale for each gene that a reader can apply by hand: a logarithm or none, then a z-score."""

from typing import NamedTuple, Self

import numpy as np

_LESS_SKEW = 0.5  # that the logarithm must bring


class GeneScale(NamedTuple):
    """`offset` is c in log₂(x + c), or NaN for no logarithm. A flat gene's spread is infinite."""

    offset: np.ndarray
    centre: np.ndarray
    spread: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, weights: np.ndarray) -> Self:
        """Each c is a power of ten, so that it repeats no sample's value."""
        positive = np.sort(np.where(values > 0, values, np.inf), axis=0)
        small = positive[np.isfinite(positive).sum(axis=0) // 20, np.arange(values.shape[1])]
        offset = 10 ** np.floor(np.log10(np.where(np.isfinite(small), small, 1)))
        plain, logged = _moments(values, weights), _moments(logarithms(values, offset), weights)
        takes_log = ~(values < 0).any(axis=0) & (plain[2] > np.abs(logged[2]) + _LESS_SKEW)
        centre, spread, _ = np.where(takes_log, logged, plain)
        return cls(np.where(takes_log, offset, np.nan), centre, spread)

    def scores(self, values: np.ndarray) -> np.ndarray:
        return (logarithms(values, self.offset) - self.centre) / self.spread


def logarithms(values: np.ndarray, offset: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(offset), values, np.log2(np.maximum(values, 0) + offset))


def known_mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Of each column, over what is not missing; 0 if all is. `weights` may have several rows."""
    known = ~np.isnan(values)
    return weights @ np.where(known, values, 0) / np.maximum(weights @ known, 1e-300)


def _moments(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    centre = known_mean(values, weights)
    spread = np.sqrt(known_mean(np.square(values - centre), weights))
    spread[spread <= 1e-9 * np.abs(centre)] = np.inf
    z = (values - centre) / spread
    return np.array([centre, spread, known_mean(z * z * z, weights)])
