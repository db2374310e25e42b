"""Everything that `widesvm select` measures: a model, and how far it can be trusted."""

from typing import Any

import numpy as np
import pandas as pd

from widesvm.assessment import scoring, shuffling
from widesvm.assessment.design import cohort
from widesvm.assessment.design.settle import Design, designed
from widesvm.assessment.effort import Effort, plan
from widesvm.assessment.predictor import Predictor
from widesvm.assessment.result import Assessment
from widesvm.assessment.schedule import Fits, fit_all
from widesvm.estimators.gene_table import describe_genes
from widesvm.estimators.mdsh import MDSHSVC
from widesvm.estimators.panel import PanelSVC
from widesvm.evaluation.balanced_accuracy import chance
from widesvm.evaluation.methods import SEARCHES, make_method
from widesvm.evaluation.provenance import describe, describe_data, versions
from widesvm.evaluation.statistics import stability

SHOWN_GENES = 40
_CLEAR_LEAD = 0.05  # of a baseline, which must also exceed its standard error


def assess(
    X: Any,
    y: Any = None,
    method: Any = "panel",
    groups: Any = None,
    *,
    metadata: pd.DataFrame | None = None,
    batch: Any = None,
    covariates: Any = None,
    normalise: str = "auto",
    seed: int = 0,
    n_jobs: int | None = None,
    repeats: int | None = None,
    shuffles: int | None = None,
    progress: bool = False,
    verbose: bool = True,
    **choices: Any,
) -> Assessment:
    """Fit a model on all samples, and measure the procedure that made it on held-out ones.

    Parameters
    ----------
    X, y : features, with samples in rows, and labels; or a `Table` from `read_study` alone.
    method : "panel", the name of a search such as "mdsh", or an unfitted PanelSVC or MDSHSVC.
    groups : patient ids. No patient is split between training and test, and each counts once.
    metadata : other columns about the samples. Labels from `read_table` carry their own.
    batch : plates, sites or studies. The classes are compared within each.
    covariates : clinical variables, to which the panel is to add.
    normalise : "counts", "level" for quantile normalisation, "none", or by default as needed.
    seed : of the splits, the shuffles and every fit.
    n_jobs : cores; -1 uses all. The result does not depend on it.
    repeats : rounds of 5-fold cross-validation. By default 1 to 5, by the table's size.
    shuffles : the most times that the whole procedure is rerun on shuffled labels. With 0, only
        held-out labels are shuffled. By default `effort.plan` decides.
    progress : show a bar with the time left.
    verbose : print each decision about the design. They are in `summary["design"]` either way.
    choices : `positive`, `prevalence`, `sensitivity` or `specificity`, as in `Predictor`.

    `groups`, `batch` and `covariates` take names of metadata columns, or a value for each sample.
    Left out, the first two are recognised in the metadata and the data; "none" turns that off.
    """
    estimator = _checked_method(method)
    table, given = X, {"batch": batch, "covariates": covariates, "normalise": normalise}
    X, labels, metadata, design = designed("the data", table, y, groups, metadata, **given)
    if verbose:
        design.announce()
    X = _named(X)
    classes, codes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    predictor = design.predictor(estimator, **choices)
    positive = predictor.check_choices(classes)
    effort = plan(estimator, X.shape[1], codes, design.groups, repeats, shuffles)
    fits = fit_all(predictor, X, labels, design, effort, seed, n_jobs, progress)

    model, folds = fits.model, fits.folds
    name = getattr(model, "optimizer", "panel")
    name = getattr(name, "__name__", str(name))
    own, luck = scoring.method_row(folds, codes, design), chance(codes, design.strata)
    baselines = {
        key: scoring.method_row(part, codes, design) for key, part in fits.baselines.items()
    }
    masks = np.array([fold.support for fold in folds])
    panel = _panel(model, X, labels, masks.mean(axis=0), table.undetected if y is None else None)
    model.found_ = bool(fits.test.p_value <= shuffling.ALPHA and own["low"] > luck)
    sizes = [[label, int(n)] for label, n in zip(classes.tolist(), counts, strict=True)]
    about = {**describe_data(X, labels, design.groups), "classes": sizes}
    if y is None:
        model.codings_, about["notes"] = table.codings, table.notes
    summary = {
        "found": model.found_,
        "heldout_balanced_accuracy": own["balanced_accuracy"],
        "heldout_interval": [own["low"], own["high"]],
        "heldout_accuracy": own["accuracy"],
        "heldout_auc": own["auc"],
        "chance": luck,
        "positive": model.positive_,
        **_comparisons(fits, codes, design, positive),
        "search_accuracy": model.search_accuracy_,
        "n_features": len(panel),
        "stability": None if np.isnan(index := stability(masks)) else index,
        "shuffled_labels": _test_summary(fits.test, effort),
        "baselines": baselines,
        "design": cohort.design_summary(design, codes),
        "method": name,
        "parameters": describe(model.estimator_),
        "choices": describe({key: value for key, value in choices.items() if value is not None}),
        "seed": int(seed),
        "repeats": effort.repeats,
        "folds": len(folds) // effort.repeats,
        "data": about,
        "versions": versions(),
    }
    rows = [{"method": key, **row} for key, row in [(name, own), *baselines.items()]]
    shown = model.prepared(X, design.named_strata)[panel["gene"][:SHOWN_GENES]]
    return Assessment(
        model,
        summary,
        panel,
        pd.DataFrame(rows),
        **scoring.prediction_tables(folds, X.index, labels, classes),
        sizes=scoring.size_table(folds, codes, design),
        shuffles=fits.test.rounds,
        values=shown.astype(float).reset_index(drop=True),
        samples=cohort.sample_table(X, labels, design),
        characteristics=cohort.characteristics(metadata, labels),
        by_batch=scoring.batch_table(fits.by_batch, codes, design),
    )


def _checked_method(method: Any) -> Any:
    if isinstance(method, str):  # the verdict is on balanced accuracy, so a search aims at that
        method = make_method(method, **{"class_weight": "balanced"} if method in SEARCHES else {})
    if not isinstance(method, PanelSVC | MDSHSVC):
        raise ValueError("method must be 'panel', a search's name, a PanelSVC or an MDSHSVC.")
    return method


def _named(X: Any) -> pd.DataFrame:
    """With the feature names that scikit-learn would give."""
    X = pd.DataFrame(X, copy=False)
    if X.columns.inferred_type != "string":
        return X.set_axis([f"x{column}" for column in range(X.shape[1])], axis=1)
    if X.columns.has_duplicates:
        raise ValueError(f"X has several columns called {X.columns[X.columns.duplicated()][0]!r}.")
    return X


def _comparisons(
    fits: Fits, codes: np.ndarray, design: Design, positive: int | None
) -> dict[str, Any]:
    """The figures of the method's other forms, and its standing against the baselines."""
    folds, figures = fits.folds, dict[str, Any]()
    if positive is not None:
        figures["heldout_sensitivity"] = scoring.recall(folds, codes, design, positive)
        figures["heldout_specificity"] = scoring.recall(folds, codes, design, 1 - positive)
    others = {name: [fold.others[name] for fold in folds] for name in folds[0].others}
    rows = {name: scoring.method_row(part, codes, design) for name, part in others.items()}
    figures["formula"] = rows.pop("formula")
    if rows:
        added = scoring.gain(others["combined"], others["clinical"], codes, design)
        figures["added_value"] = rows | {"gain": added}
    if fits.model.threshold_ is not None:  # it gives up accuracy for an aim that they lack
        return figures | {"trails": None}
    leads = {key: scoring.gain(part, folds, codes, design) for key, part in fits.baselines.items()}
    ahead = [key for key, lead in leads.items() if lead["value"] > max(_CLEAR_LEAD, lead["error"])]
    return figures | {"trails": max(ahead, key=lambda key: leads[key]["value"], default=None)}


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


def _panel(
    model: Predictor, X: pd.DataFrame, labels: np.ndarray, chosen: np.ndarray, undetected: Any
) -> pd.DataFrame:
    """`heldout_frequency` is the share of the held-out fits that chose the gene as well."""
    if hasattr(model, "panel_"):
        panel = model.panel_.copy()
    else:
        panel = describe_genes(model.normalised(X), labels, np.flatnonzero(model.support_))
        panel = panel.sort_values("effect_size", key=abs, ascending=False, kind="stable")
    if undetected is not None or model.normaliser_ is not None:  # the model saw no gap there
        genes = X[panel["gene"]]
        seen = genes if undetected is None else genes.mask(undetected[panel["gene"]])
        panel["observed"] = describe_genes(seen, labels, np.arange(len(panel)))["observed"].array
    panel.insert(1, "heldout_frequency", chosen[X.columns.get_indexer(panel["gene"])])
    return panel.reset_index(drop=True)
