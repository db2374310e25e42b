"""The objective ½‖w‖² + Σ Cᵢ loss(yᵢ(w·φᵢ + b)), and the duality gap that stops both solvers.

Multipliers are kept as βᵢ = yᵢαᵢ, and v stands for Σ βᵢφᵢ. At the optimum w = v and Σβ = 0.
"""

from typing import NamedTuple, Protocol

import numpy as np
from numba import njit

VECTORISE = {"reassoc", "contract", "nsz", "arcp"}
_NEAR = 0.1  # a sample at a bound is passed over if it is further from the margin


class Space(Protocol):
    """The samples φᵢ, centred, in the space where w lives. A vector is a flat array."""

    size: int  # of a vector
    spread: float  # a typical ‖φᵢ‖²
    definite: bool  # whether w·w is a squared norm

    def values(self, w: np.ndarray) -> np.ndarray:
        """w·φᵢ for every sample."""

    def combine(self, beta: np.ndarray) -> np.ndarray:
        """Σ βᵢφᵢ."""

    def inner(self, u: np.ndarray, w: np.ndarray) -> float: ...

    def magnitude(self, w: np.ndarray) -> float:
        """w·w, or, if the space is not definite, a stand-in that cannot cancel to zero."""

    def rates(self, damping: float) -> np.ndarray | float:
        """Step sizes for w: 1 without damping, and about 1/(damping ‖φ‖²) with much of it."""

    def sweep(
        self,
        problem: "Problem",
        orders: np.ndarray,
        beta: np.ndarray,
        w: np.ndarray,
        b: float,
        rates: np.ndarray | float,
        intercept_rate: float,
    ) -> float:
        """Take a `sample_step` on each sample in turn, changing β and w in place. Returns b.

        Each row of `orders` lists the same samples.
        """

    def rounding(self, w: np.ndarray) -> float:
        """About how far rounding can move a decision value."""

    def uncentre(self, w: np.ndarray, b: float) -> tuple[np.ndarray, float]:
        """Coefficients and intercept for the samples as they were given."""


class Problem(NamedTuple):
    y: np.ndarray  # ±1
    C: np.ndarray  # positive, for each sample
    squared: bool

    def of(self, rows: np.ndarray) -> "Problem":
        return Problem(self.y[rows], self.C[rows], self.squared)


class Iterate(NamedTuple):
    """The model after an epoch."""

    w: np.ndarray
    b: float
    margins: np.ndarray
    beta: np.ndarray
    objective: float
    gap: float
    converged: bool


class Gauge:
    """Measures iterates of one problem against the lower bound that their multipliers give."""

    def __init__(self, space: Space, problem: Problem, tol: float) -> None:
        self.space, self.problem, self.tol = space, problem, tol
        total = problem.C.sum()
        positive = problem.C @ (problem.y > 0)
        negative = total - positive
        self.without_features = (
            4 * positive * (negative / total) if problem.squared else 2 * min(positive, negative)
        )

    def __call__(
        self, w: np.ndarray, b: float, values: np.ndarray, beta: np.ndarray, v: np.ndarray
    ) -> Iterate:
        """The gap is a proof only if Σβ = 0."""
        space = self.space
        objective, stretch, margins, bound = _measure(
            *self.problem, values, b, beta, space.inner(w, w), space.definite
        )
        bound -= space.inner(v, v) / 2
        gap = objective - bound
        if not space.definite:
            gradient = w - v
            gap = abs(gap + (space.magnitude(gradient) - space.inner(gradient, gradient)) / 2)
        # With a small C or a rare class, w = 0 is itself within tol of the optimum. So the gap must
        # also be small beside what the features gain, unless they gain next to nothing.
        scale = min(bound, max(abs(self.without_features - objective), bound / 100))
        converged = gap <= self.tol * scale
        return Iterate(stretch * w, stretch * b, margins, beta, objective, gap, converged)


@njit(cache=True, fastmath=VECTORISE)
def total_loss(margins: np.ndarray, C: np.ndarray, squared: bool, stretch: float = 1.0) -> float:
    total = 0.0
    for i in range(len(margins)):
        slack = max(1.0 - stretch * margins[i], 0.0)
        total += C[i] * slack * (slack if squared else 1.0)
    return total


@njit(cache=True, nogil=True, fastmath=VECTORISE)
def _measure(
    y: np.ndarray,
    C: np.ndarray,
    squared: bool,
    values: np.ndarray,
    b: float,
    beta: np.ndarray,
    squared_norm: float,
    may_stretch: bool,
) -> tuple[float, float, np.ndarray, float]:
    """Objective, factor and margins of the stretched model; and the dual objective plus ½‖v‖².

    With a large C, margins a hair under 1 cost a lot, and a slightly longer (w, b) cures that.
    """
    margins = y * (values + b)
    objective, stretch = squared_norm / 2 + total_loss(margins, C, squared), 1.0
    extra = 2.0**-13
    while may_stretch and extra < 1:
        trial = (1 + extra) ** 2 * squared_norm / 2 + total_loss(margins, C, squared, 1 + extra)
        if not trial < objective:
            break
        objective, stretch = trial, 1 + extra
        extra *= 2
    margins *= stretch
    reward = 0.0
    for i in range(len(y)):
        reward += y[i] * beta[i] - (beta[i] * (beta[i] / (4 * C[i])) if squared else 0.0)
    return objective, stretch, margins, reward


@njit(cache=True, forceinline=True, error_model="numpy")
def sample_step(problem: Problem, i: int, beta: np.ndarray, value: float, reach: float) -> float:
    """Move βᵢ to minus the slope of sample i's loss where the step lands. Returns the change.

    `value` is the sample's decision value, which a unit change of βᵢ raises by `reach`.
    """
    y, C, old = problem.y[i], problem.C[i], beta[i]
    alpha, slack, reach = y * old, 1.0 - y * value, max(reach, 1e-100)
    if problem.squared:
        alpha = max((slack + reach * alpha) / (reach + 0.5 / C), 0.0)
    else:
        alpha = min(max(alpha + slack / reach, 0.0), C)
    beta[i] = y * alpha
    return beta[i] - old


@njit(cache=True, nogil=True)
def unsettled(
    problem: Problem, beta: np.ndarray, values: np.ndarray, b: float
) -> tuple[np.ndarray, float]:
    """The samples whose multipliers may move next, and a typical multiplier."""
    y, C, squared = problem
    rows, count, total, squares = np.empty(len(y), np.intp), 0, 1e-300, 0.0
    for i in range(len(y)):
        alpha, slack = y[i] * beta[i], 1.0 - y[i] * (values[i] + b)
        at_zero = (alpha == 0.0) & (slack < -_NEAR)
        at_limit = (alpha == C[i]) & (slack > _NEAR) & (not squared)
        rows[count] = i
        count += not (at_zero | at_limit)
        total += alpha
        squares += alpha * alpha
    return rows[:count], squares / total
