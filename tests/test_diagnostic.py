import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_predict, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from widesvm import datasets
from widesvm.evaluation.diagnostic import held_out_predictions, summarise


@pytest.mark.parametrize("model", [LogisticRegression(), GaussianNB()])
def test_summary_matches_scikit_learn(model):
    X, y = datasets.load("heart")
    ours = summarise(held_out_predictions({"m": model}, StandardScaler(), X, y, repeats=1)).loc["m"]
    pipeline = make_pipeline(StandardScaler(), model)
    splits = RepeatedStratifiedKFold(n_splits=5, n_repeats=1, random_state=0)
    predicted = cross_val_predict(pipeline, X, y, cv=splits)
    recalls = 100 * metrics.recall_score(y, predicted, average=None)
    assert [ours.specificity, ours.sensitivity] == pytest.approx(recalls)
    interval = binomtest(int((predicted == y).sum()), len(y)).proportion_ci(method="wilson")
    assert [ours.low / 100, ours.high / 100] == pytest.approx(list(interval))
    by_fold = cross_val_score(pipeline, X, y, cv=splits, scoring="roc_auc")
    assert ours.auc == pytest.approx(by_fold.mean(), abs=0.003)


def test_selection_among_noise_stays_at_chance():
    X, y = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 1000))), np.arange(100) % 2
    models, select = {"m": LogisticRegression()}, SelectKBest(k=20)
    honest = summarise(held_out_predictions(models, select, X, y)).loc["m"]
    assert honest.low < 50 < honest.high
    leaked = pd.DataFrame(select.fit_transform(X, y))
    assert summarise(held_out_predictions(models, select, leaked, y)).low["m"] > 70


def test_a_class_smaller_than_the_folds_is_refused():
    with pytest.raises(ValueError, match="3 samples, too few for 5 folds"):
        held_out_predictions({}, StandardScaler(), pd.DataFrame(np.eye(20)), np.arange(20) < 3)
