"""The decisions of a panel of each size on samples that it was not fitted to."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from joblib import effective_n_jobs

from widesvm.estimators.nested_svms import MOST, nested_decisions
from widesvm.estimators.panel.design import Design
from widesvm.estimators.panel.ranking import Ranking
from widesvm.estimators.panel.scores import PanelScores, blended


def in_inner_folds(
    values: np.ndarray,
    scores: np.ndarray,
    design: Design,
    ranking: Ranking,
    scaler: PanelScores,
    sizes: np.ndarray,
    svms: np.ndarray,
    n_jobs: int | None,
) -> np.ndarray:
    """Shape (sizes, SVMs, repeats, samples, class pairs). `svms` has rows of (C, γ × genes)."""
    used = np.unique(np.concatenate(ranking.orders))
    blend = blended(values, scores, scaler.z_share, used)
    scale = scaler.scales(blend, design)
    costs, widths = svms.T.copy()
    tests, classes = ~design.training, design.codes.max() + 1
    repeat = np.cumsum(tests, axis=0).max(axis=1, where=tests, initial=0) - 1
    shape = len(sizes), len(svms), repeat[-1] + 1, tests.shape[1], classes * (classes - 1) // 2
    decisions = np.zeros(shape, np.float32)

    def hold_out(fold: int) -> None:
        rows, test = used.searchsorted(ranking.orders[fold]), tests[fold].nonzero()[0]
        if len(rows):  # else all are constant in this fold
            genes = blend[rows] * (scale[fold, rows] * ranking.weights[fold])[:, None]
            gammas = widths / _weighted_sizes(ranking.weights[fold], sizes)[:, None]
            decisions[:, :, repeat[fold], test] = nested_decisions(
                genes, design.codes, design.weights(fold), test, sizes, gammas, costs
            )

    threads = 1 if n_jobs is None else effective_n_jobs(n_jobs)
    with ThreadPoolExecutor(threads) as pool:
        list((pool.map if threads > 1 else map)(hold_out, range(1, len(tests))))
    return decisions


def on_new_samples(
    training: np.ndarray,
    design: Design,
    weights: np.ndarray,
    new: np.ndarray,
    scaler: PanelScores,
    sizes: np.ndarray,
    svms: np.ndarray,
) -> np.ndarray:
    """Shape (sizes, samples, class pairs), from the ranked genes' values and each size's SVM."""
    known = scaler.learn(training, design, weights)
    genes = np.vstack([known, scaler.transform(new)]).T
    gammas = svms[:, 1:] / _weighted_sizes(weights, sizes)[:, None] * np.square(weights).mean()
    problem = genes, design.codes, design.weights(0), np.arange(len(known), genes.shape[1])
    classes = design.codes.max() + 1
    decisions = np.empty((len(sizes), len(new), classes * (classes - 1) // 2), np.float32)
    for C in np.unique(svms[:, 0]):
        rows = svms[:, 0] == C
        decisions[rows] = nested_decisions(*problem, sizes[rows], gammas[rows], C[None], MOST)[:, 0]
    return decisions


def _weighted_sizes(weights: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Dividing γ by these gives the weights a mean square of 1 in each panel."""
    return np.square(weights).cumsum().take(sizes - 1, mode="clip")
