"""Paired tests, intervals and selection stability for trials whose training parts overlap."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

_DECIMALS = 10  # 12/13 − 11/13 and 11/13 − 10/13 must rank as a tie
_TEST_COLUMNS = [
    *("dataset", "method", "pairs", "difference", "low", "high", "wins", "ties", "losses"),
    *("rank_biserial", "cohen_d", "p_wilcoxon", "p_corrected"),
]


def paired_tests(
    trials: pd.DataFrame, baseline: str, metric: str = "balanced_accuracy"
) -> pd.DataFrame:
    """Each method against `baseline`, on the trials that both finished.

    `difference` is the mean of method − baseline, between `low` and `high` with 95% confidence;
    `wins` counts the trials in which the method's value was the higher. `p_wilcoxon` treats the
    trials as independent, which they are not; `p_corrected` allows for their overlap. The columns
    ending in `_holm` are adjusted for the number of comparisons within the data set.
    """
    from statsmodels.stats.multitest import multipletests

    if baseline not in trials["method"].to_numpy():
        raise ValueError(f"The baseline {baseline!r} has no finished trial.")
    if metric not in trials.select_dtypes("number"):
        raise ValueError(f"The trials have no metric called {metric!r}.")
    rows = []
    for dataset, part in trials.groupby("dataset", sort=False):
        methods = [method for method in part["method"].unique() if method != baseline]
        values = part.pivot(index="trial", columns="method", values=metric)
        values = values.reindex(columns=[baseline, *methods])
        for method in methods:
            differences = (values[method] - values[baseline]).dropna().to_numpy(float)
            if len(differences):
                rows.append((dataset, method, *_compare(differences, split_ratio(part))))
    table = pd.DataFrame(rows, columns=_TEST_COLUMNS)
    for column in ("p_wilcoxon", "p_corrected"):
        table[f"{column}_holm"] = np.nan
        for _, p in table.dropna(subset=column).groupby("dataset")[column]:
            table.loc[p.index, f"{column}_holm"] = multipletests(p, method="holm")[1]
    return table


def _compare(differences: np.ndarray, ratio: float) -> tuple[float, ...]:
    d = differences.round(_DECIMALS)
    counts = (d > 0).sum(), (d == 0).sum(), (d < 0).sum()
    # Equal differences are no proof that every other split would give the same.
    estimate = len(d), d.mean(), *(mean_interval(d, ratio) if np.ptp(d) else (np.nan, np.nan))
    return *estimate, *counts, rank_biserial(d), cohen_d(d), wilcoxon(d), corrected_t(d, ratio)


def split_ratio(trials: pd.DataFrame) -> float:
    """Held-out samples for each training sample: 1/4 in 5-fold."""
    return float(trials["n_test"].sum() / trials["n_train"].sum())


def corrected_share(splits: int, ratio: float) -> float:
    """The share of one split's variance that a mean over splits keeps (Nadeau & Bengio 2003)."""
    return 1 / splits + ratio


def corrected_error(values: ArrayLike, ratio: float) -> float:
    """The standard error of a mean over overlapping splits."""
    x = np.asarray(values, float)
    return float(np.sqrt(corrected_share(len(x), ratio) * x.var(ddof=1))) if len(x) > 1 else np.nan


def mean_interval(values: ArrayLike, ratio: float, level: float = 0.95) -> tuple[float, float]:
    """The corrected t interval. With ratio 0 it is the usual one, for independent values."""
    x = np.asarray(values, float)
    margin = stats.t.ppf((1 + level) / 2, len(x) - 1) * corrected_error(x, ratio)
    return float(x.mean() - margin), float(x.mean() + margin)


def corrected_t(differences: ArrayLike, ratio: float) -> float:
    """The two-sided p-value of the corrected resampled t-test. 1 if every pair is tied.

    Equal differences have no spread to go by. They get a sign test on as many independent splits
    as the overlapping ones are worth: fewer than four in 5-fold, however often it is repeated.
    """
    d = np.round(np.asarray(differences, float), _DECIMALS)
    if not d.any():
        return 1.0
    if len(d) > 1 and np.ptp(d) == 0:
        return min(2.0 ** (1 - 1 / corrected_share(len(d), ratio)), 1.0)
    return float(2 * stats.t.sf(abs(d.mean()) / corrected_error(d, ratio), len(d) - 1))


def wilcoxon(differences: ArrayLike) -> float:
    """The two-sided signed-rank p-value, with tied pairs dropped. 1 if every pair is tied.

    It is exact also with tied ranks, which accuracies on a dozen samples are full of; SciPy then
    falls back on the normal approximation, or on enumerating every sign.
    """
    d, ranks = _signed_ranks(differences)
    if len(d) > 300:
        return float(stats.wilcoxon(d).pvalue)
    doubled = (2 * ranks).astype(int)  # mid-ranks end in a half
    chance = np.zeros(doubled.sum() + 1)
    chance[0] = 1.0
    for rank in doubled:
        chance = (chance + np.roll(chance, rank)) / 2
    smaller = min(doubled[d > 0].sum(), doubled[d < 0].sum())
    return float(min(2 * chance[: smaller + 1].sum(), 1.0))


def rank_biserial(differences: ArrayLike) -> float:
    """Wilcoxon's effect size, from −1 (every untied pair lost) to 1. 0 if every pair is tied."""
    d, ranks = _signed_ranks(differences)
    return float(np.sign(d) @ ranks / ranks.sum()) if len(d) else 0.0


def cohen_d(differences: ArrayLike) -> float:
    """The mean difference in standard deviations of the differences. 0 if every pair is tied."""
    d = np.asarray(differences, float)
    if not d.any():
        return 0.0
    return float(d.mean() / d.std(ddof=1)) if np.ptp(d) > 0 else np.nan


def _signed_ranks(differences: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    d = np.round(np.asarray(differences, float), _DECIMALS)
    return d[d != 0], stats.rankdata(np.abs(d[d != 0]))


def stability(masks: ArrayLike) -> float:
    """Nogueira's index of masks (selections × features): 1 if identical, near 0 if random.

    NaN where it is undefined: with one mask, or if every mask is empty or every mask is full.
    """
    chosen = np.asarray(masks, bool)
    if len(chosen) < 2 or chosen.all() or not chosen.any():
        return np.nan
    frequency, density = chosen.mean(axis=0), chosen.mean()
    variance = len(chosen) / (len(chosen) - 1) * (frequency * (1 - frequency)).mean()
    return float(1 - variance / (density * (1 - density)))
