"""Fits on training parts, and the tables made from their predictions of the held-out parts."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from widesvm.estimators.exact import ExactSVC
from widesvm.estimators.screen import explained_variance
from widesvm.evaluation.balanced_accuracy import effective_size, shares, wilson
from widesvm.evaluation.held_out import hold_out
from widesvm.evaluation.splits import Split
from widesvm.evaluation.statistics import corrected_share

_SIZES = (1, 2, 3, 5, 10, 20, 50, 100)


class Problem(NamedTuple):
    """What stays the same when the labels are shuffled."""

    X: np.ndarray
    groups: Any


class Fold(NamedTuple):
    """Predictions are class codes, in the order of `split.test`."""

    split: Split
    predicted: np.ndarray
    scores: Any
    support: np.ndarray
    by_size: dict[int, np.ndarray]


def fit_fold(
    estimator: Any, problem: Problem, codes: np.ndarray, split: Split, sizes: bool = False
) -> Fold:
    held = hold_out(estimator, problem.X, codes, split, problem.groups)
    model, test, by_size = held.model, held.X, {}
    if sizes and hasattr(model, "staged_predict"):
        by_size = model.staged_predict(test)
    elif sizes:
        by_size = _cut_down(model, problem.X, codes, split)
    return Fold(split, held.predicted, held.scores(), model.support_, by_size)


def predict_fold(estimator: Any, problem: Problem, codes: np.ndarray, split: Split) -> np.ndarray:
    return hold_out(estimator, problem.X, codes, split, problem.groups).predicted


def _cut_down(model: Any, X: np.ndarray, codes: np.ndarray, split: Split) -> dict[int, np.ndarray]:
    """A search gives its genes no order: rank them by F in training, and fit an SVM to the best."""
    scaled = model._scaled_genes(X)
    train, test, truth = scaled[split.train], scaled[split.test], codes[split.train]
    order = np.argsort(-explained_variance(train, truth, truth >= 0), kind="stable")
    svm = ExactSVC(class_weight="balanced")
    tops = (order[:size] for size in _SIZES if size <= len(order))
    return {len(top): svm.fit(train[:, top], truth).predict(test[:, top]) for top in tops}


def by_sample(folds: list[Fold], values: list[np.ndarray]) -> np.ndarray:
    """Each fold's values for its held-out samples, as an array of (repeats, samples, ...)."""
    samples = np.concatenate([fold.split.test for fold in folds])
    repeats = np.concatenate([np.full(len(fold.split.test), fold.split.repeat) for fold in folds])
    ordered = np.concatenate(values)[np.lexsort((samples, repeats))]
    return ordered.reshape(repeats.max() + 1, -1, *ordered.shape[1:])


def accuracy(
    folds: list[Fold], predicted: list[np.ndarray], codes: np.ndarray, groups: Any
) -> dict[str, float]:
    """From each fold's predictions. The interval allows for the overlap of the training parts."""
    right = (by_sample(folds, predicted) == codes).mean(axis=0)
    per_round = folds[-1].split.fold + 1
    balanced = round(float(right @ shares(codes)), 12)
    in_a_fold = effective_size(codes, groups) / per_round
    low, high = wilson(balanced, in_a_fold / corrected_share(len(folds), 1 / (per_round - 1)))
    return {
        "balanced_accuracy": balanced,
        "low": low,
        "high": high,
        "accuracy": float(right.mean()),
    }


def method_row(folds: list[Fold], codes: np.ndarray, groups: Any) -> dict[str, float]:
    predicted = [fold.predicted for fold in folds]
    n_features = float(np.mean([fold.support.sum() for fold in folds]))
    return {**accuracy(folds, predicted, codes, groups), "n_features": n_features}


def prediction_tables(
    folds: list[Fold], samples: pd.Index, labels: np.ndarray, classes: np.ndarray
) -> tuple[pd.DataFrame, pd.DataFrame]:
    predicted = by_sample(folds, [fold.predicted for fold in folds])
    numbers = by_sample(folds, [np.full(len(fold.predicted), fold.split.fold) for fold in folds])
    repeats, rows = np.indices(predicted.shape).reshape(2, -1)
    table = {
        "repeat": repeats,
        "fold": numbers.ravel(),
        "sample": np.array(list(map(str, samples)), object)[rows],
        "label": labels[rows],
        "predicted": classes[predicted.ravel()],
    }
    scores = by_sample(folds, [fold.scores for fold in folds]).reshape(len(rows), -1)
    return pd.DataFrame(table), pd.DataFrame(scores, columns=classes[-scores.shape[1] :])


def size_table(folds: list[Fold], codes: np.ndarray, groups: Any) -> pd.DataFrame:
    """Held-out accuracy at each panel size that every fold reached."""
    sizes = sorted(set.intersection(*(set(fold.by_size) for fold in folds)))
    rows = (accuracy(folds, [fold.by_size[k] for fold in folds], codes, groups) for k in sizes)
    return pd.DataFrame([{"size": k, **row} for k, row in zip(sizes, rows, strict=True)])
