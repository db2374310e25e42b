"""The decision values of a fitted kernel expansion, before the intercept."""

import numpy as np
from sklearn.utils import gen_batches

from widesvm.solvers.kernels import Kernel
from widesvm.solvers.sgd.float32_rbf import SingleRBF

_MANY_TERMS = 2000


def model_sums(kernel: Kernel, X: np.ndarray, basis: np.ndarray, coef: np.ndarray) -> np.ndarray:
    """Shape (samples, pairs). A large two-class RBF model is summed in single precision, if safe.

    The choice rests on the model alone, so a row's value does not depend on the rows beside it.
    """
    if kernel.name == "rbf" and len(coef) == 1 and len(basis) > _MANY_TERMS:
        single = SingleRBF(basis, kernel.gamma)
        if single.relative_error * np.linalg.norm(coef) < 1e-3:
            batches, terms = gen_batches(len(X), 2**15), np.arange(len(basis))
            return np.concatenate([single.summer(X[at])(terms, coef[0]) for at in batches])[:, None]
    return kernel.sums(X, basis, coef.T)
