"""A linear model that sees each sample once: averaged stochastic gradient descent.

After t samples the objective is ½‖w‖² + C Σ loss over those t. The first term stays as it is while
the sum grows, so w is never shrunk, and the steps fall as 1/√t.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from widesvm.solvers.sgd.features import FeatureSpace, moments
from widesvm.solvers.sgd.objective import Problem


@dataclass
class Stream:
    """One two-class problem. `last` and `average` hold the coefficients, then the intercept."""

    last: np.ndarray
    average: np.ndarray
    mean: np.ndarray
    variance: np.ndarray
    seen: int = 0
    squared_weights: float = 0.0  # Σ Cᵢ²

    @classmethod
    def empty(cls, n_features: int) -> "Stream":
        return cls(*np.zeros((2, n_features + 1)), *np.zeros((2, n_features)))

    @classmethod
    def after(cls, X: Any, problem: Problem, coef: np.ndarray, intercept: float) -> "Stream":
        """Carry on from a model fitted to these samples."""
        if not len(problem.y):
            return cls.empty(len(coef))
        model = np.append(coef, intercept)
        return cls(model, model.copy(), *moments(X), len(problem.y), problem.C @ problem.C)

    @np.errstate(over="ignore", invalid="ignore")  # FeatureSpace reports it
    def learn(self, X: Any, problem: Problem, rng: np.random.Generator) -> None:
        n, n_features = X.shape
        if n == 0:
            return
        mean, variance = moments(X)
        share, shift = n / (self.seen + n), mean - self.mean
        variance = (1 - share) * (self.variance + share * shift**2) + share * variance
        space = FeatureSpace(X, self.mean + share * shift, variance)
        self.mean, self.variance = space.mean, space.variance

        w, beta, order = self.last[:-1], np.zeros(n), rng.permutation(n)
        b = self.last[-1] + self.mean @ w
        while len(order):
            # Step sizes and the average are renewed whenever the count has grown by a sixteenth.
            rows, order = np.split(order, [self.seen // 16 + 1])
            self.seen += len(rows)
            self.squared_weights += problem.C[rows] @ problem.C[rows]
            root = np.sqrt(self.squared_weights)
            rates = space.rates(0.3 * root / np.sqrt(n_features))
            b = space.sweep(problem, rows[None], beta, w, b, rates, 1 / root)
            self.last[-1] = space.uncentre(w, b)[1]
            # Step t weighs as t², so that the poor early ones fade.
            self.average += (1 - (1 - len(rows) / self.seen) ** 3) * (self.last - self.average)
