"""The one held-out step: fit any classifier on a training part, and predict the rest."""

import time
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.base import clone
from sklearn.feature_selection import RFECV
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV, StratifiedGroupKFold
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from widesvm.evaluation.splits import Split

_TUNERS = (GridSearchCV, RandomizedSearchCV, RFECV)


@dataclass
class HeldOut:
    """A model that has not seen the samples `X`. The times are of its fit and its prediction."""

    model: Any
    X: Any
    batches: Any = None
    predicted: np.ndarray = field(init=False)
    seconds: float = field(init=False)
    cpu_seconds: float = field(init=False)

    def ask(self, method: str) -> Any:
        """What that method of the model says of the held-out samples."""
        options = {} if self.batches is None else {"batches": self.batches}
        return getattr(self.model, method)(self.X, **options)

    def scores(self) -> np.ndarray | None:
        """Decision values or, failing that, probabilities. Of two classes, the later one's."""
        if hasattr(self.model, "decision_function"):
            return np.asarray(self.ask("decision_function"), float)
        if hasattr(self.model, "predict_proba"):  # rounded, since equal vote shares must tie
            chances = np.asarray(self.ask("predict_proba"), float).round(12)
            return chances[:, 1] if chances.shape[1] == 2 else chances
        return None


def hold_out(
    estimator: Any, X: Any, y: np.ndarray, split: Split, groups: Any = None, **per_sample: Any
) -> HeldOut:
    """Fit a copy of `estimator`, seeded from the split, on `split.train` alone.

    `per_sample` are further arguments of its `fit`. Of these, `batches` also go to `predict`.
    """
    model, train = seeded(estimator, split.seed), rows(X, split.train)
    held = HeldOut(model, rows(X, split.test), rows(per_sample.get("batches"), split.test))
    options = {name: rows(values, split.train) for name, values in per_sample.items()}
    if groups is not None:
        options |= route_groups(model, rows(groups, split.train))
    wall, cpu = time.perf_counter(), time.process_time()
    model.fit(train, y[split.train], **options)
    held.predicted = np.asarray(held.ask("predict")).reshape(len(split.test))
    held.seconds, held.cpu_seconds = time.perf_counter() - wall, time.process_time() - cpu
    return held


def rows(X: Any, positions: np.ndarray) -> Any:
    if X is None:
        return None
    return X.iloc[positions] if isinstance(X, pd.DataFrame) else np.asarray(X)[positions]


def seeded(estimator: Any, seed: int) -> Any:
    """An unfitted copy with every `random_state`, at any depth, set to `seed`."""
    model = clone(estimator)
    names = [name for name in model.get_params() if name.split("__")[-1] == "random_state"]
    return model.set_params(**dict.fromkeys(names, seed)) if names else model


def route_groups(model: Any, groups: np.ndarray) -> dict[str, np.ndarray]:
    """The fit arguments that take `groups` to every inner cross-validation that can use them.

    A tuner with a plain number of folds would ignore them, so it gets grouped folds.
    """
    options: dict[str, np.ndarray] = {}
    if isinstance(model, Pipeline):
        for name, step in model.steps:
            options |= {f"{name}__{key}": groups for key in route_groups(step, groups)}
    elif isinstance(model, _TUNERS):
        if model.cv is None or isinstance(model.cv, int):
            model.cv = StratifiedGroupKFold(min(model.cv or 5, len(pd.unique(groups))))
        options = {"groups": groups}
    elif hasattr(model, "fit") and has_fit_parameter(model, "groups"):
        return {"groups": groups}
    if hasattr(model, "fit") and get_config()["enable_metadata_routing"]:
        return dict.fromkeys(get_routing_for_object(model).consumes("fit", ["groups"]), groups)
    return options
