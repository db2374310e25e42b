"""Pairs of genes that matter only together, which no gene-by-gene screen can see.

There are two kinds. In a *contrast*, the genes rise and fall together and the class shows in
their difference. In a *product*, their correlation differs between the classes, as in XOR. A pair
counts only if it is significant after a Bonferroni correction for every pair tried, and beyond
what the genes that are significant alone already say.
"""

import numpy as np
from scipy.linalg import orth
from scipy.special import betainccinv, ndtri

from widesvm.estimators.panel.design import Design
from widesvm.estimators.panel.partners import shortlist
from widesvm.estimators.screen import centred

FALSE_ALARMS = 0.05  # the chance of any pair, if there is none to find
_KNOWN = 10  # single genes that a pair must add to
_NOISE = 0.02  # of a contrast's variance, so that near-copies cannot divide by nothing


def joint_pairs(
    genes: np.ndarray, design: Design, limit: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Up to `limit` disjoint pairs of rows, and for each pair the feature that shows its signal.

    They are sought once, on all samples. The third result says, for each weighting and pair,
    whether the training samples alone would have found it; else no fold would be held out.
    """
    codes, counts = design.codes, np.bincount(design.codes)
    tests, freedom = len(genes) * (len(genes) - 1), design.independent - len(counts)
    none = np.empty((0, 2), np.intp), genes[:0], np.empty((len(design.shares), 0), bool)
    if not tests or not limit or freedom <= 2 * _KNOWN:
        return none
    needed = _significant_share(len(counts), freedom, tests)

    prior = (counts / len(codes)).astype(genes.dtype)
    members = np.eye(len(counts), dtype=genes.dtype)[codes]
    means = genes @ (members / members.sum(axis=0))
    within = genes - means @ members.T
    scale = 1 / np.sqrt(np.vecdot(within, within)[:, None] / len(codes) + _NOISE)
    within *= scale
    shifts = (means - (means @ prior)[:, None]) * scale * np.sqrt(prior)
    first, second, is_contrast, synergy = shortlist(within, shifts, codes, prior, needed)
    if not len(first):
        return none

    a, b = (
        (genes[rows] - (means[rows] @ prior)[:, None]) * scale[rows] for rows in (first, second)
    )
    sign = np.sign(np.vecdot(within[first], within[second]))[:, None]
    features = _exactly_normal(np.where(is_contrast[:, None], a - sign * b, a * b))
    alone = np.vecdot(shifts, shifts)
    alone /= alone + 1 - _NOISE * scale[:, 0] ** 2 + 1e-6
    known = np.argsort(-alone, kind="stable")[:_KNOWN]
    known = genes[known[alone[known] > _significant_share(len(counts), freedom, len(genes))]]
    synergy *= _significant(features, known, design, design.training[0], tests)

    kept: list[int] = []
    while len(kept) < limit and synergy.any():
        kept.append(best := int(synergy.argmax()))
        for gene in first[best], second[best]:
            synergy[(first == gene) | (second == gene)] = 0
    if not kept:
        return none
    found = [_significant(features[kept], known, design, rows, tests) for rows in design.training]
    return np.column_stack([first, second])[kept], features[kept], np.array(found)


def _exactly_normal(features: np.ndarray) -> np.ndarray:
    """Normal scores with ties broken arbitrarily: skew or ties would void the F-test's far tail."""
    n = features.shape[1]
    shuffle = np.random.default_rng(0).permutation(n)  # the samples may be sorted by class
    order = shuffle[np.argsort(features[:, shuffle], axis=1, kind="stable")]
    scores = np.empty_like(features)
    np.put_along_axis(scores, order, ndtri((np.arange(n) + 0.5) / n), axis=1)
    return scores


def _significant_share(classes: int, freedom: int, tests: int) -> float:
    """The share of variance between classes that passes an F-test, Bonferroni-corrected."""
    return betainccinv((classes - 1) / 2, freedom / 2, FALSE_ALARMS / tests)


def _significant(
    features: np.ndarray, known: np.ndarray, design: Design, rows: np.ndarray, tests: int
) -> np.ndarray:
    """Whether each feature tells the classes in those rows, beyond the known genes and design."""
    batches = None if design.batches is None else design.batches[rows]
    if design.covariates is not None:
        known = np.vstack([known, design.covariates.T])
    members = np.arange(design.codes.max() + 1)[:, None] == design.codes
    features, known, members = (
        centred(part[:, rows], np.ones(rows.sum()), batches) for part in (features, known, members)
    )

    def unexplained(predictors: np.ndarray) -> np.ndarray:
        basis = orth(predictors.T, rcond=1e-6)
        return np.vecdot(features, features) - np.square(features @ basis).sum(axis=1) + 1e-6

    freedom = len(np.unique(design.units[rows])) - len(members) - len(known)
    freedom -= 0 if batches is None else len(np.unique(batches)) - 1
    added = 1 - unexplained(np.vstack([members, known])) / unexplained(known)
    return added > _significant_share(len(members), max(freedom, 1), tests)
