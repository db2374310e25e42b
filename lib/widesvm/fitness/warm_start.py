"""On which side the held-out samples fall, at a fraction of the cost of solving from zero.

The candidates of a converging search have nearly the same kernel matrix. So each starts from the
solution of an earlier one, the guide, takes Newton steps with the guide's Hessian, and is then
solved only as finely as its closest held-out sample needs. Problems are those of `solvers.smo`.
"""

from math import isqrt
from typing import NamedTuple

import numpy as np
from numba import njit

from widesvm.solvers import smo
from widesvm.solvers.simd import LANES, aligned, load, splat, store

_NEWTON_STEPS = 2
_MOST_ENTRIES = 2**22  # in a guide's inverses
# With more genes than samples, a solution of tolerance t has its held-out decisions within about
# t/3 of the exact ones. This many times t from zero, their signs count as settled.
_SAFETY = 3.5
_COARSEST, _FINEST = 0.04, smo.TOLERANCE
_COUNTING, _ZERO = np.arange(isqrt(_MOST_ENTRIES)), np.zeros(1)
_VECTORISE = {"reassoc", "contract", "nnan", "ninf", "nsz"}


class Guide(NamedTuple):
    """One candidate's solution of each problem, in rows."""

    sizes: np.ndarray  # the number of support vectors, rounded up to a multiple of four
    support: np.ndarray  # the support vectors, filled up with other samples to whole vectors
    beta: np.ndarray  # theirs
    inverse: np.ndarray  # the Hessian's among the samples on the margin, 0 for the others


def make_guide(K: np.ndarray, beta: np.ndarray, C: np.ndarray) -> Guide | None:
    """From the solutions on that kernel matrix; None if the guide would be too large."""
    sizes = np.count_nonzero(beta, axis=1) + 3 & -4
    width = sizes.max() + LANES - 1 & -LANES
    if not 0 < len(beta) * width**2 <= _MOST_ENTRIES:
        return None
    support = np.argsort(beta == 0, axis=1, kind="stable")[:, :width].copy()
    beta = np.take_along_axis(beta, support, axis=1)
    on_margin = (beta != 0) & (np.abs(beta) < C[support])
    both = on_margin[:, :, None] & on_margin[:, None]
    # The last row and column keep Σβ = 0. The ridge is for equal samples, and those off the margin.
    system = np.tile(1e-9 * np.eye(width + 1), (len(beta), 1, 1))
    system[:, :-1, :-1] += K[support[:, :, None], support[:, None]] * both
    system[:, -1, :-1] = system[:, :-1, -1] = on_margin
    inverse = aligned(both.size, np.float64).reshape(both.shape)
    np.multiply(-np.linalg.inv(system)[:, :-1, :-1], both, out=inverse)
    return Guide(sizes, support, beta, inverse)


@njit(cache=True, nogil=True, fastmath=_VECTORISE, error_model="numpy")
def follow(
    guide: Guide, problem: int, K: np.ndarray, y: np.ndarray, C: np.ndarray, state: np.ndarray
) -> None:
    """Set β and its gradient, the first two of `state`'s six rows, to a good feasible point."""
    size, support = guide.sizes[problem], guide.support[problem]
    beta, gradient = state[0], state[1]
    trial, side, bound, slope = state[2], state[3], state[4], state[5]
    for a in range(len(support)):
        trial[a], side[a], bound[a] = guide.beta[problem, a], y[support[a]], C[support[a]]
    for step in range(1 + _NEWTON_STEPS):
        if step:
            _subtract_rows(trial, trial, size, guide.inverse[problem], _COUNTING, slope, size)
        _make_feasible(trial[:size], side, bound)
        _subtract_rows(gradient, y, len(y), K, support, trial, size)
        for a in range(size):
            slope[a] = gradient[support[a]]
    objective, beta[:] = 0.0, 0.0
    for a in range(size):
        beta[support[a]] = trial[a]
        objective += trial[a] * (side[a] + slope[a])
    if not objective > 0:  # worse than β = 0: the guide is too unlike this candidate
        for t in range(len(y)):
            beta[t], gradient[t] = 0.0, y[t]


@njit(cache=True, forceinline=True, fastmath=_VECTORISE, error_model="numpy")
def _make_feasible(beta: np.ndarray, y: np.ndarray, C: np.ndarray) -> None:
    """Clip to the bounds, and shrink the heavier class so that Σβ = 0."""
    total = excess = 0.0
    for t in range(len(beta)):
        beta[t] = y[t] * min(max(y[t] * beta[t], 0.0), C[t])
        total += abs(beta[t])
        excess += beta[t]
    if abs(excess) > 1e-12 * total:
        shrink = (total - abs(excess)) / (total + abs(excess))
        for t in range(len(beta)):
            beta[t] *= shrink if beta[t] * excess > 0 else 1.0


@njit(cache=True, forceinline=True)
def _subtract_rows(
    out: np.ndarray, x: np.ndarray, n: int, M: np.ndarray, rows: np.ndarray, w: np.ndarray, m: int
) -> None:
    """out[:n] = x[:n] − w[:m] @ M[rows[:m], :n]. numba's own loops are slow on arrays so short."""
    stride = M.shape[1]
    for t in range(0, n, LANES):
        s0 = s1 = s2 = s3 = splat(_ZERO, 0)
        for a in range(0, m, 4):
            s0 = s0 + splat(w, a) * load(M, rows[np.uint64(a)] * stride + t)
            s1 = s1 + splat(w, a + 1) * load(M, rows[np.uint64(a + 1)] * stride + t)
            s2 = s2 + splat(w, a + 2) * load(M, rows[np.uint64(a + 2)] * stride + t)
            s3 = s3 + splat(w, a + 3) * load(M, rows[np.uint64(a + 3)] * stride + t)
        store(out, t, load(x, t) - ((s0 + s1) + (s2 + s3)))


@njit(cache=True, forceinline=True)
def settle_signs(
    K: np.ndarray, y: np.ndarray, C: np.ndarray, state: np.ndarray, test: np.ndarray
) -> float:
    """Solve ever more finely until each test sample's side is clear: the intercept, else NaN."""
    beta, gradient = state[0], state[1]
    tol, allowance = _COARSEST, 20 * len(y)
    while tol >= _FINEST:
        b, steps = smo.solve(K, y, C, beta, gradient, tol, allowance)
        if steps == allowance:
            break
        closest = np.inf
        for t in test:
            closest = min(closest, abs(b - gradient[t]))
        if closest >= _SAFETY * tol:
            return b
        tol = max(0.9 * closest / _SAFETY, tol / 10)
    return np.nan
