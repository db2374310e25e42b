"""Lines of delimited text as cells: by pyarrow if they are plain rows of a table, else by csv."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from widesvm.io.grid import MISSING, Selection, matches, span

_NULLS = [case(word) for word in MISSING for case in (str, str.upper, str.title)]


class Block(NamedTuple):
    """Some lines: their lengths, the numbers in `columns`, and other cells by (row, column)."""

    lengths: np.ndarray
    columns: Selection
    numbers: np.ndarray
    places: tuple[np.ndarray, ...]
    strings: pa.Array


def split(text: bytes, separator: str, quote: str, strict: bool = False) -> Iterator[pa.Array]:
    """The cells of each line."""
    lines, row = io.TextIOWrapper(io.BytesIO(text), "utf-8"), []
    options: dict = {"delimiter": separator, "quotechar": quote, "skipinitialspace": True}
    try:
        for row in csv.reader(lines, strict=strict, **options):
            yield pa.array(row or [""], pa.string())
    except csv.Error as error:
        line = f"the line after {row[0][:40]!r}" if row else repr(text[:40].decode(errors="ignore"))
        raise ValueError(f"A quote is left open at {line}, or the file is damaged.") from error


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
        if self.quote.encode() in text and matches(strings.unique(), f"^ +{self.quote}").any():
            return self.any_lines(text)  # pyarrow knows no quote after a space
        numbers = batch.select(others.tolist()).to_tensor(null_to_nan=True, row_major=False)
        places = np.tile(np.arange(len(batch)), len(words)), words.repeat(len(batch))
        lengths = np.full(len(batch), len(names))
        return Block(lengths, span(~self.spelled), numbers.to_numpy(), places, strings)

    def any_lines(self, text: bytes, names: bool = False) -> Block:
        """Lines of any length and content. `names` keeps every spelling: 1.10 may be a gene."""
        rows = list(split(text, self.separator, self.quote))
        if len(rows) < count_lines(text):  # line breaks in quotes, or a quote left open
            rows = list(split(text, self.separator, self.quote, strict=True))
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
