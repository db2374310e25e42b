"""The course of one search."""

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure


def plot_history(history: pd.DataFrame) -> Figure:
    """Fitness, genes and, for MDSH, the switch, from `MDSHSVC.history_`."""
    panels = {
        "Fitness (search's own score)": {"best_score": "best", "mean_score": "mean of the new"},
        "Genes in the best mask": {"n_features": ""},
    }
    if "p_hgs" in history:
        panels["Share"] = {"p_hgs": "chance of an HGS move", "diversity": "diversity"}
    fig, axes = plt.subplots(1, len(panels), figsize=(3.1 * len(panels), 3))
    for ax, (quantity, lines) in zip(axes, panels.items(), strict=True):
        for column, label in lines.items():
            ax.plot(history["iteration"], history[column], label=label)
        ax.set(xlabel="Iteration", ylabel=quantity)
        if len(lines) > 1:
            ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, columnspacing=1)
    return fig
