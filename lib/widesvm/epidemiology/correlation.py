"""Correlations between pairs of variables, with their tests."""

import numpy as np
import pandas as pd
from scipy.special import betainc
from statsmodels.stats.multitest import multipletests

from widesvm.epidemiology.variables import complete_rows, encode, independent_columns


def pearson(X: pd.DataFrame) -> pd.DataFrame:
    """A row for each pair of variables: `n` rows that have both, `r`, `p` and Holm's `p_holm`."""
    table = encode(X)
    present = table.notna().to_numpy(dtype=float)
    return _pairs(table.columns, table.corr().to_numpy(), present.T @ present, controlled=0)


def partial_correlations(X: pd.DataFrame) -> pd.DataFrame:
    """As `pearson`, with all other variables held fixed, on the complete rows.

    A variable that is constant, or a linear combination of earlier ones, is left out.
    """
    rows = complete_rows(encode(X))
    rows = rows[independent_columns(rows)]
    precision = np.linalg.inv(rows.corr())
    r = -precision / np.sqrt(np.outer(precision.diagonal(), precision.diagonal()))
    return _pairs(rows.columns, r, np.full(r.shape, len(rows)), controlled=len(r) - 2)


def _pairs(names: pd.Index, r: np.ndarray, n: np.ndarray, controlled: int) -> pd.DataFrame:
    if len(names) < 2:
        raise ValueError("Correlations need two or more variables.")
    below = np.tril_indices(len(names), -1)
    index = pd.MultiIndex.from_arrays([names[side] for side in below], names=["variable", "with"])
    pairs = pd.DataFrame({"n": n[below].astype(int), "r": r[below].clip(-1, 1)}, index)
    freedom = (pairs.n - 2 - controlled).where(lambda degrees: degrees > 0)
    pairs["p"] = betainc(freedom / 2, 0.5, 1 - pairs.r**2)  # the two-sided t-test
    tested = pairs.p.dropna()
    adjusted = multipletests(tested, method="holm")[1] if len(tested) else []
    return pairs.assign(p_holm=pd.Series(adjusted, tested.index, dtype=float))
