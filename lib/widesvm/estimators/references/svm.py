"""SVMs on all genes, or on the top of a ranking."""

import numpy as np

from widesvm.estimators.base import apply_class_weight
from widesvm.estimators.exact import ExactSVC
from widesvm.estimators.references.base import Reference, best_setting
from widesvm.estimators.screen import explained_variance
from widesvm.solvers import smo
from widesvm.solvers.kernels import Kernel
from widesvm.solvers.multiclass import pair_signs, winners

SIZES = (2, 5, 10, 15, 20, 50, 100, 200)
COSTS = (0.25, 1.0, 4.0, 16.0, 64.0)  # C, for a kernel whose diagonal averages 1
_ENOUGH = 2000  # samples to tune on: the time grows with their square. The final fit uses all.


class LinearSVM(Reference):
    """A linear SVM on all genes, whatever `max_features` is."""

    def _fit_scaled(
        self, Z: np.ndarray, codes: np.ndarray, weights: np.ndarray, folds: np.ndarray
    ) -> np.ndarray:
        self.C_ = self._tune(*_thinned(Z, codes, weights, folds))
        self.svm_ = ExactSVC(self.C_, "linear").fit(Z, self.classes_[codes], weights)
        return np.arange(Z.shape[1])

    def _tune(
        self, Z: np.ndarray, codes: np.ndarray, weights: np.ndarray, folds: np.ndarray
    ) -> float:
        K = Z @ Z.T / Z.shape[1]
        decisions = sum(_held_out(K, codes, weights, folds == fold) for fold in np.unique(folds))
        return COSTS[_best_svm(np.asarray(decisions), codes, weights)] / Z.shape[1]


class RankedSVM(Reference):
    """An SVM on the top k genes of a ranking that is redone in each fold; k and C are tuned."""

    _kernel = "rbf"

    def _rank(self, Z: np.ndarray, codes: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Genes, the best first, judged on the samples whose weight is not zero."""
        raise NotImplementedError

    def _sizes(self, n_genes: int) -> list[int]:
        cap = min(self.max_features or SIZES[-1], n_genes)
        return [*(size for size in SIZES if size < cap), cap]

    def _fit_scaled(
        self, Z: np.ndarray, codes: np.ndarray, weights: np.ndarray, folds: np.ndarray
    ) -> np.ndarray:
        sizes, linear = self._sizes(Z.shape[1]), self._kernel == "linear"
        by_fold = []
        rows, few_codes, few_weights, few_folds = _thinned(np.arange(len(Z)), codes, weights, folds)
        for fold in np.unique(folds):
            ranking = self._rank(Z, codes, weights * (folds != fold))
            by_size = []
            for size in sizes:
                top = np.ascontiguousarray(Z[:, ranking[:size]][rows]) / np.sqrt(size)
                K = Kernel(self._kernel, gamma=1.0)(top, top)
                by_size.append(_held_out(K, few_codes, few_weights, few_folds == fold))
            by_fold.append(np.concatenate(by_size))
        best = _best_svm(np.sum(by_fold, axis=0), few_codes, few_weights)
        row, column = divmod(best, len(COSTS))
        genes = np.sort(self._rank(Z, codes, weights)[: sizes[row]])
        self.C_ = COSTS[column] / (len(genes) if linear else 1)
        self.svm_ = ExactSVC(self.C_, self._kernel, 1 / len(genes))
        self.svm_.fit(Z[:, genes], self.classes_[codes], weights)
        return genes


class FTestSVM(RankedSVM):
    """The k genes with the largest ANOVA F, and an RBF SVM."""

    def _rank(self, Z: np.ndarray, codes: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.argsort(-explained_variance(Z, codes, weights > 0), kind="stable")


class RecursiveSVM(RankedSVM):
    """SVM-RFE (Guyon et al. 2002): a linear SVM with C = 1 drops its lightest fifth each round."""

    _kernel = "linear"

    def _rank(self, Z: np.ndarray, codes: np.ndarray, weights: np.ndarray) -> np.ndarray:
        signs = pair_signs(codes, len(self.classes_)) * (weights > 0)
        ranking, left, beta = np.arange(Z.shape[1]), Z.shape[1], np.zeros_like(signs)
        genes, K, stops = Z.T, Z @ Z.T, self._sizes(left)
        while left > stops[0]:
            for y, multipliers in zip(signs, beta, strict=True):
                _solve(K, y, weights, multipliers)
            order = np.argsort(-np.square(beta @ genes.T).sum(axis=0), kind="stable")
            ranking[:left] = ranking[order]
            left = max(int(0.8 * left), *(size for size in stops if size < left))
            dropped, genes = genes[order[left:]], genes[order[:left]]
            K -= dropped.T @ dropped
        return ranking


def _thinned(
    Z: np.ndarray, codes: np.ndarray, weights: np.ndarray, folds: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The same for at most _ENOUGH samples, spread evenly over the classes and the folds."""
    if len(codes) <= _ENOUGH:
        return Z, codes, weights, folds
    classes, order = np.unique(codes), np.argsort(folds, kind="stable")
    members = (order[codes[order] == code] for code in classes)
    each = max(_ENOUGH // len(classes), 1)
    rows = np.unique(np.concatenate([m[np.arange(each) * len(m) // each] for m in members]))
    balanced = apply_class_weight("balanced", classes, codes[rows], np.ones(len(rows)))
    return Z[rows], codes[rows], balanced, folds[rows]


def _solve(K: np.ndarray, y: np.ndarray, bounds: np.ndarray, beta: np.ndarray) -> np.ndarray:
    """Every sample's decision value. `beta` is a feasible start, and is updated in place."""
    gradient = y - K @ beta
    intercept, _ = smo.solve(K, y, bounds, beta, gradient, smo.TOLERANCE, smo.step_limit(len(y)))
    return intercept + y - gradient


def _held_out(
    K: np.ndarray, codes: np.ndarray, weights: np.ndarray, test: np.ndarray
) -> np.ndarray:
    """Decisions of shape (costs, samples, class pairs), zero outside `test`."""
    signs = pair_signs(codes, codes.max() + 1) * ~test
    decisions = np.empty((len(COSTS), len(codes), len(signs)))
    for pair, y in enumerate(signs):
        beta = np.zeros(len(y))
        for row, cost in enumerate(COSTS):
            decisions[row, :, pair] = _solve(K, y, cost * weights, beta) * test
    return decisions


def _best_svm(decisions: np.ndarray, codes: np.ndarray, weights: np.ndarray) -> int:
    signs = pair_signs(codes, codes.max() + 1).T
    hinge = (np.maximum(1 - signs * decisions, 0) * np.abs(signs)).sum(axis=2)
    return best_setting(winners(decisions, codes.max() + 1) == codes, hinge, weights)
