"""Spreadsheets: xlsx, xls, xlsb and ods."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np
import pyarrow as pa

from widesvm.io.limits import require_memory
from widesvm.io.parse.cell_grid import Grid, decimal_mark
from widesvm.io.parse.header import from_grid
from widesvm.io.parse.isolated import load_apart
from widesvm.io.parse.named_columns import Hints, Part, Sheet

_DIGITS = frozenset("-0123456789")


def read_workbook(path: Path, hints: Hints) -> dict[str, Part]:
    """Each sheet that is not empty. A hidden one has the size -1, and is read only if named."""
    # An old .xls is no zip file, and the reader reports damage.
    with suppress(BadZipFile, NotImplementedError, UnicodeError), ZipFile(path) as book:
        if not any(name.startswith(("xl/", "content.xml")) for name in book.namelist()):
            raise ValueError("This is a zip archive and no workbook. Unpack the table in it.")
        require_memory(3 * sum(part.file_size for part in book.infolist()), "Reading the file")
    parts = {}
    for name, (rows, start, merged, shown) in load_apart("workbook", path).items():
        if rows:
            size = sum(str(cell)[:1] in _DIGITS for row in rows[:50] for cell in row[:500])
            size = size * max(len(rows), 50) * max(len(rows[0]), 500) // (50 * 500) if shown else -1
            parts[name] = Part(size, partial(_sheet, rows, start, merged, hints))
    return parts


def _sheet(rows: list[list], start: tuple[int, int], merged: list, hints: Hints) -> Sheet:
    table = np.array(rows, object, ndmin=2)
    for (top, left), (bottom, right) in np.subtract(merged, start) if merged else ():
        area = table[max(top, 0) : max(bottom + 1, 0), max(left, 0) : max(right + 1, 0)]
        if area.size and (table[top] != "").sum() > 1:  # alone in its row, it is a title
            area[:] = area[0, 0]
    kinds = np.frompyfunc(type, 1, 1)(table)
    numeric = np.equal(kinds, np.array(float, object)) | np.equal(kinds, np.array(int, object))
    cells = pa.array(map(str, table[~numeric]), pa.string())
    grid = Grid.of(np.where(numeric, table, np.nan).astype(float))
    grid = grid.with_text(~numeric, cells, hints.decimal or decimal_mark(cells))
    return from_grid(grid, hints.known)
