"""What a panel adds to the variables that a clinician already has."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from widesvm.assessment.design.columns import levels
from widesvm.evaluation.messages import listed
from widesvm.evaluation.splits import Split
from widesvm.solvers.multiclass import class_scores

_MOST_LEVELS = 20


def encode(columns: list[pd.Series]) -> np.ndarray:
    """Numbers as they are, and an indicator for each further level of text and for any gaps."""
    parts = []
    for column in columns:
        gaps = column.isna().to_numpy()
        if column.nunique() < 2:
            raise ValueError(f"The covariate {column.name!r} is the same for all samples.")
        if pd.api.types.is_numeric_dtype(column):
            values = column.to_numpy(float, na_value=np.nan)
            # With the indicator beside it, the number that stands in for a gap has no effect.
            parts.append(np.where(gaps, values[~gaps][0], values))
        elif (numbers := levels(column)).max() >= _MOST_LEVELS:
            words = column[pd.to_numeric(column, errors="coerce").isna() & ~gaps].unique()
            example = f", such as {listed(words, 3)}" if len(words) else ""
            raise ValueError(
                f"The covariate {column.name!r} is text with more than {_MOST_LEVELS} values"
                f"{example}. Write it as numbers, or merge its levels."
            )
        else:
            parts += [numbers == level for level in range(1, numbers.max() + 1)]
        parts += [gaps] * bool(gaps.any())
    return np.column_stack(parts).astype(float)


def clinical_models(
    covariates: np.ndarray,
    codes: np.ndarray,
    weights: np.ndarray,
    split: Split,
    model: Any,
    scores: np.ndarray,
) -> dict[str, np.ndarray]:
    """Held-out class probabilities from the covariates alone, and with the panel's score.

    The combined model learns from scores that the panel gave to training samples in its inner
    folds, as in Tibshirani and Efron's (2002) pre-validation: fitted scores would dominate.
    """
    train, test = covariates[split.train], covariates[split.test]
    inner = model.held_out_decisions_
    if inner.ndim == 3:  # these are for pairs of classes, and `scores` for classes
        inner = class_scores(inner, len(model.classes_))
    inner = inner.mean(axis=0)
    both = np.column_stack([train, inner]), np.column_stack([test, scores])
    chances = {}
    for name, (known, unseen) in {"clinical": (train, test), "combined": both}.items():
        logistic = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
        logistic.fit(
            known, codes[split.train], logisticregression__sample_weight=weights * len(known)
        )
        chances[name] = logistic.predict_proba(unseen)
    return chances
