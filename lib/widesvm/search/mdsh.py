"""MDSH, the hybrid of Hunger Games Search and the Slime Mould Algorithm (Algorithm 1)."""

from collections import deque
from collections.abc import Callable

import numpy as np

from widesvm.search.driver import Search, Steps, share
from widesvm.search.space import (
    Candidates,
    centred_sigmoid,
    differences,
    elite,
    levy_steps,
    rare_events,
    sigmoid,
    uniform,
)

EPSILON = 1e-12
STALL_WINDOW = 10
TRANSFERS = {"centred": centred_sigmoid, "literal": sigmoid}


def mdsh(
    search: Search,
    switch: str | float = "adaptive",
    alpha: float = 0.1,
    transfer: str = "centred",
    mutation: float = 0.1,
    levy: bool = False,
    chaotic: bool = False,
    mutate: str = "before",
) -> Steps:
    """`switch` is p_h, the chance of an HGS move: 1 gives HGS alone and 0 gives SMA alone.

    `mutation` is the share of the agents that mutate, and of their bits. `levy` puts Lévy steps
    in place of eq. 7's normal noise; `chaotic` puts the logistic map in place of eq. 5's U(0, 1).
    Mutants compete for survival, or with `mutate="after"` take the place of survivors, as printed.
    """
    if switch != "adaptive" and (isinstance(switch, str) or not 0 <= switch <= 1):
        raise ValueError(f"switch must be 'adaptive' or a probability; got {switch!r}.")
    if transfer not in TRANSFERS:
        raise ValueError(f"transfer must be 'centred' or 'literal'; got {transfer!r}.")
    if mutate not in ("before", "after"):
        raise ValueError(f"mutate must be 'before' or 'after' selection; got {mutate!r}.")
    if not (0 <= mutation <= 1 and 0 <= alpha < np.inf):
        raise ValueError("mutation must lie in [0, 1], and alpha must be finite and not negative.")
    rng, size = search.rng, search.population
    agents = search.sample()
    scores = yield agents
    first_variance = variance(agents, search.space.width)
    stalled = deque([False] * STALL_WINDOW, STALL_WINDOW)
    U = rng.random(size)

    def noise(shape: tuple[int, ...]) -> np.ndarray:
        return levy_steps(rng, shape) if levy else rng.standard_normal(shape, dtype=np.float32)

    while True:
        diversity = variance(agents, search.space.width) / first_variance
        p_h = adaptive_switch(diversity, sum(stalled) / STALL_WINDOW)
        p_h = p_h if switch == "adaptive" else float(switch)
        search.notes.update(diversity=diversity, p_hgs=p_h)

        explores = rng.random(size) < p_h
        peers = (np.arange(size) + rng.integers(1, size, size)) % size
        U = 4 * U * (1 - U) if chaotic else rng.random(size)
        targets = agents[np.where(explores, peers, scores.argmax())]
        if scores.max() < (record := search.best_score):  # the best has mutated away
            targets[~explores] = search.best
        offspring = approach(
            agents,
            targets,
            pull=np.where(explores, hunger(scores) * U, slime_weight(scores)),
            alpha=np.where(explores, 0.0, alpha),
            noise=noise,
            transfer=TRANSFERS[transfer],
            rng=rng,
        )
        if mutate == "before":
            offspring += mutants(agents, mutation, rng)[1]
        new_scores = yield offspring
        agents, scores = elite(offspring + agents, np.append(new_scores, scores), size)
        if mutate == "after" and mutation:
            rows, changed = mutants(agents, mutation, rng)
            scores[rows] = yield changed
            agents[rows] = changed
        stalled.append(search.best_score <= record)


def hunger(scores: np.ndarray) -> np.ndarray:
    """Eq. 4."""
    return (scores.max() - scores) / (np.ptp(scores) + EPSILON)


def slime_weight(scores: np.ndarray) -> np.ndarray:
    """Eq. 6."""
    return (scores - scores.min()) / (np.ptp(scores) + EPSILON)


def move(x: np.ndarray, target: np.ndarray, pull: np.ndarray, jitter: np.ndarray) -> np.ndarray:
    """Eq. 5 (a peer, pull H·U, no jitter) and eq. 7 (the best, pull w, jitter α·N) in one form."""
    return x + pull * (target - x) + jitter * np.abs(target - x)


def approach(
    agents: Candidates,
    targets: Candidates,
    pull: np.ndarray,
    alpha: np.ndarray,
    noise: Callable[[tuple[int, ...]], np.ndarray],
    transfer: Callable[[np.ndarray], np.ndarray],
    rng: np.random.Generator,
) -> Candidates:
    """Move each agent towards its target, and redraw each of its bits by eq. 8."""
    jitter = alpha[:, None] * noise(agents.params.shape)
    params = move(agents.params, targets.params, pull[:, None], jitter)

    # Where agent and target agree, a bit stays at 0 or 1, so only its rare flips need drawing.
    old = agents.masks.ravel()
    new = old.copy()
    flip_chance = np.abs(transfer(np.array([0.0, 1.0])) - [0, 1])
    picked = rare_events(rng, old.size, flip_chance.max())
    new[picked] ^= rng.random(len(picked)) * flip_chance.max() < flip_chance[old[picked] * 1]

    apart, per_agent = differences(agents.masks, targets.masks)
    pulls, alphas = np.repeat(np.array([pull, alpha], np.float32), per_agent, axis=1)
    x = old[apart].astype(np.float32)
    x = np.clip(move(x, 1 - x, pulls, alphas * noise(x.shape)), 0, 1)
    new[apart] = uniform(rng, len(x)) < transfer(x)
    return Candidates(params, new.reshape(agents.masks.shape))


def variance(agents: Candidates, width: np.ndarray) -> float:
    """Summed over all coordinates, each scaled to [0, 1]."""
    set_bits = agents.masks.view(np.uint8).sum(axis=0, dtype=np.min_scalar_type(len(agents)))
    frequency = set_bits / len(agents)
    return float((frequency * (1 - frequency)).sum() + (agents.params / width).var(axis=0).sum())


def adaptive_switch(diversity: float, stall: float) -> float:
    """p_h: high while the population is diverse, low as it converges, high again if it stalls.

    `diversity` is the variance as a share of the first population's; `stall` is the share of the
    last ten iterations in which the best score did not rise.
    """
    return 0.1 + 0.8 * min(max(diversity, stall), 1.0)


def mutants(
    agents: Candidates, rate: float, rng: np.random.Generator
) -> tuple[np.ndarray, Candidates]:
    """Section 4.3: a share of the rows, and their copies with that share of the bits flipped."""
    rows = rng.choice(len(agents), share(len(agents), rate), replace=False)
    copies = agents[rows]
    for mask in copies.masks:
        mask[rng.choice(len(mask), share(len(mask), rate), replace=False, shuffle=False)] ^= True
    return rows, copies
