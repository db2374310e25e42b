"""Eq. 1: the k-fold accuracy of an RBF SVM on a candidate's genes, less λ|s|/D."""

from concurrent.futures import ThreadPoolExecutor
from hashlib import blake2b
from typing import Self

import numpy as np
from joblib import effective_n_jobs
from numba import njit

from widesvm.fitness.distances import Distances, fill_rbf
from widesvm.search.space import Candidates
from widesvm.solvers import smo
from widesvm.solvers.multiclass import pair_signs, winners
from widesvm.solvers.simd import LANES

_MEMO_ENTRIES = 2**17
_MAX_EXPONENT = 30  # of log₂ C; beyond it rounding in the kernel outweighs the solver's tolerance


class CVFitness:
    """Scores batches of candidates. The result does not depend on `n_jobs`.

    Parameters
    ----------
    X : finite values on a common scale, samples in rows.
    codes : each sample's class, from 0.
    folds : each sample's test fold, from 0; a row for each repeat if there are several.
    sparsity : λ.
    weights : each sample's multiplier of C, and its weight in the accuracy.
    n_jobs : threads. Use the object in a `with` block to release them promptly.
    """

    def __init__(
        self,
        X: np.ndarray,
        codes: np.ndarray,
        folds: np.ndarray,
        sparsity: float = 0.0,
        weights: np.ndarray | None = None,
        n_jobs: int | None = None,
    ) -> None:
        if not max(X.max(), -X.min()) < 1e12:
            raise ValueError("The fitness needs finite, standardised values.")
        self.codes, self.n_classes, self.sparsity = codes, int(codes.max()) + 1, sparsity
        self._n_features = X.shape[1]
        self._distances = Distances(X)
        self._folds = np.ascontiguousarray(np.atleast_2d(folds), dtype=np.int64)
        weights = np.ones(len(X)) if weights is None else np.asarray(weights, float)
        self._weights, self._signs = _padded(weights), _padded(pair_signs(codes, self.n_classes))
        # Each fold counts equally, as in cross_val_score, whatever its size.
        fold_weights = np.array([np.bincount(row, weights)[row] for row in self._folds])
        self._credit = weights / np.where(weights > 0, fold_weights, 1.0)
        self._credit /= self._credit.sum()
        self._memo: dict[bytes, float] = {}
        threads = effective_n_jobs(n_jobs)
        self._pool = ThreadPoolExecutor(threads) if threads > 1 else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def __call__(self, candidates: Candidates) -> np.ndarray:
        """The fitness of each candidate. One that was scored before is looked up."""
        if len(self._memo) > _MEMO_ENTRIES:
            self._memo.clear()
        bits = np.packbits(candidates.masks, axis=1)
        encoded = np.hstack([np.ascontiguousarray(candidates.params, float).view(np.uint8), bits])
        keys = [blake2b(row.tobytes(), digest_size=16).digest() for row in encoded]
        if new := {key: row for row, key in enumerate(keys) if key not in self._memo}:
            rows = list(new.values())
            density = np.bitwise_count(bits[rows]).sum(axis=1, dtype=np.uint32) / self._n_features
            accuracy = self.accuracy(candidates if len(rows) == len(keys) else candidates[rows])
            self._memo.update(zip(new, accuracy - self.sparsity * density, strict=True))
        return np.array([self._memo[key] for key in keys])

    def accuracy(self, candidates: Candidates) -> np.ndarray:
        """Rounded, so that equal accuracies are equal whichever samples they come from."""
        right = winners(self.decisions(candidates), self.n_classes) == self.codes
        return (right * self._credit).sum(axis=(1, 2)).round(12)

    def decisions(self, candidates: Candidates) -> np.ndarray:
        """Out-of-fold decision values, shape (candidates, repeats, samples, class pairs)."""
        masks = np.ascontiguousarray(candidates.masks, dtype=bool)
        if masks.shape != (len(candidates), self._n_features):
            raise ValueError(f"Each candidate needs a mask of {self._n_features} features.")
        if not masks.any(axis=1).all():
            raise ValueError("A mask is empty: an SVM needs at least one feature.")
        if not (np.abs(candidates.params) <= (_MAX_EXPONENT, 1000)).all():
            raise ValueError(f"log₂ C must lie within ±{_MAX_EXPONENT}, and log₂ γ within ±1000.")
        C, gamma = np.exp2(candidates.params.T, dtype=float)
        out = np.empty((len(masks), *self._folds.shape, len(self._signs)))
        limit = smo.step_limit(len(self.codes))

        def score_group(group: tuple[np.ndarray, bool]) -> bool:
            rows, from_reference = group
            distances = self._distances.of_group(masks[rows], from_reference)
            problem = self._signs, self._weights, self._folds
            return _cross_validate(out, rows, C[rows], gamma[rows], *distances, *problem, limit)

        groups = self._distances.plan(masks) if len(masks) else []
        if not all((self._pool.map if self._pool else map)(score_group, groups)):
            raise ValueError("The solver cannot reach its tolerance on a candidate: lower C.")
        return out


def _padded(values: np.ndarray) -> np.ndarray:
    """With zeros up to a whole number of vectors. np.pad is far slower on short arrays."""
    return np.concatenate([values, np.zeros((*values.shape[:-1], -values.shape[-1] % LANES))], -1)


@njit(cache=True, nogil=True)
def _cross_validate(
    out: np.ndarray,
    rows: np.ndarray,
    C: np.ndarray,
    gamma: np.ndarray,
    distances: np.ndarray,
    corrections: np.ndarray,
    signs: np.ndarray,
    weights: np.ndarray,
    folds: np.ndarray,
    max_steps: int,
) -> bool:
    """Fill those rows of `out`; one kernel matrix serves all folds and pairs. False if unsolved."""
    padded, n = len(weights), folds.shape[1]
    K = np.empty((padded, padded))
    y, beta, gradient = np.zeros(padded), np.empty(padded), np.empty(padded)
    for member, row in enumerate(rows):
        fill_rbf(K, distances, corrections[member], gamma[member])
        bounds = C[member] * weights
        for repeat in range(len(folds)):
            for fold in range(folds[repeat].max() + 1):
                for pair in range(len(signs)):
                    for t in range(n):
                        y[t] = 0.0 if folds[repeat, t] == fold else signs[pair, t]
                    for t in range(padded):
                        beta[t], gradient[t] = 0.0, y[t]
                    b, steps = smo.solve(K, y, bounds, beta, gradient, smo.TOLERANCE, max_steps)
                    if steps == max_steps:
                        return False
                    for t in range(n):
                        if folds[repeat, t] == fold:
                            out[row, repeat, t, pair] = b - gradient[t]
    return True
