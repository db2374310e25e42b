import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import expit
from sklearn.datasets import make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from widesvm import datasets
from widesvm.estimators.folds import inner_folds
from widesvm.fitness import CVFitness
from widesvm.fitness.distances import Distances, fill_rbf
from widesvm.fitness.warm_start import follow, make_guide
from widesvm.search import OPTIMIZERS, Candidates, Search, Space
from widesvm.solvers import smo

SLACK = 0.01  # two solvers that each stop within 1e-3 of optimality


def problem(name):
    X, y = datasets.load(name)
    codes = np.unique(y, return_inverse=True)[1]
    return scale(X), codes, inner_folds(codes, 5, np.random.default_rng(0))[0]


def svc_decisions(X, codes, folds, candidate, weights=None):
    (C, gamma), X = 2**candidate.params, X[:, candidate.masks]
    out = np.empty((len(X), codes.max() * (codes.max() + 1) // 2))
    for train, test in PredefinedSplit(folds).split():
        model = SVC(C=C, gamma=gamma, decision_function_shape="ovo", tol=1e-6)
        model.fit(X[train], codes[train], None if weights is None else weights[train])
        out[test] = model.decision_function(X[test]).reshape(len(test), -1)
    return out


def assert_matches_sklearn(fitness, X, codes, folds, candidates):
    """Returns how many candidates had no decision near zero, and so had to match exactly."""
    scores, decisions, exact = fitness(candidates), fitness.decisions(candidates)[:, 0], 0
    for row, (score, ours) in enumerate(zip(scores, decisions, strict=True)):
        candidate = candidates[row]
        theirs = svc_decisions(X, codes, folds, candidate)
        np.testing.assert_allclose(ours, theirs, atol=SLACK, rtol=SLACK)
        svc = SVC(C=2 ** candidate.params[0], gamma=2 ** candidate.params[1])
        accuracy = cross_val_score(svc, X[:, candidate.masks], codes, cv=PredefinedSplit(folds))
        unsure = (abs(theirs) < SLACK).any(axis=1).sum()
        allowed = unsure / (5 * np.bincount(folds).min()) + 1e-11
        expected = accuracy.mean() - fitness.sparsity * candidate.masks.mean()
        assert score == pytest.approx(expected, abs=allowed)
        exact += unsure == 0
    return exact


@pytest.mark.parametrize("name", ["colon", "srbct"])
@pytest.mark.parametrize("density", [0.01, 0.05, 0.5])
def test_eq1_equals_cross_val_score(name, density):
    X, codes, folds = problem(name)
    space = Space(X.shape[1], density, upper=(15, 3 if density < 0.5 else -8))
    candidates = space.sample(16, np.random.default_rng(1))
    assert assert_matches_sklearn(CVFitness(X, codes, folds, 0.01), X, codes, folds, candidates) > 3


@pytest.mark.parametrize("name", ["mdsh", "gwo", "hho"])
def test_it_still_does_after_thousands_of_updates(name):
    X, codes, folds = problem("colon")
    fitness, batches = CVFitness(X, codes, folds, 0.01), []

    def objective(batch):
        batches.append(batch[np.arange(len(batch))])
        return fitness(batch)

    Search(Space(X.shape[1]), 20, 200, np.random.default_rng(0)).run(OPTIMIZERS[name], objective)
    assert assert_matches_sklearn(fitness, X, codes, folds, (batches[-2] + batches[-1])[:10]) > 0


@pytest.mark.parametrize("n_samples", [3, 16, 37])
def test_distances_do_not_drift_as_masks_grow_and_shrink(n_samples):
    rng = np.random.default_rng(n_samples)
    X = rng.standard_t(3, (n_samples, 700))
    X[1] = X[0]
    distances, centre = Distances(X), rng.random(700) < 0.5
    K = np.empty((-(-n_samples // 16) * 16,) * 2)
    incremental = 0
    for step in range(3000):
        density = (0.9, 0.002, 0.3)[step // 250 % 3]
        centre = np.where(rng.random(700) < 0.03, rng.random(700) < density, centre)
        masks = centre ^ (rng.random((15, 700)) < rng.choice([0.002, 0.02, 0.5], (15, 1)))
        masks[:, 0] = True
        groups = distances.plan(masks)
        assert sorted(np.concatenate([rows for rows, _ in groups])) == list(range(15))
        for rows, from_reference in groups if step % 40 == 39 else []:
            shared, corrections = distances.of_group(masks[rows], from_reference)
            incremental += from_reference
            for mask, correction in zip(masks[rows], corrections, strict=True):
                expected = cdist(X[:, mask], X[:, mask], "sqeuclidean")
                fill_rbf(K, shared, correction, 1 / expected.max())
                np.testing.assert_allclose(
                    K[:n_samples, :n_samples], np.exp(-expected / expected.max()), atol=5e-6
                )
                assert K[0, 1] == K[2, 2] == 1
    assert incremental > 50


def test_weights_and_repeats():
    X, codes = make_classification(45, 40, weights=[0.75], random_state=0)
    rng = np.random.default_rng(0)
    folds, weights = inner_folds(codes, 3, rng, repeats=2), 1 + 2.0 * codes
    candidate = Candidates(np.array([[-1.0, -5.0]]), np.ones((1, 40), bool))
    fitness = CVFitness(X, codes, folds, weights=weights)
    expected = np.array([svc_decisions(X, codes, row, candidate[0], weights) for row in folds])
    np.testing.assert_allclose(fitness.decisions(candidate)[0], expected, atol=SLACK)
    right = (expected[..., 0] > 0) == codes
    per_fold = [
        np.average(right[repeat, row == fold], weights=weights[row == fold])
        for repeat, row in enumerate(folds)
        for fold in range(3)
    ]
    assert fitness(candidate)[0] == pytest.approx(np.mean(per_fold))


def test_a_held_out_label_cannot_reach_its_own_decision():
    X, codes, folds = problem("colon")
    candidates = Space(X.shape[1], 0.02).sample(10, np.random.default_rng(0))
    flipped = np.where(folds == 2, 1 - codes, codes)
    first, second = (CVFitness(X, y, folds).decisions(candidates)[:, 0] for y in (codes, flipped))
    np.testing.assert_array_equal(first[:, folds == 2], second[:, folds == 2])
    assert (first[:, folds != 2] != second[:, folds != 2]).any()


@pytest.mark.parametrize("log_gamma", [3.0, 1000.0])
def test_an_identity_kernel_with_balanced_classes_scores_one_half(log_gamma):
    X, codes = np.random.default_rng(0).normal(size=(40, 500)), np.arange(40) % 2
    fitness = CVFitness(X, codes, np.arange(40) // 8)
    candidates = Candidates(np.array([[-5, log_gamma], [15, log_gamma]]), np.ones((2, 500), bool))
    assert fitness(candidates).tolist() == [0.5, 0.5]


@pytest.mark.parametrize(
    ("params", "mask", "message"),
    [
        ([0, 0], [False, False], "empty"),
        ([0, 0], [True], "mask of 2"),
        ([900, 0], [True, True], "must lie"),
        ([0, np.nan], [True, True], "must lie"),
    ],
)
def test_an_impossible_candidate_is_explained(params, mask, message):
    fitness = CVFitness(np.eye(4, 2), np.array([0, 1, 0, 1]), np.array([0, 0, 1, 1]))
    with pytest.raises(ValueError, match=message):
        fitness(Candidates(np.array([params], float), np.array([mask])))


def wide_problem(name):
    if name in ("colon", "srbct"):
        return problem(name)
    rng = np.random.default_rng(0)
    codes, X = np.arange(60) % 2, rng.normal(size=(60, 400))
    if name == "three factors":  # an ill-conditioned kernel, and samples that repeat
        X = (X[:, :3] + codes[:, None]) @ rng.normal(size=(3, 400)) + 0.05 * X
        X[40:] = X[:20]
    return scale(X), codes, inner_folds(codes, 5, rng)[0]


@pytest.mark.parametrize("name", ["colon", "srbct", "noise", "three factors"])
def test_a_warm_start_gives_the_score_of_solving_from_zero(name):
    X, codes, folds = wide_problem(name)
    weights = 1.0 + (codes == 0)
    fitness, scored = CVFitness(X, codes, folds, weights=weights), []

    def objective(batch):
        scored.append(fitness(batch))
        np.testing.assert_array_equal(scored[-1], fitness.accuracy(batch))
        return scored[-1]

    Search(Space(X.shape[1]), 20, 30, np.random.default_rng(0)).run(OPTIMIZERS["mdsh"], objective)
    assert fitness._guided_batches > 10


def test_newton_steps_bring_a_neighbour_near_its_solution():
    X, codes, _ = problem("colon")
    y, C = np.append(2.0 * codes - 1, [0, 0]), np.full(64, 100.0)

    def kernel(genes):
        return np.pad(np.exp(-cdist(X[:, genes], X[:, genes], "sqeuclidean") / 4000), (0, 2))

    def solution(K):
        beta = np.zeros(64)
        smo.solve(K, y, C, beta, y.copy(), 1e-9, 10**6)
        return beta

    old, new, state = kernel(slice(1000)), kernel(slice(5, 1005)), np.empty((6, 64))
    follow(make_guide(old, solution(old)[None], C), 0, new, y, C, state)
    beta, gradient = state[:2]
    assert abs(beta - solution(new)).max() < abs(solution(old) - solution(new)).max() / 5
    assert abs(beta.sum()) < 1e-9
    assert (y * beta >= 0).all()
    np.testing.assert_allclose(gradient, y - new @ beta, atol=1e-9)


def test_the_smooth_fitness_is_the_mean_sigmoid_of_the_margins():
    X, codes = make_classification(45, 6, random_state=0)
    folds, candidate = np.arange(45) % 3, Candidates(np.array([[0.0, -3]]), np.ones((1, 6), bool))
    margins = (2 * codes - 1) * svc_decisions(X, codes, folds, candidate[0])[:, 0]
    score = CVFitness(X, codes, folds, 0.1, smooth=True)(candidate)[0]
    assert score == pytest.approx(expit(4 * margins).mean() - 0.1, abs=1e-3)


@pytest.mark.parametrize("smooth", [False, True])
def test_a_candidate_beyond_the_solver_ranks_last(smooth, monkeypatch):
    monkeypatch.setattr(smo, "step_limit", lambda n: 5000)
    rng = np.random.default_rng(0)
    X, codes = rng.normal(size=(200, 4)), np.arange(200) % 2
    fitness = CVFitness(X, codes, np.arange(200) % 5, 0.01, smooth=smooth)
    candidates = Candidates(np.array([[15.0, -1], [0, -1]]), np.ones((2, 4), bool))
    hard, easy = fitness(candidates)
    assert hard < 0 < easy
    assert fitness.solved == fitness.unsolved == 1
    with pytest.warns(ConvergenceWarning, match="rough"):
        assert np.isfinite(fitness.decisions(candidates)).all()
