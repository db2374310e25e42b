"""Delimited text into a grid.

CSV readers pay for every column, which is most of their time on wide tables. Here whole blocks of
lines are split and converted as one flat array, whatever the table's shape.
"""

import re
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from widesvm.io.grid import NUMERAL, SWAP_MARKS, Grid, decimal_mark, flags, matches
from widesvm.io.limits import require_cells
from widesvm.io.sheet import SAMPLE_ID

_BLOCK = 2**20  # characters
_WINDOW = 2**11
# Stand-ins for a separator and a line break inside quotes.
_SEPARATOR, _BREAK = "\x1f", "\x1e"


class Block(NamedTuple):
    lengths: np.ndarray  # cells in each line
    numbers: np.ndarray  # one for each cell
    kept: np.ndarray  # a mask of the cells that are kept as strings
    strings: pa.DictionaryArray


def read_delimited(
    text: str,
    decimal: str | None = None,
    *,
    separator: str | None = None,
    quotes: str = '"',
    first_line: int = 1,
) -> Grid:
    """One row for each line. `first_line` is the number that messages give to the first."""
    separator = separator or find_separator(text)
    text = _mask_quoted(text, separator, quotes)
    lines = _sample(text)
    sample = _split("\n".join(lines), separator)
    if decimal is None:
        cells = _unquote(sample.flatten()[-_WINDOW:], separator, quotes)
        decimal = decimal_mark(cells, suspect_points=separator == ";")
    width = int(np.median(sample.value_lengths()))
    try:
        require_cells(len(text) * len(lines) // sum(len(line) + 1 for line in lines), width)
    except ValueError:  # that was an estimate, and counting the lines takes time
        require_cells(text.count("\n"), width)

    convert = partial(_convert, separator, quotes, decimal, _text_columns(sample))
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        blocks = list(pool.map(lambda span: convert(text[span], span.start == 0), _spans(text)))

    lengths = np.concatenate([block.lengths for block in blocks])
    found = pa.concat_arrays([block.strings for block in blocks])
    words = _unquote(found.dictionary, separator, quotes)
    strings = pa.DictionaryArray.from_arrays(found.indices, words)
    shape = len(lengths), lengths.max()
    require_cells(*shape)
    numbers, kept, start = np.empty(shape), np.empty(shape, bool), 0
    while blocks:
        block = blocks.pop(0)  # freed as the matrix fills
        rows = slice(start, start := start + len(block.lengths))
        for part, flat, gap in (numbers[rows], block.numbers, np.nan), (kept[rows], block.kept, 0):
            if part.size == flat.size:
                part[:] = flat.reshape(part.shape)
            else:
                part[:] = gap
                part[np.arange(shape[1]) < block.lengths[:, None]] = flat
    return _square(Grid.build(numbers, kept, strings, decimal), lengths, first_line)


def find_separator(text: str) -> str:
    """The separator that cuts the most lines into the same number of cells."""
    sample = _sample(text)
    lines = re.sub(r'(?<![^\s,;|])"(?:[^"]++|"")*+"', "q", "\n".join(sample)).split("\n")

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
    """Whole lines from the start and from three places further on."""
    if len(text) < 8 * _WINDOW:
        return [line for line in re.split("[\r\n]", text) if line.strip()] or [""]
    lines, end = [], 0
    for quarter in range(4):
        start = max(end, text.rfind("\n", 0, quarter * len(text) // 4) + 1)
        end = text.find("\n", start + _WINDOW) + 1 or len(text)
        lines += text[start:end].replace("\r", "\n").split("\n")
    return [line for line in lines if line.strip()] or [""]


def _spans(text: str) -> Iterator[slice]:
    start, size = 0, min(_BLOCK, max(len(text) // 8, 2**16))
    while start < len(text):
        end = text.find("\n", start + size) + 1 or len(text)
        yield slice(start, end)
        start = end


def _mask_quoted(text: str, separator: str, quotes: str) -> str:
    """Hide the separators and line breaks inside quoted cells, so that a plain split is right."""
    hide = str.maketrans({separator: _SEPARATOR, "\n": _BREAK, "\r": None})
    edge = rf"{re.escape(separator)}\r\n"
    for q in filter(text.__contains__, quotes):
        opening = rf"{q}(?:(?<![^{edge}]{q})|(?<=[{edge}] {q}))"
        inside = rf"(?:[^{q}{edge}]++|{q}{q})*+[{edge}](?:[^{q}]++|{q}{q})*+"
        text = re.sub(
            rf"{opening}{inside}{q}(?= *(?![^{edge}]))", lambda m: m[0].translate(hide), text
        )
    return text


def _unquote(cells: pa.Array, separator: str, quotes: str) -> pa.Array:
    cells = pc.ascii_trim_whitespace(cells)
    for quote in quotes:
        quoted = pc.and_(pc.starts_with(cells, quote), pc.ends_with(cells, quote))
        if quoted.true_count:
            inside = pc.utf8_slice_codeunits(cells.filter(quoted), 1, -1)
            for old, new in (2 * quote, quote), (_SEPARATOR, separator), (_BREAK, "\n"):
                inside = pc.replace_substring(inside, old, new)
            cells = pc.replace_with_mask(cells, quoted, inside)
    return cells


def _split(text: str, separator: str) -> pa.ListArray:
    """The cells of each line. This is quicker than pyarrow's split, which copies each cell."""
    data = text.encode()
    if b"\r" in data:
        data = b"\n".join([*data.splitlines(), b""])
    if not data.endswith(b"\n"):
        data += b"\n"
    if separator == " ":
        data = data.replace(b"\t", b" ")
    characters = np.frombuffer(data, np.uint8)
    breaks = characters == ord("\n")
    ends = np.flatnonzero(breaks | (characters == ord(separator)))
    starts = np.r_[0, np.searchsorted(ends, np.flatnonzero(breaks)) + 1]
    offsets = np.zeros(len(ends) + 1, np.int32)
    offsets[1:] = ends - np.arange(len(ends))
    if separator == " ":  # a run of spaces is one separator, and an empty line has one cell
        real = np.diff(offsets) > 0
        counts = np.add.reduceat(real, starts[:-1], dtype=int)
        real[starts[:-1][counts == 0]] = True
        offsets, starts = offsets[np.r_[real, True]], np.r_[0, np.cumsum(np.maximum(counts, 1))]
    buffers = map(pa.py_buffer, (offsets, data.translate(None, f"{separator}\n".encode())))
    cells = pa.StringArray.from_buffers(len(offsets) - 1, *buffers)
    return pa.ListArray.from_arrays(starts.astype(np.int32), cells)


def _text_columns(sample: pa.ListArray) -> np.ndarray:
    """Columns whose spelling may matter: the first, ids, and what looks like names or dates."""
    header = (name.strip(' "') for name in sample[0].values[:20].to_pylist())
    ids = [j for j, name in enumerate(header) if re.match(SAMPLE_ID, name)]
    lines = (sample[len(sample) // 2].values, sample[-1].values)
    plain = r"""^[ "']*(-?(0|[1-9]\d*)([.,]\d*)?([eE][+-]?\d+)?|NA|NaN|nan|\?|)[ "']*$"""
    return np.unique([0, *ids, *chain(*(np.flatnonzero(~matches(line, plain)) for line in lines))])


def _convert(
    separator: str, quotes: str, decimal: str | None, spelled: np.ndarray, text: str, first: bool
) -> Block:
    """Convert the plain numerals of some lines, and return the other cells as they are."""
    lines = _split(text, separator)
    cells, starts = lines.values, lines.offsets.to_numpy()
    lengths = np.diff(starts)

    digits = cells
    if pc.starts_with(cells[-1:], " ").true_count or text.rstrip()[-1:] in quotes:
        digits = pc.ascii_trim(cells, " " + quotes)
    _, offset_buffer, data = digits.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32, len(cells) + 1)
    if decimal == ",":
        data = pa.py_buffer(data.to_pybytes().translate(SWAP_MARKS))
    filled = offsets[1:] > offsets[:-1]
    plain = filled.copy()
    if data.size:
        initial = np.frombuffer(data, np.uint8).take(offsets[:-1], mode="clip")
        plain &= (initial >= ord("+")) & (initial <= ord("9"))
    plain[(starts[:-1, None] + spelled)[spelled < lengths[:, None]]] = False
    if first:  # names can look like numbers: 1.10, 2E5
        counts = np.add.reduceat(filled, starts[:-1], dtype=int)
        plain[: starts[np.argmax(counts > counts.max() / 2) + 1]] = False

    def candidates() -> pa.Array:
        valid = pa.py_buffer(np.packbits(plain, bitorder="little"))
        return pa.Array.from_buffers(pa.string(), len(cells), [valid, offset_buffer, data])

    try:
        numbers = candidates().cast(pa.float64())
    except pa.ArrowInvalid:
        plain &= flags(pc.match_substring_regex(candidates(), NUMERAL).fill_null(False))
        numbers = candidates().cast(pa.float64())
    kept = filled & ~plain
    strings = cells.take(np.flatnonzero(kept)).dictionary_encode()
    return Block(lengths, numbers.to_numpy(zero_copy_only=False), kept, strings)


def _square(grid: Grid, lengths: np.ndarray, first_line: int) -> Grid:
    """Check that the table's lines are equally long. A ragged line means shifted or lost cells."""
    width = int(np.argmax(np.bincount(lengths, weights=lengths)))
    top, bottom = np.flatnonzero(lengths >= width)[[0, -1]].tolist()
    ends_empty = not grid.take(columns=slice(width - 1, width)).filled().any()
    ragged = lengths != width
    for line in np.flatnonzero(ragged)[grid.take(ragged).filled().any(axis=1)]:
        cells = grid.row(line)
        if lengths[line] > width and not any(cells[width:]):
            continue
        if lengths[line] == width - 1 and ends_empty:
            continue  # the other lines end with a separator
        remark = cells[0].startswith("#") or (line > bottom + 1 and lengths[line] <= width / 2)
        if remark and (line < top or np.isnan(grid.numbers[line]).all()):
            grid.numbers[line], grid.codes[line] = np.nan, 0
        elif line == top - 1 and lengths[line] == width - 1 > 1 and _starts_data(grid, top):
            for matrix in (grid.numbers, grid.codes):  # R gives its row names no heading
                matrix[line] = np.roll(matrix[line], 1)
        elif line >= top or lengths[line] > max(3, width / 2):
            raise ValueError(
                f"Line {line + first_line} has {lengths[line]:,} cells where the others have "
                f"{width:,}. The file may be cut short or damaged, or the table holds a note or "
                "an unquoted separator."
            )
    return grid


def _starts_data(grid: Grid, line: int) -> bool:
    """Whether a line holds about as many numbers as the next one, unlike a header."""
    counts = (~np.isnan(grid.numbers[line : line + 2])).sum(axis=1)
    return counts[0] >= counts[-1] / 2
