"""Points in the plane to classify, and the four kernels of the ESGD-SVM paper."""

from typing import Any

import numpy as np
from sklearn.datasets import make_blobs, make_circles, make_moons

from widesvm.estimators.base import check_choice, check_count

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
