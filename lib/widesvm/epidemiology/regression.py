"""Logistic regression, and which variables matter to it."""

import warnings
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.ensemble import RandomForestClassifier
from statsmodels.discrete.discrete_model import Logit

from widesvm.epidemiology.variables import (
    binary_outcome,
    complete_rows,
    encode,
    independent_columns,
)

CONSTANT = "(constant)"


class NoEstimate(ValueError):
    """The data are valid, but do not determine the coefficients."""


def logistic_regression(X: pd.DataFrame, y: ArrayLike, positive: Any = None) -> pd.DataFrame:
    """Maximum-likelihood coefficients with Wald tests, and odds ratios with 95% intervals.

    It uses the complete rows, whose number is `attrs["n"]`. A variable that is constant, or a
    linear combination of earlier ones, has a row of NaN.
    """
    rows, cases = _complete_cases(X, y, positive)
    used = rows[independent_columns(rows)]
    # The fit is on standardised variables, so that their units cannot upset it; this undoes that.
    units = np.diag([1.0, *(1 / used.std())])
    units[0, 1:] = -used.mean() / used.std()
    tests = _fit(used, cases).t_test(units)
    with np.errstate(over="ignore"):
        odds, low, high = np.exp([tests.effect.ravel(), *tests.conf_int().T])
    columns = {"coefficient": tests.effect, "se": tests.sd, "wald": tests.tvalue**2}
    columns |= {"p": tests.pvalue, "odds_ratio": odds, "low": low, "high": high}
    table = pd.DataFrame({key: np.ravel(v) for key, v in columns.items()}, [CONSTANT, *used])
    table = table.reindex([CONSTANT, *rows]).rename_axis("variable")
    table.attrs["n"] = len(rows)
    return table


def variable_importance(
    X: pd.DataFrame, y: ArrayLike, positive: Any = None, random_state: int = 0
) -> pd.DataFrame:
    """Three measures for each variable, sorted by the first.

    `deviance` is the rise in the logistic model's deviance without the variable, `per_sd` the size
    of its coefficient per standard deviation, and `forest` its share of a random forest's fall in
    impurity. They describe the complete rows, and say nothing of held-out accuracy.
    """
    rows, cases = _complete_cases(X, y, positive)
    used = rows[independent_columns(rows)]
    full = _fit(used, cases)
    forest = RandomForestClassifier(500, random_state=random_state).fit(used.to_numpy(), cases)
    measures = {
        "deviance": [2 * (full.llf - _fit(used.drop(columns=name), cases).llf) for name in used],
        "per_sd": np.abs(full.params[1:]),
        "forest": forest.feature_importances_,
    }
    table = pd.DataFrame(measures, used.columns).rename_axis("variable")
    return table.sort_values("deviance", ascending=False)


class SignificantVariables(TransformerMixin, BaseEstimator):
    """Keep the numeric columns whose Wald test has p < `alpha`; `support_` marks them.

    All are kept if none passes, or if the regression has no estimate.
    """

    def __init__(self, alpha: float = 0.05) -> None:
        self.alpha = alpha

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        table = pd.DataFrame(np.asarray(X, dtype=float))
        try:
            passed = logistic_regression(table, np.asarray(y)).p.to_numpy()[1:] < self.alpha
        except NoEstimate:
            passed = np.zeros(table.shape[1], dtype=bool)
        self.support_ = passed if passed.any() else ~passed
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        return np.asarray(X, dtype=float)[:, self.support_]


def _complete_cases(
    X: pd.DataFrame, y: ArrayLike, positive: Any
) -> tuple[pd.DataFrame, np.ndarray]:
    table, outcome = encode(X), binary_outcome(y, positive)
    if len(outcome) != len(table):
        raise ValueError(f"X has {len(table)} rows, but y has {len(outcome)}.")
    if isinstance(y, pd.Series) and not y.index.equals(table.index):
        raise ValueError("X and y have different row labels. Align them, or pass y.to_numpy().")
    if CONSTANT in table:
        raise ValueError(f"{CONSTANT!r} is the name of the intercept. Rename that variable.")
    cases = outcome.to_numpy()
    try:
        rows = complete_rows(table.reset_index(drop=True)[~np.isnan(cases)])
    except ValueError as error:
        raise NoEstimate(str(error)) from None
    if np.ptp(cases[rows.index]) == 0:
        raise NoEstimate("The rows without missing values are all of one class.")
    return rows, cases[rows.index]


def _fit(rows: pd.DataFrame, cases: np.ndarray) -> Any:
    """On standardised variables. Newton's method converges unless the estimate is infinite."""
    design = np.column_stack([np.ones(len(rows)), (rows - rows.mean()) / rows.std()])
    with warnings.catch_warnings(action="ignore"):
        try:
            result = Logit(cases, design).fit(disp=False)
            if result.mle_retvals["converged"] and np.isfinite(result.bse).all():
                return result
        except np.linalg.LinAlgError:
            pass
    yes, no = rows[cases == 1], rows[cases == 0]
    alone = rows.columns[(yes.min() >= no.max()) | (yes.max() <= no.min())]
    cause = repr(alone[0]) if len(alone) else "A combination of the variables"
    raise NoEstimate(
        f"{cause} predicts the outcome of some rows perfectly, so the logistic coefficients are "
        "infinite. Use fewer variables."
    )
