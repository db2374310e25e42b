"""Σⱼ cⱼ K(aᵢ, bⱼ) for every i, a tile at a time, so that K is never held."""

import numpy as np

from widesvm.kernels import Kernel


def kernel_sums(kernel: Kernel, A: np.ndarray, B: np.ndarray, c: np.ndarray) -> np.ndarray:
    sums = np.zeros((len(A), *c.shape[1:]))
    for i in range(0, len(A), 512):
        for j in range(0, len(B), 512):
            sums[i : i + 512] += kernel(A[i : i + 512], B[j : j + 512]) @ c[j : j + 512]
    return sums
