"""How well a frozen model does on one labelled cohort, with 95% intervals.

A group, such as a patient, counts as one sample in a share, and as a cluster in the AUC.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri
from scipy.stats import rankdata
from statsmodels.stats.proportion import confint_proportions_2indep

from widesvm.evaluation.balanced_accuracy import effective_size, shares, wilson
from widesvm.evaluation.roc import auc_interval


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def share(hits: np.ndarray, among: np.ndarray, groups: np.ndarray) -> Estimate:
    """Of the samples `among`, those that are `hits`, with Wilson's interval."""
    if not among.any():
        return Estimate(np.nan, np.nan, np.nan)
    value = float(hits[among].mean())
    return Estimate(value, *wilson(value, _size(among, groups)))


def balanced_accuracy(
    codes: np.ndarray, predicted: np.ndarray, groups: np.ndarray, batches: Any = None
) -> Estimate:
    value = round(float((predicted == codes) @ shares(codes, batches)), 12)
    return Estimate(value, *wilson(value, effective_size(codes, groups, batches)))


def auc(members: np.ndarray, scores: np.ndarray, groups: np.ndarray) -> Estimate:
    """The mean AUC of the columns of `scores` for those of `members`, with DeLong's interval.

    Each sample's part in the error is summed over its group, as in Obuchowski (1997). With no
    error to see, as at an AUC of 1, that interval would have no width, so Newcombe's stands in.
    """
    members, scores = (np.reshape(part, (len(groups), -1)).T for part in (members, scores))
    values, errors = [], np.zeros(len(groups))
    for inside, score in zip(members, scores, strict=True):
        ranks = rankdata(score)
        for side in (inside, ~inside):
            beaten = (ranks[side] - rankdata(score[side])) / np.count_nonzero(~side)
            wins = beaten if side is inside else 1 - beaten
            units = len(np.unique(groups[side]))
            errors[side] += (wins - wins.mean()) / len(wins) * np.sqrt(units / max(units - 1, 1))
        values.append(wins.mean())
    value = float(np.mean(values))
    margin = ndtri(0.975) * np.linalg.norm(np.bincount(groups, errors)) / len(members)
    if margin > 1e-9:
        return Estimate(value, max(value - margin, 0.0), min(value + margin, 1.0))
    intervals = []
    for inside, score in zip(members, scores, strict=True):
        once = np.unique(2 * groups + inside, return_index=True)[1]
        intervals.append(auc_interval(inside[once], score[once])[1:])
    return Estimate(value, *np.mean(intervals, axis=0).tolist())


def class_measures(
    true: np.ndarray, called: np.ndarray, groups: np.ndarray, prevalence: float | None = None
) -> dict[str, Estimate]:
    """For one class against the rest. Without a `prevalence`, PPV and NPV are this cohort's."""
    measures = {
        "sensitivity": share(called, true, groups),
        "specificity": share(~called, ~true, groups),
        "ppv": share(true, called, groups),
        "npv": share(~true, ~called, groups),
    }
    if prevalence is not None:
        measures["ppv"] = _predictive_value(true, called, groups, prevalence)
        measures["npv"] = _predictive_value(~true, ~called, groups, 1 - prevalence)
    return measures


def _predictive_value(
    true: np.ndarray, called: np.ndarray, groups: np.ndarray, prevalence: float
) -> Estimate:
    """By Bayes' rule, from the likelihood ratio and its adjusted log interval."""
    if not called.any():
        return Estimate(np.nan, np.nan, np.nan)
    hit, false = called[true].mean(), called[~true].mean()
    cases, others = _size(true, groups), _size(~true, groups)
    counts = hit * cases, cases, false * others, others
    ratios = np.array(confint_proportions_2indep(*counts, "log-adjusted", "ratio"))
    low, high = prevalence * ratios / (prevalence * ratios + 1 - prevalence)
    value = float(prevalence * hit / (prevalence * hit + (1 - prevalence) * false))
    return Estimate(value, min(float(low), value), max(float(high), value))


def as_rows(measures: dict[str, Estimate], **labels: Any) -> pd.DataFrame:
    return pd.DataFrame([{**labels, "measure": k, **e._asdict()} for k, e in measures.items()])


def _size(among: np.ndarray, groups: np.ndarray) -> float:
    return effective_size(np.zeros(among.sum(), int), groups[among])
