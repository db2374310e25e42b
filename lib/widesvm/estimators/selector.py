"""What the estimators that select genes share: inner folds, and prediction from those genes."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from widesvm.estimators.base import encode_classes, encode_groups, training_data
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
        return np.nan_to_num(self.scaler_.transform(values))

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Two classes: a value, positive for `classes_[1]`. More: a score for each class."""
        scaled = self._scaled_genes(X)
        return self.svm_.decision_function(scaled)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The class of each row of X."""
        scaled = self._scaled_genes(X)
        return self.svm_.predict(scaled)


def generator(random_state: Any) -> np.random.Generator:
    """From any of scikit-learn's `random_state` values, or a Generator."""
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31 - 1)
    return np.random.default_rng(random_state)


def inner_folds(
    codes: np.ndarray,
    n_folds: int,
    rng: np.random.Generator,
    groups: ArrayLike | None = None,
    repeats: int = 1,
) -> np.ndarray:
    """Each sample's stratified test fold, a row for each repeat. No group straddles two folds.

    A class smaller than `n_folds` is absent from some test folds; fewer groups mean fewer folds.
    """
    if np.count_nonzero(np.bincount(codes) > 1) < 2:
        raise ValueError("Cross-validation needs two classes with more than 1 sample each.")
    folds = np.empty((repeats, len(codes)), np.int64)
    if groups is None:
        for row in folds:  # deal the samples out, class by class
            row[np.lexsort((rng.random(len(codes)), codes))] = np.arange(len(codes)) % n_folds
        return folds

    members = encode_groups(groups, len(codes))
    classes_of_groups = np.unique(np.column_stack([codes, members]), axis=0)[:, 0]
    if np.count_nonzero(np.bincount(classes_of_groups) > 1) < 2:
        raise ValueError("Cross-validation needs two classes with more than one group each.")
    n_folds = min(n_folds, members.max() + 1, np.bincount(codes).max())
    for row in folds:
        splitter = StratifiedGroupKFold(n_folds, shuffle=True, random_state=rng.integers(2**31))
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of small classes
            for fold, (_, test) in enumerate(splitter.split(codes, codes, members)):
                row[test] = fold
    return folds
