"""Figures of one validation: its errors, its probabilities, and its genes in both cohorts."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure

from widesvm.assessment.validation.validate import Validation
from widesvm.plots import probabilities
from widesvm.plots.errors import plot_errors_of
from widesvm.plots.panel import short_name
from widesvm.plots.style import GREY, PALETTE

_SHOWN = 40


def plot_errors(validation: Validation) -> Figure:
    """ROC curves, each class against the rest, and the confusion matrix."""
    rows, positive = validation.predictions.query("scored"), validation.summary["positive"]
    shown = np.unique(rows["label"]) if positive is None else [positive]
    return plot_errors_of(rows, validation.scores[shown], validation.scores.columns, interval=False)


def plot_probabilities(validation: Validation) -> Figure | None:
    if (chances := validation.probabilities) is None:
        return None
    s = validation.summary
    positive = None if s["positive"] is None else chances.columns.tolist().index(s["positive"])
    return probabilities.plot_probabilities(
        validation.codes,
        chances.to_numpy(),
        chances.columns.to_numpy(),
        positive,
        (s["prevalence"] or {}).get(str(s["positive"])),
        s["scored"] / (s["groups"] or s["scored"]),
    )


def plot_genes(validation: Validation) -> Figure:
    """Each gene's AUC in training and, with its interval, in the new cohort."""
    genes = validation.genes[:_SHOWN]
    rows = np.arange(len(genes))
    fig, ax = plt.subplots(figsize=(7.2, 1.2 + 0.19 * len(genes)))
    ax.axvline(0.5, color=GREY, linestyle=":", linewidth=1)
    ax.plot(genes["training_auc"], rows, "o", color=GREY, fillstyle="none", label="in training")
    ax.hlines(rows, genes["low"], genes["high"], PALETTE[0], linewidth=1)
    ax.plot(genes["validation_auc"], rows, "o", label="here, with 95% interval")
    ax.set_yticks(rows, map(short_name, genes["gene"]))
    about = f"“{short_name(genes['class'][0])}”" if genes["class"].nunique() == 1 else "its class"
    ax.set(xlim=(-0.02, 1.02), ylim=(len(rows) - 0.5, -0.5), xlabel=f"AUC for {about}")
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
    return fig
