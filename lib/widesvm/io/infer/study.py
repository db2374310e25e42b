"""Put a table and its labels together: the samples that count, their classes and their columns."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from widesvm.evaluation.messages import listed
from widesvm.io.infer.features import Features, all_features, named_features, with_columns
from widesvm.io.infer.join import Join, join, require_plausible
from widesvm.io.infer.labels import candidates, choose, holder, merge_spellings, tidy_labels
from widesvm.io.infer.metadata import Column, describing, metadata_frame, split_columns
from widesvm.io.limits import require_shape
from widesvm.io.parse.cell_grid import MISSING, fold
from widesvm.io.parse.named_columns import Sheet, unique
from widesvm.io.parse.vocabulary import ANONYMOUS

NOT_CHOSEN = "not in the chosen classes"


class Roles(NamedTuple):
    """What the user says of columns. See `read_study`."""

    target: str | None
    groups: str | None
    ignore: list[str]
    metadata: list[str]
    keep: list[str]

    @property
    def aside(self) -> list[str]:
        return [*filter(None, [self.groups]), *self.ignore, *self.metadata]


class Model(NamedTuple):
    """The features of a model that a cohort is read against, and how they were coded."""

    features: list[str]
    codings: Mapping[str, Mapping[str, float]]


@dataclass
class Study:
    """The labelled samples of a table, and of the labels file if there is one."""

    data: Sheet
    side: Sheet | None
    joined: Join
    y: pd.Series
    label_in_cells: bool
    roles: Roles

    def strings(self, name: str, option: str) -> np.ndarray:
        """A column of either file."""
        sheet = holder([s for s in (self.side, self.data) if s is not None], name, option)
        values = np.asarray(sheet.values(name))
        return values if sheet is self.data else self.joined.arrange(values)

    def groups(self) -> pd.Series | None:
        if not (name := self.roles.groups):
            return None
        values, ids = self.strings(name, "--groups"), self.y.index
        if len(absent := ids[[value.lower() in MISSING for value in values]]):
            raise ValueError(f"--groups: {name!r} has no value for the samples {listed(absent)}.")
        return pd.Series(merge_spellings(values), ids, dtype=str, name=name)

    def columns(self, model: Model | None, stand_in: float | None) -> tuple[Features, pd.DataFrame]:
        """The features and the metadata."""
        data, roles, ids, notes = self.data, self.roles, self.y.index, self.data.notes
        sheets = [sheet for sheet in (data, self.side) if sheet is not None]
        named = {"--ignore": roles.ignore, "--keep": roles.keep, "Metadata": roles.metadata}
        for option, names in named.items():
            for name in names:
                holder(sheets, name, option)
        spelling = {fold(name): name for name in self._outside()} if data.keep else {}
        moved = {spelling[fold(k)] for k in data.keep if fold(k) in spelling} - {self.y.name}
        data = with_columns(data, {name: self.strings(name, "--keep") for name in sorted(moved)})
        aside = data.called(roles.aside)
        label = data.called([str(self.y.name)] * self.label_in_cells)
        usable, metadata = split_columns(data, self.y, aside | label, notes, ask=model is None)
        if model is None:
            features = all_features(data, usable, ids, stand_in, notes)
        else:
            features = named_features(data, ids, *model, stand_in, True, notes)
        require_shape(*features.X.shape)
        used = {fold(self.y.name), *map(fold, moved)} - set(map(fold, roles.metadata))
        about = (
            c for c in self._about(data, (metadata | aside) & ~label) if fold(c[0]) not in used
        )
        return features, metadata_frame(about, ids, roles.aside)

    def _outside(self) -> list[str]:
        """The names of the columns that lie outside the table's cells."""
        side = [] if self.side is None else [*self.side.extras, *self.side.names]
        names = list(dict.fromkeys([*self.data.extras, *side]))
        inside = set(map(fold, self.data.names[self.data.called(names)]))
        return [name for name in names if fold(name) not in inside]

    def _about(self, data: Sheet, columns: np.ndarray) -> Iterator[Column]:
        ids, title = data.ids, data.id_name or ""
        if ids is not None and len(set(ids)) < len(ids):
            name = "sample id" if re.match(ANONYMOUS, title) else title
            yield name, ids, np.full(len(ids), np.nan)
        others = {name: values for name, values in data.extras.items() if values is not ids}
        yield from describing(data.but(extras=others), columns)
        if (side := self.side) is not None:
            few = np.full(len(side.names), len(side.names) <= 2000)  # else it holds measurements
            chosen = few | (side.cells.n_text > 0) | side.called(self.roles.aside)
            for name, *values in describing(side, chosen):
                strings, numbers = (self.joined.arrange(part, strict=False) for part in values)
                yield name, strings, numbers


def labelled_samples(
    data: Sheet,
    side: Sheet | None,
    side_first: bool,
    roles: Roles,
    classes: Sequence[Any] | None,
    how: str | None,
    fewest_classes: int,
) -> Study:
    """Find the label in either sheet, and leave out the samples that have none."""
    notes, ids = data.notes, sample_ids(data)
    sheet, joined = data, Join(np.arange(len(ids)), {})
    if side is not None:
        notes += side.notes
        joined = join(data, side, how, notes)
        if side_first or candidates(data)[0] < max(candidates(side)[0], 1):
            sheet = side
    if roles.target:
        sheet = holder([sheet, data if sheet is side else side or data], roles.target, "--target")
    name = roles.target or choose(sheet, roles.aside, notes)
    values = np.asarray(sheet.values(name))
    if joined.assumed and sheet is side and data.ids is not None:
        require_plausible(data.ids, values)
    values = np.where(_measured(data), values if sheet is data else joined.arrange(values), "")
    rows, y = tidy_labels(name, values, classes, fewest_classes, notes)
    y.index = ids[rows]
    if not rows.all():
        why = "with no label or no values" if classes is None else NOT_CHOSEN
        notes.append(f"Left out {(~rows).sum():,} samples {why}: {listed(ids[~rows])}.")
    require_shape(len(y), 0)
    if data.ids is not None and len(set(data.ids[rows])) < len(y):
        notes.append("Some sample ids repeat, and were numbered: S1, S1_2.")
    in_cells = sheet is data and fold(name) not in map(fold, data.extras)
    joined = Join(joined.rows[rows], joined.repeats)
    return Study(data.rows(rows), side, joined, y, in_cells, roles)


def sample_ids(data: Sheet) -> pd.Index:
    ids = [""] * data.cells.shape[0] if data.ids is None else data.ids
    named = [sample or str(row) for row, sample in enumerate(ids, 1)]
    return pd.Index(unique(named), dtype=str, name="sample")


def _measured(data: Sheet) -> np.ndarray:
    """A mask of the samples that have any value at all."""
    cells = data.cells
    measured = (~np.isnan(cells.numbers[:, :10])).sum(axis=1) > 2  # more than an id and a label
    rest = cells.take(~measured).T
    measured[~measured] = rest.n_numbers + rest.n_text > (2 if cells.shape[1] > 10 else 0)
    return measured
