"""SGDSVC beside SGDClassifier, SVC and Nystroem + SGDClassifier, on one thread.

`speedup` is the peer's fit time over ours, and `predict_speedup` likewise. `ours_mb` is the peak
that our fit allocates. Nystroem, `max_iter` and `n_landmarks` get their quickest setting that
reaches the `target`: the peer's final objective, or SVC's test accuracy less half a point (less
still if Nystroem cannot reach that).
"""

import tracemalloc
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from harness import best_time, one_thread, save
from sklearn.datasets import make_classification, make_friedman1
from sklearn.exceptions import ConvergenceWarning
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import SGDClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from widesvm import SGDSVC, datasets

TEST_SAMPLES = 10_000
RANKS = (25, 50, 100, 200, 400, 800, 1600)


@dataclass(eq=False)
class Split:
    name: str
    X: np.ndarray
    y: np.ndarray
    test_X: np.ndarray
    test_y: np.ndarray


class Run(NamedTuple):
    setting: str
    model: Any
    fit: float
    predict: float
    accuracy: float


def split(name: str, X: np.ndarray, y: np.ndarray) -> Split:
    X, n = scale(X), len(y) - TEST_SAMPLES
    return Split(f"{name} {n} x {X.shape[1]}", X[:n], y[:n], X[n:], y[n:])


def friedman(n: int) -> Split:
    """A curved boundary in five of twenty features."""
    X, response = make_friedman1(n + TEST_SAMPLES, 20, noise=1.0, random_state=2024)
    return split("friedman", X, response > np.median(response))


def twonorm(n: int) -> Split:
    """Two Gaussians. The best boundary is flat, which suits a low-rank kernel."""
    rng = np.random.default_rng(2024)
    y = rng.random(n + TEST_SAMPLES) < 0.5
    return split(
        "twonorm", rng.normal(size=(len(y), 20)) + np.outer(2 * y - 1, [20**-0.5 * 2] * 20), y
    )


def run(setting: str, model: Any, data: Split, repeats: int = 1) -> Run:
    fit = best_time(lambda: model.fit(data.X, data.y), repeats)
    return scored(setting, model, fit, data, repeats)


def scored(setting: str, model: Any, fit: float, data: Split, repeats: int = 1) -> Run:
    predictions = []
    predict = best_time(lambda: predictions.append(model.predict(data.test_X)), repeats)
    if predict < 0.02:  # too short to time once
        predict = best_time(lambda: model.predict(data.test_X), 20)
    return Run(setting, model, fit, predict, (predictions[0] == data.test_y).mean())


@cache
def peak_bytes(model: SGDSVC, data: Split) -> int:
    tracemalloc.start()
    model.fit(data.X, data.y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def row(data: Split, ours: Run, peer: Run, **extra: float) -> dict:
    return {
        "data": data.name,
        "ours": ours.setting,
        "peer": peer.setting,
        "ours_s": ours.fit,
        "peer_s": peer.fit,
        "speedup": peer.fit / ours.fit,
        "ours_predict_s": ours.predict,
        "peer_predict_s": peer.predict,
        "predict_speedup": peer.predict / ours.predict,
        "ours_accuracy": ours.accuracy,
        "peer_accuracy": peer.accuracy,
        "ours_mb": peak_bytes(ours.model, data) / 1e6,
        **extra,
    }


def heart_rows() -> Iterator[dict]:
    X, y = datasets.load("heart")
    X, y = scale(X), y.to_numpy()
    data = Split("heart 462 x 9, scored on itself", X, y, X, y)
    for kernel in ("linear", "poly", "rbf", "sigmoid"):
        peer = run("SVC", SVC(kernel=kernel), data, 20)
        yield row(data, run(kernel, SGDSVC(kernel=kernel, random_state=0), data, 20), peer)


def linear_rows() -> Iterator[dict]:
    n = 200_000
    X, y = make_classification(n + TEST_SAMPLES, 100, n_informative=50, random_state=2024)
    data = split("clusters", X, y)
    peer = run("SGDClassifier", SGDClassifier(random_state=0), data, 2)
    C = 1 / (peer.model.alpha * n)  # the same objective, times a constant

    def objective(model: Any) -> float:
        slack = np.maximum(1 - (2 * data.y - 1) * model.decision_function(data.X), 0)
        return (model.coef_**2).sum() / 2 + C * slack.sum()

    target = objective(peer.model)
    ours = run("linear", SGDSVC(C, "linear", random_state=0), data, 3)
    yield row(data, ours, peer, ours_objective=objective(ours.model), target=target)
    for epochs in count(1):
        model = SGDSVC(C, "linear", random_state=0, tol=0, max_iter=epochs)
        ours = run(f"max_iter={epochs}", model, data, 3)
        if objective(model) <= target:
            break
    yield row(data, ours, peer, ours_objective=objective(model), target=target)


def nystroem_runs(data: Split, rank: int) -> Iterator[Run]:
    """With and without averaging, at C = 1. The features are made once and charged to both."""
    mapping = Nystroem(gamma=1 / data.X.shape[1], n_components=rank, random_state=0)
    made = []
    mapping_time = best_time(lambda: made.append(mapping.fit_transform(data.X)), 1)
    for average in (False, True):
        linear = SGDClassifier(alpha=1 / len(data.y), average=average, random_state=0)
        fit = best_time(lambda linear=linear: linear.fit(made[0], data.y), 1)
        setting = f"Nystroem({rank}) + SGDClassifier(average={average})"
        yield scored(setting, make_pipeline(mapping, linear), mapping_time + fit, data)


def rbf_rows(data: Split) -> Iterator[dict]:
    exact = run("rbf", SGDSVC(random_state=0), data)
    svc = run("SVC", SVC(), data)
    target = svc.accuracy - 0.005
    yield row(data, exact, svc, target=target)

    peers: list[Run] = []
    for rank in RANKS:
        peers += nystroem_runs(data, rank)
        if (best := max(peer.accuracy for peer in peers)) >= target:
            break
    target = min(target, best)
    peer = min((peer for peer in peers if peer.accuracy >= target), key=lambda peer: peer.fit)
    yield row(data, exact, peer, target=target)

    if peer.fit < 3 * exact.fit:  # a low rank is enough for this data, so try ours too
        for rank in RANKS:
            ours = run(f"n_landmarks={rank}", SGDSVC(n_landmarks=rank, random_state=0), data)
            if ours.accuracy >= target:
                yield row(data, ours, peer, target=target)
                break


def main() -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    small = twonorm(4100)
    for settings in ({}, {"kernel": "linear"}, {"n_landmarks": 25}):
        run("warm-up", SGDSVC(**settings), small)
    list(nystroem_runs(small, 25))
    rows = [*heart_rows(), *linear_rows()]
    for data in (twonorm(30_000), friedman(30_000), friedman(100_000)):
        rows += rbf_rows(data)
    save("sgd", rows)


if __name__ == "__main__":
    with one_thread():
        main()
