"""How much an assessment does by default. It depends on the table's size, never on the clock."""

from typing import Any, NamedTuple

import numpy as np

from widesvm.estimators.base import check_count
from widesvm.estimators.mdsh import MDSHSVC
from widesvm.estimators.panel.estimator import default_cap
from widesvm.evaluation.balanced_accuracy import effective_size
from widesvm.search.driver import share

FOLDS = 5
MOST_REPEATS = 5
FEWEST_SHUFFLES = 19  # p can then just reach 0.05
SHORT_SEARCH = 5  # iterations
LIBRARY_MEMORY = 3e8  # bytes in each process, whatever the data
_LARGE_FOLDS = 200  # with fewer samples than this, one fold is too small to test by itself
_REPEAT_BUDGET = 10.0  # nominal seconds
_SHUFFLE_BUDGETS = {99: 20.0, 39: 40.0, FEWEST_SHUFFLES: 120.0}


class Effort(NamedTuple):
    """`shuffles` is 0 where refitting costs too much, and only held-out labels are shuffled.

    `iterations` is the length of the shortened search that the test uses, or None.
    """

    repeats: int
    shuffles: int
    iterations: int | None = None


def plan(
    estimator: Any,
    features: int,
    codes: np.ndarray,
    groups: Any = None,
    repeats: int | None = None,
    shuffles: int | None = None,
) -> Effort:
    """As many repeats and shuffles as fixed budgets allow. Those that are given are kept."""
    shape, classes = (len(codes), features), int(codes.max()) + 1
    one_round = FOLDS * fit_cost(estimator, shape, classes)
    if repeats is None:
        repeats = int(np.clip(_REPEAT_BUDGET // one_round, 1, MOST_REPEATS))
    check_count("repeats", repeats)
    if shuffles is not None:
        check_count("shuffles", shuffles, low=0)
        if 0 < shuffles < FEWEST_SHUFFLES:
            raise ValueError(f"Fewer than {FEWEST_SHUFFLES} shuffles cannot give p ≤ 0.05.")
        return Effort(int(repeats), int(shuffles))
    iterations = None
    if isinstance(estimator, MDSHSVC) and estimator.iterations > SHORT_SEARCH:
        iterations = SHORT_SEARCH
        one_round = FOLDS * fit_cost(estimator, shape, classes, iterations)
    least = 0 if effective_size(codes, groups) >= _LARGE_FOLDS else FEWEST_SHUFFLES
    shuffles = next((m for m, budget in _SHUFFLE_BUDGETS.items() if m * one_round <= budget), least)
    return Effort(int(repeats), shuffles, iterations if shuffles else None)


def fit_cost(
    estimator: Any, shape: tuple[int, int], classes: int, iterations: int | None = None
) -> float:
    """Of one fit on a training part, in nominal seconds: a formula fitted once to measurements."""
    n, features = shape[0] * (1 - 1 / FOLDS), shape[1]
    if isinstance(estimator, MDSHSVC):
        agents = estimator.population
        evaluations = agents + (iterations or estimator.iterations) * (agents + share(agents, 0.1))
        solving = 2e-8 * (classes - 1) * n**2 * (1 + 40 / features)  # few features overlap more
        each = 2e-5 + 1e-8 * features + 1e-12 * features * n**2 + solving
        if estimator.max_features:  # the search is then within a small pool
            each = 2.5e-5 + (classes - 1) * (5e-7 * n + 2.5e-9 * n**2)
        return 0.01 + 3e-8 * n * features + evaluations * each
    cap = getattr(estimator, "max_features", None) or default_cap(classes)
    ranking = (
        3e-9 * n * (cap * min(features, 25 * cap) - 20 * min(features, 500))
    )  # beyond 20 genes
    pairs = (classes**2 - 4) * (2e-4 + 1.4e-6 * n) + 1e-9 * (classes - 2) * min(
        features, 50 * n, 5000
    ) ** 2
    two_classes = 0.03 + 4e-8 * n * features + 1e-11 * n * min(features, 5000) ** 2 + 1.5e-7 * n**2
    return two_classes + max(ranking, 0) + pairs


def fit_memory(estimator: Any, shape: tuple[int, int], classes: int = 2) -> float:
    """Bytes for one process: copies of the training part, kernel matrices, and the libraries."""
    samples, features = shape
    positions = 40 * getattr(estimator, "population", 0) * features
    return (
        32 * samples * features
        + 16 * samples**2
        + 80 * samples * classes**2
        + positions
        + LIBRARY_MEMORY
    )
