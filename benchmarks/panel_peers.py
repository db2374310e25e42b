"""The peers of PanelSVC that the library does not hold. abess is in the `bench` extra."""

import numpy as np
from abess import LogisticRegression, MultinomialRegression

from widesvm.estimators.references.base import SCALINGS, Reference
from widesvm.estimators.references.logistic import L1Logistic, LinearScores
from widesvm.estimators.references.svm import FTestSVM, LinearSVM, RankedSVM, RecursiveSVM
from widesvm.estimators.screen import explained_variance

CAP = 20


class MrmrSVM(RankedSVM):
    """mRMR (Ding & Peng 2005): the next gene has the largest F over mean absolute correlation."""

    def _rank(self, Z: np.ndarray, codes: np.ndarray, weights: np.ndarray) -> np.ndarray:
        rows = weights > 0
        share = explained_variance(Z, codes, rows)
        pool = np.argsort(-share, kind="stable")[:1000]  # as in Peng's program
        F = share[pool] / np.maximum(1 - share[pool], 1e-12)
        genes = Z[:, pool][rows]
        genes -= genes.mean(axis=0)
        genes /= np.maximum(np.linalg.norm(genes, axis=0), 1e-12)
        chosen, redundancy = [0], np.zeros(len(pool))
        while len(chosen) < self._sizes(Z.shape[1])[-1]:
            redundancy += np.maximum(np.abs(genes[:, chosen[-1]] @ genes), 1e-3)
            merit = F / redundancy
            merit[chosen] = -1
            chosen.append(int(merit.argmax()))
        return pool[chosen]


class ElasticNetLogistic(L1Logistic):
    _l1_ratio = 0.5


class Filled(RankedSVM):
    """Always `max_features` genes. Tuning the size often does worse than this."""

    def _sizes(self, n_genes: int) -> list[int]:
        return super()._sizes(n_genes)[-1:]


class FilledFTest(Filled, FTestSVM): ...


class FilledMrmr(Filled, MrmrSVM): ...


class FilledRecursive(Filled, RecursiveSVM): ...


class FilledL1(Filled):
    """The first genes to enter the L1 path, and an SVM on them, which undoes the shrinkage."""

    _model = L1Logistic()

    def _rank(self, Z: np.ndarray, codes: np.ndarray, weights: np.ndarray) -> np.ndarray:
        positive, shares, largest = self._model._path_start(Z, codes, weights)
        penalties = largest * np.geomspace(0.9, 0.01, 16)
        paths = (self._model._path(Z, target, shares, penalties) for target in positive)
        for step in zip(*paths, strict=True):
            strength = sum(np.abs(coef) for coef, _ in step)
            if np.count_nonzero(strength) >= self.max_features:
                break
        return np.argsort(-strength, kind="stable")


class FilledElasticNet(FilledL1):
    _model = ElasticNetLogistic()


class Abess(Reference):
    """Best-subset logistic regression, with the size tuned by abess on our folds.

    Left to itself abess tries fewer than 20 genes at these sample sizes, so a cap changes nothing.
    """

    def _options(self) -> dict:
        return {"support_size": [2, 5, 10, 15, CAP], "cv": self.cv}

    def _fit_scaled(
        self, Z: np.ndarray, codes: np.ndarray, weights: np.ndarray, folds: np.ndarray
    ) -> np.ndarray:
        kind = LogisticRegression if len(self.classes_) == 2 else MultinomialRegression
        model = kind(**self._options())
        varying = np.flatnonzero(np.ptp(Z, axis=0))  # abess refuses a constant gene
        fold_ids = folds if model.cv > 1 else None
        model.fit(Z[:, varying], codes, sample_weight=weights, cv_fold_id=fold_ids)
        coef = model.coef_.reshape(len(varying), -1).T
        genes = np.flatnonzero(coef.any(axis=0))
        self.svm_ = LinearScores(self.classes_, coef[:, genes], model.intercept_)
        return varying[genes]


class FilledAbess(Abess):
    """With the ridge that did best on the development cohorts."""

    def _options(self) -> dict:
        return {"support_size": [CAP], "alpha": [0.1]}


def peers(scalings: tuple[str, ...] = SCALINGS) -> dict[str, Reference]:
    """By "family/scaling/form". A form's size is tuned (free), tuned up to 20 (capped), or 20."""
    families = {
        "linear": (LinearSVM, None, None),
        "ftest": (FTestSVM, FTestSVM, FilledFTest),
        "mrmr": (MrmrSVM, MrmrSVM, FilledMrmr),
        "rfe": (RecursiveSVM, RecursiveSVM, FilledRecursive),
        "l1": (L1Logistic, L1Logistic, FilledL1),
        "enet": (ElasticNetLogistic, ElasticNetLogistic, FilledElasticNet),
        "abess": (None, Abess, FilledAbess),
    }
    return {
        f"{family}/{scaling}/{form}": kind(None if form == "free" else CAP, scaling)
        for family, kinds in families.items()
        for form, kind in zip(("free", "capped", "filled"), kinds, strict=True)
        for scaling in scalings
        if kind
    }
