"""The fits of an assessment, spread over the cores: on all samples, on folds, on shuffles."""

import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from sklearn.base import clone
from tqdm import tqdm

from widesvm.assessment import shuffling
from widesvm.assessment.design.settle import Design
from widesvm.assessment.effort import FOLDS, Effort, fit_cost
from widesvm.assessment.folds import Fold, Problem, fit_fold, predict_fold
from widesvm.assessment.predictor import Predictor
from widesvm.evaluation.held_out import seeded
from widesvm.evaluation.methods import make_method
from widesvm.evaluation.pool import Pool, local_pool, one_thread
from widesvm.evaluation.splits import batch_splits, outer_splits

BASELINES = ("linear", "ftest")
_WORKER_COST = 1.5  # to start one, in the units of `fit_cost`
_FITS_PER_SHUFFLE = 3  # most rounds are cut short


class Fits(NamedTuple):
    model: Predictor
    folds: list[Fold]
    baselines: dict[str, list[Fold]]
    by_batch: list[Fold]
    test: shuffling.ShuffleTest


def fit_all(
    predictor: Predictor,
    X: pd.DataFrame,
    labels: np.ndarray,
    design: Design,
    effort: Effort,
    seed: int,
    n_jobs: int | None,
    progress: bool,
) -> Fits:
    classes, codes = np.unique(labels, return_inverse=True)
    problem = Problem(X.to_numpy(float, na_value=np.nan), design)
    groups, batches = design.groups, design.strata
    splits = outer_splits(
        codes, groups=groups, repeats=effort.repeats, folds=FOLDS, seed=seed, batches=batches
    )
    left_out = [] if batches is None else batch_splits(codes, groups, batches, seed)
    method = _for_arrays(predictor, X.columns, classes)
    methods = [method, *(design.predictor(make_method(name)) for name in BASELINES)]
    jobs = [(each, split, each is method) for split in splits for each in methods]
    jobs += [(method, split, False) for split in left_out]
    costs = [fit_cost(each.estimator, X.shape, len(classes)) for each, *_ in jobs]
    one_fit = fit_cost(method.estimator, X.shape, len(classes), effort.iterations)
    total = sum(costs) + effort.shuffles * _FITS_PER_SHUFFLE * one_fit
    workers = min(effective_n_jobs(n_jobs), int(total / _WORKER_COST) + 1)

    with local_pool(workers, __name__) as pool:
        if progress:
            print("Fitting on all samples (the first run also compiles) ...", file=sys.stderr)
        # First and in this process, so that numba compiles once and the workers find its cache.
        model = _final_fit(predictor, X, labels, design, seed, n_jobs, progress and costs[0] > 10)
        results = pool(partial(fit_fold, each, problem, codes, at, full) for each, at, full in jobs)
        with _bar(total, progress) as bar:
            folds = list(_reported(results, lambda done: bar.update(costs[done])))
            end = len(splits) * len(methods)
            own, *others = (folds[start : end : len(methods)] for start in range(len(methods)))
            bar.set_description_str("Shuffled labels", refresh=False)
            if design.confounded:
                test = shuffling.impossible_test(_first_round(own, codes, design, seed))
            elif effort.shuffles:
                step = _FITS_PER_SHUFFLE * one_fit
                counted = partial(_reported, report=lambda _: bar.update(step))
                test = _refit_test(method, problem, codes, own, effort, seed, pool, counted)
            else:
                first = [(fold.split, fold.predicted) for fold in own if fold.split.repeat == 0]
                test = shuffling.held_out_test(codes, groups, first, seed, batches)
    return Fits(model, own, dict(zip(BASELINES, others, strict=True)), folds[end:], test)


def _final_fit(
    predictor: Predictor,
    X: pd.DataFrame,
    labels: np.ndarray,
    design: Design,
    seed: int,
    n_jobs: int | None,
    verbose: bool,
) -> Predictor:
    model = seeded(predictor, seed)
    own = model.estimator.get_params()
    model.estimator.set_params(n_jobs=n_jobs, **{"verbose": verbose} if "verbose" in own else {})
    per_sample = design.per_sample | {"batches": design.named_strata}
    with one_thread():
        model.fit(X, labels, **per_sample).complete().predict(X[:1])
    for estimator in (model.estimator, model.estimator_):
        estimator.set_params(**own)
    return model


def _for_arrays(predictor: Predictor, names: pd.Index, classes: np.ndarray) -> Predictor:
    """The folds get bare arrays, which cost less: genes and classes go by position."""
    method = clone(predictor).set_params(positive=predictor.check_choices(classes), prevalence=None)
    model = method.estimator.set_params(n_jobs=None)
    for option in ("include", "exclude"):
        if (genes := getattr(model, option, None)) is not None:
            listed = [genes] if np.isscalar(genes) else genes
            setattr(model, option, [names.get_loc(g) if g in names else g for g in listed])
    if isinstance(weights := getattr(model, "class_weight", None), dict):
        model.class_weight = {code: weights.get(c, 1.0) for code, c in enumerate(classes.tolist())}
    return method


def _first_round(folds: list[Fold], codes: np.ndarray, design: Design, seed: int) -> float:
    """The shuffled-label test's statistic, from folds that are already fitted."""
    return shuffling.round_score(
        lambda _, split: folds[split.fold].predicted,
        codes,
        design.groups,
        seed,
        batches=design.strata,
    )


def _refit_test(
    method: Predictor,
    problem: Problem,
    codes: np.ndarray,
    folds: list[Fold],
    effort: Effort,
    seed: int,
    pool: Pool,
    counted: Callable[[Iterable[float]], Iterator[float]],
) -> shuffling.ShuffleTest:
    """The real and the shuffled labels go through the same estimator and the same statistic."""
    if effort.iterations is not None:
        method = clone(method).set_params(estimator__iterations=effort.iterations)
    arguments = partial(predict_fold, method, problem), codes, problem.design.groups, seed
    batches = problem.design.strata
    if effort.iterations is None:
        observed = _first_round(folds, codes, problem.design, seed)
    else:
        [observed] = pool([partial(shuffling.round_score, *arguments, batches=batches)])
    settled = False
    numbers = takewhile(lambda _: not settled, range(effort.shuffles))
    score = partial(shuffling.shuffled_score, *arguments, observed, batches=batches)
    scores = counted(pool(partial(score, number) for number in numbers))
    test = shuffling.sequential_test(observed, scores, effort.shuffles)
    settled = True
    list(scores)  # those that were under way when the test stopped; they do not count
    return test


def _reported(results: Iterable[Any], report: Callable[[int], object]) -> Iterator[Any]:
    for done, result in enumerate(results):
        report(done)
        yield result


def _bar(total: float, shown: bool) -> tqdm:
    return tqdm(
        desc="Held-out folds",
        total=total * (1 + 1e-9),  # rounding must not take it past its end
        bar_format="{desc}: {percentage:3.0f}%|{bar}| {elapsed}, {remaining} left",
        mininterval=0.2 if sys.stderr.isatty() else 10,  # a log keeps every redrawing
        smoothing=0,
        leave=False,
        disable=not shown,
    )
