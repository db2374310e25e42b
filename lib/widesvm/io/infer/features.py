"""Turn a table's columns into numbers: all that are features, or those that a model needs."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from widesvm.io.infer.labels import merge_spellings
from widesvm.io.parse.cell_grid import MISSING, Grid, fold, matches
from widesvm.io.parse.named_columns import (
    ID_OR_GENE,
    LABEL,
    LIKELY_LABEL,
    SAMPLE_ID,
    UNASSIGNED,
    Sheet,
    listed,
    unique,
)

Codings = dict[str, dict[str, int]]

_VARIANT = r"^(rs\d+|chr\w+[:_]\d+)"  # a genotype can follow the classes, and be no copy
_NO_LEVEL = MISSING - {"none", "-"}  # as in none/some and -/+


def all_features(
    sheet: Sheet, rows: np.ndarray, y: pd.Series, unused: Collection[str], notes: list[str]
) -> tuple[pd.DataFrame, Codings]:
    """The measurements of the chosen samples, without ids, free text or copies of the label."""
    cells = sheet.cells.take(rows)
    names = given = pd.Index(sheet.arrow_names.to_pandas())
    if len(set(sheet.names)) < len(names):
        names = pd.Index(unique(sheet.names), dtype=str)
    usable, kept = ~sheet.called(unused), sheet.called(sheet.keep)

    def set_aside(columns: np.ndarray | list, reason: str) -> None:
        columns = np.arange(len(names))[columns]
        if len(columns := columns[usable[columns] & ~kept[columns]]):
            notes.append(f"Set aside ({reason}): {listed(names[columns])}.")
            usable[columns] = False

    def ask(columns: np.ndarray | list[int], doubt: str) -> None:
        if len(doubtful := sheet.names[columns][(usable & ~kept)[columns]]):
            raise ValueError(
                f"{listed(doubtful, 30)} {doubt} or a real feature. Name it with --ignore to leave "
                "it out, or with --keep to use it."
            )

    unsure = [j for j, sure in sheet.id_columns.items() if not sure]
    ask(unsure, "holds whole numbers that tell the samples apart. It may be an id")
    set_aside(sorted(sheet.id_columns), "ids")
    declared = {*sheet.not_features, sheet.target or ""} - {"", *sheet.extras}
    set_aside(given.isin(declared), "not features, by the file's header")
    titled = sheet.named(SAMPLE_ID, LABEL) & ~sheet.named(ID_OR_GENE, "(?i)y$")
    for j in sheet.find(str(y.name)) if not str(y.name).isdigit() else ():
        titled[j] |= len(set(cells.column(j))) <= y.nunique() + 1  # else the gene of a mutation
    whole = [j for j in np.flatnonzero(titled) if cells.is_whole(j)]
    set_aside(whole, "named like an id or a label")
    set_aside(sheet.named(UNASSIGNED), "reads of no gene")
    set_aside((cells.n_numbers == 0) & (cells.n_text == 0), "no values")

    codings, free_text = {}, np.zeros(len(names), bool)
    for j in np.flatnonzero(usable & (cells.n_text > 0)).tolist():
        values = cells.column(j)
        levels = sorted(set(merge_spellings(values)), key=lambda level: (fold(level), level))
        levels = [level for level in levels if level.lower() not in _NO_LEVEL]
        free_text[j] = len(levels) != 2 or cells.n_numbers[j]
        numeric = cells.n_numbers[j] >= cells.n_text[j] or cells.is_measurement(j)
        if numeric or (free_text[j] and kept[j]):
            raise _not_a_number(cells, y.index, j, names[j])
        if not free_text[j]:
            codings[names[j]] = {level: code for code, level in enumerate(levels)}
            cells.numbers[:, j] = _coded(values, codings[names[j]], names[j])
    set_aside(free_text, "text without exactly two levels")
    if len(copies := np.flatnonzero(_follows(cells.numbers, y.factorize()[0]) & usable)):
        recoded = [j for j in copies if _recodes(names[j], cells.column(j), y)]
        set_aside(recoded, "a copy of the label")
        amid = (copies > 2) & (copies < len(names) - 3)  # people add columns at the edges
        natural = matches(sheet.names[copies], _VARIANT) | (amid & _by_chance(cells.numbers, y))
        ask(copies[~natural], "has one value for each class. It may be a recoded label")
    if not usable.any():
        raise ValueError("The table holds no numeric features.")

    codings = {name: codings[name] for name in codings if usable[names.get_loc(name)]}
    if codings:
        shown = (f"{name}: {', '.join(levels)}" for name, levels in codings.items())
        notes.append(f"Coded as 0, 1: {listed(shown)}.")
    if len(renamed := names[usable & np.asarray(names != given)]):
        notes.append(f"Numbered the repeated names: {listed(renamed)}.")
    return _frame(cells.take(columns=usable), y.index, names[usable]), codings


def locate(names: np.ndarray, features: Sequence[str]) -> dict[str, list[int]]:
    """For each feature that is there, its column and then the other columns of the same name."""
    numbered = unique(names)
    position = {name: j for j, name in enumerate(numbered)}
    found = {name: position[name] for name in features if name in position}
    if len(found) < len(features):
        alike = defaultdict(list)
        for j in set(range(len(names))) - set(found.values()):
            alike[fold(numbered[j])].append(j)
        absent = [name for name in features if name not in found]
        keys = [fold(name) for name in absent]
        for name, key in zip(absent, keys, strict=True):
            if len(alike[key]) == 1 == keys.count(key):
                found[name] = alike[key][0]
    namesakes = defaultdict(list)
    for j in np.flatnonzero(pd.Index(names).duplicated(keep=False)).tolist():
        namesakes[names[j]].append(j)
    ordered = ((name, found[name]) for name in features if name in found)
    return {name: [j, *(k for k in namesakes[names[j]] if k != j)] for name, j in ordered}


def named_features(
    sheet: Sheet,
    ids: pd.Index,
    features: Sequence[str],
    codings: Mapping[str, Mapping[str, int]],
    notes: list[str],
) -> pd.DataFrame:
    cells, found = sheet.cells, locate(sheet.names, features)
    absent = [name for name in features if name not in found]
    if absent and not (sheet.sparse and matches(absent, r"^V\d+$").all()):
        raise ValueError(
            f"{len(absent):,} of the {len(features):,} features are missing: {listed(absent, 30)}. "
            f"The file has {listed(sheet.names, 3)}."
        )
    repeated = [
        name
        for name, (j, *others) in found.items()
        if any(not np.array_equal(cells.column(j), cells.column(k)) for k in others)
    ]
    if repeated:
        if any(first[0] > second[0] for first, second in pairwise(found.values())):
            raise ValueError(
                f"Several genes share the names of {listed(repeated)}, and the genes are not in "
                "the training file's order, so they cannot be told apart. Restore the order, or "
                "number the repeats as in training (NAME, NAME_2, …)."
            )
        notes.append(
            f"Several genes share the names of {listed(repeated)}. They are matched in order of "
            "appearance, which must be that of the training file."
        )
    matrix = np.zeros((len(ids), len(features)), order="F")
    for column, name in enumerate(features):
        if name not in found:
            continue
        if name in codings:
            matrix[:, column] = _coded(cells.column(found[name][0]), codings[name], name)
        elif cells.n_text[j := found[name][0]]:
            raise _not_a_number(cells, ids, j, name)
        else:
            matrix[:, column] = cells.numbers[:, j]
    return _frame(Grid.of(matrix), ids, pd.Index(features, dtype=str))


def _coded(values: np.ndarray, coding: Mapping[str, int], name: str) -> list[float]:
    codes = {fold(level): code for level, code in coding.items()}
    known = {value: coding.get(value, codes.get(fold(value), np.nan)) for value in set(values)}
    if strange := [v for v, code in known.items() if np.isnan(code) and v.lower() not in MISSING]:
        raise ValueError(f"{name!r} holds {listed(strange)}, and the model knows {listed(coding)}.")
    return [known[value] for value in values]


def _follows(numbers: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """A mask of the columns that differ between classes and never within one."""
    order = np.argsort(classes, kind="stable")
    pairs = np.column_stack([order[:-1], order[1:]])[np.diff(classes[order]) == 0]
    columns = np.arange(numbers.shape[1] if len(pairs) > 2 else 0)
    with np.errstate(invalid="ignore"):
        for a, b in pairs[:: len(pairs) // 20 + 1]:  # few columns are left after this
            columns = columns[~(np.abs(numbers[a, columns] - numbers[b, columns]) > 0)]
    left, found = numbers[:, columns], np.zeros(numbers.shape[1], bool)
    parts = [left[classes == c] for c in range(classes.max() + 1)]
    lows, highs = (np.array([*map(extreme.reduce, parts)]) for extreme in (np.fmin, np.fmax))
    measured = np.isnan(left).mean(axis=0) < 0.5
    found[columns] = (lows == highs).all(axis=0) & (lows != lows[0]).any(axis=0) & measured
    return found


def _recodes(name: str, values: np.ndarray, y: pd.Series) -> bool:
    """Whether a column that follows the classes is named or spelled after them."""
    labels = [fold(label) for label in y]
    words = set(re.split(r"[\W_]+", fold(name)))
    named = any(re.match(f"{LABEL}|{LIKELY_LABEL}", word) for word in words - {"y"})
    if named or words & {fold(y.name), *(label for label in labels if len(label) > 1)}:
        return True
    spelled = all(map(str.startswith, labels, map(fold, values)))  # T for tumor
    return name == "y" or (spelled and not pd.api.types.is_numeric_dtype(y))


def _by_chance(numbers: np.ndarray, y: pd.Series) -> bool:
    """Whether so many columns split the samples in the classes' proportions that some must fit."""
    low, high = ((numbers == edge).sum(axis=0) for edge in (numbers.min(0), numbers.max(0)))
    size = y.value_counts().min()
    alike = np.sum((low + high == len(y)) & (np.minimum(low, high) == size))
    return alike > max(10, math.comb(len(y), size) / 4)


def _not_a_number(cells: Grid, ids: pd.Index, column: int, name: str) -> ValueError:
    row = np.argmax(cells.codes[:, column] > 0)
    value = cells.column(column)[row]
    if (cells.codes[row] > 0)[cells.n_numbers > 0].mean() > 0.8 and cells.n_text[column] == 1:
        advice = "If that row holds units or a second header, remove it."
    elif matches([value], r"^[-\d]+[.,][\d.,]+$")[0]:
        advice = "Name the decimal mark with --decimal, or correct the cell."
    else:
        advice = "Correct or empty such cells, or leave the feature out with --ignore."
    return ValueError(
        f"{name!r} holds {value!r} for sample {ids[row]!r}, which is not a number. {advice}"
    )


def _frame(cells: Grid, ids: pd.Index, names: pd.Index) -> pd.DataFrame:
    if not cells.complete and (infinite := np.isinf(cells.numbers)).any():
        row, column = np.unravel_index(infinite.argmax(), cells.shape)
        raise ValueError(
            f"{names[column]!r} is infinite for sample {ids[row]!r}, perhaps from the logarithm "
            "of zero. Correct or empty such cells."
        )
    return pd.DataFrame(cells.numbers, ids, names, copy=False)
