"""Figures of one assessment: its accuracy, the shuffled-label test, its errors and its search."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from widesvm.assessment.predictor import Predictor
from widesvm.assessment.result import Assessment
from widesvm.assessment.shuffling import COMPLETE_ROUNDS
from widesvm.evaluation.methods import LABELS
from widesvm.plots.errors import plot_errors_of
from widesvm.plots.panel import plot_frequencies, plot_heatmap, plot_size_curve
from widesvm.plots.probabilities import plot_probabilities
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
    model, scores = Predictor.of(assessment.model), assessment.scores
    if model.positive_at_ == 0:
        scores = -scores.set_axis(model.classes_[:1], axis=1)
    return plot_errors_of(
        assessment.predictions, scores, model.classes_, assessment.summary["repeats"]
    )


def plot_calibration(assessment: Assessment) -> Figure | None:
    """The held-out probabilities against what happened and, of two classes, the decision curve."""
    if assessment.probabilities.empty:
        return None
    model, data = assessment.model, assessment.summary["data"]
    codes = model.classes_.searchsorted(assessment.predictions["label"].to_numpy())
    at, given = model.positive_at_, model.prevalence is not None
    prevalence = model.class_shares_[at] if given and at is not None else None
    repeated = len(codes) / (data["groups"] or data["samples"])
    chances = assessment.probabilities.to_numpy()
    return plot_probabilities(codes, chances, model.classes_, at, prevalence, repeated)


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
