"""The scale on which a panel's genes compete and predict. `genes` has a row for each gene."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from widesvm.estimators.normal_scores import NormalScores, normal_scores
from widesvm.estimators.screen import balanced_shares, class_correlations

_CLIP, _CLIP_ROUNDS = 2.5, 3


class PanelScores(NormalScores):
    """Normal scores blended with winsorised z-scores, over each gene's spread within classes.

    Parameters
    ----------
    z_share : of the z-scores in the blend.
    noise_floor : the share of a gene's variance that is added to its variance within classes, so
        that a chance separation cannot rule the panel. None only standardises.
    """

    def __init__(self, z_share: float = 0.5, noise_floor: float | None = 0.1) -> None:
        self.z_share = z_share
        self.noise_floor = noise_floor

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:  # type: ignore[override]
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: ArrayLike, y: ArrayLike) -> np.ndarray:
        values, labels = validate_data(self, X, y, dtype=np.float64, ensure_all_finite="allow-nan")
        codes = np.unique(labels, return_inverse=True)[1]
        genes = blended(values.T, normal_scores(values).T, self.z_share)
        shares = balanced_shares(codes, np.ones((1, len(codes)), bool))
        scores = genes.T * noise_scale(genes, codes, shares, self.noise_floor)
        # The scores rise with the values, so sorting keeps them in step.
        self.quantiles_ = np.sort(values, axis=0)
        self.heights_ = np.sort(np.where(np.isnan(values), np.nan, scores), axis=0)
        return scores

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def blended(genes: np.ndarray, scores: np.ndarray, z_share: float) -> np.ndarray:
    """From raw values and their normal scores."""
    return (1 - z_share) * scores + z_share * winsorised(genes)


def noise_scale(
    genes: np.ndarray, codes: np.ndarray, shares: np.ndarray, floor: float | None
) -> np.ndarray:
    """1 over the spread within classes, shape (weightings, genes); 0 for a flat gene."""
    correlations, _, scale = class_correlations(genes, codes, shares)
    return scale if floor is None else scale / np.sqrt(1 + floor - np.square(correlations).sum(1))


def winsorised(genes: np.ndarray) -> np.ndarray:
    """z-scores with outliers pulled in, a row for each gene; a missing value becomes 0.

    Unlike ranks they keep the gap between a gene's off and on states, which marks a reliable gene.
    """
    known = ~np.isnan(genes)
    count = np.maximum(known.sum(axis=1, keepdims=True), 1)
    z = np.where(known, genes, 0.0)
    z /= np.maximum(np.abs(z).max(axis=1, keepdims=True), 1e-300)  # squares must not overflow
    for _ in range(_CLIP_ROUNDS):
        z -= z.sum(axis=1, keepdims=True) / count
        z *= known
        z /= np.maximum(np.sqrt(np.vecdot(z, z)[:, None] / count), 1e-12)
        np.clip(z, -_CLIP, _CLIP, out=z)
    return z
