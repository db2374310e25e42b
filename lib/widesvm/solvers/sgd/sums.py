"""Σⱼ cⱼ K(aᵢ, bⱼ) for every i, a tile at a time, so that K is never held."""

import numpy as np
from sklearn.utils import gen_batches

from widesvm.kernels import Kernel
from widesvm.solvers.sgd.single import SingleRBF

_TILE = 512
_MANY_TERMS = 2000


def kernel_sums(kernel: Kernel, A: np.ndarray, B: np.ndarray, c: np.ndarray) -> np.ndarray:
    """c has a row, or a number, for each row of B."""
    sums = np.zeros((len(A), *c.shape[1:]))
    for i in range(0, len(A), _TILE):
        for j in range(0, len(B), _TILE):
            sums[i : i + _TILE] += kernel(A[i : i + _TILE], B[j : j + _TILE]) @ c[j : j + _TILE]
    return sums


def model_sums(kernel: Kernel, X: np.ndarray, basis: np.ndarray, coef: np.ndarray) -> np.ndarray:
    """Shape (samples, pairs). A large two-class RBF model is summed in single precision, if safe.

    The choice rests on the model alone, so a row's value does not depend on the rows beside it.
    """
    if kernel.name == "rbf" and len(coef) == 1 and len(basis) > _MANY_TERMS:
        single = SingleRBF(basis, kernel.gamma)
        if single.relative_error * np.linalg.norm(coef) < 1e-3:
            batches, terms = gen_batches(len(X), 2**15), np.arange(len(basis))
            return np.concatenate([single.summer(X[at])(terms, coef[0]) for at in batches])[:, None]
    return kernel_sums(kernel, X, basis, coef.T)
