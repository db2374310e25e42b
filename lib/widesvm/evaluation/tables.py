"""A study's summary and tests as text for people: the tables of the notebooks and of `compare`."""

from collections.abc import Mapping

import pandas as pd

from widesvm.evaluation.methods import LABELS


def summary_table(summary: pd.DataFrame, labels: Mapping[str, str] = LABELS) -> pd.DataFrame:
    """From `Study.summary`, with the held-out figures first."""
    columns = {
        "Trials": _text(summary["trials"], "d"),
        "Balanced accuracy": _text(summary["balanced_accuracy"], ".3f"),
        "95% interval": _interval(summary, ".2f"),
        **({"AUC": _text(summary["auc"], ".3f")} if summary["auc"].notna().all() else {}),
        "Accuracy": _text(summary["accuracy"], ".3f"),
        "Macro-F1": _text(summary["macro_f1"], ".3f"),
        "Search accuracy": _text(summary["search_accuracy"], ".3f"),
        "Features": _text(summary["n_features"], ",.0f"),
        "Stability": _text(summary["stability"], "z.2f"),
        "CPU seconds": _text(summary["cpu_seconds"], ".2f"),
    }
    return _labelled(columns, summary, labels)


def tests_table(
    tests: pd.DataFrame, labels: Mapping[str, str] = LABELS, decimals: int = 3
) -> pd.DataFrame:
    """From `Study.tests`. Both p-values are Holm-adjusted."""
    record = tests[["wins", "ties", "losses"]].to_numpy()
    columns = {
        "Difference": _text(tests["difference"], f"+z.{decimals}f"),
        "95% interval": _interval(tests, f"+z.{decimals}f"),
        "Higher/tied/lower": ["/".join(map(str, counts)) for counts in record],
        "Rank-biserial r": _text(tests["rank_biserial"], "+z.2f"),
        "Cohen's d": _text(tests["cohen_d"], "+z.2f"),
        "Wilcoxon p": _p_values(tests["p_wilcoxon_holm"]),
        "Corrected t p": _p_values(tests["p_corrected_holm"]),
    }
    return _labelled(columns, tests, labels)


def _labelled(
    columns: dict[str, list[str]], rows: pd.DataFrame, labels: Mapping[str, str]
) -> pd.DataFrame:
    names = list(rows["dataset"]), [labels.get(method, method) for method in rows["method"]]
    return pd.DataFrame(columns, pd.MultiIndex.from_arrays(names, names=["Data", "Method"]))


def _text(values: pd.Series, style: str) -> list[str]:
    return ["" if pd.isna(value) else format(value, style) for value in values]


def _interval(rows: pd.DataFrame, style: str) -> list[str]:
    ends = zip(_text(rows["low"], style), _text(rows["high"], style), strict=True)
    return [f"{low} to {high}" if low else "" for low, high in ends]


def _p_values(values: pd.Series) -> list[str]:
    shown = zip(values, _text(values, ".3f"), strict=True)
    return ["<0.001" if p < 0.001 else text for p, text in shown]
