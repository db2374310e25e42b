"""Σⱼ cⱼ K(aᵢ, bⱼ) for every i, a tile at a time, so that K is never held."""

import numpy as np

from widesvm.kernels import Kernel

_TILE = 512


def kernel_sums(kernel: Kernel, A: np.ndarray, B: np.ndarray, c: np.ndarray) -> np.ndarray:
    """c has a row, or a number, for each row of B."""
    sums = np.zeros((len(A), *c.shape[1:]))
    for i in range(0, len(A), _TILE):
        for j in range(0, len(B), _TILE):
            sums[i : i + _TILE] += kernel(A[i : i + _TILE], B[j : j + _TILE]) @ c[j : j + _TILE]
    return sums
