"""A model's predictions as a table, with the checks that samples from a new file need."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import get_tags

from widesvm.assessment.predictor import Predictor
from widesvm.io.parse.named_columns import listed


def needed_features(model: Any) -> list[str]:
    """The names of the features that prediction uses, in the training order."""
    if not hasattr(model, "feature_names_in_"):
        raise ValueError(
            "The model was fitted without feature names, so it cannot be matched to a file. "
            "Fit it on a DataFrame."
        )
    return list(
        model.get_feature_names_out() if hasattr(model, "get_support") else model.feature_names_in_
    )


def prediction_table(model: Any, X: pd.DataFrame) -> pd.DataFrame:
    """`predicted` and `score` for each sample. One that has none of the features gets neither."""
    model = Predictor.of(model)
    features = needed_features(model)
    if absent := [name for name in features if name not in X.columns]:
        raise ValueError(
            f"The data lacks {len(absent)} of the model's features: {listed(absent, 30)}."
        )
    X = X[features].rename_axis("sample")
    gaps = X.isna().to_numpy()
    blank, partial = gaps.all(axis=1), gaps.any(axis=1) & ~gaps.all(axis=1)
    if blank.all():
        raise ValueError("No sample has a value for any of the model's features.")
    if partial.any():
        where = (
            f"{listed(X.index[partial])} lack values of {listed(X.columns[gaps[partial].any(0)])}"
        )
        if not get_tags(model).input_tags.allow_nan:
            raise ValueError(f"This model cannot fill gaps, and the samples {where}.")
        warnings.warn(f"The samples {where}. Typical training values stand in.", stacklevel=2)
    if blank.any():
        warnings.warn(f"No values, so no prediction, for {listed(X.index[blank])}.", stacklevel=2)
    if model.found_ is False:
        warnings.warn("Its held-out test did not show this model to beat chance.", stacklevel=2)
    _check_scale(model, X)
    measured = X[~blank]
    predicted, score = np.full(len(X), None), np.full(len(X), np.nan)
    predicted[~blank] = model.predict(measured)
    score[~blank] = single_score(model.decision_function(measured))
    return pd.DataFrame({"predicted": predicted, "score": score}, X.index)


def single_score(decisions: np.ndarray) -> np.ndarray:
    """With two classes, the decision value. With more, the best class's lead over the next."""
    return decisions if decisions.ndim == 1 else np.diff(np.sort(decisions)[:, -2:])[:, 0]


def _check_scale(model: Any, X: pd.DataFrame) -> None:
    """Logarithms given to a model of raw values, say, would be classified without a murmur."""
    if model.ranges_ is not None:
        values, (low, high) = X.to_numpy(float), model.ranges_
        outside, measured = np.sum((values < low) | (values > high)), np.sum(~np.isnan(values))
        if outside > max(measured / 2, 2):
            warnings.warn(
                f"{outside / measured:.0%} of the values lie outside the range seen in training. "
                "Unless the data has the same units and normalisation, the predictions are void.",
                stacklevel=3,
            )
