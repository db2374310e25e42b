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
    """Of the same SVM on genes like those in `mask`: shape (1, samples, class pairs).

    Each fold ranks the genes by F, and takes those at the places that the mask's genes have among
    all samples. Searching again in each fold would be truer, and take five times as long.
    """
    training = np.unique(folds)[:, None] != folds
    shares = balanced_shares(codes, np.vstack([np.ones(len(codes), bool), training]))
    overall, *by_fold = np.argsort(-relevance(Z.T, codes, shares), axis=1)
    masks = np.zeros((len(training), Z.shape[1]), bool)
    np.put_along_axis(masks, np.array(by_fold)[:, mask[overall]], True, axis=1)
    used, settings = masks.any(axis=0), np.log2([(C, gamma)] * len(masks))
    with CVFitness(Z[:, used], codes, folds, weights=weights) as fitness:
        decisions = fitness.decisions(Candidates(settings, masks[:, used]))[:, 0]
    return decisions[training.argmin(axis=0), np.arange(len(codes))][None]
