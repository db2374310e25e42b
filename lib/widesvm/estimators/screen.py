"""Gene-by-gene association with the classes, under many sample weightings at once.

`genes` has a row for each gene, on a scale of about 1. `shares` has a row for each weighting, such
as the whole training set and each inner fold, and every row sums to 1.
"""

import numpy as np

_FLAT = 1e-5  # a variance that is only rounding


def balanced_shares(
    codes: np.ndarray, rows: np.ndarray, batches: np.ndarray | None = None
) -> np.ndarray:
    """For each row of that mask, sample weights that sum to 1 and are equal for all classes.

    With `batches`, numbered from 0, the classes are equal within each. A batch weighs by its
    effective size, or nothing if it holds one class. If every batch does, they are ignored.
    """
    counts = rows @ np.eye(codes.max() + 1)[codes]
    shares = rows / np.maximum(counts[:, codes], 1)
    if batches is None:
        return shares / shares.sum(axis=1, keepdims=True)
    for own, row in zip(shares, rows, strict=True):
        cells = np.zeros((batches.max() + 1, codes.max() + 1))
        np.add.at(cells, (batches, codes), row)
        classes, inverse = np.count_nonzero(cells, axis=1), (cells > 0) / np.maximum(cells, 1)
        if (harmonic := (classes > 1) * classes / np.maximum(inverse.sum(axis=1), 1e-12)).any():
            own[:] = row * harmonic[batches] * inverse[batches, codes]
    return shares / shares.sum(axis=1, keepdims=True)


def class_correlations(
    genes: np.ndarray, codes: np.ndarray, shares: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each gene's correlation with the classes, its mean, and 1 over its standard deviation.

    The first has shape (weightings, classes, genes); its squares sum to the share of the gene's
    variance that lies between classes. A flat gene gets zeros.
    """
    members = shares[:, None] * (np.arange(codes.max() + 1)[:, None] == codes)
    sums = members.reshape(-1, len(codes)).astype(genes.dtype) @ genes.T
    sums = sums.reshape(*members.shape[:2], -1)
    mean = sums.sum(axis=1)
    variance = shares.astype(genes.dtype) @ np.square(genes).T - mean**2
    scale = (variance > _FLAT) / np.sqrt(np.maximum(variance, _FLAT))
    prior = members.sum(axis=2, keepdims=True).astype(genes.dtype)
    sums -= prior * mean[:, None]
    sums *= scale[:, None]
    sums /= np.sqrt(np.maximum(prior, _FLAT))
    return sums, mean, scale


def relevance(genes: np.ndarray, codes: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The share of variance between classes, shape (weightings, genes). It rises with F."""
    step = max(2**18 // len(codes), 1)
    blocks = (genes[start : start + step] for start in range(0, len(genes), step))
    parts = (class_correlations(block, codes, shares)[0] for block in blocks)
    return np.hstack([np.einsum("wcg,wcg->wg", part, part) for part in parts])


def explained_variance(Z: np.ndarray, codes: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The share of each gene's variance in those rows that lies between classes; rises with F."""
    return relevance(Z.T, codes, rows[None] / rows.sum())[0]
