"""Pictures of margins, of the lift into a kernel's space, and of a solver's path."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from widesvm.paper.plots.classification import plot_samples
from widesvm.plots.style import GREY, PALETTE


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
