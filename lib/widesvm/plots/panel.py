"""Figures that explain a panel: how often its genes are chosen, its size, and its values."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import ArrayLike

from widesvm.estimators.normal_scores import normal_scores
from widesvm.plots.style import GREY, PALETTE

_MAX_NAME = 32


def plot_frequencies(panel: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """A bar for each row of a table such as `PanelSVC.panel_`, coloured by any `direction`."""
    ax = ax or _gene_axes(len(panel))
    directions = np.asarray(panel["direction"] if "direction" in panel else [""] * len(panel))
    kinds = sorted(set(directions))
    if len(kinds) > len(PALETTE):  # colours would repeat
        directions, kinds = np.full(len(panel), ""), [""]
    bars = []
    for kind, colour in zip(kinds, PALETTE, strict=False):
        rows = np.flatnonzero(directions == kind)
        bars.append(ax.barh(rows, panel["frequency"].to_numpy()[rows], 0.7, color=colour))
    _name_rows(ax, panel["gene"])
    ax.set(xlim=(0, 1), xlabel="share of resamples that chose the gene")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    if any(kinds):
        legend = ax.legend(bars, map(short_name, kinds), loc="upper left", bbox_to_anchor=(1, 1))
        plt.setp(legend.get_texts(), parse_math=False)
    return ax


def plot_size_curve(
    curve: pd.DataFrame,
    chosen: int | None = None,
    ax: Axes | None = None,
    label: str | None = None,
) -> Axes:
    """`balanced_accuracy` against `size`, in a band of ± `error` or from `low` to `high`.

    Call it again on the same axes to add a curve. A dashed line marks the `chosen` size.
    """
    ax = ax or plt.subplots()[1]
    size, accuracy = curve["size"], curve["balanced_accuracy"]
    (line,) = ax.plot(size, accuracy, marker="o", label=label)
    if "error" in curve:
        curve = curve.assign(low=accuracy - curve["error"], high=accuracy + curve["error"])
    if "low" in curve:
        band = curve["low"].clip(lower=0), curve["high"].clip(upper=1)
        ax.fill_between(size, *band, color=line.get_color(), alpha=0.15, linewidth=0)
    if chosen is not None:
        ax.axvline(chosen, color=GREY, linestyle="--", linewidth=1, label=f"chosen: {chosen}")
    ax.set(xlabel="genes in the panel", ylabel="balanced accuracy")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.grid(True, axis="y")
    if label or chosen is not None:
        ax.legend()
    return ax


def plot_heatmap(values: pd.DataFrame, y: ArrayLike, ax: Axes | None = None) -> Axes:
    """Normal scores of the columns of `values`, with the samples by class. Gaps are grey."""
    ax = ax or _gene_axes(values.shape[1])
    classes, codes, counts = np.unique(np.asarray(y), return_inverse=True, return_counts=True)
    raw = values.to_numpy(dtype=float, na_value=np.nan)
    scores = np.where(np.isnan(raw), np.nan, normal_scores(raw))[np.argsort(codes, kind="stable")]
    colours = plt.get_cmap("RdBu_r").with_extremes(bad=GREY)
    image = ax.imshow(scores.T, colours, aspect="auto", interpolation="nearest", clim=(-2.5, 2.5))
    edges = np.cumsum(counts) - 0.5
    for edge in edges[:-1]:
        ax.axvline(edge, color="black", linewidth=1)
    names = [f"{short_name(name)} ({count})" for name, count in zip(classes, counts, strict=True)]
    crowded = max(map(len, names)) > 90 * counts.min() / counts.sum() and len(classes) > 2
    ax.set_xticks(edges - counts / 2, names, rotation=90 * crowded, parse_math=False)
    _name_rows(ax, values.columns)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    ax.figure.colorbar(image, ax=ax, label="normal score", fraction=0.04, pad=0.02)
    return ax


def _gene_axes(n_genes: int) -> Axes:
    return plt.subplots(figsize=(6.4, min(1.2 + 0.17 * n_genes, 12)))[1]


def _name_rows(ax: Axes, names: pd.Series | pd.Index) -> None:
    if len(names) <= 64:
        ax.set_yticks(range(len(names)), [short_name(name) for name in names], parse_math=False)
    else:
        ax.set(yticks=[], ylabel=f"{len(names):,} genes")
    ax.set_ylim(len(names) - 0.5, -0.5)


def short_name(name: object) -> str:
    """Without its middle: long names, such as a lineage, tend to differ at the end."""
    text = " ".join(str(name).split())
    return text if len(text) <= _MAX_NAME else f"{text[:9]}…{text[10 - _MAX_NAME :]}"
