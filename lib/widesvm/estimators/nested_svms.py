"""SVMs on ever more of a ranking's genes, and their decisions on samples that they did not see."""

from itertools import pairwise

import numpy as np
from numba import njit

from widesvm.solvers import smo
from widesvm.solvers.kernels import decay

_ENOUGH = 400  # training samples of a class: more barely move an SVM on a panel, but cost n²
MOST = 5000  # of all classes


def nested_decisions(
    genes: np.ndarray,
    codes: np.ndarray,
    weights: np.ndarray,
    test: np.ndarray,
    sizes: np.ndarray,
    gammas: np.ndarray,
    costs: np.ndarray,
    enough: int = _ENOUGH,
) -> np.ndarray:
    """Decisions on the samples at positions `test`, shape (sizes, costs, test, class pairs).

    `genes` has a row for each gene, the best first. The samples with a weight, which multiplies
    C, train: up to `enough` of each class. `sizes` rise;
    `gammas` has an RBF kernel's γ for each size and cost.
    """
    classes = codes.max() + 1
    train, weights, starts = _training_rows(codes, weights, min(enough, MOST // classes))
    values = np.ascontiguousarray(genes[: sizes[-1], np.concatenate([train, test])], np.float64)
    out = np.empty((len(sizes), len(costs), len(test), classes * (classes - 1) // 2), np.float32)
    _fill(out, values, starts, costs[:, None] * weights, sizes, gammas, smo.step_limit(len(train)))
    return out


def kernel_decisions(
    K: np.ndarray, codes: np.ndarray, weights: np.ndarray, test: np.ndarray, costs: np.ndarray
) -> np.ndarray:
    """The same from one kernel matrix of all samples, for rising costs: (costs, test, pairs)."""
    classes = codes.max() + 1
    train, weights, starts = _training_rows(codes, weights, len(codes))
    K = K.take(train, axis=0).take(np.concatenate([train, test]), axis=1)
    out = np.empty((len(costs), len(test), classes * (classes - 1) // 2), np.float32)
    multipliers, limit = np.zeros((classes, len(train))), smo.step_limit(len(train))
    for decisions, cost in zip(out, costs, strict=True):
        _one_vs_one(decisions, K, starts, cost * weights, multipliers, limit)
    return out


def _training_rows(
    codes: np.ndarray, weights: np.ndarray, most: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Up to `most` rows of each class in turn, their weights, and where each class starts."""
    rows = weights.nonzero()[0]
    rows = rows[codes[rows].argsort(kind="stable")]
    starts, weights = codes[rows].searchsorted(np.arange(codes.max() + 2)), weights[rows]
    if len(rows) > most:  # then each kept row stands for its neighbours as well
        parts = (np.linspace(a, b, min(b - a, most), False, dtype=int) for a, b in pairwise(starts))
        kept = np.concatenate([*parts])
        return rows[kept], np.add.reduceat(weights, kept), kept.searchsorted(starts)
    return rows, weights, starts


@njit(cache=True, nogil=True, fastmath={"contract"})
def _fill(
    out: np.ndarray,
    values: np.ndarray,
    starts: np.ndarray,
    bounds: np.ndarray,
    sizes: np.ndarray,
    gammas: np.ndarray,
    max_steps: int,
) -> None:
    """The distances grow gene by gene, and each SVM starts from that of the size before."""
    everyone, n = values.shape[1], bounds.shape[1]
    distances, K = np.zeros((n, everyone)), np.empty((n, everyone))
    flat_distances, flat_K = distances.reshape(-1), K.reshape(-1)
    multipliers = np.zeros((len(bounds), len(starts) - 1, n))
    summed = 0
    for step, size in enumerate(sizes):
        for i in range(n):
            for gene in range(summed, min(size, len(values))):
                own = values[gene, i]
                for j in range(everyone):
                    distances[i, j] += (own - values[gene, j]) ** 2
        summed = size
        for column in range(len(bounds)):
            gamma = gammas[step, column]
            if column == 0 or gamma != gammas[step, column - 1]:
                for at in range(len(flat_K)):
                    flat_K[at] = decay(gamma * flat_distances[at])
            _one_vs_one(
                out[step, column], K, starts, bounds[column], multipliers[column], max_steps
            )


@njit(cache=True, nogil=True, fastmath={"contract", "reassoc"})
def _one_vs_one(
    out: np.ndarray,
    K: np.ndarray,
    starts: np.ndarray,
    bounds: np.ndarray,
    multipliers: np.ndarray,
    max_steps: int,
) -> None:
    """Fill `out` with the test samples' decisions, in the order and sign of `class_pairs`.

    K has a row for each training sample, in order of class; its columns are those, and then the
    test samples. `multipliers`, by opposing class and sample, start feasible and are updated.
    """
    n, pair, sign = len(bounds), 0, -1 if len(starts) == 3 else 1
    rows, scratch, sums = np.empty(n, np.uint64), np.empty((4, n)), np.empty(len(out))
    for a in range(len(starts) - 1):
        for b in range(a + 1, len(starts) - 1):
            split = starts[a + 1] - starts[a]
            size = split + starts[b + 1] - starts[b]
            y, beta, limits = scratch[0, :size], scratch[1, :size], scratch[2, :size]
            gradient = scratch[3, :size]
            for i in range(size):
                row = starts[a] + i if i < split else starts[b] + i - split
                rows[i], y[i], limits[i] = row, 1 if i < split else -1, bounds[row]
                gradient[i], beta[i] = y[i], multipliers[b if i < split else a, row]
            part = K
            if size < n:  # leave out the other classes
                part = np.empty((size, size))
                for i in range(size):
                    for j in range(size):
                        part[i, j] = K[rows[i], rows[j]]
            for i in range(size):
                _add_row(gradient, -beta[i], part, i, 0)
            sums[:] = 0
            if size:
                sums[:] = smo.solve(part, y, limits, beta, gradient, smo.TOLERANCE, max_steps)[0]
            for i in range(size):
                multipliers[b if i < split else a, rows[i]] = beta[i]
                _add_row(sums, beta[i], K, rows[i], n)
            for i in range(len(out)):
                out[i, pair] = sign * sums[i]
            pair += 1


@njit(cache=True, forceinline=True, fastmath={"contract"})
def _add_row(sums: np.ndarray, factor: float, K: np.ndarray, row: int, start: int) -> None:
    for j in range(len(sums) if factor else 0):
        sums[j] += factor * K[row, np.uint64(start + j)]
