"""Which columns of a table name its rows, or only count them."""

import re

import numpy as np

from widesvm.io.parse.cell_grid import Grid
from widesvm.io.parse.named_columns import Sheet
from widesvm.io.parse.vocabulary import ANONYMOUS, GENE_ID, ID_OR_GENE, LABEL, SAMPLE_ID

_SPECTRUM = r"m[/_.]?z|wave[\W_]?(length|number)\D*"
_CORNER = rf"(?i:|id_ref|entrez\D*|(gene|probe)(id)?|{_SPECTRUM})$"
_ANY_ID = rf"(?i)|sample|patient|subject|(.*[\W_])?id|{_SPECTRUM}"  # ids even as 1.1, 1.2, 2.1
_PLACEHOLDER = r"(?i:v|x|var|col|column|field)$"
_QUANTITY = r"(?i)(?<![a-z])(age|weight|height|bmi|count|dose|score|time|days|months)(?![a-z])"


def row_numbers(cells: Grid) -> np.ndarray:
    """A mask of the columns that count the rows, even if they were then sorted or filtered."""
    numbers, n = cells.numbers, cells.shape[0]
    found = np.zeros(cells.shape[1], bool)
    if n < 4 or not len(found):
        return found
    with np.errstate(invalid="ignore"):
        step = np.abs(numbers[1] - numbers[0])
        likely = np.flatnonzero((step < n) & (step == np.rint(step)))
        top = numbers[:12, likely]
        likely = likely[(np.ptp(top, axis=0) < n) & (top[1:] != top[:-1]).all(axis=0)]
        likely = likely[np.diff(np.sort(numbers[:500, likely], axis=0), axis=0).min(axis=0) >= 1]
        ordered = (np.diff(numbers[:, likely], axis=0) == 1).all(axis=0)
        shuffled = (np.diff(np.sort(numbers[:, likely], axis=0), axis=0) == 1).all(axis=0)
        # Ranks, and small counts in a few samples, look the same.
        few = n >= 10 and shuffled.sum() <= 3
        found[likely] = shuffled if few else ordered & ((n >= 8) | (likely == 0))
    return found


def past_row_numbers(sheet: Sheet) -> int:
    """The first column, or the second if R or pandas put row numbers before whole numbers."""
    if len(sheet.names) < 3 or not re.match(ANONYMOUS, sheet.names[0]):
        return 0
    return int(row_numbers(sheet.cells.take(columns=slice(1)))[0] and sheet.cells.is_whole(1))


def is_row_numbers(name: str, numbers: np.ndarray) -> bool:
    """Whether small whole numbers have no heading of their own. Rows may be sorted or filtered."""
    small = (numbers < 5 * len(numbers)) & (numbers == np.floor(numbers))
    return bool(re.match(ANONYMOUS, name) and small.all())


def is_counter(values: np.ndarray | list[str]) -> bool:
    """Whether strings are 0, 1, 2, … or 1, 2, 3, …"""
    start = int(values[0] == "1")
    return all(value == str(number) for number, value in enumerate(values, start))


def name_columns(sheet: Sheet, id_column: str | None) -> dict[int, np.ndarray]:
    """The columns that may name the rows, and their strings. The best comes first."""
    cells, n = sheet.cells, sheet.cells.shape[0]
    titled = sheet.named(SAMPLE_ID) & ~sheet.named(ID_OR_GENE)
    titled |= sheet.named(GENE_ID, ID_OR_GENE) & (cells.n_text > 0)
    if any(sheet.names):
        titled[0] |= bool(re.match(_CORNER, sheet.names[0]))
    text = cells.n_text > cells.n_numbers
    text[1 if n < 5 else 20 : None if n < 5 else -20] = False
    counters, serial = row_numbers(cells), serial_numbers(sheet)
    if len(sheet.names) and re.search(_QUANTITY, sheet.names[0]):
        counters[0] = False  # a table sorted by age
    titled[list(serial)] = True
    chosen, kept = sheet.find(id_column)[0] if id_column else None, sheet.called(sheet.keep)
    if sheet.index is not None and chosen is None:
        titled[declared := list(sheet.names).index(sheet.index)] = True
        chosen = declared if sheet.index else None
    ranks, strings = {}, {}
    for j in np.flatnonzero(titled | text | counters).tolist():
        if kept[j] or (re.match(LABEL, sheet.names[j]) and (n < 6 or not text[j])):
            continue
        decimal = re.fullmatch(_ANY_ID, sheet.names[j]) and j < 1 + (sheet.names[j] != "")
        if not (text[j] or decimal or cells.is_whole(j)):
            continue
        if j and not (text[j] or counters[j]) and len(sheet.find(sheet.names[j])) > 1:
            continue  # samples headed by their class: case, case, control
        few = n > 200 and len(set(cells.codes[:200, j].tolist())) < 10
        if text[j] and not titled[j] and (few or cells.is_measurement(j)):
            continue
        strings[j], distinct = cells.column(j), cells.n_distinct(j)
        enough = max(2, min(50, n * (0.3 if titled[j] else 0.7)))
        if j in serial or distinct >= max(n - titled[j], 1) or distinct > enough:
            counts = 2 if is_row_numbers(sheet.names[j], cells.numbers[:, j]) else int(counters[j])
            ranks[j] = (counts, -distinct, not titled[j], not text[j])
    if chosen is not None:
        ranks[chosen], strings[chosen] = (0, -n - 1, False, False), cells.column(chosen)
    return {j: strings[j] for j in sorted(ranks, key=ranks.__getitem__)}


def serial_numbers(sheet: Sheet) -> dict[int, bool]:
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
        long = distinct > 0.7 * n and values.min() > max(9999, 100 * np.nanmax(others, initial=0))
        serial = long or (distinct == n and (odd or rising == 1))
        if serial and n >= 10 and not _names_a_feature(sheet.names[j:]):
            found[j] = counter or bool(re.match(f"{SAMPLE_ID}|{_CORNER}", name))
    return found


def _names_a_feature(names: np.ndarray) -> bool:
    """Whether the first name is like age, TP53, or gene1 before gene2, and unlike Tube2 or V1."""
    stem, words = re.sub(r"[\W_]*\d+$", "", names[0]), re.findall("[a-z]{3,}", names[0])
    numbered = re.search(r"\d", names[0]) and not re.match(f"{SAMPLE_ID}|{_PLACEHOLDER}", stem)
    shared = all(word in " ".join(names[1:10]) for word in words)
    return bool(re.search(_QUANTITY, names[0]) or (numbered and shared))
