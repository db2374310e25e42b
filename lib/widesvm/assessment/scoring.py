"""From the folds' held-out predictions to figures with intervals, and tidy tables."""

from typing import Any

import numpy as np
import pandas as pd

from widesvm.assessment.design.settle import Design
from widesvm.assessment.folds import Fold
from widesvm.evaluation.balanced_accuracy import effective_size, mean_auc, shares, wilson
from widesvm.evaluation.held_out import rows
from widesvm.evaluation.statistics import corrected_error, corrected_share, mean_interval


def by_sample(folds: list[Fold], values: list[np.ndarray]) -> np.ndarray:
    """Each fold's values for its held-out samples, as an array of (repeats, samples, ...)."""
    samples = np.concatenate([fold.split.test for fold in folds])
    repeats = np.concatenate([np.full(len(fold.split.test), fold.split.repeat) for fold in folds])
    ordered = np.concatenate(values)[np.lexsort((samples, repeats))]
    return ordered.reshape(repeats.max() + 1, -1, *ordered.shape[1:])


def accuracy(
    folds: list[Fold], predicted: list[np.ndarray], codes: np.ndarray, design: Design
) -> dict[str, float]:
    """From each fold's predictions. The interval allows for the overlap of the training parts."""
    right = (by_sample(folds, predicted) == codes).mean(axis=0)
    balanced = round(float(right @ shares(codes, design.strata)), 12)
    low, high = _interval(balanced, effective_size(codes, design.groups, design.strata), folds)
    return {
        "balanced_accuracy": balanced,
        "low": low,
        "high": high,
        "accuracy": float(right.mean()),
    }


def _interval(share: float, size: float, folds: list[Fold]) -> tuple[float, float]:
    per_round = folds[-1].split.fold + 1
    return wilson(share, size / per_round / corrected_share(len(folds), 1 / (per_round - 1)))


def method_row(folds: list[Fold], codes: np.ndarray, design: Design) -> dict[str, Any]:
    row: dict[str, Any] = accuracy(folds, [fold.predicted for fold in folds], codes, design)
    row["n_features"] = float(np.mean([fold.support.sum() for fold in folds]))
    row["auc"] = None
    if folds[0].scores is not None:
        repeats = by_sample(folds, [fold.scores for fold in folds])
        row["auc"] = float(np.mean([mean_auc(codes, each, design.strata) for each in repeats]))
    return row


def recall(folds: list[Fold], codes: np.ndarray, design: Design, code: int) -> dict[str, float]:
    """The share of that class that is recognised, weighted as in the balanced accuracy."""
    right = (by_sample(folds, [fold.predicted for fold in folds]) == code).mean(axis=0)
    weights = shares(codes, design.strata) * (codes == code)
    weights /= weights.sum()
    units = weights if design.groups is None else np.bincount(design.groups, weights)
    low, high = _interval(value := float(right @ weights), float(1 / (units @ units)), folds)
    return {"value": value, "low": low, "high": high}


def gain(
    folds: list[Fold], others: list[Fold], codes: np.ndarray, design: Design
) -> dict[str, float]:
    """The balanced accuracy of `folds` less that of `others`, paired on the same splits."""
    weights, per_round = shares(codes, design.strata), folds[-1].split.fold + 1
    differences = []
    for own, other in zip(folds, others, strict=True):
        truth = codes[test := own.split.test]
        better = (own.predicted == truth).astype(int) - (other.predicted == truth)
        differences.append(per_round * weights[test] @ better)
    ratio = 1 / (per_round - 1)
    low, high = np.clip(mean_interval(differences, ratio), -1, 1).tolist()
    error = corrected_error(differences, ratio)
    return {"value": float(np.mean(differences)), "low": low, "high": high, "error": error}


def batch_table(folds: list[Fold], codes: np.ndarray, design: Design) -> pd.DataFrame:
    """A row for each fold that held out one whole batch."""
    table = []
    for fold in folds:
        truth, groups = codes[fold.split.test], rows(design.groups, fold.split.test)
        balanced = float(shares(truth) @ (fold.predicted == truth))
        name = design.batch_names[rows(design.batches, fold.split.test)[0]]
        interval = wilson(balanced, effective_size(truth, groups))
        table.append((name, len(truth), balanced, *interval, mean_auc(truth, fold.scores)))
    columns = ["batch", "samples", "balanced_accuracy", "low", "high", "auc"]
    return pd.DataFrame(table, columns=columns)


def prediction_tables(
    folds: list[Fold], samples: pd.Index, labels: np.ndarray, classes: np.ndarray
) -> dict[str, pd.DataFrame]:
    predicted = by_sample(folds, [fold.predicted for fold in folds])
    numbers = by_sample(folds, [np.full(len(fold.predicted), fold.split.fold) for fold in folds])
    repeats, at = np.indices(predicted.shape).reshape(2, -1)
    table = {
        "repeat": repeats,
        "fold": numbers.ravel(),
        "sample": np.array(list(map(str, samples)), object)[at],
        "label": labels[at],
        "predicted": classes[predicted.ravel()],
    }
    tables = {"predictions": pd.DataFrame(table)}
    for name in ("scores", "probabilities"):
        values = by_sample(folds, [getattr(fold, name) for fold in folds]).reshape(len(at), -1)
        tables[name] = pd.DataFrame(values, columns=classes[-values.shape[1] :])
    return tables


def size_table(folds: list[Fold], codes: np.ndarray, design: Design) -> pd.DataFrame:
    """Held-out accuracy at each panel size that every fold reached."""
    sizes = sorted(set.intersection(*(set(fold.by_size) for fold in folds)))
    table = (accuracy(folds, [fold.by_size[k] for fold in folds], codes, design) for k in sizes)
    return pd.DataFrame([{"size": k, **row} for k, row in zip(sizes, table, strict=True)])
