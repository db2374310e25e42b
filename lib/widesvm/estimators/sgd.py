"""The SVM solved by gradient descent, stochastic or batch."""

import warnings
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_random_state
from sklearn.utils.metaestimators import available_if

from widesvm.estimators.base import (
    LOSSES,
    KernelClassifier,
    apply_class_weight,
    check_choice,
    check_count,
    check_number,
    encode_classes,
    sample_weights,
    training_data,
)
from widesvm.solvers.kernels import Kernel
from widesvm.solvers.multiclass import class_pairs, pair_signs
from widesvm.solvers.sgd import landmarks
from widesvm.solvers.sgd.decision_values import model_sums
from widesvm.solvers.sgd.objective import Problem
from widesvm.solvers.sgd.online import Stream
from widesvm.solvers.sgd.training import SOLVERS, Solution, Trainer

_LINEAR = Kernel("linear")
_SET_BY_FIT_ALONE = ("support_", "objective_", "objective_history_", "duality_gap_", "n_iter_")


class SGDSVC(KernelClassifier):
    """Minimise ½‖w‖² + C Σ ξᵢ (`loss="hinge"`) or ½‖w‖² + C Σ ξᵢ² by gradient descent.

    The intercept is not penalised, so the optimum is that of `sklearn.svm.SVC`, and the parameters
    not listed here mean what they do there. More than two classes are handled one against one.

    Parameters
    ----------
    solver : "sgd" steps on one sample at a time, "gd" on all of them.
    tol : stop once the duality gap proves the objective to be within this share of its minimum.
    max_iter : None converges or raises a ValueError. A number stops there, with a warning.
    n_landmarks : confine w to the span of this many random samples. An approximation, whose time
        grows linearly with the samples. None, the default, solves the exact problem.

    Attributes
    ----------
    objective_, duality_gap_, objective_history_ : summed over the pairs of classes.
    n_iter_ : epochs run, for the slowest pair.
    support_ : the training rows with a margin up to 1, or with a non-zero multiplier.
    intercept_ : one value for each pair of classes.
    coef_ : feature weights, for the linear kernel.
    basis_, dual_coef_ : for other kernels, the rows that w is a sum of, and their coefficients.

    Examples
    --------
    >>> SGDSVC(kernel="linear", random_state=0).fit([[0], [4]], ["no", "yes"]).predict([[3]])
    array(['yes'], dtype='<U3')
    """

    _takes_sparse = True

    def __init__(
        self,
        C: float = 1.0,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        solver: str = "sgd",
        random_state: int | np.random.RandomState | None = None,
        *,
        loss: str = "hinge",
        degree: int = 3,
        coef0: float = 0.0,
        class_weight: dict | str | None = None,
        tol: float = 0.01,
        max_iter: int | None = None,
        n_landmarks: int | None = None,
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
        self.n_landmarks = n_landmarks

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Start afresh and solve to tolerance. X may be sparse if the kernel is linear."""
        self._check_parameters()
        self._forget(*(name for name in vars(self) if name.endswith("_")))
        values, labels = self._training_data(X, y, reset=True)
        self.classes_, codes = encode_classes(labels)
        weights = sample_weights(sample_weight, len(codes))
        self.kernel_ = self._make_kernel(values, weights)
        weights = apply_class_weight(self.class_weight, self.classes_, codes, weights)
        self.rng_ = self._new_generator()
        train = Trainer(self.solver, self.tol, self.max_iter, self.rng_)

        if self.kernel == "linear":
            fit_pairs = self._fit_linear
        elif self.n_landmarks is None or self.n_landmarks >= np.count_nonzero(weights):
            fit_pairs = self._fit_kernel
        else:
            fit_pairs = self._fit_landmarks
        solutions = fit_pairs(train, values, codes, weights)
        self._summarise(solutions, self._members(codes, weights))
        return self

    def _fit_linear(
        self, train: Trainer, X: Any, codes: np.ndarray, weights: np.ndarray
    ) -> list[Solution]:
        solutions, self.streams_ = [], []
        for members, problem in self._pairs(X, codes, weights):
            solutions.append(solution := train(_LINEAR, members, problem))
            self.streams_.append(Stream.after(members, problem, solution.coef, solution.intercept))
        self.weights_ = np.array([solution.coef for solution in solutions])
        return solutions

    def _fit_kernel(
        self, train: Trainer, X: np.ndarray, codes: np.ndarray, weights: np.ndarray
    ) -> list[Solution]:
        solutions = [train(self.kernel_, *pair) for pair in self._pairs(X, codes, weights)]
        members = self._members(codes, weights)
        coef = np.zeros(members.shape)
        coef[members] = np.concatenate([solution.coef for solution in solutions])
        used = coef.any(axis=0)
        self.basis_, self.dual_coef_ = X[used], coef[:, used]
        return solutions

    def _fit_landmarks(
        self, train: Trainer, X: np.ndarray, codes: np.ndarray, weights: np.ndarray
    ) -> list[Solution]:
        if not self.kernel_.definite:
            raise ValueError("n_landmarks needs the rbf kernel, or poly with coef0 ≥ 0.")
        self.basis_ = X[self.rng_.choice(np.flatnonzero(weights), self.n_landmarks, replace=False)]
        features, directions = landmarks.coordinates(self.kernel_, X, self.basis_)
        solutions = [train(_LINEAR, *pair) for pair in self._pairs(features, codes, weights)]
        self.dual_coef_ = np.array([solution.coef for solution in solutions]) @ directions.T
        return solutions

    def _summarise(self, solutions: list[Solution], members: np.ndarray) -> None:
        _, intercepts, supports, histories, gaps, converged = zip(*solutions, strict=True)
        self.support_ = np.unique(np.nonzero(members)[1][np.concatenate(supports)])
        self.n_iter_ = max(map(len, histories))
        padded = [past + past[-1:] * (self.n_iter_ - len(past)) for past in histories]
        self.objective_history_ = np.sum(padded, axis=0)
        self.objective_, self.duality_gap_ = float(self.objective_history_[-1]), float(sum(gaps))
        self.intercept_ = np.array(intercepts)
        if not all(converged):
            warnings.warn(
                f"Stopped at max_iter={self.max_iter} with an objective of {self.objective_:.4g} "
                f"and a duality gap of about {self.duality_gap_:.2g}.",
                ConvergenceWarning,
                stacklevel=3,
            )

    def _can_stream(self) -> bool:
        if self.kernel != "linear" or self.solver != "sgd":
            raise AttributeError("partial_fit needs kernel='linear' and solver='sgd'.")
        return True

    @available_if(_can_stream)
    def partial_fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Take one step on each of these new samples. The first call must list all `classes`."""
        self._check_parameters()
        first = not hasattr(self, "streams_")
        if first and classes is None:
            raise ValueError("The first call to partial_fit needs `classes`, with every label.")
        if self.class_weight == "balanced":
            raise ValueError("partial_fit cannot know the class sizes: give class_weight a dict.")
        known = self.classes_ if classes is None else encode_classes(np.asarray(classes))[0]
        if not first and not np.array_equal(known, self.classes_):
            raise ValueError(f"classes={known} is not the same as before: {self.classes_}.")
        values, labels = self._training_data(X, y, reset=first)
        if len(unknown := np.setdiff1d(labels, known)):
            raise ValueError(f"y has labels that are not in classes={known}: {unknown[:5]}.")
        codes, each = np.searchsorted(known, labels), np.arange(len(known))
        per_class = apply_class_weight(self.class_weight, known, each, np.ones(len(known)))
        weights = sample_weights(sample_weight, len(codes)) * per_class[codes]

        if first:
            self.classes_, self.kernel_, self.rng_ = known, _LINEAR, self._new_generator()
            self.streams_ = [Stream.empty(values.shape[1]) for _ in class_pairs(len(known))]
        for stream, pair in zip(self.streams_, self._pairs(values, codes, weights), strict=True):
            stream.learn(*pair, self.rng_)
        models = np.array([stream.average for stream in self.streams_])
        self.weights_, self.intercept_ = models[:, :-1], models[:, -1]
        self._forget(*_SET_BY_FIT_ALONE)
        return self

    def _check_parameters(self) -> None:
        check_number("C", self.C, low=1e-50, high=1e50)
        check_number("tol", self.tol, high=1)
        check_choice("loss", self.loss, LOSSES)
        check_choice("solver", self.solver, SOLVERS)
        for name in ("max_iter", "n_landmarks"):
            if getattr(self, name) is not None:
                check_count(name, getattr(self, name))

    def _training_data(self, X: ArrayLike, y: ArrayLike, reset: bool) -> tuple[Any, np.ndarray]:
        sparse = self.kernel == "linear" and "csr"
        values, labels = training_data(self, X, y, reset=reset, accept_sparse=sparse, order="C")
        if issparse(values) and not values.has_canonical_format:
            values = values.copy()
            values.sum_duplicates()
        return values, labels

    def _new_generator(self) -> np.random.Generator:
        return np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))

    def _forget(self, *names: str) -> None:
        for name in names:
            if name in vars(self):
                delattr(self, name)

    def _members(self, codes: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Which samples take part in each pair's problem."""
        return (pair_signs(codes, len(self.classes_)) != 0) & (weights > 0)

    def _pairs(
        self, X: Any, codes: np.ndarray, weights: np.ndarray
    ) -> Iterator[tuple[Any, Problem]]:
        for signs in pair_signs(codes, len(self.classes_)):
            rows = (signs != 0) & (weights > 0)
            problem = Problem(signs[rows], self.C * weights[rows], self.loss == "squared_hinge")
            yield X if rows.all() else X[rows], problem

    def _linear_coef(self) -> np.ndarray:
        return self.weights_

    def _kernel_sums(self, X: np.ndarray) -> np.ndarray:
        return model_sums(self.kernel_, X, self.basis_, self.dual_coef_)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "intercept_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self.kernel == "linear"
        return tags
