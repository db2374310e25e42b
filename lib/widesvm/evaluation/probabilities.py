"""How good class probabilities are. They have a column for each class, at equal class shares."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.optimize import minimize, minimize_scalar
from scipy.special import log_softmax

from widesvm.evaluation.balanced_accuracy import shares


def at_shares(probabilities: np.ndarray, class_shares: ArrayLike) -> np.ndarray:
    """By Bayes' rule, for a population with those shares."""
    odds = probabilities * np.asarray(class_shares)
    return odds / odds.sum(axis=1, keepdims=True)


def balanced_brier(codes: np.ndarray, probabilities: np.ndarray) -> float:
    """Half the squared error, summed over classes: the usual score of two, where ½ gives 0.25."""
    errors = probabilities - np.eye(probabilities.shape[1])[codes]
    return float(shares(codes) @ np.square(errors).sum(axis=1) / 2)


def best_slope(log_odds: np.ndarray, targets: np.ndarray) -> float:
    """The factor on `log_odds` that makes `targets`, a weight for each class, likeliest."""
    fit = minimize_scalar(
        lambda log: -np.sum(targets * log_softmax(np.exp(log) * log_odds, axis=1)), bounds=(-12, 12)
    )
    return float(np.exp(fit.x))


def calibration_slope(codes: np.ndarray, probabilities: np.ndarray) -> float | None:
    """The factor that the log odds would need: below 1 they are too bold, and above too timid.

    Each class gets its own intercept. None if the classes are separated, so that none is best.
    """
    present, codes = np.unique(codes, return_inverse=True)
    log_odds = np.log(probabilities[:, present].clip(1e-300))
    targets = np.eye(len(present))[codes] * shares(codes)[:, None]

    def loss(parameters: np.ndarray) -> float:
        fitted = parameters[0] * log_odds + np.append(0, parameters[1:])
        return -np.sum(targets * log_softmax(fitted, axis=1))

    fit = minimize(loss, np.eye(len(present))[0], tol=1e-8)
    return float(fit.x[0]) if fit.fun > 1e-3 else None


def calibration_table(
    codes: np.ndarray, probabilities: np.ndarray, positive: int | None, bins: int = 5
) -> pd.DataFrame:
    """`stated` and `observed` shares in bins of equal width, with the classes weighted equally.

    It is of the `positive` class or, with None, of all classes together. `size` is the effective
    number of rows in the bin.
    """
    columns = list(range(probabilities.shape[1])) if positive is None else [positive]
    stated, true = probabilities[:, columns].ravel(), (codes[:, None] == columns).ravel()
    weights = shares(codes).repeat(len(columns))
    parts = {"weight": 1, "stated": stated, "observed": true, "square": weights}
    sums = pd.DataFrame({name: weights * part for name, part in parts.items()})
    sums = sums.groupby(np.minimum(stated * bins, bins - 1).astype(int)).sum()
    table = sums[["stated", "observed"]].div(sums["weight"], axis=0)
    return table.assign(size=sums["weight"] ** 2 / sums["square"]).reset_index(drop=True)


def net_benefit(cases: np.ndarray, probability: np.ndarray, prevalence: float) -> pd.DataFrame:
    """Vickers and Elkin's decision curve, of the `model` and of acting on `everyone`.

    At each `threshold` of risk, a false positive costs the odds of it, in true positives.
    """
    risk = at_shares(np.column_stack([probability, 1 - probability]), [prevalence, 1 - prevalence])
    thresholds = np.linspace(0, min(0.95, 6 * prevalence), 96)[1:]
    acted, cost = risk[:, :1] >= thresholds, (1 - prevalence) * thresholds / (1 - thresholds)
    model = prevalence * acted[cases].mean(axis=0) - cost * acted[~cases].mean(axis=0)
    return pd.DataFrame({"threshold": thresholds, "model": model, "everyone": prevalence - cost})
