"""Batch gradient descent with Nesterov's momentum, on a loss that is smoothed less and less."""

from collections.abc import Iterator

import numpy as np
from numba import njit

from widesvm.solvers.sgd.objective import VECTORISE, Gauge, Iterate, Problem, Space

P = dict(grow=1.1, shrink=0.5, ratio=1.0, pre=1.0)


def descend(space: Space, problem: Problem, tol: float) -> Iterator[Iterate]:
    y, C, squared = problem
    n = len(y)
    gauge = Gauge(space, problem, tol)
    width = max(1.0, C.mean() * space.spread)
    w, values, b = np.zeros(space.size), np.zeros(n), 0.0
    last, last_values = w, values
    step, run = 1.0, 0
    rates = space.rates(P["pre"] * C.mean() * n / space.size)
    b, beta, loss = _smoothed(problem, width, values, b)
    v = space.combine(beta)
    while True:
        gradient = w - v
        direction = rates * gradient
        shift = space.values(direction)
        slope, length = space.inner(gradient, direction), space.inner(direction, direction)
        linear = beta @ shift
        step = min(step * P["grow"], 1 / np.max(rates))
        for _ in range(60):
            landed_values = values - step * shift
            trial_b, _, trial = _smoothed(problem, width, landed_values, b)
            bend = trial - loss - step * linear
            if bend <= step / 2 * (abs(slope) - step * abs(length)) + 1e-14 * loss:
                break
            step /= 2
        landed = w - step * direction
        travel = landed - last
        run = 0 if space.inner(gradient, travel) > 0 else run + 1
        momentum = run / (run + 3)
        w = landed + momentum * travel
        values = landed_values + momentum * (landed_values - last_values)
        last, last_values = landed, landed_values
        b, beta, loss = _smoothed(problem, width, values, trial_b)
        v = space.combine(beta)
        iterate = gauge(w, b, values, beta, v)
        yield iterate
        if space.magnitude(w - v) / 2 * (1 + P["ratio"]) < iterate.gap:
            width = max(width * P["shrink"], 1.0 if squared else 1e-9)
            b, beta, loss = _smoothed(problem, width, values, b)
            v = space.combine(beta)


@njit(cache=True, nogil=True, fastmath=VECTORISE, error_model="numpy")
def _smoothed(
    problem: Problem, width: float, values: np.ndarray, b: float
) -> tuple[float, np.ndarray, float]:
    """The best intercept, by guarded Newton steps from b; there, minus the slopes, and the loss."""
    y, C, squared = problem
    steepness, cap = (2 / width, 1e300) if squared else (1 / width, 1.0)
    beta = np.empty(len(y))
    low, high, leap = -1e300, 1e300, width
    for _ in range(200):
        excess, total, curvature, loss = 0.0, 0.0, 0.0, 0.0
        for i in range(len(y)):
            slack = 1.0 - y[i] * (values[i] + b)
            share = min(max(slack * steepness, 0.0), cap)
            alpha = C[i] * share
            beta[i] = y[i] * alpha
            excess += y[i] * alpha
            total += alpha
            curvature += C[i] * ((share > 0.0) & (share < cap))
            loss += alpha * (slack - share / (2 * steepness))
        if not abs(excess) > 1e-10 * total:
            break
        low, high = (b, high) if excess > 0 else (low, b)
        b += min(max(excess / (curvature * steepness + 1e-300), -leap), leap)
        leap *= 2
        if not low < b < high:
            b = (low + high) / 2
    return b, beta, loss
