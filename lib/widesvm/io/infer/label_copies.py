"""Columns that repeat the label, exactly or nearly, and so would give it away."""

import numpy as np
import pandas as pd

from widesvm.io.parse import vocabulary as v
from widesvm.io.parse.cell_grid import Grid, fold, matches, span

NEAR = 0.9  # of each class, on average


def stepped(cells: Grid, y: pd.Series) -> np.ndarray:
    """A mask of the columns whose lowest value fills some classes and is rare in others."""
    classes = y.factorize()[0]
    top, likely = cells.numbers[: classes.max() + 2], np.zeros(cells.shape[1], bool)
    for row in range(len(top)):  # in a copy one of these repeats, which spares most genes
        likely |= (top[:row] == top[row]).any(axis=0) | np.isnan(top[row])
    values = cells.numbers[:, span(likely)]
    lowest = values == np.fmin.reduce(values, axis=0)
    shares = [lowest[classes == c].mean(axis=0) for c in range(classes.max() + 1)]
    likely[likely] = np.ptp(shares, axis=0) > 0.6
    return likely


def agreement(cells: Grid, columns: np.ndarray, y: pd.Series) -> np.ndarray:
    """How well each of these columns gives the label, from 0 to 1. Others get 0."""
    result, classes = np.zeros(len(columns)), y.factorize()[0]
    size = classes.max() + 1
    for j in np.flatnonzero(columns).tolist():
        numbers, codes = cells.numbers[:, j], cells.codes[:, j]
        levels = pd.factorize(np.where(codes > 0, codes, np.nan) if cells.n_text[j] else numbers)[0]
        known = levels >= 0
        if known.mean() > 0.5 and 0 < levels.max() < size:
            table = np.bincount(levels[known] * size + classes[known], minlength=size**2)
            shares = (table := table.reshape(size, size)) / table.sum(axis=0).clip(1)
            exact = (shares.max(axis=0) == 1).all()
            result[j] = 1 if exact else shares.max(axis=1).mean()
    return result


def recodes(name: str, values: np.ndarray, y: pd.Series) -> bool:
    """Whether a column that follows the classes is named or spelled after them."""
    labels, words = [fold(label) for label in y], v.words(name.rstrip("0123456789"))
    named = matches(list(words - {"y"}), f"{v.LABEL}|{v.LIKELY_LABEL}|{v.VAGUE_LABEL}").any()
    if named or words & {fold(y.name), *(label for label in labels if len(label) > 1)}:
        return True
    spelled = np.mean(list(map(str.startswith, labels, map(fold, values)))) > 0.8  # T for tumor
    return name == "y" or bool(spelled and not pd.api.types.is_numeric_dtype(y))
