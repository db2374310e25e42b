"""The space of a kernel, where w = Σ cᵢφᵢ is held as c followed by the values w·φᵢ."""

from typing import Any

import numpy as np
from numba import njit

from widesvm.kernels import Kernel
from widesvm.solvers.sgd.objective import VECTORISE, Problem, sample_step
from widesvm.solvers.sgd.sums import kernel_sums

MAX_HELD = 4000  # samples whose kernel matrix is kept: 128 MB
_BLOCK = 256
_ANCHORS = 64


class KernelSpace:
    """See `Space`. The centre is the mean of a few anchor samples, so that c stays sparse."""

    def __init__(self, X: np.ndarray, kernel: Kernel) -> None:
        self.X, self.kernel, self.n = X, kernel, len(X)
        self.size = 2 * self.n
        self.definite = kernel.name != "sigmoid" and (kernel.name != "poly" or kernel.coef0 >= 0)
        self._anchors = slice(None, None, -(-self.n // _ANCHORS))
        held = kernel(X, X) if self.n <= MAX_HELD else None
        near = kernel(X[self._anchors], X) if held is None else held[self._anchors]
        self._to_centre = near.mean(axis=0)
        # The centred kernel is K(i, j) − offset[i] − offset[j].
        self._offset = self._to_centre - self._to_centre[self._anchors].mean() / 2
        self._held = None if held is None else _centre(held, self._offset)
        sample = self._block(np.arange(self.n)[self._anchors]) if held is None else held
        self.spread = float(np.abs(sample.diagonal()).mean())

    def _block(self, rows: np.ndarray) -> np.ndarray:
        members = self.X[rows]
        return _centre(self.kernel(members, members), self._offset[rows])

    def _sums(self, rows: np.ndarray, c: np.ndarray) -> np.ndarray:
        rows, c = rows[c != 0], c[c != 0]
        sums = kernel_sums(self.kernel, self.X, self.X[rows], c)
        return sums - c.sum() * self._offset - c @ self._offset[rows]

    def values(self, w: np.ndarray) -> np.ndarray:
        return w[self.n :]

    def combine(self, beta: np.ndarray) -> np.ndarray:
        if self._held is None:
            return np.concatenate((beta, self._sums(np.arange(self.n), beta)))
        return _combine(self._held, beta)

    def inner(self, u: np.ndarray, w: np.ndarray) -> float:
        return u[: self.n].dot(w[self.n :])

    def magnitude(self, w: np.ndarray) -> float:
        if not self.definite:
            w = np.abs(w)
        return self.inner(w, w)

    def rates(self, damping: float) -> float:
        return 1 / (1 + damping * self.spread)

    def sweep(
        self,
        problem: Problem,
        rows: np.ndarray,
        beta: np.ndarray,
        w: np.ndarray,
        b: float,
        rates: Any,
        intercept_rate: float,
    ) -> float:
        c, values = w[: self.n], w[self.n :]
        if self._held is not None:
            return _sweep(self._held, problem, rows, beta, c, values, b, rates, intercept_rate)
        for start in range(0, len(rows), _BLOCK):
            block = rows[start : start + _BLOCK]
            part = Problem(problem.y[block], problem.C[block], problem.squared)
            order, moved, change = np.arange(len(block)), beta[block], np.zeros(len(block))
            b = _sweep(
                self._block(block),
                part,
                order,
                moved,
                change,
                values[block],
                b,
                rates,
                intercept_rate,
            )
            beta[block] = moved
            c[block] += change
            values += self._sums(block, change)
        return b

    def uncentre(self, w: np.ndarray, b: float) -> tuple[np.ndarray, float]:
        c = w[: self.n].copy()
        c[self._anchors] -= c.sum() / len(c[self._anchors])
        return c, b - c @ self._to_centre


@njit(cache=True, nogil=True)
def _centre(K: np.ndarray, offset: np.ndarray) -> np.ndarray:
    for i in range(len(K)):
        own = offset[i]
        for j in range(len(K)):
            K[i, j] -= own + offset[j]
    return K


@njit(cache=True, nogil=True, fastmath=VECTORISE)
def _combine(K: np.ndarray, beta: np.ndarray) -> np.ndarray:
    vector = np.concatenate((beta, np.zeros_like(beta)))
    values = vector[len(K) :]
    for i in range(len(K)):
        weight = beta[i]
        if weight != 0.0:
            for j in range(len(K)):
                values[j] += weight * K[i, j]
    return vector


@njit(cache=True, nogil=True, fastmath=VECTORISE)
def _sweep(
    K: np.ndarray,
    problem: Problem,
    rows: np.ndarray,
    beta: np.ndarray,
    c: np.ndarray,
    values: np.ndarray,
    b: float,
    rate: float,
    intercept_rate: float,
) -> float:
    for i in rows:
        change = sample_step(problem, i, beta, values[i] + b, rate * abs(K[i, i]) + intercept_rate)
        if change != 0.0:
            step = rate * change
            c[i] += step
            for j in range(len(K)):
                values[j] += step * K[i, j]
            b += change * intercept_rate
    return b
