"""The order in which genes join a panel: forward selection under a heavy ridge penalty.

With no penalty this is stepwise regression, which chases noise when samples are few. With an
infinite one it is the F-test, which fills the panel with echoes of one signal. In between, a gene
is discounted in part for what the panel already says.
"""

from typing import NamedTuple

import numpy as np

from widesvm.estimators.panel.design import Design
from widesvm.estimators.panel.forward import forward_order
from widesvm.estimators.panel.pairs import joint_pairs
from widesvm.estimators.panel.scores import blended
from widesvm.estimators.screen import between_classes, class_correlations, relevance

_LEAST_AGREEMENT = 0.1
_NONE = np.empty(0, np.intp)


class Recipe(NamedTuple):
    # With two classes, and with more. The penalty is this over the sample count, so it fades.
    prior_samples: tuple[float, float] = (450.0, 300.0)
    z_share: float = 0.5  # of winsorised z-scores, blended with the normal scores
    twin: float = 0.95  # a gene this correlated with a chosen one is a substitute, not an addition
    noise_floor: float | None = 0.1  # see PanelScores
    emphasis: float = 0.5  # see PanelScores
    many_class_cost: float = 4.0  # C rises, since only some of the genes tell any two classes
    pool: int = 25  # genes that pass the F-test screen and compete, for each place in the panel


class Ranking(NamedTuple):
    """Genes in order for each weighting, and the partner of each gene of a pair in the first."""

    orders: list[np.ndarray]
    partners: dict[int, int]


def rank_genes(
    values: np.ndarray,
    scores: np.ndarray,
    design: Design,
    limit: int,
    *,
    forced: np.ndarray = _NONE,
    barred: np.ndarray = _NONE,
    pair_search: int | None = 0,
    recipe: Recipe = Recipe(),  # noqa: B008
) -> Ranking:
    """Up to `limit` genes. `values` and their normal `scores` have a row for each gene."""
    merit = relevance(scores, design.codes, design.shares, design.batches, design.covariates)
    merit[:, barred] = -1
    if pair_search is None:  # with few samples, the correction for more pairs leaves no power
        pair_search = min(50 * design.independent, 5000)
    searched = _top(merit[0], pair_search)
    searched[barred] = False
    searched = np.flatnonzero(searched)
    pairs, joint, significant = joint_pairs(scores[searched], design, limit // 2)

    pooled = _top(merit, min(recipe.pool * max(limit, 20), 5000))
    pooled[:, barred] = pooled[:, forced] = False
    singles = np.concatenate([forced, np.flatnonzero(pooled.any(axis=0))])
    features = blended(values, scores, recipe.z_share, singles)
    if len(pairs):
        features = np.vstack([features, joint])
    correlations, mean, scale = class_correlations(features, design.contrasts, design.shares)
    worth = np.hstack([pooled[:, singles], significant / 2], dtype=np.float32) * (scale > 0)
    if design.batches is not None:
        worth *= _agreement(features, correlations, scale, design)
    steps = forward_order(
        features,
        design.shares.astype(features.dtype),
        correlations,
        mean,
        scale,
        worth,
        recipe.prior_samples[int(design.codes.max() > 1)] / design.independent,
        recipe.twin,
        len(forced),
        min(limit, len(features)),
    )
    if not len(pairs):
        return Ranking([singles[rows[rows >= 0]] for rows in steps], {})
    entries = singles[:, None].tolist() + searched[pairs].tolist()
    filled = [_fill([entries[row] for row in rows if row >= 0], limit) for rows in steps.tolist()]
    return Ranking([order for order, _ in filled], filled[0][1])


def _top(scores: np.ndarray, count: int) -> np.ndarray:
    """A mask of the largest along the last axis."""
    mask = np.full(scores.shape, count >= scores.shape[-1])
    if 0 < count < scores.shape[-1]:
        np.put_along_axis(mask, np.argpartition(scores, -count)[..., -count:], True, axis=-1)
    return mask


def _agreement(
    features: np.ndarray, correlations: np.ndarray, scale: np.ndarray, design: Design
) -> np.ndarray:
    """The share of a squared effect that is left after its squared error between the batches.

    Twice the error that sampling gives is forgiven. So it is 1 if all batches show about the same
    effect, and next to nothing if one alone shows it.
    """
    assert design.batches is not None
    error, batches = np.zeros_like(scale), np.zeros((len(scale), 1))
    for batch in np.unique(design.batches[design.shares[0] > 0]):
        rows = np.flatnonzero(design.batches == batch)
        own = design.contrasts[..., rows].astype(features.dtype) @ features[:, rows].T
        weight = design.shares[:, rows].sum(axis=1, keepdims=True, dtype=features.dtype)
        error += between_classes(own * scale[:, None] - weight[..., None] * correlations)
        batches += weight > 0
    chance = np.square(design.contrasts).sum(axis=(1, 2))[:, None]
    error = np.maximum(error * batches / np.maximum(batches - 1, 1) - 2 * chance, 0)
    return np.maximum(1 - error / (between_classes(correlations) + 1e-12), _LEAST_AGREEMENT)


def _fill(entries: list[list[int]], limit: int) -> tuple[np.ndarray, dict[int, int]]:
    """The genes of the entries that fit, each once, and the partner of each gene of a pair."""
    order: dict[int, None] = {}
    partners: dict[int, int] = {}
    for entry in entries:
        if len(order) + sum(gene not in order for gene in entry) <= limit:
            order |= dict.fromkeys(entry)
            if len(entry) == 2:
                partners.update(zip(entry, entry[::-1], strict=True))
    return np.array([*order], np.intp), partners
