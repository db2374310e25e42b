"""The area under the ROC curve, with an interval that reflects the number of samples."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.stats import norm
from sklearn.metrics import roc_auc_score, roc_curve


class AUC(NamedTuple):
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.2f} ({self.low:.2f}–{self.high:.2f})"


def auc_interval(positive: ArrayLike, scores: ArrayLike, level: float = 0.95) -> AUC:
    """The AUC of `scores` for the samples that are `positive`, with Newcombe's score interval.

    `scores` holds a value for each sample, or a row of them for each repeat of a cross-validation.
    Repeats are averaged and do not narrow the interval, since they add no samples. Unlike a
    bootstrap or DeLong interval, this one keeps its width at an AUC of 1.
    """
    truth, repeats = _checked(positive, scores)
    if not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1; got {level!r}.")
    value = float(np.mean([roc_auc_score(truth, row) for row in repeats]))
    pairs, z = int(truth.sum()) * int((~truth).sum()), norm.ppf((1 + level) / 2)

    def excess(auc: float) -> float:
        # Hanley and McNeil's variance, with both class sizes in the numerator set to their mean.
        spread = 1 + (len(truth) / 2 - 1) * ((1 - auc) / (2 - auc) + auc / (1 + auc))
        return (auc - value) ** 2 - z**2 * auc * (1 - auc) * spread / pairs

    inside = np.clip(value, 1e-12, 1 - 1e-12)  # 0 and 1 are roots themselves
    low = brentq(excess, 0, inside) if value > 0 else 0.0
    high = brentq(excess, inside, 1) if value < 1 else 1.0
    return AUC(value, low, high)


def roc_points(positive: ArrayLike, scores: ArrayLike) -> pd.DataFrame:
    """The ROC curve, averaged vertically over repeats, so that its area is the mean AUC."""
    truth, repeats = _checked(positive, scores)
    curves = [roc_curve(truth, row)[:2] for row in repeats]
    rates = np.unique(np.concatenate([false for false, _ in curves]))
    # Read each curve on both sides of every rate, since it may rise straight up there.
    sides = np.column_stack([rates - 1e-12, rates + 1e-12]).ravel()
    heights = np.mean([np.interp(sides, false, true) for false, true in curves], axis=0)
    return pd.DataFrame({"false_positive_rate": rates.repeat(2), "true_positive_rate": heights})


def _checked(positive: ArrayLike, scores: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    truth, repeats = np.asarray(positive), np.atleast_2d(np.asarray(scores, dtype=float))
    if truth.ndim != 1 or set(truth.tolist()) != {False, True}:
        raise ValueError("positive must be True for some samples and False for the others.")
    if repeats.shape[1:] != truth.shape:
        raise ValueError(
            f"scores has shape {np.shape(scores)}, but there are {len(truth)} samples."
        )
    return truth.astype(bool), repeats
