"""Squared distances between samples over the genes of a mask: the main cost of a search.

A squared distance is a sum over genes, which saves work twice.

- A mask is scored by its difference from a *reference* mask whose distances are kept, and which
  follows the majority of the population.
- Masks are handled in groups. Genes that the same members of a group need are summed once and
  added to each, so seven unrelated masks of density ½ cost one pass over the genes, not 3½.

A matrix is stored as the LANES × LANES tiles of its lower triangle, row by row.
"""

import numpy as np
from numba import njit

from widesvm.kernels import decay
from widesvm.simd import LANES, load, splat, store

GROUP = 7
TILE = LANES * LANES
_CHUNK = 128  # genes packed at a time: two strips of them fit the first-level cache
_WORTH_SHARING = 6  # genes; adding a shared sum to a matrix costs about as much as this many
_SMALL_MASK = 32  # summed afresh up to here: few genes allow large multipliers, which magnify error
_DRIFT = 16  # the reference is rebuilt once updates have touched this many times its genes


class Distances:
    """Holds X gene by gene in single precision, and one reference matrix in double."""

    def __init__(self, X: np.ndarray) -> None:
        strips = -(-len(X) // LANES)
        self._genes = np.zeros((X.shape[1], strips * LANES), np.float32)
        self._genes[:, : len(X)] = X.T
        self._empty = np.zeros(X.shape[1], bool), np.zeros(strips * (strips + 1) // 2 * TILE)
        self._reference = self._empty
        self._updated_genes = 0

    def plan(self, masks: np.ndarray) -> list[tuple[np.ndarray, bool]]:
        """Follow the batch, and split it into (rows, whether to start from the reference)."""
        sizes, changes = (
            _differences(masks, self._empty[0]),
            _differences(masks, self._reference[0]),
        )
        if sizes.max() > _SMALL_MASK:
            changes = self._follow(masks, changes)
        near = (changes < sizes) & (sizes > _SMALL_MASK)
        rows = np.argsort(-np.where(near, changes, sizes), kind="stable")  # the dearest first
        return [
            (alike[start : start + GROUP], from_reference)
            for from_reference, alike in ((False, rows[~near[rows]]), (True, rows[near[rows]]))
            for start in range(0, len(alike), GROUP)
        ]

    def of_group(self, masks: np.ndarray, from_reference: bool) -> tuple[np.ndarray, np.ndarray]:
        """The distances of each mask, as a shared matrix and a correction for each."""
        mask, distances = self._reference if from_reference else self._empty
        return distances, _corrections(self._genes, masks, mask)

    def _follow(self, masks: np.ndarray, changes: np.ndarray) -> np.ndarray:
        """Move the reference to the batch's majority, if that pays. Returns the new `changes`."""
        majority = _majority(masks)
        new_changes = _differences(masks, majority)
        shift = int(np.count_nonzero(majority != self._reference[0]))
        if (changes - new_changes).sum() <= GROUP * shift:
            return changes
        self._updated_genes += shift
        incremental = bool(self._updated_genes <= _DRIFT * np.count_nonzero(majority))
        self._updated_genes *= incremental
        distances, corrections = self.of_group(majority[None], incremental)
        self._reference = majority, distances + corrections[0]
        return new_changes


@njit(cache=True, nogil=True)
def _differences(masks: np.ndarray, other: np.ndarray) -> np.ndarray:
    counts = np.empty(len(masks), np.int64)
    theirs = other.view(np.uint8)
    for row in range(len(masks)):
        ours, count = masks[row].view(np.uint8), np.int32(0)
        for gene in range(len(ours)):
            count = np.int32(count + (ours[gene] ^ theirs[gene]))
        counts[row] = count
    return counts


@njit(cache=True, nogil=True)
def _majority(masks: np.ndarray) -> np.ndarray:
    voters = masks[:255].view(np.uint8)
    votes = np.zeros(masks.shape[1], np.uint8)
    for row in range(len(voters)):
        for gene in range(len(votes)):
            votes[gene] += voters[row, gene]
    return votes > len(voters) // 2


@njit(cache=True, nogil=True)
def _sort_by_users(masks: np.ndarray, reference: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Genes that differ from the reference, in buckets, and where each bucket starts.

    `users` has a bit for each mask that differs. Bucket 2·users holds the genes to subtract, and
    bucket 2·users + 1 those to add.
    """
    users = np.zeros(len(reference), np.uint8)
    ours, theirs = masks.view(np.uint8), reference.view(np.uint8)
    for row in range(len(masks)):
        bit = np.uint8(1 << row)
        for gene in range(len(users)):
            users[gene] |= bit if ours[row, gene] != theirs[gene] else np.uint8(0)
    changed, count = np.empty(len(users), np.int32), 0
    for gene in range(len(users)):
        changed[count] = gene
        count += users[gene] != 0
    popularity = np.zeros(1 << len(masks), np.int64)
    for gene in changed[:count]:
        popularity[users[gene]] += 1

    starts = np.zeros(2 * len(popularity) + 2, np.int64)
    genes = np.empty(count + len(popularity) * _WORTH_SHARING * len(masks), np.int32)
    for placing in (False, True):  # a counting sort: count, then place
        for gene in changed[:count]:
            left = np.int64(users[gene])
            shared = popularity[left] >= _WORTH_SHARING
            while left:
                part = left if shared else left & -left
                left -= part
                bucket = 2 * part + 1 - theirs[gene]
                if placing:
                    genes[starts[bucket + 1]] = gene
                starts[bucket + 2 - placing] += 1
        if not placing:
            starts = np.cumsum(starts)
    return genes, starts


@njit(cache=True, forceinline=True)
def _add_squares(packed: np.ndarray, rows: int, columns: int, genes: range, sums: tuple) -> tuple:
    """Four rows of a tile, held in registers while the genes stream past."""
    s0, s1, s2, s3 = sums
    for gene in genes:
        others, at = load(packed, columns + gene * LANES), np.uint64(rows + gene * LANES)
        d0 = others - splat(packed[at])
        d1 = others - splat(packed[at + np.uint64(1)])
        d2 = others - splat(packed[at + np.uint64(2)])
        d3 = others - splat(packed[at + np.uint64(3)])
        s0, s1, s2, s3 = s0 + d0 * d0, s1 + d1 * d1, s2 + d2 * d2, s3 + d3 * d3
    return s0, s1, s2, s3


@njit(cache=True, nogil=True)
def _corrections(table: np.ndarray, masks: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """For each mask, its distances minus those of the reference."""
    strips = table.shape[1] // LANES
    out = np.zeros((len(masks), strips * (strips + 1) // 2 * TILE), np.float32)
    genes, starts = _sort_by_users(masks, reference)
    strip_size = (_CHUNK + 1) * LANES  # not a power of two, which would crowd the cache's sets
    packed = np.empty(strips * strip_size, np.float32)
    targets = np.empty(len(masks), np.int64)
    zero = splat(np.float32(0))
    for users in range(1, 1 << len(masks)):
        n_targets = 0
        for row in range(len(masks)):
            targets[n_targets] = row * out.shape[1]
            n_targets += users >> row & 1
        for first in range(starts[2 * users], starts[2 * users + 2], _CHUNK):
            count = min(_CHUNK, starts[2 * users + 2] - first)
            removed = min(max(starts[2 * users + 1] - first, 0), count)
            for gene in range(count):
                source = genes[first + gene] * table.shape[1]
                for strip in range(strips):
                    values = load(table, source + strip * LANES)
                    store(packed, strip * strip_size + gene * LANES, values)

            position = 0
            for a in range(strips):
                for b in range(a + 1):
                    for rows in range(a * strip_size, a * strip_size + LANES, 4):
                        sums = zero, zero, zero, zero
                        sums = _add_squares(packed, rows, b * strip_size, range(removed), sums)
                        sums = zero - sums[0], zero - sums[1], zero - sums[2], zero - sums[3]
                        added = range(removed, count)
                        sums = _add_squares(packed, rows, b * strip_size, added, sums)
                        for target in range(n_targets):
                            at = targets[target] + position
                            store(out, at, load(out, at) + sums[0])
                            store(out, at + LANES, load(out, at + LANES) + sums[1])
                            store(out, at + 2 * LANES, load(out, at + 2 * LANES) + sums[2])
                            store(out, at + 3 * LANES, load(out, at + 3 * LANES) + sums[3])
                        position += 4 * LANES
    return out


@njit(cache=True, nogil=True, fastmath={"contract"})
def fill_rbf(K: np.ndarray, distances: np.ndarray, correction: np.ndarray, gamma: float) -> None:
    """K = exp(−γ (distances + correction)), unpacked to a full symmetric matrix."""
    tile = np.empty(TILE)
    flat, n = K.reshape(-1), len(K)
    position = 0
    for a in range(0, n, LANES):
        for b in range(0, a + 1, LANES):
            for entry in range(TILE):
                at = np.uint64(position + entry)
                tile[entry] = decay(gamma * (distances[at] + correction[at]))
            position += TILE
            for row in range(LANES):
                for column in range(LANES):
                    flat[np.uint64((a + row) * n + b + column)] = tile[row * LANES + column]
                for column in range(LANES):
                    flat[np.uint64((b + row) * n + a + column)] = tile[column * LANES + row]
