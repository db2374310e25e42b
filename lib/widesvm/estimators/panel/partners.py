"""A shortlist of gene pairs, out of millions.

Each gene's likeliest partner is found from signs alone: 32 samples are compared in one step.
Only those pairs are then scored from their values.
"""

from typing import Any

import numpy as np
from numba import njit

from widesvm.estimators.panel.forward import largest
from widesvm.solvers.simd import intrinsic

_MOST = 128  # of each kind


def shortlist(
    within: np.ndarray, shifts: np.ndarray, codes: np.ndarray, prior: np.ndarray, needed: float
) -> tuple[np.ndarray, ...]:
    """The two rows of each promising pair, whether it is a contrast or a product, and its score.

    `within` holds the genes less their class means, and `shifts` those means, on one scale.
    """
    by_class = [within.compress(codes == code, axis=1) for code in range(len(prior))]
    words = [_words(part > 0) for part in by_class]
    counts, strength = np.bincount(codes).astype(np.float32), np.vecdot(shifts, shifts)
    partners = _best_partners(
        np.vstack(words),
        np.cumsum([0, *map(len, words)]),
        2 * np.array([np.bitwise_count(part).sum(axis=0) for part in words], "f") / counts[:, None]
        - 1,
        counts,
        prior,
        np.ascontiguousarray(shifts.T),
        strength,
    )
    found = []
    # The product's score only estimates its share, from normal theory: leave room for error.
    for kind, floor in enumerate([needed / max(1 - needed, 1e-6), 0.5 * needed]):
        others = partners[kind]
        covariances = np.array([np.vecdot(part, part[others]) / part.shape[1] for part in by_class])
        moments = prior @ covariances, prior @ covariances**2, np.vecdot(shifts, shifts[others])
        scores = _scores.py_func(*moments, strength + strength[others])[kind]
        genes = np.flatnonzero(scores[1:] > floor) + 1
        genes = genes[np.argsort(-scores[genes], kind="stable")[:_MOST]]
        found.append((others[genes], genes, np.full(len(genes), kind == 0), scores[genes]))
    return tuple(map(np.concatenate, zip(*found, strict=True)))


def _words(signs: np.ndarray) -> np.ndarray:
    """From (genes, samples) to (words of 32 samples, genes)."""
    padded = np.zeros((len(signs), -(-signs.shape[1] // 32) * 32), bool)
    padded[:, : signs.shape[1]] = signs
    return np.ascontiguousarray(np.packbits(padded).view(np.uint32).reshape(len(signs), -1).T)


@njit(cache=True, forceinline=True, fastmath=True, error_model="numpy")
def _scores(r: Any, square: Any, shared: Any, apart: Any) -> tuple[Any, Any]:
    """From the mean and mean square of the covariance in the classes, and products of the shifts.

    A contrast scores by how far the pair's Mahalanobis separation exceeds that of two independent
    genes; a product by the variance of the covariance between classes, over that within them.
    """
    one = np.float32(1)
    contrast = r * (r * apart - shared - shared) / ((one - r * r) * (one + apart))
    return contrast, (square - r * r) / (one + r * r)


@intrinsic
def _set_bits(typing: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, args: builder.ctpop(args[0])


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _best_partners(
    words: np.ndarray,
    starts: np.ndarray,
    leaning: np.ndarray,
    counts: np.ndarray,
    prior: np.ndarray,
    shifts: np.ndarray,
    strength: np.ndarray,
) -> np.ndarray:
    """For each kind and gene, the best of the genes before it. `leaning` is the mean sign."""
    genes, one = words.shape[1], np.float32(1)
    partners, unlike = np.zeros((2, genes), np.intp), np.empty(genes, np.int32)
    scratch = np.empty((3, genes), np.float32)
    pooled, square, shared = scratch[0], scratch[1], scratch[2]
    for a in range(1, genes):
        pooled[:a], square[:a], shared[:a] = 0, 0, 0
        for code, count in enumerate(counts):
            unlike[:a] = 0
            for word in range(starts[code], starts[code + 1]):
                row, signs = words[word], words[word, a]
                for b in range(a):
                    unlike[b] += np.int32(_set_bits(np.uint32(signs ^ row[b])))
            weight, step = prior[code], np.float32(2) / count
            lean, shift, own_lean, own_shift = (
                leaning[code],
                shifts[code],
                leaning[code, a],
                shifts[code, a],
            )
            for b in range(a):
                alike = one - step * np.float32(unlike[b]) - own_lean * lean[b]
                r = alike * (np.float32(1.47) - np.float32(0.49) * alike * alike)  # about sin(πx/2)
                pooled[b] += weight * r
                square[b] += weight * r * r
                shared[b] += own_shift * shift[b]
        own = strength[a]
        for b in range(a):
            shared[b], square[b] = _scores(pooled[b], square[b], shared[b], own + strength[b])
        partners[0, a], partners[1, a] = largest(shared[:a]), largest(square[:a])
    return partners
