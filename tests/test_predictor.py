import numpy as np
import pandas as pd
import pytest
from cohorts import GENES, cohort, pooled
from scipy.stats import norm, rankdata
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.preprocessing import Normalizer

from widesvm import MDSHSVC, PanelSVC, load_model, save_model
from widesvm.assessment.predictor import Predictor
from widesvm.assessment.predictor.alignment import align
from widesvm.assessment.predictor.positive_class import positive_position

PANEL = PanelSVC(8, random_state=0)


@pytest.mark.parametrize(
    "positive, other",
    [
        ("case", "control"),
        ("Cancer", "Normal"),
        ("AD", "CN"),
        ("CRC", "healthy donor"),
        ("abnormal", "normal"),
        ("ER+", "ER-"),
        ("Responder", "non-responder"),
        ("relapse", "relapse-free"),
        ("disease", "no disease"),
        ("not healthy", "healthy"),
        ("KO", "WT"),
        ("high", "low"),
        ("positive control", "negative control"),
        ("AML", "ALL"),
        (1, 0),
        (1, -1),
        (True, False),
    ],
)
def test_the_class_that_is_less_like_a_control_is_positive(positive, other):
    classes = np.unique([positive, other])
    assert classes[positive_position(classes)] == positive
    assert classes[positive_position(classes, str(other).upper())] == other


@pytest.mark.parametrize(
    "choices, classes, message",
    [
        ({"positive": "tumour"}, 2, "no class 'tumour'"),
        ({"positive": 0}, 3, "needs two classes"),
        ({"sensitivity": 0.9}, 3, "needs two classes"),
        ({"sensitivity": 90}, 2, "≤ 1"),
        ({"sensitivity": 0.9, "specificity": 0.9}, 2, "not at both"),
        ({"prevalence": 1.0}, 2, "between 0 and 1"),
        ({"prevalence": 0.1}, 3, "every class"),
        ({"prevalence": {0: 0.5, 1: 0.5}}, 3, "every class"),
    ],
)
def test_choices_that_do_not_suit_the_classes_are_refused(choices, classes, message):
    with pytest.raises(ValueError, match=message):
        Predictor(PANEL, **choices).fit(cohort(0)[0], np.arange(60) % classes)


def test_without_other_steps_it_is_its_estimator():
    (X, y), new = cohort(0), cohort(1)[0]
    model = Predictor(PANEL).fit(X, y, batches=np.arange(60) % 2).complete()
    assert model.cohort_scaler_ is None
    expected = model.estimator_.decision_function(new)
    assert np.array_equal(model.decision_function(new, np.arange(60) % 2), expected)
    assert np.array_equal(model.decision_function(new, np.full(60, 7)), expected)


@pytest.mark.parametrize("named", [True, False])
def test_the_normaliser_comes_first(named):
    (X, y), new = cohort(0), cohort(1)[0]
    X, new = (X, new[GENES[::-1]]) if named else (X.to_numpy(), new.to_numpy())
    model = Predictor(PANEL, Normalizer("l1")).fit(X, y).complete()
    depth = np.linspace(1, 9, 60)[:, None]
    np.testing.assert_allclose(model.decision_function(new * depth), model.decision_function(new))
    assert balanced_accuracy_score(y, model.predict(new)) > 0.8
    assert model.staged_predict(new * depth)[8].tolist() == model.staged_predict(new)[8].tolist()


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize(
    "estimator", [PANEL, LogisticRegression(C=0.1, max_iter=999)], ids=["panel", "other"]
)
def test_cohorts_are_scaled_one_by_one_and_a_new_one_is_aligned(estimator, named):
    X, y, batches = pooled(cohort(0, 50, lab=0), cohort(1, 40, 0.7, lab=1), cohort(2, 4, lab=0))
    new, truth, known = pooled(*(cohort(3 + lab, 500, lab=lab) for lab in (0, 1, 5)))
    X, new = (X, new) if named else (X.to_numpy(), new.to_numpy())
    labs = np.where(known == 2, 9, known)
    model = Predictor(estimator).fit(X, y, batches=batches)
    predicted = model.predict(new, labs)
    assert [*model.cohort_scaler_.names] == [0, 1]
    # The same patients, had one laboratory measured them all.
    alike = pooled(cohort(0, 50), cohort(1, 40, 0.7), cohort(2, 4))[0]
    ideal = clone(estimator).fit(alike, y).predict(pooled(*(cohort(s, 500) for s in (3, 4, 8)))[0])
    for rows in (labs == lab for lab in (0, 1, 9)):
        assert np.mean(predicted[rows] == truth[rows]) > np.mean(ideal[rows] == truth[rows]) - 0.07
    # A sample of a known cohort does not depend on the others, nor need its label.
    assert model.predict(new[600:601], labs[600:601])[0] == predicted[600]
    assert np.array_equal(model.predict(new[:1000]), predicted[:1000])


def test_a_batch_that_is_the_class_is_not_scaled_away_or_into_it():
    X, y, batches = pooled(cohort(0, 20, 1.0, lab=0), cohort(1, 20, 0.0, lab=1))
    assert Predictor(PANEL).fit(X, y, batches=batches).cohort_scaler_ is None


def test_equal_mixes_are_scaled_to_their_normal_scores():
    X, y, batches = pooled(cohort(0, 30, lab=0), cohort(1, 20, lab=1))
    scores = Predictor(LogisticRegression()).fit(X, y, batches=batches).prepared(X, batches)
    expected = norm.ppf((rankdata(X[30:], axis=0) - 0.5) / 20)
    np.testing.assert_allclose(scores[30:], expected, atol=1e-9)


def test_alignment_gives_the_training_quantiles_of_the_assumed_mix():
    training, codes = pd.DataFrame({"a": np.arange(30.0)}), np.arange(30) // 20
    new = pd.DataFrame({"a": [*np.exp(np.arange(10)), np.nan], "b": 1.0})
    # A third of the samples weigh half: as if each of them were there twice.
    mapped = align(new, training, codes, np.array([0.5, 0.5]))
    expected = np.quantile([*range(30), *range(20, 30)], np.arange(0.05, 1, 0.1), method="hazen")
    np.testing.assert_allclose(mapped["a"], [*expected, np.nan])
    assert [*mapped] == ["a"]


@pytest.mark.parametrize(
    "estimator", [PANEL, MDSHSVC(population=4, iterations=2, random_state=0)], ids=["panel", "mdsh"]
)
def test_every_step_survives_the_model_file(estimator, tmp_path):
    X, y, batches = pooled(cohort(0, 30, lab=0), cohort(1, 20, lab=1))
    model = Predictor(estimator, positive="normal").fit(X, y, batches=np.array(["a", "b"])[batches])
    save_model(model, tmp_path)
    loaded, new = load_model(tmp_path), cohort(2, lab=4)[0]
    assert loaded.positive_ == "normal"
    for data, labs in ((X, None), (new, ["c"] * 60)):
        for method in ("decision_function", "formula_predict"):
            assert np.array_equal(*(getattr(m, method)(data, labs) for m in (model, loaded)))
