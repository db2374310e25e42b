"""Whether probabilities mean what they say, and whether acting on them would help.

`codes` are positions of classes, and `probabilities` has a column for each, at equal shares.
"""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from widesvm.evaluation.balanced_accuracy import wilson
from widesvm.evaluation.probabilities import calibration_table, net_benefit
from widesvm.plots.panel import short_name
from widesvm.plots.style import GREY, PALETTE


def plot_probabilities(
    codes: np.ndarray,
    probabilities: np.ndarray,
    classes: np.ndarray,
    positive: int | None,
    prevalence: float | None = None,
    rows_per_patient: float = 1,
) -> Figure:
    """Calibration and, of two classes, the decision curve at `prevalence` or that of the rows.

    `rows_per_patient` counts repeats of a cross-validation too. It widens the intervals.
    """
    two = positive is not None
    fig, axes = plt.subplots(1, 1 + two, figsize=(8.2 if two else 4.2, 3.6), squeeze=False)
    name = "a class" if positive is None else f"“{short_name(classes[positive])}”"
    _calibration(codes, probabilities, positive, rows_per_patient, axes[0, 0])
    axes[0, 0].set_xlabel(f"Stated probability of {name}")
    if positive is not None:
        cases = codes == positive
        _decision_curve(cases, probabilities[:, positive], prevalence or cases.mean(), axes[0, 1])
        axes[0, 1].set_xlabel(f"Risk of {name} from which to act")
    return fig


def _calibration(
    codes: np.ndarray, probabilities: np.ndarray, positive: int | None, rows: float, ax: Axes
) -> None:
    table = calibration_table(codes, probabilities, positive)
    low, high = np.transpose([*map(wilson, table["observed"], table["size"] / rows)])
    ax.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=1)
    ax.vlines(table["stated"], low, high, PALETTE[0], linewidth=1)
    ax.plot(table["stated"], table["observed"], marker="o", clip_on=False)
    ax.set(xlim=(0, 1), ylim=(0, 1), ylabel="Observed share, with 95% interval")
    ax.set_title("Calibration, at equal class shares")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1))


def _decision_curve(cases: np.ndarray, chances: np.ndarray, prevalence: float, ax: Axes) -> None:
    curve = net_benefit(cases, chances, prevalence)
    ax.plot(curve["threshold"], curve["model"], label="act on the model")
    ax.plot(curve["threshold"], curve["everyone"], color=GREY, linestyle="--", label="on everyone")
    ax.axhline(0, color="black", linewidth=1, label="on no one")
    ax.set(xlim=(0, curve["threshold"].max()), ylim=(-0.15 * prevalence, 1.3 * prevalence))
    ax.set(
        ylabel="Net benefit", title=f"Decision curve, at a prevalence of {100 * prevalence:.3g}%"
    )
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(loc="upper right", ncols=3, columnspacing=1, handlelength=1.5)
