"""What `assess` returns."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd


@dataclass(repr=False)
class Assessment:
    """A model fitted on all samples, and what fits that did not see them say of it.

    Attributes
    ----------
    model : the fitted `Predictor`.
    summary : the figures and settings, as in summary.json.
    panel : a row for each of the model's genes, the most telling first.
    methods : held-out accuracy of the method and then of the baselines, on the same splits.
    predictions : a row for each repeat and sample: repeat, fold, sample, label, predicted.
    scores : the decision values of those rows; a column for each class or, of two, the second.
    sizes : held-out accuracy by panel size.
    shuffles : a row for each shuffle of the labels.
    values : the first genes of the panel, in every sample, as the estimator saw them.
    probabilities : those of the rows of `predictions`, at equal class shares.
    samples : each sample's group, batch and first two principal components.
    characteristics : the metadata, by class.
    by_batch : the accuracy on each large batch, of a model fitted on the other batches.

    The last four are empty in an assessment that release 0.1.0 saved.
    """

    model: Any
    summary: dict[str, Any]
    panel: pd.DataFrame
    methods: pd.DataFrame
    predictions: pd.DataFrame
    scores: pd.DataFrame
    sizes: pd.DataFrame
    shuffles: pd.DataFrame
    values: pd.DataFrame
    probabilities: pd.DataFrame = field(default_factory=pd.DataFrame)
    samples: pd.DataFrame = field(default_factory=pd.DataFrame)
    characteristics: pd.DataFrame = field(default_factory=pd.DataFrame)
    by_batch: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def labels(self) -> np.ndarray:
        return self.predictions["label"].to_numpy()[: len(self.values)]

    def __repr__(self) -> str:
        text = "<Assessment: {n_features} features, held out {heldout_balanced_accuracy:.1%}>"
        return text.format(**self.summary)
