"""The order in which genes join a panel: forward selection under a heavy ridge penalty.

With no penalty this is stepwise regression, which chases noise when samples are few. With an
infinite one it is the F-test, which fills the panel with echoes of one signal. In between, a gene
is discounted in part for what the panel already says.
"""

from typing import NamedTuple

import numpy as np

from widesvm.estimators.panel.pairs import joint_pairs
from widesvm.estimators.panel.scores import blended
from widesvm.estimators.screen import class_correlations, relevance

POOL = 500  # genes that pass the F-test screen and compete


class Recipe(NamedTuple):
    prior_samples: float = 300.0  # the penalty is this over the sample count: it fades with data
    z_share: float = 0.5  # of winsorised z-scores, blended with the normal scores
    twin: float = 0.95  # a gene this correlated with a chosen one is a substitute, not an addition
    noise_floor: float | None = 0.1  # see PanelScores


def rank_genes(
    values: np.ndarray,
    scores: np.ndarray,
    codes: np.ndarray,
    shares: np.ndarray,
    *,
    independent: int,
    limit: int,
    forced: np.ndarray,
    barred: np.ndarray,
    pair_search: int | None,
    recipe: Recipe,
) -> tuple[list[np.ndarray], dict[int, int]]:
    """Up to `limit` genes in order for each row of `shares`, and the partners in the first order.

    `values` and their normal `scores` have a row for each gene. `independent` is the number of
    samples, or of groups if there are any. Pairs are sought once, on all samples.
    """
    merit = relevance(scores, codes, shares)
    merit[:, barred] = -1
    if pair_search is None:  # with few samples, the correction for more pairs leaves no power
        pair_search = min(50 * independent, 5000)
    searched = np.setdiff1d(_top(merit[0], pair_search), barred)
    pairs, joint = joint_pairs(scores[searched], codes, independent, limit // 2)

    pooled = np.zeros(merit.shape, bool)
    np.put_along_axis(pooled, _top(merit, max(POOL, 5 * limit)), True, axis=1)
    pooled[:, barred] = pooled[:, forced] = False
    singles = np.concatenate([forced, np.flatnonzero(pooled.any(axis=0))])
    alone = blended(values[singles], scores[singles], recipe.z_share)
    entries = singles[:, None].tolist() + searched[pairs].tolist()
    steps = forward_order(
        features=np.vstack([alone, joint], dtype=np.float32),
        cost=np.array([len(entry) for entry in entries], np.float32),
        eligible=np.hstack([pooled[:, singles], np.ones((len(shares), len(pairs)), bool)]),
        codes=codes,
        shares=shares,
        penalty=recipe.prior_samples / independent,
        twin=recipe.twin,
        forced=len(forced),
        steps=min(limit, len(entries)),
    )
    filled = [_fill([entries[row] for row in rows if row >= 0], limit) for rows in steps.tolist()]
    return [order for order, _ in filled], filled[0][1]


def _top(scores: np.ndarray, count: int) -> np.ndarray:
    """The positions of the largest along the last axis, in no order."""
    count = min(count, scores.shape[-1])
    return np.argpartition(-scores, count - 1, axis=-1)[..., :count]


def _fill(entries: list[list[int]], limit: int) -> tuple[np.ndarray, dict[int, int]]:
    """The genes of the entries that fit, each once, and the partner of each gene of a pair."""
    order: list[int] = []
    partners: dict[int, int] = {}
    for entry in entries:
        new = [gene for gene in entry if gene not in order]
        if len(order) + len(new) <= limit:
            order += new
            if len(entry) == 2:
                partners.update(zip(entry, entry[::-1], strict=True))
    return np.array(order, np.intp), partners


def forward_order(
    features: np.ndarray,
    cost: np.ndarray,
    eligible: np.ndarray,
    codes: np.ndarray,
    shares: np.ndarray,
    penalty: float,
    twin: float,
    forced: int,
    steps: int,
) -> np.ndarray:
    """Rows of `features` in order of entry, shape (weightings, steps); −1 once none is left.

    The first `forced` rows enter first. After them, each step takes the eligible feature that
    most lowers the ridge regression loss on the class indicators, for its cost in genes.
    """
    unexplained, mean, scale = class_correlations(features, codes, shares)
    each, free = np.arange(len(shares)), eligible & (scale > 0)
    shares = shares.astype(features.dtype)
    spread = np.full_like(mean, 1 + penalty)
    factor = np.empty((len(shares), steps, len(features)), features.dtype)  # Cholesky's
    order = np.empty((len(shares), steps), np.intp)
    for step in range(steps):
        gain = np.einsum("wcg,wcg->wg", unexplained, unexplained) / (spread * cost)
        best = np.full(len(each), step) if step < forced else np.where(free, gain, -1).argmax(1)
        order[:, step] = np.where(free[each, best] | (step < forced), best, -1)
        chosen = (features[best] - mean[each, best, None]) * scale[each, best, None]
        correlation = (chosen * shares) @ features.T * scale
        free &= np.abs(correlation) < twin
        free[each, best] = False
        root = np.sqrt(spread[each, best, None])
        overlap = factor[each, :step, best][:, None] @ factor[:, :step]
        factor[:, step] = column = (correlation - overlap[:, 0]) / root
        unexplained -= (unexplained[each, :, best] / root)[:, :, None] * column[:, None]
        spread = np.maximum(spread - column**2, penalty)
    return order
