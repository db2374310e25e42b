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
    emphasis: float = 1.0  # the SVM weighs a gene by this power of its signal
    many_class_cost: float = 4.0  # C rises, since only some of the genes tell any two classes
    pool: int = 25  # genes that pass the F-test screen and compete, for each place in the panel


class Ranking(NamedTuple):
    """Each weighting's genes in order and their weights, and the first one's pairs, both ways."""

    orders: list[np.ndarray]
    weights: list[np.ndarray]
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
    steps, coefficients = forward_order(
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
    # Of many classes, the one that is easiest to tell would take most of the correlations' weight.
    if design.codes.max() == 1:
        coefficients = np.take_along_axis(correlations[:, 0], steps, axis=1)[..., None]
    weights = (np.linalg.norm(coefficients.astype(float), axis=2) + 1e-6) ** recipe.emphasis
    entered = [(rows[rows >= 0], own[rows >= 0]) for rows, own in zip(steps, weights, strict=True)]
    if not len(pairs):
        return Ranking([singles[rows] for rows, _ in entered], [own for _, own in entered], {})
    entries = singles[:, None].tolist() + searched[pairs].tolist()
    filled = [_fill([entries[row] for row in rows], own, limit) for rows, own in entered]
    orders, gene_weights, partners = map(list, zip(*filled, strict=True))
    return Ranking(orders, gene_weights, partners[0])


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


def _fill(
    entries: list[list[int]], weights: np.ndarray, limit: int
) -> tuple[np.ndarray, np.ndarray, dict[int, int]]:
    """The genes of the entries that fit, each once; their weights; and the partners in pairs."""
    genes: dict[int, float] = {}
    partners: dict[int, int] = {}
    for entry, weight in zip(entries, weights.tolist(), strict=True):
        if len(genes) + sum(gene not in genes for gene in entry) <= limit:
            genes |= {gene: max(weight, genes.get(gene, 0)) for gene in entry}
            if len(entry) == 2:
                partners.update(zip(entry, entry[::-1], strict=True))
    return np.array([*genes], np.intp), np.array([*genes.values()]), partners
