"""ROC curves beside a confusion matrix, for held-out samples and for a second cohort alike."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from widesvm.plots.panel import short_name
from widesvm.plots.roc import plot_roc
from widesvm.plots.style import PALETTE


def plot_errors_of(
    predictions: pd.DataFrame,
    scores: pd.DataFrame,
    classes: Any,
    repeats: int = 1,
    interval: bool = True,
) -> Figure:
    """A ROC curve for each column of `scores`, which rise with its class, and the confusion matrix.

    `predictions` has `label` and `predicted` for the same rows: every sample, `repeats` times.
    """
    labels = predictions["label"].to_numpy()[: len(predictions) // repeats]
    crowded = len(classes) > 4 or max(len(str(label)) for label in classes) > 16
    height = 8 + 0.2 * min(len(classes), 30) if crowded else 4
    fig = plt.figure(figsize=(8.2, height))
    parts = fig.subfigures(1 + crowded, 2 - crowded, squeeze=False)
    left, right = (part.subplots() for part in parts.flat)
    left.set_prop_cycle(cycler(linestyle=["-", "--", ":"]) * cycler(color=PALETTE[:7]))
    for label, values in scores.items():
        named = {short_name(label): values.to_numpy().reshape(repeats, -1)}
        plot_roc(labels == label, named, left, interval)
    if crowded:
        plt.setp(
            left.get_legend(), loc="upper left", bbox_to_anchor=(1.02, 1), visible=len(classes) < 22
        )
    left.set_title(
        f"ROC for detecting “{short_name(label)}”"
        if len(classes) == 2
        else "ROC, each class against the rest"
    )
    counts = pd.crosstab(predictions["label"], predictions["predicted"])
    _plot_confusion(counts.reindex(classes, columns=classes, fill_value=0) / repeats, right)
    right.set_title("Samples" if repeats == 1 else f"Samples, mean of {repeats} rounds")
    return fig


def _plot_confusion(counts: pd.DataFrame, ax: Axes) -> None:
    recall = counts.div(counts.sum(axis=1), axis=0).to_numpy()
    ax.imshow(recall, cmap="Blues", vmin=0, vmax=1)
    for (row, column), count in np.ndenumerate(counts.to_numpy()):
        if len(counts) <= 6 or (count and len(counts) <= 20):
            colour = "white" if recall[row, column] > 0.6 else "black"
            size = min(10, 100 / len(counts))
            text = f"{round(count, 1):g}"
            ax.text(column, row, text, ha="center", va="center", color=colour, size=size)
    names = [short_name(label) for label in counts.index]
    slant: dict = {"rotation": 40, "ha": "right"} if len("".join(names)) > 30 else {}
    ax.set_xticks(range(len(names)), names, **slant)
    ax.set_yticks(range(len(names)), names)
    ax.set(xlabel="Predicted", ylabel="True")
    ax.spines[:].set_visible(False)
