"""Held-out decisions for a search, which has none of its own: it chose its genes on every fold."""

import numpy as np

from widesvm.estimators.screen import balanced_shares, relevance
from widesvm.fitness import CVFitness
from widesvm.search import Candidates


def stand_in_decisions(
    Z: np.ndarray,
    codes: np.ndarray,
    folds: np.ndarray,
    weights: np.ndarray,
    mask: np.ndarray,
    C: float,
    gamma: float,
) -> np.ndarray:
    """Of the same SVM on as many genes, picked by F in each fold: shape (1, samples, class pairs).

    They have the spread of the decisions of the genes in `mask`. Searching again in each fold
    would be truer, and take five times as long.
    """
    training = np.unique(folds)[:, None] != folds
    merit = relevance(Z.T, codes, balanced_shares(codes, training))
    masks = np.zeros((len(training) + 1, Z.shape[1]), bool)
    np.put_along_axis(masks[:-1], np.argpartition(-merit, mask.sum() - 1)[:, : mask.sum()], True, 1)
    masks[-1], used = mask, masks.any(axis=0) | mask
    settings = np.log2([(C, gamma)] * len(masks))
    with CVFitness(Z[:, used], codes, folds, weights=weights) as fitness:
        decisions = fitness.decisions(Candidates(settings, masks[:, used]))[:, 0]
    own, picked = decisions[-1], decisions[training.argmin(axis=0), np.arange(len(codes))]
    return picked[None] * np.linalg.norm(own) / max(np.linalg.norm(picked), 1e-12)
