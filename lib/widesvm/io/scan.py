"""The one pass over delimited text, which writes each plain numeral straight into the matrix.

CSV readers pay for every column, which is most of their time on wide tables, and their columns
would have to be copied into a matrix afterwards.
"""

import numpy as np
from numba import int32, njit, uint64

OTHER, PADDING, QUOTE, SEPARATOR, BREAK = range(5)  # kinds of byte
CACHE = 256
_LF, _CR, _PLUS, _MINUS, _ZERO, _E = b"\n\r+-0e"
_POWERS = np.array([float(10**power) for power in range(23)])  # all that are exact
# Nothing here allocates, and counting references to the arrays would double the time.
_OPTIONS: dict = {"nogil": True, "forceinline": True, "error_model": "numpy", "_nrt": False}
_compiled = njit(cache=True, **_OPTIONS)


@_compiled
def count_lines(text: np.ndarray) -> np.int32:
    count = int32(1)  # vectorises twice as wide
    for i in range(len(text) - 1):
        count = int32(count + ((text[i] == _LF) | ((text[i] == _CR) & (text[i + 1] != _LF))))
    return count


@_compiled
def scan(text: np.ndarray, start: int, stop: int, syntax: tuple, out: tuple) -> tuple[int, ...]:
    """Read the lines from `start` to `stop` of a text that ends with a line break.

    `syntax` is each byte's kind, the decimal mark, and a mask of the columns to keep as words.
    `out` is numbers, codes, the lines' lengths, the bounds of the words that codes count from 1,
    the bounds and place of each numeral that one division would not round correctly, and a cache
    of short words. Returns where it stopped, and how many words and such numerals it found.
    """
    (kinds, point, spelled), (numbers, codes, lengths, words, hard, recent) = syntax, out
    width, runs, heading = numbers.shape[1], kinds[32] == SEPARATOR, start == 0
    bare_point = point if kinds[point] == OTHER else 256  # it may be the separator too
    i, row, n_words, n_hard = start, 0, 0, 0
    while i < stop:
        j = filled = 0
        while True:
            while j < width and not (heading or spelled[uint64(j)]):  # most cells need no more
                end, value = _numeral(text, i, bare_point)
                if np.isnan(value) or kinds[text[uint64(end)]] != SEPARATOR:
                    break
                numbers[uint64(row), uint64(j)], i, j = value, end + 1, j + 1
            while kinds[text[uint64(i)]] == (SEPARATOR if runs else PADDING):
                i += 1
            first, value, code = i, np.nan, 0
            if kinds[text[uint64(i)]] < SEPARATOR:
                filled += 1
                quoted = kinds[text[uint64(i)]] == QUOTE
                end, value = _numeral(text, i + quoted, point if quoted else bare_point)
                closed = end > first + quoted and (not quoted or text[end] == text[first])
                i = end + (quoted & closed)
                while kinds[text[uint64(i)]] == PADDING:
                    i += 1
                plain = closed and kinds[text[uint64(i)]] >= SEPARATOR
                if not plain:
                    i = _past_quotes(text, first, kinds) if quoted else i
                    while kinds[text[uint64(i)]] < SEPARATOR:
                        i += 1
                if j < width and (heading or spelled[j] or not plain):  # 1.10 may be a name
                    key = 1
                    for k in range(first, min(i, first + 7)):
                        key = key << 8 | text[uint64(k)]
                    slot = uint64((key ^ key >> 5) & CACHE - 1)
                    if recent[0, slot] != key or i - first > 6:
                        words[n_words, 0], words[n_words, 1], n_words = first, i, n_words + 1
                        recent[0, slot], recent[1, slot] = key, n_words
                    code = recent[1, slot]
                elif j < width and np.isnan(value):
                    hard[n_hard, 0], hard[n_hard, 1] = first + quoted, end
                    hard[n_hard, 2], n_hard = row * width + j, n_hard + 1
            elif runs and j:  # spaces at the end of a line
                break
            if j < width:
                numbers[uint64(row), uint64(j)], codes[uint64(row), uint64(j)] = value, code
            j += 1
            if kinds[text[uint64(i)]] == BREAK:
                break
            i += 1
        numbers[row, j:] = np.nan
        i += 2 if text[i] == _CR and text[i + 1] == _LF else 1
        lengths[row], row, heading = j, row + 1, heading and filled <= width / 2
    return i, n_words, n_hard


@_compiled
def recode(numbers: np.ndarray, codes: np.ndarray, values: np.ndarray, final: np.ndarray) -> None:
    """Give the cells that `scan` coded as words their values and final codes."""
    for k in range(len(codes)):
        if codes[k]:
            numbers[k], codes[k] = values[uint64(codes[k] - 1)], final[uint64(codes[k] - 1)]


@_compiled
def _numeral(text: np.ndarray, start: int, point: int) -> tuple[int, float]:
    """The end of the numeral at `start`, and its value, or NaN if it has too many digits."""
    negative = text[uint64(start)] == _MINUS
    first = start + (negative | (text[uint64(start)] == _PLUS))
    i, mantissa = _digits(text, first, 0)
    count, power = i - first, 0
    if count > 1 and text[uint64(first)] == _ZERO:  # 007 keeps its spelling
        return start, np.nan
    if text[uint64(i)] == point:
        end, mantissa = _digits(text, i + 1, mantissa)
        i, count, power = end, count + end - i - 1, i + 1 - end
    if not count:
        return start, np.nan
    if text[uint64(i)] | 32 == _E:
        first = i + 1 + (text[i + 1] == _MINUS or text[i + 1] == _PLUS)
        end, exponent = _digits(text, first, 0)
        if first < end < first + 5:
            i, power = end, power + (-exponent if text[i + 1] == _MINUS else exponent)
    if count > 18 or mantissa > 2**53 or abs(power) > 22:
        return i, np.nan
    scale = _POWERS[uint64(abs(power))]
    return i, (mantissa * scale if power > 0 else mantissa / scale) * (1 - 2 * negative)


@_compiled
def _digits(text: np.ndarray, i: int, number: int) -> tuple[int, int]:
    while _ZERO <= text[uint64(i)] <= _ZERO + 9:
        i, number = i + 1, 10 * number + (text[uint64(i)] - _ZERO)
    return i, number


@_compiled
def _past_quotes(text: np.ndarray, start: int, kinds: np.ndarray) -> int:
    """The end of a quoted cell, or `start` if the quote there does not enclose the cell."""
    i, last = start + 1, len(text) - 1
    while i < last and (text[i] != text[start] or text[i + 1] == text[start]):
        i += 1 + (text[i] == text[start])
    end = min(i + 1, last)
    while kinds[text[end]] == PADDING:
        end += 1
    return end if i < last and kinds[text[end]] >= SEPARATOR else start
