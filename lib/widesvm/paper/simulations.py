"""Seeded two-class problems, and the experiments that compare solvers on them."""

import time
import warnings
from collections.abc import Iterable
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.datasets import make_blobs, make_circles, make_moons
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from widesvm.estimators.base import check_choice, check_count
from widesvm.estimators.exact import ExactSVC
from widesvm.estimators.sgd import SGDSVC
from widesvm.paper.diagnostic import rates

SHAPES = ("moons", "rings", "clouds")
# The paper's polynomial kernel has the constant 1. It leaves the sigmoid's open; with a negative
# one that kernel is closest to being positive definite.
KERNELS: dict[str, dict[str, Any]] = {
    "linear": {"kernel": "linear"},
    "poly": {"kernel": "poly", "degree": 3, "coef0": 1.0},
    "rbf": {"kernel": "rbf"},
    "sigmoid": {"kernel": "sigmoid", "coef0": -1.0},
}


def simulate(
    shape: str, n: int, seed: int = 0, noise: float = 0.25
) -> tuple[np.ndarray, np.ndarray]:
    """n points in the plane, half of class 0 and half of class 1, with normal noise.

    The shapes are two interlocking half circles, a ring inside another, and two points.
    """
    check_choice("shape", shape, SHAPES)
    check_count("n", n, low=2)
    if shape == "moons":
        return make_moons(n, noise=noise, random_state=seed)
    if shape == "rings":
        return make_circles(n, noise=noise, factor=0.3, random_state=seed)
    return make_blobs(n, centers=[[-0.3, -0.3], [0.3, 0.3]], cluster_std=noise, random_state=seed)


def lift(X: np.ndarray) -> np.ndarray:
    """The map of the plane into three dimensions whose inner product is (x·z)²."""
    return np.column_stack([X[:, 0] ** 2, np.sqrt(2) * X[:, 0] * X[:, 1], X[:, 1] ** 2])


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


def linear_objective(parameters: np.ndarray, X: np.ndarray, y: np.ndarray, C: float = 1.0) -> float:
    """½‖w‖² + C Σ hinge, for `parameters` (w…, b) and classes 0 and 1."""
    weights, intercept = parameters[:-1], parameters[-1]
    margins = (2 * y - 1) * (X @ weights + intercept)
    return weights @ weights / 2 + C * np.maximum(0, 1 - margins).sum()


def plain_descent(
    X: np.ndarray, y: np.ndarray, passes: int, stochastic: bool, C: float = 1.0, rate: float = 0.02
) -> np.ndarray:
    """(w…, b) after each step of the paper's Algorithm 1, with steps of size rate/√t from zero.

    A step uses every sample or, if `stochastic`, one that stands for them all. This is for
    illustration: `SGDSVC` needs no rate and far fewer passes.
    """
    n, rng = len(y), np.random.default_rng(0)
    signed = (2 * y - 1)[:, None] * np.column_stack([X, np.ones(n)])
    path = [np.zeros(signed.shape[1])]
    for _ in range(passes):
        for batch in rng.permutation(signed)[:, None] if stochastic else [signed]:
            violators = batch[batch @ path[-1] < 1]
            gradient = np.append(path[-1][:-1], 0) - C * n / len(batch) * violators.sum(axis=0)
            path.append(path[-1] - rate / np.sqrt(len(path)) * gradient)
    return np.array(path)


def optimality_gaps(X: np.ndarray, y: np.ndarray, C_grid: Iterable[float]) -> pd.DataFrame:
    """By how many per cent each solver's final objective exceeds the exact optimum.

    The sigmoid kernel is left out, since its problem is not convex.
    """
    rows = []
    for kernel, C in product(("linear", "poly", "rbf"), C_grid):
        optimum = ExactSVC(C, tol=1e-6, **KERNELS[kernel]).fit(X, y).dual_objective_[0]
        for solver in "gd", "sgd":
            reached = SGDSVC(C, solver=solver, random_state=0, **KERNELS[kernel]).fit(X, y)
            gap = 100 * (reached.objective_ / optimum - 1)
            rows.append({"solver": solver, "kernel": kernel, "C": C, "gap": gap})
    return pd.DataFrame(rows)


def time_to_objective(
    kernel: str, shape: str, sizes: Iterable[int], gap: float = 0.01
) -> pd.DataFrame:
    """CPU seconds on one thread for each solver to come within `gap` of the optimum at C = 1.

    Untimed fits find the earliest stop that is near enough: the number of passes for GD and SGD,
    and the loosest of a few tolerances for the two quadratic programmes.
    """
    check_choice("kernel", kernel, ("linear", "poly", "rbf"))
    rows, options = [], KERNELS[kernel]
    with (
        threadpool_limits(1),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        for n in sizes:
            X, y = simulate(shape, n)
            X = StandardScaler().fit_transform(X)
            goal = (1 + gap) * ExactSVC(**options).fit(X, y).dual_objective_[0]
            models = {
                "QP (SVC)": _loosest(SVC(**options), X, y, goal),
                "QP (ExactSVC)": _loosest(ExactSVC(**options), X, y, goal),
            }
            for solver in "gd", "sgd":
                model = SGDSVC(solver=solver, random_state=0, tol=gap, **options).fit(X, y)
                passes = 1 + np.count_nonzero(
                    np.minimum.accumulate(model.objective_history_) > goal
                )
                models[solver.upper()] = model.set_params(max_iter=int(passes))
            for name, model in models.items():
                rows.append({"n": n, "solver": name, "seconds": _seconds(model, X, y)})
    return pd.DataFrame(rows)


def _loosest(model: Any, X: np.ndarray, y: np.ndarray, goal: float) -> Any:
    for tol in 1.0, 0.3, 0.1, 0.03, 0.001:
        decisions = model.set_params(tol=tol).fit(X, y).decision_function(X)
        squared_norm = model.dual_coef_[0] @ (decisions[model.support_] - model.intercept_[0])
        if squared_norm / 2 + np.maximum(0, 1 - (2 * y - 1) * decisions).sum() <= goal:
            break
    return model


def _seconds(model: Any, X: np.ndarray, y: np.ndarray) -> float:
    """The best of five fits, or of fewer if they are slow."""
    seconds: list[float] = []
    while len(seconds) < 5 and sum(seconds) < 0.2:
        fresh, start = clone(model), time.process_time()
        fresh.fit(X, y)
        seconds.append(time.process_time() - start)
    return min(seconds)
