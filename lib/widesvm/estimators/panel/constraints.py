"""The genes that a user forces into a panel, or keeps out of it."""

from numbers import Integral
from typing import Any

import numpy as np


def gene_constraints(
    include: Any, exclude: Any, names: np.ndarray | None, n_features: int
) -> tuple[np.ndarray, np.ndarray]:
    """The positions of each, from column names or positions."""
    forced = _positions("include", include, names, n_features)
    barred = _positions("exclude", exclude, names, n_features)
    if both := set(forced.tolist()).intersection(barred.tolist()):
        name = min(both) if names is None else names[min(both)]
        raise ValueError(f"The gene {name!r} is in both include and exclude.")
    return forced, barred


def _positions(parameter: str, genes: Any, names: np.ndarray | None, n_features: int) -> np.ndarray:
    if genes is None:
        return np.empty(0, np.intp)
    columns = {name: at for at, name in enumerate(() if names is None else names)}
    positions = []
    for gene in genes if np.iterable(genes) and not isinstance(genes, str) else [genes]:
        if isinstance(gene, str):
            if gene not in columns:
                why = "" if columns else " X has no column names, so give positions."
                raise ValueError(f"{parameter} names {gene!r}, which is no column of X.{why}")
            gene = columns[gene]
        whole = isinstance(gene, Integral) and not isinstance(gene, bool)
        if not whole or not 0 <= gene < n_features:
            raise ValueError(
                f"{parameter} takes column names, or positions from 0 to "
                f"{n_features - 1}; got {gene!r}."
            )
        positions.append(gene)
    return np.array([*dict.fromkeys(positions)], np.intp)
