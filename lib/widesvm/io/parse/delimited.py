"""Delimited text into a grid."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from widesvm.io.limits import require_cells
from widesvm.io.parse.cell_grid import (
    NUMERAL,
    Grid,
    decimal_mark,
    interpret,
    is_missing,
    matches,
    tidied,
)
from widesvm.io.parse.named_columns import Sheet
from widesvm.io.parse.text_rows import WIDE, Block, Dialect, split
from widesvm.io.parse.vocabulary import SAMPLE_ID

_BLOCK = 2**20  # characters
_WINDOW = 2**11
_HEAD_LINES = 1000
_TAIL = 2**11  # where totals, labels and footnotes may lie
_COMMENT = r"^#\D"
_PLAIN = r"^ *(-?(0|[1-9]\d*)([.,]\d*)?([eE][+-]?\d+)?|NA|NaN|nan|\?|) *$"


def read_delimited(
    text: str,
    decimal: str | None = None,
    *,
    separator: str | None = None,
    quote: str = '"',
    keys: Sequence[str] = (),
    first_line: int = 1,
) -> Grid:
    """One row for each line. `first_line` is the number that messages give to the first.

    Columns named in `keys` keep their spelling, so that patient 1.10 is not patient 1.1.
    """
    separator = separator or find_separator(text)
    if separator == " ":
        text = "\n".join(
            " ".join(filter(None, line.replace("\t", " ").split(" "))).strip()
            for line in text.split("\n")
        )
    text = text if text.endswith("\n") else text + "\n"
    lines = _sample(text)
    sample = [split(line + "\n", separator, quote)[0] for line in lines]
    cells = pa.concat_arrays(sample)
    if decimal is None:
        decimal = decimal_mark(cells[-_WINDOW:], separator == ";")
    nulls = ["", "NA", *cells.filter(is_missing(cells)).unique().to_pylist()]
    dialect = Dialect(separator, quote, decimal or ".", _spelled_columns(sample), [*set(nulls)])
    require_cells(len(text) // (1 + max(map(len, lines[len(lines) // 2 :]))), len(dialect.spelled))
    blocks = _blocks(text, dialect, keys)
    lengths = np.concatenate([block.lengths for block in blocks])
    return _square(_assemble(blocks, lengths, decimal), lengths, first_line, separator)


def read_rows(text: str, decimal: str | None, **options: Any) -> Grid:
    """The same without empty lines, for formats that declare their own header."""
    grid = read_delimited(text, decimal, **options)
    return grid.take(grid.used_rows())


def require_width(grid: Grid, width: int) -> None:
    spare = grid.take(columns=slice(width, None))
    if grid.shape[1] < width or spare.n_numbers.any() or spare.n_text.any():
        raise ValueError(f"The header declares {width:,} columns; the data has {grid.shape[1]:,}.")


def find_separator(text: str) -> str:
    """The separator that cuts the most lines into the same number of cells."""
    sample = _sample(text)
    lines = re.sub(r'"(?<![^\s,;|]")(?:[^"]++|"")*+"', "q", "\n".join(sample)).split("\n")

    def agreement(counts: Iterator[int]) -> int:
        return max(Counter(filter(None, counts)).values(), default=0)

    scores = {mark: agreement(line.count(mark) for line in lines) for mark in "\t;,|"}
    best = max(scores, key=scores.__getitem__)
    if scores[best] < len(lines) / 2:
        words = [line.split() for line in lines]
        # In a list of labels such as "stage 1", the first word repeats.
        varied = len({tuple(line.split()[:1]) for line in sample}) > len(lines) / 2
        numeric = len(words[-1]) > 3 and re.match(NUMERAL, words[-1][-2])
        if (varied or numeric) and agreement(len(line) - 1 for line in words) >= len(lines) / 2:
            return " "
    return best


def _sample(text: str) -> list[str]:
    """Whole lines from the start and from three places further on, without comments."""
    parts, end, window = [], 0, _WINDOW if len(text) > 8 * _WINDOW else len(text)
    for quarter in range(4):
        start = max(end, text.rfind("\n", 0, quarter * len(text) // 4) + 1)
        end = text.find("\n", start + window) + 1 or len(text)
        parts.append([line.rstrip("\r") for line in text[start:end].split("\n") if line.strip()])
    head, rest = parts[0], parts[1] + parts[2] + parts[3]
    if rest:  # short lines of metadata must not outvote a few long rows
        del head[max(len(rest) // 2, 1) : -1]
    return [line for line in head + rest if not re.match(_COMMENT, line)] or head + rest or [""]


def _spelled_columns(sample: list[pa.Array]) -> np.ndarray:
    """A mask of the columns whose spelling may matter: the first, names, codes and dates."""
    lengths = [len(row) for row in sample]
    width = int(np.argmax(np.bincount(lengths, weights=lengths)))
    full = [row for row in sample if len(row) == width]
    body = full[len(full) // 2 :][:20]
    text = ~matches(pa.concat_arrays(body), _PLAIN).reshape(len(body), width)
    spelled = text[text.sum(axis=1) <= 2 * text.sum(axis=1).min() + 1].any(axis=0)
    spelled[0] = True
    return spelled


def _blocks(text: str, dialect: Dialect, keys: Sequence[str]) -> list[Block]:
    """The lines down to the table's first plain row, its body in pieces, and the last lines."""
    cuts, bottom = [0, _head(text, dialect, keys)], text.rfind("\n", 0, -_TAIL)
    step = _BLOCK * (2 if len(text) > 16 * _BLOCK else 1)
    while cuts[-1] < len(text):
        reach = min(cuts[-1] + step, bottom) if cuts[-1] <= bottom else len(text) - 1
        cuts.append(text.index("\n", reach) + 1)

    def read(span: tuple[int, int]) -> Block:
        if 0 < span[0] and span[1] < len(text):
            return dialect.table_rows(text[slice(*span)])
        return dialect.any_lines(text[slice(*span)], names=not span[0])

    blocks = []
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        try:
            for block in pool.map(read, pairwise(cuts)):
                blocks.append(block)
        except ValueError:  # a cut fell on a line break in quotes, or else this fails too
            blocks.append(read((cuts[len(blocks)], len(text))))
    return blocks


def _head(text: str, dialect: Dialect, keys: Sequence[str]) -> int:
    """Where the first plain row starts. Marks the columns of ids and `keys` as spelled."""
    top, headed, spelled, quote = 0, False, dialect.spelled, dialect.quote
    for line in range(_HEAD_LINES):
        end, odd = top, False
        while end < len(text) and (odd or end == top):  # a heading may hold a line break
            start, end = end, text.index("\n", end) + 1
            odd ^= text.count(quote, start, end) % 2 == 1
        row = split(text[top:end], dialect.separator, dialect.quote)[0]
        if headed and len(row) == len(spelled) and (matches(row, _PLAIN) | spelled).all():
            break
        if 0 <= (shift := len(spelled) - len(row)) <= 1:  # R gives its row names no heading
            named = _id_columns(row, keys)
            spelled[named] = spelled[named + shift] = True
        top, headed = end, headed or 2 * matches(row, ".").sum() > len(spelled)
        if top == len(text) or (top > _BLOCK and line > 20):
            break
    return top


def _id_columns(header: pa.Array, keys: Sequence[str]) -> np.ndarray:
    names = Sheet(tidied(header), Grid.of(np.empty((0, len(header)))))
    found = names.named(SAMPLE_ID) | names.called(keys)
    found[1:2] |= not names.names[0]  # ids may follow row numbers
    return np.flatnonzero(found)


def _assemble(blocks: list[Block], lengths: np.ndarray, decimal: str | None) -> Grid:
    """Empties `blocks`, so that each is freed as the grid fills."""
    shape = len(lengths), max(lengths.max(), *(block.numbers.shape[1] for block in blocks))
    require_cells(*shape)
    words, values, codes = interpret(pa.concat_arrays([block.strings for block in blocks]), decimal)
    order: Any = "F" if shape[1] < WIDE else "C"  # as the blocks are
    grid = Grid(np.empty(shape, order=order), np.zeros(shape, np.int32, order), words)
    places, top = [], 0
    while blocks:
        block = blocks.pop(0)
        rows = grid.numbers[top : top + len(block.lengths)]
        rows[:, block.lengths.min() :] = np.nan
        rows[:, block.columns] = block.numbers
        places.append((block.places[0] + top, block.places[1]))
        top += len(rows)
    where = tuple(np.concatenate(places, axis=1))
    grid.numbers[where], grid.codes[where] = values, codes
    return grid


def _square(grid: Grid, lengths: np.ndarray, first_line: int, separator: str) -> Grid:
    """Check that the table's lines are equally long. A ragged line means shifted or lost cells."""
    weights = lengths.astype(float)
    if lengths.min() < lengths.max():
        comments = matches(grid.words.take(np.abs(grid.codes[:, 0])), _COMMENT)
        weights[comments | ~grid.used_rows()] = 1e-9
    width = int(np.argmax(np.bincount(lengths, weights=weights)))
    top, bottom = np.flatnonzero(lengths >= width)[[0, -1]].tolist()
    ends_empty = not grid.take(columns=slice(width - 1, width)).filled().any()
    counts = grid.take(slice(top, top + 2)).T.n_numbers  # a header has fewer than the next line
    ragged = lengths != width
    if separator == "\t" and not grid.take(columns=slice(width, None)).n_numbers.any():
        ragged &= (lengths < width) | (lengths > lengths[top])  # tabs are often left off the end
    for line in np.flatnonzero(ragged)[grid.take(ragged).used_rows()]:
        cells = grid.row(line)
        if lengths[line] > width and not any(cells[width:]):
            continue
        if lengths[line] == width - 1 and ends_empty:
            continue  # the other lines end with a separator
        remark = cells[0].startswith("#") or (line > bottom + 1 and lengths[line] <= width / 2)
        if remark and (line < top or np.isnan(grid.numbers[line]).all()):
            grid.numbers[line], grid.codes[line] = np.nan, 0
        elif line == top - 1 and lengths[line] == width - 1 > 1 and counts[0] >= counts[-1] / 2:
            for matrix in (grid.numbers, grid.codes):  # R gives its row names no heading
                matrix[line] = np.roll(matrix[line], 1)
        elif line >= top or lengths[line] > max(3, width / 2):
            raise ValueError(
                f"Line {line + first_line} has {lengths[line]:,} cells where the others have "
                f"{width:,}. The file may be cut short or damaged, or the table holds a note or "
                "an unquoted separator."
            )
    return grid
