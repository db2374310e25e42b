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
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from widesvm.assessment import shuffling
from widesvm.assessment.effort import FOLDS, Effort, fit_cost
from widesvm.assessment.folds import Fold, Problem, fit_fold, predict_fold
from widesvm.evaluation.held_out import seeded
from widesvm.evaluation.methods import make_method
from widesvm.evaluation.pool import Pool, local_pool
from widesvm.evaluation.splits import outer_splits

BASELINES = ("linear", "ftest")
_WORKER_COST = 1.5  # to start one, in the units of `fit_cost`
_FITS_PER_SHUFFLE = 3  # most rounds are cut short


class Fits(NamedTuple):
    model: Any
    folds: list[Fold]
    baselines: dict[str, list[Fold]]
    test: shuffling.ShuffleTest


def fit_all(
    estimator: Any,
    X: pd.DataFrame,
    labels: np.ndarray,
    groups: Any,
    effort: Effort,
    seed: int,
    n_jobs: int | None,
    progress: bool,
) -> Fits:
    classes, codes = np.unique(labels, return_inverse=True)
    problem = Problem(X.to_numpy(float, na_value=np.nan), groups)
    splits = outer_splits(codes, groups=groups, repeats=effort.repeats, folds=FOLDS, seed=seed)
    estimators = [_for_arrays(estimator, X.columns), *map(make_method, BASELINES)]
    costs = [fit_cost(each, X.shape, len(classes)) for each in estimators]
    per_shuffle = _FITS_PER_SHUFFLE * fit_cost(estimator, X.shape, len(classes), effort.iterations)
    total = len(splits) * sum(costs) + effort.shuffles * per_shuffle
    workers = min(effective_n_jobs(n_jobs), int(total / _WORKER_COST) + 1)

    with local_pool(workers, __name__) as pool:
        if progress:
            print("Fitting on all samples (the first run also compiles) ...", file=sys.stderr)
        # First and in this process, so that numba compiles once and the workers find its cache.
        model = _final_fit(estimator, X, labels, groups, seed, n_jobs, progress and costs[0] > 10)
        results = pool(
            partial(fit_fold, each, problem, codes, split, sizes=each is estimators[0])
            for split in splits
            for each in estimators
        )
        with _bar(total, progress) as bar:
            folds = list(_reported(results, lambda done: bar.update(costs[done % len(costs)])))
            own, *others = (folds[start :: len(costs)] for start in range(len(costs)))
            bar.set_description_str("Shuffled labels", refresh=False)
            if effort.shuffles:
                counted = partial(_reported, report=lambda _: bar.update(per_shuffle))
                test = _refit_test(estimators[0], problem, codes, own, effort, seed, pool, counted)
            else:
                first = [(fold.split, fold.predicted) for fold in own if fold.split.repeat == 0]
                test = shuffling.held_out_test(codes, groups, first, seed)
    return Fits(model, own, dict(zip(BASELINES, others, strict=True)), test)


def _final_fit(
    estimator: Any,
    X: pd.DataFrame,
    labels: np.ndarray,
    groups: Any,
    seed: int,
    n_jobs: int | None,
    verbose: bool,
) -> Any:
    model = seeded(estimator, seed)
    own = model.get_params()
    model.set_params(n_jobs=n_jobs, **{"verbose": verbose} if "verbose" in own else {})
    with threadpool_limits(1):
        model.fit(X, labels, groups=groups).predict(X[:1])
    return model.set_params(**own)


def _for_arrays(estimator: Any, names: pd.Index) -> Any:
    """The folds get bare arrays, which cost less: genes that are given by name become positions."""
    model = clone(estimator).set_params(n_jobs=None)
    for option in ("include", "exclude"):
        if (genes := getattr(model, option, None)) is not None:
            listed = [genes] if np.isscalar(genes) else genes
            setattr(model, option, [names.get_loc(g) if g in names else g for g in listed])
    return model


def _refit_test(
    estimator: Any,
    problem: Problem,
    codes: np.ndarray,
    folds: list[Fold],
    effort: Effort,
    seed: int,
    pool: Pool,
    counted: Callable[[Iterable[float]], Iterator[float]],
) -> shuffling.ShuffleTest:
    """The real and the shuffled labels go through the same estimator and the same statistic."""
    labels = codes, problem.groups, seed
    if effort.iterations is None:
        predict = partial(predict_fold, estimator, problem)
        # The first round of `folds` is exactly what `predict` would give.
        observed = shuffling.round_score(lambda _, split: folds[split.fold].predicted, *labels)
    else:
        shortened = clone(estimator).set_params(iterations=effort.iterations)
        predict = partial(predict_fold, shortened, problem)
        [observed] = pool([partial(shuffling.round_score, predict, *labels)])
    settled = False
    numbers = takewhile(lambda _: not settled, range(effort.shuffles))
    score = partial(shuffling.shuffled_score, predict, *labels, observed)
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
