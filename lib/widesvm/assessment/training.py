"""A training table on its way to the estimator, and what a predictor learns of it besides."""

from typing import Any

import numpy as np
import pandas as pd

from widesvm.assessment.cohort_scaling import (
    CohortScaler,
    differing_cohorts,
    fit_scaler,
    scaled_within,
)
from widesvm.assessment.formula import Formula, fit_formula
from widesvm.assessment.reference import TrainingReference
from widesvm.estimators.mdsh import MDSHSVC
from widesvm.estimators.normal_scores import normal_scores
from widesvm.estimators.panel import PanelSVC
from widesvm.estimators.panel.constraints import gene_constraints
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
        """The broad score adds the strongest single genes to the panel, up to the model's cap."""
        room = len(model.ranking_ if isinstance(model, PanelSVC) else panel)
        telling = np.concatenate([panel, self._strongest(model, panel, room - len(panel))])
        rest = np.setdiff1d(np.arange(len(genes)), telling)
        spaced = columns(self.values, genes, rest := _evenly(rest, 5 * _WATCHERS))
        varied = (spaced.nunique() > 2) & (spaced.isna().mean() < 0.2)
        at = np.concatenate([telling, _evenly(rest[varied.to_numpy(bool)], _WATCHERS)])
        inputs = columns(self.inputs, genes, at)
        return TrainingReference(
            values=columns(self.values, genes, at),
            codes=self.codes,
            cohorts=self.cohorts,
            panel=len(panel),
            telling=len(telling),
            scaled=inputs if len(self.names) else None,
            broad=self._broad_score(model, inputs.iloc[:, : len(telling)]),
            group_size=self.group_size,
            sensitive=len(genes) >= _WIDE,
        )

    def _strongest(self, model: Any, panel: np.ndarray, count: int) -> np.ndarray:
        if not count:
            return panel[:0]
        scores = normal_scores(np.asarray(self.inputs, float), np.float32)
        weights = balanced_shares(self.codes, np.ones((1, len(self.codes)), bool), self.batches)
        merit = relevance(scores.T, self.codes, weights)[0]
        names = getattr(model, "feature_names_in_", None)
        merit[panel] = merit[gene_constraints(None, model.exclude, names, len(merit))[1]] = 0
        return np.argsort(-merit, kind="stable")[: min(count, np.count_nonzero(merit))]

    def _broad_score(self, model: Any, inputs: pd.DataFrame) -> Formula | None:
        """None for a model that is not ours, or that rests on genes acting jointly."""
        if not isinstance(model, PanelSVC | MDSHSVC):
            return None
        score = fit_formula(inputs, self.codes, model.classes_, cautious=True)
        right = score.predict(inputs) == model.classes_[self.codes]
        if right @ shares(self.codes) < model.search_accuracy_ - _NOT_LINEAR:
            return None
        if not hasattr(model, "predict_proba"):
            return score
        own = inputs if hasattr(model, "feature_names_in_") else self.inputs
        return score.as_confident_as(model.predict_proba(own), inputs)


def columns(X: Any, genes: pd.Index, at: np.ndarray) -> pd.DataFrame:
    part = X.iloc[:, at] if isinstance(X, pd.DataFrame) else np.asarray(X)[:, at]
    return pd.DataFrame(np.asarray(part, float), columns=genes[at])


def _evenly(positions: np.ndarray, count: int) -> np.ndarray:
    count = min(count, len(positions))
    return positions[np.arange(count) * len(positions) // max(count, 1)]
