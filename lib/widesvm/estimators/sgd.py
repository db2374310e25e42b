"""The SVM solved by gradient descent, batch or stochastic."""

import warnings
from itertools import islice
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from widesvm.estimators.base import (
    LOSSES,
    KernelClassifier,
    apply_class_weight,
    check_choice,
    encode_classes,
    sample_weights,
)
from widesvm.solvers.multiclass import pair_signs
from widesvm.solvers.sgd import batch, stochastic
from widesvm.solvers.sgd.expansions import KernelSpace
from widesvm.solvers.sgd.features import FeatureSpace, moments
from widesvm.solvers.sgd.objective import Problem
from widesvm.solvers.sgd.sums import kernel_sums


class SGDSVC(KernelClassifier):
    """Minimise ½‖w‖² + C Σ ξᵢ (or Σ ξᵢ²) by stochastic or batch gradient descent."""

    def __init__(
        self,
        C: float = 1.0,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        solver: str = "sgd",
        random_state: Any = None,
        *,
        loss: str = "hinge",
        degree: int = 3,
        coef0: float = 0.0,
        class_weight: dict | str | None = None,
        tol: float = 0.01,
        max_iter: int | None = None,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.solver = solver
        self.random_state = random_state
        self.loss = loss
        self.degree = degree
        self.coef0 = coef0
        self.class_weight = class_weight
        self.tol = tol
        self.max_iter = max_iter

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        check_choice("loss", self.loss, LOSSES)
        check_choice("solver", self.solver, ("sgd", "gd"))
        linear = self.kernel == "linear"
        values, labels = validate_data(
            self, X, y, accept_sparse=linear and "csr", dtype=np.float64, order="C"
        )
        self.classes_, codes = encode_classes(labels)
        weights = sample_weights(sample_weight, len(codes))
        self.kernel_ = self._make_kernel(values, weights)
        weights = apply_class_weight(self.class_weight, self.classes_, codes, weights)
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        signs = pair_signs(codes, len(self.classes_)) * (weights > 0)
        coefs = np.zeros((len(signs), values.shape[1 if linear else 0]))
        self.intercept_ = np.zeros(len(signs))
        support, histories = np.zeros(len(codes), bool), []
        for pair, rows in enumerate(signs != 0):
            members = values if rows.all() else values[rows]
            space = (
                FeatureSpace(members, *moments(members))
                if linear
                else KernelSpace(members, self.kernel_)
            )
            problem = Problem(signs[pair, rows], self.C * weights[rows], self.loss != "hinge")
            epochs = (
                batch.descend(space, problem, self.tol)
                if self.solver == "gd"
                else stochastic.descend(space, problem, self.tol, rng)
            )
            history = []
            for it in islice(epochs, self.max_iter or 20000):
                history.append(it.objective)
                if it.converged:
                    break
            else:
                if self.max_iter is None:
                    raise ValueError("No convergence. Standardise X, or lower C.")
                warnings.warn("Stopped at max_iter.", ConvergenceWarning, stacklevel=2)
            coefs[pair, slice(None) if linear else rows], self.intercept_[pair] = space.uncentre(
                it.w, it.b
            )
            support[rows] |= (it.margins <= 1) | (it.beta != 0)
            histories.append(history)
        self.n_iter_ = max(map(len, histories))
        self.objective_history_ = np.sum(
            [h + h[-1:] * (self.n_iter_ - len(h)) for h in histories], axis=0
        )
        self.objective_ = float(self.objective_history_[-1])
        self.support_ = np.flatnonzero(support)
        if linear:
            self._coef = coefs
        else:
            used = coefs.any(axis=0)
            self.basis_, self.dual_coef_ = values[used], coefs[:, used]
        return self

    @property
    def coef_(self) -> np.ndarray:
        return self._coef

    def _pair_decisions(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        linear = self.kernel_.name == "linear"
        values = validate_data(
            self, X, accept_sparse=linear and "csr", dtype=np.float64, reset=False
        )
        if linear:
            return values @ self._coef.T + self.intercept_
        return kernel_sums(self.kernel_, values, self.basis_, self.dual_coef_.T) + self.intercept_
