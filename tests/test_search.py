from functools import partial
from itertools import product

import numpy as np
import pytest

from widesvm.search import OPTIMIZERS, Candidates, Search, Space
from widesvm.search.space import differences

N_BITS = 60
SEARCHERS = {
    **{name: optimizer for name, optimizer in OPTIMIZERS.items() if name != "random"},
    "levy": partial(OPTIMIZERS["mdsh"], levy=True),
    "after": partial(OPTIMIZERS["mdsh"], mutate="after"),
    "chaotic": partial(OPTIMIZERS["mdsh"], chaotic=True),
}


def run(optimizer, objective, seed=0, population=20, iterations=60, n_bits=N_BITS):
    search = Search(Space(n_bits), population, iterations, np.random.default_rng(seed))
    return search.run(optimizer, objective)


def hidden_mask(seed):
    """Best, at 0, on a random mask."""
    target = np.random.default_rng([seed, 1]).random(N_BITS) < 0.5
    return lambda batch: -(batch.masks != target).mean(axis=1)


def shifted_bowl(seed):
    """Best, at 0, at a point far from the origin."""
    centre = np.random.default_rng([seed, 2]).uniform((6, -13), (13, -6))
    return lambda batch: -(((batch.params - centre) / 10) ** 2).sum(axis=1)


def both(seed):
    return lambda batch: hidden_mask(seed)(batch) + shifted_bowl(seed)(batch)


# MDSH's moves only draw C and γ together, so on those two alone it has no edge over random search.
@pytest.mark.parametrize(
    ("name", "problem"),
    [
        *product(SEARCHERS, [hidden_mask, both]),
        *product(["ga", "pso", "gwo", "hho"], [shifted_bowl]),
    ],
)
def test_beats_random_search_on_a_known_optimum(name, problem):
    def typical_best(optimizer):
        return np.median([run(optimizer, problem(seed), seed).best_score for seed in range(7)])

    assert typical_best(OPTIMIZERS["random"]) < typical_best(SEARCHERS[name]) <= 0


@pytest.mark.parametrize("name", OPTIMIZERS)
@pytest.mark.parametrize(("population", "n_bits"), [(20, N_BITS), (2, 1), (7, 3)])
def test_driver_accounts_for_every_evaluation(name, population, n_bits):
    seen, scores = [], []

    def objective(batch):
        seen.append(batch[np.arange(len(batch))])
        scores.extend(shifted_bowl(0)(batch) - batch.masks.mean(axis=1))
        return np.array(scores[-len(batch) :])

    search = run(OPTIMIZERS[name], objective, 0, population, 9, n_bits)
    per_iteration = {20: 22, 2: 3, 7: 8}[population]
    checkpoints = population + per_iteration * np.arange(10)
    visited = sum(seen[1:], seen[0])
    assert len(visited) == search.evaluations == checkpoints[-1]
    assert visited.masks.any(axis=1).all()
    assert ((visited.params >= (-5, -15)) & (visited.params <= (15, 3))).all()
    assert [row["evaluations"] for row in search.history] == checkpoints.tolist()
    best_so_far = np.maximum.accumulate(scores)[checkpoints - 1]
    assert [row["best_score"] for row in search.history] == best_so_far.tolist()
    np.testing.assert_array_equal(search.best.positions(), visited[[np.argmax(scores)]].positions())


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_the_seed_decides_the_search(name):
    first, again, other = (run(OPTIMIZERS[name], both(0), seed, 10, 5) for seed in (1, 1, 2))
    assert first.history == again.history != other.history


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_no_candidate_passes_the_cap(name):
    sizes = []

    def more_is_better(batch):
        sizes.extend(batch.masks.sum(axis=1))
        return batch.masks.mean(axis=1)

    Search(Space(30, cap=7), 10, 10, np.random.default_rng(0)).run(OPTIMIZERS[name], more_is_better)
    assert min(sizes) >= 1
    assert max(sizes) == 7


def test_thinning_adds_no_gene_and_favours_none():
    batch = Candidates(np.zeros((4000, 2)), np.tile(np.arange(8) < 6, (4000, 1)))
    Space(8, cap=3).repair(batch, np.random.default_rng(0))
    np.testing.assert_allclose(batch.masks.mean(axis=0), [0.5] * 6 + [0, 0], atol=0.03)


@pytest.mark.parametrize("width", [1, 63, 64, 65, 200])
def test_differences_are_those_of_numpy(width):
    masks, others = np.random.default_rng(width).random((2, 9, width)) < 0.5
    positions, counts = differences(masks, others)
    np.testing.assert_array_equal(positions, np.flatnonzero(masks != others))
    np.testing.assert_array_equal(counts, (masks != others).sum(axis=1))


def test_an_optimiser_may_stop_early():
    def two_batches(search):
        yield search.sample()
        yield search.sample()[:3]

    assert [row["evaluations"] for row in run(two_batches, both(0)).history] == [20, 23]


@pytest.mark.parametrize(
    "batch",
    [
        np.zeros((2, N_BITS)),
        Candidates(np.zeros((0, 2)), np.ones((0, N_BITS), bool)),
        Candidates(np.zeros((2, 2)), np.ones((2, N_BITS - 1), bool)),
        Candidates(np.zeros((2, 2)), np.ones((2, N_BITS))),
        Candidates(np.full((2, 2), np.nan), np.ones((2, N_BITS), bool)),
    ],
)
def test_a_malformed_batch_is_explained(batch):
    def optimizer(search):
        yield batch

    with pytest.raises(ValueError, match="must yield Candidates"):
        run(optimizer, both(0))
