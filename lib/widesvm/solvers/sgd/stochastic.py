"""Stochastic gradient descent with implicit steps and a memory of each sample's gradient.

The gradient of the objective is w − Σ βᵢφᵢ, where −βᵢ is the slope of sample i's loss. An epoch
starts with a step along that gradient as last seen. Then each sample in turn renews its βᵢ and
moves w by the difference, so that the noise dies out at the optimum. Without damping this is
stochastic dual coordinate ascent (Shalev-Shwartz & Zhang 2013); damping adds a proximal term.
"""

from collections.abc import Iterator

import numpy as np
from numba import njit

from widesvm.solvers.sgd.objective import Gauge, Iterate, Problem, Space, unsettled

_MAX_SWEEPS = 10
_PATIENCE = 400
_FALL = 1e-6
_ADJUST = 1.25  # the factor by which damping changes in an epoch


def descend(
    space: Space, problem: Problem, tol: float, rng: np.random.Generator
) -> Iterator[Iterate]:
    """The model after each epoch, without end. An epoch takes at most n steps."""
    n, typical_C, spread = len(problem.y), problem.C.mean(), max(space.spread, 1e-100)
    gauge = Gauge(space, problem, tol)
    w, v, b, beta = np.zeros(space.size), np.zeros(space.size), 0.0, np.zeros(n)
    # Damping pays when there are many more samples than dimensions.
    damping = min(3 * typical_C, n / space.size / spread)
    rows = np.arange(n)
    caution, best_gap, stalled, peak = 1, np.inf, 0, 0.0
    while True:
        rates = space.rates(damping)
        # The second term lets b cover a distance of 1 however small the multipliers are.
        intercept_rate = max(0.05 * spread / (1 + damping * spread), 0.3 / (typical_C * n**0.5))
        w += rates / caution * (v - w)
        b += intercept_rate / caution * beta.sum()
        if not space.definite:
            intercept_rate *= caution  # to outweigh negative curvature
        if len(rows):
            before = w.copy()
            orders = _shuffled(rows, rng.random((min(n // len(rows), _MAX_SWEEPS), len(rows))))
            b = space.sweep(problem, orders, beta, w, b, rates, intercept_rate)
            v += (w - before) / rates

        values = space.values(w)
        iterate = gauge(w, b, values, beta, v)
        largest = np.abs(beta).max()
        peak = max(peak, largest)
        if iterate.converged and largest < _FALL * peak:
            # v keeps the rounding of far larger multipliers, so it proves nothing: sum it afresh.
            v, peak = space.combine(beta), largest
            w = v.copy()
            values = space.values(w)
            iterate = gauge(w, b, values, beta, v)
        if iterate.converged:
            correction = _balancing(beta, iterate.margins)
            iterate = gauge(w, b, values, beta + correction, v + space.combine(correction))
        yield iterate

        # The opening step can outrun the sweeps and set up a cycle. Shorten it if progress stops.
        stalled = 0 if iterate.gap < best_gap else stalled + 1
        best_gap = min(best_gap, iterate.gap)
        if stalled == _PATIENCE * caution:
            caution, best_gap = 2 * caution, np.inf

        # Damping trades one part of the gap, noise in the margins, for the other, w lagging v.
        rows, typical_alpha = unsettled(problem, beta, values, b)
        lag = space.magnitude(w - v) / 2
        noise = iterate.gap - lag + b * beta.sum()
        if noise < lag / 2:
            damping /= _ADJUST
        elif noise > 20 * lag:
            damping = min(damping * _ADJUST, 3 * typical_alpha)


def _balancing(beta: np.ndarray, margins: np.ndarray) -> np.ndarray:
    """The change that makes Σβ zero, taken from the largest margins, where it costs least."""
    excess = beta.sum()
    donors = np.flatnonzero(beta * np.sign(excess) > 0)
    # Stepping leaves margins equal but for rounding, which must not decide their order.
    donors = donors[np.argsort(-margins[donors].round(9), kind="stable")]
    sizes = np.abs(beta[donors])
    correction = np.zeros_like(beta)
    correction[donors] = -np.sign(excess) * np.clip(abs(excess) - sizes.cumsum() + sizes, 0, sizes)
    return correction


@njit(cache=True, nogil=True)
def _shuffled(rows: np.ndarray, uniform: np.ndarray) -> np.ndarray:
    """A permutation of `rows` for each row of random numbers."""
    orders = np.empty(uniform.shape, np.intp)
    for k, order in enumerate(orders):
        for i, row in enumerate(rows):
            j = int(uniform[k, i] * (i + 1))
            order[i] = order[j]
            order[j] = row
    return orders
