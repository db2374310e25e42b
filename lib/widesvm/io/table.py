"""Read a researcher's own file into features and labels."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd


@dataclass
class Table:
    X: pd.DataFrame
    y: pd.Series
    groups: pd.Series | None = None
    codings: dict[str, dict[str, int]] = field(default_factory=dict)

    def describe(self) -> str:
        return f"{len(self.X)} samples, {self.X.shape[1]} features"


def read_study(
    path: str | Path,
    target: str | None = None,
    labels: str | Path | None = None,
    *,
    groups: str | None = None,
    classes: Sequence[Any] | None = None,
    verbose: bool = True,
    **options: Any,
) -> Table:
    frame = pd.read_csv(path)
    y = frame.pop(target or "class")
    grouping = frame.pop(groups) if groups else None
    codings = {
        name: {level: code for code, level in enumerate(sorted(frame[name].dropna().unique()))}
        for name in frame.select_dtypes(exclude="number")
    }
    table = Table(frame.replace(codings).astype(float), y, grouping, codings)
    if verbose:
        print(table.describe(), file=sys.stderr)
    return table


def read_table(
    path: str | Path, target: str | None = None, labels: str | Path | None = None, **options: Any
) -> tuple[pd.DataFrame, pd.Series]:
    table = read_study(path, target, labels, **options)
    return table.X, table.y


def read_features(
    path: str | Path,
    features: Sequence[str],
    *,
    codings: Mapping[str, Mapping[str, int]] | None = None,
    **options: Any,
) -> pd.DataFrame:
    return pd.read_csv(path)[list(features)].replace(codings or {}).astype(float)
