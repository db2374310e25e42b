"""A training table on its way to the estimator, and what a predictor learns of it besides."""

from typing import Any

import numpy as np
import pandas as pd

from widesvm.assessment.predictor.cohort_scaling import (
    CohortScaler,
    differing_cohorts,
    fit_scaler,
    scaled_within,
)
from widesvm.assessment.predictor.formula import Formula, fit_formula
from widesvm.assessment.predictor.reference import TrainingReference
from widesvm.assessment.predictor.steps import undetected_genes
from widesvm.estimators.absence import filled
from widesvm.estimators.mdsh import MDSHSVC
from widesvm.estimators.normal_scores import normal_scores
from widesvm.estimators.panel import PanelSVC
from widesvm.estimators.panel.constraints import gene_constraints
from widesvm.estimators.panel.design import comparable_batches
from widesvm.estimators.screen import balanced_shares, relevance
from widesvm.evaluation.balanced_accuracy import shares

_WIDE = 50  # features, from which a table is taken for an assay's and not a clinic's
_WATCHERS = 30  # genes that need tell nothing of the classes, and so show a change of scale alone
_NOT_LINEAR = 0.07  # of accuracy that a linear score loses, even on the samples it was fitted to


class Training:
    """`raw` becomes `values` by the normaliser, and those `inputs` by the scaling of cohorts."""

    def __init__(self, raw: Any, values: Any, codes: np.ndarray, groups: Any, batches: Any) -> None:
        self.raw, self.values, self.inputs, self.codes = raw, values, values, codes
        self.group_size = 1.0 if groups is None else len(codes) / pd.Series(groups).nunique()
        self.batches, self.names, self.cohorts = None, pd.Index([]), np.full(len(codes), -1)
        if batches is not None:
            batches, numbers = np.asarray(batches, object), np.asarray(values, float)
            self.batches = pd.factorize(batches, use_na_sentinel=False)[0]
            self.names = differing_cohorts(numbers, codes, batches)
            if len(self.names):
                self.cohorts = self.names.get_indexer(batches)
                self.inputs, self.offsets = scaled_within(numbers, codes, self.cohorts)

    def scaler(self, genes: pd.Index, at: np.ndarray) -> CohortScaler | None:
        """For the genes at those positions."""
        if not len(self.names):
            return None
        values = columns(self.values, genes, at)
        return fit_scaler(values, self.names, self.cohorts, self.offsets[:, at])

    def reference(self, model: Any, genes: pd.Index, panel: np.ndarray) -> TrainingReference:
        """`panel` holds positions among the `genes`."""
        travels = _suits_broad_score(model)
        broad = self._broad_genes(model, len(panel)) if isinstance(model, PanelSVC) else panel
        telling = np.concatenate([panel, broad[~np.isin(broad, panel)]])
        rest = np.setdiff1d(np.arange(len(genes)), telling)
        spaced = columns(self.values, genes, rest := _evenly(rest, 5 * _WATCHERS))
        varied = (spaced.nunique() > 1) & (spaced.isna().mean() < 0.2)
        at = np.concatenate([telling, _evenly(rest[varied.to_numpy(bool)], _WATCHERS)])
        inputs = columns(self.inputs, genes, at)
        return TrainingReference(
            values=columns(self.values, genes, at),
            codes=self.codes,
            cohorts=self.cohorts,
            panel=len(panel),
            telling=len(telling),
            scaled=inputs if len(self.names) else None,
            broad=self._broad_score(model, genes, inputs[genes[broad]]) if travels else None,
            group_size=self.group_size,
            sensitive=len(genes) >= _WIDE,
        )

    def _broad_genes(self, model: PanelSVC, size: int) -> np.ndarray:
        """Up to half of the cap from the head of the panel, and then the strongest single genes.

        The ranking passes over genes that repeat each other, but those make a score travel.
        """
        scores = normal_scores(filled(np.asarray(self.inputs, float), model.absent_as_), np.float32)
        batches = comparable_batches(self.batches, self.codes)
        weights = balanced_shares(self.codes, np.ones((1, len(self.codes)), bool), batches)
        merit = relevance(scores.T, self.codes, weights, batches)[0]
        names = getattr(model, "feature_names_in_", None)
        forced, barred = gene_constraints(model.include, model.exclude, names, len(merit))
        cap = len(model.ranking_)
        head = model.ranking_[: min(max(-(-cap // 2), len(forced)), size)]
        merit[head] = merit[barred] = 0
        singles = np.argsort(-merit, kind="stable")[: np.count_nonzero(merit)]
        return np.concatenate([head, singles])[:cap]

    def _broad_score(self, model: Any, genes: pd.Index, inputs: pd.DataFrame) -> Formula | None:
        """None if it is clearly worse than the model."""
        undetected = undetected_genes(model, genes)
        score = fit_formula(inputs, self.codes, model.classes_, undetected, cautious=True)
        right = score.predict(inputs) == model.classes_[self.codes]
        if right @ shares(self.codes) < model.search_accuracy_ - _NOT_LINEAR:
            return None
        own = self.inputs
        if hasattr(model, "feature_names_in_"):
            own = columns(own, genes, np.flatnonzero(model.support_))
        return score.as_confident_as(model.predict_proba(own), inputs)


def _suits_broad_score(model: Any) -> bool:
    """Not with genes that act jointly, nor with more classes, where it did worse than the SVM."""
    paired = isinstance(model, PanelSVC) and any(model.panel_["partner"])
    return isinstance(model, PanelSVC | MDSHSVC) and len(model.classes_) == 2 and not paired


def columns(X: Any, genes: pd.Index, at: np.ndarray) -> pd.DataFrame:
    part = X.iloc[:, at] if isinstance(X, pd.DataFrame) else np.asarray(X)[:, at]
    return pd.DataFrame(np.asarray(part, float), columns=genes[at])


def _evenly(positions: np.ndarray, count: int) -> np.ndarray:
    count = min(count, len(positions))
    return positions[np.arange(count) * len(positions) // max(count, 1)]
