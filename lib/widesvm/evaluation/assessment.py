"""Everything that `widesvm select` measures: a model, and how far it can be trusted."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from sklearn.base import clone
from threadpoolctl import threadpool_limits
from tqdm.auto import tqdm

from widesvm.estimators.base import encode_classes
from widesvm.estimators.explain import describe_genes
from widesvm.estimators.selector import SelectingClassifier
from widesvm.evaluation import held_out, shuffling
from widesvm.evaluation.effort import FOLDS, Effort, fit_cost, plan
from widesvm.evaluation.held_out import Fold, by_sample
from widesvm.evaluation.methods import make_method
from widesvm.evaluation.pool import Pool, ordered_pool
from widesvm.evaluation.splits import outer_splits
from widesvm.evaluation.statistics import stability
from widesvm.evaluation.study import _checked_data as checked_data
from widesvm.evaluation.study import study_settings
from widesvm.evaluation.trial import seeded

BASELINES = ("linear", "ftest")
SHOWN_GENES = 40


@dataclass(repr=False)
class Assessment:
    """A model fitted on all samples, and what fits that did not see them say of it.

    Attributes
    ----------
    model : the fitted estimator.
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
    method : a name from `methods.METHODS`, or an unfitted PanelSVC or MDSHSVC.
    groups : patient ids. No patient is split between training and test, and each counts once.
    seed : of the splits, the shuffles and every fit.
    n_jobs : cores; -1 uses all. The result does not depend on it.
    repeats : rounds of 5-fold cross-validation. By default 1 to 5, by the table's size.
    shuffles : the most times that the whole procedure is rerun on shuffled labels. With 0, only
        held-out labels are shuffled. By default `effort.plan` decides.
    progress : show a bar with the time left.
    """
    estimator = make_method(method) if isinstance(method, str) else method
    if not isinstance(estimator, SelectingClassifier):
        raise ValueError("method must be a method's name, a PanelSVC or an MDSHSVC.")
    X, labels, groups = checked_data("the data", (X, y, groups))
    X = pd.DataFrame(X, copy=False)
    if X.columns.inferred_type != "string":  # as scikit-learn names them
        X = X.set_axis([f"x{column}" for column in range(X.shape[1])], axis=1)
    outer_splits(labels, 1, groups, seed=seed)  # its checks of the labels come first
    classes, codes = encode_classes(labels)
    effort = plan(estimator, X.shape, len(classes), repeats, shuffles)
    splits = outer_splits(codes, groups=groups, repeats=effort.repeats, folds=FOLDS, seed=seed)
    values = X.to_numpy(float, na_value=np.nan)
    name = getattr(estimator, "optimizer", method if isinstance(method, str) else "panel")
    name = getattr(name, "__name__", name)
    others = {other: make_method(other) for other in BASELINES if other != name}
    estimators = {name: _for_arrays(estimator, X.columns), **others}

    costs = {key: fit_cost(model, X.shape, len(classes)) for key, model in estimators.items()}
    shuffle_cost = 3 * fit_cost(estimator, X.shape, len(classes), effort.iterations)
    total = len(splits) * sum(costs.values()) + effort.shuffles * shuffle_cost
    workers = min(effective_n_jobs(n_jobs), int(total / 3) + 1)  # starting one costs about that
    with (
        ordered_pool(workers, __name__) as pool,
        _bar(total + workers * costs[name], progress) as bar,
    ):
        # First and in this process, so that numba compiles once and the workers find its cache.
        model = _final_fit(estimator, X, labels, groups, seed, n_jobs)
        bar.update(workers * costs[name])
        bar.set_description_str("Held-out folds")
        jobs = [(key, split) for key in estimators for split in splits]
        fit = held_out.fit_fold
        calls = (partial(fit, estimators[k], values, groups, codes, s, k == name) for k, s in jobs)
        folds: dict[str, list[Fold]] = {key: [] for key in estimators}
        for fold, (key, _) in zip(pool(calls), jobs, strict=True):
            folds[key].append(fold)
            bar.update(costs[key])
        bar.set_description_str("Shuffled labels")
        step = partial(bar.update, shuffle_cost)
        own = folds[name]
        test = _shuffle_test(estimators[name], values, codes, groups, own, effort, seed, pool, step)

    rows = {key: held_out.method_row(part, codes, groups) for key, part in folds.items()}
    masks = np.array([fold.support for fold in own])
    panel = _panel(model, X, labels, masks.mean(axis=0))
    settings = study_settings({"": (X, labels, groups)}, {name: model}, len(splits), FOLDS, seed)
    data = settings["datasets"][""]
    found = bool(test.p_value <= shuffling.ALPHA and rows[name]["low"] > 1 / len(classes))
    model.found_ = found
    summary = {
        "found": found,
        "heldout_balanced_accuracy": rows[name]["balanced_accuracy"],
        "heldout_interval": [rows[name]["low"], rows[name]["high"]],
        "heldout_accuracy": rows[name]["accuracy"],
        "chance": 1 / len(classes),
        "search_accuracy": _number(getattr(model, "search_accuracy_", np.nan)),
        "n_features": len(panel),
        "stability": _number(stability(masks)),
        "shuffled_labels": {
            "p_value": test.p_value,
            "refitted": effort.shuffles > 0,
            "observed": test.observed,
            "shuffles": len(test.rounds),
            "as_good": int(test.rounds["as_good"].sum()),
            "most_shuffles": effort.shuffles or shuffling.HELD_OUT_SHUFFLES,
            "iterations": effort.iterations,
        },
        "baselines": {key: rows[key] for key in others},
        "method": name,
        "parameters": settings["methods"][name],
        "seed": int(seed),
        "repeats": effort.repeats,
        "folds": len(splits) // effort.repeats,
        "data": {
            **data,
            "classes": [*zip(classes.tolist(), np.bincount(codes).tolist(), strict=True)],
        },
        "versions": settings["versions"],
    }
    return Assessment(
        model,
        summary,
        panel,
        pd.DataFrame([{"method": key, **row} for key, row in rows.items()]),
        *_predictions(own, X.index, labels, classes),
        held_out.size_table(own, codes, groups),
        test.rounds,
        X[panel["gene"][:SHOWN_GENES]].astype(float),
    )


def _final_fit(
    estimator: Any, X: pd.DataFrame, labels: np.ndarray, groups: Any, seed: int, n_jobs: int | None
) -> Any:
    model = seeded(estimator, seed)
    threaded = "n_jobs" in model.get_params()
    with threadpool_limits(1):
        model.set_params(**{"n_jobs": n_jobs} if threaded else {}).fit(X, labels, groups=groups)
        model.predict(X[:1])
    genes = X.loc[:, model.support_]
    model.ranges_ = np.array([genes.min(), genes.max()], float)
    return model.set_params(n_jobs=None) if threaded else model


def _for_arrays(estimator: Any, names: pd.Index) -> Any:
    """The folds get bare arrays, which cost less: genes that are given by name become positions."""
    model = clone(estimator)
    for option in ("include", "exclude"):
        if (genes := getattr(model, option, None)) is not None:
            listed = np.atleast_1d(np.array(genes if np.isscalar(genes) else list(genes), object))
            setattr(model, option, [names.get_loc(g) if g in names else g for g in listed])
    return model


def _shuffle_test(
    estimator: Any,
    X: np.ndarray,
    codes: np.ndarray,
    groups: Any,
    folds: list[Fold],
    effort: Effort,
    seed: int,
    pool: Pool,
    step: Any,
) -> shuffling.ShuffleTest:
    first = {fold.split.fold: fold for fold in folds if fold.split.repeat == 0}
    if not effort.shuffles:
        pairs = [(fold.split, fold.predicted) for fold in first.values()]
        return shuffling.held_out_test(codes, groups, pairs, seed)
    if effort.iterations is not None:
        estimator = seeded(estimator, seed).set_params(iterations=effort.iterations)
    predict = partial(held_out.predict_fold, estimator, X, groups)
    if effort.iterations is None:  # these fits have been made
        observed = shuffling.round_score(lambda _, s: first[s.fold].predicted, codes, groups, seed)
    else:
        [observed] = pool([partial(shuffling.round_score, predict, codes, groups, seed)])

    settled = False
    score = partial(shuffling.shuffled_score, predict, codes, groups, seed, observed)
    numbers = takewhile(lambda _: not settled, range(effort.shuffles))
    scores = _counted(pool(partial(score, number) for number in numbers), step)
    test = shuffling.sequential_test(observed, scores, effort.shuffles)
    settled = True
    list(scores)  # those under way when the test stopped; they do not count
    return test


def _counted(items: Iterable[float], step: Any) -> Iterator[float]:
    for item in items:
        step()
        yield item


def _panel(model: Any, X: pd.DataFrame, labels: np.ndarray, chosen: np.ndarray) -> pd.DataFrame:
    """`heldout_frequency` is the share of the held-out fits that chose the gene as well."""
    if hasattr(model, "panel_"):
        panel = model.panel_.copy()
    else:
        panel = describe_genes(X, labels, np.flatnonzero(model.support_), X.columns)
        panel = panel.sort_values("effect_size", key=abs, ascending=False, kind="stable")
    panel.insert(1, "heldout_frequency", chosen[X.columns.get_indexer(panel["gene"])])
    return panel.reset_index(drop=True)


def _predictions(
    folds: list[Fold], samples: pd.Index, labels: np.ndarray, classes: np.ndarray
) -> tuple[pd.DataFrame, pd.DataFrame]:
    predicted = by_sample(folds, [fold.predicted for fold in folds])
    numbers = by_sample(folds, [np.full(len(fold.predicted), fold.split.fold) for fold in folds])
    repeats, rows = np.indices(predicted.shape).reshape(2, -1)
    table = {
        "repeat": repeats,
        "fold": numbers.ravel(),
        "sample": samples.to_numpy()[rows],
        "label": labels[rows],
        "predicted": classes[predicted.ravel()],
    }
    scores = by_sample(folds, [fold.scores for fold in folds]).reshape(len(rows), -1)
    return pd.DataFrame(table), pd.DataFrame(scores, columns=classes[-scores.shape[1] :])


def _number(value: float) -> float | None:
    return None if np.isnan(value) else float(value)


def _bar(total: float, shown: bool) -> tqdm:
    """In a log file, a redrawn bar is a heap of lines: keep them few."""
    return tqdm(
        desc="Fitting on all samples",
        total=total * (1 + 1e-9),
        bar_format="{desc}: {percentage:3.0f}%|{bar}| {elapsed}, {remaining} left",
        mininterval=0.2 if sys.stderr.isatty() else 10,
        smoothing=0.1,
        leave=False,
        disable=not shown,
    )
