"""SVMs on all genes, or on the top of a ranking."""

import numpy as np

from widesvm.estimators.base import apply_class_weight
from widesvm.estimators.exact import ExactSVC
from widesvm.estimators.nested_svms import kernel_decisions, nested_decisions
from widesvm.estimators.references.base import Reference, best_setting
from widesvm.estimators.screen import explained_variance
from widesvm.solvers import smo
from widesvm.solvers.multiclass import leads, pair_signs, winners

SIZES = (2, 5, 10, 15, 20, 50, 100, 200)
COSTS = np.array([0.25, 1.0, 4.0, 16.0, 64.0])  # C, for a kernel whose diagonal averages 1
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
        scored = np.zeros((2, len(COSTS), len(codes)))
        for test in np.unique(folds)[:, None] == folds:
            decisions = kernel_decisions(K, codes, weights * ~test, np.flatnonzero(test), COSTS)
            scored[..., test] = _judged(decisions, codes, test)
        right, hinge = scored
        return float(COSTS[best_setting(right, hinge, weights)]) / Z.shape[1]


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
        rows, few_codes, few_weights, few_folds = _thinned(np.arange(len(Z)), codes, weights, folds)
        scored = np.zeros((2, len(sizes), len(COSTS), len(rows)))
        for fold in np.unique(folds):
            ranked = Z[:, self._rank(Z, codes, weights * (folds != fold))[: sizes[-1]]][rows]
            test = few_folds == fold
            problem = few_codes, few_weights * ~test, np.flatnonzero(test)
            if linear:
                matrices = (ranked[:, :size] @ ranked[:, :size].T / size for size in sizes)
                decisions = np.array([kernel_decisions(K, *problem, COSTS) for K in matrices])
            else:
                gammas = np.outer(np.reciprocal(sizes, dtype=float), np.ones(len(COSTS)))
                decisions = nested_decisions(ranked.T, *problem, np.array(sizes), gammas, COSTS)
            scored[..., test] = _judged(decisions, few_codes, test)
        right, hinge = scored.reshape(2, -1, len(rows))
        row, column = divmod(best_setting(right, hinge, few_weights), len(COSTS))
        genes = np.sort(self._rank(Z, codes, weights)[: sizes[row]])
        self.C_ = float(COSTS[column]) / (len(genes) if linear else 1)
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
                gradient = y - K @ multipliers
                smo.solve(
                    K, y, weights, multipliers, gradient, smo.TOLERANCE, smo.step_limit(len(y))
                )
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


def _judged(decisions: np.ndarray, codes: np.ndarray, test: np.ndarray) -> tuple[np.ndarray, ...]:
    """Whether each test sample is right, and its hinge loss against the other classes."""
    classes, truth = codes.max() + 1, codes[test]
    hinge = np.maximum(1 - leads(decisions, truth, classes), 0).sum(axis=-1) - 1
    return winners(decisions, classes) == truth, hinge
