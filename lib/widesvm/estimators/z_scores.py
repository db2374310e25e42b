"""Standardise a wide table."""

import numpy as np
from sklearn.preprocessing import StandardScaler
from sklearn.utils import gen_batches

from widesvm.estimators.base import check_squarable

_NEAR_ZERO = 1e-8  # a standard deviation this small beside the gene's mean is only rounding


@np.errstate(invalid="ignore")  # a gene may be missing throughout
def z_scores(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The scores, each gene contiguous and 0 where missing, and a mask of the genes that vary."""
    check_squarable(X)
    Z, varying = np.empty(X.shape, order="F"), np.empty(X.shape[1], bool)
    for block in gen_batches(X.shape[1], max(2**19 // len(X), 16)):  # the scaler makes copies
        scaler = StandardScaler().fit(X[:, block])
        Z[:, block] = (X[:, block] - scaler.mean_) / scaler.scale_
        varying[block] = np.sqrt(scaler.var_) > _NEAR_ZERO * np.abs(scaler.mean_)
    np.copyto(Z, 0.0, where=np.isnan(Z))
    return Z, varying
