"""Match the rows of a labels file to the samples of a table."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from widesvm.evaluation.messages import listed
from widesvm.io.infer.id_columns import is_counter, is_row_numbers, past_row_numbers, row_numbers
from widesvm.io.infer.id_matching import Keys, match_ids
from widesvm.io.infer.orientation import orient
from widesvm.io.parse import vocabulary as v
from widesvm.io.parse.cell_grid import Grid, fold, matches
from widesvm.io.parse.header import from_grid
from widesvm.io.parse.named_columns import Sheet

_RESPELL = (
    "Put the table's own ids in the labels file, or pick out what they share with --id-pattern, "
    r"as in 'P\d+'."
)
_POSITION = "If you know that both files list the samples in one order, pass --join position."


class Ids(NamedTuple):
    name: str
    values: np.ndarray
    main: bool

    @property
    def count_rows(self) -> bool:
        """Whether they are 1, 2, 3, … or the names that R makes of that."""
        return is_counter([re.sub(r"^[VX](?=\d)", "", value) for value in self.values])

    @property
    def anonymous(self) -> bool:
        """Whether they number the rows, and no heading says that they mean more."""
        if self.values[0] in ("V1", "X1"):
            return self.count_rows
        numbers = (float(value) if value.isdecimal() else np.nan for value in self.values)
        return is_row_numbers(self.name, np.fromiter(numbers, float))


class Match(NamedTuple):
    ours: Ids
    theirs: Ids
    keys: Keys

    @property
    def rows(self) -> np.ndarray:
        first = {key: row for row, key in reversed(list(enumerate(self.keys.theirs))) if key}
        return np.array([first.get(key, -1) for key in self.keys.ours])


@dataclass
class Join:
    """For each sample, its row in the labels file or -1; and the rows that repeat another's id."""

    rows: np.ndarray
    repeats: dict[int, tuple[int, str]]
    assumed: bool = False  # by position, which nobody asked for

    def arrange(self, values: np.ndarray, strict: bool = True) -> np.ndarray:
        """A column in the table's order. Where two rows disagree, fail or give no value."""
        values = np.append(values, "" if values.dtype == object else np.nan)
        for row, (first, sample) in self.repeats.items():
            if fold(values[row]) != fold(values[first]):
                if strict:
                    raise ValueError(
                        f"The labels file lists sample {sample!r} twice, with different values."
                    )
                values[first] = values[-1]
        return values[self.rows]


def upright(labels: Sheet) -> Sheet:
    """A labels file with a row for each sample, and its ids found."""
    rows, columns = labels.cells.shape
    if columns > rows + 3 and not labels.samples_in:
        headings = matches(labels.cells.column(0), f"{v.LABEL}|{v.LIKELY_LABEL}")
        if rows <= 3 or headings.sum() in (1, 2):
            lines = [labels.band, labels.names, *(labels.cells.row(i) for i in range(rows))]
            labels = from_grid(Grid.of_strings(np.transpose([x for x in lines if x is not None])))
    labels = orient(labels, lambda _: 0, "rows")
    if any(not (ids.count_rows or ids.anonymous) for ids in _ids(labels)):
        return labels
    cells, first = labels.cells, int(labels.id_name is not None)
    for j, name in enumerate(labels.names[:30]):  # numbers, under a heading of the user's own
        numbers = cells.n_distinct(j) == len(cells.numbers) > 2 and (
            j <= first or cells.is_whole(j)
        )
        if numbers and name not in labels.extras and not v.says(name, v.CLINICAL):
            return labels.but(ids=(ids := cells.column(j)), extras=labels.extras | {name: ids})
    return labels


def shared_id_column(table: Sheet, labels: Sheet) -> str | None:
    """A column of numbers that only the labels file shows to be ids, by its name or its values."""
    if table.ids is not None or labels.ids is None or not len(table.cells.numbers):
        return None
    named = table.find(labels.id_name) if labels.id_name and any(table.names) else []
    if any(table.cells.n_numbers[j] and not row_numbers(table.cells)[j] for j in named):
        return labels.id_name
    if table.cells.shape[0] <= 2 * len(labels.ids):
        first = table.cells.column(j := past_row_numbers(table))
        keys = match_ids(list(first), list(labels.ids), people=False, inside=False)
        if keys.shared > 0.9 * len(first) and not is_counter(first):
            return table.names[j]
    return None


def agreement(table: Sheet, labels: Sheet) -> float:
    """How well a table's rows fit a labels file. Shared ids count for more than equal lengths."""
    samples, labelled = table.cells.shape[0], labels.cells.shape[0]
    if samples > max(20 * labelled, 2000):
        return 0
    found = [m for m in _matches(table, labels) if not (m.ours.anonymous or m.theirs.anonymous)]
    share = 0.5 + (found[0].rows >= 0).mean() if found else 0
    if found and any(matches(ids.values, r"^\d\d?$").mean() > 0.5 for ids in found[0][:2]):
        ours, theirs, keys = found[0]  # genes are numbered too
        share /= 4 if keys.inside or ours.count_rows or theirs.count_rows else 1
        share *= not keys.inside or abs(samples - labelled) < 3
    return share + 0.4 * (samples == labelled)


def join(table: Sheet, labels: Sheet, how: str | None, notes: list[str]) -> Join:
    """Join on ids. Position serves only where one file has none, or on request."""
    if how not in (None, "id", "position"):
        raise ValueError(f"--join must be 'id' or 'position', not {how!r}.")
    samples, labelled = table.cells.shape[0], labels.cells.shape[0]
    found = [] if how == "position" else _matches(table, labels)
    if found and (how == "id" or not _only_counts(found[0], samples == labelled)):
        return _by_id(found, notes)
    real = [[ids for ids in _ids(sheet) if not ids.count_rows] for sheet in (table, labels)]
    if how == "id" or (how is None and all(real)):
        raise _unmatched(table, labels)
    if samples != labelled:
        raise ValueError(
            f"The table ({samples:,} samples) and the labels file ({labelled:,} labels) share no "
            "sample id, and their counts differ. Give both a column of the same ids."
        )
    why = "as asked" if how else "as one file has no ids of its own, and the counts agree"
    notes.append(f"Labels are matched by position, {why}.")
    return Join(np.arange(samples), {}, assumed=not how)


def require_plausible(ids: np.ndarray, labels: np.ndarray) -> None:
    """Names such as tumor1 and KO_2 can show that the labels come in another order."""
    stems = [re.sub(r"[\W\d_]+$", "", fold(sample)) for sample in ids]
    classes = list(map(fold, labels))
    sizes = [sorted(Counter(side).values()) for side in (stems, classes)]
    crossed = sizes[0] == sizes[1] and len(set(zip(stems, classes, strict=True))) > len(sizes[0])
    if crossed or (stems != classes and set(stems) == set(classes)):
        raise ValueError(
            f"The samples' names ({listed(ids, 3)}) suggest another order than the labels have "
            f"({listed(labels, 3)}). Put the table's own ids in the labels file. {_POSITION}"
        )


def _only_counts(match: Match, equal: bool) -> bool:
    """Whether numbers that match are mere row numbers. Raises if that is open and matters."""
    ours, theirs, keys = match
    rows = match.rows
    in_order, whole = (np.diff(rows[rows >= 0]) > 0).all(), (rows >= 0).all()
    anonymous = ours.anonymous or theirs.anonymous
    if not (anonymous or ours.count_rows or theirs.count_rows):
        return False
    plain = any(ids.anonymous and ids.count_rows for ids in (ours, theirs))
    if plain and equal and in_order and (whole or keys.inside):
        return True
    if (anonymous and (keys.inside or not equal)) or (equal and not whole):
        how = "agree only in part" if not whole or not equal else "come in another order"
        advice = _POSITION if equal else "Otherwise give both files a column of the same ids."
        raise ValueError(
            f"One file only numbers its rows, and the ids {how} ({listed(ours.values, 3)} against "
            f"{listed(theirs.values, 3)}). If those numbers are the samples' own, pass --join id. "
            + advice
        )
    return False


def _by_id(found: list[Match], notes: list[str]) -> Join:
    (ours, theirs, keys), rows = found[0], found[0].rows
    if keys.doubt:
        raise ValueError(
            f"The ids cannot be matched safely: {keys.doubt} ({listed(ours.values, 2)} against "
            f"{listed(theirs.values, 2)}). {_RESPELL}"
        )
    for other in found[1:]:
        if _rank(other) == _rank(found[0]) and (other.rows != rows).any():
            raise ValueError(
                f"{ours.name!r} fits {theirs.name!r} and {other.ours.name!r} fits "
                f"{other.theirs.name!r}, in different ways. Give the right pair one heading."
            )
    pairs = [(a, theirs.values[row]) for a, row in zip(ours.values, rows, strict=True) if row >= 0]
    examples = [f"{a[-80:]!r} is {b[-80:]!r}" for a, b in pairs if a != b]
    shown = "; ".join(dict.fromkeys(examples[:1] + examples[-1:]))
    notes.append(f"Labels are matched by sample id, on {theirs.name!r}{shown and ': '}{shown}.")
    first = {keys.theirs[row]: row for row in rows[rows >= 0].tolist()}
    spare = [a for a, key in zip(theirs.values, keys.theirs, strict=True) if key not in first]
    if spare and (rows < 0).any():
        lost = listed(ours.values[rows < 0])
        notes.append(f"No match for {lost} in the table, nor for {listed(spare)} in the labels.")
    repeats = ((row, key) for row, key in enumerate(keys.theirs) if first.get(key, row) != row)
    return Join(rows, {row: (first[key], theirs.values[row]) for row, key in repeats})


def _unmatched(table: Sheet, labels: Sheet) -> ValueError:
    """Position is offered only where nothing in the ids speaks against it."""
    ours, theirs = ([] if sheet.ids is None else list(sheet.ids) for sheet in (table, labels))
    keys = match_ids(ours, theirs, False, True) if ours and theirs else Keys([], [])
    against = len(ours) != len(theirs) or any(
        key in keys.theirs and key != other for key, other in zip(*keys[:2], strict=True)
    )
    for part in r"[1-9]\d*", r"[1-9]\d*(?=\D*$)", r"[^\W\d_]+":  # either number, or the first word
        a, b = ([re.findall(part, fold(sample))[:1] for sample in ids] for ids in (ours, theirs))
        against |= a != b and sorted(a) == sorted(b)
    how = "agree only in part" if keys.shared else "do not agree"
    order = ", and seem to be in another order" if against and len(ours) == len(theirs) else ""
    return ValueError(
        f"The sample ids of the two files {how}{order}: {listed(ours, 3) or 'none'} against "
        f"{listed(theirs, 3) or 'none'}. {_RESPELL}{'' if against else ' ' + _POSITION}"
    )


def _matches(table: Sheet, labels: Sheet) -> list[Match]:
    """The pairs of id columns in which most ids match, the best first."""
    found, sides = [], [_ids(table), _ids(labels)]
    for ours, theirs in product(*sides):
        spare = any(ids.count_rows and not ids.main for ids in (ours, theirs))
        if spare and fold(ours.name) != fold(theirs.name):
            continue
        # Small numbers occur by chance, in row numbers and within names.
        numeric = any(ids.values[0].isdigit() and not ids.main for ids in (ours, theirs))
        if numeric and (ours.anonymous or theirs.anonymous):
            continue
        people = bool(re.search(v.PERSON, theirs.name))
        pair = (_picked(ids.values, labels.id_pattern) for ids in (ours, theirs))
        keys = match_ids(next(pair), next(pair), people, inside=not numeric)
        if keys.most_match:
            found.append(Match(ours, theirs, keys))
    return sorted(found, key=_rank, reverse=True)


def _picked(ids: np.ndarray, pattern: str | None) -> list[str]:
    """The part of each id that fits the pattern, or its group if it has one."""
    try:
        found = [re.search(pattern, sample) if pattern else None for sample in ids]
    except re.error as error:
        raise ValueError(f"--id-pattern is no regular expression ({error}).") from None
    return [m[m.lastindex or 0] if m else sample for m, sample in zip(found, ids, strict=True)]


def _rank(match: Match) -> tuple[int, ...]:
    ours, theirs, keys = match
    counted = ours.count_rows and theirs.count_rows
    alike = fold(ours.name) == fold(theirs.name)
    return not counted, not keys.doubt, not keys.inside, keys.shared, alike


def _ids(sheet: Sheet) -> list[Ids]:
    """The columns that may identify the samples. Row numbers beside other ids do not."""
    found = [] if sheet.ids is None else [Ids(sheet.id_name or "id", sheet.ids, True)]
    for name, values in sheet.extras.items():
        if values is sheet.ids or name == sheet.target or Ids(name, values, False).anonymous:
            continue
        if len(set(values)) > 0.7 * len(values) or re.match(v.SUBJECT_ID, name):
            found += [] if v.says(name, v.CLINICAL) else [Ids(name, values, False)]
    return found
