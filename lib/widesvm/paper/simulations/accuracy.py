"""Held-out accuracy of each solver and kernel, over repeated draws of a problem."""

from collections.abc import Iterable
from itertools import product

import pandas as pd
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.preprocessing import StandardScaler

from widesvm.estimators.base import check_count
from widesvm.estimators.sgd import SGDSVC
from widesvm.paper.diagnostic import rates
from widesvm.paper.simulations.problems import KERNELS, simulate


def repeated_draws(
    shape: str, sizes: Iterable[int], C_grid: Iterable[float], draws: int, n_test: int = 2000
) -> pd.DataFrame:
    """A row for each draw, size, solver and kernel, all of which see the same draws.

    C, and the sigmoid kernel's constant, are chosen by 3-fold cross-validation on the training
    sample. The rates come from `n_test` fresh points.
    """
    check_count("draws", draws)
    rows, values = [], list(C_grid)
    for n, draw in product(sizes, range(draws)):
        X, y = simulate(shape, n, seed=2 * draw)
        fresh, truth = simulate(shape, n_test, seed=2 * draw + 1)
        scaler = StandardScaler().fit(X)
        X, fresh = scaler.transform(X), scaler.transform(fresh)
        folds = list(StratifiedKFold(3).split(X, y))
        for solver, (kernel, options) in product(("gd", "sgd"), KERNELS.items()):
            model = SGDSVC(solver=solver, random_state=draw, **options)
            grid = {"C": values} | ({"coef0": [-1.0, -2.0]} if kernel == "sigmoid" else {})
            best = (
                GridSearchCV(model, grid, cv=folds, error_score="raise").fit(X, y).best_estimator_
            )
            row = {"n": n, "solver": solver, "kernel": kernel, "draw": draw, "C": best.C}
            row["support_vectors"] = len(best.support_)
            rows.append(row | rates(truth, best.predict(fresh)))
    return pd.DataFrame(rows)


def summarise_draws(draws: pd.DataFrame) -> pd.DataFrame:
    """Means over the draws, the median C, and the `low`est and `high`est accuracy."""
    groups = draws.drop(columns="draw").groupby(["n", "solver", "kernel"])
    spread = {"low": groups.accuracy.min(), "high": groups.accuracy.max()}
    return groups.mean().assign(C=groups.C.quantile(0.5, interpolation="lower"), **spread)
