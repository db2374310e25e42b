"""Read a researcher's own file into features and labels. See docs/input-formats.md."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from widesvm.io.infer import join
from widesvm.io.infer.features import Codings, all_features, locate, named_features
from widesvm.io.infer.labels import candidates, choose, merge_spellings, require, tidy_labels
from widesvm.io.infer.orientation import orient
from widesvm.io.limits import require_shape
from widesvm.io.parse.cell_grid import MISSING, fold
from widesvm.io.parse.formats import read_sheet
from widesvm.io.parse.named_columns import Sheet, listed, unique


@dataclass
class Table:
    """Features, labels and groups, all indexed by sample id.

    `codings` maps the levels of each two-level text feature to the numbers in `X`. `notes` says
    what was inferred or set aside.
    """

    X: pd.DataFrame
    y: pd.Series
    groups: pd.Series | None = None
    codings: Codings = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def describe(self) -> str:
        sizes = ", ".join(f"{label!r} {size}" for label, size in self.y.value_counts().items())
        lines = [_size(self.X), f"Classes in {self.y.name!r}: {sizes}."]
        if self.groups is not None:
            lines.append(f"{self.groups.nunique():,} groups in {self.groups.name!r}.")
        return "\n  ".join(lines + self.notes)


def read_table(
    path: str | Path, target: str | None = None, labels: str | Path | None = None, **options: Any
) -> tuple[pd.DataFrame, pd.Series]:
    """Features (samples in rows, NaN where missing) and labels. Takes `read_study`'s options."""
    table = read_study(path, target, labels, **options)
    return table.X, table.y


def read_study(
    path: str | Path,
    target: str | None = None,
    labels: str | Path | None = None,
    *,
    groups: str | None = None,
    classes: Sequence[Any] | None = None,
    ignore: Sequence[str] | None = None,
    keep: Sequence[str] | None = None,
    samples_in: str | None = None,
    id_column: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    verbose: bool = True,
) -> Table:
    """Read a labelled table, and print what was understood to standard error.

    Raises ValueError if the file is damaged or ambiguous, naming the option that would settle it.

    Parameters
    ----------
    path : delimited text, Excel, Parquet, ARFF, MATLAB, GCT, GEO, Orange or LIBSVM
    target : the column or row that holds the labels
    labels : a file of labels, joined on sample id
    groups : the column or row, in either file, that ties samples together, such as the patient
    classes : the classes to keep
    ignore : columns or rows that are not features
    keep : columns or rows that are features, though they look like an id or a copy of the label
    samples_in : "rows" or "columns"
    id_column : the column that names the rows
    sheet : the Excel sheet or MATLAB variable
    decimal : "." or ","
    encoding : of a text file that is not UTF-8, Windows-1252 or marked UTF-16
    """
    path = Path(path).expanduser()
    ignore, keep = ([x] if isinstance(x, str) else list(x or ()) for x in (ignore, keep))
    given = [name for name in (target, groups, id_column, *ignore, *keep) if name]
    with _about(path):
        raw = read_sheet(path, given, sheet, decimal, encoding).but(keep=keep)
    if not (labels or target) and path.suffix == ".gct" and path.with_suffix(".cls").is_file():
        labels = path.with_suffix(".cls")
        raw.notes.append(f"Labels are from {labels.name}.")
    side = None
    if labels:
        with _about(labels := Path(labels).expanduser()):
            side = join.upright(read_sheet(labels, given, None, None, encoding))
        id_column = id_column or join.shared_id_column(raw, side)
    skip = [groups, *ignore] if groups else ignore

    def evidence(view: Sheet) -> float:
        if side is not None:
            return join.agreement(view, side)
        if target:
            return view.values(target) is not None
        rank = candidates(view, skip)[0]  # a band over the header may group samples or genes
        return (rank > 0) + (rank == 3 and raw.band is not None)

    with _about(path):
        data = orient(raw, evidence, samples_in, id_column, target)
        if not (samples_in or data.samples_in or target or side):
            _doubt_tall(data, skip)
        notes, ids = data.notes, _ids(data)
        arrange = np.asarray if side is None else join.join(data, side, notes)
    with _about(Path(labels or path)):
        name, values = choose(side or data, target, skip)
        values = np.where(_measured(data), arrange(values), "")
        rows, y = tidy_labels(name, values, classes, notes)
    with _about(path):
        y.index = ids[rows]
        if not rows.all():
            why = "with no label or no values" if classes is None else "not in the chosen classes"
            notes.append(f"Left out {(~rows).sum():,} samples {why}: {listed(ids[~rows])}.")
        grouping = None
        if groups:
            beside = side.values(groups) if side else None
            values = require(data, groups, "--groups") if beside is None else arrange(beside)
            grouping = _groups(groups, values[rows], y.index)
        elif data.ids is not None and len(set(data.ids[rows])) < len(y):
            notes.append("Some sample ids repeat. If samples share a patient, pass --groups.")
        for column in (*ignore, *keep):
            require(data, column, "--ignore" if column in ignore else "--keep")
        require_shape(len(y), 0)
        in_cells = side is None and fold(name) not in map(fold, data.extras)
        X, codings = all_features(data, rows, y, [name, *skip] if in_cells else skip, notes)
        require_shape(*X.shape)
    table = Table(X, y, grouping, codings, notes)
    if verbose:
        print(f"{path.name}: {table.describe()}", file=sys.stderr)
    return table


def read_features(
    path: str | Path,
    features: Sequence[str],
    *,
    codings: Mapping[str, Mapping[str, int]] | None = None,
    samples_in: str | None = None,
    id_column: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    verbose: bool = True,
) -> pd.DataFrame:
    """The named features of every sample in a file, which needs no labels.

    Give `features` in the training file's order, which is what tells apart genes of one name, and
    the `codings` of the training `Table`. The other options are those of `read_study`.
    """
    path, features = Path(path).expanduser(), list(map(str, features))

    def found(view: Sheet) -> int:
        return len(locate(view.names, features))

    with _about(path):
        raw = read_sheet(path, [id_column or "", *features], sheet, decimal, encoding)
        data = orient(raw.but(keep=features), found, samples_in, id_column, by_name=True)
        require_shape(data.cells.shape[0], len(features))
        X = named_features(data, _ids(data), features, codings or {}, data.notes)
    if (blank := X.isna().all(axis=1)).any():
        data.notes.append(f"These samples have none of the features: {listed(X.index[blank])}.")
    if verbose:
        print("\n  ".join([f"{path.name}: {_size(X)}", *data.notes]), file=sys.stderr)
    return X


@contextmanager
def _about(path: Path) -> Iterator[None]:
    """Say which file an error is about."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{path.name}: {error}") from error


def _doubt_tall(data: Sheet, skip: list[str]) -> None:
    """Text beside thousands of short rows more often describes genes than samples."""
    rows, columns = data.cells.shape
    if rows > max(1000, columns) and (found := candidates(data, skip))[0] in (1, 2):
        raise ValueError(
            f"The {rows:,} rows may be samples or genes. If {found[1][0]!r} is the label, pass it "
            "as --target. If the samples are in columns, give their labels with --labels."
        )


def _measured(data: Sheet) -> np.ndarray:
    """A mask of the samples that have any value at all."""
    cells = data.cells
    measured = (~np.isnan(cells.numbers[:, :10])).sum(axis=1) > 2  # more than an id and a label
    rest = cells.take(~measured).T
    measured[~measured] = rest.n_numbers + rest.n_text > (2 if cells.shape[1] > 10 else 0)
    return measured


def _ids(data: Sheet) -> pd.Index:
    ids = [""] * data.cells.shape[0] if data.ids is None else data.ids
    named = [sample or str(row) for row, sample in enumerate(ids, 1)]
    return pd.Index(unique(named), dtype=str, name="sample")


def _groups(name: str, values: np.ndarray, ids: pd.Index) -> pd.Series:
    if absent := [sample for sample, v in zip(ids, values, strict=True) if v.lower() in MISSING]:
        raise ValueError(f"--groups: {name!r} has no value for the samples {listed(absent)}.")
    return pd.Series(merge_spellings(values), ids, dtype=str, name=name)


def _size(X: pd.DataFrame) -> str:
    missing = np.count_nonzero(np.isnan(X.to_numpy()))
    gaps = f", {missing:,} values missing" if missing else ""
    return f"{X.shape[0]:,} samples, {X.shape[1]:,} features{gaps}."
