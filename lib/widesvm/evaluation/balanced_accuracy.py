"""Balanced accuracy as a weighted share of the samples, and its interval."""

import numpy as np
import pandas as pd
from statsmodels.stats.proportion import proportion_confint

from widesvm.estimators.screen import balanced_shares


def shares(codes: np.ndarray) -> np.ndarray:
    """Each sample's part of the balanced accuracy: `right @ shares(codes)` is the mean recall."""
    return balanced_shares(codes, np.ones((1, len(codes))))[0]


def effective_size(codes: np.ndarray, groups: np.ndarray | None = None) -> float:
    """How many equally weighted, independent samples would say as much (Kish's formula).

    A group counts as one, as if its samples were always right or wrong together.
    """
    weights = shares(codes)
    if groups is not None:
        weights = np.bincount(pd.factorize(groups)[0], weights)
    return float(1 / (weights @ weights))


def wilson(share: float, size: float, level: float = 0.95) -> tuple[float, float]:
    """Wilson's score interval. It keeps its width at 100%, and `size` need not be whole."""
    low, high = proportion_confint(np.clip(share, 0, 1) * size, size, 1 - level, "wilson")
    return float(low), float(high)
