"""Outer splits: repeated stratified k-fold, the same for every method."""

from itertools import count, islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from widesvm.estimators.base import check_count, encode_classes, encode_groups
from widesvm.estimators.folds import class_counts, deal_groups

MIN_CLASS = 3  # one to hold out, and two for the folds inside the training part
_DRAWS = 200
_FEW_BATCHES, _LARGE_BATCH = 12, 10


class Split(NamedTuple):
    """One trial: the rows to fit on, the rows held out, and the estimator's seed."""

    trial: int
    repeat: int
    fold: int
    seed: int
    train: np.ndarray
    test: np.ndarray


def outer_splits(
    y: ArrayLike,
    trials: int | None = None,
    groups: ArrayLike | None = None,
    *,
    repeats: int = 6,
    folds: int = 5,
    seed: int = 0,
    batches: np.ndarray | None = None,
) -> list[Split]:
    """The first `trials` splits or, without that, `repeats` whole rounds of folds.

    Asking for more keeps the earlier ones. No group straddles a split. Every test part holds
    every class, so that balanced accuracy means the same in each: a class with fewer samples (or
    groups) than `folds` lowers the number of folds. With `batches`, numbered from 0, each
    class of each batch is spread evenly too.
    """
    check_count("trials", 1 if trials is None else trials)
    check_count("repeats", repeats)
    check_count("folds", folds, low=2)
    check_count("seed", seed, low=0)
    members, counts = _class_counts(np.asarray(y), groups)
    folds = min(folds, int(np.count_nonzero(counts, axis=0).min()))
    cells = counts
    if batches is not None:
        cells = class_counts(
            members, pd.factorize(batches * len(members) + pd.factorize(np.asarray(y))[0])[0]
        )
    generators = (np.random.default_rng([seed, repeat]) for repeat in count())
    rounds = (_deal(counts, cells, folds, rng)[members] for rng in generators)
    splits = (
        Split(
            repeat * folds + fold,
            repeat,
            fold,
            int(np.random.default_rng([seed, repeat, fold + 1]).integers(2**31)),
            np.flatnonzero(homes != fold),
            np.flatnonzero(homes == fold),
        )
        for repeat, homes in enumerate(rounds)
        for fold in range(folds)
    )
    return list(islice(splits, trials or repeats * folds))


def batch_splits(codes: np.ndarray, groups: Any, batches: np.ndarray, seed: int) -> list[Split]:
    """If the batches are few, a split that holds out each large one that has two classes."""
    members, splits = encode_groups(groups, len(codes)), []
    for batch in range(batches.max() + 1) if batches.max() < _FEW_BATCHES else ():
        test = np.flatnonzero(batches == batch)
        train = np.flatnonzero(~np.isin(members, members[test]))
        units = np.count_nonzero(class_counts(members, codes)[np.unique(members[train])], axis=0)
        if len(test) >= _LARGE_BATCH and np.ptp(codes[test]) and units.min() >= MIN_CLASS:
            splits.append(Split(batch, 0, batch, seed, train, test))
    return splits


def _class_counts(y: np.ndarray, groups: ArrayLike | None) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's group, and each group's samples by class. Without groups, a sample is one."""
    if y.ndim != 1 or len(y) == 0 or pd.isna(y).any():
        raise ValueError("y must be one label for each sample, with none missing.")
    classes, codes = encode_classes(y)
    members = encode_groups(groups, len(y))
    if len(classes) * MIN_CLASS > len(y) and len(classes) > 20:
        raise ValueError(f"{len(y)} samples have {len(classes)} labels. Is that the right column?")
    counts = class_counts(members, codes)
    sizes = np.count_nonzero(counts, axis=0)
    if sizes.min() < MIN_CLASS:
        small = ", ".join(
            f"'{c}' has {n}" for c, n in zip(classes, sizes, strict=True) if n < MIN_CLASS
        )
        raise ValueError(
            f"A held-out estimate needs at least {MIN_CLASS} "
            f"{'samples' if groups is None else 'groups'} in each class, and {small}. "
            "Leave such a class out (--classes) or merge it with another."
        )
    return members, counts


def _deal(
    counts: np.ndarray, cells: np.ndarray, folds: int, rng: np.random.Generator
) -> np.ndarray:
    """A fold for each group, dealt again until every fold holds every class."""
    for draw in range(_DRAWS):  # tiny cells can keep a class from a fold, so give up on them soon
        homes = deal_groups(cells if draw < 10 else counts, folds, rng)[0]
        if (np.eye(folds)[homes].T @ counts).all():
            return homes
    raise ValueError(
        f"The groups cannot be dealt into {folds} folds that each hold every class. "
        "Use fewer folds, or leave a rare class out (--classes)."
    )
