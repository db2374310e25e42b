"""Figures that only the papers' notebooks draw: samples, margins, accuracies and the workflow."""

from collections.abc import Callable, Mapping
from itertools import cycle, pairwise
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from widesvm.plots.style import GREY, MARKERS, PALETTE, literal_legend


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


def plot_line(ax: Axes, weights: np.ndarray, intercept: float, **style: Any) -> None:
    """The line w·x + b = 0, leaving the limits as they are."""
    limits = {"xlim": ax.get_xlim(), "ylim": ax.get_ylim()}
    nearest = -intercept * weights / (weights @ weights)
    ax.axline(tuple(nearest), tuple(nearest + weights[::-1] * [-1, 1]), **style)
    ax.set(**limits)


def plot_margin(model: Any, X: np.ndarray, y: np.ndarray, ax: Axes) -> None:
    """A linear model's boundary, the edges of its margin, and its support vectors ringed."""
    plot_samples(X, y, ax, legend=False)
    ring: dict = {"markersize": 9, "fillstyle": "none", "markeredgewidth": 0.7}
    ax.plot(*X[model.support_].T, "o", color="black", **ring)
    for level in (-1, 0, 1):
        style = {"color": "black", "linestyle": "--" if level else "-", "linewidth": 1}
        plot_line(ax, model.coef_[0], model.intercept_[0] - level, **style)
    ax.set_aspect("equal")


def plot_lift(model: Any, Z: np.ndarray, y: np.ndarray, ax: Any) -> None:
    """Samples on 3-D axes, with the plane of a linear model fitted to them."""
    plot_samples(Z, y, ax, legend=False)
    (w1, w2, w3), b = model.coef_[0], model.intercept_[0]
    # The plane between the points at which it meets z₁ = 0 and z₃ = 0.
    z2 = np.array([[Z[:, 1].min()] * 2, [Z[:, 1].max()] * 2])
    z1 = -(b + w2 * z2) / w1 * [0, 1]
    ax.plot_surface(z1, z2, -(b + w1 * z1 + w2 * z2) / w3, color=GREY, alpha=0.35, shade=False)
    ax.set(xlabel="z₁ = x₁²", ylabel="z₂ = √2 x₁x₂", zlabel="z₃ = x₂²")
    ax.locator_params(nbins=3)
    ax.view_init(elev=14, azim=-66)
    ax.set_box_aspect(None, zoom=0.85)


def plot_paths(
    objective: Callable[[np.ndarray], float], paths: Mapping[str, np.ndarray], axes: Any
) -> None:
    """Each path of (weight, intercept) pairs on its own axes, over the objective's contours."""
    visited = np.vstack(list(paths.values()))
    padding = 0.25 * np.ptp(visited, axis=0)
    sides = np.linspace(visited.min(axis=0) - padding, visited.max(axis=0) + padding, 80)
    grid = np.meshgrid(*sides.T)
    heights = np.apply_along_axis(objective, 0, np.array(grid))
    levels = heights.min() + np.ptp(heights) * np.geomspace(0.004, 0.8, 9)
    for ax, (name, path), colour in zip(axes, paths.items(), PALETTE, strict=False):
        ax.contour(*grid, heights, levels, colors=GREY, linewidths=0.6)
        ax.plot(
            *path.T, marker="o", markersize=3 if len(path) < 100 else 0, linewidth=0.8, color=colour
        )
        ax.set(title=name, xlabel="Weight w", ylabel="Intercept b")


_DATA, _SEARCH, _RESULT = GREY, PALETTE[0], PALETTE[1]
_STEPS = {  # name: column, row, text, colour
    "split": (0, 2, "Split the\nsamples", _DATA),
    "scale": (1, 2, "Training part:\nfilter, standardise", _DATA),
    "start": (2, 2, "50 random agents\n(C, γ, mask)", _SEARCH),
    "score": (3, 2, "5-fold accuracy\n− λ|s|/D (eq. 1)", _SEARCH),
    "mutate": (4, 2, "Draw bits (eq. 8),\nadd mutants", _SEARCH),
    "move": (4, 1, "HGS (eq. 5) or\nSMA (eq. 7), by pₕ", _SEARCH),
    "keep": (3, 1, "Keep the\nbest 50", _SEARCH),
    "fit": (2, 1, "Fit the best\nagent's SVM", _RESULT),
    "test": (1, 1, "Held-out\naccuracy", _RESULT),
    "held": (0, 1, "Held-out part:\nset aside", _DATA),
}
_PATHS = ("split scale start score keep move mutate score", "keep fit test", "split held test")


def plot_workflow() -> Figure:
    fig, ax = plt.subplots(figsize=(8.2, 2.1))
    boxes = {}
    for name, (x, y, text, colour) in _STEPS.items():
        frame = {"boxstyle": "round,pad=0.45", "facecolor": "white", "edgecolor": colour, "lw": 1.6}
        boxes[name] = ax.text(x, y, text, ha="center", va="center", size=8, bbox=frame)
    for path in _PATHS:
        for source, target in pairwise(path.split()):
            ends = {
                "patchA": boxes[source].get_bbox_patch(),
                "patchB": boxes[target].get_bbox_patch(),
            }
            arrow = {"arrowstyle": "-|>", "color": "black", **ends}
            ax.annotate("", _STEPS[target][:2], _STEPS[source][:2], arrowprops=arrow)
    ax.text(3.5, 1.5, "200 iterations", ha="center", va="center", size=8, color=_SEARCH)
    ax.set(xlim=(-0.5, 4.5), ylim=(0.65, 2.35))
    ax.set_axis_off()
    return fig
