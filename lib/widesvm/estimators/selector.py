"""What the estimators that select genes share: input checks, and prediction from those genes."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from widesvm.estimators import calibration
from widesvm.estimators.absence import fill_absent, filled
from widesvm.estimators.base import encode_classes, training_data
from widesvm.estimators.exact import ExactSVC


class SelectingClassifier(SelectorMixin, ClassifierMixin, BaseEstimator):
    """`support_` picks the genes; `scaler_` and then `svm_` are fitted on those columns alone.

    To predict from a DataFrame, only the selected genes are needed, by name and in any order.

    Attributes
    ----------
    absent_as_ : for each column of X, the low value that stands for a gap where training showed
        that absence tells the classes. Elsewhere it is NaN, and a gap counts as a typical value.
    """

    classes_: np.ndarray
    support_: np.ndarray
    scaler_: Any
    svm_: ExactSVC
    _max_samples: float = 12_000  # each thread holds a kernel matrix

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def _training_data(self, X: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, ...]:
        """The values with their informative gaps filled, the labels and their codes."""
        values, labels, codes = self._checked_data(X, y)
        values, self.absent_as_ = fill_absent(values, codes)
        return values, labels, codes

    def _checked_data(self, X: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, ...]:
        """The values, gaps and all, the labels and their codes. Sets `classes_`."""
        values, labels = training_data(self, X, y, ensure_all_finite="allow-nan")
        if len(values) > self._max_samples:
            raise ValueError(
                f"{type(self).__name__} takes up to {self._max_samples:,} samples, "
                f"not {len(values):,}."
            )
        self.classes_, codes = encode_classes(labels)
        return values, labels, codes

    def _scaled_genes(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        if hasattr(X, "loc") and X.ndim == 2 and hasattr(self, "feature_names_in_"):
            genes = self.feature_names_in_[self.support_]
            columns = X.columns.get_indexer_for(genes)
            if (columns < 0).any():
                missing = [gene for gene in genes if gene not in X.columns]
                more = f" and {len(missing) - 20} more" if len(missing) > 20 else ""
                raise ValueError(f"X lacks the selected genes {', '.join(missing[:20])}{more}.")
            if len(columns) > len(genes):
                raise ValueError("X has more than one column with the name of a selected gene.")
            values = X.iloc[:, columns].to_numpy(dtype=float, na_value=np.nan)
            values = check_array(values, ensure_all_finite="allow-nan", input_name="X")
        else:
            values = validate_data(self, X, reset=False, ensure_all_finite="allow-nan")
            values = values[:, self.support_].astype(float, copy=False)
        if hasattr(self, "absent_as_"):  # a model of format 1 has none
            values = filled(values, self.absent_as_[self.support_])
        # On the training scale, 0 is a gene's typical value: it stands in for any other gap.
        return np.nan_to_num(np.asarray(self.scaler_.transform(values)))

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Two classes: a value, positive for `classes_[1]`. More: a score for each class."""
        scaled = self._scaled_genes(X)
        return self.svm_.decision_function(scaled)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The class of each row of X."""
        scaled = self._scaled_genes(X)
        return self.svm_.predict(scaled)


def _calibrated(model: "CalibratedSelector") -> bool:
    return hasattr(model, "calibration_") or not hasattr(model, "svm_")


class CalibratedSelector(SelectingClassifier):
    """With probabilities, unless it was loaded from a file of format 1.

    Attributes
    ----------
    held_out_decisions_ : the training samples' decisions in inner folds whose genes were chosen
        without them, shape (repeats, samples); with more than two classes, (repeats, samples,
        pairs of classes). A model file does not hold them.
    calibration_ : the log odds for each unit of a decision, learnt from those.
    """

    def _calibrate(
        self, decisions: np.ndarray, codes: np.ndarray, shares: np.ndarray, units: np.ndarray
    ) -> None:
        decisions = decisions.astype(float)
        self.held_out_decisions_ = decisions[..., 0] if len(self.classes_) == 2 else decisions
        self.calibration_ = calibration.fit_slope(decisions, codes, shares, units)

    @available_if(_calibrated)
    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """A column for each class, if all were equally common. `predict` gives the likeliest."""
        scaled = self._scaled_genes(X)
        decisions = self.svm_._pair_decisions(scaled)
        return calibration.probabilities(decisions, len(self.classes_), self.calibration_)

    @available_if(_calibrated)
    def probabilities(self, decisions: ArrayLike) -> np.ndarray:
        """Those of `held_out_decisions_` or, with two classes, of any decision values."""
        check_is_fitted(self)
        pairs = np.asarray(decisions, float)
        pairs = pairs[..., None] if len(self.classes_) == 2 else pairs
        return calibration.probabilities(pairs, len(self.classes_), self.calibration_)
