"""Pairs of genes that matter only together, which no gene-by-gene screen can see.

There are two kinds. In a *contrast*, the genes rise and fall together and the class shows in
their difference. In a *product*, their correlation differs between the classes, as in XOR. A pair
counts only if it is significant after a Bonferroni correction for every pair tried, and beyond
what the genes that are significant alone already say.
"""

import numpy as np
from numba import njit
from scipy.linalg import orth
from scipy.special import betainccinv, ndtri

from widesvm.estimators.screen import explained_variance

FALSE_ALARMS = 0.05  # the chance of any pair, if there is none to find
_KNOWN = 10  # single genes that a pair must add to
_STRIP = 128
_NOISE = 0.02  # of a contrast's variance, so that near-copies cannot divide by nothing


def joint_pairs(
    genes: np.ndarray, codes: np.ndarray, independent: int, limit: int
) -> tuple[np.ndarray, np.ndarray]:
    """Up to `limit` disjoint pairs of rows, and for each pair the feature that shows its signal.

    `independent` is the number of independent samples, which is that of the groups if any.
    """
    counts = np.bincount(codes)
    tests, freedom = len(genes) * (len(genes) - 1), independent - len(counts)
    if not tests or not limit or freedom <= 2 * _KNOWN:
        return np.empty((0, 2), np.intp), np.empty((0, len(codes)), genes.dtype)
    needed = _significant_share(len(counts), freedom, tests)

    prior = (counts / len(codes)).astype(genes.dtype)
    members = np.eye(len(counts), dtype=genes.dtype)[codes]
    means = genes @ (members / members.sum(axis=0))
    within = genes - means @ members.T
    scale = 1 / np.sqrt(np.vecdot(within, within)[:, None] / len(codes) + _NOISE)
    within *= scale
    shifts = (means - (means @ prior)[:, None]) * scale * np.sqrt(prior)
    first, second, is_contrast, synergy = _shortlist(within, shifts, codes, prior, needed)

    a, b = (
        (genes[rows] - (means[rows] @ prior)[:, None]) * scale[rows] for rows in (first, second)
    )
    sign = np.sign(np.vecdot(within[first], within[second]))[:, None]
    features = _exactly_normal(np.where(is_contrast[:, None], a - sign * b, a * b))
    if len(features):
        alone = explained_variance(genes.T, codes, np.ones(len(codes), bool))
        known = np.argsort(-alone, kind="stable")[:_KNOWN]
        known = known[alone[known] > _significant_share(len(counts), freedom, len(genes))]
        needed = _significant_share(len(counts), freedom - len(known), tests)
        synergy *= _added_share(features, genes[known], members) > needed

    kept: list[int] = []
    while len(kept) < limit and synergy.any():
        kept.append(best := int(synergy.argmax()))
        for gene in first[best], second[best]:
            synergy[(first == gene) | (second == gene)] = 0
    return np.column_stack([first, second])[kept], features[kept]


def _exactly_normal(features: np.ndarray) -> np.ndarray:
    """Normal scores with ties broken arbitrarily: skew or ties would void the F-test's far tail."""
    n = features.shape[1]
    shuffle = np.random.default_rng(0).permutation(n)  # the samples may be sorted by class
    order = shuffle[np.argsort(features[:, shuffle], axis=1, kind="stable")]
    scores = np.empty_like(features)
    np.put_along_axis(scores, order, ndtri((np.arange(n) + 0.5) / n), axis=1)
    return scores


def _significant_share(classes: int, freedom: int, tests: int) -> float:
    """The share of variance between classes that passes an F-test, Bonferroni-corrected."""
    return betainccinv((classes - 1) / 2, freedom / 2, FALSE_ALARMS / tests)


def _added_share(features: np.ndarray, known: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Of each feature's variance that the known genes leave, the share that the classes explain."""

    def unexplained(*predictors: np.ndarray) -> np.ndarray:
        basis = orth(np.column_stack([*predictors, known.T]).astype(float))
        return np.square(features - features @ basis @ basis.T).sum(axis=1) + 1e-6

    return 1 - unexplained(members) / unexplained(np.ones(len(members)))


def _shortlist(
    within: np.ndarray, shifts: np.ndarray, codes: np.ndarray, prior: np.ndarray, needed: float
) -> tuple[np.ndarray, ...]:
    """Each gene's best earlier partner of each kind, if promising, with the kind and the score."""
    by_class = [within[:, codes == code] for code in range(len(prior))]
    by_class = [part / np.float32(np.sqrt(part.shape[1])) for part in by_class]
    partners, scores = np.zeros((2, len(within)), np.intp), np.zeros((2, len(within)))
    strength, shifts = np.vecdot(shifts, shifts), np.ascontiguousarray(shifts.T)
    # The product's score only estimates its share, from normal theory: leave room for error.
    floors = np.array([needed / max(1 - needed, 1e-6), 0.5 * needed], np.float32)
    buffer = np.empty((len(prior), _STRIP * len(within)), within.dtype)
    for start in range(0, len(within), _STRIP):
        stop = min(start + _STRIP, len(within))
        for part, flat in zip(by_class, buffer, strict=True):
            out = flat[: (stop - start) * stop].reshape(-1, stop)
            np.matmul(part[start:stop], part[:stop].T, out=out)
        _scan(buffer, start, stop, prior, shifts, strength, floors, partners, scores)
    kind, gene = np.nonzero(scores)
    return partners[kind, gene], gene, kind == 0, scores[kind, gene]


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _scan(
    covariances: np.ndarray,
    start: int,
    stop: int,
    prior: np.ndarray,
    shifts: np.ndarray,
    strength: np.ndarray,
    floors: np.ndarray,
    partners: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Score genes `start` to `stop` against all earlier ones, from their covariances by class.

    A contrast scores by how far the pair's Mahalanobis separation exceeds that of two independent
    genes; a product by the variance of the covariance between classes, over that within them.
    """
    one, two, least_contrast, least_product = np.float32(1), np.float32(2), floors[0], floors[1]
    pooled, square = np.empty(stop, np.float32), np.empty(stop, np.float32)
    shared = np.empty(stop, np.float32)
    for a in range(max(start, 1), stop):
        pooled[:a], square[:a], shared[:a] = 0, 0, 0
        for code in range(len(prior)):
            row, others = covariances[code, (a - start) * stop :], shifts[code]
            weight, own = prior[code], others[a]
            for b in range(a):
                pooled[b] += weight * row[b]
                square[b] += weight * row[b] * row[b]
                shared[b] += own * others[b]
        hits, own = np.int32(0), strength[a]
        for b in range(a):
            r, apart = pooled[b], own + strength[b]
            contrast = r * (r * apart - two * shared[b]) / ((one - r * r) * (one + apart))
            product = (square[b] - r * r) / (one + r * r)
            shared[b], square[b] = contrast, product
            hits = np.int32(hits + ((contrast > least_contrast) | (product > least_product)))
        for b in range(a if hits else 0):
            for kind, score in enumerate((shared[b], square[b])):
                if score > floors[kind] and score > scores[kind, a]:
                    partners[kind, a], scores[kind, a] = b, score
