"""The order in which genes join a panel: forward selection under a heavy ridge penalty.

With no penalty this is stepwise regression, which chases noise when samples are few. With an
infinite one it is the F-test, which fills the panel with echoes of one signal. In between, a gene
is discounted in part for what the panel already says.

Everything here works on many sample weightings at once, one in each row of `shares`: the whole
training set and each inner fold.
"""

import numpy as np

POOL = 500
PRIOR_SAMPLES = 300  # the penalty is this over the sample count, so it fades as evidence grows
TWIN = 0.95  # a gene this correlated with a chosen one is a substitute, not an addition
_CLIP, _CLIP_ROUNDS = 2.5, 3
_FLAT = 1e-5  # a variance that is only rounding, among values of order 1


def balanced_shares(codes: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """For each row of that mask, sample weights that sum to 1 and are equal for all classes."""
    counts = rows @ np.eye(codes.max() + 1)[codes]
    shares = rows / np.maximum(counts[:, codes], 1)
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


def winsorised(genes: np.ndarray) -> np.ndarray:
    """z-scores with outliers pulled in, a row for each gene; a missing value becomes 0.

    Unlike ranks they keep the gap between a gene's off and on states, which marks a reliable gene.
    """
    known = ~np.isnan(genes)
    count = np.maximum(known.sum(axis=1, keepdims=True), 1)
    z = np.where(known, genes, 0.0)
    z /= np.maximum(np.abs(z).max(axis=1, keepdims=True), 1e-300)  # squares must not overflow
    for _ in range(_CLIP_ROUNDS):
        z -= z.sum(axis=1, keepdims=True) / count
        z *= known
        z /= np.maximum(np.sqrt(np.vecdot(z, z)[:, None] / count), 1e-12)
        np.clip(z, -_CLIP, _CLIP, out=z)
    return z


def forward_order(
    features: np.ndarray,
    cost: np.ndarray,
    eligible: np.ndarray,
    codes: np.ndarray,
    shares: np.ndarray,
    penalty: float,
    forced: int,
    steps: int,
) -> np.ndarray:
    """Rows of `features` in order of entry, shape (weightings, steps); −1 once none is left.

    The first `forced` rows enter first. After them, each step takes the eligible feature that
    most lowers the ridge regression loss on the class indicators, for its cost in genes.
    """
    unexplained, mean, scale = class_correlations(features, codes, shares)
    each, free = np.arange(len(shares)), eligible & (scale > 0)
    shares = shares.astype(features.dtype)
    spread = np.full_like(mean, 1 + penalty)
    factor = np.empty((len(shares), steps, len(features)), features.dtype)  # Cholesky's
    order = np.empty((len(shares), steps), np.intp)
    for step in range(steps):
        gain = np.einsum("wcg,wcg->wg", unexplained, unexplained) / (spread * cost)
        best = np.full(len(each), step) if step < forced else np.where(free, gain, -1).argmax(1)
        order[:, step] = np.where(free[each, best] | (step < forced), best, -1)
        chosen = (features[best] - mean[each, best, None]) * scale[each, best, None]
        correlation = (chosen * shares) @ features.T * scale
        free &= np.abs(correlation) < TWIN
        free[each, best] = False
        root = np.sqrt(spread[each, best, None])
        overlap = factor[each, :step, best][:, None] @ factor[:, :step]
        factor[:, step] = column = (correlation - overlap[:, 0]) / root
        unexplained -= (unexplained[each, :, best] / root)[:, :, None] * column[:, None]
        spread = np.maximum(spread - column**2, penalty)
    return order
