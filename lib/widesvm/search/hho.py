"""Harris hawks optimisation (Heidari 2019), with its six moves."""

import numpy as np

from widesvm.search.driver import Search, Steps
from widesvm.search.space import levy_steps, settle, uniform


def hho(search: Search) -> Steps:
    rng, size, space = search.rng, search.population, search.space
    lower = np.append(space.lower, np.zeros(space.n_features)).astype(np.float32)
    width = np.append(space.width, np.ones(space.n_features)).astype(np.float32)
    hawks = search.sample()
    scores = yield hawks
    while True:
        X, rabbit = hawks.positions(), search.best.positions()[0]
        mean = X.mean(axis=0)
        Y, dives = np.empty_like(X), np.zeros(size, bool)
        for i, x in enumerate(X):
            r0, r1, r2, r3, r4, r5, q, r = rng.random(8).tolist()
            E = 2 * (2 * r0 - 1) * (1 - search.progress)  # the prey's energy
            J = 2 * (1 - r5)  # its jump
            if abs(E) >= 1 and q >= 0.5:  # perch by a random hawk
                other = X[rng.integers(size)]
                Y[i] = other - r1 * np.abs(other - 2 * r2 * x)
            elif abs(E) >= 1:  # perch within the family's range
                Y[i] = rabbit - mean - r3 * (lower + r4 * width)
            elif r >= 0.5 and abs(E) >= 0.5:  # soft besiege
                Y[i] = rabbit - x - E * np.abs(J * rabbit - x)
            elif r >= 0.5:  # hard besiege
                Y[i] = rabbit - E * np.abs(rabbit - x)
            else:  # soft and hard besiege with rapid dives
                Y[i] = rabbit - E * np.abs(J * rabbit - (x if abs(E) >= 0.5 else mean))
                dives[i] = True

        moved = settle(Y, rng)
        new_scores = yield moved
        # A dive counts only if it gains; one that fails is tried again with a Lévy flight.
        failed = dives & (new_scores <= scores)
        if failed.any():
            Z = Y[failed]
            Z += 0.01 * uniform(rng, Z.shape) * levy_steps(rng, Z.shape)
            retried = settle(Z, rng)
            new_scores[failed] = yield retried
            moved[failed] = retried
        accepted = ~dives | (new_scores > scores)
        hawks[accepted], scores[accepted] = moved[accepted], new_scores[accepted]
