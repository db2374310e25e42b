"""Everything that `widesvm select` measures: a model, and how far it can be trusted."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from widesvm.assessment import folds as held_out
from widesvm.assessment import shuffling
from widesvm.assessment.effort import Effort, plan
from widesvm.assessment.predictor import Predictor
from widesvm.assessment.schedule import fit_all
from widesvm.estimators.gene_table import describe_genes
from widesvm.estimators.mdsh import MDSHSVC
from widesvm.estimators.panel import PanelSVC
from widesvm.evaluation.methods import make_method
from widesvm.evaluation.provenance import checked_data, describe, describe_data, versions
from widesvm.evaluation.splits import outer_splits
from widesvm.evaluation.statistics import stability

SHOWN_GENES = 40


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
    values : the first genes of the panel, in every sample.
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

    @property
    def labels(self) -> np.ndarray:
        return self.predictions["label"].to_numpy()[: len(self.values)]

    def __repr__(self) -> str:
        text = "<Assessment: {n_features} features, held out {heldout_balanced_accuracy:.1%}>"
        return text.format(**self.summary)


def assess(
    X: Any,
    y: ArrayLike,
    method: Any = "panel",
    groups: ArrayLike | None = None,
    *,
    seed: int = 0,
    n_jobs: int | None = None,
    repeats: int | None = None,
    shuffles: int | None = None,
    progress: bool = False,
) -> Assessment:
    """Fit a model on all samples, and measure the procedure that made it on held-out ones.

    Parameters
    ----------
    X, y : features, with samples in rows, and labels.
    method : "panel", the name of a search such as "mdsh", or an unfitted PanelSVC or MDSHSVC.
    groups : patient ids. No patient is split between training and test, and each counts once.
    seed : of the splits, the shuffles and every fit.
    n_jobs : cores; -1 uses all. The result does not depend on it.
    repeats : rounds of 5-fold cross-validation. By default 1 to 5, by the table's size.
    shuffles : the most times that the whole procedure is rerun on shuffled labels. With 0, only
        held-out labels are shuffled. By default `effort.plan` decides.
    progress : show a bar with the time left.
    """
    estimator = make_method(method) if isinstance(method, str) else method
    if not isinstance(estimator, PanelSVC | MDSHSVC):
        raise ValueError("method must be 'panel', a search's name, a PanelSVC or an MDSHSVC.")
    X, labels, groups = checked_data("the data", (X, y, groups))
    X = _named(X)
    outer_splits(labels, 1, groups, seed=seed)  # its checks of the labels come before any work
    classes, codes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    effort = plan(estimator, X.shape[1], codes, groups, repeats, shuffles)
    model, folds, others, test = fit_all(
        estimator, X, labels, groups, effort, seed, n_jobs, progress
    )

    name = getattr(model, "optimizer", "panel")
    name = getattr(name, "__name__", str(name))
    own = held_out.method_row(folds, codes, groups)
    baselines = {key: held_out.method_row(part, codes, groups) for key, part in others.items()}
    masks = np.array([fold.support for fold in folds])
    panel = _panel(model, X, labels, masks.mean(axis=0))
    genes = X.loc[:, model.support_].astype(float)
    model = Predictor.of(model)
    model.ranges_ = np.array([genes.min(), genes.max()])
    model.found_ = bool(test.p_value <= shuffling.ALPHA and own["low"] > 1 / len(classes))
    sizes = [[label, int(n)] for label, n in zip(classes.tolist(), counts, strict=True)]
    summary = {
        "found": model.found_,
        "heldout_balanced_accuracy": own["balanced_accuracy"],
        "heldout_interval": [own["low"], own["high"]],
        "heldout_accuracy": own["accuracy"],
        "chance": 1 / len(classes),
        "search_accuracy": model.search_accuracy_,
        "n_features": len(panel),
        "stability": None if np.isnan(index := stability(masks)) else index,
        "shuffled_labels": _test_summary(test, effort),
        "baselines": baselines,
        "method": name,
        "parameters": describe(model.estimator_),
        "seed": int(seed),
        "repeats": effort.repeats,
        "folds": len(folds) // effort.repeats,
        "data": {**describe_data(X, labels, groups), "classes": sizes},
        "versions": versions(),
    }
    rows = [{"method": key, **row} for key, row in [(name, own), *baselines.items()]]
    return Assessment(
        model,
        summary,
        panel,
        pd.DataFrame(rows),
        *held_out.prediction_tables(folds, X.index, labels, classes),
        held_out.size_table(folds, codes, groups),
        test.rounds,
        genes[panel["gene"][:SHOWN_GENES]].reset_index(drop=True),
    )


def _named(X: Any) -> pd.DataFrame:
    """With the feature names that scikit-learn would give."""
    X = pd.DataFrame(X, copy=False)
    if X.columns.inferred_type != "string":
        return X.set_axis([f"x{column}" for column in range(X.shape[1])], axis=1)
    if X.columns.has_duplicates:
        raise ValueError(f"X has several columns called {X.columns[X.columns.duplicated()][0]!r}.")
    return X


def _test_summary(test: shuffling.ShuffleTest, effort: Effort) -> dict[str, Any]:
    return {
        "p_value": test.p_value,
        "refitted": effort.shuffles > 0,
        "observed": test.observed,
        "shuffles": len(test.rounds),
        "as_good": int(test.rounds["as_good"].sum()),
        "most_shuffles": effort.shuffles or shuffling.HELD_OUT_SHUFFLES,
        "iterations": effort.iterations,
    }


def _panel(model: Any, X: pd.DataFrame, labels: np.ndarray, chosen: np.ndarray) -> pd.DataFrame:
    """`heldout_frequency` is the share of the held-out fits that chose the gene as well."""
    if hasattr(model, "panel_"):
        panel = model.panel_.copy()
    else:
        panel = describe_genes(X, labels, np.flatnonzero(model.support_), X.columns)
        panel = panel.sort_values("effect_size", key=abs, ascending=False, kind="stable")
    panel.insert(1, "heldout_frequency", chosen[X.columns.get_indexer(panel["gene"])])
    return panel.reset_index(drop=True)
