"""What each selected gene does by itself, and which other genes could stand in for it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import rankdata
from sklearn.utils import gen_batches

from widesvm.estimators.normal_scores import normal_scores

SUBSTITUTES = 3
MIN_CORRELATION = 0.7


def describe_genes(
    X: Any,
    y: ArrayLike,
    genes: ArrayLike,
    names: Sequence[str] | np.ndarray | None = None,
    *,
    scores: np.ndarray | None = None,
    barred: ArrayLike = (),
) -> pd.DataFrame:
    """A row for each of the columns at positions `genes`. Selection flatters these figures.

    `scores` are X's normal scores, if already at hand; `barred` genes are no substitutes.

    Columns
    -------
    gene : its name.
    direction : "higher in A". With more than two classes, A is the class that stands out most,
        and the gene may be "lower in A".
    effect_size : Cohen's d of the normal scores, A against the other samples.
    auc : the chance that a sample of A has a higher value than another sample.
    substitutes : up to three unselected genes whose normal scores correlate with |r| ≥ 0.7.
    """
    values, genes = np.asarray(X, float), np.asarray(genes, np.intp)
    if names is None:
        names = getattr(X, "columns", None)
    name = (lambda gene: f"x{gene}") if names is None else (lambda gene: str(names[gene]))
    scores = normal_scores(values, np.float32) if scores is None else scores
    classes, codes = np.unique(np.asarray(y), return_inverse=True)
    d, auc = _against_the_rest(values[:, genes], scores[:, genes].astype(float), codes)
    telling = (np.abs(d) if len(classes) > 2 else d).argmax(axis=0)
    d, auc = (table[telling, np.arange(len(genes))] for table in (d, auc))
    directions = [
        f"{'higher' if effect > 0 else 'lower'} in {label}" if effect else "none"
        for effect, label in zip(d, classes[telling], strict=True)
    ]
    substitutes = [
        "; ".join(f"{name(other)} ({r:.2f})" for other, r in found)
        for found in _substitutes(scores, genes, np.asarray(barred, np.intp))
    ]
    columns = {"direction": directions, "effect_size": d, "auc": auc, "substitutes": substitutes}
    return pd.DataFrame({"gene": [name(gene) for gene in genes], **columns})


def _against_the_rest(
    values: np.ndarray, scores: np.ndarray, codes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Cohen's d and the AUC, shape (classes, genes), from the values that are not missing."""
    known, members = ~np.isnan(values), np.eye(codes.max() + 1)[codes].T
    inside = members @ known
    outside, sums = known.sum(axis=0) - inside, members @ scores
    rank_sums = members @ (rankdata(np.where(known, values, np.inf), axis=0) * known)
    with np.errstate(divide="ignore", invalid="ignore"):
        mean, other = sums / inside, (scores.sum(axis=0) - sums) / outside
        squares = np.square(scores).sum(axis=0) - inside * mean**2 - outside * other**2
        d = (mean - other) / np.sqrt(np.maximum(squares, 0) / (inside + outside - 2))
        auc = (rank_sums - inside * (inside + 1) / 2) / (inside * outside)
    return np.where(np.isnan(d), 0.0, d), auc


def _substitutes(
    scores: np.ndarray, genes: np.ndarray, barred: np.ndarray
) -> list[list[tuple[int, float]]]:
    n, mean = len(scores), scores.mean(axis=0)
    norms = np.sqrt(np.maximum(np.vecdot(scores.T, scores.T) - n * mean**2, 1e-6))
    found = []
    for batch in gen_batches(len(genes), 64):
        part = genes[batch]
        correlations = ((scores[:, part] - mean[part]) / norms[part]).T @ scores / norms
        correlations[:, genes] = correlations[:, barred] = 0
        for row in correlations:
            close = np.flatnonzero(np.abs(row) >= MIN_CORRELATION)
            best = close[np.argsort(-np.abs(row[close]), kind="stable")[:SUBSTITUTES]]
            found.append([(int(other), float(row[other])) for other in best])
    return found
