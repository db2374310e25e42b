"""The standard methods that every comparison includes, each tuned inside its own `fit`."""

import warnings
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import enet_path
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils import gen_batches
from sklearn.utils.validation import validate_data

from widesvm.estimators.base import apply_class_weight, check_choice, check_count, encode_classes
from widesvm.estimators.exact import ExactSVC
from widesvm.estimators.normal_scores import NormalScores, normal_scores
from widesvm.estimators.screen import relevance
from widesvm.estimators.selector import SelectingClassifier, generator, inner_folds
from widesvm.kernels import Kernel
from widesvm.solvers import smo
from widesvm.solvers.multiclass import pair_signs, winners

SCALINGS = ("standard", "normal")
SIZES = (2, 5, 10, 15, 20, 50, 100, 200)
COSTS = (0.25, 1.0, 4.0, 16.0, 64.0)  # C, for a kernel whose diagonal averages 1


class Reference(SelectingClassifier):
    """Class-balanced, and tuned by inner balanced accuracy, with ties going to the lower loss.

    Parameters
    ----------
    max_features : a cap on the genes kept, or None.
    scaling : "standard" for z-scores, "normal" for normal scores. A missing value becomes 0.
    cv : the number of inner folds.
    random_state : seeds the inner folds.
    """

    def __init__(
        self,
        max_features: int | None = None,
        scaling: str = "standard",
        cv: int = 5,
        random_state: Any = None,
    ) -> None:
        self.max_features = max_features
        self.scaling = scaling
        self.cv = cv
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Tune, then fit. Samples with the same value in `groups` share an inner fold."""
        check_choice("scaling", self.scaling, SCALINGS)
        check_count("cv", self.cv, low=2)
        if self.max_features is not None:
            check_count("max_features", self.max_features)
        values, labels = validate_data(self, X, y, dtype=np.float64, ensure_all_finite="allow-nan")
        self.classes_, codes = encode_classes(labels)
        weights = apply_class_weight("balanced", self.classes_, codes, np.ones(len(codes)))
        folds = inner_folds(codes, self.cv, generator(self.random_state), groups)[0]
        if self.scaling == "normal":
            self.scaler_, scaled = NormalScores(), normal_scores(values)
        else:
            self.scaler_ = make_pipeline(StandardScaler(), FunctionTransformer(np.nan_to_num))
            scaled = _z_scores(values)
        genes = self._fit_scaled(scaled, codes, weights, folds)
        del scaled
        self.support_ = np.zeros(values.shape[1], bool)
        self.support_[genes] = True
        with np.errstate(invalid="ignore"):  # a gene may be missing throughout
            self.scaler_.fit(values if self.support_.all() else values[:, genes])
        return self

    def _fit_scaled(
        self, Z: np.ndarray, codes: np.ndarray, weights: np.ndarray, folds: np.ndarray
    ) -> np.ndarray:
        """Set `svm_`, and return the genes that it was fitted on, in ascending order."""
        raise NotImplementedError


class LinearSVM(Reference):
    """A linear SVM on all genes, whatever `max_features` is."""

    def _fit_scaled(
        self, Z: np.ndarray, codes: np.ndarray, weights: np.ndarray, folds: np.ndarray
    ) -> np.ndarray:
        K = Z @ Z.T / Z.shape[1]
        decisions = sum(_held_out(K, codes, weights, folds == fold) for fold in np.unique(folds))
        self.C_ = COSTS[_best_svm(np.asarray(decisions), codes, weights)] / Z.shape[1]
        self.svm_ = ExactSVC(self.C_, "linear").fit(Z, self.classes_[codes], weights)
        return np.arange(Z.shape[1])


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
        for fold in np.unique(folds):
            ranking = self._rank(Z, codes, weights * (folds != fold))
            by_size = []
            for size in sizes:
                top = np.ascontiguousarray(Z[:, ranking[:size]]) / np.sqrt(size)
                K = Kernel(self._kernel, 1.0, 3, 0.0)(top, top)
                by_size.append(_held_out(K, codes, weights, folds == fold))
            by_fold.append(np.concatenate(by_size))
        row, column = divmod(_best_svm(np.sum(by_fold, axis=0), codes, weights), len(COSTS))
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


class L1Logistic(Reference):
    """L1-penalised logistic regression, each class against the rest; the penalty is tuned."""

    _steps, _span = 12, 100.0  # the penalty falls from the largest useful one to a hundredth
    _l1_ratio = 1.0  # below 1, a ridge penalty joins in: the elastic net

    def _fit_scaled(
        self, Z: np.ndarray, codes: np.ndarray, weights: np.ndarray, folds: np.ndarray
    ) -> np.ndarray:
        positive = np.eye(len(self.classes_), dtype=bool)[int(len(self.classes_) == 2) :, codes]
        shares = weights / weights.sum()
        residuals = shares * (positive - (positive @ shares)[:, None])
        largest = max(np.abs(residuals @ Z).max(), 1e-12)
        penalties = largest * np.geomspace(0.9, 1 / self._span, self._steps)

        def path(rows: np.ndarray, penalties: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
            share = shares * rows / shares[rows].sum()
            paths = (self._path(Z, target, share, penalties) for target in positive)
            for step in zip(*paths, strict=True):
                yield tuple(map(np.array, zip(*step, strict=True)))

        models: list[tuple[np.ndarray, ...]] = []
        cap = self.max_features or Z.shape[1]
        if cap < Z.shape[1]:  # the useful penalties span less, so look at them more closely
            everyone = np.ones(len(Z), bool)
            sizes = (coef.any(axis=0).sum() for coef, _ in path(everyone, penalties))
            end = next((step for step, size in enumerate(sizes) if size > cap), -1)
            penalties = np.geomspace(largest * 0.9999, penalties[end], self._steps)
        for coef, intercept in path(np.ones(len(Z), bool), penalties):
            if models and coef.any(axis=0).sum() > cap:
                break
            models.append((coef, intercept))
        scores = np.zeros((len(models), len(Z), len(positive)))
        for fold in np.unique(folds):
            test = folds == fold
            held_out = Z[test]
            for step, (coef, intercept) in enumerate(path(~test, penalties[: len(models)])):
                scores[step, test] = held_out @ coef.T + intercept
        loss = np.logaddexp(0, np.where(positive.T, -scores, scores)).sum(axis=2)
        coef, intercept = models[_best(LinearScores.winners(scores) == codes, loss, weights)]
        strength = np.abs(coef).sum(axis=0)
        size = np.clip(np.count_nonzero(strength), 1, cap)
        genes = np.sort(np.argsort(-strength, kind="stable")[:size])
        self.svm_ = LinearScores(self.classes_, coef[:, genes], intercept)  # type: ignore[assignment]
        return genes

    def _path(
        self, Z: np.ndarray, target: np.ndarray, shares: np.ndarray, penalties: np.ndarray
    ) -> Iterator[tuple[np.ndarray, float]]:
        """Weights and intercept for each penalty.

        The solver sees only a working set of genes, which grows until no other gene would enter.
        """
        rows = shares > 0
        if target[rows].all() or not target[rows].any():
            yield from [(np.zeros(Z.shape[1]), 10.0 if target[rows][0] else -10.0)] * len(penalties)
            return
        coef, intercept = np.zeros(Z.shape[1]), logit(shares @ target)
        pull = np.abs((shares * (target - shares @ target)) @ Z)
        for penalty in penalties:
            working = coef != 0
            while True:
                room = min(max(100, int(working.sum())), len(coef))
                working[np.argpartition(np.where(working, 0, -pull), room - 1)[:room]] = True
                part = Z[:, working]
                coef[working], intercept = self._solve(
                    part[rows], target[rows], shares[rows], penalty, coef[working], intercept
                )
                pull = np.abs((shares * (target - expit(part @ coef[working] + intercept))) @ Z)
                if not (pull[~working] > 1.01 * penalty).any():
                    break
            yield coef.copy(), intercept

    def _solve(
        self,
        Z: np.ndarray,
        y: np.ndarray,
        shares: np.ndarray,
        penalty: float,
        coef: np.ndarray,
        intercept: float,
    ) -> tuple[np.ndarray, float]:
        """Minimise Σ share × log loss + penalty × ‖w‖₁ from a near start, by reweighted lassos."""
        scores = Z @ coef + intercept
        for _ in range(25):
            chance = expit(scores)
            curvature = np.maximum(chance * (1 - chance), 1e-4)
            weights, response = shares * curvature, scores + (y - chance) / curvature
            centre, level = weights @ Z / weights.sum(), weights @ response / weights.sum()
            root = np.sqrt(len(y) * weights)
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                coef = enet_path(
                    np.asfortranarray((Z - centre) * root[:, None]),
                    (response - level) * root,
                    l1_ratio=self._l1_ratio,
                    alphas=[penalty / self._l1_ratio],
                    precompute=False,
                    coef_init=coef,
                    check_input=False,
                )[1][:, 0]
            intercept = level - centre @ coef
            previous, scores = scores, Z @ coef + intercept
            if weights @ (scores - previous) ** 2 < 1e-5:
                break
        return coef, intercept


class LinearScores:
    """A score for each class, or a single one that is positive for the second of two."""

    def __init__(self, classes: np.ndarray, coef: np.ndarray, intercept: np.ndarray) -> None:
        self.classes_, self.coef_, self.intercept_ = classes, coef, intercept

    @staticmethod
    def winners(scores: np.ndarray) -> np.ndarray:
        return scores.argmax(axis=-1) if scores.shape[-1] > 1 else (scores[..., 0] > 0).astype(int)

    def decision_function(self, Z: np.ndarray) -> np.ndarray:
        scores = Z @ self.coef_.T + self.intercept_
        return scores if len(self.coef_) > 1 else scores[:, 0]

    def predict(self, Z: np.ndarray) -> np.ndarray:
        return self.classes_[self.winners(Z @ self.coef_.T + self.intercept_)]


_METHODS = {"linear": LinearSVM, "ftest": FTestSVM, "rfe": RecursiveSVM, "l1": L1Logistic}
REFERENCES = tuple(_METHODS)


def reference(name: str, random_state: Any = None, **parameters: Any) -> Reference:
    """An unfitted estimator; `parameters` are those of `Reference`."""
    check_choice("reference", name, REFERENCES)
    return _METHODS[name](random_state=random_state, **parameters)


def explained_variance(Z: np.ndarray, codes: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The share of each gene's variance in those rows that lies between classes; rises with F."""
    return relevance(Z.T, codes, rows[None] / rows.sum())[0]


def _z_scores(X: np.ndarray) -> np.ndarray:
    """Each gene contiguous. In blocks, because StandardScaler makes several copies."""
    if (X > 1e150).any() or (X < -1e150).any():
        raise ValueError("X has values too large to square. Rescale it.")
    Z = np.empty(X.shape, order="F")
    scaler = StandardScaler().set_output(transform="default")
    for block in gen_batches(X.shape[1], max(2**19 // len(X), 16)):
        with np.errstate(invalid="ignore"):  # a gene may be missing throughout
            Z[:, block] = scaler.fit_transform(X[:, block])
    np.copyto(Z, 0.0, where=np.isnan(Z))
    return Z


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
    return _best(winners(decisions, codes.max() + 1) == codes, hinge, weights)


def _best(right: np.ndarray, loss: np.ndarray, weights: np.ndarray) -> int:
    """Of settings in rows, that with the best balanced accuracy, and then the least loss."""
    return int(np.lexsort((loss @ weights, -(right @ weights).round(9)))[0])
