"""One trial: fit any scikit-learn classifier on a training part, and score it on the rest."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.metrics import f1_score

from widesvm.assessment.design.settle import Design
from widesvm.evaluation.balanced_accuracy import mean_auc, shares
from widesvm.evaluation.held_out import hold_out
from widesvm.evaluation.pool import one_thread
from widesvm.evaluation.splits import Split
from widesvm.study.introspection import convergence_curve, search_results, selected_features

_PROCESS = threading.RLock()


@dataclass
class Trial:
    """What a trial measured. The last two follow the order of `split.test`.

    Attributes
    ----------
    metrics : accuracy, balanced_accuracy, auc and macro_f1 on the held-out part; n_features;
        search_score, search_accuracy, evaluations, C and gamma (NaN where the estimator has
        none); seconds and cpu_seconds of the fit and the prediction.
    support : for each column of X, whether the model uses it.
    curve : evaluations, best_score and n_features wherever the search improved, and at its end.
    predicted : the held-out labels.
    scores : decision values or, failing that, probabilities. With two classes they are one
        column, higher for the later class in sorted order. None if the model has neither.
    """

    metrics: dict[str, float]
    support: np.ndarray
    curve: pd.DataFrame
    predicted: np.ndarray
    scores: np.ndarray | None


def run_trial(estimator: Any, X: Any, y: ArrayLike, split: Split, groups: Any = None) -> Trial:
    """Fit a copy of `estimator`, seeded from the split, on `split.train` alone.

    `groups` may be a whole `Design`. A process runs one trial at a time, so run trials side by
    side in processes, not threads.
    """
    labels, design = np.asarray(y), groups if isinstance(groups, Design) else Design(groups)
    if design.normaliser is not None or design.strata is not None:
        estimator = design.predictor(estimator)
    with _whole_process(split.seed):
        held = hold_out(estimator, X, labels, split, **design.per_sample)
        scores = held.scores()
    model, predicted, truth = held.model, held.predicted, labels[split.test]
    support = selected_features(model, held.X.shape[1])
    macro = {"labels": np.unique(truth), "average": "macro", "zero_division": 0}
    metrics = {
        "accuracy": float(np.mean(predicted == truth)),
        "balanced_accuracy": _balanced_accuracy(predicted, labels, split.test, design.strata),
        "auc": _auc(scores, truth, held.batches),
        "macro_f1": float(f1_score(truth, predicted, **macro)),
        "n_features": int(support.sum()),
        **search_results(model),
        "seconds": held.seconds,
        "cpu_seconds": held.cpu_seconds,
    }
    return Trial(metrics, support, convergence_curve(model), predicted, scores)


def _balanced_accuracy(
    predicted: np.ndarray, labels: np.ndarray, test: np.ndarray, batches: Any
) -> float:
    """Samples weigh as in the whole table: a test part holds too little of a small batch."""
    codes = np.unique(labels, return_inverse=True)[1]
    weights = shares(codes, batches)
    recalls = np.bincount(codes[test], weights[test] * (predicted == labels[test]), codes.max() + 1)
    held = np.bincount(codes[test], weights[test], codes.max() + 1)
    if not (scored := held > 0).any():
        return np.nan
    classes = np.bincount(codes, weights)[scored]
    return round(float(np.average(recalls[scored] / held[scored], weights=classes)), 14)


def _auc(scores: Any, truth: np.ndarray, batches: Any) -> float:
    """NaN without a score for each class, or where this part holds no batch with two classes."""
    codes = np.unique(truth, return_inverse=True)[1]
    shape = codes.shape if codes.max() == 1 else (len(codes), codes.max() + 1)
    return mean_auc(codes, scores, batches) if np.shape(scores) == shape else np.nan


@contextmanager
def _whole_process(seed: int) -> Iterator[None]:
    """Hold what a process shares: BLAS threads, the CPU clock and the global generators.

    A shuffling splitter draws from NumPy's, and liblinear and libsvm keep one of their own.
    """
    with _PROCESS, one_thread():
        python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)  # noqa: NPY002
