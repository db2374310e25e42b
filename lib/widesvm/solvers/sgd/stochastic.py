"""Stochastic gradient descent that remembers each sample's last gradient."""

from collections.abc import Iterator

import numpy as np
from numba import njit

from widesvm.solvers.sgd.objective import Gauge, Iterate, Problem, Space

P = dict(theta=1.0, ib=0.1, sweeps=3, near=0.1, bal=0, start=1.0, up=1.5, ratio=3.0)


def descend(
    space: Space, problem: Problem, tol: float, rng: np.random.Generator
) -> Iterator[Iterate]:
    y, C, _ = problem
    n, typical_C = len(y), C.mean()
    gauge = Gauge(space, problem, tol)
    w, v, b, beta = np.zeros(space.size), np.zeros(space.size), 0.0, np.zeros(n)
    spread = max(space.spread, 1e-100)
    damping = min(P["theta"] * typical_C, P["start"] * n / space.size / spread)
    rows = np.arange(n)
    while True:
        rates = space.rates(damping)
        intercept_rate = max(
            P["ib"] * spread / (1 + damping * spread),
            1 / (typical_C * n**0.5) if typical_C * spread < 1 else 0,
        )
        w += rates * (v - w)
        b += intercept_rate * beta.sum()
        before = w.copy()
        for _ in range(min(n // max(len(rows), 1), P["sweeps"])):
            rng.shuffle(rows)
            b = space.sweep(problem, rows, beta, w, b, rates, intercept_rate)
        v += (w - before) / rates
        values = space.values(w)
        iterate = gauge(w, b, values, beta, v)
        if iterate.converged:
            correction = _balancing(beta, iterate.margins)
            iterate = gauge(w, b, values, beta + correction, v + space.combine(correction))
        yield iterate
        rows, size = _unsettled(problem, beta, values, b, P["near"])
        if P["bal"]:
            st = space.magnitude(w - v) / 2
            rest = iterate.gap - st + b * beta.sum()
            if st * P["bal"] > rest * P["ratio"]:
                damping /= P["up"]
            elif st * P["bal"] * P["ratio"] < rest:
                damping = min(damping * P["up"], P["theta"] * size)
        else:
            damping = min(max(P["theta"] * size, damping / 1.5), damping * 2)


def _balancing(beta: np.ndarray, margins: np.ndarray) -> np.ndarray:
    """The change that makes Σβ zero, taken from the samples nearest the margin: they cost least."""
    excess = beta.sum()
    donors = np.flatnonzero(beta * np.sign(excess) > 0)
    donors = donors[np.argsort(-margins[donors])]
    taken = np.minimum(np.abs(beta[donors]).cumsum(), abs(excess))
    correction = np.zeros_like(beta)
    correction[donors] = -np.sign(excess) * np.diff(taken, prepend=0.0)
    return correction


@njit(cache=True, nogil=True)
def _unsettled(
    problem: Problem, beta: np.ndarray, values: np.ndarray, b: float, near: float
) -> tuple[np.ndarray, float]:
    y, C, squared = problem
    rows, count, total, squares = np.empty(len(y), np.intp), 0, 1e-300, 0.0
    for i in range(len(y)):
        alpha, slack = y[i] * beta[i], 1.0 - y[i] * (values[i] + b)
        at_zero = (alpha == 0.0) & (slack < -near)
        at_limit = (alpha == C[i]) & (slack > near) & (not squared)
        rows[count] = i
        count += not (at_zero | at_limit)
        total += alpha
        squares += alpha * alpha
    return rows[:count], squares / total
