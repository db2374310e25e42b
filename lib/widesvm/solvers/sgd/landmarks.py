"""Nyström's approximation: w is confined to the span of a few samples, the landmarks."""

import numpy as np
from sklearn.utils import gen_batches

from widesvm.solvers.kernels import Kernel, require_bounded


@np.errstate(over="ignore", invalid="ignore")  # overflow is reported as an error
def coordinates(
    kernel: Kernel, X: np.ndarray, landmarks: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The samples in an orthonormal basis of that span, and the basis in terms of the landmarks.

    The basis is one of eigenvectors, in which a step size for each coordinate all but whitens.
    """
    K = kernel(landmarks, landmarks)
    require_bounded(K.max())
    eigenvalues, eigenvectors = np.linalg.eigh(K)
    eigenvalues[-1] = eigenvalues[-1] or 1.0  # a zero kernel still needs one coordinate
    kept = eigenvalues > 1e-12 * eigenvalues[-1]
    basis = eigenvectors[:, kept] / np.sqrt(eigenvalues[kept])
    features = np.empty((len(X), basis.shape[1]), np.float32)
    for rows in gen_batches(len(X), 1024):
        features[rows] = kernel(X[rows], landmarks) @ basis
    return features, basis
