"""Greedy ridge regression on the classes, under many sample weightings at once."""

import numpy as np
from numba import njit

_VECTORISE = {"contract", "reassoc", "nsz"}


@njit(cache=True, nogil=True, fastmath=_VECTORISE, error_model="numpy")
def forward_order(
    features: np.ndarray,
    shares: np.ndarray,
    correlations: np.ndarray,
    mean: np.ndarray,
    scale: np.ndarray,
    worth: np.ndarray,
    penalty: float,
    twin: float,
    forced: int,
    steps: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Rows of `features` in order of entry, shape (weightings, steps); −1 once none is left.

    The second result has their coefficients in the last regression, (weightings, steps, contrasts).

    The first `forced` rows enter first. After them, each step takes the feature that most lowers
    the loss, times its `worth`; one worth 0, or as correlated as `twin` with a chosen one, never
    enters. `correlations`, `mean` and `scale` are those of `class_correlations`, all in float32.

    This is a Cholesky factorisation whose columns are products of the features with `directions`.
    """
    unexplained, worth = correlations.copy(), worth.copy()
    spread, gain = np.full_like(scale, 1 + penalty), np.empty_like(scale[0])
    directions = np.zeros((steps, *shares.shape), np.float32)
    all_directions = directions.reshape(-1, shares.shape[1])
    explained = np.zeros((len(shares), steps, unexplained.shape[1]), np.float32)
    factor = np.zeros((len(shares), steps, steps), np.float32)
    order = np.full((len(shares), steps), -1)
    across, columns = features.T.copy(), np.empty_like(scale)
    for step in range(steps):
        for w in range(len(shares)):
            direction = directions[step, w]
            _gains(gain, unexplained[w], spread[w], worth[w])
            while True:
                best = step if step < forced else largest(gain)
                if step >= forced and worth[w, best] == 0:
                    break
                gain[best] = worth[w, best] = 0
                for i in range(len(direction)):
                    direction[i] = (
                        (features[best, i] - mean[w, best]) * scale[w, best] * shares[w, i]
                    )
                closest = 0.0
                for earlier in order[w, :step]:
                    closest = max(
                        closest, abs(row_dot(features, earlier, direction) * scale[w, earlier])
                    )
                if step < forced or closest < twin:
                    order[w, step] = best
                    break
            if order[w, step] < 0:
                continue
            chosen = features[best]
            for earlier in range(step):
                row = earlier * len(shares) + w
                factor[w, step, earlier] = overlap = (
                    row_dot(all_directions, row, chosen) * scale[w, best]
                )
                for i in range(len(direction)):
                    direction[i] -= overlap * all_directions[row, i]
            factor[w, step, step] = root = np.sqrt(spread[w, best])
            for i in range(len(direction)):
                direction[i] /= root
            for contrast in range(explained.shape[2]):
                explained[w, step, contrast] = unexplained[w, contrast, best] / root
        np.dot(directions[step], across, columns)
        for w in range(len(shares)):
            _update(unexplained[w], spread[w], columns[w], scale[w], explained[w, step], penalty)
    _substitute_back(factor, explained)
    return order, explained


@njit(cache=True, nogil=True, fastmath=_VECTORISE, error_model="numpy")
def _substitute_back(factor: np.ndarray, values: np.ndarray) -> None:
    """Solve factorᵀ x = values in place, for each weighting. Empty rows stay 0."""
    for w in range(len(factor)):
        for row in range(factor.shape[1] - 1, -1, -1):
            for column in range(values.shape[2] if factor[w, row, row] else 0):
                values[w, row, column] = solved = values[w, row, column] / factor[w, row, row]
                for earlier in range(row):
                    values[w, earlier, column] -= factor[w, row, earlier] * solved


@njit(cache=True, forceinline=True, fastmath=_VECTORISE, error_model="numpy")
def _gains(out: np.ndarray, unexplained: np.ndarray, spread: np.ndarray, worth: np.ndarray) -> None:
    out[:] = 1e-20  # so that whatever has a worth comes before whatever has none
    for contrast in range(len(unexplained)):
        for g in range(len(out)):
            out[g] += unexplained[contrast, g] ** 2
    for g in range(len(out)):
        out[g] *= worth[g] / spread[g]


@njit(cache=True, forceinline=True)
def largest(values: np.ndarray) -> int:
    """argmax of float32 values, if it is not negative. Their bits rise too, and vectorise."""
    bits, most, first = values.view(np.int32), np.int32(-(2**31)), np.int32(len(values))
    for g in range(len(bits)):
        most = np.int32(max(most, bits[g]))
    for g in range(len(bits)):
        first = np.int32(min(first, np.int32(g if bits[g] == most else len(bits))))
    return int(first)


@njit(cache=True, forceinline=True, fastmath=_VECTORISE)
def _update(
    unexplained: np.ndarray,
    spread: np.ndarray,
    column: np.ndarray,
    scale: np.ndarray,
    explained: np.ndarray,
    penalty: float,
) -> None:
    least = np.float32(penalty)
    for g in range(len(column)):
        column[g] *= scale[g]
        spread[g] = max(spread[g] - column[g] ** 2, least)
    for contrast, amount in enumerate(explained):
        for g in range(len(column)):
            unexplained[contrast, g] -= amount * column[g]


@njit(cache=True, forceinline=True, fastmath=_VECTORISE)
def row_dot(A: np.ndarray, row: int, b: np.ndarray) -> float:
    """A[row] · b, in their own precision. On short rows, a view or BLAS would cost far more."""
    total = b.dtype.type(0)
    for i in range(len(b)):
        total += A[row, i] * b[i]
    return total
