"""Find the header of a bare grid."""

import re
from collections.abc import Iterable

import numpy as np

from widesvm.evaluation.messages import listed
from widesvm.io.parse.cell_grid import Grid, fold
from widesvm.io.parse.named_columns import Sheet, from_matrix
from widesvm.io.parse.vocabulary import GENE_ID, HEADING, LABEL, QUANTITY, SAMPLE_ID, TOTAL


def from_grid(grid: Grid, known: Iterable[str] = ()) -> Sheet:
    """Find the header below any titles, and drop empty rows and columns and a closing total.

    `known` are names that the user gave, which mark a row as the header.
    """
    if not (rows := grid.used_rows()).any():
        raise ValueError("The file holds no table.")
    grid = _header_first(grid, np.flatnonzero(rows)[:30])
    top = _first_row(grid, np.flatnonzero(rows))
    titles = [next(filter(None, grid.row(i))) for i in np.flatnonzero(rows[:top])]
    notes = [f"Skipped above the table: {listed(titles)}."] if titles else []
    rows[:top] = False
    columns = grid.take(slice(top, None)).T.used_rows()
    last = np.flatnonzero(rows)[-1]
    if gaps := np.count_nonzero(~rows[top:last]):
        notes.append(f"Skipped {gaps:,} empty rows.")
    opening = grid.take(slice(last, last + 1)).column(columns.argmax())
    if re.match(TOTAL, opening[0]) and last > top:
        rows[last] = False
        notes.append(f"Skipped the last row, {opening[0]!r}.")
    grid = grid.take(rows, columns)
    return (_below_header if _has_header(grid, known) else from_matrix)(grid).but(notes=notes)


def _header_first(grid: Grid, rows: np.ndarray) -> Grid:
    """MS-DIAL, Metabolon and others put rows about the samples above the header, indented."""
    filled = grid.take(slice(rows[-1] + 1), slice(200)).filled()[rows]
    indents = filled.argmax(axis=1)
    above = int(np.argmax(indents != indents[0]))
    if above > 1 and indents[0] > indents[above] + 1 and filled[above, : indents[0] + 3].all():
        for matrix in grid.numbers, grid.codes:
            matrix[rows[: above + 1]] = matrix[np.roll(rows[: above + 1], 1)]
    return grid


def _first_row(grid: Grid, rows: np.ndarray) -> int:
    """A header names the columns that the rows below it use. Only its corner may be empty."""
    lower = slice(rows[len(rows) // 2], rows[-1] + 1, len(rows) // 100 | 1)
    used = np.flatnonzero(grid.take(lower).T.used_rows())
    for row in rows[1:10][np.diff(rows[:10]) > 1] if 0 < len(used) < 5 else ():
        names = grid.column(used[0])  # export details can be as wide as a list of labels
        if re.match(f"$|{HEADING}", names[row]) and (names[rows] == names[row]).sum() == 1:
            return row
    used = used[1:] if len(used) > 1 else used
    full = (i for i in rows[:1000] if grid.take(slice(i, i + 1)).filled()[0, used].mean() > 0.6)
    return next(full, rows[0])


def _below_header(grid: Grid) -> Sheet:
    """A header has a further row where a heading spans several columns, or both rows."""
    names, band, body = grid.row(0), None, grid.take(slice(1, None))
    while len(body.numbers) > 1:
        corner, first, second = names[0], *body.take(slice(2)).column(0)
        titled = re.match(f"{SAMPLE_ID}|{GENE_ID}", first) and not re.match(HEADING, second)
        wordy = (body.codes[0] > 0).mean() > 0.5 and np.isnan(body.numbers[0]).all()
        if not (wordy or (titled and corner in ("", first))) or re.match(LABEL, first):
            break
        lower = np.where(body.row(0) == "", names, body.row(0))
        spans = ((names[1:] == names[:-1]) & (names[1:] != "")).any()
        repeats = len(set(lower)) < 0.9 * len(lower)  # 1, 2, 3 under each, or a fact such as sex
        finer = len(set(lower)) > len(set(names)) and not (repeats and "" != corner != lower[0])
        if spans and (finer or re.match(f"({QUANTITY})(\\b|_)", lower[-2].lower())):
            names, band = np.where(repeats & (names != lower), names + " " + lower, lower), names
        elif not first == corner != "":
            break
        body = body.take(slice(1, None))
    return Sheet(names, body, band=band)


def _has_header(grid: Grid, known: Iterable[str]) -> bool:
    head, body = grid.row(0), grid.take(slice(1, 200))
    numerals = grid.numbers[0][~np.isnan(grid.numbers[0])]
    words = np.flatnonzero(grid.codes[0] > 0)
    if not len(body.numbers):
        return len(words) > len(numerals) and len(set(head)) > len(head) / 2
    if (body.n_numbers > body.n_text)[words].any():
        return True
    if any(fold(head[j]) in map(fold, set(body.column(j)[:50])) for j in words[:10]):
        return False  # a label, seen again below
    keys = {fold(name) for name in known if name}
    found = keys.intersection(map(fold, head[words] if len(numerals) > 1000 else head))
    if found == {fold(head[0])} and keys.intersection(map(fold, body.column(0))):
        return False  # the names run down the first column
    if found and (found == keys or not found.isdisjoint(map(fold, head[words]))):
        return True
    if not len(numerals) or any(re.match(HEADING, word) for word in head[words]):
        return True
    # Numbers as names: patients, gene ids, masses, wavelengths.
    if len(set(numerals)) < len(numerals) or (len(numerals) < 2 and head[0]):
        return False
    below = body.numbers[0][~np.isnan(grid.numbers[0])]
    with np.errstate(invalid="ignore"):
        ordered = [abs(np.sign(np.diff(row)).sum()) == len(row) - 1 for row in (numerals, below)]
    whole = [(row == np.floor(row)).mean() for row in (numerals, below)]
    unlike_data = ordered == [True, False] or (whole[0] == 1 and whole[1] < 0.5)
    if head[0] == "" or (len(numerals) > 5 and unlike_data):
        return True
    if len(words) and whole[0] == 1:
        raise ValueError(
            f"The first row ({listed(head, 3)}) may hold names or data. If it holds names, "
            f"pass --id-column {head[words[0]]!r}. If not, add a header."
        )
    return False
