"""A rectangle of cells, which is what every format is read into before its layout is known."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "-nan", "<na>", "null", "none", "missing", "filtered"}
    | {"?", ".", "-", "--", "---", "–", "—"}
    | {"#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"}
    | {"[not available]", "[not applicable]", "[not evaluated]", "[unknown]", "'--"}  # TCGA's
)
UNDETECTED = (
    r"^(?i:undet(ermined|ected|ectable|\.)?|no[nt][ -]?detect(ed|able)?|no (ct|cq|amp)|n[./]?d\.?"
    r"|b(dl|ql|lq|l?lo[dq])|(<|below) ?(l?lo[dq]|m?dl|detection( limit)?)|oor ?<"
    r"|(<=?|≤) ?-?\d*[.,]?\d+(e-?\d+)?)$"
)
NUMERAL = r"^[+-]?((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|(?i:inf|infinity))$"
_ALMOST_A_NUMBER = r"(?!\d\d?\.\d\d?\.\d+$)[(<>≤≥~$€£\s]*[-−+]?\d[\d.,\s]*[%)€-]?"  # no date
_DECORATION = re.compile(r"^'(?=[=+@-])|(?<=\w)\.$")  # write_csv adds that apostrophe
_GROUP = "' \xa0\u2007\u2009\u202f"  # between thousands
_PADDING = " \t\r\n\0\xa0\u2009\u200b\u202f\u3000\ufeff"

Selection = np.ndarray | slice


@dataclass(frozen=True)
class Grid:
    """Cells as two matrices, so that a million columns cost no more than a million rows.

    `numbers` is NaN where a cell is no number. `words[abs(code)]` is a cell's spelling. A code is
    positive for text, negative for a number, a missing value or an undetected one whose spelling
    was kept (`007`, `NA` and `ND` may yet turn out to be names), and otherwise 0.
    """

    numbers: np.ndarray
    codes: np.ndarray
    words: pa.Array
    complete: bool = False  # every cell is known to hold a finite number

    @classmethod
    def of(cls, numbers: np.ndarray) -> "Grid":
        order: Literal["C", "F"] = "F" if numbers.flags.f_contiguous else "C"
        return cls(numbers, np.zeros(numbers.shape, np.int32, order), pa.array([""]))

    @classmethod
    def of_strings(cls, table: np.ndarray) -> "Grid":
        cells = pa.array(table.ravel(), pa.string())
        return cls.of(np.empty(table.shape)).with_text(np.ones(len(table), bool), cells)

    def with_text(self, where: np.ndarray, cells: pa.Array, decimal: str | None = None) -> "Grid":
        """Put strings, row by row, at a mask of cells or of rows. The matrices are taken over."""
        words, *found = interpret(cells, decimal)
        shape = int(where.sum()), *self.shape[where.ndim :]
        self.numbers[where], self.codes[where] = (part.reshape(shape) for part in found)
        return Grid(self.numbers, self.codes, words)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.numbers.shape

    @property
    def T(self) -> "Grid":
        return Grid(self.numbers.T, self.codes.T, self.words, self.complete)

    def take(self, rows: Selection = slice(None), columns: Selection = slice(None)) -> "Grid":
        """Part of the grid, chosen by slices or masks. Adjacent cells are not copied."""
        rows, columns = span(rows), span(columns)
        numbers = self.numbers[rows][:, columns]
        if numbers.shape == self.shape:
            return self
        complete = self.complete or ("gaps" in vars(self) and not self.gaps[columns].any())
        return Grid(numbers, self.codes[rows][:, columns], self.words, complete)

    def beside(self, other: "Grid") -> "Grid":
        """The columns of both grids."""
        codes = other.codes + np.sign(other.codes) * len(self.words)
        words = pa.concat_arrays([self.words, other.words])
        return Grid(np.hstack([self.numbers, other.numbers]), np.hstack([self.codes, codes]), words)

    def column(self, position: int | np.integer) -> np.ndarray:
        """One column as strings."""
        codes, numbers = self.codes[:, position], self.numbers[:, position]
        text = self.words.take(np.abs(codes)).to_numpy(zero_copy_only=False)
        if (plain := (codes == 0) & ~np.isnan(numbers)).any():
            which, distinct = pd.factorize(numbers[plain] + 0.0)  # −0 reads as 0
            spelled = [repr(number).removesuffix(".0") for number in distinct.tolist()]
            text[plain] = np.array(spelled, object)[which]
        return text

    def row(self, position: int | np.integer) -> np.ndarray:
        return self.T.column(position)

    def filled(self) -> np.ndarray:
        """A mask of the cells that are not empty."""
        return ~np.isnan(self.numbers) | (self.codes != 0)

    def used_rows(self) -> np.ndarray:
        """A mask of the rows that are not empty. The first cells settle most."""
        used = np.asarray(self.take(columns=slice(1)).filled().any(axis=1))
        used[~used] = self.take(~used).filled().any(axis=1)
        return used

    def n_distinct(self, position: int | np.integer) -> int:
        """How many different cells a column has, leaving out the empty ones."""
        codes, numbers = self.codes[:, position], self.numbers[:, position]
        plain = numbers[(codes == 0) & ~np.isnan(numbers)]
        return len(pd.unique(codes[codes != 0])) + len(pd.unique(plain))

    def is_whole(self, position: int | np.integer) -> bool:
        """Whether no number in a column has a fraction."""
        numbers = self.numbers[:, position]
        return not (numbers > np.floor(numbers)).any()

    def undetected(self, columns: np.ndarray) -> np.ndarray:
        """A mask of the cells of these columns that say `ND`, `<0.1` or the like."""
        found, columns = np.zeros(self.shape, bool), columns & self.gaps
        if columns.any() and (spellings := is_undetected(self.words)).any():
            found[:, columns] = spellings[np.abs(self.codes[:, columns])]
        return found

    def is_measurement(self, position: int) -> bool:
        """Whether a column's text stands for numbers: `>90`, `12%`, or one word such as `fail`."""
        codes = self.codes[:, position]
        words = self.words.take(codes[codes > 0][:50]).to_pylist()
        if self.n_numbers[position] and len(set(map(str.lower, words))) == 1:
            return True
        return sum(bool(re.fullmatch(_ALMOST_A_NUMBER, word)) for word in words) > len(words) / 2

    @cached_property
    def gaps(self) -> np.ndarray:
        """A mask of the columns with any cell that is no finite number. Only they need counting."""
        return ~np.isfinite(self.numbers[: 0 if self.complete else None]).all(axis=0)

    @cached_property
    def n_numbers(self) -> np.ndarray:
        """How many numbers each column holds."""
        return len(self.numbers) - self._count(np.isnan(self.numbers[:, span(self.gaps)]))

    @cached_property
    def n_text(self) -> np.ndarray:
        """How many cells of each column are neither a number nor missing."""
        return self._count(self.codes[:, span(self.gaps)] > 0)

    def _count(self, mask: np.ndarray) -> np.ndarray:
        counts = np.zeros(self.shape[1], int)
        counts[self.gaps] = mask.sum(axis=0, dtype=np.int32)
        return counts


def interpret(cells: pa.Array, decimal: str | None) -> tuple[pa.Array, np.ndarray, np.ndarray]:
    """The `words` of a grid that holds these strings, and the number and the code of each."""
    encoded = cells.dictionary_encode()
    words, index = _tidy(encoded.dictionary), encoded.indices.to_numpy()
    values = _parse(words, decimal)
    wordless = is_missing(words) | is_undetected(words) | ~np.isnan(values)
    signs = np.where(wordless, -1, 1) * np.asarray(pc.not_equal(words, ""))
    codes = (signs * np.arange(1, len(words) + 1)).astype(np.int32)
    return pa.concat_arrays([pa.array([""]), words]), values[index], codes[index]


def is_missing(words: pa.Array) -> np.ndarray:
    return np.asarray(pc.is_in(pc.ascii_lower(words), pa.array(MISSING, pa.string())))


def is_undetected(words: pa.Array) -> np.ndarray:
    return _matches_from(words, "uUnNbBoO<≤", UNDETECTED)


def matches(cells: pa.Array | Sequence[str] | np.ndarray, pattern: str) -> np.ndarray:
    """A mask of the strings in which a pattern is found."""
    if len(cells) < 300:  # pyarrow would compile the pattern each time
        strings = cells.to_pylist() if isinstance(cells, pa.Array) else cells
        return np.fromiter(map(bool, map(re.compile(pattern, re.ASCII).search, strings)), bool)
    return np.array(pc.match_substring_regex(pa.array(cells, pa.string()), pattern))


def _matches_from(words: pa.Array, initials: str, pattern: str) -> np.ndarray:
    """`matches`, quickly, for a pattern that must start with one of a few characters."""
    found = np.array(pc.not_equal(pc.utf8_ltrim(words, initials), words))
    found[found] = matches(words.filter(found), pattern)
    return found


def tidied(words: pa.Array | Iterable[str]) -> np.ndarray:
    return np.array(_tidy(pa.array(words, pa.string())))


def _tidy(words: pa.Array) -> pa.Array:
    """Words without padding, and with accents stored in one way."""
    words = pc.utf8_trim(words, _PADDING)
    foreign = pc.invert(pc.string_is_ascii(words))
    composed = [unicodedata.normalize("NFC", word) for word in words.filter(foreign).to_pylist()]
    return pc.replace_with_mask(words, foreign, pa.array(composed)) if composed else words


def fold(word: object) -> str:
    """What is left of a name or a label when case, spacing and a closing full stop are ignored."""
    text = " ".join(unicodedata.normalize("NFKC", str(word)).casefold().split())
    return _DECORATION.sub("", text)


def decimal_mark(cells: pa.Array, suspect_points: bool = False) -> str | None:
    """The decimal mark that a sample of cells shows, or None if it shows none.

    `1,234` shows nothing, since its comma may group thousands. With `suspect_points`, the same
    goes for `1.234` among whole numbers.
    """
    cells = pc.utf8_trim(cells, _PADDING + '"')
    if 2 * matches(cells[-50:], r"^-?\d+\.(\d\d?|\d{4,})$").sum() > 50:
        return "."
    grouped = matches(cells, r"^[+\-−]?[1-9]\d{0,2}[.,]\d{3}$")
    votes = {}
    for mark, other in (".,", ",."):
        fraction = rf"[\d{other}{_GROUP}]*[{mark}]\d+([eE][+-]?\d+)?"
        millions = rf"\d{{1,3}}([{other}]\d{{3}}){{2,}}"
        votes[mark] = (matches(cells, rf"^[+\-−]?({fraction}|{millions})$") & ~grouped).sum()
    if any(votes.values()):
        return max(votes, key=votes.__getitem__)
    doubtful = grouped & matches(cells, ",")
    if suspect_points and matches(cells, r"^-?\d{2,3}$").mean() > 0.1:
        doubtful = grouped
    if doubtful.any():
        raise ValueError(
            f"The mark in numbers such as {cells[doubtful.argmax()]} may be a decimal mark or "
            "may group thousands. Name the decimal mark with --decimal . or --decimal ,"
        )
    return None


def with_points(numerals: pa.Array, decimal: str | None) -> pa.Array:
    """Decimal commas as points. A point among them is then no decimal mark, and spoils its cell."""
    if decimal != ",":
        return numerals
    return pc.replace_substring(pc.replace_substring(numerals, ".", "?"), ",", ".")


def _parse(words: pa.Array, decimal: str | None) -> np.ndarray:
    """Each word's value, or NaN. Thousands may be grouped only if the decimal mark is known."""
    values = np.full(len(words), np.nan)
    pattern = rf"^[+\-−]?([\d.,]+([eE{_GROUP}].*)?|(?i:inf|infinity))$"
    likely = _matches_from(words, "+-−0123456789.,iI", pattern)
    if likely.any():
        words = pc.replace_substring(words.filter(likely), "−", "-")
        group = {".": ",", ",": ".", None: "'"}[decimal]
        separator = rf"[{group}{_GROUP}]"
        grouped = matches(words, rf"^[+-]?[1-9]\d{{0,2}}({separator}\d{{3}})+([^\d{group}]\d*)?$")
        words = pc.if_else(grouped, pc.replace_substring_regex(words, separator, ""), words)
        words = with_points(words, decimal)
        numerals = pc.if_else(matches(words, NUMERAL), words, None)
        values[likely] = numerals.cast(pa.float64()).to_numpy(zero_copy_only=False)
    return values


def span(selection: Selection) -> Selection:
    if isinstance(selection, slice):
        return selection
    chosen = np.flatnonzero(selection)
    adjacent = len(chosen) and chosen[-1] - chosen[0] == len(chosen) - 1
    return slice(chosen[0], chosen[-1] + 1) if adjacent else chosen
