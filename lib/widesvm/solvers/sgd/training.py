"""One two-class problem, from the samples to the coefficients."""

from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import issparse

from widesvm.solvers.kernels import Kernel
from widesvm.solvers.sgd import batch, stochastic
from widesvm.solvers.sgd.expansions import MAX_HELD, KernelSpace
from widesvm.solvers.sgd.features import FeatureSpace, moments
from widesvm.solvers.sgd.objective import Problem, Space

SOLVERS = ("sgd", "gd")


class Solution(NamedTuple):
    coef: np.ndarray  # of the features if the kernel is linear, else of the samples
    intercept: float
    support: np.ndarray  # a mask
    history: list[float]
    gap: float
    converged: bool


@dataclass(frozen=True)
class Trainer:
    solver: str
    tol: float
    max_iter: int | None  # None: converge or raise
    rng: np.random.Generator

    @np.errstate(all="ignore")  # overflow is reported as an error below
    def __call__(self, kernel: Kernel, X: Any, problem: Problem) -> Solution:
        n, n_features = X.shape
        if abs(problem.y.sum()) == n:  # the other class has no weight
            constant = np.sign(problem.y.sum())
            coef = np.zeros(n_features if kernel.name == "linear" else n)
            return Solution(coef, constant, np.zeros(n, bool), [0.0], 0.0, True)
        precision = self.tol / float(np.linalg.norm(problem.C))
        if kernel.name != "linear":
            return self._descend(KernelSpace(X, kernel, precision), problem)
        if issparse(X) or n > min(n_features, MAX_HELD):
            return self._descend(FeatureSpace(X, *moments(X)), problem)
        # With fewer samples than features, a step on the kernel matrix is the cheaper one.
        centred = X - X.mean(axis=0)
        origin = X[np.vecdot(centred, centred).argmin()]  # unlike the mean, safe from an outlier
        np.subtract(X, origin, out=centred)
        solution = self._descend(KernelSpace(centred, kernel, precision), problem)
        coef = solution.coef @ centred
        return solution._replace(coef=coef, intercept=solution.intercept - coef @ origin)

    def _descend(self, space: Space, problem: Problem) -> Solution:
        if self.solver == "gd":
            epochs = batch.descend(space, problem, self.tol)
        else:
            epochs = stochastic.descend(space, problem, self.tol, self.rng)
        history, runaway = [], 1e30 * problem.C.sum()
        for last in islice(epochs, self.max_iter or epoch_limit(len(problem.y))):
            if not abs(last.objective) + abs(last.gap) < runaway:
                raise ValueError(_divergence(space, problem))
            history.append(last.objective)
            if last.converged:
                break
        if not last.converged and self.max_iter is None:
            raise ValueError(
                f"The solver did not converge in {len(history):,} epochs. Standardise X, lower C "
                "or raise tol; or set max_iter to accept the model after that many epochs."
            )
        if space.rounding(last.w) > 0.01:
            raise ValueError("Rounding swamps the decision values. Standardise X, or lower C.")
        support = (last.margins <= 1) | (last.beta != 0)
        coef, intercept = space.uncentre(last.w, last.b)
        return Solution(coef, intercept, support, history, max(last.gap, 0.0), last.converged)


def epoch_limit(n_samples: int) -> int:
    """Epochs after which a problem counts as unsolvable: a second's work, more if it is large."""
    return max(20_000_000 // (n_samples + 500), 2000)


def _divergence(space: Space, problem: Problem) -> str:
    if problem.squared and not space.definite:
        return (
            "The solver diverged: this kernel is not positive definite, so the squared hinge "
            "objective has no minimum. Use loss='hinge', a smaller C or another kernel."
        )
    return "The solver diverged. Standardise X, or lower C."
