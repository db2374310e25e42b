"""Put training cohorts, or batches, on one scale: each gene's normal scores within each of them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from widesvm.assessment.predictor.alignment import FEWEST
from widesvm.estimators.normal_scores import NormalScores, normal_scores

_PROBES = 200  # genes on which the cohorts are compared
_WORTHWHILE = 0.03  # of the variance within classes, that the cohorts must explain beyond chance
_MIX_CORRECTION = 0.5


@dataclass(repr=False)
class CohortScaler:
    """The maps of the `genes` for each cohort in `names`, and last for all cohorts together.

    `offsets` has a row for each map: what its class shares would otherwise take from its scores.
    """

    names: pd.Index
    genes: pd.Index
    maps: list[NormalScores]
    offsets: np.ndarray

    def transform(self, X: pd.DataFrame, cohorts: np.ndarray) -> pd.DataFrame:
        """`cohorts` are positions in `names`, or −1 for the map of all together."""
        values = X.reindex(columns=self.genes).to_numpy(float, copy=True)
        gaps = np.isnan(values)
        for cohort in np.unique(cohorts):
            rows = cohorts == cohort
            values[rows] = self.maps[cohort].transform(values[rows]) + self.offsets[cohort]
        scores = pd.DataFrame(np.where(gaps, np.nan, values), X.index, self.genes)
        return scores.loc[:, self.genes.isin(X.columns)]

    def restore(self, scores: pd.DataFrame) -> pd.DataFrame:
        """The values that these scores would have in the first cohort, which is the largest."""
        first, values = self.maps[0], scores.to_numpy(float, copy=True)
        for column, gene in enumerate(self.genes.get_indexer(scores.columns)):
            if (known := ~np.isnan(first.quantiles_[:, gene])).any():
                heights = first.heights_[known, gene] + self.offsets[0, gene]
                values[:, column] = np.interp(
                    values[:, column], heights, first.quantiles_[known, gene]
                )
        return pd.DataFrame(values, scores.index, scores.columns)


def differing_cohorts(values: np.ndarray, codes: np.ndarray, batches: np.ndarray) -> pd.Index:
    """The batches to scale by themselves, the largest first. None, if that would not help."""
    sizes = pd.Series(batches).value_counts()
    names = sizes.index[sizes >= FEWEST]
    cohorts = names.get_indexer(batches)
    if len(names) < 2:
        return names[:0]
    probes = values[cohorts >= 0, :: max(values.shape[1] // _PROBES, 1)]
    scores, classes = normal_scores(probes), _indicators(codes[cohorts >= 0])
    both = np.hstack([classes, _indicators(cohorts[cohorts >= 0])])
    if np.linalg.matrix_rank(both) < both.shape[1] - 1:  # the batch cannot be told from the class
        return names[:0]
    without, within = (_residual_variance(scores, design) for design in (classes, both))
    return names if within < (1 - _WORTHWHILE) * without else names[:0]


def scaled_within(
    values: np.ndarray, codes: np.ndarray, cohorts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The scores of the training samples, and the offsets of a `CohortScaler`.

    Ranks put a cohort of mostly cases too low, by the class differences seen within cohorts. Half
    of that is given back, since selection exaggerates the differences of the genes that it picks.
    """
    scores = normal_scores(values) if (cohorts < 0).any() else np.empty(values.shape, order="F")
    for cohort in range(count := cohorts.max() + 1):
        scores[cohorts == cohort] = normal_scores(values[cohorts == cohort])
    classes = _indicators(codes)
    mixes = np.array([*(classes[cohorts == c].mean(0) for c in range(count)), classes.mean(0)])
    effects = np.linalg.pinv(classes - mixes[cohorts], rcond=1e-9) @ scores
    offsets = _MIX_CORRECTION * mixes @ effects
    scores += offsets[cohorts]
    scores[np.isnan(values)] = np.nan
    return scores, offsets


def fit_scaler(
    X: pd.DataFrame, names: pd.Index, cohorts: np.ndarray, offsets: np.ndarray
) -> CohortScaler:
    values = X.to_numpy(float)
    parts = [*(values[cohorts == cohort] for cohort in range(len(names))), values]
    maps = [NormalScores().fit(part).set_output(transform="default") for part in parts]
    return CohortScaler(names, X.columns, maps, offsets)


def _indicators(codes: np.ndarray) -> np.ndarray:
    return (codes[:, None] == np.unique(codes)).astype(float)


def _residual_variance(scores: np.ndarray, design: np.ndarray) -> float:
    effects, _, rank, _ = np.linalg.lstsq(design, scores)
    return np.square(scores - design @ effects).sum() / max(len(scores) - rank, 1)
