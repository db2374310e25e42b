"""The samples of a study on their first two principal components."""

from itertools import cycle

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.figure import Figure

from widesvm.plots.panel import short_name
from widesvm.plots.style import MARKERS, PALETTE

_MOST_NAMES = 12


def plot_components(samples: pd.DataFrame) -> Figure | None:
    """`Assessment.samples`, coloured by class and by batch."""
    if samples.empty:
        return None
    views = {"label": "By class"} | ({"batch": "By batch"} if "batch" in samples else {})
    fig, axes = plt.subplots(1, len(views), figsize=(4.1 * len(views), 3.5), squeeze=False)
    for ax, (column, title) in zip(axes[0], views.items(), strict=True):
        parts = samples.groupby(column)
        styles = zip(parts, cycle(PALETTE[:7]), cycle(MARKERS), strict=False)
        points = [
            ax.plot(part["pc1"], part["pc2"], marker, color=colour, alpha=0.75, mew=0, ms=5)[0]
            for (_, part), colour, marker in styles
        ]
        ax.set(
            title=title, xlabel="First component", ylabel="Second component", xticks=[], yticks=[]
        )
        if len(parts) <= _MOST_NAMES:
            names = [short_name(name) for name, _ in parts]
            columns = max(min(4, 44 // (4 + max(map(len, names)))), 1)
            ax.legend(points, names, loc="upper center", bbox_to_anchor=(0.5, -0.08), ncols=columns)
    return fig
