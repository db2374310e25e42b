"""The space of the linear kernel, where w is held as it is. X is dense or CSR, and not copied."""

from typing import Any

import numpy as np
from numba import njit
from scipy.sparse import issparse
from sklearn.utils.sparsefuncs import mean_variance_axis

from widesvm.solvers.sgd.objective import VECTORISE, Problem, sample_step


def moments(X: Any) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance of each column."""
    return mean_variance_axis(X, axis=0) if issparse(X) else _dense_moments(X)


class FeatureSpace:
    """See `Space`. Each feature gets its own step size, so that its scale matters little."""

    definite = True

    def __init__(self, X: Any, mean: np.ndarray, variance: np.ndarray) -> None:
        self.X, self.mean, self.variance = X, mean, variance
        self.size = X.shape[1]
        self.spread = float(variance.sum())
        if not self.spread < 1e100:
            raise ValueError("X has values too large to square. Rescale it.")

    def values(self, w: np.ndarray) -> np.ndarray:
        return self.X @ w.astype(self.X.dtype, copy=False) - self.mean @ w

    def combine(self, beta: np.ndarray) -> np.ndarray:
        return beta.astype(self.X.dtype, copy=False) @ self.X - beta.sum() * self.mean

    def inner(self, u: np.ndarray, w: np.ndarray) -> float:
        return u @ w

    def magnitude(self, w: np.ndarray) -> float:
        return w @ w

    def rates(self, damping: float) -> np.ndarray:
        return _rates(self.variance, damping)

    def sweep(
        self,
        problem: Problem,
        orders: np.ndarray,
        beta: np.ndarray,
        w: np.ndarray,
        b: float,
        rates: Any,
        intercept_rate: float,
    ) -> float:
        X, rest = self.X, (self.mean, problem, orders.ravel(), beta, w, b, rates, intercept_rate)
        if issparse(X):
            return _sweep_sparse(X.data, X.indices, X.indptr, *rest)
        return _sweep_dense(X, *rest)

    def rounding(self, w: np.ndarray) -> float:
        return np.finfo(float).eps * np.abs(self.mean) @ np.abs(w)

    def uncentre(self, w: np.ndarray, b: float) -> tuple[np.ndarray, float]:
        return w, b - self.mean @ w


@njit(cache=True, nogil=True, fastmath=VECTORISE, error_model="numpy")
def _rates(variance: np.ndarray, damping: float) -> np.ndarray:
    """Damping is shared among the features that feel it, which rare ones hardly do."""
    count = float(len(variance))
    for _ in range(3):
        scale, count = damping * count, 0.0
        for j in range(len(variance)):
            count += scale * variance[j] / (1 + scale * variance[j])
    return 1 / (1 + damping * count * variance)


@njit(cache=True, nogil=True, fastmath=VECTORISE)
def _dense_moments(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In one pass, about the first row, so that a large mean does not swamp the variance."""
    first = X[0].astype(np.float64)
    total, squares = np.zeros_like(first), np.zeros_like(first)
    for i in range(len(X)):
        for j in range(len(first)):
            offset = X[i, j] - first[j]
            total[j] += offset
            squares[j] += offset * offset
    shift = total / len(X)
    return first + shift, np.maximum(squares / len(X) - shift * shift, 0.0)


@njit(cache=True, nogil=True, fastmath=VECTORISE)
def _sweep_dense(
    X: np.ndarray,
    mean: np.ndarray,
    problem: Problem,
    rows: np.ndarray,
    beta: np.ndarray,
    w: np.ndarray,
    b: float,
    rates: np.ndarray,
    intercept_rate: float,
) -> float:
    for i in rows:
        value, reach = b, intercept_rate
        for j in range(len(w)):
            x = X[i, j] - mean[j]
            value += w[j] * x
            reach += rates[j] * x * x
        change = sample_step(problem, i, beta, value, reach)
        if change != 0.0:
            for j in range(len(w)):
                w[j] += change * rates[j] * (X[i, j] - mean[j])
            b += change * intercept_rate
    return b


@njit(cache=True, nogil=True, fastmath=VECTORISE)
def _sweep_sparse(
    data: np.ndarray,
    columns: np.ndarray,
    starts: np.ndarray,
    mean: np.ndarray,
    problem: Problem,
    rows: np.ndarray,
    beta: np.ndarray,
    w: np.ndarray,
    b: float,
    rates: np.ndarray,
    intercept_rate: float,
) -> float:
    """Centring would fill the rows in, so its share of the steps, `owed` × drift, is put off."""
    drift = rates * mean
    mean_reach, mean_value, owed = (drift * mean).sum(), (w * mean).sum(), 0.0
    for i in rows:
        product, own, shared = 0.0, 0.0, 0.0
        for k in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
            j, x = np.uint64(columns[k]), data[k]
            product += w[j] * x
            own += rates[j] * x * x
            shared += drift[j] * x
        value = product - owed * shared - mean_value + b
        change = sample_step(
            problem, i, beta, value, own - 2 * shared + mean_reach + intercept_rate
        )
        if change != 0.0:
            for k in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
                j = np.uint64(columns[k])
                w[j] += change * rates[j] * data[k]
            owed += change
            mean_value += change * (shared - mean_reach)
            b += change * intercept_rate
    w -= owed * drift
    return b
