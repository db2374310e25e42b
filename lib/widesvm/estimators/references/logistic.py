"""Logistic regression with a sparsity penalty."""

import warnings
from collections.abc import Iterator

import numpy as np
from scipy.special import expit, logit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import enet_path

from widesvm.estimators.references.base import Reference, best_setting


class L1Logistic(Reference):
    """L1-penalised logistic regression, each class against the rest; the penalty is tuned."""

    _steps, _span = 12, 100.0  # the penalty falls from the largest useful one to a hundredth
    _l1_ratio = 1.0  # below 1, a ridge penalty joins in: the elastic net

    def _fit_scaled(
        self, Z: np.ndarray, codes: np.ndarray, weights: np.ndarray, folds: np.ndarray
    ) -> np.ndarray:
        positive, shares, largest = self._path_start(Z, codes, weights)
        penalties = largest * np.geomspace(0.9, 1 / self._span, self._steps)

        def path(rows: np.ndarray, penalties: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
            share = shares * rows / shares[rows].sum()
            paths = (self._path(Z, target, share, penalties) for target in positive)
            for step in zip(*paths, strict=True):
                yield tuple(map(np.array, zip(*step, strict=True)))

        models: list[tuple[np.ndarray, ...]] = []
        cap, everyone = self.max_features or Z.shape[1], np.ones(len(Z), bool)
        if cap < Z.shape[1]:  # the useful penalties span less, so look at them more closely
            sizes = (coef.any(axis=0).sum() for coef, _ in path(everyone, penalties))
            end = next((step for step, size in enumerate(sizes) if size > cap), -1)
            penalties = np.geomspace(largest * 0.9999, penalties[end], self._steps)
        for coef, intercept in path(everyone, penalties):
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
        right = LinearScores.winners(scores) == codes
        coef, intercept = models[best_setting(right, loss, weights)]
        strength = np.abs(coef).sum(axis=0)
        size = np.clip(np.count_nonzero(strength), 1, cap)
        genes = np.sort(np.argsort(-strength, kind="stable")[:size])
        self.svm_ = LinearScores(self.classes_, coef[:, genes], intercept)  # type: ignore[assignment]
        return genes

    @staticmethod
    def _path_start(
        Z: np.ndarray, codes: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, float]:
        """A target for each model, the samples' shares, and the penalty at which a gene enters."""
        positive = np.eye(codes.max() + 1, dtype=bool)[int(codes.max() == 1) :, codes]
        shares = weights / weights.sum()
        residuals = shares * (positive - (positive @ shares)[:, None])
        return positive, shares, max(np.abs(residuals @ Z).max(), 1e-12)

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
