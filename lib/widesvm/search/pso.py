"""Particle swarm optimisation, with Kennedy and Eberhart's (1997) binary form for the mask."""

import numpy as np

from widesvm.search.driver import Search, Steps
from widesvm.search.space import Candidates, sigmoid, uniform


def pso(search: Search, c1: float = 2.0, c2: float = 2.0, max_velocity: float = 6.0) -> Steps:
    rng = search.rng
    agents = search.sample()
    own_best_scores = yield agents
    own_best = agents.positions()
    velocity = np.zeros_like(own_best)
    limit = np.full(velocity.shape[1], max_velocity, np.float32)
    limit[:2] = search.space.width / 5
    while True:
        x = agents.positions()
        # Bits keep an inertia of 1: with less, bits that all agree on drift back to coin flips.
        velocity[:, :2] *= 0.9 - 0.5 * search.progress
        velocity += c1 * uniform(rng, x.shape) * (own_best - x)
        velocity += c2 * uniform(rng, x.shape) * (search.best.positions() - x)
        np.clip(velocity, -limit, limit, out=velocity)

        masks = uniform(rng, agents.masks.shape) < sigmoid(velocity[:, 2:])
        agents = Candidates(agents.params + velocity[:, :2], masks)
        scores = yield agents
        better = scores > own_best_scores
        own_best[better], own_best_scores[better] = agents[better].positions(), scores[better]
