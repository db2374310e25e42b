from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression

from widesvm import MDSHSVC, PanelSVC, load_model, save_model
from widesvm.estimators.calibration import fit_slope, probabilities
from widesvm.solvers.multiclass import class_pairs, winners

SHORT = {"population": 10, "iterations": 10, "random_state": 0}
MODELS = [PanelSVC(random_state=0), MDSHSVC(**SHORT), MDSHSVC(**SHORT, max_features=10)]


def cohort(n, classes=2, shift=1.0, genes=40, seed=0):
    X, y = np.random.default_rng(seed).standard_normal((n, genes)), np.arange(n) % classes
    X[:, : 2 * classes] += shift * np.eye(classes)[y].repeat(2, axis=1)
    return X, y


@pytest.mark.parametrize("classes", [2, 3, 6])
def test_consistent_decisions_give_the_softmax(classes):
    logits = np.random.default_rng(0).standard_normal((50, classes))
    positive, negative = class_pairs(classes).T
    found = probabilities(logits[:, positive] - logits[:, negative], classes, 1.7)
    assert found == pytest.approx(softmax(1.7 * logits, axis=1))


@pytest.mark.parametrize("slope", [1e-30, 1, 1e30])
@pytest.mark.parametrize("classes", [2, 3, 6])
def test_the_likeliest_class_wins_the_vote_even_in_ties_and_cycles(classes, slope):
    levels = [-1, -1e-11, 0, 1e-13, 1e-11, 2]
    decisions = np.random.default_rng(0).choice(levels, (500, len(class_pairs(classes))))
    found = probabilities(decisions, classes, slope)
    assert (found.argmax(axis=1) == winners(decisions, classes)).all()
    assert found.sum(axis=1) == pytest.approx(1)


def test_with_many_samples_the_slope_is_that_of_a_balanced_logistic_regression():
    rng = np.random.default_rng(0)
    codes = (rng.random(3000) < 0.2) * 1
    decisions, shares = rng.normal(codes - 0.5, 0.7), 0.5 / np.bincount(codes)[codes]
    oracle = LogisticRegression(C=1e6, fit_intercept=False, class_weight="balanced")
    expected = oracle.fit(decisions[:, None], codes).coef_.item()
    slope = fit_slope(decisions[None, :, None], codes, shares, np.arange(3000))
    assert slope == pytest.approx(expected, rel=0.05)


def test_copies_of_a_patient_add_no_confidence():
    codes, people = np.arange(20) % 2, np.arange(20)
    decisions = np.random.default_rng(0).normal(codes - 0.5)[None, :, None]
    once = fit_slope(decisions, codes, np.full(20, 0.05), people)
    copies = decisions.repeat(4, axis=1), codes.repeat(4), np.full(80, 1 / 80)
    assert fit_slope(*copies, people.repeat(4)) == pytest.approx(once)
    assert fit_slope(*copies, np.arange(80)) > 2 * once


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("model", MODELS)
def test_confidence_matches_accuracy_on_new_samples(model, classes, tmp_path):
    model.fit(*cohort(160, classes))
    new, truth = cohort(3000, classes, seed=1)
    chances = model.predict_proba(new)
    assert (chances.argmax(axis=1) == model.predict(new)).all()
    assert chances.max(axis=1).mean() == pytest.approx(model.score(new, truth), abs=0.08)
    assert model.probabilities(model.held_out_decisions_).shape[1:] == (160, classes)
    save_model(model, tmp_path / "model.npz")
    loaded = load_model(tmp_path / "model.npz")
    assert (loaded.predict_proba(new) == chances).all()
    assert not hasattr(loaded, "held_out_decisions_")
    if classes == 2:
        expected = expit(model.calibration_ * model.decision_function(new))
        assert chances[:, 1] == pytest.approx(expected)


@pytest.mark.parametrize("model", MODELS)
def test_on_noise_the_probabilities_stay_near_a_half(model):
    new = cohort(100, shift=0, genes=200, seed=99)[0]
    fits = (model.fit(*cohort(50, shift=0, genes=200, seed=seed)) for seed in range(25))
    chances = np.array([fit.predict_proba(new)[:, 1] for fit in fits])
    assert (np.abs(chances - 0.5) <= 0.2).mean() >= 0.95


@pytest.mark.parametrize("name", ["model", "mdsh"])
def test_a_model_of_format_1_has_no_probabilities(name):
    model = load_model(Path(__file__).parent / "stored" / "format-1" / f"{name}.npz")
    assert hasattr(model, "decision_function") and not hasattr(model, "predict_proba")
