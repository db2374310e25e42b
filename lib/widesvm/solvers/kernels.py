"""The four kernels, named and defined as in `sklearn.svm.SVC`."""

from dataclasses import dataclass
from math import factorial

import numpy as np
from numba import njit
from scipy.spatial.distance import cdist

KERNELS = ("linear", "poly", "rbf", "sigmoid")

_TAYLOR = tuple(1 / factorial(power) for power in range(12, -1, -1))
_ROUNDER = 1.5 * 2.0**52  # adding this leaves the nearest integer in a double's low bits
_NEGLIGIBLE = 200.0
_FAR = 1e8  # of γ‖x − origin‖²; beyond it, the rounding in dot products shows in the kernel
_TILE = 512


@njit(cache=True, fastmath={"contract"}, forceinline=True)
def decay(x: float) -> float:
    """exp(−x) to 13 digits, for x ≥ 0, in a form that loops can vectorise.

    Beyond x = 200 it is exactly 0, which keeps slow denormal numbers out of the solvers.
    """
    exponent = -min(max(x, 0.0), _NEGLIGIBLE)
    rounded = exponent * 1.4426950408889634 + _ROUNDER
    remainder = exponent - (rounded - _ROUNDER) * 0.6931471805599453
    series = 0.0
    for coefficient in _TAYLOR:
        series = series * remainder + coefficient
    power_of_two = np.int64((np.float64(rounded).view(np.int64) + 1023) << 52).view(np.float64)
    return series * power_of_two if x < _NEGLIGIBLE else 0.0


@njit(cache=True, fastmath={"contract"}, forceinline=True)
def _rbf_value(product: float, norms: float, gamma: float) -> float:
    distance = norms - 2.0 * product
    # What is left of equal points is rounding, which a huge γ would magnify.
    return decay(gamma * distance if distance > 1e-13 * norms else 0.0)


@njit(cache=True, nogil=True, fastmath={"contract"})
def _products_to_rbf(
    products: np.ndarray, row_norms: np.ndarray, column_norms: np.ndarray, gamma: float
) -> None:
    """Two rows at a time, so that the CPU has one series to work on while the other waits."""
    for i in range(0, len(products), 2):
        k = min(i + 1, len(products) - 1)
        first, second, first_norm, second_norm = (
            products[i],
            products[k],
            row_norms[i],
            row_norms[k],
        )
        for j in range(len(first)):
            norm = column_norms[j]
            first[j], second[j] = (
                _rbf_value(first[j], first_norm + norm, gamma),
                _rbf_value(second[j], second_norm + norm, gamma),
            )


@njit(cache=True, nogil=True, fastmath={"contract"}, error_model="numpy")
def _products_to_sigmoid(products: np.ndarray, gamma: float, coef0: float) -> None:
    for i in range(len(products)):
        row = products[i]
        for j in range(len(row)):
            x = gamma * row[j] + coef0
            small = decay(2.0 * abs(x))
            row[j] = np.copysign((1.0 - small) / (1.0 + small), x)


@njit(cache=True, nogil=True)
def _products_to_poly(products: np.ndarray, gamma: float, coef0: float, degree: int) -> None:
    """Many times faster than `np.power`, which calls pow for each entry."""
    base = np.empty(products.shape[1])
    for i in range(len(products)):
        row = products[i]
        for j in range(len(row)):
            base[j], row[j] = gamma * row[j] + coef0, 1.0
        for _ in range(degree):
            for j in range(len(row)):
                row[j] *= base[j]


def _products(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    # NumPy computes half of A·Aᵀ and mirrors it, which is the slower way if A is narrow.
    return A @ (B.copy() if A is B and len(A) > 8 * A.shape[1] else B).T


def require_bounded(largest: float) -> None:
    """Refuse kernel values too large for the solvers, and NaN."""
    if not largest < 1e100:
        raise ValueError("The kernel overflows. Standardise X, or lower gamma or degree.")


@dataclass(frozen=True)
class Kernel:
    """linear x·z, poly (γ x·z + coef0)^degree, rbf exp(−γ‖x − z‖²), sigmoid tanh(γ x·z + coef0)."""

    name: str
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 0.0

    @property
    def definite(self) -> bool:
        """Whether its matrices are positive semi-definite for any samples."""
        return self.name != "sigmoid" and (self.name != "poly" or self.coef0 >= 0)

    def __call__(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        """The matrix of kernel values between the rows of A and the rows of B."""
        if self.name == "rbf":
            return self._rbf(A, B)
        values = _products(A, B)
        if self.name == "sigmoid":
            _products_to_sigmoid(values, self.gamma, self.coef0)
        elif self.name == "poly":
            _products_to_poly(values, self.gamma, self.coef0, self.degree)
        return values

    def sums(self, A: np.ndarray, B: np.ndarray, c: np.ndarray) -> np.ndarray:
        """K(A, B) @ c, a tile at a time, so that K is never held."""
        sums = np.zeros((len(A), *c.shape[1:]))
        for i in range(0, len(A), _TILE):
            for j in range(0, len(B), _TILE):
                sums[i : i + _TILE] += self(A[i : i + _TILE], B[j : j + _TILE]) @ c[j : j + _TILE]
        return sums

    def _rbf(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        # Far from the origin, ‖a‖² + ‖b‖² − 2a·b would cancel to noise.
        origin = B[:1] if len(B) else 0.0
        columns = B - origin
        column_norms = np.vecdot(columns, columns)
        if self.gamma * float(column_norms.max(initial=0)) > _FAR:
            # No origin is near every row, as when 999999 codes a gap: take the slow, exact way.
            values = cdist(A, B, "sqeuclidean")
            values *= -0.5  # as products of rows without a norm, these give the same distances
            _products_to_rbf(values, np.zeros(len(A)), np.zeros(len(B)), self.gamma)
            return values
        rows = columns if A is B else A - origin
        values = _products(rows, columns)
        row_norms = column_norms if A is B else np.vecdot(rows, rows)
        _products_to_rbf(values, row_norms, column_norms, self.gamma)
        return values
