"""Compare classifiers as diagnostic tests: held-out sensitivity, specificity, accuracy and AUC."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import rankdata
from sklearn.base import clone

from widesvm.evaluation.balanced_accuracy import wilson
from widesvm.evaluation.held_out import hold_out
from widesvm.evaluation.roc import auc_interval
from widesvm.evaluation.splits import outer_splits
from widesvm.evaluation.statistics import mean_interval


def held_out_predictions(
    models: Mapping[str, Any],
    prepare: Any,
    X: pd.DataFrame,
    cases: ArrayLike,
    folds: int = 5,
    repeats: int = 3,
    random_state: int = 0,
) -> pd.DataFrame:
    """A row for each model, repeat and sample, from repeated stratified cross-validation.

    `cases` is 1 or 0. The transformer `prepare` and then each model are fitted on the training part
    alone, so a model that tunes itself makes this a nested cross-validation. `score` is the rank of
    the decision value within its fold, since the folds' models have different scales.
    """
    truth = np.asarray(cases)
    if set(truth.tolist()) != {0, 1}:
        raise ValueError("cases must hold both 1 and 0, and nothing else.")
    truth = truth.astype(int)
    parts = []
    for split in outer_splits(truth, repeats=repeats, folds=folds, seed=random_state):
        train, test = split.train, split.test
        preparation = clone(prepare).fit(X.iloc[train], truth[train])
        prepared = np.asarray(preparation.transform(X))
        shared = {"repeat": split.repeat, "split": split.trial, "sample": test, "case": truth[test]}
        for name, model in models.items():
            held = hold_out(model, prepared, truth, split._replace(seed=random_state))
            chosen = getattr(held.model, "best_estimator_", held.model)
            found = {
                "predicted": held.predicted,
                "score": (rankdata(held.scores()) - 0.5) / len(test),
                "variables": prepared.shape[1],
                "support_vectors": len(chosen.support_) if hasattr(chosen, "support_") else np.nan,
            }
            parts.append(pd.DataFrame({"model": name} | shared | found))
    return pd.concat(parts, ignore_index=True)


def rates(cases: ArrayLike, predicted: ArrayLike) -> dict[str, float]:
    """Sensitivity, specificity and accuracy, in per cent."""
    truth = np.asarray(cases) == 1
    right = 100.0 * (truth == (np.asarray(predicted) == 1))
    return {
        "sensitivity": right[truth].mean(),
        "specificity": right[~truth].mean(),
        "accuracy": right.mean(),
    }


def scores_by_repeat(predictions: pd.DataFrame, model: str) -> np.ndarray:
    """One model's scores with a row for each repeat, as `auc_interval` and `plot_roc` take them."""
    own = predictions[predictions.model == model]
    return own.pivot(index="repeat", columns="sample", values="score").to_numpy()


def summarise(predictions: pd.DataFrame) -> pd.DataFrame:
    """A row for each model. `low` and `high` are Wilson's 95% interval for the accuracy.

    The intervals count each sample once, however many repeats there are.
    """
    rows = {}
    for name, own in predictions.groupby("model", sort=False):
        truth = own.groupby("sample").case.first()
        row = {"support_vectors": own.support_vectors.mean()} | rates(own.case, own.predicted)
        low, high = wilson(row["accuracy"] / 100, len(truth))
        auc = auc_interval(truth, scores_by_repeat(own, name))
        rows[name] = row | {"low": 100 * low, "high": 100 * high}
        rows[name] |= {"auc": auc.value, "auc_low": auc.low, "auc_high": auc.high}
    return pd.DataFrame(rows).T.rename_axis("model")


def accuracy_difference(predictions: pd.DataFrame, model: str, baseline: str) -> dict[str, float]:
    """`model` − `baseline` in points, with a 95% interval that allows for overlapping splits."""
    right = 100.0 * (predictions.predicted == predictions.case)
    by_split = right.groupby([predictions.model, predictions.split]).mean()
    differences = by_split[model] - by_split[baseline]
    ratio = 1 / (predictions.split.nunique() / predictions["repeat"].nunique() - 1)
    low, high = mean_interval(differences, ratio)
    return {"difference": differences.mean(), "low": low, "high": high}
