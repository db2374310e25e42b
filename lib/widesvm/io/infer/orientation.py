"""Which way round a table is, and which of its columns name things rather than measure them."""

import re
from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np

from widesvm.io.parse.cell_grid import Grid, fold
from widesvm.io.parse.named_columns import (
    GENE_FACT,
    GENE_ID,
    ID_OR_GENE,
    LABEL,
    ROW_NUMBER,
    SAMPLE_ID,
    TOTAL,
    Sheet,
    listed,
    positional,
)

_SPECTRUM = r"m[/_.]?z|wave[\W_]?(length|number)\D*"
_CORNER = rf"(?i:|id_ref|entrez\D*|(gene|probe)(id)?|{_SPECTRUM})$"
_ANY_ID = rf"(?i)|sample|patient|subject|(.*[\W_])?id|{_SPECTRUM}"  # ids even as 1.1, 1.2, 2.1
_PLACEHOLDER = r"(?i:v|x|var|col|column|field)$"
_QUANTITY = r"(?i)(?<![a-z])(age|weight|height|bmi|count|dose|score|time|days|months)(?![a-z])"


def orient(
    sheet: Sheet,
    evidence: Callable[[Sheet], float],
    samples_in: str | None = None,
    id_column: str | None = None,
    target: str | None = None,
    by_name: bool = False,
) -> Sheet:
    """The table with samples in rows, turned if that gives the higher `evidence`."""
    if samples_in not in (None, "rows", "columns"):
        raise ValueError(f"--samples-in must be 'rows' or 'columns', not {samples_in!r}.")
    if not len(sheet.cells.numbers):
        raise ValueError("The table has a header and no data.")
    if id_column and not sheet.find(id_column):
        raise ValueError(f"--id-column: no column is called {id_column!r}.")
    if sheet.samples_in and sheet.ids is not None and not id_column:
        return sheet
    keys = _name_columns(sheet, id_column)
    direction = sheet.samples_in or samples_in
    if direction == "rows":
        return _as_is(sheet, keys, target, id_column)
    key = next(iter(keys), None)
    if by_name and not id_column:  # any column of names may be the one that the model knows
        key = max(keys, key=lambda j: len(set(sheet.keep).intersection(keys[j])), default=None)
    turned = _turned(sheet, keys, key, target)
    if direction == "columns" and not turned:
        raise ValueError("No column holds a sample's numbers.")
    genes_in_rows = key is not None and sheet.named(GENE_ID)[key] and not by_name
    if turned and (direction or (genes_in_rows and not (target and sheet.find(target)))):
        return turned
    upright = _as_is(sheet, keys, target, id_column)
    if not turned:
        return upright
    scores = evidence(upright), evidence(turned)
    if scores[0] == scores[1] > 0:
        raise ValueError(
            "The samples may be the rows or the columns. Say which with --samples-in rows or "
            "--samples-in columns."
        )
    return turned if scores[1] > scores[0] else upright


def row_numbers(cells: Grid) -> np.ndarray:
    """A mask of the columns that count the rows, even if they were then sorted or filtered."""
    numbers, n = cells.numbers, cells.shape[0]
    found = np.zeros(cells.shape[1], bool)
    if n < 4 or not len(found):
        return found
    steps = np.abs(np.diff(numbers[:12], axis=0))
    with np.errstate(invalid="ignore"):
        likely = np.flatnonzero((steps[0] < n) & (steps[0] == np.rint(steps[0])))
        likely = likely[(steps[:, likely] >= 1).all(axis=0)]
        likely = likely[np.diff(np.sort(numbers[:500, likely], axis=0), axis=0).min(axis=0) >= 1]
        ordered = (np.diff(numbers[:, likely], axis=0) == 1).all(axis=0)
        shuffled = (np.diff(np.sort(numbers[:, likely], axis=0), axis=0) == 1).all(axis=0)
        # Ranks, and small counts in a few samples, look the same.
        few = n >= 10 and shuffled.sum() <= 3
        found[likely] = shuffled if few else ordered & ((n >= 8) | (likely == 0))
    return found


def past_row_numbers(sheet: Sheet) -> int:
    """The first column, or the second if R or pandas put row numbers before whole numbers."""
    if len(sheet.names) < 3 or not re.fullmatch(f"(?i)|column 1|{ROW_NUMBER}", sheet.names[0]):
        return 0
    return int(row_numbers(sheet.cells.take(columns=slice(1)))[0] and sheet.cells.is_whole(1))


def is_counter(values: np.ndarray | list[str]) -> bool:
    """Whether strings are 0, 1, 2, … or 1, 2, 3, …"""
    start = int(values[0] == "1")
    return all(value == str(number) for number, value in enumerate(values, start))


def _name_columns(sheet: Sheet, id_column: str | None) -> dict[int, np.ndarray]:
    """The columns that may name the rows, and their strings. The best comes first."""
    cells, n = sheet.cells, sheet.cells.shape[0]
    titled = sheet.named(SAMPLE_ID) & ~sheet.named(ID_OR_GENE)
    titled |= sheet.named(GENE_ID, ID_OR_GENE) & (cells.n_text > 0)
    if any(sheet.names):
        titled[0] |= bool(re.match(_CORNER, sheet.names[0]))
    text = cells.n_text > cells.n_numbers
    text[1 if n < 5 else 20 : None if n < 5 else -20] = False
    counters, serial = row_numbers(cells), _serial_numbers(sheet)
    if len(sheet.names) and re.search(_QUANTITY, sheet.names[0]):
        counters[0] = False  # a table sorted by age
    titled[list(serial)] = True
    chosen, kept = sheet.find(id_column)[0] if id_column else None, set(map(fold, sheet.keep))
    ranks, strings = {}, {}
    for j in np.flatnonzero(titled | text | counters).tolist():
        if fold(sheet.names[j]) in kept or re.match(LABEL, sheet.names[j]):
            continue
        if not (text[j] or cells.is_whole(j) or (j == 0 and re.fullmatch(_ANY_ID, sheet.names[0]))):
            continue
        if j and not (text[j] or counters[j]) and len(sheet.find(sheet.names[j])) > 1:
            continue  # samples headed by their class: case, case, control
        few = n > 200 and len(set(cells.codes[:200, j].tolist())) < 10
        if text[j] and not titled[j] and (few or cells.is_measurement(j)):
            continue
        strings[j] = cells.column(j)
        distinct = len(seen := set(strings[j])) - ("" in seen)
        enough = max(2, min(50, n * (0.3 if titled[j] else 0.7)))
        if j in serial or distinct == n or distinct > enough:
            anonymous = bool(re.fullmatch(f"(?i)|{ROW_NUMBER}", sheet.names[j]))
            ranks[j] = (int(counters[j]) * (1 + anonymous), -distinct, not titled[j], not text[j])
    if chosen is not None:
        ranks[chosen], strings[chosen] = (0, -n - 1, False, False), cells.column(chosen)
    return {j: strings[j] for j in sorted(ranks, key=ranks.__getitem__)}


def _serial_numbers(sheet: Sheet) -> dict[int, bool]:
    """Columns of whole numbers that may be ids though no name says so, and whether it is sure."""
    cells, found = sheet.cells, {}
    first = past_row_numbers(sheet) if sheet.ids is None else -1
    suspects = sheet.named(ID_OR_GENE) | (np.arange(cells.shape[1]) == first)
    for j in np.flatnonzero(suspects).tolist():
        name, values = sheet.names[j], cells.numbers[cells.numbers[:, j] >= 0, j]
        if (n := len(values)) < max(2, 0.9 * cells.shape[0]) or not cells.is_whole(j):
            continue
        distinct, rising = len(np.unique(values)), np.mean(np.diff(values) > 0)
        counter = bool(row_numbers(cells.take(columns=slice(j, j + 1)))[0])
        if re.match(ID_OR_GENE, name):  # rows may since have been filtered, shuffled or stacked
            stacked = values.min() <= 1 and distinct >= max(values.max(), n / 2)
            suspect = j <= first or values.max() < 10 * n or not name.isupper()
            if stacked or rising > 0.8 or (distinct == n and suspect):
                found[j] = counter or bool(rising > 0.8 and j <= first)
            continue
        others = cells.numbers[:20, j + 1 : 100]
        odd = (others > np.floor(others)).any(axis=0).sum() > max(0.8 * others.shape[1], 7)
        if distinct == n >= 10 and (odd or rising == 1) and not _names_a_feature(sheet.names[j:]):
            found[j] = counter or bool(re.match(f"{SAMPLE_ID}|{_CORNER}", name))
    return found


def _names_a_feature(names: np.ndarray) -> bool:
    """Whether the first name is like age, TP53, or gene1 before gene2, and unlike Tube2 or V1."""
    stem, words = re.sub(r"[\W_]*\d+$", "", names[0]), re.findall("[a-z]{3,}", names[0])
    numbered = re.search(r"\d", names[0]) and not re.match(f"{SAMPLE_ID}|{_PLACEHOLDER}", stem)
    shared = all(word in " ".join(names[1:10]) for word in words)
    return bool(re.search(_QUANTITY, names[0]) or (numbered and shared))


def _as_is(sheet: Sheet, keys: dict, target: str | None, id_column: str | None = None) -> Sheet:
    """Take the rows for samples."""
    sure = _serial_numbers(sheet) | dict.fromkeys(sheet.find(id_column) if id_column else (), True)
    if not all(sheet.names):
        sheet = replace(sheet, names=_named(sheet, keys, target))
    return sheet.but(
        ids=next(iter(keys.values()), None),
        id_columns={j: sure.get(j, True) for j in keys},
        extras=sheet.extras | {sheet.names[j]: keys[j] for j in keys},
    )


def _turned(sheet: Sheet, keys: dict, key: int | None, target: str | None) -> Sheet | None:
    """Take the columns for samples, apart from those that describe the genes."""
    cells = sheet.cells
    about = (cells.n_text > 4 * cells.n_numbers) | sheet.named(GENE_ID, GENE_FACT, TOTAL)
    about[list(keys)] = True
    if about.all():
        return None
    names = np.full(cells.shape[0], "", object) if key is None else keys[key].copy()
    for j in np.flatnonzero(about)[:5] if key is not None else ():
        if not all(names):  # a row of labels may be named in any of them
            blank = names == ""
            names[blank] = cells.take(blank, slice(j, j + 1)).column(0)
    title = "" if key is None else sheet.names[key]
    notes = [f"Samples are in columns{title and f', and {title!r} names the features'}."]
    if others := [sheet.names[j] for j in np.flatnonzero(about) if j != key]:
        notes.append(f"Set aside (about the features): {listed(dict.fromkeys(others))}.")
    header = sheet.names[~about]
    names_samples = len(set(header)) > min(len(header) / 2, max(5, len(header) / 4)) and any(header)
    turned = Sheet(names, cells.take(columns=~about).T, keep=sheet.keep, notes=sheet.notes + notes)
    turned.ids = header if names_samples else None
    turned = _as_is(turned, _name_columns(turned, None), target)
    corner = next((name for name in sheet.names[about] if name), "header")
    if sheet.band is not None:
        title = "" if key is None else sheet.band[key]
        turned.extras["group" if title in ("", corner) else title] = sheet.band[~about]
    if any(header):  # ids, or else labels
        turned.extras["header" if names_samples else corner] = header
    return turned.but(ids=header) if names_samples else turned


def _named(sheet: Sheet, keys: Collection[int], target: str | None) -> np.ndarray:
    """A name for every column."""
    names, blank = sheet.names.copy(), np.flatnonzero(sheet.names == "")
    names[blank] = [f"column {j + 1}" for j in blank]
    if len(blank) < len(names):
        return names
    cells = sheet.cells
    numeric = [j for j in np.flatnonzero(cells.n_numbers >= cells.n_text) if j not in keys]
    if target in ("first", "last") and numeric:
        names[numeric.pop(0 if target == "first" else -1)] = target
    elif len(numeric) > 2:
        edges = cells.numbers[:, numeric[:25] + numeric[-25:]]
        small = ((edges == np.rint(edges)) & (np.abs(edges) <= 20)).all(axis=0)
        if small[0] != small[-1] and small[1:-1].mean() < 0.2:
            names[numeric.pop(0 if small[0] else -1)] = "class"
    names[numeric] = positional(len(numeric))
    return names
