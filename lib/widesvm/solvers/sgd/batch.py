"""Batch gradient descent with Nesterov's momentum, on a loss that is smoothed less and less."""

from collections.abc import Iterator

import numpy as np
from numba import njit

from widesvm.solvers.sgd.objective import VECTORISE, Gauge, Iterate, Problem, Space


def descend(space: Space, problem: Problem, tol: float) -> Iterator[Iterate]:
    """The model after each step, without end.

    The hinge's corner is rounded over a margin of `width`; the squared hinge, which has no corner,
    is divided by a `width` that ends at 1. Iterates are measured on the true objective.
    """
    n, typical_C = len(problem.y), problem.C.mean()
    gauge = Gauge(space, problem, tol)
    rates = space.rates(0.1 * typical_C * n / space.size)
    width, least_width = max(1.0, typical_C * space.spread), 1.0 if problem.squared else 1e-9
    w, values = np.zeros(space.size), np.zeros(n)
    last, last_values = w, values
    step, longest_step, run = 1.0, 1 / np.max(rates), 0
    b, beta, loss = _smoothed(problem, width, values, 0.0)
    v = space.combine(beta)
    while True:
        gradient = w - v
        direction = rates * gradient
        shift = space.values(direction)
        # Halve the step until it gains half of what the slope promises. Only the sizes of the
        # inner products count, as an indefinite kernel can make them negative.
        slope, length = (
            abs(space.inner(gradient, direction)),
            abs(space.inner(direction, direction)),
        )
        step, loss_slope = min(1.3 * step, longest_step), beta @ shift
        for _ in range(60):
            landed_values = values - step * shift
            landed_b, _, landed_loss = _smoothed(problem, width, landed_values, b)
            bend = landed_loss - loss - step * loss_slope
            if bend <= step / 2 * (slope - step * length) + 1e-12 * loss:
                break
            step /= 2

        landed = w - step * direction
        travel = landed - last
        run = 0 if space.inner(gradient, travel) > 0 else run + 1  # uphill: drop the momentum
        momentum = run / (run + 3)
        w = landed + momentum * travel
        values = landed_values + momentum * (landed_values - last_values)
        last, last_values = landed, landed_values
        b, beta, loss = _smoothed(problem, width, values, landed_b)
        v = space.combine(beta)
        iterate = gauge(w, b, values, beta, v)
        yield iterate

        # The gap is half the squared gradient plus the cost of smoothing. Cut the larger part.
        if space.magnitude(w - v) < iterate.gap and width > least_width:
            width = max(width / 2, least_width)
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
        move = min(max(excess / (curvature * steepness + 1e-300), -leap), leap)
        if not (abs(excess) > 1e-10 * total and abs(move) > 1e-15 * (1 + abs(b))):
            break
        low, high = (b, high) if excess > 0 else (low, b)
        b += move
        leap *= 2
        if not low < b < high:
            b = (low + high) / 2
    return b, beta, loss
