"""Squared distances between samples over the genes of a mask: the main cost of a search.

A squared distance is a sum over genes, which saves work twice.

- A mask is scored by its difference from a *reference* mask whose distances are kept, and which
  follows the majority of the population.
- Masks are handled in groups. Genes that the same members of a group need are summed once and
  added to each, so seven unrelated masks of density ½ cost one pass over the genes, not 3½.

A matrix is stored as the LANES × LANES tiles of its lower triangle, row by row.
"""

from typing import Any

import numpy as np
from numba import njit

from widesvm.solvers.kernels import decay
from widesvm.solvers.simd import LANES, aligned, load, splat, store

GROUP = 7
TILE = LANES * LANES
_CHUNK = 128  # genes packed at a time: two strips of them fit the first-level cache
_STRIP = (_CHUNK + 1) * LANES  # not a power of two, which would crowd the cache's sets
_SIGNS = np.array([-1, 0, 1], np.float32)
_WORTH_SHARING = 8  # genes; adding a shared sum to a matrix costs about as much as this many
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

    def sizes(self, masks: np.ndarray) -> np.ndarray:
        """The number of genes in each mask."""
        return _differences(masks, self._empty[0])

    def plan(self, masks: np.ndarray) -> list[tuple[np.ndarray, bool]]:
        """Follow the batch, and split it into (rows, whether to start from the reference)."""
        sizes, changes = self.sizes(masks), _differences(masks, self._reference[0])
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
        direct = not from_reference and self.sizes(masks).min() <= _SMALL_MASK
        return distances, _corrections(self._genes, masks, mask, bool(direct))

    def of_reference(self) -> tuple[np.ndarray, np.ndarray]:
        return self.of_group(self._reference[0][None], True)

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
def _plus(total: Any, a: Any, b: Any, direct: bool) -> Any:
    if direct:
        a = b = a - b
    return total + a * b


@njit(cache=True, forceinline=True)
def _eight_rows(packed: np.ndarray, rows: int, columns: int, count: int, direct: bool) -> tuple:
    """Half a tile, summed in registers. With fewer sums at once, the multipliers would wait."""
    s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = splat(_SIGNS, 1)
    for gene in range(0, count * LANES, LANES):
        b, at = load(packed, columns + gene), rows + gene
        s0 = _plus(s0, splat(packed, at), b, direct)
        s1 = _plus(s1, splat(packed, at + 1), b, direct)
        s2 = _plus(s2, splat(packed, at + 2), b, direct)
        s3 = _plus(s3, splat(packed, at + 3), b, direct)
        s4 = _plus(s4, splat(packed, at + 4), b, direct)
        s5 = _plus(s5, splat(packed, at + 5), b, direct)
        s6 = _plus(s6, splat(packed, at + 6), b, direct)
        s7 = _plus(s7, splat(packed, at + 7), b, direct)
    return s0, s1, s2, s3, s4, s5, s6, s7


@njit(cache=True, nogil=True)
def _add_chunk(
    out: np.ndarray, targets: np.ndarray, packed: np.ndarray, count: int, sign: int, direct: bool
) -> None:
    """Sum (a − b)² if `direct`, else a·b, over the packed genes; add it at each target offset."""
    factor, position = splat(_SIGNS, 1 + sign), 0
    for strip in range(0, packed.size, _STRIP):
        for columns in range(0, strip + 1, _STRIP):
            for rows in range(strip, strip + LANES, 8):
                if direct:  # each branch compiles to a loop of its own
                    sums = _eight_rows(packed, rows, columns, count, True)
                else:
                    sums = _eight_rows(packed, rows, columns, count, False)
                for target in range(len(targets)):
                    at = targets[target] + position
                    for row_sum in sums:
                        store(out, at, load(out, at) + factor * row_sum)
                        at += LANES
                position += 8 * LANES


@njit(cache=True, nogil=True)
def _products_to_distances(tiles: np.ndarray, strips: int) -> None:
    """‖a − b‖² = (a·a − a·b) + (b·b − a·b), in place."""
    norms = np.empty(strips * LANES, np.float32)
    for sample in range(len(norms)):
        strip, lane = divmod(sample, LANES)
        norms[sample] = tiles[strip * (strip + 3) // 2 * TILE + lane * (LANES + 1)]
    at = 0
    for a in range(0, len(norms), LANES):
        for b in range(0, a + 1, LANES):
            for row in range(a, a + LANES):
                products = load(tiles, at)
                store(tiles, at, (splat(norms, row) - products) + (load(norms, b) - products))
                at += LANES


@njit(cache=True, nogil=True)
def _corrections(
    table: np.ndarray, masks: np.ndarray, reference: np.ndarray, direct: bool
) -> np.ndarray:
    """For each mask, its distances minus those of the reference.

    Going through dot products is twice as fast as `direct`, but less exact for close samples.
    """
    strips = table.shape[1] // LANES
    size = strips * (strips + 1) // 2 * TILE
    out = aligned(len(masks) * size, np.float32).reshape(len(masks), size)
    out[:] = 0
    genes, starts = _sort_by_users(masks, reference)
    packed = aligned(strips * _STRIP, np.float32)
    targets = np.empty(len(masks), np.int64)
    for bucket in range(2, 2 << len(masks)):
        (users, adding), n_targets = divmod(bucket, 2), 0
        for row in range(len(masks)):
            targets[n_targets] = row * out.shape[1]
            n_targets += users >> row & 1
        for first in range(starts[bucket], starts[bucket + 1], _CHUNK):
            count = min(_CHUNK, starts[bucket + 1] - first)
            for gene in range(count):
                source = genes[first + gene] * table.shape[1]
                for strip in range(strips):
                    values = load(table, source + strip * LANES)
                    store(packed, strip * _STRIP + gene * LANES, values)
            _add_chunk(out, targets[:n_targets], packed, count, 2 * adding - 1, direct)
    if not direct:
        for row in range(len(masks)):
            _products_to_distances(out[row], strips)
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
                for column in range(LANES if a != b else 0):
                    flat[np.uint64((b + row) * n + a + column)] = tile[column * LANES + row]
