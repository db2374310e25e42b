"""What the references share: scaling, inner folds, and the choice of a setting."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.preprocessing import StandardScaler

from widesvm.estimators.base import apply_class_weight, check_choice, check_count
from widesvm.estimators.folds import generator, inner_folds
from widesvm.estimators.normal_scores import NormalScores, normal_scores
from widesvm.estimators.selector import SelectingClassifier
from widesvm.estimators.z_scores import z_scores

SCALINGS = ("standard", "normal")


class Reference(SelectingClassifier):
    """Class-balanced, and tuned by inner balanced accuracy, with ties going to the lower loss.

    Parameters
    ----------
    max_features : a cap on the genes kept, or None.
    scaling : "standard" for z-scores, "normal" for normal scores. A missing value becomes 0.
    cv : the number of inner folds.
    random_state : seeds the inner folds.
    """

    _max_samples = np.inf

    def __init__(
        self,
        max_features: int | None = None,
        scaling: str = "standard",
        cv: int = 5,
        random_state: Any = None,
    ) -> None:
        self.max_features = max_features
        self.scaling = scaling
        self.cv = cv
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Tune, then fit. Samples with the same value in `groups` share an inner fold."""
        check_choice("scaling", self.scaling, SCALINGS)
        check_count("cv", self.cv, low=2)
        if self.max_features is not None:
            check_count("max_features", self.max_features)
        values, _, codes = self._training_data(X, y)
        weights = apply_class_weight("balanced", self.classes_, codes, np.ones(len(codes)))
        folds = inner_folds(codes, self.cv, generator(self.random_state), groups)[0]
        if self.scaling == "normal":
            self.scaler_, scaled = NormalScores(), normal_scores(values)
        else:
            self.scaler_ = StandardScaler()
            scaled = z_scores(values)[0]
        genes = self._fit_scaled(scaled, codes, weights, folds)
        del scaled
        self.support_ = np.zeros(values.shape[1], bool)
        self.support_[genes] = True
        with np.errstate(invalid="ignore"):  # a gene may be missing throughout
            self.scaler_.fit(values if self.support_.all() else values[:, genes])
        return self

    def _fit_scaled(
        self, Z: np.ndarray, codes: np.ndarray, weights: np.ndarray, folds: np.ndarray
    ) -> np.ndarray:
        """Set `svm_`, and return the genes that it was fitted on, in ascending order."""
        raise NotImplementedError


def best_setting(right: np.ndarray, loss: np.ndarray, weights: np.ndarray) -> int:
    """Of settings in rows, that with the best balanced accuracy, and then the least loss."""
    return int(np.lexsort((loss @ weights, -(right @ weights).round(9)))[0])
