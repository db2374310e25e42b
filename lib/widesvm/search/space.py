"""What is searched, (log₂ C, log₂ γ, mask), and the random moves that optimisers share."""

from dataclasses import dataclass
from math import gamma, pi, sin
from typing import Any

import numpy as np
from numba import njit

from widesvm.solvers.simd import trailing_zeros


@dataclass
class Candidates:
    """A batch: `params` holds log₂ C and log₂ γ, shape (n, 2); `masks` is boolean, shape (n, D)."""

    params: np.ndarray
    masks: np.ndarray

    def __len__(self) -> int:
        return len(self.params)

    def __getitem__(self, rows: Any) -> "Candidates":
        return Candidates(self.params[rows], self.masks[rows])

    def __setitem__(self, rows: Any, other: "Candidates") -> None:
        self.params[rows], self.masks[rows] = other.params, other.masks

    def __add__(self, other: "Candidates") -> "Candidates":
        """Both batches in one."""
        return Candidates(
            np.concatenate([self.params, other.params]), np.concatenate([self.masks, other.masks])
        )

    def positions(self) -> np.ndarray:
        """Each candidate as one real vector, [log₂ C, log₂ γ, s₁ … s_D]."""
        return np.hstack([self.params, self.masks], dtype=np.float32)


@dataclass(frozen=True)
class Space:
    """Masks of a starting `density` and at most `cap` genes; log₂ C and log₂ γ bounded (eq. 2)."""

    n_features: int
    density: float = 0.5
    lower: tuple[float, float] = (-5.0, -15.0)
    upper: tuple[float, float] = (15.0, 3.0)
    cap: int | None = None

    @property
    def width(self) -> np.ndarray:
        return np.subtract(self.upper, self.lower)

    def sample(self, count: int, rng: np.random.Generator) -> Candidates:
        params = rng.uniform(self.lower, self.upper, (count, 2))
        return Candidates(params, uniform(rng, (count, self.n_features)) < self.density)

    def repair(self, candidates: Candidates, rng: np.random.Generator) -> None:
        """Clip to the bounds, give an empty mask a random gene and thin a full one, in place."""
        np.clip(candidates.params, self.lower, self.upper, out=candidates.params)
        empty = np.flatnonzero(~candidates.masks.any(axis=1))
        candidates.masks[empty, rng.integers(self.n_features, size=len(empty))] = True
        if self.cap is not None and self.cap < self.n_features:
            order = np.argsort(rng.random(candidates.masks.shape) - candidates.masks, axis=1)
            np.put_along_axis(candidates.masks, order[:, self.cap :], False, axis=1)


def uniform(rng: np.random.Generator, shape: int | tuple[int, ...]) -> np.ndarray:
    """U(0, 1) in single precision, which halves the cost of a draw for each gene."""
    return rng.random(shape, dtype=np.float32)


def rare_events(rng: np.random.Generator, trials: int, probability: float) -> np.ndarray:
    """Which of `trials` independent trials succeed, at a cost that follows the successes."""
    return rng.choice(trials, rng.binomial(trials, probability), replace=False, shuffle=False)


def differences(masks: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The flat positions where they differ, and how many in each row. `flatnonzero` is slower."""
    apart = np.zeros((len(masks), masks.shape[1] + 63 & -64), bool)
    np.not_equal(masks, others, out=apart[:, : masks.shape[1]])
    words = np.packbits(apart, axis=1, bitorder="little").view("<u8")
    counts = np.bitwise_count(words).sum(axis=1, dtype=np.intp)
    return _set_bits(words, masks.shape[1], counts.sum()), counts


@njit(cache=True)
def _set_bits(words: np.ndarray, row_length: int, count: int) -> np.ndarray:
    positions, found = np.empty(count, np.intp), 0
    for row in range(len(words)):
        for column, word in enumerate(words[row].view(np.int64)):
            while word:
                positions[found] = row * row_length + 64 * column + trailing_zeros(word)
                word &= word - 1
                found += 1
    return positions


def levy_steps(rng: np.random.Generator, shape: tuple[int, ...], index: float = 1.5) -> np.ndarray:
    """Heavy-tailed steps by Mantegna's method."""
    scale = gamma(1 + index) * sin(pi * index / 2)
    scale /= gamma((1 + index) / 2) * index * 2 ** ((index - 1) / 2)
    u, v = rng.standard_normal((2, *shape), dtype=np.float32)
    return u * (scale / (np.abs(v) + 1e-12)) ** (1 / index)


def sigmoid(x: np.ndarray) -> np.ndarray:
    """Eq. 8 with β = 1: the chance that a bit is set."""
    return 1 / (1 + np.exp(-x))


def centred_sigmoid(x: np.ndarray) -> np.ndarray:
    """Eq. 8 stretched over [0, 1], so that a bit mostly keeps its value."""
    return sigmoid(10 * (x - 0.5))


def settle(positions: np.ndarray, rng: np.random.Generator) -> Candidates:
    """Real vectors back to candidates: each bit is clipped to [0, 1] and drawn by its transfer."""
    chance = centred_sigmoid(np.clip(positions[:, 2:], 0, 1))
    return Candidates(positions[:, :2].astype(float), uniform(rng, chance.shape) < chance)


def elite(agents: Candidates, scores: np.ndarray, size: int) -> tuple[Candidates, np.ndarray]:
    """The best `size` agents; of equals, those listed first."""
    kept = np.argsort(-scores, kind="stable")[:size]
    return agents[kept], scores[kept]
