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


def class_contrasts(
    codes: np.ndarray,
    shares: np.ndarray,
    batches: np.ndarray | None = None,
    covariates: np.ndarray | None = None,
) -> np.ndarray:
    """What turns a standardised gene into its correlations with the classes.

    The shape is (weightings, classes, samples), and of two classes one says it all. The part of
    the classes that the batches and the covariates explain is left out.
    """
    members = np.arange(codes.max() + 1)[:, None] == codes
    prior = (shares @ members.T)[..., None]
    contrasts = (members - prior) / np.sqrt(np.maximum(prior, _FLAT))
    if len(members) == 2:
        contrasts = contrasts[:, 1:] / np.sqrt(np.maximum(prior[:, :1], _FLAT))
    if batches is not None or covariates is not None:
        for contrast, share in zip(contrasts, shares, strict=True):
            contrast[:] = centred(contrast, share, batches)
            if covariates is not None:
                known, root = centred(covariates.T, share, batches), np.sqrt(share)
                ridge = _FLAT * np.eye(len(known))  # a covariate may be flat, or repeat another
                gram, products = (known * root) @ (known * root).T, (known * share) @ contrast.T
                contrast -= np.linalg.solve(gram + ridge, products).T @ known
    return contrasts * shares[:, None]


def centred(rows: np.ndarray, share: np.ndarray, batches: np.ndarray | None) -> np.ndarray:
    """Less their weighted means in each batch."""
    if batches is None:
        return rows - (rows @ share / share.sum())[:, None]
    sums = np.zeros((batches.max() + 1, len(rows)))
    np.add.at(sums, batches, (rows * share).T)
    return rows - (sums.T / np.maximum(np.bincount(batches, share), 1e-300))[:, batches]


def class_correlations(
    genes: np.ndarray, contrasts: np.ndarray, shares: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each gene's correlation with the classes, its mean, and 1 over its standard deviation.

    The first has shape (weightings, contrasts, genes); its squares sum to the share of the gene's
    variance that lies between classes. A flat gene gets zeros.
    """
    shares = shares.astype(genes.dtype)
    sums = np.concatenate([contrasts, shares[:, None]], axis=1, dtype=genes.dtype)
    sums = (sums.reshape(-1, genes.shape[1]) @ genes.T).reshape(*sums.shape[:2], -1)
    correlations, mean = sums[:, :-1], sums[:, -1]
    variance = shares @ np.square(genes).T - mean**2
    scale = (variance > _FLAT) / np.sqrt(np.maximum(variance, _FLAT))
    return correlations * scale[:, None], mean.copy(), scale


def between_classes(correlations: np.ndarray) -> np.ndarray:
    return np.einsum("wcg,wcg->wg", correlations, correlations)


def relevance(
    genes: np.ndarray,
    codes: np.ndarray,
    shares: np.ndarray,
    batches: np.ndarray | None = None,
    covariates: np.ndarray | None = None,
) -> np.ndarray:
    """The share of variance between classes, shape (weightings, genes). It rises with F."""
    contrasts = class_contrasts(codes, shares, batches, covariates)
    step = max(2**17 // len(codes), 64)
    blocks = (genes[start : start + step] for start in range(0, len(genes), step))
    parts = (class_correlations(block, contrasts, shares)[0] for block in blocks)
    return np.hstack([between_classes(part) for part in parts])


def explained_variance(Z: np.ndarray, codes: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The share of each gene's variance in those rows that lies between classes; rises with F."""
    return relevance(Z.T, codes, rows[None] / rows.sum())[0]
