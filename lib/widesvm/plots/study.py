"""Figures of a study. Most have a panel for every data set."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator

from widesvm.evaluation.methods import LABELS, METHODS
from widesvm.plots.style import GREY, MARKERS, PALETTE
from widesvm.study.results import Study

_ORDER = (*METHODS[1:], METHODS[0])
_AXIS_TITLES = {"best_score": "Best search score", "n_features": "Features of the best candidate"}


def plot_accuracy(study: Study, labels: Mapping[str, str] = LABELS) -> Figure:
    """Held-out balanced accuracy: each trial, and the mean with its corrected 95% interval."""
    summary = study.summary()
    fig, panels = _method_rows(summary, labels, "Held-out balanced accuracy")
    rng = np.random.default_rng(0)
    for (ax, rows, heights), (_, trials) in zip(panels, _by_dataset(study.trials), strict=True):
        spread = trials["method"].map(dict(zip(rows["method"], heights, strict=True)))
        spread = spread.to_numpy(float) + rng.uniform(-0.25, 0.25, len(trials))
        ax.scatter(trials["balanced_accuracy"], spread, 6, GREY, alpha=0.35, linewidths=0)
        ax.hlines(heights, rows["low"], rows["high"], PALETTE[0])
        ax.plot(rows["balanced_accuracy"], heights, "o", color=PALETTE[0], markersize=5)
    return fig


def plot_differences(tests: pd.DataFrame, title: str, labels: Mapping[str, str] = LABELS) -> Figure:
    """From `Study.tests`: each mean difference with its corrected 95% interval."""
    fig, panels = _method_rows(tests, labels, title)
    for ax, rows, heights in panels:
        ax.axvline(0, color=GREY, linewidth=0.8)
        ax.hlines(heights, rows["low"], rows["high"], PALETTE[0])
        ax.plot(rows["difference"], heights, "o", color=PALETTE[0], markersize=5)
    return fig


def plot_selection_bias(trials: pd.DataFrame, labels: Mapping[str, str] = LABELS) -> Figure:
    """The mean accuracy that each search maximised, beside its accuracy on held-out samples."""
    searched = trials.dropna(subset="search_accuracy").groupby(["dataset", "method"], sort=False)
    means = searched[["accuracy", "search_accuracy"]].mean().reset_index()
    fig, panels = _method_rows(means, labels, "Accuracy", share_x=True)
    for ax, rows, heights in panels:
        ax.hlines(heights, rows["accuracy"], rows["search_accuracy"], GREY, linewidth=1)
        ax.plot(rows["accuracy"], heights, "o", color=PALETTE[0], label="on held-out samples")
        ax.plot(rows["search_accuracy"], heights, "^", color=PALETTE[1], label="in the search")
    _legend(fig)
    return fig


def plot_convergence(
    study: Study,
    methods: Sequence[str] | None = None,
    column: str = "best_score",
    labels: Mapping[str, str] = LABELS,
) -> Figure:
    """The mean over trials by evaluations, in a band of one standard error."""
    curves = study.curves.dropna(subset=column)
    methods = list(curves["method"].unique() if methods is None else methods)
    datasets = _by_dataset(curves[curves["method"].isin(methods)])
    fig, axes = _grid([name for name, _ in datasets], 3.3)
    for ax, (dataset, points) in zip(axes, datasets, strict=True):
        for method, (colour, _, dashes) in zip(methods, _styles(methods), strict=True):
            if (points["method"] == method).any():
                values = study.convergence(dataset, method, column).dropna()
                mean, error = values.mean(axis=1), values.sem(axis=1)
                ax.plot(mean, color=colour, linestyle=dashes, label=labels.get(method, method))
                ax.fill_between(
                    mean.index, mean - error, mean + error, color=colour, alpha=0.15, linewidth=0
                )
        ax.set_xlabel("Evaluations")
        ax.xaxis.set_major_locator(MaxNLocator(4))
    axes[0].set_ylabel(_AXIS_TITLES[column])
    _legend(fig)
    return fig


def plot_sizes(summary: pd.DataFrame, labels: Mapping[str, str] = LABELS) -> Figure:
    """From `Study.summary`: held-out balanced accuracy against the number of features used."""
    methods = list(summary["method"].unique())
    styles = dict(zip(methods, _styles(methods), strict=True))
    datasets = _by_dataset(summary)
    fig, axes = _grid([name for name, _ in datasets], 3.5)
    for ax, (_, rows) in zip(axes, datasets, strict=True):
        for row in rows.itertuples():
            colour, marker, _ = styles[row.method]
            size, name = max(row.n_features, 1), labels.get(row.method, row.method)
            ax.vlines(size, row.low, row.high, colour, linewidth=0.8, alpha=0.5)
            ax.plot(size, row.balanced_accuracy, marker, color=colour, markersize=6, label=name)
        ax.set(xscale="log", xlabel="Features used", xlim=(0.7, 2 * rows["n_features"].max() + 10))
        ax.tick_params(which="minor", labelbottom=False)
        ax.xaxis.set_major_locator(LogLocator(numticks=4))
    axes[0].set_ylabel("Held-out balanced accuracy")
    _legend(fig)
    return fig


def plot_sweep(study: Study, values: Mapping[str, str], parameter: str) -> Figure:
    """Held-out accuracy and the features kept, along a parameter. `values` is method: its value."""
    datasets = _by_dataset(study.summary())
    fig, (accuracy, share) = _grid(["Held-out balanced accuracy", "Features kept, %"], 3.2)
    for number, (name, rows) in enumerate(datasets):
        rows = rows.set_index("method").reindex(list(values))
        x = np.arange(len(rows)) + 0.05 * (number - (len(datasets) - 1) / 2)
        (line,) = accuracy.plot(x, rows["balanced_accuracy"], "o-", label=name)
        accuracy.vlines(x, rows["low"], rows["high"], line.get_color(), linewidth=0.8)
        width = study.settings["datasets"][name]["features"]
        share.plot(x, 100 * rows["n_features"] / width, "o-", label=name)
    for ax in (accuracy, share):
        ax.set_xticks(range(len(values)), list(values.values()))
        ax.set_xlabel(parameter)
    share.set_ylim(bottom=0)
    _legend(fig)
    return fig


def _by_dataset(rows: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    return list(rows.groupby("dataset", sort=False))


def _grid(titles: list[str], height: float, **share: Any) -> tuple[Figure, list[Axes]]:
    if not titles:
        raise ValueError("The study has no results of that kind to draw.")
    columns = min(len(titles), 3)
    rows = -(-len(titles) // columns)
    size = 3.6 + 2.1 * columns, height * rows
    fig, grid = plt.subplots(rows, columns, figsize=size, squeeze=False, **share)
    axes = list(grid.flat)
    for ax in axes[len(titles) :]:
        ax.remove()
    for ax, title in zip(axes, titles, strict=False):
        ax.set_title(title, parse_math=False)
    return fig, axes[: len(titles)]


def _method_rows(
    table: pd.DataFrame, labels: Mapping[str, str], title: str, share_x: bool = False
) -> tuple[Figure, list[tuple[Axes, pd.DataFrame, np.ndarray]]]:
    """Panels with a row for each method, each with its part of `table` and those rows' heights."""
    methods, datasets = pd.Index(table["method"].unique()), _by_dataset(table)
    titles = [name for name, _ in datasets]
    fig, axes = _grid(titles, 1.2 + 0.24 * len(methods), sharex=share_x, sharey=True)
    for ax in axes:
        names = [labels.get(method, method) for method in methods]
        ax.set_yticks(range(len(methods)), names, parse_math=False)
        ax.set(xlabel=title, ylim=(len(methods) - 0.4, -0.6))
        ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        ax.grid(axis="x")
    parts = zip(axes, datasets, strict=True)
    return fig, [(ax, rows, methods.get_indexer(rows["method"])) for ax, (_, rows) in parts]


def _styles(methods: Sequence[str]) -> Iterator[tuple[str, str, str]]:
    """Colour, marker and dashes. Among built-in methods, each keeps its own in every figure."""
    order = _ORDER if set(methods) <= set(_ORDER) else methods
    lines = ((colour, dashes) for dashes in cycle(["-", "--", ":"]) for colour in PALETTE[:7])
    styles = dict(zip(order, zip(lines, cycle(MARKERS)), strict=False))
    for method in methods:
        (colour, dashes), marker = styles[method]
        yield colour, marker, dashes


def _legend(fig: Figure) -> None:
    """One for all panels. Labels are passed explicitly, or one that starts with _ is dropped."""
    lines = {str(line.get_label()): line for ax in fig.axes for line in ax.lines}
    columns = min(len(lines), 2 + 2 * min(len(fig.axes), 2))
    legend = fig.legend(lines.values(), lines, loc="outside lower center", ncols=columns)
    for text in legend.get_texts():
        text.set_parse_math(False)
