"""Turn a table's columns into numbers: all that are features, or those that a model needs."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from widesvm.evaluation.messages import listed
from widesvm.io.infer.metadata import levels_of, text_columns
from widesvm.io.infer.undetected import KEY, fill_undetected
from widesvm.io.parse.cell_grid import MISSING, Grid, fold, matches
from widesvm.io.parse.named_columns import Sheet, unique
from widesvm.io.parse.vocabulary import DATE, ORANGE_PREFIX

Codings = dict[str, dict[str, float]]


class Features(NamedTuple):
    X: pd.DataFrame
    codings: Codings
    undetected: pd.DataFrame | None


def all_features(
    sheet: Sheet, usable: np.ndarray, ids: pd.Index, stand_in: float | None, notes: list[str]
) -> Features:
    """The `usable` columns. Text gives one feature if it has two levels, or else one for each."""
    cells, names = sheet.cells, pd.Index(sheet.arrow_names.to_pandas())
    if len(sheet.arrow_names.unique()) < len(names):
        names, given = pd.Index(unique(sheet.names), dtype=str), names
        if len(renamed := names[usable & np.asarray(names != given)]):
            notes.append(f"Numbered the repeated names: {listed(renamed)}.")
    if len(dates := names[usable & sheet.named(DATE)]):
        notes.append(
            f"These names are dates, as Excel makes of MARCH1 or SEPT2: {listed(dates, 30)}. "
            "Restore them from the source."
        )
    text = text_columns(sheet) & usable
    for j in np.flatnonzero(usable & ~text & (cells.n_text > 0)).tolist():
        raise _not_a_number(cells, ids, j, names[j])
    undetected, stand_in = fill_undetected(sheet, usable & ~text, stand_in, notes)
    codings: Codings = {}
    shown, coded, copies = [], {}, usable.astype(int)
    for j in np.flatnonzero(text).tolist():
        levels = levels_of(values := cells.column(j))
        ones = levels[1:] if len(levels) == 2 else levels
        for one in ones:
            name = names[j] if len(ones) == 1 else f"{names[j]}={one}"
            codings[name] = {level: int(level == one) for level in levels}
            coded[name] = _coded(values, codings[name], name)
        copies[j] = len(ones)
        shown.append(f"{names[j]}: {', '.join(levels)}")
    columns = usable
    if coded:
        notes.append(f"Coded as 0 and 1: {listed(shown)}.")
        columns = np.repeat(np.arange(len(names)), copies)
        cells = Grid.of(cells.numbers[:, columns])
        cells.numbers[:, text[columns]] = np.transpose(list(coded.values()))
        titles = np.array(names[columns], object)
        titles[text[columns]] = list(coded)
        if not (names := pd.Index(titles, dtype=str)).is_unique:
            raise ValueError(f"Two features are called {names[names.duplicated()][0]!r}.")
    else:
        cells, names = cells.take(columns=usable), names if usable.all() else names[usable]
    X = _frame(cells, ids, names)
    if undetected is None or stand_in is None:
        return Features(X, codings, None)
    codings[KEY] = {"value": stand_in}
    return Features(X, codings, pd.DataFrame(undetected[:, columns], ids, names))


def sources(features: Sequence[str], codings: Mapping[str, Mapping[str, float]]) -> dict[str, str]:
    """The column that each feature is made from: `pain` for `pain=sharp`, otherwise itself."""
    found = dict(zip(features, features, strict=True))
    for name in found.keys() & codings.keys():
        if len(coding := codings[name]) > 2:
            found[name] = name.removesuffix(f"={max(coding, key=coding.__getitem__)}")
    return found


def locate(names: np.ndarray, features: Sequence[str]) -> dict[str, list[int]]:
    """For each feature that is there, its column and then the other columns of the same name."""
    numbered = unique(names)
    position = {name: j for j, name in enumerate(numbered)}
    found = {name: position[name] for name in features if name in position}
    if len(found) < len(features):
        alike = defaultdict(list)
        for j in set(range(len(names))) - set(found.values()):
            alike[_plain(numbered[j])].append(j)
        absent = [name for name in features if name not in found]
        keys = [_plain(name) for name in absent]
        for name, key in zip(absent, keys, strict=True):
            if len(alike[key]) == 1 == keys.count(key):
                found[name] = alike[key][0]
    namesakes = defaultdict(list)
    for j in np.flatnonzero(pd.Index(names).duplicated(keep=False)).tolist():
        namesakes[names[j]].append(j)
    ordered = ((name, found[name]) for name in features if name in found)
    return {name: [j, *(k for k in namesakes[names[j]] if k != j)] for name, j in ordered}


def _plain(name: str) -> str:
    return fold(re.sub(ORANGE_PREFIX, "", name) if "#" in name else name)


def named_features(
    sheet: Sheet,
    ids: pd.Index,
    features: Sequence[str],
    codings: Mapping[str, Mapping[str, float]],
    stand_in: float | None,
    absent_ok: bool,
    notes: list[str],
) -> Features:
    """A model's features, coded as they were in training."""
    source = sources(features, codings)
    sheet = with_columns(sheet, {k: sheet.extras[k] for k in source.values() if k in sheet.extras})
    cells, found = sheet.cells, locate(sheet.names, list(dict.fromkeys(source.values())))
    absent = list(dict.fromkeys(name for name in source.values() if name not in found))
    if absent and not (sheet.sparse and matches(absent, r"^V\d+$").all()):
        if not (absent_ok and found):
            raise ValueError(
                f"{len(absent):,} of the {len(absent) + len(found):,} features are missing: "
                f"{listed(absent, 30)}. The file has {listed(sheet.names, 3)}."
            )
        features = [name for name in features if source[name] in found]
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
    present = np.array([source[name] in found for name in features], bool)
    columns = np.array([found.get(source[name], [0])[0] for name in features], int)
    numeric = present & np.array([name not in codings for name in features], bool)
    for k in np.flatnonzero(numeric & (cells.n_text[columns] > 0)).tolist():
        raise _not_a_number(cells, ids, columns[k], features[k])
    stand_in = codings.get(KEY, {}).get("value") if stand_in is None else stand_in
    measured = np.isin(np.arange(len(sheet.names)), columns[numeric])
    undetected, _ = fill_undetected(sheet, measured, stand_in, notes)
    matrix = np.where(present, cells.numbers[:, columns], 0)
    for k in np.flatnonzero(present & ~numeric).tolist():
        matrix[:, k] = _coded(cells.column(columns[k]), codings[features[k]], source[features[k]])
    X = _frame(Grid.of(matrix), ids, pd.Index(features, dtype=str))
    marks = None if undetected is None else pd.DataFrame(undetected[:, columns], ids, X.columns)
    return Features(X, {name: dict(coding) for name, coding in codings.items()}, marks)


def with_columns(sheet: Sheet, columns: Mapping[str, np.ndarray]) -> Sheet:
    """The sheet with those of these columns of strings that it does not have."""
    if not (names := [name for name in columns if name not in sheet.names]):
        return sheet
    added = Grid.of_strings(np.transpose([columns[name] for name in names]))
    return replace(sheet, names=np.append(sheet.names, names), cells=sheet.cells.beside(added))


def _coded(values: np.ndarray, coding: Mapping[str, float], name: str) -> list[float]:
    codes = {fold(level): code for level, code in coding.items()}
    known = {value: coding.get(value, codes.get(fold(value), np.nan)) for value in set(values)}
    if strange := [v for v, code in known.items() if np.isnan(code) and v.lower() not in MISSING]:
        raise ValueError(f"{name!r} holds {listed(strange)}, and the model knows {listed(coding)}.")
    return [known[value] for value in values]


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
