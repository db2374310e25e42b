"""A table with named columns, and the step from a bare grid to it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress, count
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from widesvm.io.parse.cell_grid import Grid, fold, matches

_SUBJECT = (
    "sample|patient|subject|case|donor|participant|specimen|individual|record|study|animal|mouse"
    "|array|pair|replicate"
)
_NUMBER = "id|ids|no|nr|num|number|name|names|code|index|barcode"
ROW_NUMBER = (
    rf"(row|obs)s?[\W_]*({_NUMBER})?\W*|index|idx|nr\.?|no\.|s\.? ?no\.?|#|unnamed: \d+|\.\.\.\d+"
    r"|__index_level_\d+__|(?-i:No|X)"
)
SAMPLE_ID = (
    rf"^(?i:({_SUBJECT})s?[\W_]*({_NUMBER})?\W*|(.*[\W_])?id|id[\W_][a-z]+|([efips]|u?subj)id"
    rf"|name|barcode|mrn|code|{ROW_NUMBER}|(?-i:.*[a-z]I[dD]))$"
)
GENE_ID = (
    r"^(?i:(gene|probe|probeset|transcript|protein|feature|mirna|metabolite|lipid|compound"
    r"|entrez|ensembl|hugo)s?([\W_]\D*|id|name|symbol)?|symbol|id_ref)$"
)
ID_OR_GENE = r"^(?i:index|(?-i:X))$"  # only the values tell
LABEL = r"^(?i:class|classes|labels?|target|y|class[\W_]?label)$"
LIKELY_LABEL = (
    r"^(?i:outcome|diagnosis|response|phenotype|condition|group|status|category|(sub)?type"
    r"|disease([\W_]?(state|status))?)$"
)
GENE_FACT = r"^(?i:chr|chrom|chromosome|start|end|stop|strand|length|position|gweight)$"
TOTAL = r"^(?i:(grand )?totals?|sum|mean|average):?$"
UNASSIGNED = (  # the tallies that HTSeq and STAR list among the genes
    r"^(__(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
    r"|N_(unmapped|multimapping|noFeature|ambiguous))$"
)
_HEADING = "|".join((SAMPLE_ID, GENE_ID, LABEL, LIKELY_LABEL))


@dataclass
class Sheet:
    """What a file holds. The optional fields are for what its format declares."""

    names: np.ndarray
    cells: Grid
    samples_in: str | None = None
    target: str | None = None
    ids: np.ndarray | None = None  # of the rows, where no column holds them
    extras: dict[str, np.ndarray] = field(default_factory=dict)  # about samples; never features
    not_features: list[str] = field(default_factory=list)
    id_columns: dict[int, bool] = field(default_factory=dict)  # False if it may be a feature
    keep: Sequence[str] = ()  # names that the user says are features
    band: np.ndarray | None = None  # the upper row of a two-row header
    sparse: bool = False  # a feature that is not mentioned is zero
    notes: list[str] = field(default_factory=list)

    @cached_property
    def arrow_names(self) -> pa.Array:
        return pa.array(self.names, pa.string())

    @cached_property
    def _telling(self) -> list[int]:
        """The few columns whose names match any pattern, found in one pass over a million."""
        anything = "|".join((_HEADING, GENE_FACT, TOTAL, UNASSIGNED))
        if len(self.names) < 500:  # pyarrow would compile the pattern each time
            return list(compress(range(500), map(re.compile(anything).match, self.names)))
        return np.flatnonzero(matches(self.arrow_names, anything)).tolist()

    def named(self, *patterns: str) -> np.ndarray:
        """A mask of the columns whose names match any of these patterns of this module."""
        mask = np.zeros(len(self.names), bool)
        for j in self._telling:
            mask[j] = any(re.match(pattern, self.names[j]) for pattern in patterns)
        return mask

    def find(self, name: str) -> list[int]:
        """The columns with this name or, failing that, with this name typed in another way."""
        found = np.asarray(pc.equal(self.arrow_names, name))
        if not found.any():
            found = matches(self.arrow_names, loosely(name))
        return np.flatnonzero(found).tolist()

    def called(self, names: Iterable[str]) -> np.ndarray:
        """A mask of the columns that `find` gives for any of these names."""
        mask = np.zeros(len(self.names), bool)
        mask[[j for name in names for j in self.find(name)]] = True
        return mask

    def but(self, **changes: Any) -> "Sheet":
        """A copy with other facts about the same names. Unlike `replace`, it keeps the caches."""
        vars(sheet := copy(self)).update(changes)
        return sheet

    def values(self, name: str) -> np.ndarray | None:
        """The strings in the extra or the column of this name, if there is one."""
        for extra, values in self.extras.items():
            if fold(extra) == fold(name):
                return values
        columns = [self.cells.column(j) for j in self.find(name)]
        if any((other != columns[0]).any() for other in columns[1:]):
            raise ValueError(f"{len(columns)} columns or rows are called {name!r}. Rename one.")
        return columns[0] if columns else None


def loosely(name: str) -> str:
    """A pattern for a name in any letter case and spacing."""
    words = map(re.escape, re.split(r"[\s_]+", name.strip()))
    return r"(?i:^\s*" + r"[\s_]+".join(words) + r"\s*$)"


def from_grid(grid: Grid, known: Iterable[str] = ()) -> Sheet:
    """Find the header below any titles, and drop empty rows and columns and a closing total.

    `known` are names that the user gave, which mark a row as the header.
    """
    if not (rows := grid.used_rows()).any():
        raise ValueError("The file holds no table.")
    top = _first_row(grid, np.flatnonzero(rows))
    titles = [next(filter(None, grid.row(i))) for i in np.flatnonzero(rows[:top])]
    notes = [f"Skipped above the table: {listed(titles)}."] if titles else []
    rows[:top] = False
    columns = grid.take(slice(top, None)).T.used_rows()
    last = np.flatnonzero(rows)[-1]
    if gaps := np.count_nonzero(~rows[top:last]):
        notes.append(f"Skipped {gaps:,} empty rows.")
    opening = grid.take(slice(last, last + 1)).column(columns.argmax())
    if re.match(TOTAL, opening[0]) and last > top:
        rows[last] = False
        notes.append(f"Skipped the last row, {opening[0]!r}.")
    grid = grid.take(rows, columns)
    return (_below_header if _has_header(grid, known) else from_matrix)(grid).but(notes=notes)


def from_matrix(grid: Grid) -> Sheet:
    """A table without a header. Its columns are named once the label is known."""
    return Sheet(np.full(grid.shape[1], "", object), grid)


def numbered(size: int, start: int = 1) -> np.ndarray:
    return np.array([f"V{number}" for number in range(start, start + size)], object)


def positional(size: int) -> np.ndarray:
    """Names for the columns of a bare matrix, which fit no matrix of another width."""
    return numbered(size) + f" of {size}"


def unique(names: Sequence[str] | np.ndarray) -> list[str]:
    """Names with `_2`, `_3`, … after the repeats, passing over any that are taken."""
    result, taken = list(names), set(names)
    suffixes: dict[str, Iterator[int]] = defaultdict(lambda: count(2))
    for j in compress(count(), pd.Index(result).duplicated()) if len(taken) < len(result) else ():
        while result[j] in taken:
            result[j] = f"{names[j]}_{next(suffixes[names[j]])}"
        taken.add(result[j])
    return result


def listed(names: Iterable[object], limit: int = 6) -> str:
    """Names for a one-line message."""
    names = list(names)
    shown = ", ".join(repr(str(name)[:60]) for name in names[:limit])
    return shown + (f" and {len(names) - limit:,} more" if len(names) > limit else "")


def _first_row(grid: Grid, rows: np.ndarray) -> int:
    """A header names the columns that the rows below it use. Only its corner may be empty."""
    lower = slice(rows[len(rows) // 2], rows[-1] + 1, len(rows) // 100 | 1)
    used = np.flatnonzero(grid.take(lower).T.used_rows())
    for row in rows[1:10][np.diff(rows[:10]) > 1] if 0 < len(used) < 5 else ():
        names = grid.column(used[0])  # export details can be as wide as a list of labels
        if re.match(f"$|{_HEADING}", names[row]) and (names[rows] == names[row]).sum() == 1:
            return row
    used = used[1:] if len(used) > 1 else used
    full = (i for i in rows[:1000] if grid.take(slice(i, i + 1)).filled()[0, used].mean() > 0.6)
    return next(full, rows[0])


def _below_header(grid: Grid) -> Sheet:
    """A header has a further row where a heading spans several columns, or both rows."""
    names, band, body = grid.row(0), None, grid.take(slice(1, None))
    while len(body.numbers) > 1:
        corner, first, second = names[0], *body.take(slice(2)).column(0)
        titled = re.match(f"{SAMPLE_ID}|{GENE_ID}", first) and not re.match(_HEADING, second)
        wordy = (body.codes[0] > 0).mean() > 0.5 and np.isnan(body.numbers[0]).all()
        if not (wordy or (titled and corner in ("", first))) or re.match(LABEL, first):
            break
        lower = np.where(body.row(0) == "", names, body.row(0))
        spans = ((names[1:] == names[:-1]) & (names[1:] != "")).any()
        repeats = len(set(lower)) < 0.9 * len(lower)  # 1, 2, 3 under each, or a fact such as sex
        if (
            spans
            and len(set(lower)) > len(set(names))
            and not (repeats and "" != corner != lower[0])
        ):
            names, band = np.where(repeats & (names != lower), names + " " + lower, lower), names
        elif not first == corner != "":
            break
        body = body.take(slice(1, None))
    return Sheet(names, body, band=band)


def _has_header(grid: Grid, known: Iterable[str]) -> bool:
    head, body = grid.row(0), grid.take(slice(1, 200))
    numerals = grid.numbers[0][~np.isnan(grid.numbers[0])]
    words = np.flatnonzero(grid.codes[0] > 0)
    if not len(body.numbers):
        return len(words) > len(numerals) and len(set(head)) > len(head) / 2
    if (body.n_numbers > body.n_text)[words].any():
        return True
    if any(fold(head[j]) in map(fold, set(body.column(j)[:50])) for j in words[:10]):
        return False  # a label, seen again below
    keys = {fold(name) for name in known if name}
    found = keys.intersection(map(fold, head[words] if len(numerals) > 1000 else head))
    if found == {fold(head[0])} and keys.intersection(map(fold, body.column(0))):
        return False  # the names run down the first column
    if found and (found == keys or not found.isdisjoint(map(fold, head[words]))):
        return True
    if not len(numerals) or any(re.match(_HEADING, word) for word in head[words]):
        return True
    # Numbers as names: patients, gene ids, masses, wavelengths.
    if len(set(numerals)) < len(numerals) or (len(numerals) < 2 and head[0]):
        return False
    below = body.numbers[0][~np.isnan(grid.numbers[0])]
    with np.errstate(invalid="ignore"):
        ordered = [abs(np.sign(np.diff(row)).sum()) == len(row) - 1 for row in (numerals, below)]
    whole = [(row == np.floor(row)).mean() for row in (numerals, below)]
    unlike_data = ordered == [True, False] or (whole[0] == 1 and whole[1] < 0.5)
    if head[0] == "" or (len(numerals) > 5 and unlike_data):
        return True
    if len(words) and whole[0] == 1:
        raise ValueError(
            f"The first row ({listed(head, 3)}) may hold names or data. If it holds names, "
            f"pass --id-column {head[words[0]]!r}. If not, add a header."
        )
    return False
