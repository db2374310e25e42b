"""What is searched, (log₂ C, log₂ γ, mask), and the random moves that optimisers share."""

from dataclasses import dataclass
from math import gamma, pi, sin
from typing import Any

import numpy as np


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
            np.vstack([self.params, other.params]), np.vstack([self.masks, other.masks])
        )

    def positions(self) -> np.ndarray:
        """Each candidate as one real vector, [log₂ C, log₂ γ, s₁ … s_D]."""
        return np.hstack([self.params, self.masks], dtype=np.float32)


@dataclass(frozen=True)
class Space:
    """Masks of a starting `density`, and the bounds of log₂ C and log₂ γ (eq. 2)."""

    n_features: int
    density: float = 0.5
    lower: tuple[float, float] = (-5.0, -15.0)
    upper: tuple[float, float] = (15.0, 3.0)

    @property
    def width(self) -> np.ndarray:
        return np.subtract(self.upper, self.lower)

    def sample(self, count: int, rng: np.random.Generator) -> Candidates:
        params = rng.uniform(self.lower, self.upper, (count, 2))
        return Candidates(params, uniform(rng, (count, self.n_features)) < self.density)

    def repair(self, candidates: Candidates, rng: np.random.Generator) -> None:
        """Clip to the bounds and give each empty mask one random feature, in place."""
        np.clip(candidates.params, self.lower, self.upper, out=candidates.params)
        empty = np.flatnonzero(~candidates.masks.any(axis=1))
        candidates.masks[empty, rng.integers(self.n_features, size=len(empty))] = True


def uniform(rng: np.random.Generator, shape: int | tuple[int, ...]) -> np.ndarray:
    """U(0, 1) in single precision, which halves the cost of a draw for each gene."""
    return rng.random(shape, dtype=np.float32)


def rare_events(rng: np.random.Generator, trials: int, probability: float) -> np.ndarray:
    """Which of `trials` independent trials succeed, at a cost that follows the successes."""
    return rng.choice(trials, rng.binomial(trials, probability), replace=False, shuffle=False)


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
