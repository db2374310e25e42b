"""A genetic algorithm with tournament selection, uniform crossover and elitism."""

import numpy as np

from widesvm.search.driver import Search, Steps
from widesvm.search.space import Candidates, rare_events


def ga(search: Search, crossover: float = 0.7, tournament: int = 3) -> Steps:
    rng, size, n_bits = search.rng, search.population, search.space.n_features
    agents = search.sample()
    scores = yield agents
    while True:
        entrants = rng.integers(size, size=(2 * size, tournament))
        winners = entrants[np.arange(2 * size), scores[entrants].argmax(axis=1)]
        first, second = agents[winners[:size]], agents[winners[size:]]

        crossed = rng.random((size, 1)) < crossover
        swapped = crossed & rng.integers(2, size=(size, n_bits), dtype=bool)
        masks = first.masks ^ (swapped & (first.masks ^ second.masks))
        params = first.params + crossed * rng.random((size, 2)) * (second.params - first.params)

        masks.flat[rare_events(rng, masks.size, 1 / n_bits)] ^= True
        params += (rng.random((size, 2)) < 0.1) * rng.normal(0, search.space.width / 10, (size, 2))

        agents = Candidates(params, masks)
        scores = yield agents
        if scores.max() < search.best_score:
            worst = [scores.argmin()]
            agents[worst], scores[worst] = search.best, search.best_score
