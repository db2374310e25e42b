"""Gaps that mean "too little to measure", told from gaps that mean nothing.

A gene's gaps count as a low value if they are tied to the classes, if the gene then separates the
classes better than with its gaps at its median, and if that stands out among all the genes with
gaps. On noise, nothing is filled in about 19 tables of 20.
"""

import numpy as np
from scipy.special import betaincc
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
    freedom = max(1 / np.square(shares).sum() - codes.max() - 1, 1)

    def p_values(genes: np.ndarray) -> np.ndarray:  # of an F-test
        between = np.minimum(relevance(genes.T, codes, shares, batches)[0], 1, dtype=float)
        return betaincc(codes.max() / 2, freedom / 2, between)

    genes = np.flatnonzero(gaps.any(axis=0))
    p = p_values(gaps[:, genes].astype(np.float32))
    if not (tied := p < _LEVEL).any():
        return values, fillings
    part = values[:, genes[tied]]
    least, greatest = np.fmin.reduce(part), np.fmax.reduce(part)
    # Far enough down that a new value below the training range still reads as present.
    low = least - np.where(greatest > least, greatest - least, np.abs(least) + 1)
    as_low, as_median = (p_values(normal_scores(form)) for form in (filled(part, low), part))
    p[tied] = np.where(as_low < as_median, np.minimum(as_low, p[tied]), 1)
    fillings[genes[tied]] = np.where(false_discovery_control(p)[tied] < _LEVEL, low, np.nan)
    return filled(values, fillings), fillings


def filled(values: np.ndarray, fillings: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(values), fillings, values)
