"""The SVM solved exactly, in the dual."""

from collections.abc import Callable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from widesvm.estimators.base import (
    LOSSES,
    KernelClassifier,
    apply_class_weight,
    check_choice,
    check_number,
    encode_classes,
    sample_weights,
    training_data,
)
from widesvm.solvers import smo
from widesvm.solvers.kernels import require_bounded
from widesvm.solvers.multiclass import pair_signs

MAX_SAMPLES = 20_000  # in one pair of classes: a kernel matrix of 3.2 GB
_UNBOUNDED = 1e100
_THINNEST_MARGIN = 1e-5  # relative to the spread of the samples in the kernel's space


class ExactSVC(KernelClassifier):
    """Minimise ½‖w‖² + C Σ ξᵢ (`loss="hinge"`) or ½‖w‖² + C Σ ξᵢ² (`"squared_hinge"`) by SMO.

    `C=inf` asks for a hard margin. The other parameters mean what they do in `sklearn.svm.SVC`.
    More than two classes are handled one against one.

    Attributes
    ----------
    support_, support_vectors_ : the training rows with a non-zero multiplier.
    dual_coef_ : yᵢαᵢ, with a row for each pair of classes.
    intercept_, dual_objective_, n_iter_ : one value for each pair of classes.
    coef_ : feature weights, for the linear kernel.

    Examples
    --------
    >>> ExactSVC(C=float("inf"), kernel="linear").fit([[0], [4]], ["no", "yes"]).coef_
    array([[0.5]])
    """

    def __init__(
        self,
        C: float = 1.0,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        loss: str = "hinge",
        *,
        degree: int = 3,
        coef0: float = 0.0,
        class_weight: dict | str | None = None,
        tol: float = smo.TOLERANCE,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.loss = loss
        self.degree = degree
        self.coef0 = coef0
        self.class_weight = class_weight
        self.tol = tol

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Solve to tolerance, or raise a ValueError that says why that cannot be done."""
        if self.C != np.inf:
            check_number("C", self.C, strict=True)
        check_number("tol", self.tol, high=1, strict=True)
        check_choice("loss", self.loss, LOSSES)
        values, labels = training_data(self, X, y, order="C")
        self.classes_, codes = encode_classes(labels)
        weights = sample_weights(sample_weight, len(codes))
        self.kernel_ = self._make_kernel(values, weights)
        weights = apply_class_weight(self.class_weight, self.classes_, codes, weights)

        signs = pair_signs(codes, len(self.classes_)) * (weights > 0)
        if (largest := np.count_nonzero(signs, axis=1).max()) > MAX_SAMPLES:
            raise ValueError(
                f"ExactSVC takes up to {MAX_SAMPLES:,} samples in a pair of classes, "
                f"not {largest:,}. Use SGDSVC."
            )
        multipliers = np.zeros_like(signs)
        solutions = []
        matrix = self._pair_matrices(values, len(signs))
        for pair, rows in enumerate(signs != 0):
            multipliers[pair, rows], *rest = self._solve(
                matrix(rows), signs[pair, rows], weights[rows]
            )
            solutions.append(rest)
        self.intercept_, self.dual_objective_, self.n_iter_ = map(
            np.array, zip(*solutions, strict=True)
        )
        self.support_ = np.flatnonzero(multipliers.any(axis=0))
        self.support_vectors_ = values[self.support_]
        self.dual_coef_ = multipliers[:, self.support_]
        return self

    def _pair_matrices(self, X: np.ndarray, pairs: int) -> Callable[[np.ndarray], np.ndarray]:
        """A function from a mask of the samples to their kernel matrix."""

        @np.errstate(over="ignore", invalid="ignore")
        def own(rows: np.ndarray) -> np.ndarray:
            members = X if rows.all() else X[rows]
            return self.kernel_(members, members)

        # One matrix for all pairs is no larger than a wide X. RBF is centred on each pair's rows.
        if pairs == 1 or len(X) > X.shape[1] or self.kernel == "rbf":
            return own
        whole = own(np.ones(len(X), bool))
        return lambda rows: whole[np.ix_(rows, rows)]

    def _solve(
        self, K: np.ndarray, y: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, float, float, int]:
        """One two-class problem: β, the intercept, the dual objective and the steps taken."""
        beta, gradient = np.zeros(len(y)), y.copy()
        if len(y) == 0:  # neither class has any weight
            return beta, 0.0, 0.0, 0
        extremes = K.diagonal() if self.kernel_.definite else K
        largest = max(extremes.max(), -extremes.min()) if self.kernel in ("linear", "poly") else 1.0
        require_bounded(largest)
        squared_spread = np.abs(K.diagonal() + K[0, 0] - 2 * K[0]).max()
        bounds = np.minimum(min(self.C, _UNBOUNDED) * weights, _UNBOUNDED)
        if self.loss == "squared_hinge":  # a hard margin on K + I/(2C)
            K.flat[:: len(y) + 1] += 0.5 / np.maximum(bounds, 1 / _UNBOUNDED)
            bounds[:] = _UNBOUNDED

        hard = self.C == np.inf
        # Short rounds leave room for Ctrl-C, and for noticing that the multipliers run away.
        round_steps = smo.step_limit(len(y)) // 200
        for finished_rounds in range(200):
            intercept, steps = smo.solve(K, y, bounds, beta, gradient, self.tol, round_steps)
            total, squared_norm = y @ beta, beta @ (y - gradient)
            # ‖w‖/Σα bounds the margin from above at any feasible α.
            if hard and squared_norm <= (_THINNEST_MARGIN * total) ** 2 * squared_spread:
                break
            if total * largest * np.finfo(float).eps > max(self.tol, smo.TOLERANCE):
                break  # rounding has swamped the decision values
            if steps < round_steps:
                beta, gradient, intercept = _polish(K, y, bounds, beta, gradient, intercept)
                objective = beta @ (y + gradient) / 2
                return beta, intercept, objective, steps + finished_rounds * round_steps
        if hard:
            raise ValueError(
                f"No hard margin: the classes are not separable with the {self.kernel} kernel, "
                "or by too thin a margin to compute. Use a finite C."
            )
        raise ValueError(
            f"The solver cannot reach its tolerance with C={self.C:g} on values of this size. "
            "Standardise X, or lower C."
        )


def _polish(
    K: np.ndarray,
    y: np.ndarray,
    bounds: np.ndarray,
    beta: np.ndarray,
    gradient: np.ndarray,
    intercept: float,
) -> tuple[np.ndarray, np.ndarray, float]:
    """Go on to full precision where that takes next to no time, as it does with few samples."""
    finer, allowance = (beta.copy(), gradient.copy()), 50_000 // len(y)
    finer_intercept, steps = smo.solve(K, y, bounds, *finer, 1e-10, allowance)
    return (*finer, finer_intercept) if steps < allowance else (beta, gradient, intercept)
