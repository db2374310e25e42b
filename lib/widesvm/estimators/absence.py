"""Gaps that mean "too little to measure", told from gaps that mean nothing.

A gene's gaps count as a low value if they are tied to the classes, if the gene then separates the
classes better than with its gaps at its median, and if that stands out among all the genes with
gaps. On noise, nothing is filled in about 19 tables of 20.
"""

import numpy as np
from scipy.special import betaincc, betainccinv
from scipy.stats import false_discovery_control

from widesvm.estimators.normal_scores import normal_scores
from widesvm.estimators.screen import balanced_shares, relevance

_LEVEL = 0.05


def fill_absent(
    values: np.ndarray, codes: np.ndarray, batches: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The values with the informative gaps filled, and each gene's filling; NaN if it has none."""
    fillings, gaps = np.full(values.shape[1], np.nan), np.isnan(values)
    if not gaps.any():
        return values, fillings
    shares = balanced_shares(codes, np.ones((1, len(codes)), bool), batches)
    # Without a difference, the share of variance between classes has this beta distribution.
    chance = codes.max() / 2, max(1 / np.square(shares).sum() - codes.max() - 1, 1) / 2

    def separation(genes: np.ndarray) -> np.ndarray:
        return np.minimum(relevance(genes.T, codes, shares, batches)[0], 1, dtype=float)

    genes = np.flatnonzero(gaps.any(axis=0))
    of_gaps = separation(gaps[:, genes].astype(np.float32))
    if not (tied := of_gaps > betainccinv(*chance, _LEVEL)).any():
        return values, fillings
    part = values[:, genes[tied]]
    least, greatest = np.fmin.reduce(part), np.fmax.reduce(part)
    # Far enough down that a new value below the training range still reads as present.
    low = least - np.where(greatest > least, greatest - least, np.abs(least) + 1)
    as_low, as_median = (separation(normal_scores(form)) for form in (filled(part, low), part))
    p = np.ones(len(genes))
    p[tied] = betaincc(*chance, np.maximum(as_low, of_gaps[tied]) * (as_low > as_median))
    fillings[genes[tied]] = np.where(false_discovery_control(p)[tied] < _LEVEL, low, np.nan)
    return values if np.isnan(fillings).all() else filled(values, fillings), fillings


def filled(values: np.ndarray, fillings: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(values), fillings, values)
