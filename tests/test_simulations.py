import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linprog
from sklearn.metrics import hinge_loss
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVC

from widesvm import SGDSVC, datasets
from widesvm.paper import simulations as sim
from widesvm.paper.diagnostic import held_out_predictions, summarise


@pytest.mark.parametrize("shape", sim.SHAPES)
@pytest.mark.parametrize("n", [100, 200])
def test_problems_are_seeded_balanced_and_not_separable(shape, n):
    X, y = sim.simulate(shape, n)
    assert_array_equal(X, sim.simulate(shape, n)[0])
    assert not np.array_equal(X, sim.simulate(shape, n, seed=1)[0])
    assert list(np.bincount(y)) == [n // 2] * 2
    signed = (2 * y - 1)[:, None] * np.column_stack([X, np.ones(n)])
    assert linprog(np.zeros(3), -signed, -np.ones(n), bounds=(None, None)).status == 2  # infeasible


def test_lift_is_the_quadratic_kernel():
    X, _ = sim.simulate("rings", 20)
    assert_allclose(sim.lift(X) @ sim.lift(X).T, (X @ X.T) ** 2, atol=1e-12)


@pytest.mark.parametrize(("stochastic", "steps"), [(False, 200), (True, 200 * 40)])
def test_plain_descent_nears_the_optimum_of_libsvm(stochastic, steps):
    X, y = sim.simulate("clouds", 40)
    best = SVC(kernel="linear", tol=1e-8).fit(X, y)
    optimum = (best.coef_**2).sum() / 2 + 40 * hinge_loss(y, best.decision_function(X))
    assert_allclose(sim.linear_objective(np.append(best.coef_, best.intercept_), X, y), optimum)
    path = sim.plain_descent(X, y, 200, stochastic, rate=0.05)
    assert len(path) == steps + 1
    assert optimum <= sim.linear_objective(path[-1], X, y) < 1.03 * optimum


def test_draws_are_scored_on_fresh_points():
    draws = sim.repeated_draws("moons", [100], [1], draws=2)
    X, y = sim.simulate("moons", 100, seed=2)
    fresh, truth = sim.simulate("moons", 2000, seed=3)
    scaler = StandardScaler().fit(X)
    expected = 100 * SVC().fit(scaler.transform(X), y).score(scaler.transform(fresh), truth)
    assert_allclose(draws.query("draw == 1 and kernel == 'rbf'").accuracy, [expected] * 2, atol=1)
    summary = sim.summarise_draws(draws)
    assert len(summary) == 8
    assert_allclose(summary.accuracy, (summary.low + summary.high) / 2)


def test_gaps_and_times_cover_every_solver():
    X, y = sim.simulate("moons", 100)
    gaps = sim.optimality_gaps(scale(X), y, [0.01, 10])
    assert len(gaps) == 12
    assert gaps.gap.between(-1e-6, 1).all()
    assert sim.time_to_objective("rbf", "moons", [60]).solver.nunique() == 4


@pytest.mark.parametrize("kernel", sim.KERNELS)
def test_held_out_accuracy_on_the_heart_data_is_within_a_point_of_svc(kernel):
    options = sim.KERNELS[kernel]
    models = {name: SGDSVC(solver=name, random_state=0, **options) for name in ("gd", "sgd")}
    models["SVC"] = SVC(**options)
    predictions = held_out_predictions(models, StandardScaler(), *datasets.load("heart"))
    accuracy = summarise(predictions).accuracy
    assert_allclose(accuracy, accuracy["SVC"], atol=1)
