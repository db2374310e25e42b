"""Which way round a table is, and which of its columns name things rather than measure them."""

import re
from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np

from widesvm.io.grid import Grid
from widesvm.io.sheet import (
    GENE_FACT,
    GENE_ID,
    LABEL,
    ROW_NUMBER,
    SAMPLE_ID,
    TOTAL,
    Sheet,
    listed,
    positional,
)

_SPECTRUM = r"m[/_.]?z|wave[\W_]?(length|number)\D*"
_CORNER = rf"(?i)|id_ref|entrez\D*|(gene|probe)(id)?|{_SPECTRUM}"
_ANY_ID = rf"(?i)|sample|patient|subject|(.*[\W_])?id|{_SPECTRUM}"  # ids even as 1.1, 1.2, 2.1
_QUANTITY = r"(?i)(?<![a-z])(age|weight|height|bmi|count|dose|score|time|days|months)(?![a-z])"


def orient(
    sheet: Sheet,
    evidence: Callable[[Sheet], float],
    *,
    samples_in: str | None = None,
    id_column: str | None = None,
    target: str | None = None,
    features: Collection[str] = (),
) -> Sheet:
    """The table with samples in rows, turned if that gives the higher `evidence`."""
    if samples_in not in (None, "rows", "columns"):
        raise ValueError(f"--samples-in must be 'rows' or 'columns', not {samples_in!r}.")
    if not len(sheet.cells.numbers):
        raise ValueError("The table has a header and no data.")
    if id_column and not sheet.find(id_column):
        raise ValueError(f"--id-column: no column is called {id_column!r}.")
    if sheet.samples_in and sheet.ids is not None and not id_column:
        return sheet
    keys = _name_columns(sheet, id_column, features)
    direction = sheet.samples_in or samples_in
    if direction == "rows":
        return _as_is(sheet, keys, target)
    key = next(iter(keys), None)
    if features and not id_column:  # any column of names may be the one that the model knows
        key = max(keys, key=lambda j: len(set(features).intersection(keys[j])), default=None)
    turned = _turned(sheet, keys, key, target)
    if direction == "columns":
        if not len(turned.cells.numbers):
            raise ValueError("No column holds a sample's numbers.")
        return turned

    genes_in_rows = key is not None and sheet.named(GENE_ID)[key]
    if (
        genes_in_rows
        and len(turned.cells.numbers)
        and not (features or (target and sheet.find(target)))
    ):
        return turned
    upright = _as_is(sheet, keys, target)
    scores = evidence(upright), evidence(turned) if len(turned.cells.numbers) else -1
    if scores[0] == scores[1] > 0:
        raise ValueError(
            "The samples may be the rows or the columns. Say which with --samples-in rows or "
            "--samples-in columns."
        )
    return turned if scores[1] > scores[0] else upright


def row_numbers(cells: Grid) -> np.ndarray:
    """A mask of the columns that count the rows, even if they were then sorted or filtered."""
    numbers, n = cells.numbers, cells.shape[0]
    found = np.zeros(cells.shape[1], bool)
    if n < 4 or not len(found):
        return found
    steps = np.abs(np.diff(numbers[:12], axis=0))
    with np.errstate(invalid="ignore"):
        likely = np.flatnonzero((steps[0] < n) & (steps[0] == np.rint(steps[0])))
        likely = likely[(steps[:, likely] >= 1).all(axis=0)]
        likely = likely[np.ptp(numbers[:500, likely], axis=0) < n]
        ordered = (np.diff(numbers[:, likely], axis=0) == 1).all(axis=0)
        shuffled = (np.diff(np.sort(numbers[:, likely], axis=0), axis=0) == 1).all(axis=0)
        # Ranks, and small counts in a few samples, look the same.
        found[likely] = (
            shuffled if n >= 10 and shuffled.sum() <= 3 else ordered & ((n >= 8) | (likely == 0))
        )
        found[0] |= n >= 10 and (np.diff(numbers[:, 0]) > 0).all() and cells.is_whole(0)
    return found


def is_counter(values: np.ndarray | list[str]) -> bool:
    """Whether strings are 0, 1, 2, … or 1, 2, 3, …"""
    start = int(values[0] == "1")
    return all(value == str(number) for number, value in enumerate(values, start))


def _name_columns(
    sheet: Sheet, id_column: str | None, features: Collection[str] = ()
) -> dict[int, np.ndarray]:
    """The columns that may name the rows, and their strings. The best comes first."""
    cells, n = sheet.cells, sheet.cells.shape[0]
    titled = sheet.named(SAMPLE_ID) | (sheet.named(GENE_ID) & (cells.n_text > 0))
    if len(sheet.names) and any(sheet.names):
        titled[0] |= bool(re.fullmatch(_CORNER, sheet.names[0]))
    text = cells.n_text > cells.n_numbers
    text[1 if n < 5 else 20 : None if n < 5 else -20] = False
    counters = row_numbers(cells)
    if len(sheet.names) and re.search(_QUANTITY, sheet.names[0]):
        counters[0] = False  # a table sorted by age
    else:
        titled[:1] |= _starts_with_serial_numbers(cells)
    chosen = sheet.find(id_column)[0] if id_column else None
    ranks, strings = {}, {}
    for j in np.flatnonzero(titled | text | counters).tolist():
        if sheet.names[j] in features or re.match(LABEL, sheet.names[j]):
            continue
        if not (text[j] or cells.is_whole(j) or (j == 0 and re.fullmatch(_ANY_ID, sheet.names[0]))):
            continue
        if j and not (text[j] or counters[j]) and len(sheet.find(sheet.names[j])) > 1:
            continue  # samples headed by their class: case, case, control
        if text[j] and not titled[j]:
            few = n > 200 and len(set(cells.codes[:200, j].tolist())) < 10
            if few or cells.is_measurement(j):
                continue
        strings[j] = cells.column(j)
        distinct = len(seen := set(strings[j])) - ("" in seen)
        if distinct == n or distinct > max(2, min(50, n * (0.3 if titled[j] else 0.7))):
            anonymous = bool(re.fullmatch(f"(?i)|{ROW_NUMBER}", sheet.names[j]))
            ranks[j] = (int(counters[j]) * (1 + anonymous), -distinct, not titled[j], not text[j])
    if chosen is not None:
        ranks[chosen], strings[chosen] = (0, -n - 1, False, False), cells.column(chosen)
    return {j: strings[j] for j in sorted(ranks, key=ranks.__getitem__)}


def _starts_with_serial_numbers(cells: Grid) -> bool:
    """Whether the first column holds whole numbers that all differ, and the others fractions."""
    numbers = cells.numbers
    if min(numbers.shape) < 10 or not cells.is_whole(0):
        return False
    fractional = (numbers[:20, 1:100] > np.floor(numbers[:20, 1:100])).any(axis=0)
    return fractional.mean() > 0.8 and len(np.unique(numbers[:, 0])) == len(numbers)


def _as_is(sheet: Sheet, keys: dict[int, np.ndarray], target: str | None) -> Sheet:
    """Take the rows for samples."""
    if not all(sheet.names):
        sheet = replace(sheet, names=_named(sheet, keys, target))
    return sheet.with_ids(next(iter(keys.values()), None), {sheet.names[j]: keys[j] for j in keys})


def _turned(
    sheet: Sheet, keys: dict[int, np.ndarray], key: int | None, target: str | None
) -> Sheet:
    """Take the columns for samples, apart from those that describe the genes."""
    cells = sheet.cells
    about = (cells.n_text > 4 * cells.n_numbers) | sheet.named(GENE_ID, GENE_FACT, TOTAL)
    about[list(keys)] = True
    names = np.full(cells.shape[0], "", object) if key is None else keys[key].copy()
    for j in np.flatnonzero(about)[:5] if key is not None else ():
        if not all(names):  # a row of labels may be named in any of them
            blank = names == ""
            names[blank] = cells.take(blank, slice(j, j + 1)).column(0)
    notes = ["Samples are in columns."]
    if key is not None and sheet.names[key]:
        notes = [f"Samples are in columns, and {sheet.names[key]!r} names the features."]
    if others := [sheet.names[j] for j in np.flatnonzero(about) if j != key]:
        notes.append(f"Set aside (about the features): {listed(dict.fromkeys(others))}.")
    turned = Sheet(names, cells.take(columns=~about).T, notes=sheet.notes + notes)
    header = sheet.names[~about]
    if not len(header):
        return turned
    turned = _as_is(turned, _name_columns(turned, None), target)
    if len(set(header)) > min(len(header) / 2, max(5, len(header) / 4)) and any(header):
        return turned.with_ids(header, {"header": header})
    corner = next((name for name in sheet.names[about] if name), "header")  # labels, not ids
    return turned.with_ids(turned.ids, {corner: header}) if any(header) else turned


def _named(sheet: Sheet, keys: Collection[int], target: str | None) -> np.ndarray:
    """A name for every column."""
    names, blank = sheet.names.copy(), np.flatnonzero(sheet.names == "")
    names[blank] = [f"column {j + 1}" for j in blank]
    if len(blank) < len(names):
        return names
    numeric = [
        j for j in np.flatnonzero(sheet.cells.n_numbers >= sheet.cells.n_text) if j not in keys
    ]
    if target in ("first", "last") and numeric:
        names[numeric.pop(0 if target == "first" else -1)] = target
    elif len(numeric) > 2:
        edges = sheet.cells.numbers[:, numeric[:25] + numeric[-25:]]
        small = ((edges == np.rint(edges)) & (np.abs(edges) <= 20)).all(axis=0)
        if small[0] != small[-1] and small[1:-1].mean() < 0.2:
            names[numeric.pop(0 if small[0] else -1)] = "class"
    names[numeric] = positional(len(numeric))
    return names
