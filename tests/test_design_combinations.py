"""Batches, covariates, normalisers and several classes together, in every command."""

import numpy as np
import pandas as pd
import pytest
from cohorts import cohort, pooled
from sklearn.dummy import DummyClassifier

from widesvm import CountNormaliser, PanelSVC, assess, run_study, validate
from widesvm.assessment.design.settle import designed
from widesvm.assessment.predictor import Predictor
from widesvm.io.predictions import prediction_table
from widesvm.report import validation_wording

ROWS = np.arange(60)
QUICK = {"repeats": 1, "shuffles": 0, "verbose": False}


def classes_apart(k):
    codes, X = ROWS % k, np.random.default_rng(0).normal(size=(60, 30))
    X[:, :k] += 8 * np.eye(k)[codes]
    return X, codes


@pytest.fixture(scope="module")
def model():
    return Predictor(PanelSVC(8, 0)).fit(*cohort(0)).complete()


@pytest.mark.parametrize("k", [3, 4])
def test_a_perfect_panel_stays_perfect_beside_a_covariate(k):
    age = np.random.default_rng(1).normal(50, 10, 60)
    added = assess(*classes_apart(k), covariates=age, **QUICK).summary["added_value"]
    assert added["combined"]["balanced_accuracy"] > 0.95 > 0.5 > added["clinical"]["accuracy"]


def test_batches_that_are_long_numbers_with_gaps_keep_their_names():
    batch = np.where(ROWS == 0, np.nan, 20230101 + ROWS // 30)
    names = designed("", *classes_apart(2), batch=batch)[3].batch_names
    assert names == ["(not given)", "20230101", "20230102"]


def test_a_class_that_shares_no_batch_stops_the_run():
    X, codes = classes_apart(3)
    with pytest.raises(ValueError, match=r"holds '?2'? beside another class.*--classes"):
        assess(X, codes, batch=np.where(codes == 2, 9, ROWS // 30), **QUICK)


def test_a_moved_threshold_is_not_said_to_trail_baselines_without_one():
    X, y = cohort(0, effect=0.7)
    s = assess(X, y, sensitivity=0.99, **QUICK).summary
    assert s["heldout_specificity"]["value"] < s["heldout_sensitivity"]["value"]
    assert s["trails"] is None


def test_a_study_scores_every_trial_of_tiny_batches_or_stops():
    data, methods = {"d": classes_apart(2)}, {"svm": "linear", "guess": DummyClassifier()}
    study = run_study(data, methods, 10, progress=False, design={"batch": ROWS // 3})
    scores = study.trials.groupby("method")["balanced_accuracy"]
    assert scores.get_group("guess").tolist() == [0.5] * 10
    assert (scores.get_group("svm") > 0.8).all()
    with pytest.raises(ValueError, match="only 2 samples share a batch"):
        run_study(data, methods, 5, design={"batch": np.where(ROWS < 2, 9, ROWS % 2)})


@pytest.mark.parametrize("crossing, says", [(0, "No batch of “site”"), (3, "Within the batches")])
def test_validation_is_not_confirmed_by_a_site_effect(model, crossing, says):
    X, site = cohort(1)  # its classes stand for two sites, which differ just as the model expects
    y = site.copy()
    y.iloc[:crossing], y.iloc[60 - crossing :] = "normal", "cancer"
    sheet = pd.DataFrame({"site": site.map({"cancer": "north", "normal": "south"})})
    result = validate(model, X, y, metadata=sheet)
    assert result.balanced_accuracy > 0.75 and not result.confirmed
    assert says in validation_wording.verdict(result.summary)
    assert validate(model, X, y, metadata=sheet, batch="none").confirmed


def test_validation_takes_four_sites_for_batches_and_not_for_four_patients(model):
    X, y = cohort(1)
    result = validate(model, X, y, pd.Series(ROWS % 4, X.index, name="site"))
    assert result.confirmed and result.groups is None
    assert result.balanced_accuracy_interval == validate(model, X, y).balanced_accuracy_interval


def test_a_file_of_two_training_cohorts_is_predicted_as_each_would_be():
    def shifted(seed, lab):
        X, y = cohort(seed)
        return X + lab * np.random.default_rng(7).normal(0, 2, X.shape[1]), y

    X, y, batches = pooled(shifted(0, 0), shifted(1, 1))
    fitted = Predictor(PanelSVC(8, 0)).fit(X, y, batches=batches).complete()
    new, _, batches = pooled(shifted(2, 0), shifted(3, 1))
    np.testing.assert_allclose(
        fitted.decision_function(new), fitted.decision_function(new, batches)
    )
    with pytest.warns(UserWarning, match="matched to the wrong one"):
        prediction_table(fitted, new[fitted.panel_genes_][:1])


def test_a_sample_with_too_few_counts_for_a_size_factor_gets_no_class():
    X, y = cohort(0)
    counts = (2**X).round()
    fitted = Predictor(PanelSVC(3, 0), CountNormaliser()).fit(counts, y).complete()
    new = counts[:3].copy()
    new.loc[new.index[0], ~new.columns.isin(fitted.panel_genes_)] = np.nan
    with pytest.warns(UserWarning, match="too few to normalise"):
        assert prediction_table(fitted, new)["predicted"].isna().tolist() == [True, False, False]


def test_what_cannot_be_used_is_named():
    X, codes = classes_apart(2)
    with pytest.raises(ValueError, match="such as '>89'"):
        designed("", X, codes, covariates=pd.Series([">89", *map(str, range(20, 79))]))
    with pytest.raises(ValueError, match="groups takes one column"):
        designed("", X, codes, ["a", "b"], {"a": ROWS // 2, "b": ROWS // 4})
    with pytest.raises(ValueError, match="covariates"):
        run_study({"d": (X, codes)}, ["linear"], design={"covariates": ROWS})
