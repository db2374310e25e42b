"""Seeded, stratified folds that keep each patient's samples together."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from widesvm.estimators.base import encode_groups


def generator(random_state: Any) -> np.random.Generator:
    """From any of scikit-learn's `random_state` values, or a Generator."""
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31 - 1)
    return np.random.default_rng(random_state)


def inner_folds(
    codes: np.ndarray,
    n_folds: int,
    rng: np.random.Generator,
    groups: ArrayLike | None = None,
    repeats: int = 1,
) -> np.ndarray:
    """Each sample's stratified test fold, a row for each repeat. No group straddles two folds.

    A class smaller than `n_folds` is absent from some test folds; fewer groups mean fewer folds.
    """
    if np.count_nonzero(np.bincount(codes) > 1) < 2:
        raise ValueError("Cross-validation needs two classes with more than 1 sample each.")
    folds = np.empty((repeats, len(codes)), np.int64)
    if groups is None:
        for row in folds:  # deal the samples out, class by class
            row[np.lexsort((rng.random(len(codes)), codes))] = np.arange(len(codes)) % n_folds
        return folds

    members = encode_groups(groups, len(codes))
    counts = class_counts(members, codes)
    if np.count_nonzero(np.count_nonzero(counts, axis=0) > 1) < 2:
        raise ValueError("Cross-validation needs two classes with more than one group each.")
    for row in folds:
        row[:] = deal_groups(counts, min(n_folds, len(counts)), rng)[0][members]
    return folds


def class_counts(members: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Samples by group (rows) and class."""
    counts = np.zeros((members.max() + 1, codes.max() + 1), int)
    np.add.at(counts, (members, codes), 1)
    return counts


def deal_groups(
    counts: np.ndarray, n_folds: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A fold for each group, and the samples by fold and class.

    In random order, each group joins the fold most short of its rarest class. StratifiedGroupKFold
    would not do: it shuffles only groups of equal make-up, so its repeats can all be the same.
    """
    spread = np.count_nonzero(counts, axis=0)
    rarest = np.where(counts > 0, spread, np.inf).argmin(axis=1)
    homes, held = np.empty(len(counts), int), np.zeros((n_folds, counts.shape[1]), int)
    for group in np.lexsort((rng.random(len(counts)), rarest, spread[rarest])):
        homes[group] = np.lexsort((held.sum(axis=1), held[:, rarest[group]]))[0]
        held[homes[group]] += counts[group]
    return homes, held
