"""Set the tables that the ESGD-SVM paper prints beside ours, and judge each row."""

from pathlib import Path

import numpy as np
import pandas as pd

REPRODUCED, MISPRINTED, NOT_REPRODUCED = "reproduced", "misprinted", "not reproduced"
SMALLEST_LOADING = 0.4  # smaller ones are left blank


def read_printed(path: str | Path, *keys: str) -> pd.DataFrame:
    """A printed table, indexed by `keys`, with its values as text."""
    table = pd.read_csv(path, dtype=str, keep_default_na=False)
    return (table.astype({"n": int}) if "n" in table else table).set_index(list(keys))


def agrees(printed: pd.Series, ours: pd.Series) -> pd.Series:
    """Whether ours rounds to the printed value at three decimals, or is below one like "<0.001"."""
    values, ours = printed.str.lstrip("<").astype(float), ours.loc[printed.index]
    return ((values - ours).abs() <= 0.0005).where(~printed.str.startswith("<"), ours < values)


def format_p(p: float) -> str:
    """Three decimals, as in the paper."""
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def compare_correlations(printed: pd.DataFrame, ours: pd.DataFrame) -> pd.DataFrame:
    """Table 2 against `pearson`."""
    table = _side_by_side(printed, ours)
    for name in ("r", "p"):
        same = agrees(printed[name], ours[name])
        table["verdict", name] = np.where(same, REPRODUCED, NOT_REPRODUCED)
    return table


def compare_regression(printed: pd.DataFrame, ours: pd.DataFrame) -> pd.DataFrame:
    """Table 3 against `logistic_regression`.

    A coefficient is misprinted if it differs while everything derived from it agrees.
    """
    same = pd.DataFrame({name: agrees(printed[name], ours[name]) for name in printed})
    derived = same.drop(columns="coefficient").all(axis=1)
    table = _side_by_side(printed, ours)
    table["verdict", ""] = np.select(
        [same.all(axis=1), derived], [REPRODUCED, MISPRINTED], NOT_REPRODUCED
    )
    return table


def compare_loadings(printed: pd.DataFrame, ours: pd.DataFrame) -> pd.DataFrame:
    """Table 4 against `RotatedComponents.loadings_`. A blank agrees with a small loading."""
    ours = ours.reindex(columns=printed.columns)
    shown = ours.mask(ours.abs() < SMALLEST_LOADING, 0)
    same = pd.DataFrame(
        {name: agrees(printed[name].replace("", "0"), shown[name]) for name in ours}
    )
    table = _side_by_side(printed, ours)
    table["verdict", ""] = np.where(same.all(axis=1), REPRODUCED, NOT_REPRODUCED)
    return table


def compare_accuracies(printed: pd.DataFrame, ours: pd.DataFrame) -> pd.DataFrame:
    """Table 1 or 5 against ours, in which `low` and `high` bound the accuracy.

    An accuracy is a weighted mean of sensitivity and specificity. A row whose printed accuracy does
    not lie between them is marked as inconsistent.
    """
    ours = ours.loc[printed.index]
    rates = printed[["sensitivity", "specificity"]].astype(float)
    accuracy = printed.accuracy.astype(float)
    formats = {"C": "{:g}", "support_vectors": "{:.0f}"}
    table = _side_by_side(printed, ours, {name: formats.get(name, "{:.1f}") for name in printed})
    table["accuracy", "interval"] = ours.apply("{0.low:.1f}–{0.high:.1f}".format, axis=1)
    verdicts = _place(accuracy, ours)
    possible = accuracy.between(rates.min(axis=1), rates.max(axis=1))
    table["verdict", "printed is"] = verdicts.where(possible, verdicts + ", inconsistent")
    return table


def compare_differences(printed: pd.Series, ours: pd.DataFrame) -> pd.DataFrame:
    """Differences of printed accuracies against our `difference`, from `low` to `high`."""
    printed = printed.loc[ours.index]
    table = pd.DataFrame({"printed": printed, "ours": ours.difference}).map("{:+z.1f}".format)
    table["interval"] = ours.apply("{0.low:+z.1f} to {0.high:+z.1f}".format, axis=1)
    table["printed is"] = _place(printed, ours)
    return table


def _place(printed: pd.Series, ours: pd.DataFrame) -> pd.Series:
    sides = [printed < ours.low, printed > ours.high]
    return pd.Series(np.select(sides, ["below ours", "above ours"], "within ours"), ours.index)


def _side_by_side(
    printed: pd.DataFrame, ours: pd.DataFrame, formats: dict[str, str] | None = None
) -> pd.DataFrame:
    columns = {}
    for name in printed:
        write = format_p if name == "p" else (formats or {}).get(name, "{:z.3f}").format
        columns[name, "printed"] = printed[name]
        columns[name, "ours"] = ours[name].loc[printed.index].map(write, na_action="ignore")
    return pd.DataFrame(columns).astype(object).fillna("")
