"""RBF kernel sums in single precision, which is where a large fit spends its time."""

from collections.abc import Callable
from math import factorial, log

import numpy as np
from numba import njit

from widesvm.solvers.simd import LANES, load, splat, store

_TILE = 16 * LANES
_TAYLOR = tuple(np.float32(log(2) ** power / factorial(power)) for power in range(6, -1, -1))
_ROUNDER = np.float32(1.5 * 2**23)  # adding this leaves the nearest integer in the low bits
_FLOOR = np.float32(-60)  # keeps slow denormal numbers out
_FAST = {"contract", "nnan", "nsz"}


class SingleRBF:
    """The RBF kernel between the rows of X and any other points."""

    def __init__(self, X: np.ndarray, gamma: float) -> None:
        self._origin, self._scale = X.mean(axis=0), np.sqrt(2 * gamma / log(2))
        self._points = self._embed(X)
        self.relative_error = float(np.finfo(np.float32).eps * (1 - self._points[:, -1].min()))

    def _embed(self, X: np.ndarray) -> np.ndarray:
        """Rows (p, h) such that log₂ K is p·p′ + h + h′, clipped so that h cannot overflow."""
        points = np.clip((X - self._origin) * self._scale, -1e15, 1e15)
        rows = np.column_stack((points, -np.vecdot(points, points) / 2))
        return rows.astype(np.float32, order="C")

    def summer(self, targets: np.ndarray) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
        """A function of (rows, c) that gives Σⱼ cⱼ K(x, X[rowsⱼ]) for each point x in `targets`."""
        padded = np.pad(self._embed(targets), ((0, -len(targets) % _TILE), (0, 0)))
        tiles = padded.reshape(-1, _TILE // LANES, LANES, padded.shape[1]).swapaxes(2, 3).copy()

        def sums(rows: np.ndarray, c: np.ndarray) -> np.ndarray:
            spare = (0, -len(rows) % 4)
            sources, weights = self._points[np.pad(rows, spare)], np.pad(c, spare)
            return _sums(tiles, sources, weights.astype(np.float32))[: len(targets)]

        return sums


@njit(cache=True, nogil=True, fastmath=_FAST)
def _sums(tiles: np.ndarray, sources: np.ndarray, c: np.ndarray) -> np.ndarray:
    sums = np.zeros((len(tiles), _TILE))
    exponents, partial = np.empty((4, _TILE), np.float32), np.zeros(_TILE, np.float32)
    for i in range(len(tiles)):
        for j in range(0, len(sources), 4):
            _fill_exponents(exponents, tiles, i, sources, j)
            c0, c1, c2, c3 = c[j], c[j + 1], c[j + 2], c[j + 3]
            for t in range(_TILE):
                partial[t] += (c0 * _exp2(exponents[0, t]) + c1 * _exp2(exponents[1, t])) + (
                    c2 * _exp2(exponents[2, t]) + c3 * _exp2(exponents[3, t])
                )
            if j % 256 == 252 or j + 4 == len(sources):  # long sums need double precision
                for t in range(_TILE):
                    sums[i, t] += partial[t]
                    partial[t] = 0
    return sums.ravel()


@njit(cache=True, fastmath=_FAST, forceinline=True)
def _fill_exponents(
    exponents: np.ndarray, tiles: np.ndarray, i: int, sources: np.ndarray, j: int
) -> None:
    """Tile i against four sources from j: as many running sums as there are registers."""
    groups, width = tiles.shape[1:3]
    s0, s1, s2, s3 = j * width, (j + 1) * width, (j + 2) * width, (j + 3) * width
    last = width - 1
    for group in range(groups):
        start = (i * groups + group) * width * LANES
        own = load(tiles, start + last * LANES)
        e0, e1 = own + splat(sources, s0 + last), own + splat(sources, s1 + last)
        e2, e3 = own + splat(sources, s2 + last), own + splat(sources, s3 + last)
        for k in range(last):
            x = load(tiles, start + k * LANES)
            e0, e1 = e0 + x * splat(sources, s0 + k), e1 + x * splat(sources, s1 + k)
            e2, e3 = e2 + x * splat(sources, s2 + k), e3 + x * splat(sources, s3 + k)
        for row, values in enumerate((e0, e1, e2, e3)):
            store(exponents, row * _TILE + group * LANES, values)


@njit(cache=True, fastmath=_FAST, forceinline=True)
def _exp2(x: np.float32) -> np.float32:
    x = max(x, _FLOOR)
    rounded = x + _ROUNDER
    remainder = x - (rounded - _ROUNDER)
    series = np.float32(0)
    for coefficient in _TAYLOR:
        series = series * remainder + coefficient
    bits = np.float32(series).view(np.int32) + (np.float32(rounded).view(np.int32) << 23)
    return np.int32(bits).view(np.float32)
