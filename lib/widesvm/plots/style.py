"""One colour-blind-safe style for every figure, and where figures are saved."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.scale import LogScale, register_scale
from matplotlib.ticker import LogFormatter

# Okabe and Ito's colours, with the pale yellow last.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442")
MARKERS = ("o", "^", "s", "D", "v", "P", "X", "*")
GREY = "#777777"

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
# Without the date and the library's version, equal figures give equal bytes.
_METADATA: dict[str, dict[str, None]] = {
    "png": {"Software": None},
    "pdf": {"Creator": None, "Producer": None, "CreationDate": None},
    "svg": {"Creator": None, "Date": None},
}


class PlainLogFormatter(LogFormatter):
    """0.01, 1, 100, 10⁶: log ticks without mathtext. Pass one as `format` to a log colour bar."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        if not super().__call__(x, pos):  # it decides which minor ticks get a label
            return ""
        if 1e-3 <= x < 1e5:
            return f"{x:,g}"
        mantissa, exponent = f"{x:e}".split("e")
        factor = "" if float(mantissa) == 1 else f"{float(mantissa):g}×"
        return f"{factor}10{str(int(exponent)).translate(_SUPERSCRIPTS)}"


class _PlainLogScale(LogScale):
    def __init__(self, *unused_axis: Axis, **options: Any) -> None:
        super().__init__(None, **options)  # Matplotlib passes the axis only before 3.11

    def set_default_locators_and_formatters(self, axis: Axis) -> None:
        super().set_default_locators_and_formatters(axis)
        if mpl.rcParams["text.parse_math"]:  # a scale stays registered after the style has gone
            return
        axis.set_major_formatter(PlainLogFormatter(self.base))
        axis.set_minor_formatter(PlainLogFormatter(self.base, labelOnlyBase=self.subs is not None))


def use_style() -> None:
    """Apply the style to all later figures. Text is literal: a name like `$a_b$` is not maths."""
    register_scale(_PlainLogScale)
    mpl.rcParams.update(
        {
            "axes.axisbelow": True,
            "axes.formatter.useoffset": False,
            "axes.prop_cycle": cycler(color=PALETTE),
            "axes.spines.right": False,
            "axes.spines.top": False,
            "axes.titlelocation": "left",
            "axes.titlesize": 10,
            "figure.constrained_layout.use": True,
            "figure.dpi": 100,
            "figure.figsize": (6.4, 3.8),
            "font.family": "DejaVu Sans",
            "font.size": 9,
            "grid.color": "#E5E5E5",
            "image.cmap": "cividis",
            "legend.fontsize": 8,
            "legend.frameon": False,
            "lines.linewidth": 1.5,
            "lines.markersize": 4,
            "pdf.fonttype": 42,
            "savefig.bbox": "tight",
            "savefig.dpi": 130,
            "svg.hashsalt": "widesvm",
            "text.parse_math": False,
        }
    )


def literal_legend(ax: Axes, handles: Any, **options: Any) -> None:
    # Labels are passed explicitly, or those that begin with an underscore would be left out.
    ax.legend(handles, [handle.get_label() for handle in handles], **options)


def figure_saver(
    notebook_name: str, formats: str | Iterable[str] = ("png",)
) -> Callable[[Figure, str], None]:
    """Return `save(fig, name)`, which writes `../figures/<notebook_name>_<name>.<format>`.

    `formats` is a list, or text such as "png,pdf"; an empty one saves nothing. The folder is
    relative to the working directory, which is the notebook's; `$WIDESVM_FIGURES` replaces it.
    """
    listed = formats.replace(",", " ").split() if isinstance(formats, str) else formats
    suffixes = [suffix.lower().lstrip(".") for suffix in listed]
    if unknown := [suffix for suffix in suffixes if suffix not in _METADATA]:
        raise ValueError(f"Figure formats are {', '.join(_METADATA)}; got {', '.join(unknown)}.")
    folder = Path(os.environ.get("WIDESVM_FIGURES") or "../figures").resolve()

    def save(fig: Figure, name: str) -> None:
        for suffix in suffixes:
            folder.mkdir(parents=True, exist_ok=True)
            fig.savefig(folder / f"{notebook_name}_{name}.{suffix}", metadata=_METADATA[suffix])

    return save
