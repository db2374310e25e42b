"""What each selected gene does by itself, and which other genes could stand in for it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import rankdata

from widesvm.estimators.absence import fill_absent
from widesvm.estimators.normal_scores import normal_scores

SUBSTITUTES = 3
MIN_CORRELATION = 0.7


def describe_genes(
    X: Any, y: ArrayLike, genes: ArrayLike, names: Sequence[str] | np.ndarray | None = None
) -> pd.DataFrame:
    """A row for each of the columns at positions `genes`. Selection flatters these figures.

    They are of all samples, with each gap where a model puts it: lowest if absence tells the
    classes, and else at the gene's median.

    Columns
    -------
    gene : its name.
    direction : "higher in A". With more than two classes, A is the class that stands out most,
        and the gene may be "lower in A".
    effect_size : Cohen's d of the normal scores, A against the other samples.
    auc : the chance that a sample of A has a higher value than another sample.
    observed : the samples of each class that have a value, as in "A 9/10; B 0/12"; or "all".
    substitutes : up to three unselected genes whose normal scores correlate with |r| ≥ 0.7.
    """
    values, genes = np.asarray(X, float), np.asarray(genes, np.intp)
    classes, codes = np.unique(np.asarray(y), return_inverse=True)
    scores = normal_scores(fill_absent(values, codes)[0], np.float32)
    names = getattr(X, "columns", None) if names is None else names
    return pd.DataFrame(gene_columns(values, scores, classes, codes, genes, names))


def gene_columns(
    values: np.ndarray,
    scores: np.ndarray,
    classes: np.ndarray,
    codes: np.ndarray,
    genes: np.ndarray,
    names: Sequence[str] | np.ndarray | None,
    barred: ArrayLike = (),
) -> dict[str, Any]:
    """Those of `describe_genes`, from scores that are at hand. `barred` are no substitutes."""
    name = (lambda gene: f"x{gene}") if names is None else (lambda gene: str(names[gene]))
    members = np.eye(len(classes))[codes].T
    d, auc = _against_the_rest(scores[:, genes].astype(float), members)
    telling = (np.abs(d) if len(classes) > 2 else d).argmax(axis=0)
    d, auc = (table[telling, np.arange(len(genes))] for table in (d, auc))
    sizes, seen = np.bincount(codes).tolist(), members @ ~np.isnan(values[:, genes])
    return {
        "gene": [name(gene) for gene in genes],
        "direction": [
            f"{'higher' if effect > 0 else 'lower'} in {label}" if effect else "none"
            for effect, label in zip(d.tolist(), classes[telling].tolist(), strict=True)
        ],
        "effect_size": d,
        "auc": auc,
        "observed": [
            "all" if counts == sizes else "; ".join(map("{} {}/{}".format, classes, counts, sizes))
            for counts in seen.T.astype(int).tolist()
        ],
        "substitutes": [
            "; ".join(f"{name(other)} ({r:.2f})" for other, r in found)
            for found in _substitutes(scores, genes, np.asarray(barred, np.intp))
        ],
    }


@np.errstate(divide="ignore", invalid="ignore")
def _against_the_rest(scores: np.ndarray, members: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Cohen's d and the AUC, shape (classes, genes)."""
    n, inside, sums = len(scores), members.sum(axis=1, keepdims=True), members @ scores
    outside = n - inside
    mean, other = sums / inside, (scores.sum(axis=0) - sums) / outside
    squares = np.square(scores).sum(axis=0) - inside * mean**2 - outside * other**2
    d = (mean - other) / np.sqrt(np.maximum(squares, 0) / (n - 2))
    auc = (members @ rankdata(scores, axis=0) - inside * (inside + 1) / 2) / (inside * outside)
    return np.where(np.isnan(d), 0.0, d), auc


def _substitutes(
    scores: np.ndarray, genes: np.ndarray, barred: np.ndarray
) -> list[list[tuple[int, float]]]:
    n, mean = len(scores), np.ones(len(scores), scores.dtype) @ scores / len(scores)
    norms = np.sqrt(np.maximum(np.vecdot(scores.T, scores.T) - n * mean**2, 1e-6))
    found = []
    for start in range(0, len(genes), 64):
        part = genes[start : start + 64]
        correlations = ((scores[:, part] - mean[part]) / norms[part]).T @ scores / norms
        correlations[:, genes] = correlations[:, barred] = 0
        for row, strong in zip(correlations, np.abs(correlations) >= MIN_CORRELATION, strict=True):
            if len(best := np.flatnonzero(strong)):
                best = best[np.argsort(-np.abs(row[best]), kind="stable")[:SUBSTITUTES]]
            found.append([(other, float(row[other])) for other in best.tolist()])
    return found
