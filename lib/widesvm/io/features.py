"""Turn a table's columns into numbers: all that are features, or those that a model needs."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from widesvm.io.grid import MISSING, Grid, cut, fold, matches
from widesvm.io.labels import merge_spellings
from widesvm.io.sheet import LABEL, SAMPLE_ID, UNASSIGNED, Sheet, listed, unique

Codings = dict[str, dict[str, int]]

_VARIANT = r"^(rs\d+|chr\w+[:_]\d+)"  # a genotype can follow the classes, and be no copy
_NO_LEVEL = MISSING - {"none", "-"}  # as in none/some and -/+


def all_features(
    sheet: Sheet, keep: np.ndarray, y: pd.Series, unused: Collection[str], notes: list[str]
) -> tuple[pd.DataFrame, Codings]:
    """The measurements of the kept samples, without ids, free text or copies of the label."""
    cells = sheet.cells.take(keep)
    names = pd.Index(sheet.arrow_names.to_pandas())
    repeats = np.zeros(len(names), bool)
    if len(set(sheet.names)) < len(names):
        names, repeats = pd.Index(unique(sheet.names), dtype=str), names.duplicated()
    usable = np.ones(len(names), bool)

    def set_aside(columns: np.ndarray, reason: str) -> None:
        if (columns := columns & usable).any():
            notes.append(f"Set aside ({reason}): {listed(names[columns])}.")
            usable[columns] = False

    for name in unused:
        usable[sheet.find(name)] = False
    set_aside(names.isin([*sheet.extras]), "ids")
    set_aside(names.isin([*sheet.not_features, sheet.target]), "not features, by the file's header")
    titled = sheet.named(SAMPLE_ID, LABEL)
    titled[titled] = [cells.is_whole(j) for j in np.flatnonzero(titled)]
    set_aside(titled, "named like an id or a label")
    set_aside(sheet.named(UNASSIGNED), "reads of no gene")
    set_aside((cells.n_numbers == 0) & (cells.n_text == 0), "no values")

    codings, free_text = {}, np.zeros(len(names), bool)
    for j in np.flatnonzero(usable & (cells.n_text > 0)).tolist():
        values = cells.column(j)
        if cells.n_numbers[j] >= cells.n_text[j] or cells.is_measurement(j):
            raise _not_a_number(cells, y.index, j, names[j])
        levels = sorted(set(merge_spellings(values)), key=lambda level: (fold(level), level))
        levels = [level for level in levels if level.lower() not in _NO_LEVEL]
        if len(levels) == 2 and not cells.n_numbers[j]:
            codings[names[j]] = {level: code for code, level in enumerate(levels)}
            cells.numbers[:, j] = _coded(values, codings[names[j]], names[j])
        else:
            free_text[j] = True
    set_aside(free_text, "text without exactly two levels")
    if (copies := _follows(cells.numbers, y.factorize()[0]) & usable).any():
        copies[copies] = ~matches(names[copies].tolist(), _VARIANT)
        set_aside(copies, "a copy of the label")
    if not usable.any():
        raise ValueError("The table holds no numeric features.")

    codings = {name: codings[name] for name in codings if usable[names.get_loc(name)]}
    if codings:
        shown = (f"{name}: {', '.join(levels)}" for name, levels in codings.items())
        notes.append(f"Coded as 0, 1: {listed(shown)}.")
    if len(renamed := names[usable & repeats]):
        notes.append(f"Numbered the repeated names: {listed(renamed)}.")
    return _frame(cut(cells.numbers, slice(None), usable), y.index, names[usable]), codings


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
        if name in found:
            j = found[name][0]
            if name in codings:
                matrix[:, column] = _coded(cells.column(j), codings[name], name)
            elif cells.n_text[j]:
                raise _not_a_number(cells, ids, j, name)
            else:
                matrix[:, column] = cells.numbers[:, j]
    return _frame(matrix, ids, pd.Index(features, dtype=str))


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
    left = numbers[:, columns]
    lows, highs = (
        np.array([extreme.reduce(left[classes == c]) for c in np.unique(classes)])
        for extreme in (np.fmin, np.fmax)
    )
    found = np.zeros(numbers.shape[1], bool)
    found[columns] = (
        (lows == highs).all(axis=0)
        & (lows != lows[0]).any(axis=0)
        & (np.isnan(left).mean(axis=0) < 0.5)
    )
    return found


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


def _frame(matrix: np.ndarray, ids: pd.Index, names: pd.Index) -> pd.DataFrame:
    if (infinite := np.isinf(matrix)).any():
        row, column = np.unravel_index(infinite.argmax(), matrix.shape)
        raise ValueError(
            f"{names[column]!r} is infinite for sample {ids[row]!r}, perhaps from the logarithm "
            "of zero. Correct or empty such cells."
        )
    return pd.DataFrame(matrix, ids, names, copy=False)
