"""Sequential minimal optimisation of the SVM dual on a kernel matrix held in memory.

With βᵢ = yᵢαᵢ the problem is

    maximise  y·β − ½ βᵀKβ   subject to  Σβ = 0  and  0 ≤ yᵢβᵢ ≤ Cᵢ.

Pairs are chosen by second-order gain (Fan, Chen & Lin 2005). A sample with y = 0 takes no part,
but its gradient is kept up to date, so a held-out decision value costs nothing: it is b − gradient.
"""

import numpy as np
from numba import njit

from widesvm.solvers.simd import maximum

TOLERANCE = 1e-3
_BARRED = 1e150  # pushes a variable at its bound out of a maximum, without a branch
_VECTORISE = {"nnan", "ninf", "nsz", "contract"}


def step_limit(n_samples: int) -> int:
    """Steps after which a problem counts as unsolvable: some seconds' work, more if it is large."""
    return max(4 * 10**9 // (n_samples + 200), 300 * n_samples)


@njit(cache=True, forceinline=True)
def _tag(value: float, index: int, index_bits: int) -> float:
    """Hide an index in the last bits: a plain maximum, which vectorises, is then an argmax."""
    return np.int64((np.float64(value).view(np.int64) & ~index_bits) | index).view(np.float64)


@njit(cache=True, forceinline=True)
def _index(tagged: float, index_bits: int) -> int:
    return int(np.float64(tagged).view(np.int64) & index_bits)


@njit(cache=True, nogil=True, fastmath=_VECTORISE, error_model="numpy")
def solve(
    K: np.ndarray,
    y: np.ndarray,
    C: np.ndarray,
    beta: np.ndarray,
    gradient: np.ndarray,
    tol: float,
    max_steps: int,
) -> tuple[float, int]:
    """Improve `beta` and its `gradient`, y − Kβ, in place; both K and C must be finite.

    Returns the intercept and the steps taken, which equal `max_steps` if it has not converged.
    """
    n = len(y)
    index_bits = 1
    while index_bits < n:
        index_bits = 2 * index_bits + 1
    scratch = np.empty((5, n))
    diagonal, lower, upper = scratch[0], scratch[1], scratch[2]
    cannot_rise, cannot_fall = scratch[3], scratch[4]
    # A flat or concave direction (equal samples, the sigmoid kernel) is followed to its bound.
    least_curvature = 1e-100
    for t in range(n):
        diagonal[t] = K[t, t]
        least_curvature = maximum(least_curvature, 1e-15 * abs(K[t, t]))
        lower[t], upper[t] = min(y[t] * C[t], 0.0), max(y[t] * C[t], 0.0)
        cannot_rise[t] = _BARRED * (beta[t] >= upper[t])
        cannot_fall[t] = _BARRED * (beta[t] <= lower[t])

    i, j, step, steps = 0, 0, 0.0, 0
    while True:
        steepest = -_BARRED
        for t in range(n):
            gradient[t] -= step * (K[i, t] - K[j, t])
            steepest = maximum(steepest, _tag(gradient[t] - cannot_rise[t], t, index_bits))
        i = _index(steepest, index_bits)
        if steps == max_steps or i >= n or cannot_rise[i]:
            break

        top, own = gradient[i], diagonal[i]
        best = 0.0
        for t in range(n):
            gap = maximum(top - gradient[t] - cannot_fall[t], 0.0)
            curvature = maximum(own + diagonal[t] - 2.0 * K[i, t], least_curvature)
            best = maximum(best, _tag(gap * gap / curvature, t, index_bits))
        j = _index(best, index_bits)

        gap = top - gradient[j] - cannot_fall[j]
        if gap < tol:  # only now can the largest violation be below the tolerance
            violations = 0
            for t in range(n):
                violations += top - gradient[t] - cannot_fall[t] >= tol
            if violations == 0 or gap <= 0.0:
                break

        room_i, room_j = upper[i] - beta[i], beta[j] - lower[j]
        step = min(gap / max(own + diagonal[j] - 2.0 * K[i, j], least_curvature), room_i, room_j)
        beta[i] = upper[i] if step == room_i else beta[i] + step
        beta[j] = lower[j] if step == room_j else beta[j] - step
        for t in (i, j):
            cannot_rise[t] = _BARRED * (beta[t] >= upper[t])
            cannot_fall[t] = _BARRED * (beta[t] <= lower[t])
        steps += 1
    return _intercept(gradient, cannot_rise, cannot_fall), steps


@njit(cache=True, forceinline=True)
def _intercept(gradient: np.ndarray, cannot_rise: np.ndarray, cannot_fall: np.ndarray) -> float:
    """The mean over samples on the margin; without any, the middle of the interval allowed."""
    total, free, low, high = 0.0, 0, -_BARRED, _BARRED
    for t in range(len(gradient)):
        is_free = cannot_rise[t] + cannot_fall[t] == 0.0
        total += gradient[t] * is_free
        free += is_free
        low = maximum(low, gradient[t] - cannot_rise[t])
        high = -maximum(-high, -gradient[t] - cannot_fall[t])
    if free:
        return total / free
    # With one class absent the interval is open at one end, and the other class wins everywhere.
    return (low + high) / 2 if high - low < _BARRED else np.sign(low + high)
