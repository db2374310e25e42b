"""Delimited text, as UTF-8, into a grid."""

import re
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from widesvm.io import scan
from widesvm.io.grid import NUMERAL, Grid, decimal_mark, interpret
from widesvm.io.limits import require_cells
from widesvm.io.sheet import SAMPLE_ID

_BLOCK = 2**20  # bytes
_WINDOW = 2**11


def read_delimited(
    text: bytes,
    decimal: str | None = None,
    *,
    separator: str | None = None,
    quotes: str = '"',
    first_line: int = 1,
) -> Grid:
    """One row for each line. `first_line` is the number that messages give to the first."""
    separator, sample = separator or find_separator(text), "\n".join([*_sample(text), ""])
    if decimal is None:
        tail = sample[-8 * _WINDOW :]
        cells = re.findall(rf' *"[^"\n]*"|[^{re.escape(separator)}\n]+', tail)
        decimal = decimal_mark(pa.array(cells[tail != sample :], pa.string()), separator == ";")
    kinds, point = np.full(256, scan.OTHER, np.uint8), ord(decimal or ".")
    marks = " \t", quotes, separator.replace(" ", " \t"), "\r\n"
    for kind, characters in enumerate(marks, scan.PADDING):
        kinds[list(characters.encode())] = kind

    # Spelling may matter in the first column, in ids, and among names or dates.
    grid, lengths, _ = _scan(sample.encode(), kinds, point, np.zeros(1, bool), split=False)
    body = grid.codes[((grid.codes == 0) & ~np.isnan(grid.numbers)).any(axis=1)]
    long = np.r_[False, pc.binary_length(grid.words).to_numpy() > 4]  # longer than NaN or null
    spelled = long[body[len(body) // 2 :]].any(axis=0)
    for j, code in enumerate(grid.codes[0, :20]):
        name = str(grid.words[code - 1]).strip(' "') if code else ""
        spelled[j] |= not j or bool(re.match(SAMPLE_ID, name))

    text = text if text.endswith(b"\n") else text + b"\n"
    grid, lengths, blocks = _scan(text, kinds, point, spelled)
    numbers, codes = grid.numbers, grid.codes
    words, values, final = interpret(_unquote(grid.words, quotes), decimal)
    for rows, first in blocks:
        scan.recode(numbers[rows].ravel(), codes[rows].ravel(), values[first:], final[first:])
    whole = lengths > 0  # a line break inside quotes leaves a row unused
    return _square(Grid(numbers, codes, words).take(whole), lengths[whole], first_line)


def find_separator(text: bytes) -> str:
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


def _sample(text: bytes) -> list[str]:
    """Whole lines from the start and from three places further on."""
    lines, end, window = [], 0, _WINDOW if len(text) > 8 * _WINDOW else len(text)
    for quarter in range(4):
        start = max(end, text.rfind(b"\n", 0, quarter * len(text) // 4) + 1)
        end = text.find(b"\n", start + window) + 1 or len(text)
        lines += text[start:end].splitlines()
    return [line.decode() for line in lines if line.strip()] or [""]


def _scan(
    text: bytes, kinds: np.ndarray, point: int, spelled: np.ndarray, split: bool = True
) -> tuple[Grid, np.ndarray, Iterator[tuple[slice, int]]]:
    """Cells, the lines' lengths, and each block's rows and the word that its codes count from."""
    data, width, cuts = np.frombuffer(text, np.uint8), len(spelled), [0]
    step = min(_BLOCK, max(len(text) // 4, 2**17)) if split else len(text)
    while cuts[-1] < len(text):
        cuts.append(text.find(b"\n", cuts[-1] + step) + 1 or len(text))
    tops = np.cumsum([0, *(scan.count_lines(data[a:b]) for a, b in pairwise(cuts))])
    require_cells(tops[-1], width)
    numbers, codes = np.empty((tops[-1], width)), np.zeros((tops[-1], width), np.int32)
    lengths, blocks = np.zeros(tops[-1], int), [slice(*rows) for rows in pairwise(tops)]

    def read(rows: slice, start: int, stop: int) -> tuple[int, np.ndarray]:
        words, hard = (np.empty((numbers[rows].size, size), np.int64) for size in (2, 3))
        out = numbers[rows], codes[rows], lengths[rows], words, hard, np.zeros((2, scan.CACHE), int)
        end, n_words, n_hard = scan.scan(data, start, stop, (kinds, point, spelled), out)
        numerals = _pieces(text, hard[:n_hard, :2])
        numerals = pc.replace_substring(numerals, ",", ".") if chr(point) == "," else numerals
        numbers[rows].put(hard[:n_hard, 2], numerals.cast(pa.float64()).to_numpy())
        return end, words[:n_words].copy()

    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        run = pool.map if len(blocks) > 1 else map
        ends, bounds = zip(*run(read, blocks, cuts, cuts[1:]), strict=True)
    if (aligned := list(ends) == cuts[1:]) and lengths.max() <= width:
        firsts = np.cumsum([0, *map(len, bounds[:-1])])
        words = _pieces(text, np.concatenate(bounds)).cast(pa.string())
        return Grid(numbers, codes, words), lengths, zip(blocks, firsts, strict=True)
    # A block began inside quotes, or a line is longer than expected.
    spelled = np.pad(spelled, (0, aligned * (lengths.max() - width)))
    return _scan(text, kinds, point, spelled, split and aligned)


def _pieces(text: bytes, bounds: np.ndarray) -> pa.Array:
    """The strings between pairs of ascending positions."""
    offsets = pa.py_buffer(np.append(bounds, len(text)))
    every = pa.LargeStringArray.from_buffers(bounds.size, offsets, pa.py_buffer(text))
    return every.take(np.arange(0, bounds.size, 2))


def _unquote(cells: pa.Array, quotes: str) -> pa.Array:
    cells = pc.ascii_trim_whitespace(cells)
    for quote in quotes:
        quoted = pc.and_(pc.starts_with(cells, quote), pc.ends_with(cells, quote))
        if quoted.true_count:
            inside = pc.utf8_slice_codeunits(cells.filter(quoted), 1, -1)
            for old, new in (2 * quote, quote), ("\r", ""):
                inside = pc.replace_substring(inside, old, new)
            cells = pc.replace_with_mask(cells, quoted, inside)
    return cells


def _square(grid: Grid, lengths: np.ndarray, first_line: int) -> Grid:
    """Check that the table's lines are equally long. A ragged line means shifted or lost cells."""
    width = int(np.argmax(np.bincount(lengths, weights=lengths)))
    top, bottom = np.flatnonzero(lengths >= width)[[0, -1]].tolist()
    ends_empty = not grid.take(columns=slice(width - 1, width)).filled().any()
    counts = grid.take(slice(top, top + 2)).T.n_numbers  # a header has fewer than the next line
    ragged = lengths != width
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
