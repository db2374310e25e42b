"""Lines of delimited text as cells: by pyarrow if they are plain rows of a table, else by csv."""

import csv
import io
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from widesvm.io.grid import MISSING, Selection, matches, span

_NULLS = [case(word) for word in MISSING for case in (str, str.upper, str.title)]

csv.field_size_limit(2**31 - 1)  # a comment may list every file of a study


class Block(NamedTuple):
    """Some lines: their lengths, the numbers in `columns`, and other cells by (row, column)."""

    lengths: np.ndarray
    columns: Selection
    numbers: np.ndarray
    places: tuple[np.ndarray, ...]
    strings: pa.Array


def split(text: bytes, separator: str, quote: str, strict: bool = False) -> list[pa.Array]:
    """The cells of each line. `strict` refuses a quote that is left open or swallows rows."""
    lines = io.TextIOWrapper(io.BytesIO(text), "utf-8").readlines()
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

    def table_rows(self, text: bytes) -> Block:
        """Lines that are expected to be full, with only numbers outside the spelled columns."""
        names = list(map(str, range(len(self.spelled))))
        words, others = np.flatnonzero(self.spelled), np.flatnonzero(~self.spelled)
        try:
            table = arrow_csv.read_csv(
                pa.py_buffer(text),
                arrow_csv.ReadOptions(
                    use_threads=False, block_size=len(text) + 1, column_names=names
                ),
                arrow_csv.ParseOptions(delimiter=self.separator, quote_char=self.quote),
                arrow_csv.ConvertOptions(
                    column_types=dict.fromkeys(map(str, words), pa.string()),
                    default_column_type=pa.float64(),  # inferring types is most of a wide read
                    null_values=_NULLS,
                    decimal_point=self.decimal,
                ),
            )
        except pa.ArrowInvalid:
            return self.any_lines(text)
        if not len(others) or len(table) != count_lines(text):
            return self.any_lines(text)  # an empty line, or one that a quote swallowed
        (batch,) = table.to_batches()
        strings = pa.concat_arrays(batch.select(words.tolist()).columns)
        if self.quote.encode() in text and matches(strings.unique(), rf"^ +{self.quote}|\n").any():
            return self.any_lines(text)  # pyarrow knows no quote after a space, nor an open one
        numbers = batch.select(others.tolist()).to_tensor(null_to_nan=True, row_major=False)
        places = np.tile(np.arange(len(batch)), len(words)), words.repeat(len(batch))
        lengths = np.full(len(batch), len(names))
        return Block(lengths, span(~self.spelled), numbers.to_numpy(), places, strings)

    def any_lines(self, text: bytes, names: bool = False) -> Block:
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
        numbers[plain] = pc.replace_substring(numerals, self.decimal, ".").cast(pa.float64())
        places = np.nonzero(inside & ~plain)
        return Block(lengths, slice(inside.shape[1]), numbers, places, cells.filter(~plain[inside]))


def count_lines(text: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))
