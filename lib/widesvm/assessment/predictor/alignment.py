"""Map a cohort from another scale onto the training data's, gene by gene and without its labels."""

import numpy as np
import pandas as pd

FEWEST = 10  # samples, from which a cohort's own ranks mean something
_TOWARDS_EQUAL = 2 / 3


def expected_shares(codes: np.ndarray) -> np.ndarray:
    """The class shares assumed of a new cohort: between the training data's and equal ones."""
    counts = np.bincount(codes)
    return (1 - _TOWARDS_EQUAL) * counts / len(codes) + _TOWARDS_EQUAL / len(counts)


def align(
    new: pd.DataFrame, training: pd.DataFrame, codes: np.ndarray, shares: np.ndarray
) -> pd.DataFrame:
    """Each value becomes the training quantile at its own rank in the new cohort.

    The quantiles are those of training classes mixed in `shares`. Gaps stay.
    """
    genes = new.columns.intersection(training.columns)
    weights = (shares / np.bincount(codes))[codes]
    places = ((new[genes].rank() - 0.5) / new[genes].count()).to_numpy(copy=True)
    for at, values in enumerate(training[genes].to_numpy(float).T):
        order = values.argsort()[: np.count_nonzero(~np.isnan(values))]
        if len(order):
            below = weights[order].cumsum() - weights[order] / 2
            places[:, at] = np.interp(places[:, at], below / weights[order].sum(), values[order])
    return pd.DataFrame(places, new.index, genes)
