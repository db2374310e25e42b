"""Lines of delimited text as cells: by pyarrow if they are plain rows of a table, else by csv."""

import csv
import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from widesvm.io.parse.cell_grid import Selection, matches, span, with_points

WIDE = 1000  # columns


@contextmanager
def long_cells() -> Iterator[None]:
    """Lift the csv module's limit for a while: a comment may list every file of a study."""
    limit = csv.field_size_limit(2**31 - 1)
    try:
        yield
    finally:
        csv.field_size_limit(limit)


class Block(NamedTuple):
    """Some lines: their lengths, the numbers in `columns`, and other cells by (row, column)."""

    lengths: np.ndarray
    columns: Selection
    numbers: np.ndarray
    places: tuple[np.ndarray, ...]
    strings: pa.Array


def split(text: str, separator: str, quote: str, strict: bool = False) -> list[pa.Array]:
    """The cells of each line. `strict` refuses a quote that is left open or swallows rows."""
    lines = io.StringIO(text, newline=None).readlines()
    options: dict = {"delimiter": separator, "quotechar": quote, "skipinitialspace": True}
    reader, rows, start = csv.reader([*lines, "\n"], **options), [], 0
    while start < len(lines):
        row = next(reader)
        if strict and reader.line_num > start + 1:
            _check_line_breaks(lines[start : reader.line_num], options)
        rows.append(pa.array(row or [""], pa.string()))
        start = reader.line_num
    return rows


def _check_line_breaks(lines: list[str], options: dict) -> None:
    """Two stray quotes, such as ditto marks, would make one cell of the rows between them."""
    with suppress(csv.Error):
        row = next(csv.reader(lines, strict=True, **options))
        ends = (line.replace(", ", "") for line in (lines[0], lines[-1]))  # those are prose
        if not 0 < len(row) - 1 <= min(line.count(options["delimiter"]) for line in ends):
            return
    raise ValueError(
        f"A quote is left open in the line that starts {lines[0][:40].strip()!r}, or the file is "
        "damaged."
    )


@dataclass(frozen=True)
class Dialect:
    """`spelled` has an entry for each column: whether its numbers must keep their spelling."""

    separator: str
    quote: str
    decimal: str
    spelled: np.ndarray
    nulls: list[str]  # only a few: the CSV reader builds their lookup anew for each column

    def table_rows(self, text: str) -> Block:
        """Lines that are expected to be full, with only numbers outside the spelled columns."""
        data, width = text.encode(), len(self.spelled)
        lines = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
        try:
            numbers, strings = (self._by_column if width < WIDE else self._by_cell)(data, lines)
        except ValueError:
            return self.any_lines(text)
        words = np.flatnonzero(self.spelled)
        places = np.tile(np.arange(lines), len(words)), words.repeat(lines)
        columns = span(~self.spelled) if width < WIDE else slice(width)
        return Block(np.full(lines, width), columns, numbers, places, strings)

    def _by_column(self, text: bytes, lines: int) -> tuple[np.ndarray, pa.Array]:
        """The numbers, and the spelled columns end to end."""
        names = list(map(str, range(len(self.spelled))))
        words, others = (np.flatnonzero(mask).tolist() for mask in (self.spelled, ~self.spelled))
        table = arrow_csv.read_csv(
            pa.py_buffer(text),
            arrow_csv.ReadOptions(use_threads=False, block_size=len(text) + 1, column_names=names),
            arrow_csv.ParseOptions(delimiter=self.separator, quote_char=self.quote),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(map(str, words), pa.string()),
                default_column_type=pa.float64(),
                null_values=self.nulls,
                decimal_point=self.decimal,
            ),
        )
        if not others or len(table) != lines:
            raise ValueError("No numbers, an empty line, or one that a quote swallowed.")
        (batch,) = table.to_batches()
        strings = pa.concat_arrays(batch.select(words).columns)
        if self.quote.encode() in text and matches(strings.unique(), rf"^ +{self.quote}|\n").any():
            raise ValueError("A quote after a space, or an open one.")
        return batch.select(others).to_tensor(null_to_nan=True, row_major=False).to_numpy(), strings

    def _by_cell(self, text: bytes, lines: int) -> tuple[np.ndarray, pa.Array]:
        """The same with NaN in the spelled columns, without the CSV reader's kilobytes a column."""
        parts = text.splitlines() if b"\r" in text else text.split(b"\n")[:-1]  # which is quicker
        rows = pc.split_pattern(pa.array(parts, pa.string()), self.separator)
        if rows.value_lengths().to_pylist() != [len(self.spelled)] * lines:
            raise ValueError("A ragged line, or a separator in quotes.")
        spelled = np.tile(self.spelled, lines)
        numerals, strings = with_points(rows.values, self.decimal), rows.values.filter(spelled)
        valid = ~(spelled | np.asarray(pc.is_in(numerals, pa.array(self.nulls))))
        buffers = [pa.py_buffer(np.packbits(valid, bitorder="little")), *numerals.buffers()[1:]]
        numerals = pa.Array.from_buffers(pa.string(), len(valid), buffers)  # masked, not copied
        numbers = numerals.cast(pa.float64()).to_numpy(zero_copy_only=False)
        order = np.arange(len(strings)).reshape(lines, -1).T.ravel()
        if self.quote.encode() in text:
            joined = self.separator.join(strings.to_pylist()) + "\n"
            (strings,) = split(joined, self.separator, self.quote, strict=True)
        if len(strings) != len(order):
            raise ValueError("A quote that spans cells.")
        return numbers.reshape(lines, -1), strings.take(order)

    def any_lines(self, text: str, names: bool = False) -> Block:
        """Lines of any length and content. `names` keeps every spelling: 1.10 may be a gene."""
        rows = split(text, self.separator, self.quote, strict=True)
        lengths, cells = np.array([len(row) for row in rows]), pa.concat_arrays(rows)
        inside = np.arange(max(lengths.max(), len(self.spelled))) < lengths[:, None]
        plain = np.zeros_like(inside)
        if not names:
            numeral = rf"^-?(0|[1-9]\d*)([{self.decimal}]\d+)?([eE][+-]?\d+)?$"
            plain[inside] = matches(cells, numeral)
            plain[:, np.flatnonzero(self.spelled)] = False
        numbers, numerals = np.full(inside.shape, np.nan), cells.filter(plain[inside])
        numbers[plain] = with_points(numerals, self.decimal).cast(pa.float64())
        places = np.nonzero(inside & ~plain)
        return Block(lengths, slice(inside.shape[1]), numbers, places, cells.filter(~plain[inside]))
