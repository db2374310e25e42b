"""Eq. 1: the k-fold accuracy of an RBF SVM on a candidate's genes, less λ|s|/D."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from typing import Self

import numpy as np
from joblib import effective_n_jobs
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning

from widesvm.fitness.distances import Distances
from widesvm.fitness.held_out import cross_validate, make_problems
from widesvm.fitness.warm_start import Guide, make_guide
from widesvm.search.space import Candidates
from widesvm.solvers import smo
from widesvm.solvers.multiclass import winners, worst_margins

_MEMO_BYTES = 2**26
_MAX_EXPONENTS = np.array([30, 1000])  # with a larger C, rounding outweighs the solver's tolerance
_PATIENCE = 10  # a search gives a fold a tenth of a fit's steps, so that its winner can be fitted
_GUIDE_LIFE = 6  # batches
_SOFTNESS = 0.25  # of the smooth accuracy, in units of the SVM's margin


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
    smooth : count a sample as σ(margin / ¼), not as right or wrong.

    Attributes
    ----------
    solved, unsolved : how many candidates were scored, and how many were too hard for the solver.
    """

    def __init__(
        self,
        X: np.ndarray,
        codes: np.ndarray,
        folds: np.ndarray,
        sparsity: float = 0.0,
        weights: np.ndarray | None = None,
        n_jobs: int | None = None,
        smooth: bool = False,
    ) -> None:
        if not max(X.max(), -X.min()) < 1e12:
            raise ValueError("The fitness needs finite, standardised values.")
        self.codes, self.n_classes, self.sparsity = codes, int(codes.max()) + 1, sparsity
        self._n_features = X.shape[1]
        self._distances = Distances(X)
        self._folds = np.ascontiguousarray(np.atleast_2d(folds), dtype=np.int64)
        weights = np.ones(len(X)) if weights is None else np.asarray(weights, float)
        self._problems = make_problems(codes, self._folds, weights)
        # Each fold counts equally, as in cross_val_score, whatever its size.
        fold_weights = np.array([np.bincount(row, weights)[row] for row in self._folds])
        self._credit = weights / np.where(weights > 0, fold_weights, 1.0)
        self._credit /= self._credit.sum()
        self.smooth, self._limit = smooth, smo.step_limit(len(X))
        self.solved = self.unsolved = 0
        self._guide: Guide | None = None
        self._guided_batches = 0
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
        bits = np.packbits(candidates.masks, axis=1)
        encoded = np.hstack([np.ascontiguousarray(candidates.params, float).view(np.uint8), bits])
        keys = encoded.view(f"V{encoded.shape[1]}").ravel().tolist()
        if len(self._memo) * (encoded.shape[1] + 100) > _MEMO_BYTES:
            self._memo.clear()
        if new := {key: row for row, key in enumerate(keys) if key not in self._memo}:
            fresh = candidates if len(new) == len(keys) else candidates[list(new.values())]
            self._memo.update(zip(new, self._fitness(fresh).tolist(), strict=True))
        return np.array([self._memo[key] for key in keys])

    def accuracy(self, candidates: Candidates) -> np.ndarray:
        """The k-fold accuracy of each candidate."""
        return self._mean(winners(self.decisions(candidates), self.n_classes) == self.codes)

    def decisions(self, candidates: Candidates) -> np.ndarray:
        """Out-of-fold decision values, shape (candidates, repeats, samples, class pairs)."""
        out, solved, _ = self._cross_validate(candidates, self._limit, signs_only=False)
        if not solved.all():
            message = "The solver stopped short of its tolerance, so some decisions are rough."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return out

    def _fitness(self, candidates: Candidates) -> np.ndarray:
        """Eq. 1. A candidate that the solver gives up on ranks last."""
        max_steps = self._limit // _PATIENCE
        decisions, solved, sizes = self._cross_validate(candidates, max_steps, not self.smooth)
        if self.smooth:
            signs = self._problems.signs[:, : len(self.codes)].T
            right = expit(worst_margins(decisions, signs) / _SOFTNESS)
        else:
            right = winners(decisions, self.n_classes) == self.codes
        self.solved += int(np.count_nonzero(solved))
        self.unsolved += int(np.count_nonzero(~solved))
        accuracy = np.where(solved, self._mean(right), -self.sparsity)
        return accuracy - self.sparsity * (sizes / self._n_features)

    def _mean(self, right: np.ndarray) -> np.ndarray:
        """Rounded, so that equal accuracies are equal whichever samples they come from."""
        return (right * self._credit).sum(axis=(1, 2)).round(12)

    def _cross_validate(
        self, candidates: Candidates, max_steps: int, signs_only: bool
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The decisions, whether `max_steps` were enough for each candidate, and its size."""
        masks = np.ascontiguousarray(candidates.masks, dtype=bool)
        if masks.shape != (len(candidates), self._n_features):
            raise ValueError(f"Each candidate needs a mask of {self._n_features} features.")
        sizes = self._distances.sizes(masks)
        if not sizes.all():
            raise ValueError("A mask is empty: an SVM needs at least one feature.")
        if not (np.abs(candidates.params) <= _MAX_EXPONENTS).all():
            raise ValueError("log₂ C must lie within ±{}, and log₂ γ ±{}.".format(*_MAX_EXPONENTS))
        results = self._blank(len(masks))
        settings = np.exp2(candidates.params, dtype=float, order="C")
        groups = self._distances.plan(masks) if len(masks) else []
        # With fewer genes than samples, a small change in the solution can move a decision far.
        guided = signs_only and groups[-1][1] and sizes.min() > len(self.codes)
        guide = self._typical_solution(settings, max_steps) if guided else None

        def score_group(group: tuple[np.ndarray, bool]) -> None:
            rows, from_reference = group
            distances = self._distances.of_group(masks[rows], from_reference)
            own = guide if from_reference else None
            cross_validate(*results, rows, settings, *distances, self._problems, own, max_steps)

        list((self._pool.map if self._pool else map)(score_group, groups))
        return *results, sizes

    def _typical_solution(self, settings: np.ndarray, max_steps: int) -> Guide | None:
        """That of the reference mask with the batch's median C and γ, renewed now and then."""
        if self._guided_batches % _GUIDE_LIFE == 0:
            row, typical = np.zeros(1, np.intp), np.median(settings, axis=0, keepdims=True)
            distances = self._distances.of_reference()
            solution = cross_validate(
                *self._blank(1), row, typical, *distances, self._problems, None, max_steps
            )
            self._guide = make_guide(*solution)
        self._guided_batches += 1
        return self._guide

    def _blank(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        shape = count, *self._folds.shape, len(self._problems.signs)
        return np.empty(shape), np.empty(count, bool)
