"""A linear score on a few genes. It holds weights and limits, and no sample's values."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from widesvm.assessment.predictor.gene_scale import GeneScale, known_mean, logarithms
from widesvm.evaluation.balanced_accuracy import shares
from widesvm.evaluation.probabilities import best_slope

_LIMIT = 2.5  # standard deviations, beyond which a value counts no more
_C, _CAUTIOUS_C = 0.1, 0.005
_UNDETECTED = -2 * _LIMIT


@dataclass(repr=False)
class Formula:
    """score = intercept + Σ weight × value, for each column of `weights`.

    A value is log₂(x + `log_offset`), or x where there is no offset, held within `low` and `high`.
    A missing one is `if_missing`. These four are the columns of `genes`. Two classes have one
    score, positive for the second of `classes`. With more, the highest score wins.
    """

    genes: pd.DataFrame
    weights: np.ndarray
    intercept: np.ndarray
    classes: np.ndarray

    def decision_function(self, X: pd.DataFrame) -> np.ndarray:
        offset, low, high, if_missing = self.genes.to_numpy().T
        values = logarithms(X.reindex(columns=self.genes.index).to_numpy(float), offset)
        values = np.where(np.isnan(values), if_missing, values.clip(low, high))
        scores = values @ self.weights + self.intercept
        return scores[:, 0] if len(self.classes) == 2 else scores

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return self.classes[self._by_class(X).argmax(axis=1)]

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        """Meaningful only after `as_confident_as`."""
        return softmax(self._by_class(X), axis=1)

    def as_confident_as(self, probabilities: np.ndarray, X: pd.DataFrame) -> "Formula":
        """Rescaled to the log odds that come nearest to a calibrated model's on the samples X."""
        slope = best_slope(self._by_class(X), probabilities)
        return replace(self, weights=slope * self.weights, intercept=slope * self.intercept)

    def reversed(self) -> "Formula":
        """Of two classes: the same rule, positive for the other one."""
        return Formula(self.genes, -self.weights, -self.intercept, self.classes[::-1])

    def _by_class(self, X: pd.DataFrame) -> np.ndarray:
        scores = self.decision_function(X)
        return np.column_stack([np.zeros(len(X)), scores]) if scores.ndim == 1 else scores


def fit_formula(
    X: pd.DataFrame,
    codes: np.ndarray,
    classes: np.ndarray,
    undetected: Collection = (),
    cautious: bool = False,
) -> Formula:
    """Class-balanced ridge logistic regression on the columns of X.

    A gap counts as a typical value or, in the genes `undetected`, as a very low one. A `cautious`
    formula is for other laboratories, where the genes' correlations will differ. It barely heeds
    them, and weights each gene by about the square of its own effect.
    """
    values, balance = X.to_numpy(float), shares(codes)
    scale = GeneScale.of(values, balance)
    z = scale.scores(values).clip(-_LIMIT, _LIMIT)
    gap = np.where(X.columns.isin(undetected), _UNDETECTED, 0)
    z = np.where(np.isnan(z), gap, z)

    emphasis, C = np.ones(z.shape[1]), _C
    if cautious:
        effect = known_mean(z, np.eye(len(classes))[codes].T).std(axis=0)
        emphasis, C = np.sqrt(effect / (effect.mean() + 1e-12)), _CAUTIOUS_C
    fit = LogisticRegression(C=C, class_weight="balanced", max_iter=1000).fit(z * emphasis, codes)
    weights = (fit.coef_ * emphasis / scale.spread).T
    weights = _rounded(weights, np.abs(weights))
    spread = np.where(np.isfinite(scale.spread), scale.spread, 0)
    limits = {"low": -_LIMIT, "high": _LIMIT, "if_missing": gap}
    genes = {name: _rounded(scale.centre + at * spread, spread) for name, at in limits.items()}
    table = pd.DataFrame({"log_offset": scale.offset, **genes}, X.columns)
    return Formula(table, weights, (fit.intercept_ - scale.centre @ weights).round(4), classes)


def _rounded(numbers: np.ndarray, size: np.ndarray) -> np.ndarray:
    """To the fourth digit of `size`, so that the formula as printed is the one that is scored."""
    digits = 3 - np.floor(np.log10(np.where(size > 0, size, 1))).astype(int)
    return np.vectorize(lambda x, n: round(float(x), int(n)), otypes=[float])(numbers, digits)
