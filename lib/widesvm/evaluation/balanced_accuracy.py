"""Balanced accuracy as a weighted share of the samples, its interval, and the AUC.

With `batches`, each compares the classes only within a batch, where a batch effect cannot help.
"""

from typing import Any

import numpy as np
from scipy.stats import rankdata
from statsmodels.stats.proportion import proportion_confint

from widesvm.estimators.base import encode_groups
from widesvm.estimators.screen import balanced_shares


def shares(codes: np.ndarray, batches: Any = None) -> np.ndarray:
    """Each sample's part of the balanced accuracy: `right @ shares(codes)` is the mean recall."""
    return balanced_shares(codes, np.ones((1, len(codes))), batches)[0]


def chance(codes: np.ndarray, batches: Any = None) -> float:
    """What any guess scores: 1 / classes, or more where it knows that a batch lacks some."""
    cells = codes if batches is None else batches * (codes.max() + 1) + codes
    width = codes.max() + 1
    weights = np.bincount(cells, shares(codes, batches), -(-(cells.max() + 1) // width) * width)
    return round(float(weights.reshape(-1, width).max(axis=1).sum()), 12)


def effective_size(codes: np.ndarray, groups: Any = None, batches: Any = None) -> float:
    """How many equally weighted, independent samples would say as much (Kish's formula).

    A group counts as one, as if its samples were always right or wrong together.
    """
    weights = np.bincount(encode_groups(groups, len(codes)), shares(codes, batches))
    return float(1 / (weights @ weights))


def wilson(share: float, size: float, level: float = 0.95) -> tuple[float, float]:
    """Wilson's score interval. It keeps its width at 100%, and `size` need not be whole."""
    low, high = proportion_confint(np.clip(share, 0, 1) * size, size, 1 - level, "wilson")
    return float(low), float(high)


def class_auc(positive: np.ndarray, scores: np.ndarray, batches: Any = None) -> float:
    """The chance that a positive sample outscores another of its batch (van Elteren's weights)."""
    batches = np.zeros(len(positive), int) if batches is None else batches
    sizes, cases = np.bincount(batches), np.bincount(batches, positive)
    ranks = rankdata(batches * len(scores) + rankdata(scores)) - (sizes.cumsum() - sizes)[batches]
    wins = np.bincount(batches, ranks * positive) - cases * (cases + 1) / 2
    weights = 1 / np.maximum(sizes, 1)
    pairs = weights @ (cases * (sizes - cases))
    return float(weights @ wins / pairs) if pairs else np.nan


def mean_auc(codes: np.ndarray, scores: np.ndarray, batches: Any = None) -> float:
    """Of one score for the later of two classes or, from a column each, the classes' mean."""
    columns = scores.reshape(len(codes), -1).T
    first = int(len(columns) == 1)
    aucs = np.array([class_auc(codes == c, s, batches) for c, s in enumerate(columns, first)])
    return float(np.nanmean(aucs)) if np.isfinite(aucs).any() else np.nan
