"""The one loop that runs any optimiser: it owns the budget, the history and the best so far."""

from collections.abc import Callable, Generator

import numpy as np

from widesvm.search.space import Candidates, Space

Steps = Generator[Candidates, np.ndarray, None]
Objective = Callable[[Candidates], np.ndarray]


class Search:
    """Maximise an objective with an optimiser, a generator that does `scores = yield candidates`.

    The optimiser receives this object, and may read `space`, `population`, `rng`, `progress`,
    `best` and `best_score`. What it puts in `notes` joins the history. Its candidates are repaired
    in place before they are scored.

    Every optimiser gets the evaluations that MDSH spends: the first population, and then in each
    iteration as many offspring and a tenth as many mutants.
    """

    def __init__(
        self, space: Space, population: int, iterations: int, rng: np.random.Generator
    ) -> None:
        self.space, self.population, self.rng = space, population, rng
        self._per_iteration = population + share(population, 0.1)
        self.budget = population + iterations * self._per_iteration
        self.evaluations = 0
        self.best = space.sample(0, rng)
        self.best_score = -np.inf
        self.notes: dict[str, float] = {}
        self.history: list[dict[str, float]] = []
        self._scores_this_iteration: list[np.ndarray] = []

    @property
    def progress(self) -> float:
        """τ, the share of the budget spent."""
        return self.evaluations / self.budget

    def sample(self) -> Candidates:
        """A random population."""
        return self.space.sample(self.population, self.rng)

    def run(
        self,
        optimizer: Callable[["Search"], Steps],
        objective: Objective,
        on_batch: Callable[[int], object] = lambda size: None,
    ) -> "Search":
        """Spend the budget exactly, unless the optimiser returns before that."""
        steps = optimizer(self)
        if not isinstance(steps, Generator):
            raise ValueError("An optimiser must be a generator: `scores = yield candidates`.")
        scores = None
        while self.evaluations < self.budget:
            try:
                batch = next(steps) if scores is None else steps.send(scores)
            except StopIteration:
                break
            self._check(batch)
            self.space.repair(batch, self.rng)
            batch = batch[: self.budget - self.evaluations]
            scores = objective(batch)
            self._record(batch, scores)
            on_batch(len(batch))
        if not self.evaluations:
            raise ValueError("The optimiser yielded no candidates.")
        if self._scores_this_iteration:
            self._close_iteration()
        return self

    def _check(self, batch: Candidates) -> None:
        if not (
            isinstance(batch, Candidates)
            and len(batch) > 0
            and batch.params.shape == (len(batch), 2)
            and batch.params.dtype.kind == "f"
            and not np.isnan(batch.params).any()
            and batch.masks.shape == (len(batch), self.space.n_features)
            and batch.masks.dtype == bool
        ):
            raise ValueError(
                "An optimiser must yield Candidates with n ≥ 1 rows: float params of shape (n, 2) "
                f"without NaN, and boolean masks of shape (n, {self.space.n_features})."
            )

    def _record(self, batch: Candidates, scores: np.ndarray) -> None:
        """Cut the batch where iterations end, so that all histories share one evaluation axis."""
        start = 0
        while start < len(batch):
            checkpoint = self.population + len(self.history) * self._per_iteration
            part = scores[start : start + checkpoint - self.evaluations]
            if part.max() > self.best_score:
                self.best, self.best_score = batch[[start + part.argmax()]], float(part.max())
            self._scores_this_iteration.append(part.copy())
            self.evaluations += len(part)
            start += len(part)
            if self.evaluations == checkpoint:
                self._close_iteration()

    def _close_iteration(self) -> None:
        log_C, log_gamma = self.best.params[0]
        self.history.append(
            {
                "iteration": len(self.history),
                "evaluations": self.evaluations,
                "best_score": self.best_score,
                "mean_score": float(np.concatenate(self._scores_this_iteration).mean()),
                "n_features": int(np.count_nonzero(self.best.masks)),
                "C": 2.0**log_C,
                "gamma": 2.0**log_gamma,
                **self.notes,
            }
        )
        self._scores_this_iteration = []


def share(count: int, fraction: float) -> int:
    """That fraction of `count`, and at least one unless the fraction is zero."""
    return max(round(fraction * count), 1) if fraction else 0
