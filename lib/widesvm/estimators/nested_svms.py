"""SVMs on ever more of a ranking's genes, and their decisions on samples that they did not see."""

import numpy as np
from numba import njit

from widesvm.solvers import smo
from widesvm.solvers.kernels import decay

_ENOUGH = 400  # training samples of a class: more barely move an SVM on a panel, but cost n²


def nested_decisions(
    genes: np.ndarray,
    codes: np.ndarray,
    weights: np.ndarray,
    test: np.ndarray,
    sizes: np.ndarray,
    gammas: np.ndarray,
    costs: np.ndarray,
) -> np.ndarray:
    """Decisions on the samples at positions `test`, shape (sizes, costs, test, class pairs).

    `genes` has a row for each gene, the best first. The samples with a weight, which multiplies
    C, train. `sizes` rise; `gammas` has an RBF kernel's γ for each size and cost.
    """
    classes = codes.max() + 1
    train, weights, starts = _training_rows(codes, weights, min(_ENOUGH, 4000 // classes + 1))
    values = np.ascontiguousarray(genes[: sizes[-1], np.concatenate([train, test])], np.float64)
    out = np.empty((len(sizes), len(costs), len(test), classes * (classes - 1) // 2), np.float32)
    _fill(out, values, starts, weights, sizes, gammas, costs, smo.step_limit(len(train)))
    return -out if classes == 2 else out  # as in `class_pairs`


@njit(cache=True, nogil=True)
def _training_rows(
    codes: np.ndarray, weights: np.ndarray, most: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Up to `most` rows of each class in turn, their weights, and where each class starts."""
    rows, kept = np.empty(len(codes), np.intp), np.empty(len(codes))
    starts = np.zeros(codes.max() + 2, np.intp)
    for code in range(len(starts) - 1):
        members = np.flatnonzero((codes == code) & (weights > 0))
        start, count = starts[code], min(len(members), most)
        starts[code + 1] = start + count
        for at in range(count):  # each stands for its neighbours as well
            part = members[at * len(members) // count : (at + 1) * len(members) // count]
            rows[start + at], kept[start + at] = part[0], weights[part].sum()
    return rows[: starts[-1]], kept[: starts[-1]], starts


@njit(cache=True, nogil=True, fastmath={"contract"})
def _fill(
    out: np.ndarray,
    values: np.ndarray,
    starts: np.ndarray,
    weights: np.ndarray,
    sizes: np.ndarray,
    gammas: np.ndarray,
    costs: np.ndarray,
    max_steps: int,
) -> None:
    """The distances grow gene by gene, and each SVM starts from that of the size before."""
    everyone, n = values.shape[1], len(weights)
    distances, K = np.zeros((everyone, n)), np.empty((everyone, n))
    flat_distances, flat_K = distances.reshape(-1), K.reshape(-1)
    multipliers = np.zeros((len(costs), len(starts) - 1, n))
    summed = 0
    for step, size in enumerate(sizes):
        for i in range(everyone):
            row = distances[i]
            for gene in values[summed:size]:
                own = gene[i]
                for j in range(n):
                    row[j] += (own - gene[j]) ** 2
        summed = size
        for column, cost in enumerate(costs):
            gamma = gammas[step, column]
            if column == 0 or gamma != gammas[step, column - 1]:
                for at in range(len(flat_K)):
                    flat_K[at] = decay(gamma * flat_distances[at])
            one_vs_one(out[step, column], K, starts, cost * weights, multipliers[column], max_steps)


@njit(cache=True, nogil=True, fastmath={"contract", "reassoc"})
def one_vs_one(
    out: np.ndarray,
    K: np.ndarray,
    starts: np.ndarray,
    bounds: np.ndarray,
    multipliers: np.ndarray,
    max_steps: int,
) -> None:
    """Fill `out` with the test samples' decisions, positive for the earlier class of each pair.

    K has a column for each training sample, in order of class; its rows are those, and then the
    test samples. `multipliers`, by opposing class and sample, start feasible and are updated.
    """
    n, pair = len(bounds), 0
    for a in range(len(starts) - 1):
        for b in range(a + 1, len(starts) - 1):
            own, other = slice(starts[a], starts[a + 1]), slice(starts[b], starts[b + 1])
            split, size = own.stop - own.start, own.stop - own.start + other.stop - other.start
            y, beta, limits = np.ones(size), np.empty(size), np.empty(size)
            y[split:] = -1
            beta[:split], beta[split:] = multipliers[b, own], multipliers[a, other]
            limits[:split], limits[split:] = bounds[own], bounds[other]
            part = K if size == n else _of_pair(K, own, other)
            gradient = np.empty(size)
            for i in range(size):
                gradient[i] = y[i] - dot(part[i], beta)
            intercept = 0.0
            if size:
                intercept, _ = smo.solve(
                    part[:size], y, limits, beta, gradient, smo.TOLERANCE, max_steps
                )
            multipliers[b, own], multipliers[a, other] = beta[:split], beta[split:]
            for i in range(len(out)):
                out[i, pair] = intercept + dot(part[size + i], beta)
            pair += 1


@njit(cache=True, nogil=True)
def _of_pair(K: np.ndarray, own: slice, other: slice) -> np.ndarray:
    """Without the training samples of the other classes."""
    columns = np.concatenate((np.arange(own.start, own.stop), np.arange(other.start, other.stop)))
    rows = np.concatenate((columns, np.arange(K.shape[1], len(K))))
    part = np.empty((len(rows), len(columns)))
    for i, row in enumerate(rows):
        for j, column in enumerate(columns):
            part[i, j] = K[np.uint64(row), np.uint64(column)]
    return part


@njit(cache=True, forceinline=True, fastmath={"contract", "reassoc"})
def dot(a: np.ndarray, b: np.ndarray) -> float:
    """In the arrays' own precision, without the cost of a call to BLAS."""
    total = b.dtype.type(0)
    for i in range(len(b)):
        total += a[i] * b[i]
    return total
