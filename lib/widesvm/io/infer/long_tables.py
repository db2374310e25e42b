"""Tables with a row for each sample and assay, turned into one row for each sample."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from widesvm.evaluation.messages import listed
from widesvm.io.parse import vocabulary as v
from widesvm.io.parse.cell_grid import Grid
from widesvm.io.parse.named_columns import Sheet

_ASSAY = rf"{v.GENE_ID}|^(?i:(target|detector|marker)([\W_]?name)?|variable|olinkid|species|genus)$"
_VALUE = (
    r"(?i)^(npx|c[tqpт]|value)$",  # these win over the means and ratios that stand beside them
    r"(?i)(^|[\W_])(npx|c[tq]|values?|intensity|abundance|counts?|expression|conc\w*|area|quantity"
    r"|level|result|signal|rfu|tpm|fpkm|cpm|measurement)($|[\W_])",
)
_SAMPLE = rf"{v.SAMPLE_ID}|^(?i:run|(r\.)?file[\W_]?name|bio[\W_]?replicate)$"
_OCCASION = v.word_set("time timepoint visit day week month tissue treatment dose condition")


def widened(
    sheet: Sheet, long: Sequence[str] | None, quantity: str | None, known: Collection[str]
) -> Sheet | None:
    """The wide form of a long table, or None. `long` names its sample, assay and value columns."""
    roles = _named(sheet, long) if long else _recognised(sheet, quantity, known)
    if roles is None:
        return None
    cells, names, (sample, assay, value) = sheet.cells, sheet.names, roles
    sheet = sheet.rows((cells.column(sample) != "") & (cells.column(assay) != ""))
    cells, others = sheet.cells, [j for j in range(len(names)) if j not in roles]
    columns, assays = pd.factorize(cells.column(assay))
    ids, parts = cells.column(sample), [names[sample]]
    for j in (j for j in others if v.says(names[j], _OCCASION)):  # a patient at several visits
        if _pairs(finer := ids + " " + cells.column(j), columns) > _pairs(ids, columns):
            ids, parts = finer, [*parts, names[j]]
    rows, samples = pd.factorize(ids)

    numbers, place = cells.numbers[:, value], rows * len(assays) + columns
    means = pd.Series(numbers).groupby(place).mean()
    shape = len(samples), len(assays)
    wide = Grid(np.full(shape, np.nan), np.zeros(shape, np.int32), cells.words)
    wide.numbers.put(means.index, means)
    wordy = np.isnan(wide.numbers.take(place)) | (cells.codes[:, value] > 0)
    wordy &= np.isnan(numbers) & (cells.codes[:, value] != 0)
    wide.numbers.put(place[wordy], np.nan)
    wide.codes.put(place[wordy], cells.codes[wordy, value])

    extras, varying = {}, []
    for j in [sample, *others]:
        strings = pd.Series(cells.column(j)).replace("", None).groupby(rows)
        if strings.nunique().max() == 1:
            extras[names[j]] = strings.first().fillna("").to_numpy(object)
        else:
            varying.append(names[j])
    notes = [
        f"Read as a long table: {listed(parts)} names the samples, {names[assay]!r} the features, "
        f"and {names[value]!r} holds the values."
    ]
    if len(means) < len(place):
        notes.append(f"Averaged repeated measurements: {len(place):,} into {len(means):,}.")
    if varying:
        notes.append(f"Set aside (they vary within a sample): {listed(varying)}.")
    index = extras[names[sample]] if len(parts) == 1 else np.asarray(samples, object)
    return Sheet(
        np.asarray(assays, object),
        wide,
        "rows",
        ids=index,
        extras=extras,
        notes=sheet.notes + notes,
    )


def _named(sheet: Sheet, long: Sequence[str]) -> list[int]:
    found = [j for name in long for j in sheet.find(name)[:1]]
    if not len(set(found)) == len(long) == 3:
        raise ValueError(
            f"--long takes the columns of samples, assays and values: {listed(sheet.names)}."
        )
    return found


def _recognised(sheet: Sheet, quantity: str | None, known: Collection[str]) -> list[int] | None:
    """Columns of samples and of assays whose values repeat, each meeting many of the other's."""
    cells, names = sheet.cells, sheet.names
    n = len(cells.numbers)
    if sheet.ids is not None or not 3 <= len(names) <= 60 or n < 2:
        return None
    assays = [j for j, name in enumerate(names) if re.match(_ASSAY, name) and cells.n_text[j]]
    assays = [j for j in assays if cells.n_distinct(j) > 1]
    samples = [j for j, name in enumerate(names) if re.match(_SAMPLE, name) and j not in assays]
    if not (assays and samples):
        return None
    samples = [j for j in samples if cells.n_distinct(j) <= n / 2]
    sample = max(
        samples,
        key=lambda j: (bool(re.match(v.SUBJECT_ID, names[j])), cells.n_distinct(j)),
        default=None,
    )
    if sample is None:
        return None
    assay = max(
        assays,
        key=lambda j: (
            len(set(known).intersection(cells.column(j))),
            cells.n_distinct(j),
            not re.search("(?i)id$|uniprot", names[j]),
        ),
    )
    codes = pd.factorize(cells.column(assay))[0]
    pairs, size = _pairs(cells.column(sample), codes), cells.n_distinct(sample)
    if pairs < 1.8 * size or pairs < 0.2 * size * cells.n_distinct(assay):
        return None
    numeric = [
        j
        for j in np.flatnonzero(cells.n_numbers > cells.n_text).tolist()
        if j not in (sample, assay)
    ]
    values = sheet.find(quantity) if quantity else []
    for pattern in _VALUE:
        values = values or [j for j in numeric if re.search(pattern, names[j])]
    if not values:  # then it is the one that varies within a sample and within an assay
        groups = [pd.factorize(cells.column(sample))[0], codes]
        values = [
            j
            for j in numeric
            if all(_pairs(cells.column(j), g) > 1.5 * (g.max() + 1) for g in groups)
        ]
        if len(values) > 8:
            return None
    if len(values) > 1:
        raise ValueError(
            f"The table has a row for each {names[sample]!r} and {names[assay]!r}. Say which of "
            f"{listed(names[values], 10)} holds the values with --quantity."
        )
    return [sample, assay, values[0]] if values else None


def _pairs(strings: np.ndarray, codes: np.ndarray) -> int:
    """How many different pairs two columns form."""
    return len(pd.unique(pd.factorize(strings)[0] * (codes.max() + 1) + codes))
