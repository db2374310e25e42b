"""Which way round a table is, and which of its rows or columns are no samples."""

import re
from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from widesvm.evaluation.messages import listed
from widesvm.io.infer.id_columns import name_columns, serial_numbers
from widesvm.io.parse import vocabulary as v
from widesvm.io.parse.cell_grid import matches
from widesvm.io.parse.named_columns import Sheet, positional


def orient(
    sheet: Sheet,
    evidence: Callable[[Sheet], float],
    samples_in: str | None = None,
    id_column: str | None = None,
    target: str | None = None,
    matched: bool = False,
) -> Sheet:
    """The table with samples in rows, turned if that gives the higher `evidence`.

    `matched` says that evidence above 0.5 comes from names that another file shares. That
    outweighs what the headings suggest, and merely finding a label does not.
    """
    if samples_in not in (None, "rows", "columns"):
        raise ValueError(f"--samples-in must be 'rows' or 'columns', not {samples_in!r}.")
    if not len(sheet.cells.numbers):
        raise ValueError("The table has a header and no data.")
    if id_column and not sheet.find(id_column):
        raise ValueError(f"--id-column: no column is called {id_column!r}.")
    if sheet.samples_in and sheet.ids is not None and not id_column:
        return sheet
    keys = name_columns(sheet, id_column)
    direction = sheet.samples_in or samples_in
    if direction == "rows":
        return _as_is(sheet, keys, target, id_column)
    key = next(iter(keys), None)
    if sheet.keep and not id_column:  # any column of names may be the one that a model knows
        key = max(keys, key=lambda j: len(set(sheet.keep).intersection(keys[j])), default=None)
    turned = _turned(sheet, keys, key, target)
    if direction and not turned:
        raise ValueError("No column holds a sample's numbers.")
    if turned and direction:
        return turned
    if turned and (sign := _sign_of_features(sheet, keys)):
        if matched and evidence(turned) <= 0.5:
            upright = _as_is(sheet, keys, target, id_column)
            return upright if evidence(upright) > 0.5 else turned
        if target and not matched and sheet.find(target) and turned.values(target) is None:
            raise ValueError(
                f"The rows look like features ({sign}), so {target!r} describes no samples. Give "
                "the samples' labels with --labels. Only if each row is a sample, pass "
                "--samples-in rows."
            )
        return turned
    upright = _as_is(sheet, keys, target, id_column)
    scores = evidence(upright), evidence(turned) if turned else 0
    if scores[0] == scores[1] > 0:
        raise ValueError(
            "The samples may be the rows or the columns. Say which with --samples-in rows or "
            "--samples-in columns."
        )
    if turned and scores[1] > scores[0]:
        return turned
    if turned and not matched and scores[0] and _may_be_features(sheet, keys, target):
        raise ValueError(
            f"The {len(sheet.cells.numbers):,} rows may be samples or genes. If the columns are "
            "the samples, give their labels with --labels. If the rows are, pass --samples-in rows."
        )
    return upright


def _names_samples(sheet: Sheet, keys: Collection[int]) -> bool:
    return any(re.match(v.SUBJECT_ID, sheet.names[j]) for j in keys)


def _sign_of_features(sheet: Sheet, keys: dict[int, np.ndarray]) -> str:
    """What shows that the rows are genes or their like, if anything does."""
    if _names_samples(sheet, keys):
        return ""
    for rank, j in enumerate(keys):
        if re.match(v.GENE_ID, sheet.names[j]) and (rank == 0 or sheet.cells.n_text[j]):
            return f"they are named by {sheet.names[j]!r}"
        if matches(keys[j][-50:], v.GENE_NAME).mean() > 0.7:
            return f"one is {keys[j][-1]!r}"
    facts = sheet.names[sheet.named(v.GENE_FACT)]
    named = sheet.cells.n_text[list(keys)].any()
    return f"they have {listed(facts, 3)}" if len(facts) > 2 and named else ""


def _may_be_features(sheet: Sheet, keys: dict[int, np.ndarray], target: str | None) -> bool:
    """Whether the rows are many, or the columns are named and alike as samples are."""
    cells = sheet.cells
    rows, columns = cells.shape
    if rows <= columns or _names_samples(sheet, keys) or not cells.n_text[list(keys)].any():
        return False
    numeric = cells.n_numbers > cells.n_text
    if matches(sheet.names[numeric], v.SAMPLE_NAME).mean() > 0.5:
        return True
    if rows > 1000 and not (target or sheet.named(v.LABEL).any()):
        return True
    values = pd.DataFrame(cells.numbers[:: rows // 100 + 1, np.flatnonzero(numeric)[-12:]])
    return rows >= 30 and numeric.sum() > 3 and values.rank().corr().stack().median() > 0.8


def _as_is(sheet: Sheet, keys: dict, target: str | None, id_column: str | None = None) -> Sheet:
    """Take the rows for samples."""
    sure = serial_numbers(sheet) | {j: True for j in keys if sheet.names[j] == sheet.index}
    sure |= dict.fromkeys(sheet.find(id_column) if id_column else (), True)
    if "" in sheet.names:
        sheet = replace(sheet, names=_named(sheet, keys, target))
    return sheet.but(
        ids=next(iter(keys.values()), None),
        id_columns={j: sure.get(j, True) for j in keys},
        extras=sheet.extras | {sheet.names[j]: keys[j] for j in reversed(keys)},
    )


def _turned(sheet: Sheet, keys: dict, key: int | None, target: str | None) -> Sheet | None:
    """Take the columns for samples, apart from those that describe the genes."""
    cells = sheet.cells
    about = cells.n_text > 4 * cells.n_numbers
    last = cells.words.take(np.abs(cells.codes[-1, about]))
    about[about] = ~matches(last, r"^-?\d+[.,]\d+$")  # the wrong decimal mark, which is an error
    about |= sheet.named(v.GENE_ID, v.GENE_FACT, v.GENE_SUMMARY, v.TOTAL)
    if sheet.named("(?i:^p[\\W_]?val)").any() and not sheet.find("A"):
        about |= np.isin(sheet.names, ["t", "B", "F", "LR"])  # limma's and edgeR's statistics
    about[list(keys)] = True
    if about.all():
        return None
    names = np.full(cells.shape[0], "", object) if key is None else keys[key].copy()
    unnamed = np.argmax(names[:31] != "")  # rows above the first gene are about the samples
    indented = key is not None and not (
        sheet.names[key] and cells.take(slice(1), slice(2)).filled().any()
    )
    gaps = key is not None and not cells.codes[:, key].all()
    for j in np.flatnonzero(about)[:50] if gaps else ():
        if (blank := names == "").any():  # a row of labels may be named in any of them
            names[blank] = cells.take(blank, slice(j, j + 1)).column(0)
    title = "" if key is None else sheet.names[key]
    notes = [f"Samples are in columns{title and f', and {title!r} names the features'}."]
    if others := [sheet.names[j] for j in np.flatnonzero(about) if j != key and sheet.names[j]]:
        notes.append(f"Set aside (about the features): {listed(dict.fromkeys(others))}.")
    header = sheet.names[~about]
    names_samples = len(set(header)) > min(len(header) / 2, max(5, len(header) / 4)) and any(header)
    turned = Sheet(
        names,
        cells.take(columns=~about).T,
        ids=header if names_samples else None,
        not_features=list(names[:unnamed]) if unnamed < 30 and indented else [],
        keep=sheet.keep,
        zero_is_undetected=sheet.zero_is_undetected,
        notes=sheet.notes + notes,
    )
    turned = _as_is(turned, name_columns(turned, None), target)
    corner = next((name for name in sheet.names[about] if name), "header")
    if sheet.band is not None:
        title = "" if key is None else sheet.band[key]
        turned.extras["group" if title in ("", corner) else title] = sheet.band[~about]
    if any(header):  # ids, or else labels
        turned.extras["sample id" if names_samples else corner] = header
    return turned.but(ids=header) if names_samples else turned


def only_samples(sheet: Sheet) -> Sheet:
    """Without rows of units, limits or means, nor header rows that describe the features."""
    cells, rows = sheet.cells, len(sheet.cells.numbers)
    stray = np.zeros(rows, bool)
    numeric = np.flatnonzero(cells.n_numbers > cells.n_text / 4)[:200]
    for ends in range(min(10, rows)), range(rows - 1, -1, -1)[:10]:
        for row in ends:
            named = sheet.ids is not None and re.match(v.NOT_A_SAMPLE, sheet.ids[row])
            wordy = (cells.codes[row, numeric] > 0).sum() > (
                sheet.ids is None or sheet.ids[row] != ""
            )
            if not (named or (wordy and np.isnan(cells.numbers[row, numeric]).all())):
                break
            stray[row] = True
    if stray.all() or not stray.any():
        return sheet
    names = [f"row {row + 2}" for row in range(rows)] if sheet.ids is None else sheet.ids
    note = f"Skipped, as they are no samples: {listed(np.array(names)[stray])}."
    return sheet.rows(~stray).but(notes=[*sheet.notes, note])


def _named(sheet: Sheet, keys: Collection[int], target: str | None) -> np.ndarray:
    """A name for every column."""
    names, blank = sheet.names.copy(), np.flatnonzero(sheet.names == "")
    names[blank] = [f"column {j + 1}" for j in blank]
    if len(blank) < len(names):
        return names
    cells = sheet.cells
    numeric = sorted({*np.flatnonzero(cells.n_numbers >= cells.n_text).tolist()} - {*keys})
    if target in ("first", "last") and numeric:
        names[numeric.pop(0 if target == "first" else -1)] = target
    elif len(numeric) > 2:
        edges = cells.numbers[:, numeric[:25] + numeric[-25:]]
        small = ((edges == np.rint(edges)) & (np.abs(edges) <= 20)).all(axis=0)
        if small[0] != small[-1] and small[1:-1].mean() < 0.2:
            names[numeric.pop(0 if small[0] else -1)] = "class"
    if (cells.numbers[:, 0] > 9999).all() and 0 in keys:  # a model may have counted these ids
        numeric[:0] = [0] * any(name.endswith(f" of {len(numeric) + 1}") for name in sheet.keep)
    names[numeric] = positional(len(numeric))
    return names
