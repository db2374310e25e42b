"""Whether a sample's depth, overall level or share of missing values predicts its class."""

from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import rankdata

from widesvm.assessment.design.units import some_genes
from widesvm.assessment.shuffling import shuffler
from widesvm.estimators.counts import CountNormaliser, looks_like_counts
from widesvm.estimators.level import LevelNormaliser
from widesvm.estimators.normal_scores import normal_scores
from widesvm.estimators.screen import balanced_shares, explained_variance, relevance
from widesvm.evaluation.balanced_accuracy import chance, class_auc, effective_size, shares
from widesvm.evaluation.splits import outer_splits

NORMALISATIONS = ("auto", "counts", "level", "none")
PREDICTS = 0.02  # a p-value
FEWEST_FEATURES = 50  # with fewer, a level cannot be told from a signal that most features share
_SHUFFLES, _PROBE_GENES, _MATTERS = 199, 20, 0.05

Checks = dict[str, dict[str, float]]


def choose_normaliser(
    X: np.ndarray, codes: np.ndarray, groups: Any, batches: Any, normalise: str
) -> tuple[Any, Checks]:
    """An unfitted normaliser or None, and the AUC and p-value of each property of the samples."""
    labels = codes, groups, batches
    if normalise == "counts" or (normalise == "auto" and looks_like_counts(X)):
        depth = _check(CountNormaliser().fit(X).size_factors(X), *labels)
        return CountNormaliser(shallow=depth["p_value"] <= 0.05), {"depth": depth}
    part = some_genes(X)
    checks = {"level": _check(_level(part, codes), *labels)}
    gaps = ~(part > np.fmin.reduce(part, axis=None))  # an undetected value is the table's lowest
    if gaps.sum() > len(gaps):
        checks["missing"] = _check(_missing_share(gaps, codes), *labels)
    predicting = {name for name, check in checks.items() if check["p_value"] <= PREDICTS}
    normaliser = LevelNormaliser(fill_gaps="missing" in predicting)
    if normalise == "auto" and predicting and X.shape[1] >= FEWEST_FEATURES:
        gaps_last = np.where(np.isnan(X), np.nanmin(X) - 1, X) if normaliser.fill_gaps else X
        raw, levelled = (_probe(each, *labels) for each in (gaps_last, normaliser.fit_transform(X)))
        luck = 1.5 / np.sqrt(effective_size(codes, groups, batches))
        # An AUC is no less than the balanced accuracy of the same normal score.
        explicable = raw <= max(checks[name]["auc"] for name in predicting) + luck
        if explicable and (
            levelled < chance(codes, batches) + luck or abs(raw - levelled) > _MATTERS
        ):
            normalise = "level"
    return LevelNormaliser("missing" in predicting) if normalise == "level" else None, checks


def _level(X: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The median normal score of the features that are rarely missing or at their floor.

    The fifth that follows the class most is left out: an artefact shifts the others too.
    """
    graded = np.mean(X > np.fmin.reduce(X, axis=0), axis=0) >= 0.6
    scores = normal_scores(X := X[:, graded] if graded.any() else X)
    usual = _least(explained_variance(scores, codes, codes >= 0), 0.8)
    return np.ma.median(np.ma.array(scores, mask=np.isnan(X))[:, usual], axis=1).filled(0)


def _least(values: np.ndarray, share: float) -> np.ndarray:
    return np.argsort(values, kind="stable")[: max(int(share * len(values)), 1)]


def _missing_share(gaps: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Without the twentieth of the features whose gaps follow the class most: they are findings."""
    rates = np.array([gaps[codes == code].mean(axis=0) for code in range(codes.max() + 1)])
    return gaps[:, _least(np.ptp(rates, axis=0), 0.95)].mean(axis=1)


def _check(values: np.ndarray, codes: np.ndarray, groups: Any, batches: Any) -> dict[str, float]:
    """How far the classes' mean ranks differ, against shuffles that keep the design."""
    ranks, rng = rankdata(values), np.random.default_rng(0)
    if batches is not None:
        ranks -= (np.bincount(batches, ranks) / np.bincount(batches))[batches]
    ranks -= ranks.mean()
    shuffle = shuffler(codes, groups, batches)
    labellings = (shuffle(rng) if number else codes for number in range(_SHUFFLES + 1))
    spread = np.array([np.sum(np.bincount(y, ranks) ** 2 / np.bincount(y)) for y in labellings])
    aucs = [class_auc(codes == code, values, batches) for code in range(codes.max() + 1)]
    return {
        "auc": float(0.5 + np.nan_to_num(np.abs(np.array(aucs) - 0.5)).max()),
        "p_value": float(np.mean(spread >= spread[0] - 1e-9)),
    }


def _probe(X: np.ndarray, codes: np.ndarray, groups: Any, batches: Any) -> float:
    """The held-out balanced accuracy of the nearest centroid on the best few features."""
    scores, right = normal_scores(X, np.float32), np.zeros(len(codes))
    splits = outer_splits(codes, groups=groups, repeats=2, batches=batches)
    training = np.array([np.isin(np.arange(len(codes)), split.train) for split in splits])
    weights = balanced_shares(codes, training, batches)
    merits = relevance(scores.T, codes, weights, batches)
    for split, share, merit in zip(splits, weights, merits, strict=True):
        best = scores[:, np.argsort(-merit)[:_PROBE_GENES]]
        members = np.eye(codes.max() + 1)[codes].T * share
        centres = members @ best / np.maximum(members.sum(axis=1, keepdims=True), 1e-12)
        right[split.test] += (cdist(best[split.test], centres).argmin(1) == codes[split.test]) / 2
    return float(right @ shares(codes, batches))
