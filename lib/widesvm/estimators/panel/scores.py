"""The scale on which a panel's genes compete and predict. `genes` has a row for each gene."""

from typing import Self

import numpy as np
from numba import njit
from numpy.typing import ArrayLike
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from widesvm.estimators.normal_scores import NormalScores, normal_scores
from widesvm.estimators.panel.design import Design
from widesvm.estimators.panel.forward import row_dot
from widesvm.estimators.screen import between_classes, class_contrasts, class_correlations
from widesvm.solvers.simd import maximum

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
        return self.learn(
            values, Design.of(codes, np.ones((1, len(codes)), bool)), np.ones(values.shape[1])
        )

    def learn(self, values: np.ndarray, design: Design, weights: np.ndarray) -> np.ndarray:
        """`fit_transform` of checked values under a design, with the genes' relative `weights`."""
        genes = blended(values.T, normal_scores(values).T, self.z_share)
        scores = genes.T * (self.scales(genes, design)[0] * weights / np.sqrt(np.mean(weights**2)))
        self.n_features_in_ = values.shape[1]
        # The scores rise with the values, so sorting keeps them in step.
        self.quantiles_ = np.sort(values, axis=0)
        self.heights_ = np.sort(np.where(np.isnan(values), np.nan, scores), axis=0)
        return scores

    def scales(self, genes: np.ndarray, design: Design) -> np.ndarray:
        """1 over the spread within classes, shape (weightings, genes); 0 for a flat gene."""
        contrasts = design.contrasts
        if design.covariates is not None:  # the SVM does not see them
            contrasts = class_contrasts(design.codes, design.shares, design.batches)
        correlations, _, scale = class_correlations(genes, contrasts, design.shares)
        if self.noise_floor is None:
            return scale
        return scale / np.sqrt(1 + self.noise_floor - between_classes(correlations))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def blended(
    genes: np.ndarray, scores: np.ndarray, z_share: float, rows: np.ndarray | None = None
) -> np.ndarray:
    """From raw values and their normal scores, in the latter's precision; of those rows, or all."""
    rows = np.arange(len(genes)) if rows is None else rows
    z, blend = np.ascontiguousarray(genes[rows]), scores[rows]
    _winsorise(z)
    blend *= 1 - z_share
    blend += np.multiply(z, z_share, out=z)
    return blend


@njit(cache=True, nogil=True, fastmath={"contract", "reassoc"}, error_model="numpy")
def _winsorise(genes: np.ndarray) -> None:
    """To z-scores with outliers pulled in, in place; a missing value becomes 0.

    Unlike ranks they keep the gap between a gene's off and on states, which marks a reliable gene.
    """
    known = np.empty(genes.shape[1])
    for gene in range(len(genes)):
        z, count, size = genes[gene], 1e-300, 1e-300
        for i in range(len(z)):
            known[i] = z[i] == z[i]
            z[i] = z[i] if known[i] else 0.0
            count += known[i]
            size = maximum(size, abs(z[i]))
        for i in range(len(z)):
            z[i] *= 1 / size  # squares must not overflow
        for _ in range(_CLIP_ROUNDS):
            mean = row_dot(genes, gene, known) / count
            for i in range(len(z)):
                z[i] = (z[i] - mean) * known[i]
            factor = 1 / max(np.sqrt(row_dot(genes, gene, z) / count), 1e-12)
            for i in range(len(z)):
                z[i] = min(max(z[i] * factor, -_CLIP), _CLIP)
