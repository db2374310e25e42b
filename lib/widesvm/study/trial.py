"""One trial: fit any scikit-learn classifier on a training part, and score it on the rest."""

import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn import get_config
from sklearn.base import clone
from sklearn.feature_selection import RFECV
from sklearn.metrics import f1_score, recall_score
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV, StratifiedGroupKFold
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter
from threadpoolctl import threadpool_limits

from widesvm.evaluation.splits import Split
from widesvm.study.introspection import convergence_curve, search_results, selected_features

_TUNERS = (GridSearchCV, RandomizedSearchCV, RFECV)
_PROCESS = threading.RLock()


@dataclass
class Trial:
    """What a trial measured. The last two follow the order of `split.test`.

    Attributes
    ----------
    metrics : accuracy, balanced_accuracy and macro_f1 on the held-out part; n_features;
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


def run_trial(
    estimator: Any, X: Any, y: ArrayLike, split: Split, groups: ArrayLike | None = None
) -> Trial:
    """Fit a copy of `estimator`, seeded from the split, on `split.train` alone.

    A process runs one trial at a time, so run trials side by side in processes, not threads.
    """
    labels = np.asarray(y)
    test, truth = _rows(X, split.test), labels[split.test]
    fit = training(estimator, X, labels, split, groups)
    with _whole_process(split.seed):
        wall, cpu = time.perf_counter(), time.process_time()
        model = fit()
        predicted = np.asarray(model.predict(test)).reshape(truth.shape)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        scores = _scores(model, test)
    support = selected_features(model, test.shape[1])
    macro = {"labels": np.unique(truth), "average": "macro", "zero_division": 0}
    metrics = {
        "accuracy": float(np.mean(predicted == truth)),
        "balanced_accuracy": float(recall_score(truth, predicted, **macro)),
        "macro_f1": float(f1_score(truth, predicted, **macro)),
        "n_features": int(support.sum()),
        **search_results(model),
        "seconds": wall,
        "cpu_seconds": cpu,
    }
    return Trial(metrics, support, convergence_curve(model), predicted, scores)


def training(
    estimator: Any, X: Any, labels: np.ndarray, split: Split, groups: ArrayLike | None
) -> Callable[[], Any]:
    """A function that fits a seeded copy on `split.train`: only the fit, so it can be timed."""
    model, train = seeded(estimator, split.seed), _rows(X, split.train)
    options = {} if groups is None else _route_groups(model, np.asarray(groups)[split.train])

    def fit() -> Any:
        model.fit(train, labels[split.train], **options)
        return model

    return fit


def _rows(X: Any, rows: np.ndarray) -> Any:
    return X.iloc[rows] if hasattr(X, "iloc") else np.asarray(X)[rows]


def seeded(estimator: Any, seed: int) -> Any:
    """An unfitted copy with every `random_state`, at any depth, set to `seed`."""
    model = clone(estimator)
    names = [name for name in model.get_params() if name.split("__")[-1] == "random_state"]
    return model.set_params(**dict.fromkeys(names, seed)) if names else model


@contextmanager
def _whole_process(seed: int) -> Iterator[None]:
    """Hold what a process shares: BLAS threads, the CPU clock and the global generators.

    A shuffling splitter draws from NumPy's, and liblinear and libsvm keep one of their own.
    """
    with _PROCESS, threadpool_limits(1):
        python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)  # noqa: NPY002


def _route_groups(model: Any, groups: np.ndarray) -> dict[str, np.ndarray]:
    """The fit arguments that take `groups` to every inner cross-validation that can use them.

    A tuner with a plain number of folds would ignore them, so it gets grouped folds.
    """
    options: dict[str, np.ndarray] = {}
    if isinstance(model, Pipeline):
        for name, step in model.steps:
            options |= {f"{name}__{key}": groups for key in _route_groups(step, groups)}
    elif isinstance(model, _TUNERS):
        if model.cv is None or isinstance(model.cv, int):
            model.cv = StratifiedGroupKFold(min(model.cv or 5, len(pd.unique(groups))))
        options = {"groups": groups}
    elif hasattr(model, "fit") and has_fit_parameter(model, "groups"):
        return {"groups": groups}
    if hasattr(model, "fit") and get_config()["enable_metadata_routing"]:
        return dict.fromkeys(get_routing_for_object(model).consumes("fit", ["groups"]), groups)
    return options


def _scores(model: Any, X: Any) -> np.ndarray | None:
    if hasattr(model, "decision_function"):
        return np.asarray(model.decision_function(X), float)
    if hasattr(model, "predict_proba"):
        chances = np.asarray(model.predict_proba(X), float)
        return chances[:, 1] if chances.shape[1] == 2 else chances
    return None
