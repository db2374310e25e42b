"""Samples, decision regions and accuracies."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from numpy.typing import ArrayLike

from widesvm.plots.style import MARKERS, PALETTE, literal_legend


def plot_samples(X: ArrayLike, y: ArrayLike, ax: Axes, legend: bool = True) -> None:
    """Scatter the columns of X (two, or three on 3-D axes), a colour and marker for each class."""
    table, labels = pd.DataFrame(X), np.asarray(y)
    handles = [
        ax.plot(
            *table[labels == label].to_numpy().T,
            markersize=4.5 if len(labels) <= 200 else 3.3,
            color=colour,
            marker=marker,
            markeredgewidth=0,
            linestyle="",
            label=str(label),
        )[0]
        for label, colour, marker in zip(np.unique(labels), cycle(PALETTE), cycle(MARKERS))
    ]
    names = table.columns if isinstance(X, pd.DataFrame) else ("x₁", "x₂", "x₃")[: table.shape[1]]
    ax.set(**{f"{axis}label": str(name) for axis, name in zip("xyz", names, strict=False)})
    if legend:
        literal_legend(ax, handles, title=getattr(y, "name", None), frameon=True, loc="upper right")


def plot_decision_regions(
    model: Any, X: ArrayLike, y: ArrayLike, ax: Axes | None = None, legend: bool = True
) -> Axes:
    """Shade what `model`, fitted on the two columns of X, predicts, and draw the samples on top."""
    values, classes = np.asarray(X, dtype=float), np.unique(np.asarray(y))
    if values.ndim != 2 or values.shape[1] != 2:
        raise ValueError(f"Decision regions need exactly two columns; X has shape {values.shape}.")
    ax = ax or plt.subplots(figsize=(4.6, 4.0))[1]
    low, high = np.nanmin(values, axis=0), np.nanmax(values, axis=0)
    padding = np.where(high > low, 0.06 * (high - low), 0.5)
    across, up = np.meshgrid(*np.linspace(low - padding, high + padding, 200).T)
    grid = np.column_stack([across.ravel(), up.ravel()])
    points = pd.DataFrame(grid, columns=X.columns) if isinstance(X, pd.DataFrame) else grid
    if len(classes) == 2 and hasattr(model, "decision_function"):
        # Interpolating the decision value gives a smooth boundary.
        decisions = model.decision_function(points).reshape(up.shape)
        ax.contourf(across, up, decisions, [-1e300, 0, 1e300], colors=PALETTE[:2], alpha=0.15)
        if decisions.min() < 0 < decisions.max():
            ax.contour(across, up, decisions, [0], colors="black", linewidths=1)
    else:
        codes = pd.Index(classes).get_indexer(model.predict(points)).reshape(up.shape)
        shades: dict = {"cmap": ListedColormap(PALETTE), "vmin": -0.5, "vmax": len(PALETTE) - 0.5}
        ax.pcolormesh(across, up, codes % len(PALETTE), alpha=0.15, rasterized=True, **shades)
    plot_samples(X, y, ax, legend)
    return ax


def plot_accuracies(
    summaries: Mapping[str, pd.DataFrame], ax: Axes, printed: pd.Series | None = None
) -> None:
    """A row for each model: its `accuracy` from `low` to `high`, in each named summary."""
    models = next(iter(summaries.values())).index
    rows = np.arange(len(models))
    for k, (name, summary) in enumerate(summaries.items()):
        accuracy, low, high = summary.loc[models, ["accuracy", "low", "high"]].to_numpy().T
        heights = rows + 0.7 * ((k + 0.5) / len(summaries) - 0.5)
        ax.hlines(heights, low, high, color=PALETTE[k], linewidth=1)
        ax.plot(accuracy, heights, MARKERS[k], color=PALETTE[k], label=name)
    if printed is not None:
        ax.plot(
            printed[models].astype(float), rows, "x", color="black", markersize=6, label="printed"
        )
    ax.set_yticks(rows, [" ".join(map(str, np.atleast_1d(model))) for model in models])
    ax.set(xlabel="Held-out accuracy (%)", ylim=(len(models) - 0.5, -0.5))
