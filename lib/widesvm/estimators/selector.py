"""What the estimators that select genes share: input checks, and prediction from those genes."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from widesvm.estimators.base import encode_classes, training_data
from widesvm.estimators.exact import ExactSVC


class SelectingClassifier(SelectorMixin, ClassifierMixin, BaseEstimator):
    """`support_` picks the genes; `scaler_` and then `svm_` are fitted on those columns alone.

    To predict from a DataFrame, only the selected genes are needed, by name and in any order.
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
            X = X.iloc[:, columns].to_numpy(dtype=float, na_value=np.nan)
        else:
            X = validate_data(self, X, reset=False, ensure_all_finite="allow-nan")[:, self.support_]
        values = check_array(X, dtype=np.float64, ensure_all_finite="allow-nan", input_name="X")
        # On the training scale, 0 is a gene's typical value: it stands in for a missing one.
        return np.nan_to_num(np.asarray(self.scaler_.transform(values)))

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Two classes: a value, positive for `classes_[1]`. More: a score for each class."""
        scaled = self._scaled_genes(X)
        return self.svm_.decision_function(scaled)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The class of each row of X."""
        scaled = self._scaled_genes(X)
        return self.svm_.predict(scaled)
