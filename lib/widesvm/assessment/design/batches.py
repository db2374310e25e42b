"""Which plates, sites, runs or studies the classes must be compared within."""

import numpy as np
import pandas as pd
from scipy.stats import chi2_contingency

from widesvm.assessment.design.columns import levels, names_a_batch
from widesvm.estimators.folds import class_counts
from widesvm.evaluation.balanced_accuracy import effective_size

UNKNOWN = "(not given)"


def batch_columns(metadata: pd.DataFrame, labels: np.ndarray) -> list[pd.Series]:
    """The columns that name batches, those that follow the classes most closely first."""
    classes, codes = np.unique(labels, return_inverse=True)
    names, found = {str(label).casefold() for label in classes}, []
    for name, column in metadata.items():
        repeated = 1 < (levels(column) + 1).max() + column.isna().any() <= len(codes) / 2
        the_label = {str(value).casefold() for value in column.dropna()} <= names
        if names_a_batch(name) and repeated and (not the_label or _numbers(names)):
            found.append(column)
    return sorted(found, key=lambda column: association(column, codes))


def _numbers(names: set[str]) -> bool:
    """Plates 1 and 2 are no copy of classes 1 and 2, as a `cohort` of case and control is."""
    return all(name.isdecimal() or len(name) == 1 for name in names)


def association(column: pd.Series, codes: np.ndarray) -> float:
    """The p-value of a χ² test of that column against the classes."""
    counts = class_counts(levels(column) + 1, codes)
    return float(chi2_contingency(counts[counts.any(axis=1)], correction=False).pvalue)


def worth_crossing(columns: list[pd.Series], codes: np.ndarray) -> list[pd.Series]:
    """Those that follow the classes, and any others that cost little precision."""
    used: list[pd.Series] = []
    for column in columns:
        before, after = (
            effective_size(codes, batches=crossed(part)[0] if part else None)
            for part in (used, [*used, column])
        )
        cheap = after >= 0.8 * before and mixed_batches(crossed([*used, column])[0], codes).any()
        if cheap or association(column, codes) < 0.1:
            used.append(column)
    return used


def crossed(columns: list[pd.Series]) -> tuple[np.ndarray, list[str]]:
    """A number for each combination of their values, and its name."""
    numbers = np.column_stack([levels(column) for column in columns])
    _, first, batches = np.unique(numbers, axis=0, return_index=True, return_inverse=True)
    names = [" / ".join(_text(column.iloc[row]) for column in columns) for row in first]
    return batches.ravel(), names


def _text(value: object) -> str:
    if pd.isna(value):
        return UNKNOWN
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def mixed_batches(batches: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """For each batch, whether it holds two classes."""
    return np.count_nonzero(class_counts(batches, codes), axis=1) > 1
