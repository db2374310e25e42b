"""Each equation of the MDSH paper, on a case worked out on paper or by quadrature."""

from functools import partial

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from widesvm.search import Candidates, Search, Space, mdsh
from widesvm.search.space import centred_sigmoid, elite, levy_steps, sigmoid

SCORES = np.array([0.5, 0.9, 0.6])


def test_eq2_bounds():
    space, rng = Space(3), np.random.default_rng(0)
    batch = Candidates(np.array([[99.0, 99.0], [-99.0, -99.0]]), np.zeros((2, 3), bool))
    space.repair(batch, rng)
    np.testing.assert_array_equal(2**batch.params, [[32768, 8], [1 / 32, 1 / 32768]])
    assert batch.masks.sum(axis=1).tolist() == [1, 1]


def test_eq4_hunger():
    np.testing.assert_allclose(mdsh.hunger(SCORES), [1, 0, 0.75])
    np.testing.assert_array_equal(mdsh.hunger(np.ones(3)), 0)


def test_eq5_hunger_games_move():
    # H = 0.75, U = 0.4: x + 0.3 (peer − x)
    moved = mdsh.move(np.array([2.0, -10]), np.array([12.0, -5]), 0.75 * 0.4, 0)
    np.testing.assert_allclose(moved, [5, -8.5])


def test_eq6_slime_weight():
    np.testing.assert_allclose(mdsh.slime_weight(SCORES), [0, 1, 0.25])
    np.testing.assert_array_equal(mdsh.slime_weight(np.ones(3)), 0)


def test_eq7_slime_mould_move():
    # 0.25·10 + 0.75·2 + 0.1·1.5·8 = 5.2 and 0.25·(−8) + 0.75·(−4) + 0.1·(−2)·4 = −5.8
    moved = mdsh.move(np.array([2.0, -4]), np.array([10.0, -8]), 0.25, 0.1 * np.array([1.5, -2]))
    np.testing.assert_allclose(moved, [5.2, -5.8])


def test_eq8_transfers():
    x = np.array([0, 0.5, 1])
    np.testing.assert_allclose(sigmoid(x), [0.5, 0.622459, 0.731059], atol=1e-6)
    np.testing.assert_allclose(centred_sigmoid(x), [0.006693, 0.5, 0.993307], atol=1e-6)


@pytest.mark.parametrize(
    ("transfer", "formula"), [(sigmoid, expit), (centred_sigmoid, lambda x: expit(10 * x - 5))]
)
def test_bits_are_drawn_as_eqs_7_and_8_say(transfer, formula):
    rng, repeats = np.random.default_rng(0), 100_000
    own, best = np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1])
    weights, alphas = np.array([0.3, 0.8]), np.array([0.0, 0.4])
    agents, targets = (
        Candidates(np.zeros((2, 2)), np.tile(bits.astype(bool), (2, repeats)))
        for bits in (own, best)
    )
    moved = mdsh.approach(agents, targets, weights, alphas, rng.standard_normal, transfer, rng)

    normal = stats.norm.ppf((np.arange(10_000) + 0.5) / 10_000)[:, None]
    for mask, w, alpha in zip(moved.masks, weights, alphas, strict=True):
        x = w * best + (1 - w) * own + alpha * normal * abs(best - own)
        expected = formula(x.clip(0, 1)).mean(axis=0)
        error = np.sqrt(expected * (1 - expected) / repeats)
        assert (abs(mask.reshape(-1, 4).mean(axis=0) - expected) < 4 * error).all()


def first_offspring(**options):
    search = Search(Space(5), 3, 1, np.random.default_rng(4))
    steps = mdsh.mdsh(search, **options)
    parents = next(steps).params.copy()
    return parents, steps.send(SCORES.copy()).params[:3]


def test_sma_alone_pulls_each_agent_to_the_best_by_its_weight():
    (worst, best, middle), children = first_offspring(switch=0, alpha=0)
    np.testing.assert_allclose(children, [worst, best, 0.25 * best + 0.75 * middle])


def test_hgs_alone_moves_along_the_line_to_a_peer_and_leaves_the_best():
    parents, children = first_offspring(switch=1)
    np.testing.assert_array_equal(children[1], parents[1])
    for agent, hunger in ((0, 1), (2, 0.75)):
        peers = np.delete(parents, agent, axis=0)
        shares = (children[agent] - parents[agent]) / (peers - parents[agent])
        assert any(np.isclose(a, b) and 0 < a < hunger for a, b in shares)


def test_switch():
    cases = {(1, 0): 0.9, (0.5, 0.2): 0.5, (0, 0): 0.1, (0.05, 1): 0.9, (1.3, 0): 0.9}
    assert {case: mdsh.adaptive_switch(*case) for case in cases} == pytest.approx(cases)


def test_variance_is_that_of_the_scaled_positions():
    space = Space(30)
    agents = space.sample(300, np.random.default_rng(0))
    scaled = np.hstack([agents.params / (20, 18), agents.masks])
    assert mdsh.variance(agents, space.width) == pytest.approx(scaled.var(axis=0).sum())


def test_mutation_flips_a_tenth_of_the_bits_in_a_tenth_of_the_agents():
    agents = Candidates(np.zeros((50, 2)), np.zeros((50, 200), bool))
    _, copies = mdsh.mutants(agents, 0.1, np.random.default_rng(0))
    assert copies.masks.sum(axis=1).tolist() == [20] * 5
    assert not agents.masks.any()


@pytest.mark.parametrize("mutate", ["before", "after"])
def test_only_in_the_printed_order_do_hopeless_mutants_breed(mutate):
    """Every newcomer is worse than all before it, so elitism alone keeps the first population."""
    batches = []

    def ever_worse(batch):
        batches.append(batch.masks.copy())
        return np.full(len(batch), -float(len(batches)))

    options = partial(mdsh.mdsh, switch=0, alpha=0, mutation=0.5, mutate=mutate)
    Search(Space(1000, density=0.01), 10, 4, np.random.default_rng(0)).run(options, ever_worse)
    sizes = {"before": [10, 15, 15], "after": [10, 10, 5]}[mutate]
    assert [len(batch) for batch in batches[:3]] == sizes
    offspring = batches[3][:10]
    assert (offspring.mean(axis=1) > 0.4).sum() == {"before": 0, "after": 5}[mutate]


def test_elitism_keeps_the_top():
    agents = Candidates(np.arange(6.0).reshape(3, 2), np.eye(3, dtype=bool))
    kept, scores = elite(agents, SCORES, 2)
    assert scores.tolist() == [0.9, 0.6]
    assert kept.params[:, 0].tolist() == [2, 4]


def test_levy_steps_have_a_tail_of_index_one_and_a_half():
    steps = abs(levy_steps(np.random.default_rng(0), (1_000_000,)))
    assert (steps > 10).sum() / (steps > 40).sum() == pytest.approx(4**1.5, rel=0.1)
