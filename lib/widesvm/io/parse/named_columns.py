"""A table with named columns, which is what every format gives, and what its readers are told."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress, count
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from widesvm.io.parse import vocabulary as v
from widesvm.io.parse.cell_grid import Grid, fold, matches

_TELLING = "|".join(
    (v.HEADING, v.GENE_FACT, v.GENE_SUMMARY, v.TOTAL, v.UNASSIGNED, v.DATE, v.ABOUT_SAMPLES)
)


@dataclass(frozen=True)
class Hints:
    """What the user said that bears on parsing. Most are options of `read_study`."""

    keys: Sequence[str] = ()  # columns of labels, groups or ids, whose spelling matters
    names: Sequence[str] = ()  # other columns that are known to be there
    decimal: str | None = None
    encoding: str | None = None
    cls_order: str | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"--decimal must be '.' or ',', not {self.decimal!r}.")
        if self.cls_order not in (None, "appearance", "number"):
            raise ValueError("--cls-order must be 'appearance' or 'number'.")

    @property
    def known(self) -> list[str]:
        return [*self.keys, *self.names]


@dataclass
class Sheet:
    """What a file holds. The optional fields are for what its format declares."""

    names: np.ndarray
    cells: Grid
    samples_in: str | None = None
    target: str | None = None
    index: str | None = None  # the column that names the rows
    ids: np.ndarray | None = None  # of the rows
    extras: dict[str, np.ndarray] = field(default_factory=dict)  # about samples, as strings
    not_features: list[str] = field(default_factory=list)
    categorical: list[str] = field(default_factory=list)  # even if their levels are numerals
    id_columns: dict[int, bool] = field(default_factory=dict)  # False if it may be a feature
    keep: Sequence[str] = ()  # names that the user says are features
    id_pattern: str | None = None  # the part of the ids that the user says to join on
    band: np.ndarray | None = None  # the upper row of a two-row header
    sparse: bool = False  # a feature that is not mentioned is zero
    zero_is_undetected: bool = False
    notes: list[str] = field(default_factory=list)

    @cached_property
    def arrow_names(self) -> pa.Array:
        return pa.array(self.names, pa.string())

    @cached_property
    def worded(self) -> np.ndarray:
        """The positions of the names that are more than letters and a number, as TP53 is."""
        stems = pc.ascii_rtrim(self.arrow_names, "0123456789")
        symbols = pc.and_(pc.ascii_is_alpha(stems), pc.not_equal(stems, self.arrow_names))
        return np.flatnonzero(~np.asarray(symbols))

    @cached_property
    def telling(self) -> list[int]:
        """The few columns whose names match any pattern of the vocabulary, found in one pass."""
        return self.worded[matches(self.arrow_names.take(self.worded), _TELLING)].tolist()

    def named(self, *patterns: str) -> np.ndarray:
        """A mask of the columns whose names match any of these patterns of the vocabulary."""
        mask = np.zeros(len(self.names), bool)
        mask[self.telling] = matches(self.names[self.telling], "|".join(patterns))
        return mask

    def find(self, name: str) -> list[int]:
        """The columns with this name or, failing that, with this name typed in another way."""
        return np.flatnonzero(self.called([name])).tolist()

    def called(self, names: Iterable[str]) -> np.ndarray:
        """A mask of the columns that `find` gives for any of these names."""
        if not (wanted := set(names)):
            return np.zeros(len(self.names), bool)
        mask = np.array(pc.is_in(self.arrow_names, pa.array(wanted, pa.string())))
        if others := wanted.difference(self.names[mask]):
            mask |= np.asarray(pc.is_in(self._loose_names, loosely(pa.array(others, pa.string()))))
        return mask

    @cached_property
    def _loose_names(self) -> pa.Array:
        return loosely(self.arrow_names)

    def but(self, **changes: Any) -> "Sheet":
        """A copy with other facts about the same names. Unlike `replace`, it keeps the caches."""
        vars(sheet := copy(self)).update(changes)
        return sheet

    def rows(self, mask: np.ndarray) -> "Sheet":
        """A copy with only some of the rows."""
        if mask.all():
            return self
        extras = {name: values[mask] for name, values in self.extras.items()}
        ids = self.ids if self.ids is None else self.ids[mask]
        if self.id_name is not None:
            ids = extras[self.id_name]
        return self.but(cells=self.cells.take(mask), ids=ids, extras=extras)

    @property
    def id_name(self) -> str | None:
        return next((name for name, values in self.extras.items() if values is self.ids), None)

    def values(self, name: str) -> np.ndarray | None:
        """The strings in the extra or the column of this name, if there is one."""
        if alike := [extra for extra in self.extras if fold(extra) == fold(name)]:
            return self.extras[name if name in alike else alike[0]]
        columns = [self.cells.column(j) for j in self.find(name)]
        if any((other != columns[0]).any() for other in columns[1:]):
            raise ValueError(f"{len(columns)} columns or rows are called {name!r}. Rename one.")
        return columns[0] if columns else None


class Part(NamedTuple):
    """One of a file's sheets or variables, and about how many numbers it holds."""

    size: int
    read: Callable[[], Sheet]


def loosely(names: pa.Array) -> pa.Array:
    """Names without their letter case and the way that they are spaced."""
    spaced = pc.replace_substring(pc.utf8_lower(names), "_", " ")
    return pc.binary_join(pc.utf8_split_whitespace(pc.utf8_trim_whitespace(spaced)), " ")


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
