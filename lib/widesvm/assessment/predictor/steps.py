"""The steps from a sample's values to its class, one by one."""

from typing import Any

import numpy as np
import pandas as pd

from widesvm.assessment.predictor.cohort_scaling import CohortScaler
from widesvm.assessment.predictor.reference import TrainingReference
from widesvm.estimators.selector import SelectingClassifier

FEW_ABSENT = 0.25  # of the genes that a step needs


class Steps:
    """The part of a `Predictor` that applies it. Tables have a column for each gene at hand."""

    estimator_: Any
    normaliser_: Any
    cohort_scaler_: CohortScaler | None
    threshold_: float | None
    reference_: TrainingReference | None

    @property
    def genes_(self) -> pd.Index:
        """The names of the input features, or their positions."""
        names = getattr(self.estimator_, "feature_names_in_", None)
        return pd.RangeIndex(self.estimator_.n_features_in_) if names is None else pd.Index(names)

    @property
    def panel_genes_(self) -> pd.Index:
        return self.genes_[self._panel()]

    @property
    def normalising_genes_(self) -> pd.Index:
        """Those from which the normaliser learns a sample's depth or level."""
        if self.normaliser_ is None:
            return self.genes_[:0]
        return self.genes_[getattr(self.normaliser_, "needed_", slice(None))]

    @property
    def undetected_genes_(self) -> pd.Index:
        return undetected_genes(self.estimator_, self.genes_)

    def table(self, X: Any) -> pd.DataFrame:
        if isinstance(X, pd.DataFrame) and hasattr(self.estimator_, "feature_names_in_"):
            return X
        if np.shape(X)[1:] != (len(self.genes_),):
            raise ValueError(f"X has shape {np.shape(X)}; expected {len(self.genes_)} columns.")
        return pd.DataFrame(np.asarray(X, float), getattr(X, "axes", [None])[0], self.genes_)

    def normalised(self, X: pd.DataFrame) -> pd.DataFrame:
        if self.normaliser_ is None:
            return X
        needed = self.normalising_genes_
        if (absent := np.count_nonzero(~needed.isin(X.columns))) > FEW_ABSENT * len(needed):
            raise ValueError(
                f"The data lacks {absent:,} of the {len(needed):,} features by which each sample "
                "is normalised. Give the whole table, not only the panel."
            )
        values = self.normaliser_.transform(np.asarray(self._widened(X, np.nan), float))
        table = pd.DataFrame(np.asarray(values), X.index, self.genes_, copy=False)
        return table if X.columns.equals(self.genes_) else table.loc[:, self.genes_.isin(X.columns)]

    def scaled(self, values: pd.DataFrame, cohorts: np.ndarray) -> pd.DataFrame:
        return self.cohort_scaler_.transform(values, cohorts) if self.cohort_scaler_ else values

    def on_formula_scale(self, inputs: pd.DataFrame) -> pd.DataFrame:
        panel = inputs[self.panel_genes_]
        return self.cohort_scaler_.restore(panel) if self.cohort_scaler_ else panel

    def answer(self, method: str, inputs: pd.DataFrame, aligned: bool = False) -> np.ndarray:
        """`predict`, `decision_function`, or `predict_proba` at equal class shares."""
        if aligned and self.reference_ and (broad := self.reference_.broad):
            if method != "predict" or self.threshold_ is None:
                return getattr(broad, method)(inputs)
            # The cut that calls as many training samples positive as the estimator's does.
            known = self.reference_.inputs
            own, other = self.answer("decision_function", known), broad.decision_function(known)
            cut = np.interp(self.threshold_, np.sort(own), np.sort(other))
            return self.estimator_.classes_[(broad.decision_function(inputs) > cut).astype(int)]
        by_name = isinstance(self.estimator_, SelectingClassifier) and not _unnamed(self.genes_)
        return self._estimate(method, inputs if by_name else self._widened(inputs))

    def _estimate(self, method: str, X: Any) -> np.ndarray:
        if method == "predict" and self.threshold_ is not None:
            later = self.estimator_.decision_function(X) > self.threshold_
            return self.estimator_.classes_[later.astype(int)]
        return getattr(self.estimator_, method)(X)

    def _widened(self, table: pd.DataFrame, filler: float = 0.0) -> Any:
        genes = self.genes_
        if not table.columns.equals(genes):
            table = table.reindex(columns=genes, fill_value=filler)
        return table.to_numpy() if _unnamed(genes) else table

    def _panel(self) -> np.ndarray:
        selects = isinstance(self.estimator_, SelectingClassifier)
        return np.flatnonzero(self.estimator_.support_) if selects else np.arange(len(self.genes_))


def undetected_genes(model: Any, genes: pd.Index) -> pd.Index:
    """Those in which the model takes a gap for too little to measure."""
    return genes[~np.isnan(model.absent_as_)] if hasattr(model, "absent_as_") else genes[:0]


def _unnamed(genes: pd.Index) -> bool:
    return isinstance(genes, pd.RangeIndex)
