"""Match the rows of a labels file to the samples of a table."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from widesvm.io.infer.orientation import is_counter, orient, past_row_numbers, row_numbers
from widesvm.io.parse.cell_grid import Grid, fold
from widesvm.io.parse.named_columns import Sheet, from_grid, listed


class Match(NamedTuple):
    column: str  # of the labels file
    samples: list[str]
    labelled: list[str]
    shared: int


def upright(labels: Sheet) -> Sheet:
    """A labels file with a row for each sample."""
    rows, columns = labels.cells.shape
    if rows <= 3 and columns > rows + 3 and not labels.samples_in:
        lines = [labels.band, labels.names, *(labels.cells.row(i) for i in range(rows))]
        table = np.transpose([line for line in lines if line is not None])
        grid, cells = Grid.of(np.empty(table.shape)), pa.array(table.ravel(), pa.string())
        labels = from_grid(grid.with_text(np.ones(columns, bool), cells))
    labels = orient(labels, lambda _: 0, "rows")
    j = past_row_numbers(labels)
    if len(labels.extras) <= j < len(labels.names) - 1:  # numbers, under a name of the user's own
        first = labels.cells.column(j)
        if len(set(first)) == len(first) > 2:
            return labels.but(ids=first, extras=labels.extras | {labels.names[j]: first})
    return labels


def shared_id_column(table: Sheet, labels: Sheet) -> str | None:
    """A column of numbers that only the labels file shows to be ids, by its name or its values."""
    if table.ids is not None or not len(table.cells.numbers):
        return None
    for name, ids in labels.extras.items():
        named = table.find(name) if ids is labels.ids and any(table.names) else []
        if any(table.cells.n_numbers[j] and not row_numbers(table.cells)[j] for j in named):
            return name
    if labels.ids is not None and table.cells.shape[0] <= 2 * len(labels.ids):
        first = table.cells.column(j := past_row_numbers(table))
        shared = set(map(_loose, first)) & set(map(_loose, labels.ids))
        if len(shared) > 0.9 * len(first) and not is_counter(first):
            return table.names[j]
    return None


def agreement(table: Sheet, labels: Sheet) -> float:
    """How well a table's rows fit a labels file. Shared ids count for more than equal lengths."""
    samples, labelled = table.cells.shape[0], labels.cells.shape[0]
    if samples > 20 * labelled:
        return 0
    match = _best_match(table, labels)
    return (match.shared / samples if match else 0) + 0.4 * (samples == labelled)


def join(table: Sheet, labels: Sheet, notes: list[str]) -> Callable[[np.ndarray], np.ndarray]:
    """A function that puts a column of the labels file in the table's order."""
    samples, labelled = table.cells.shape[0], labels.cells.shape[0]
    match = _best_match(table, labels)
    if match is None and samples != labelled:
        raise ValueError(
            f"The table ({samples:,} rows, {table.cells.shape[1]:,} columns) and the labels file "
            f"({labelled:,} labels) share no sample id, and their counts differ."
        )
    if match is None or (is_counter(match.samples) and is_counter(match.labelled)):
        _check_order(table, labels)
    if match is None:
        notes.append("Labels are matched by position: the files share no id, and the counts agree.")
        return lambda values: values
    rows = {key: row for row, key in enumerate(match.labelled) if key}
    if match.shared < min(samples, labelled):
        # Row numbers that start elsewhere, or have gaps, would pair the wrong rows.
        counter = is_counter(match.samples) or is_counter(match.labelled)
        if (counter and samples == labelled) or match.shared < min(samples, labelled) / 2:
            absent = [key for key in match.samples if key not in rows]
            raise ValueError(
                f"The sample ids of the two files agree only in part: the labels file lacks "
                f"{listed(absent)}. Correct the ids, or choose their column with --id-column."
            )
    notes.append(f"Labels are matched by sample id, on {match.column!r}.")

    def arrange(values: np.ndarray) -> np.ndarray:
        for key, value in zip(match.labelled, values, strict=True):
            if key and fold(value) != fold(values[rows[key]]):
                raise ValueError(
                    f"The labels file lists sample {key!r} twice, with different values."
                )
        return np.array([values[rows[key]] if key in rows else "" for key in match.samples], object)

    return arrange


def _best_match(table: Sheet, labels: Sheet) -> Match | None:
    """The pair of id columns that share the most. Row numbers are the last resort."""
    best, best_rank = None, (0, 0)
    for (title, samples), (name, labelled) in product(_ids(table).items(), _ids(labels).items()):
        counters = is_counter(samples), is_counter(labelled)
        spare = (counters[0] and samples is not table.ids) or (
            counters[1] and labelled is not labels.ids
        )
        trust = 0 if all(counters) else 1 if spare else 2 + (fold(title) == fold(name))
        for ours, theirs in _spellings(list(samples), list(labelled)):
            if len(set(ours)) < len(set(samples)) or len(set(theirs)) < len(set(labelled)):
                continue
            known = set(theirs) - {""}
            shared = sum(key in known for key in ours)
            rank = trust * (shared > min(len(ours), len(theirs)) / 2), shared
            if rank > best_rank:
                best, best_rank = Match(name, ours, theirs, shared), rank
            if shared == len(ours):
                break
    return best


def _spellings(ours: list[str], theirs: list[str]) -> Iterator[tuple[list[str], list[str]]]:
    """Two lists of ids, spelled ever less strictly."""
    yield ours, theirs
    ours, theirs = list(map(_loose, ours)), list(map(_loose, theirs))
    yield ours, theirs
    if set(ours).isdisjoint(theirs):
        squeezed = partial(re.sub, r"(?<=[^\d-])-*0*(?=\d)", "")  # wt-01 and wt1
        yield list(map(squeezed, ours)), list(map(squeezed, theirs))
        yield _shortened(ours, set(theirs)), theirs
        yield ours, _shortened(theirs, set(ours))


def _shortened(ids: list[str], short: set[str]) -> list[str]:
    """Each id, or the one short id among its words: WT-1 in bam/WT-1.sorted. Never a number."""
    result = []
    for sample in ids:
        words = sample.split("-")[:20]
        parts = {"-".join(words[i:j]) for i, j in combinations(range(len(words) + 1), 2)}
        inside = [part for part in parts & short if re.search(r"[^\d-]", part)]
        result.append(inside[0] if len(inside) == 1 else sample)
    return result


def _ids(sheet: Sheet) -> dict[str, np.ndarray]:
    columns = {
        name: values
        for name, values in sheet.extras.items()
        if values is sheet.ids or (name != sheet.target and len(set(values)) > 0.7 * len(values))
    }
    listed_already = any(ids is sheet.ids for ids in columns.values())
    return columns if sheet.ids is None or listed_already else columns | {"id": sheet.ids}


def _loose(sample: str) -> str:
    """An id without what R and spreadsheets change: X007, 007 and 7; TCGA.A1 and TCGA-A1."""
    return re.sub(r"^x?0*(?=\d)", "", re.sub(r"[\W_]", "-", fold(sample)))


def _check_order(table: Sheet, labels: Sheet) -> None:
    if table.ids is None or labels.ids is None:
        return
    for part in r"[1-9]\d*", r"[1-9]\d*(?=\D*$)", r"[^\W\d_]+":  # either number, or the first word
        ours, theirs = (
            [re.findall(part, fold(sample))[:1] for sample in ids]
            for ids in (table.ids, labels.ids)
        )
        if ours != theirs and sorted(ours) == sorted(theirs):
            raise ValueError(
                f"The files spell their sample ids differently ({listed(table.ids, 2)} against "
                f"{listed(labels.ids, 2)}), and list them in another order. Make the ids agree."
            )
