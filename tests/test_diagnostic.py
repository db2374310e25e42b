import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, sem, t
from sklearn import metrics
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from widesvm import datasets
from widesvm.evaluation.splits import outer_splits
from widesvm.paper.diagnostic import accuracy_difference, held_out_predictions, summarise


@pytest.mark.parametrize("model", [LogisticRegression(), GaussianNB()])
def test_summary_matches_scikit_learn(model):
    X, y = datasets.load("heart")
    ours = summarise(held_out_predictions({"m": model}, StandardScaler(), X, y, repeats=1)).loc["m"]
    pipeline = make_pipeline(StandardScaler(), model)
    splits = [(split.train, split.test) for split in outer_splits(y, repeats=1)]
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


def test_accuracy_difference_is_the_corrected_t_test():
    X, y = datasets.load("heart")
    models = {"a": LogisticRegression(), "b": GaussianNB()}
    predictions = held_out_predictions(models, StandardScaler(), X, y, repeats=2)
    splits = [(split.train, split.test) for split in outer_splits(y, repeats=2)]
    a, b = (
        cross_val_score(make_pipeline(StandardScaler(), m), X, y, cv=splits)
        for m in models.values()
    )
    ours, error = accuracy_difference(predictions, "a", "b"), sem(a - b) * np.sqrt(1 + 10 / 4)
    expected = 100 * np.array(t.interval(0.95, 9, (a - b).mean(), error))
    assert [ours["low"], ours["high"]] == pytest.approx(expected)
