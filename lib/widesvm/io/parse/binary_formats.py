"""Parquet, spreadsheets and MATLAB files."""

import pickle
import re
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
import pyarrow as pa

from widesvm.io.limits import require_cells, require_memory
from widesvm.io.parse.cell_grid import Grid, decimal_mark, tidied
from widesvm.io.parse.named_columns import LABEL, Sheet, from_grid, from_matrix, listed, positional

_LOAD_MATLAB = "from scipy.io import loadmat; result = loadmat(path, simplify_cells=True)"
_LOAD_WORKBOOK = """
from python_calamine import CalamineWorkbook, SheetVisibleEnum
book = CalamineWorkbook.from_filelike(open(path, "rb"))
shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
names = [name for name in book.sheet_names if name.casefold() == wanted.casefold()] or shown
result, merges = {}, b"opendocument" not in open(path, "rb").read(100)
for name in names:
    sheet = book.get_sheet_by_name(name, load_merged_cells=merges)
    result[name] = sheet.to_python(), sheet.start, sheet.merged_cell_ranges if merges else []
"""


def read_parquet(path: Path, decimal: str | None) -> Sheet:
    from pyarrow import parquet

    try:
        with parquet.ParquetFile(path, page_checksum_verification=True) as file:
            rows = file.metadata.num_rows
            require_cells(rows, file.metadata.num_columns)
            table = file.read()
        if table.num_rows != rows:
            raise pa.ArrowInvalid("rows are missing")
        names = tidied(table.column_names)
        numbers = np.empty((len(names), rows))
        where, strings = np.zeros(len(names), bool), []
        for j, column in enumerate(table.columns):
            if pa.types.is_floating(column.type) or (j and pa.types.is_integer(column.type)):
                numbers[j] = column.to_numpy()
            else:
                where[j] = True
                strings.append(column.cast(pa.string()).combine_chunks())
                strings[-1].validate(full=True)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        reason = " ".join(str(error).split())
        raise ValueError(f"The Parquet file cannot be read ({reason}).") from error
    cells = pa.chunked_array(strings, pa.string()).combine_chunks().fill_null("")
    return Sheet(names, Grid.of(numbers).with_text(where, cells, decimal).T)


def read_workbook(
    path: Path, sheet: str | None, decimal: str | None, known: Iterable[str]
) -> Sheet:
    # An old .xls is no zip file, and the reader reports damage.
    with suppress(BadZipFile, NotImplementedError, UnicodeError), ZipFile(path) as book:
        require_memory(3 * sum(part.file_size for part in book.infolist()), "Reading the file")
    sheets = _load_apart(_LOAD_WORKBOOK, path, "workbook", sheet or "")
    sizes = {
        name: sum(isinstance(c, float | int) for row in rows[:50] for c in row)
        for name, (rows, *_) in sheets.items()
    }
    name = _choose(sizes, sheet, "sheet")
    rows, start, merged = sheets.pop(name)
    table = np.array(rows, object, ndmin=2)
    for (top, left), (bottom, right) in np.subtract(merged, start) if rows and merged else ():
        area = table[max(top, 0) : max(bottom + 1, 0), max(left, 0) : max(right + 1, 0)]
        if area.size and (table[top] != "").sum() > 1:  # alone in its row, it is a title
            area[:] = area[0, 0]
    kinds = np.frompyfunc(type, 1, 1)(table)
    numeric = np.equal(kinds, np.array(float, object)) | np.equal(kinds, np.array(int, object))
    cells = pa.array(map(str, table[~numeric]), pa.string())
    grid = Grid.of(np.where(numeric, table, np.nan).astype(float))
    result = from_grid(grid.with_text(~numeric, cells, decimal or decimal_mark(cells)), known)
    if sheets:
        result.notes.append(f"Read the sheet {name!r}. Choose another with --sheet.")
    return result


def read_matlab(path: Path, variable: str | None) -> Sheet:
    """A matrix, with the vectors that match its sides as labels and names."""
    with path.open("rb") as stream:
        if stream.read(10) == b"MATLAB 7.3":
            raise ValueError("MATLAB 7.3 files cannot be read. Save it with save(..., '-v7').")
    require_memory(3 * path.stat().st_size, "Reading the file")
    arrays = dict(_variables(_load_apart(_LOAD_MATLAB, path, "MATLAB file")))
    sizes = {name: array.size for name, array in arrays.items() if array.dtype.kind in "biuf"}
    name = _choose(sizes, variable, "variable")
    matrix = np.atleast_2d(arrays.pop(name))
    require_cells(*matrix.shape)
    vectors = {key: _strings(array) for key, array in arrays.items() if array.ndim == 1}
    vectors = {key: vector for key, vector in vectors.items() if len(vector) in matrix.shape}
    grid = Grid.of(matrix.astype(float, copy=False))
    if not vectors:
        return from_matrix(grid)

    labels = [key for key in vectors if re.match(f"{LABEL}|gnd$", key)]
    labels = labels or [key for key, v in vectors.items() if len(set(v)) <= min(20, len(v) / 2)]
    genes = [key for key in vectors if re.search("(?i)gene|feat|probe", key)]
    sides = [(key, 0) for key in labels] + [(key, 1) for key in genes]
    if any(len(vectors[key]) != matrix.shape[axis] for key, axis in sides[:1]):
        grid = grid.T
    samples, features = grid.shape
    names = [vectors[k] for k in vectors if arrays[k].dtype.kind in "OU" and k not in labels]
    return Sheet(
        next((vector for vector in names if len(vector) == features), positional(features)),
        grid,
        "rows",
        target=labels[0] if len(labels) == 1 else None,
        ids=next((vector for vector in names if len(vector) == samples != features), None),
        extras={key: vector for key, vector in vectors.items() if len(vector) == samples},
    )


def _variables(struct: dict) -> Iterable[tuple[str, np.ndarray]]:
    for name, value in struct.items():
        if isinstance(value, dict):
            yield from ((f"{name}.{field}", array) for field, array in _variables(value))
        elif hasattr(value, "toarray"):
            require_cells(*value.shape)
            yield name, value.toarray()
        elif isinstance(value, np.ndarray) and value.ndim in (1, 2) and value.size:
            yield name, value


def _strings(vector: np.ndarray) -> np.ndarray:
    if vector.dtype.kind in "biuf":
        return Grid.of(vector.astype(float)[:, None]).column(0)
    return tidied(map(str, vector))


def _choose(sizes: dict[str, int], wanted: str | None, kind: str) -> str:
    """The sheet or variable that the user names, or else the one that dwarfs the others."""
    if not sizes:
        raise ValueError("The file holds no table.")
    if wanted:
        rivals = [name for name in sizes if name.casefold() == wanted.casefold()]
    else:
        rivals = [name for name in sizes if sizes[name] >= max(sizes.values()) / 3]
    if len(rivals) != 1:
        why = f"No {kind} is called {wanted!r}" if wanted else f"Several {kind}s may hold the data"
        raise ValueError(f"{why}. Choose with --sheet from {listed(rivals or sizes)}.")
    return rivals[0]


def _load_apart(code: str, path: Path, kind: str, wanted: str = "") -> dict[str, Any]:
    """Run a reader in a process of its own, because a damaged file can crash or hang it."""
    script = (
        f"import pickle, sys\npath, wanted = sys.argv[1:]\n{code}\n"
        "pickle.dump(result, sys.stdout.buffer, protocol=5)"
    )
    command = [sys.executable, "-P", "-W", "ignore", "-c", script, str(path), wanted]
    try:
        done = subprocess.run(command, capture_output=True, timeout=60 + path.stat().st_size / 1e5)
    except subprocess.TimeoutExpired:
        raise ValueError(f"The {kind} is damaged: reading it does not end.") from None
    if done.returncode:
        last = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        reason = last if done.returncode == 1 else "it crashed the reader"
        raise ValueError(f"The file is damaged, too large or not a {kind} ({reason}).")
    return pickle.loads(done.stdout)  # written by the script above, not taken from the file
