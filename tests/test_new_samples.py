"""`prediction_table` and `validate` on samples that the model has not seen."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cohorts import GENES, cohort, pooled
from sklearn.metrics import balanced_accuracy_score, recall_score, roc_auc_score

from widesvm import ExactSVC, PanelSVC, datasets, load_model, validate
from widesvm.assessment.predictor import Predictor
from widesvm.estimators.counts import CountNormaliser
from widesvm.io.predictions import needed_features, prediction_table
from widesvm.report import validation_wording as wording

pytestmark = pytest.mark.filterwarnings("error")
STORED = Path(__file__).parent / "stored" / "format-1"


def fitted(X, y, batches=None, **choices):
    estimator = PanelSVC(8, random_state=0, tolerance=None)
    return Predictor(estimator, **choices).fit(X, y, batches=batches).complete()


@pytest.fixture(scope="module")
def model():
    return fitted(*cohort(0, 80))


@pytest.mark.parametrize("only_the_panel", [False, True])
@pytest.mark.parametrize(
    "change, cause",
    [
        (lambda X: 2**X, "training values look like logarithms"),
        (lambda X: X * np.log10(2), "Another unit"),
        (lambda X: X + 1.6, "Another unit"),
        (lambda X: (X - X.mean()) / X.std(), "Another unit"),
    ],
)
def test_another_scale_stops_until_it_is_aligned(model, change, cause, only_the_panel):
    X, y = cohort(1, 100)
    X = X[needed_features(model)] if only_the_panel else X
    with pytest.raises(ValueError, match=f"{cause}.*pass --align"):
        prediction_table(model, change(X))
    told = []
    table = prediction_table(model, change(X), align="auto", say=told.append)
    assert balanced_accuracy_score(y, table["predicted"]) > 0.85
    assert "50% “cancer”" in told[0] and "at least 10 samples" in told[0]
    pd.testing.assert_frame_equal(table, prediction_table(model, X, align=True))
    with pytest.warns(UserWarning, match="may be void"):
        plain = prediction_table(model, change(X), align=False)
    assert np.array_equal(plain["score"], model.decision_function(change(X)))


def test_a_narrower_spread_about_the_same_centre_stops():
    (X, y), new = cohort(0), cohort(1)[0]
    with pytest.raises(ValueError, match="not on the training scale"):
        prediction_table(fitted(X - X.mean(), y), (new - new.mean()) * np.log10(2))


@pytest.mark.parametrize("align", ["check", "auto"])
@pytest.mark.parametrize("n, cases", [(1, 0), (1, 1), (3, 1), (40, 0), (40, 1), (2000, 1)])
def test_other_patients_on_the_same_scale_are_taken_as_they_are(model, n, cases, align):
    X = cohort(n, n, cases)[0]
    assert np.array_equal(
        prediction_table(model, X, align=align)["score"], model.decision_function(X)
    )


def test_older_patients_in_a_clinical_table_are_no_change_of_scale():
    X, y = datasets.load("heart")
    model, new = fitted(X[::2], y[::2]), X[1::2]
    assert prediction_table(model, new[new["age"] > 55])["predicted"].notna().all()
    with pytest.raises(ValueError, match="not on the training scale"):
        prediction_table(model, new.assign(ldl=new["ldl"] * 38.7))


def test_a_far_sample_gets_no_class_and_few_samples_no_alignment(model):
    X = cohort(1, 9)[0]
    X.iloc[4] = 2 ** X.iloc[4]
    with pytest.warns(UserWarning, match="no prediction, for 's1-4'"):
        table = prediction_table(model, X)
    assert table.isna().all(axis=1).tolist() == [row == 4 for row in range(9)]
    for few in (X[4:5], X + 5):
        for align in ("check", "auto"):
            with pytest.raises(ValueError, match=f"at least 10, and this has {len(few)}"):
                prediction_table(model, few, align=align)


def test_a_stated_case_share_moves_the_alignment(model):
    X, y = cohort(1, 400, 0.1, lab=1)
    shares = (None, 0.1, {"cancer": 0.1, "normal": 0.9})
    called = [prediction_table(model, X, align="auto", case_share=s)["predicted"] for s in shares]
    assert called[1].equals(called[2])
    assert np.mean(called[1] == y) > 0.88 > 0.75 > np.mean(called[0] == y)


def test_a_few_absent_genes_count_as_missing_on_request(model):
    X, panel = cohort(1)[0], needed_features(model)
    with pytest.raises(ValueError, match="--allow-absent"):
        prediction_table(model, X.drop(columns=panel[-2:]))
    with pytest.raises(ValueError, match="At most 2 of its 8"):
        prediction_table(model, X.drop(columns=panel[-3:]), allow_absent=True)
    with pytest.warns(UserWarning, match="count as missing"):
        table = prediction_table(model, X.drop(columns=panel[-2:]), allow_absent=True)
    X[panel[-2:]] = np.nan
    assert np.array_equal(table["score"], model.decision_function(X))


def test_a_joint_pair_is_not_traded_for_a_linear_score():
    def paired(seed):
        X = cohort(seed, 200, effect=0)[0]
        return X, (X["g7"] > X["g7"].median()) ^ (X["g9"] > X["g9"].median())

    new, truth = paired(1)
    model = fitted(*paired(0))
    result, same_scale = validate(model, 2**new, truth), validate(model, new, truth)
    assert result.aligned and result.confirmed and not result.broad_score
    assert result.balanced_accuracy == pytest.approx(same_scale.balanced_accuracy, abs=0.05)


def test_a_file_may_mix_the_training_cohorts():
    model = fitted(*pooled(cohort(0, lab=0), cohort(1, lab=1)))
    X, _, labs = pooled(cohort(2, 30, lab=0), cohort(3, 5, 1, lab=1))
    np.testing.assert_allclose(
        prediction_table(model, X)["score"], model.decision_function(X, labs)
    )
    with pytest.raises(ValueError, match="not on the training scale"):
        prediction_table(model, cohort(2, lab=2)[0])


def test_the_figures_are_those_of_the_predictions(model):
    X, y = cohort(1, 90, 0.3)
    result, cases = validate(model, X[GENES[::-1]], y.str.upper()), y == "cancer"
    predicted = model.predict(X)
    assert result.confirmed and not result["aligned"] and result.in_training == 0
    assert result.positive == "cancer"
    assert result.balanced_accuracy == pytest.approx(balanced_accuracy_score(y, predicted))
    assert result.auc == pytest.approx(roc_auc_score(cases, -model.decision_function(X)))
    assert result.sensitivity == pytest.approx(recall_score(y, predicted, pos_label="cancer"))
    other = validate(model, X, y, positive="normal")
    assert (other.specificity, other.npv) == (result.sensitivity, result.ppv)
    assert model.positive_ == "cancer"
    genes = result.genes.set_index("gene")
    assert genes.loc["g1", "validation_auc"] == pytest.approx(roc_auc_score(cases, X["g1"]))
    trained = cohort(0, 80)
    before = roc_auc_score(trained[1] == "cancer", trained[0]["g1"])
    assert genes.loc["g1", "training_auc"] == pytest.approx(before)


def test_labels_reach_only_the_scoring(model):
    X, y = cohort(1, lab=3)
    real, shuffled = (
        validate(model, X, labels) for labels in (y, np.random.default_rng(0).permutation(y))
    )
    pd.testing.assert_series_equal(real.predictions["score"], shuffled.predictions["score"])
    assert real.aligned and real.confirmed and not shuffled.confirmed
    unaligned = balanced_accuracy_score(y, model.predict(X))
    assert real.unaligned["balanced_accuracy"] == pytest.approx(unaligned)
    swapped = validate(model, X, y.to_numpy()[::-1])
    assert "labels are swapped" in wording.verdict(swapped.summary)


@pytest.mark.parametrize("change", [lambda X: X, lambda X: X.round(1), lambda X: 2**X])
def test_training_samples_are_noticed_and_left_out(model, change):
    (old, labels), fresh = cohort(0, 80), cohort(1, 50)
    X, y, part = pooled(fresh, (old[35:45], labels[35:45]))
    result = validate(model, change(X).reset_index(drop=True), y.to_numpy())
    assert result.predictions["in_training"].tolist() == part.astype(bool).tolist()
    assert (result.scored, result.independent) == (50, True)
    again = validate(model, change(old), labels)
    assert not again.confirmed and "no validation" in wording.verdict(again.summary)


def test_so_are_the_other_samples_of_those_patients(model):
    old, labels = cohort(0, 80)
    X, y, _ = pooled(cohort(1, 20), (old[:1], labels[:1]))
    result = validate(model, X, y, groups=np.arange(21) % 20)
    assert (result.in_training, result.scored) == (2, 19)


@pytest.mark.parametrize(
    "labels, message",
    [
        (["tumour", "normal"], "no class 'tumour'.*--rename"),
        (["cancer", "cancer"], "two classes"),
        (["cancer", None], "missing labels"),
    ],
)
def test_labels_that_cannot_be_scored_are_refused(model, labels, message):
    with pytest.raises(ValueError, match=message):
        validate(model, cohort(1)[0], np.array(labels * 30, object))


def test_many_classes_and_bare_estimators():
    X, y = datasets.load("srbct")
    bare = PanelSVC(random_state=0).fit(X[::2], y[::2])
    for model in (bare, fitted(X[::2], y[::2])):
        result = validate(model, np.log(X[1::2]), y[1::2])
        assert result.aligned and result.balanced_accuracy > 0.8 and result.auc > 0.95
        assert set(result.classes["label"]) == set(y) and result.positive is None
    with pytest.warns(UserWarning, match="outside the range"):
        prediction_table(bare, np.log(X))
    svm = ExactSVC().fit(*(part.to_numpy() for part in cohort(0)))
    result = validate(svm, *(part.to_numpy() for part in cohort(1)))
    assert result.confirmed and "nothing by which to check" in wording.decisions(result.summary)[0]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", ["model", "mdsh", "exact", "sgd"])
def test_format_1_models_are_validated(name):
    record = json.loads((STORED / "expected.json").read_bytes())
    model, X = load_model(STORED / f"{name}.npz"), pd.DataFrame(record["samples"])
    table = prediction_table(model, X)
    assert table["predicted"].tolist() == record[name]["predicted"]
    assert [*table] == ["predicted", "score"]
    assert validate(model, X, record[name]["predicted"], align=False).balanced_accuracy == 1


def test_a_gap_that_means_undetected_is_no_missing_value():
    (X, y), (new, truth) = cohort(0, effect=0), cohort(1, effect=0)
    X.loc[y == "normal", "g3"] = new.loc[truth == "normal", "g3"] = np.nan
    model = Predictor(PanelSVC(random_state=0)).fit(X, y).complete()
    for table in (new, 2**new, new[needed_features(model)]):
        result = validate(model, table, truth)
        assert result.scored == 60 and result.ways.query("way != 'unaligned'")["value"].min() == 1
        assert result.genes["validation_auc"][0] == 1
    assert prediction_table(model, new[["g3"]][-1:])["predicted"].tolist() == ["normal"]
    with pytest.raises(ValueError, match="undetected"):
        prediction_table(fitted(X, y), new.drop(columns="g3"), allow_absent=True)


@pytest.mark.parametrize("align", [False, True])
def test_probabilities_agree_with_the_class_and_follow_the_prevalence(model, align):
    X, y = cohort(1, 600)
    equal = prediction_table(model, X, align=align)
    assert [*equal] == ["predicted", "score", "probability_cancer", "probability_normal"]
    p = equal["probability_cancer"]
    assert np.array_equal(p > 0.5, equal["predicted"] == "cancer")
    assert np.array_equal(p > 0.5, equal["score"] < 0)
    assert 0.5 < validate(model, X, y, align=align).calibration_slope < 2
    rare = prediction_table(model, X, align=align, prevalence=0.1)
    np.testing.assert_allclose(rare["probability_cancer"], p / (p + 9 * (1 - p)))
    assert rare["predicted"].equals(equal["predicted"])


def test_a_prevalence_stays_with_its_class():
    model, (X, y) = fitted(*cohort(0), prevalence=0.1), cohort(1)
    np.testing.assert_allclose(model.predict_proba(X), prediction_table(model, X).iloc[:, 2:])
    assert validate(model, X, y, positive="normal").npv == pytest.approx(validate(model, X, y).ppv)


@pytest.mark.parametrize("positive", ["cancer", "normal"])
@pytest.mark.parametrize("aim", ["sensitivity", "specificity"])
def test_a_threshold_reaches_its_aim_on_new_samples(aim, positive):
    X, y = cohort(99, 400, effect=0.5)
    choices = {aim: 0.9, "positive": positive}
    models = [fitted(*cohort(seed, 100, effect=0.5), **choices) for seed in range(5)]
    for table in (X, 2**X):
        assert 0.85 < np.mean([validate(model, table, y)[aim] for model in models]) < 0.95


def test_the_broad_score_keeps_to_the_cap_and_the_users_constraints():
    forced = ["g70", "g71", "g72", "g73"]
    model = (
        Predictor(PanelSVC(6, 0, include=forced, exclude=["g0"])).fit(*cohort(0, 200)).complete()
    )
    assert validate(model, *cohort(1, lab=1)).broad_genes == [*forced, "g1", "g2"]


def test_strangers_with_equal_values_are_not_taken_for_training_samples():
    (X, y), (new, truth) = cohort(0), cohort(1, 300)
    rare = X.iloc[:, :12].quantile(0.8)
    X, new = ((table[rare.index] > rare) * 1.0 for table in (X, new))
    assert len(new.merge(X)) > 0
    result = validate(fitted(X, y), new, truth)
    assert result.in_training is None and result.scored == 300


def test_patients_of_a_new_kind_beside_ordinary_ones_are_no_change_of_scale(model):
    X = cohort(1, 100)[0]
    strange = X + np.random.default_rng(0).normal(0, 1.2, len(GENES))
    assert prediction_table(model, pd.concat([X[::2], strange[1::2]]))["predicted"].notna().all()
    with pytest.raises(ValueError, match="not on the training scale"):
        prediction_table(model, strange)


def test_a_model_of_counts_takes_any_depth_and_no_other_unit():
    def counts(seed):
        X, y = cohort(seed)
        return pd.DataFrame(np.random.default_rng(seed).poisson(2**X), X.index, GENES), y

    model, (X, y) = fitted(*counts(0), normaliser=CountNormaliser()), counts(1)
    table = prediction_table(model, X)
    pd.testing.assert_frame_equal(prediction_table(model, 3 * X[needed_features(model)]), table)
    logs, panel = np.log2(X + 1), X[model.panel_genes_]
    for other, cause in ((logs, "look like logarithms"), (logs - 7, "Negative"), (panel, "lack")):
        with pytest.raises(ValueError, match=cause):
            prediction_table(model, other)
        assert validate(model, other, y).balanced_accuracy > 0.8
    with pytest.raises(ValueError, match="not whole numbers"):
        prediction_table(model, X[:1] / 7.3)
