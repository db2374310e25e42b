"""Figures for the tables of `widesvm.epidemiology`."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from widesvm.plots.style import GREY, PALETTE

_IMPORTANCE = {
    "deviance": "Rise in deviance when dropped",
    "per_sd": "|Log odds ratio| per SD",
    "forest": "Share of a forest's fall in impurity",
}


def plot_correlations(pairs: pd.DataFrame) -> Figure:
    """A heat map of r, starred where p < 0.05 (*) and p < 0.01 (**)."""
    rows, columns = (pairs.index.unique(level) for level in (0, 1))
    stars = np.select([pairs.p < 0.01, pairs.p < 0.05], ["**", "*"], "")
    cells = pairs.assign(text=pairs.r.map("{:z.2f}".format) + stars)
    r, text = (cells[name].unstack().loc[rows, columns] for name in ("r", "text"))
    side = np.clip(0.6 * len(rows), 2, 12) + 0.07 * min(max(len(name) for name in rows), 40)
    fig, ax = plt.subplots(figsize=(side + 1.6, side))
    labels = {"xticklabels": True, "yticklabels": True, "cbar_kws": {"label": "Pearson r"}}
    annotations = text if len(rows) <= 20 else False
    sns.heatmap(r, vmin=-1, vmax=1, cmap="RdBu", annot=annotations, fmt="", ax=ax, **labels)
    ax.set(xlabel="", ylabel="", title="* p < 0.05, ** p < 0.01" if len(rows) <= 20 else "")
    ax.tick_params(axis="y", rotation=0)
    return fig


def plot_scree(eigenvalues: np.ndarray, ax: Axes) -> None:
    """The eigenvalues in order, with the cut-off at 1."""
    ax.axhline(1, color=GREY, linestyle=":")
    ax.plot(np.arange(len(eigenvalues)) + 1, eigenvalues, marker="o")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="Component", ylabel="Eigenvalue", ylim=(0, None))


def plot_path_diagram(loadings: pd.DataFrame, ax: Axes, smallest: float = 0.4) -> None:
    """An arrow from a component to each variable whose loading is at least `smallest` in size."""
    size = loadings.abs()
    strongest = np.where(size.max(axis=1) < smallest, size.shape[1], size.to_numpy().argmax(axis=1))
    variables = loadings.index[np.lexsort([-size.max(axis=1), strongest])]
    left = {name: np.array([0, -(k + 0.5) / len(variables)]) for k, name in enumerate(variables)}
    for k, component in enumerate(loadings):
        right = np.array([1, -(k + 0.5) / loadings.shape[1]])
        _node(ax, right, component, "circle")
        for name, value in loadings[component][size[component] >= smallest].items():
            arrow = {"arrowstyle": "-|>", "shrinkA": 16, "shrinkB": 5, **_edge(value, 2.5)}
            ax.annotate("", tuple(left[name]), tuple(right), arrowprops=arrow, zorder=1)
            box = {"facecolor": "white", "linewidth": 0, "pad": 1}
            x, y = 0.7 * left[name] + 0.3 * right
            ax.text(x, y, f"{value:.2f}", ha="center", va="center", bbox=box)
    for name, place in left.items():
        _node(ax, place, name, "square", align="right")
    ax.set(xlim=(-0.3, 1.1), ylim=(-1, 0))
    ax.set_axis_off()


def plot_importance(importance: pd.DataFrame) -> Figure:
    """A bar chart for each measure of `variable_importance`."""
    height = 0.8 + 0.25 * len(importance)
    fig, axes = plt.subplots(1, len(_IMPORTANCE), figsize=(9, height), sharey=True)
    for ax, (measure, label) in zip(axes, _IMPORTANCE.items(), strict=True):
        ax.barh(importance.index[::-1], importance[measure].iloc[::-1])
        ax.set_xlabel(label)
    return fig


def plot_network(pairs: pd.DataFrame, ax: Axes, alpha: float = 0.05) -> None:
    """Variables on a circle, joined where their correlation has a Holm-adjusted p below `alpha`."""
    names = pairs.index.unique(1).append(pairs.index.unique(0)).unique()
    angles = np.linspace(0, 2 * np.pi, len(names), endpoint=False)
    places = dict(zip(names, np.column_stack([np.sin(angles), np.cos(angles)]), strict=True))
    for (first, second), r in pairs.r[pairs.p_holm < alpha].items():
        ax.plot(*np.transpose([places[first], places[second]]), alpha=0.85, **_edge(r, 8))
    for name, place in places.items():
        _node(ax, place, name, "round")
    key = [Line2D([], [], label=f"{r:+.1f}", **_edge(r, 8)) for r in (0.6, 0.2, -0.2)]
    ax.legend(handles=key, loc="lower center", ncols=3, handlelength=3)
    ax.set(xlim=(-1.3, 1.3), ylim=(-1.4, 1.15), aspect="equal")
    ax.set_axis_off()


def _edge(value: float, widest: float) -> dict:
    """Width shows the size; the sign shows in both colour and dashes."""
    style = {"color": PALETTE[int(value < 0)], "linestyle": "--" if value < 0 else "-"}
    return style | {"linewidth": widest * abs(value)}


def _node(ax: Axes, place: np.ndarray, name: object, shape: str, align: str = "center") -> None:
    box = {"boxstyle": shape, "facecolor": "white", "edgecolor": GREY}
    ax.text(place[0], place[1], str(name), ha=align, va="center", bbox=box)
