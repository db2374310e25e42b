"""What a fitted classifier chose, looking inside pipelines and hyperparameter searches."""

from collections.abc import Iterator
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.pipeline import Pipeline

from widesvm.assessment.predictor import Predictor

CURVE_COLUMNS = ["evaluations", "best_score", "n_features"]


def selected_features(model: Any, n_features: int) -> np.ndarray:
    """Which input columns the model needs.

    Selectors and zero coefficients drop columns. Behind a step that mixes them, such as PCA,
    every column that entered it is needed.
    """
    steps = [part for part in _parts(model) if not _inner(part)]
    kept = np.arange(n_features)
    for step, following in pairwise([*steps, None]):
        columns = _columns_used(step, following, len(kept))
        if columns is None:
            break
        kept = kept[columns]
    return np.isin(np.arange(n_features), kept)


def search_results(model: Any) -> dict[str, float]:
    """The score that the model's own search maximised, its effort, and the C and γ it ended on."""
    found: dict[str, Any] = {}
    for part in _parts(model):
        tuned = getattr(part, "best_score_", None)
        by_accuracy = getattr(part, "scoring", "") in (None, "accuracy")
        tried = len(getattr(part, "cv_results_", {}).get("params", ())) or None
        values = {
            "search_score": getattr(part, "search_score_", tuned),
            "search_accuracy": getattr(part, "search_accuracy_", tuned if by_accuracy else None),
            "evaluations": getattr(part, "n_evaluations_", tried),
            "C": getattr(part, "C_", getattr(part, "C", None)),
            "gamma": getattr(part, "gamma_", getattr(part, "gamma", None)),
        }
        found = {name: value for name, value in values.items() if isinstance(value, Real)} | found
    return {name: float(found.get(name, np.nan)) for name in values}


def convergence_curve(model: Any) -> pd.DataFrame:
    """The rows of the search's `history_` at which the best score rose, and its last row."""
    for part in _parts(model):
        history = getattr(part, "history_", None)
        if isinstance(history, pd.DataFrame) and {"evaluations", "best_score"} <= {*history}:
            changed = history["best_score"].diff() != 0
            changed.iloc[-1:] = True
            return history[changed].reindex(columns=CURVE_COLUMNS).reset_index(drop=True)
    return pd.DataFrame(columns=CURVE_COLUMNS, dtype=float)


def _inner(model: Any) -> list[Any]:
    if isinstance(model, Predictor):
        return [model.estimator_]
    if isinstance(model, Pipeline):
        return [step for _, step in model.steps if hasattr(step, "fit")]
    return [model.best_estimator_] if hasattr(model, "best_estimator_") else []


def _parts(model: Any) -> Iterator[Any]:
    """The model and everything in it: outermost first, and then as the data flows."""
    yield model
    for part in _inner(model):
        yield from _parts(part)


def _columns_used(step: Any, following: Any, width: int) -> np.ndarray | None:
    """The positions that the step passes on or, if it is last, uses. None if it mixes them."""
    if hasattr(step, "get_support"):
        return np.flatnonzero(step.get_support())
    if following is None:
        weights: Any = getattr(step, "coef_", None)
        weights = np.atleast_2d(weights.toarray() if issparse(weights) else weights)
        return np.flatnonzero(weights.any(axis=0)) if weights.shape[1] == width > 1 else None
    if not hasattr(step, "get_feature_names_out"):  # such as FunctionTransformer(np.log1p)
        return np.arange(width) if getattr(following, "n_features_in_", 0) == width else None
    names = getattr(step, "feature_names_in_", [f"x{column}" for column in range(width)])
    columns = pd.Index(names).get_indexer_for(step.get_feature_names_out(names))
    return columns if (columns >= 0).all() else None
