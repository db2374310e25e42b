"""Held-out decision values of an SVM in each fold. One kernel matrix serves all of them."""

from typing import NamedTuple

import numpy as np
from numba import njit

from widesvm.fitness.distances import fill_rbf
from widesvm.fitness.warm_start import Guide, follow, settle_signs
from widesvm.solvers import smo
from widesvm.solvers.multiclass import pair_signs
from widesvm.solvers.simd import LANES, aligned


class Problems(NamedTuple):
    """A two-class problem for each repeat, fold and pair of classes, in that order."""

    signs: np.ndarray  # a row for each pair
    weights: np.ndarray  # of C
    tests: np.ndarray  # the held-out samples of one fold after another
    folds: np.ndarray  # a row for each: its repeat, and its start and stop in `tests`


def make_problems(codes: np.ndarray, folds: np.ndarray, weights: np.ndarray) -> Problems:
    tests = np.argsort(folds, axis=1, kind="stable").ravel()
    counts = [(repeat, size) for repeat, row in enumerate(folds) for size in np.bincount(row)]
    repeats, sizes = np.transpose(counts)
    spans = np.column_stack([repeats, sizes.cumsum() - sizes, sizes.cumsum()])
    return Problems(_padded(pair_signs(codes, codes.max() + 1)), _padded(weights), tests, spans)


def _padded(values: np.ndarray) -> np.ndarray:
    """With zeros up to a whole number of vectors. np.pad is far slower on short arrays."""
    return np.concatenate([values, np.zeros((*values.shape[:-1], -values.shape[-1] % LANES))], -1)


@njit(cache=True, nogil=True)
def cross_validate(
    out: np.ndarray,
    solved: np.ndarray,
    rows: np.ndarray,
    settings: np.ndarray,
    distances: np.ndarray,
    corrections: np.ndarray,
    problems: Problems,
    guide: Guide | None,
    max_steps: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Fill those rows of `out`, (candidates, repeats, samples, pairs), and of `solved`.

    `settings` holds each candidate's C and γ. With a guide, only the signs are exact; without one,
    it returns what `make_guide` needs of the last candidate.
    """
    signs, weights, tests, folds = problems
    n = len(weights)
    memory = aligned((n + 8) * n, np.float64).reshape(-1, n)
    y, C, state, K = memory[0], memory[1], memory[2:8], memory[8:]
    beta, gradient = state[0], state[1]
    solutions = np.zeros((len(folds) * len(signs), n))
    for member, row in enumerate(rows):
        solved[row] = True
        fill_rbf(K, distances, corrections[member], settings[row, 1])
        for t in range(n):
            C[t] = settings[row, 0] * weights[t]
        for problem in range(len(solutions)):
            fold, pair = divmod(problem, len(signs))
            repeat, test = folds[fold, 0], tests[folds[fold, 1] : folds[fold, 2]]
            for t in range(n):
                y[t] = signs[pair, t]
            for t in test:
                y[t] = 0.0
            b = np.nan
            if guide is not None:
                follow(guide, problem, K, y, C, state)
                b = settle_signs(K, y, C, state, test)
            if np.isnan(b):  # from zero, so that a close call does not depend on the guide
                for t in range(n):
                    beta[t], gradient[t] = 0.0, y[t]
                allowance = max_steps if solved[row] else n  # one hopeless fold is enough
                b, steps = smo.solve(K, y, C, beta, gradient, smo.TOLERANCE, allowance)
                solved[row] &= steps < allowance
            for t in test:
                out[row, repeat, t, pair] = b - gradient[t]
            if guide is None:
                for t in range(n):
                    solutions[problem, t] = beta[t]
    return K, solutions, C
