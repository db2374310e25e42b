"""Seeded two-class problems, and the experiments that compare solvers on them."""

from widesvm.paper.simulations.accuracy import repeated_draws, summarise_draws
from widesvm.paper.simulations.descent import (
    linear_objective,
    optimality_gaps,
    plain_descent,
    time_to_objective,
)
from widesvm.paper.simulations.problems import KERNELS, SHAPES, lift, simulate

__all__ = [
    "KERNELS",
    "SHAPES",
    "lift",
    "linear_objective",
    "optimality_gaps",
    "plain_descent",
    "repeated_draws",
    "simulate",
    "summarise_draws",
    "time_to_objective",
]
