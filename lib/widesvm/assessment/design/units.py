"""Which samples come from one person or animal: named in a column, or alike in the data."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.stats import binom
from sklearn.utils import gen_batches

from widesvm.assessment.design.columns import levels, names_a_batch, names_a_unit
from widesvm.estimators.normal_scores import normal_scores
from widesvm.evaluation.messages import listed

_GENES, _NEIGHBOURS, _FEW = 2000, 50, 5
# (gap, share): replicates are `gap` times nearer each other than any other sample. A small gap
# also arises by chance, so it counts only if that share of all samples shows it.
_WIDE_GAPS = (1.2, 0.85), (1.35, 0.6), (1.5, 0.4), (2.0, 0.2), (3.0, 0.0)
_NARROW_GAPS = (2.0, 0.6), (1e4, 0.0)


def find_groups(
    X: np.ndarray,
    codes: np.ndarray,
    metadata: pd.DataFrame,
    notes: list[str],
    given: np.ndarray | None,
    treatment: str,
) -> np.ndarray | None:
    """Each sample's unit, or None if every sample is its own. It adds what it decides to `notes`.

    `treatment` is what the notes say of each unit, such as "counts once".

    Raises ValueError if no groups are `given`, and a column only looks like one that names units.
    """
    ties = [] if given is None else [given]
    for name, column in metadata.items() if given is None else ():
        values = levels(column)
        if names_a_unit(name) and 2 < values.max() + 1 < np.count_nonzero(values >= 0):
            ties.append(values)
            notes.append(
                f"{name!r} names {values.max() + 1:,} individuals, some with several samples: each "
                f"{treatment}. --groups none treats them as unrelated."
            )
    for name, column in metadata.items() if not ties else ():
        if not names_a_batch(name) and _looks_like_units(column, codes):
            raise ValueError(
                f"Samples with the same {name!r} mostly have the same class. If it names people or "
                f"animals, pass it as --groups. If the samples are unrelated, pass --groups none."
            )
    named = _joined(ties, len(codes))
    groups = _joined([named, replicates(X, codes)], len(codes))
    if groups.max() < named.max():
        grown = np.bincount(groups)[groups] > np.bincount(named)[named]
        notes.append(
            f"The samples {listed(metadata.index[grown])} nearly repeat each other, as duplicates "
            f"or technical replicates do: each set {treatment}. --groups none undoes this."
        )
    return groups if given is not None or groups.max() + 1 < len(codes) else None


def _looks_like_units(column: pd.Series, codes: np.ndarray) -> bool:
    """Many small sets of samples, which share their class more often than chance would have it."""
    values = levels(column)
    values, codes = values[values >= 0], codes[values >= 0]
    _, first, sizes = np.unique(values, return_index=True, return_counts=True)
    repeats = len(values) - len(sizes)
    if len(sizes) < max(6, len(values) ** 0.5) or not repeats or sizes.max() > len(values) / 4:
        return False
    agreeing = np.sum(codes == codes[first][values]) - len(sizes)
    p_value = binom.sf(agreeing - 1, repeats, np.bincount(codes).max() / len(codes))
    text = not pd.api.types.is_numeric_dtype(column)  # an age goes with the class in part, too
    return bool(p_value < 0.02 if agreeing >= 0.95 * repeats else text and p_value < 1e-4)


def some_genes(X: np.ndarray) -> np.ndarray:
    """Evenly spaced columns, enough to show how whole samples differ."""
    return X[:, :: -(-X.shape[1] // _GENES)]


def replicates(X: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """A number for each sample, shared by those that are far more alike than any others."""
    n, scores = len(X), normal_scores(some_genes(X), np.float32)
    scores = scores[:, np.ptp(scores, axis=0) > 0]
    if scores.shape[1] < 8:  # equal rows are then no sign of anything
        return np.arange(n)
    neighbours, distances = _nearest(scores, min(_NEIGHBOURS, n - 1))
    gaps, counts = distances[:, 1:] / distances[:, :-1], np.arange(1, neighbours.shape[1])
    gaps[:, _FEW:] *= gaps[:, _FEW:] >= 2
    # A set of replicates is at most half a class: anything larger is the class itself.
    gaps *= counts < np.maximum(np.bincount(codes)[codes] // 2, 2)[:, None]
    for least, share in _WIDE_GAPS if scores.shape[1] >= 50 else _NARROW_GAPS:
        inside = ((gaps >= least) * counts).max(axis=1, initial=0)
        sample, rank = np.nonzero(counts <= inside[:, None])
        links = coo_array((np.ones(len(rank)), (sample, neighbours[sample, rank])), (n, n)).tocsr()
        sets = connected_components(links.multiply(links.T), directed=False)[1]
        if np.mean(np.bincount(sets)[sets] > 1) >= share:
            break
    return sets


def _nearest(scores: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's nearest others in order, and 1 − their correlation with it."""
    rows = scores - scores.mean(axis=0)
    rows -= rows.mean(axis=1, keepdims=True)
    rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
    found = []
    for block in gen_batches(len(rows), 512):
        apart = np.maximum(1 - rows[block] @ rows.T, 1e-6)
        np.fill_diagonal(apart[:, block], np.inf)
        near = np.argpartition(apart, count - 1, axis=1)[:, :count]
        near = np.take_along_axis(near, np.take_along_axis(apart, near, 1).argsort(axis=1), 1)
        found.append((near, np.take_along_axis(apart, near, 1)))
    neighbours, distances = zip(*found, strict=True)
    return np.vstack(neighbours), np.vstack(distances)


def _joined(ties: list[np.ndarray], n: int) -> np.ndarray:
    """Samples that share a number (other than −1) in any of `ties` get the same one."""
    links = coo_array((n, n))
    for values in ties:
        _, first, inverse = np.unique(values, return_index=True, return_inverse=True)
        links = links + coo_array((values >= 0, (np.arange(n), first[inverse])), (n, n))
    return connected_components(links.tocsr() > 0, directed=False)[1]
