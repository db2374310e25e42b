"""The space of a kernel, where w = Σ cᵢφᵢ is held as c followed by the values w·φᵢ."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit

from widesvm.solvers.kernels import Kernel, require_bounded
from widesvm.solvers.sgd.float32_rbf import SingleRBF
from widesvm.solvers.sgd.objective import VECTORISE, Problem, sample_step, unsettled

MAX_HELD = 4000  # samples whose kernel matrix is kept: 128 MB
_BLOCK = 256
_ANCHORS = 64


def _ordinary(squared_lengths: np.ndarray) -> np.ndarray:
    """A mask without the outliers, one of which would set the centre and every step size."""
    sizes = np.abs(squared_lengths)
    limit = 100 * np.sort(sizes)[len(sizes) // 2]
    return ~(sizes > limit) | (limit == 0)


class KernelSpace:
    """See `Space`. The centre is the mean of a few anchor samples, so that c stays sparse.

    Past MAX_HELD samples, kernel values are computed each time they are needed: for the RBF kernel
    in single precision, if that keeps their relative error below `precision`.
    """

    def __init__(self, X: np.ndarray, kernel: Kernel, precision: float) -> None:
        self.X, self.kernel, self.n = X, kernel, len(X)
        self.size, self.definite = 2 * self.n, kernel.definite
        held = kernel(X, X) if self.n <= MAX_HELD else None
        some = np.arange(0, self.n, -(-self.n // _ANCHORS))
        own = kernel(X[some], X[some]).diagonal() if held is None else held.diagonal()[some]
        self._anchors = some[_ordinary(own)]
        near = kernel(X[self._anchors], X) if held is None else held[self._anchors]
        self._to_centre = near.mean(axis=0)
        # The centred kernel is K(i, j) − offset[i] − offset[j].
        self._offset = self._to_centre - self._to_centre[self._anchors].mean() / 2
        self._held = None if held is None else _centre(held, self._offset)
        lengths = np.abs((self._block(some) if held is None else held).diagonal())
        require_bounded(lengths.max() + np.abs(self._offset).max())
        self.spread = float(lengths[_ordinary(lengths)].mean())
        self._single = None
        if held is None and kernel.name == "rbf":
            single = SingleRBF(X, kernel.gamma)
            self._single = single if single.relative_error <= min(precision, 1e-4) else None

    def _block(self, rows: np.ndarray) -> np.ndarray:
        members = self.X[rows]
        return _centre(self.kernel(members, members), self._offset[rows])

    def _summer(self, targets: np.ndarray) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
        """A function of (rows, c) that gives Σⱼ cⱼ φ(rowsⱼ)·φᵢ for each i in `targets`."""
        points, offset = self.X[targets], self._offset[targets]
        single = self._single and self._single.summer(points)

        def sums(rows: np.ndarray, c: np.ndarray) -> np.ndarray:
            rows, c = rows[c != 0], c[c != 0]
            plain = single(rows, c) if single else self.kernel.sums(points, self.X[rows], c)
            return plain - c.sum() * offset - c @ self._offset[rows]

        return sums

    def values(self, w: np.ndarray) -> np.ndarray:
        return w[self.n :]

    def combine(self, beta: np.ndarray) -> np.ndarray:
        if self._held is None:
            everyone = np.arange(self.n)
            return np.concatenate((beta, self._summer(everyone)(everyone, beta)))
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
        orders: np.ndarray,
        beta: np.ndarray,
        w: np.ndarray,
        b: float,
        rates: Any,
        intercept_rate: float,
    ) -> float:
        c, values = w[: self.n], w[self.n :]
        if self._held is not None:
            return _sweep(
                self._held, problem, orders.ravel(), beta, c, values, b, rates, intercept_rate
            )
        # Only the samples being visited need fresh values; the rest catch up at the end.
        visited = np.sort(orders[0])
        sums, fresh, before = self._summer(visited), values[visited], c.copy()
        for order in orders:
            for start in range(0, len(order), _BLOCK):
                rows = order[start : start + _BLOCK]
                own = fresh[np.searchsorted(visited, rows)]
                live = unsettled(problem.of(rows), beta[rows], own, b)[0]
                rows, own = rows[live], own[live]
                moved, change, K = beta[rows], np.zeros(len(rows)), self._block(rows)
                turns = np.arange(len(rows))
                b = _sweep(K, problem.of(rows), turns, moved, change, own, b, rates, intercept_rate)
                beta[rows] = moved
                c[rows] += change
                fresh += sums(rows, change)
        values[visited] = fresh
        rest = np.delete(np.arange(self.n), visited)
        values[rest] += self._summer(rest)(visited, (c - before)[visited])
        return b

    def rounding(self, w: np.ndarray) -> float:
        largest = np.abs(self._to_centre).max() + self.spread
        c, probes = w[: self.n], self._anchors
        # The values were updated step by step, and may have drifted from the coefficients.
        drift = self._summer(probes)(np.arange(self.n), c) - self.values(w)[probes]
        return np.finfo(float).eps * largest * np.abs(c).sum() + np.abs(drift).max()

    def uncentre(self, w: np.ndarray, b: float) -> tuple[np.ndarray, float]:
        c = w[: self.n].copy()
        c[self._anchors] -= c.sum() / len(self._anchors)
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
        reach = rate * np.abs(K[i, i]) + intercept_rate
        change = sample_step(problem, i, beta, values[i] + b, reach)
        if change != 0.0:
            step = rate * change
            c[i] += step
            for j in range(len(K)):
                values[j] += step * K[i, j]
            b += change * intercept_rate
    return b
