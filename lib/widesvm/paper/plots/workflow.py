"""The MDSH workflow."""

from itertools import pairwise

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

from widesvm.plots.style import GREY, PALETTE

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
