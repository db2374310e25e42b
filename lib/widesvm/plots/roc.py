"""ROC curves."""

from collections.abc import Mapping
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from widesvm.evaluation.roc import auc_interval, roc_points
from widesvm.plots.style import GREY, literal_legend


def plot_roc(
    positive: ArrayLike,
    scores: Mapping[Any, ArrayLike],
    ax: Axes | None = None,
    interval: bool = True,
) -> Axes:
    """A curve for each named set of out-of-fold scores, with its AUC and 95% interval.

    `positive` marks the positive samples; see `auc_interval` for the shape of the scores. To draw
    each class against the rest, call this once for each class on the same axes.
    """
    ax = ax or plt.subplots(figsize=(4.2, 4.2))[1]
    if not ax.lines:
        ax.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=1)
    for name, values in scores.items():
        auc = auc_interval(positive, values)
        label = f"{name}: {auc}" if interval else f"{name}: {auc.value:.2f}"
        ax.plot(*roc_points(positive, values).to_numpy().T, label=label)
    ax.set(xlabel="1 − specificity", ylabel="Sensitivity", aspect="equal")
    ax.set(xlim=(-0.01, 1.01), ylim=(-0.01, 1.01))
    literal_legend(
        ax,
        ax.lines[1:],
        title="AUC" + " (95% interval)" * interval,
        loc="lower right",
        title_fontsize=8,
    )
    return ax
