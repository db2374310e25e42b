"""Read a researcher's own file into features and labels. See docs/input-formats.md."""

import json
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from widesvm.evaluation.messages import listed
from widesvm.io.infer.features import Codings, locate, named_features, sources
from widesvm.io.infer.layout import Layout, label_sheet, labelled_rows, main_sheet, samples_in_rows
from widesvm.io.infer.study import Model, Roles, labelled_samples, sample_ids
from widesvm.io.limits import require_shape
from widesvm.io.parse.formats import open_parts
from widesvm.io.parse.named_columns import Hints


@dataclass
class Table:
    """Features, labels, groups and metadata, all indexed by sample id.

    `metadata` has the columns of either file that describe the samples and are no features.
    `undetected` marks the cells of `X` that were below detection, if there are any. `codings`
    says how text became numbers, for `read_features`. `notes` lists what the reader decided.
    """

    X: pd.DataFrame
    y: pd.Series
    groups: pd.Series | None = None
    codings: Codings = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    metadata: pd.DataFrame = field(default_factory=pd.DataFrame)
    undetected: pd.DataFrame | None = None

    def __post_init__(self) -> None:
        if len(self.metadata.columns):  # so that the features and labels alone are as safe
            self.y.attrs["metadata"] = json.dumps(self.metadata.to_dict("split"), default=str)
        else:
            self.metadata = pd.DataFrame(index=self.X.index)

    def describe(self) -> str:
        sizes = ", ".join(f"{label!r} {size}" for label, size in self.y.value_counts().items())
        lines = [_size(self.X), f"Classes in {self.y.name!r}: {sizes}."]
        if self.groups is not None:
            lines.append(f"{self.groups.nunique():,} groups in {self.groups.name!r}.")
        return "\n  ".join(lines + self.notes)


def read_table(
    path: Any, target: str | None = None, labels: Any = None, **options: Any
) -> tuple[pd.DataFrame, pd.Series]:
    """Features (samples in rows, NaN where missing) and labels. Takes `read_study`'s options."""
    table = read_study(path, target, labels, **options)
    return table.X, table.y


def read_study(
    path: Any,
    target: str | None = None,
    labels: Any = None,
    *,
    groups: str | None = None,
    classes: Sequence[Any] | None = None,
    ignore: Sequence[str] | None = None,
    keep: Sequence[str] | None = None,
    include: Sequence[str] | None = None,
    metadata: Sequence[str] | None = None,
    features: Sequence[str] | None = None,
    codings: Mapping[str, Mapping[str, float]] | None = None,
    join: str | None = None,
    id_pattern: str | None = None,
    labels_sheet: str | None = None,
    cls_order: str | None = None,
    samples_in: str | None = None,
    id_column: str | None = None,
    long: Sequence[str] | None = None,
    quantity: str | None = None,
    undetected: float | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    verbose: bool = True,
) -> Table:
    """Read a labelled table, and print what was understood to standard error.

    Raises ValueError if the file is damaged or ambiguous, naming the option that would settle it.

    Parameters
    ----------
    path : a file in any format of docs/input-formats.md, a DataFrame or an AnnData object
    target : the column or row that holds the labels
    labels : a file or DataFrame of labels, joined on sample id
    groups : the column or row, in either file, that ties samples together, such as the patient
    classes : the classes to keep
    ignore, metadata : columns or rows, in either file, that are not features
    keep : columns or rows, in either file, that are features whatever they look like
    include : the same, by the features' own names, which need not be in the file
    features, codings : a model's, to read only those of them that the file has
    join : "id" or "position", for the labels file
    id_pattern : a regular expression for the part of the ids that both files share
    labels_sheet : the sheet or variable that holds the labels
    cls_order : "appearance" or "number", for a CLS file that does not settle it
    samples_in : "rows" or "columns"
    id_column : the column that names the rows
    long : the columns of samples, assays and values of a long table
    quantity : which of several numbers for each sample to read, such as "iBAQ"
    undetected : the number for cells such as ND
    sheet : the sheet, variable or AnnData layer that holds the values
    decimal : "." or ","
    encoding : of a text file that is not UTF-8, Windows-1252 or marked UTF-16
    """
    path, labels = _source(path), _source(labels)
    model = None if features is None else Model(_names(features), codings or {})
    lenient = [*_names(include), *(name.partition("=")[0] for name in _names(include))]
    lenient += sources(*model).values() if model else ()
    roles = Roles(target, groups, _names(ignore), _names(metadata), _names(keep))
    keys = [name for name in (target, groups, id_column, *roles.metadata, *(long or ())) if name]
    hints = Hints(keys, [*roles.ignore, *roles.keep, *lenient], decimal, encoding, cls_order)
    with _about(path):
        raw = main_sheet(parts := open_parts(path, hints), sheet, roles.keep + lenient)
    if labels is None and not target and (labels := _cls_beside(path)):
        raw.notes.append(f"Labels are from {labels.name}.")
    with _about(path if labels is None else labels):
        if labels is not None:
            parts = open_parts(labels, Hints(keys, (), None, encoding, cls_order))
        side = label_sheet(parts, labels_sheet, labels is not None, raw, target, roles.aside)
        side = side and side.but(id_pattern=id_pattern)
    with _about(path):
        layout = Layout(samples_in, id_column, long, quantity)
        data = labelled_rows(raw, side, layout, target, roles.aside)
        fewest = 1 if model else 2
        study = labelled_samples(data, side, labels is not None, roles, classes, join, fewest)
        (X, coded, marks), about = study.columns(model, undetected)
        table = Table(X, study.y, study.groups(), coded, data.notes, about, marks)
    if verbose:
        print(f"{_name(path)}: {table.describe()}", file=sys.stderr)
    return table


def read_features(
    path: Any,
    features: Sequence[str],
    *,
    codings: Mapping[str, Mapping[str, float]] | None = None,
    absent_ok: bool = False,
    samples_in: str | None = None,
    id_column: str | None = None,
    long: Sequence[str] | None = None,
    quantity: str | None = None,
    undetected: float | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    verbose: bool = True,
) -> pd.DataFrame:
    """The named features of every sample in a file, which needs no labels.

    Give `features` in the training file's order, which is what tells apart genes of one name, and
    the `codings` of the training `Table`. With `absent_ok`, features that the file lacks are left
    out. The other options are those of `read_study`. `attrs["notes"]` lists what was decided.
    """
    path, features, codings = _source(path), list(map(str, features)), codings or {}
    names = list(dict.fromkeys(sources(features, codings).values()))
    hints = Hints([id_column] if id_column else [], names, decimal, encoding)
    with _about(path):
        raw = main_sheet(open_parts(path, hints), sheet, names)
        layout = Layout(samples_in, id_column, long, quantity)
        data = samples_in_rows(raw, layout, lambda view: len(locate(view.names, names)), None, True)
        require_shape(data.cells.shape[0], len(features))
        notes, ids = data.notes, sample_ids(data)
        X = named_features(data, ids, features, codings, undetected, absent_ok, notes).X
    if (blank := X.isna().all(axis=1)).any():
        notes.append(f"These samples have none of the features: {listed(X.index[blank])}.")
    X.attrs["notes"] = notes
    if verbose:
        print("\n  ".join([f"{_name(path)}: {_size(X)}", *notes]), file=sys.stderr)
    return X


def _source(source: Any) -> Any:
    if isinstance(source, str | os.PathLike):
        return Path(source).expanduser() if source else None
    return source


def _names(given: Sequence[str] | None) -> list[str]:
    return [given] if isinstance(given, str) else list(map(str, () if given is None else given))


def _cls_beside(source: Any) -> Path | None:
    if isinstance(source, Path) and source.suffix == ".gct":
        return beside if (beside := source.with_suffix(".cls")).is_file() else None
    return None


def _name(source: Any) -> str:
    return source.name if isinstance(source, Path) else type(source).__name__


@contextmanager
def _about(source: Any) -> Iterator[None]:
    """Say which file an error is about."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{_name(source)}: {error}") from error


def _size(X: pd.DataFrame) -> str:
    missing = np.count_nonzero(np.isnan(X.to_numpy()))
    gaps = f", {missing:,} values missing" if missing else ""
    return f"{X.shape[0]:,} samples, {X.shape[1]:,} features{gaps}."
