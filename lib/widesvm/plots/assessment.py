"""Figures of one assessment: its accuracy, the shuffled-label test, its errors and its search."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import MaxNLocator, PercentFormatter

from widesvm.assessment.assess import Assessment
from widesvm.assessment.shuffling import COMPLETE_ROUNDS
from widesvm.evaluation.methods import LABELS
from widesvm.plots.panel import plot_frequencies, plot_heatmap, plot_size_curve, short_name
from widesvm.plots.roc import plot_roc
from widesvm.plots.search import plot_history
from widesvm.plots.style import GREY, PALETTE

_ACCURACY = "Held-out balanced accuracy"


def plot_verdict(assessment: Assessment) -> Figure:
    """The method beside the baselines, and the real labels beside shuffled ones."""
    fig, (left, right) = plt.subplots(1, 2, figsize=(8.2, 2.6))
    methods, chance = assessment.methods, assessment.summary["chance"]
    rows, colours = np.arange(len(methods)), [PALETTE[0]] + [GREY] * (len(methods) - 1)
    left.hlines(rows, methods["low"], methods["high"], colours)
    left.scatter(methods["balanced_accuracy"], rows, 36, colours, clip_on=False, zorder=3)
    left.set_yticks(rows, [LABELS.get(name, name) for name in methods["method"]])
    left.set(ylim=(len(rows) - 0.4, -0.9), title="With 95% intervals")
    left.axvline(chance, color=GREY, linestyle=":", linewidth=1)
    left.annotate("chance", (chance, -0.6), (3, 0), textcoords="offset points", color=GREY)

    test = assessment.summary["shuffled_labels"]
    scores = assessment.shuffles["balanced_accuracy"]
    # Later rounds were cut short if they were poor, so those that ended are no fair sample.
    scores = scores[:COMPLETE_ROUNDS] if test["refitted"] else scores
    shown = f"first {len(scores)} of " if len(scores) < test["shuffles"] else ""
    label = f"{shown}{test['shuffles']:,} shuffles"
    right.hist(scores.clip(0, 1), np.linspace(0, 1, 41), color="#BBBBBB", label=label)
    right.axvline(test["observed"], color=PALETTE[0], label="real labels", clip_on=False)
    right.set(ylabel="Shuffles", title="In one round" if test["refitted"] else "In the best fold")
    right.set_ylim(0, 1.35 * right.get_ylim()[1])
    right.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    right.legend(loc="upper left")
    for ax in (left, right):
        ax.set(xlim=(0, 1), xlabel=_ACCURACY)
        ax.xaxis.set_major_formatter(PercentFormatter(1))
    return fig


def plot_panel(assessment: Assessment) -> Figure:
    """The first genes of the panel: their values by class, and how often they are chosen again."""
    panel = assessment.panel[: assessment.values.shape[1]]
    size = 8.2, 1.7 + 0.17 * len(panel)
    fig, (left, right) = plt.subplots(1, 2, figsize=size, width_ratios=(4, 1))
    plot_heatmap(assessment.values, assessment.labels, left)
    plot_frequencies(panel[["gene"]].assign(frequency=panel["heldout_frequency"]), right)
    right.set(yticks=[], xticks=[0, 0.5, 1], xlabel="Chosen again")
    return fig


def plot_errors(assessment: Assessment) -> Figure:
    """ROC curves, each class against the rest, and the confusion matrix; both held out."""
    labels, repeats = assessment.labels, assessment.summary["repeats"]
    classes = assessment.model.classes_
    crowded = len(classes) > 4 or max(len(str(label)) for label in classes) > 16
    height = 8 + 0.2 * min(len(classes), 30) if crowded else 4
    fig = plt.figure(figsize=(8.2, height))
    parts = fig.subfigures(1 + crowded, 2 - crowded, squeeze=False)
    left, right = (part.subplots() for part in parts.flat)
    left.set_prop_cycle(cycler(linestyle=["-", "--", ":"]) * cycler(color=PALETTE[:7]))
    for label, scores in assessment.scores.items():
        plot_roc(labels == label, {short_name(label): scores.to_numpy().reshape(repeats, -1)}, left)
    if crowded:
        plt.setp(
            left.get_legend(), loc="upper left", bbox_to_anchor=(1.02, 1), visible=len(classes) < 22
        )
    left.set_title("ROC" if len(classes) == 2 else "ROC, each class against the rest")
    counts = pd.crosstab(assessment.predictions["label"], assessment.predictions["predicted"])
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


def plot_sizes(assessment: Assessment) -> Figure:
    """Held-out accuracy at each panel size, and that of the procedure, which picks its own size."""
    fig, ax = plt.subplots(figsize=(6.4, 3.0))
    own = assessment.methods.iloc[0]
    plot_size_curve(assessment.sizes, ax=ax, label="at a fixed size")
    chosen = "at the mean size that the method chose"
    ax.plot(own["n_features"], own["balanced_accuracy"], "D", markersize=7, label=chosen)
    ax.axhline(assessment.summary["chance"], color=GREY, linestyle=":", linewidth=1, label="chance")
    if max(own["n_features"], assessment.sizes["size"].max()) > 40:
        ax.set_xscale("log")
    ax.set(xlabel="Features", ylabel=_ACCURACY)
    _whole_percents(ax)
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3)
    return fig


def plot_search(assessment: Assessment) -> Figure:
    """The final fit's own score as it went on. None of this is held out."""
    model = assessment.model
    if "iteration" in model.history_:
        return plot_history(model.history_)
    fig, ax = plt.subplots(figsize=(6.4, 2.6))
    plot_size_curve(model.size_curve_, assessment.summary["n_features"], ax)
    ax.set(xlabel="Features", ylabel="Inner balanced accuracy")
    _whole_percents(ax)
    return fig


def _whole_percents(ax: Axes) -> None:
    low, high = np.minimum(ax.get_ylim(), 1.01)
    ax.set_ylim(min(low, high - 0.1), high)  # a flat curve must not be magnified into a rugged one
    ax.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
