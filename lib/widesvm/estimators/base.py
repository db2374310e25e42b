"""What the kernel classifiers share: input checks, weights, the kernel, and prediction."""

from collections.abc import Collection, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import assert_all_finite
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, check_X_y, validate_data

from widesvm.solvers.kernels import KERNELS, Kernel
from widesvm.solvers.multiclass import TIE, class_scores, winners

LOSSES = ("hinge", "squared_hinge")


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}; got {value!r}.")


def check_number(
    name: str, value: Any, low: float = 0.0, high: float = np.inf, *, strict: bool = False
) -> None:
    """Require a finite number from `low` (excluded if `strict`) to `high`."""
    finite = isinstance(value, Real) and np.isfinite(float(value))
    if not finite or not low <= value <= high or (strict and value == low):
        limits = f"{'>' if strict else '≥'} {low:g}" + (f" and ≤ {high:g}" if high < np.inf else "")
        raise ValueError(f"{name} must be a finite number {limits}; got {value!r}.")


def check_count(name: str, value: Any, low: int = 1) -> None:
    if not isinstance(value, Integral) or int(value) < low:
        raise ValueError(f"{name} must be a whole number ≥ {low}; got {value!r}.")


def check_squarable(X: np.ndarray) -> None:
    if max(np.fmax.reduce(X, axis=None), -np.fmin.reduce(X, axis=None)) > 1e150:
        raise ValueError("X has values too large to square. Rescale it.")


def training_data(
    estimator: BaseEstimator, X: ArrayLike, y: ArrayLike, **options: Any
) -> tuple[Any, np.ndarray]:
    """`validate_data` in double precision. It would not say that a text label is missing."""
    labels = np.asarray(y)
    if labels.ndim and labels.dtype == object and pd.isna(labels).any():
        raise ValueError("y has missing labels. Leave those samples out.")
    if isinstance(X, pd.DataFrame) and (X.dtypes == np.float64).all():
        # Looking at each column's type in turn would take as long as a fit.
        validate_data(estimator, X, y, skip_check_array=True, reset=options.pop("reset", True))
        return check_X_y(X.to_numpy(), y, dtype=np.float64, estimator=estimator, **options)
    return validate_data(estimator, X, y, dtype=np.float64, **options)


def encode_classes(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each sample's position among them."""
    if y.dtype.kind not in "iubU":  # whole numbers and text are always labels
        check_classification_targets(y)
    classes, codes = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise ValueError(f"y has only one class ({classes[0]}); a classifier needs two or more.")
    return classes, codes


def encode_groups(groups: ArrayLike | None, n_samples: int) -> np.ndarray:
    """Each sample's group, numbered from 0 as they appear. Without groups, a sample is one."""
    if groups is None:
        return np.arange(n_samples)
    names = np.asarray(groups, dtype=object)  # as text, a NaN would be a group called "nan"
    if names.shape != (n_samples,):
        raise ValueError(f"groups has shape {names.shape}, expected ({n_samples},).")
    if pd.isna(names).any():
        raise ValueError("groups has missing values.")
    return pd.factorize(names)[0]


def sample_weights(sample_weight: ArrayLike | None, n_samples: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(n_samples)
    weights = np.asarray(sample_weight, dtype=float)
    if weights.shape != (n_samples,):
        raise ValueError(f"sample_weight has shape {weights.shape}, expected ({n_samples},).")
    if not np.isfinite(weights).all() or (weights < 0).any():
        raise ValueError("sample_weight must be finite and not negative.")
    if not weights.any():
        raise ValueError("Every sample weight is zero.")
    return weights


def apply_class_weight(
    class_weight: dict | str | None, classes: np.ndarray, codes: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Each sample's multiplier of C: its own weight times that of its class."""
    totals = np.bincount(codes, weights, len(classes))
    if class_weight is None:
        per_class = np.ones(len(classes))
    elif class_weight == "balanced":
        per_class = totals.mean() / np.where(totals > 0, totals, np.inf)
    else:
        per_class = _listed_weights(class_weight, classes.tolist())
    if not np.isfinite(per_class).all() or (per_class < 0).any():
        raise ValueError("class_weight must be finite and not negative.")
    if np.count_nonzero(per_class * totals) < 2:
        raise ValueError("Only one class has any weight; a classifier needs two or more.")
    return weights * per_class[codes]


def _listed_weights(class_weight: object, labels: list) -> np.ndarray:
    """As scikit-learn's `compute_class_weight`, which cannot find a text label such as "1"."""
    if not isinstance(class_weight, Mapping):
        raise ValueError(f"class_weight must be a dict, 'balanced' or None; got {class_weight!r}.")
    # A spare key is harmless if every class has its own, as in a fold that lacks a class.
    strangers = [key for key in class_weight if key not in labels]
    if strangers and not all(label in class_weight for label in labels):
        raise ValueError(f"class_weight names {strangers[0]!r}, but the classes are {labels}.")
    return np.array([class_weight.get(label, 1.0) for label in labels], float)


class KernelClassifier(ClassifierMixin, BaseEstimator):
    """One-vs-one decisions of the form Σᵢ dual_coef_[pair, i] K(support_vectors_[i], x) + b."""

    kernel: str
    gamma: float | str
    degree: int
    coef0: float
    classes_: np.ndarray
    kernel_: Kernel
    support_vectors_: np.ndarray
    dual_coef_: np.ndarray
    intercept_: np.ndarray
    _takes_sparse = False  # with the linear kernel

    def _make_kernel(self, X: np.ndarray, weights: np.ndarray) -> Kernel:
        check_choice("kernel", self.kernel, KERNELS)
        check_count("degree", self.degree, low=0)
        check_number("coef0", self.coef0, low=-np.inf)
        if self.kernel != "linear":
            check_squarable(X)
        if isinstance(self.gamma, str):
            check_choice("gamma", self.gamma, ("scale", "auto"))
            scaled = self.gamma == "scale" and self.kernel != "linear"
            gamma = 1 / (X.shape[1] * (_variance(X, weights) if scaled else 1.0))
        else:
            check_number("gamma", self.gamma)
            gamma = self.gamma
        return Kernel(self.kernel, float(gamma), int(self.degree), float(self.coef0))

    @property
    def coef_(self) -> np.ndarray:
        """Feature weights of a linear model, a row for each pair of classes."""
        check_is_fitted(self)
        if self.kernel_.name != "linear":
            raise AttributeError("coef_ exists only for the linear kernel.")
        return self._linear_coef()

    def _linear_coef(self) -> np.ndarray:
        return self.dual_coef_ @ self.support_vectors_

    def _kernel_sums(self, X: np.ndarray) -> np.ndarray:
        return self.kernel_.sums(X, self.support_vectors_, self.dual_coef_.T)

    @np.errstate(over="ignore", invalid="ignore")
    def _pair_decisions(self, X: Any) -> np.ndarray:
        """Shape (samples, pairs)."""
        check_is_fitted(self)
        linear = self.kernel_.name == "linear"
        # Checking X would take longer than a linear model does, and a NaN shows in its result.
        if not (linear and self._is_plain_array(X)):
            sparse = linear and self._takes_sparse and "csr"
            X = validate_data(self, X, reset=False, accept_sparse=sparse, dtype=np.float64)
        decisions = (
            X @ self._linear_coef().T if linear else self._kernel_sums(X)
        ) + self.intercept_
        if not np.isfinite(decisions).all():
            assert_all_finite(X, input_name="X")
            raise ValueError("X has values so large that the decision overflows.")
        return decisions

    def _is_plain_array(self, X: Any) -> bool:
        if type(X) is not np.ndarray or hasattr(self, "feature_names_in_"):
            return False
        return X.dtype == np.float64 and X.shape[1:] == (self.n_features_in_,) and len(X) > 0

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Two classes: a value, positive for `classes_[1]`. More: a score for each class."""
        decisions = self._pair_decisions(X)
        if len(self.classes_) > 2:
            return class_scores(decisions, len(self.classes_))
        return np.where(np.abs(decisions[:, 0]) > TIE, decisions[:, 0], 0.0)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The class of each row of X."""
        decisions = self._pair_decisions(X)
        return self.classes_[winners(decisions, len(self.classes_))]


def _variance(X: np.ndarray, weights: np.ndarray) -> float:
    """Of all entries, with a weight counting as that many copies of its row; 1 if constant."""
    shares = weights / (weights.sum() * X.shape[1])
    mean, step = (shares @ X).sum(), max(2**14 // X.shape[1], 1)  # blocks that stay in the cache
    blocks = (X[start : start + step] - mean for start in range(0, len(X), step))
    variance = shares @ np.concatenate([np.vecdot(block, block) for block in blocks])
    return float(variance) if variance > 1e-26 * X.flat[0] ** 2 else 1.0
