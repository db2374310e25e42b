"""Tables with a row for each sample and assay, turned into one row for each sample."""

import re
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from widesvm.evaluation.messages import listed
from widesvm.io.infer.labels import merge_spellings
from widesvm.io.parse import vocabulary as v
from widesvm.io.parse.cell_grid import Grid, matches
from widesvm.io.parse.named_columns import Sheet

_ASSAY = (
    rf"{v.GENE_ID}|^(?i:(target|detector|marker)([\W_]?name)?|variable|olinkid|species|genus"
    r"|cytokine|parameter|pg\.(genes|protein\w+))$"
)
_VALUE = (
    r"(?i)^(npx|c[tqpт]|value)$",  # these win over the means and ratios that stand beside them
    r"(?i)(^|[\W_])(npx|c[tq]|values?|intensity|abundance|counts?|expression|conc\w*|area|quantity"
    r"|(max)?lfq|level|result|signal|rfu|tpm|fpkm|cpm|measurement)($|[\W_])",
)
_SAMPLE = rf"{v.SAMPLE_ID}|^(?i:run|(r\.)?file[\W_]?name|bio[\W_]?replicate)$"
_OCCASION = v.word_set("time timepoint visit day week month tissue treatment dose condition")
_REPEAT = r"(?i)rep(?!orter)|tech|dupl|^pos|well|plate|batch|run|lane|file|date"


def widened(
    sheet: Sheet, long: Sequence[str] | None, quantity: str | None, target: str | None
) -> Sheet | None:
    """The wide form of a long table, or None. `long` names its sample, assay and value columns."""
    roles = _named(sheet, long) if long else _recognised(sheet, quantity, target)
    if roles is None:
        _refuse_if_crossed(sheet, target)
        return None
    cells, names, (sample, assay, value) = sheet.cells, sheet.names, roles
    sheet = sheet.rows((cells.column(sample) != "") & (cells.column(assay) != ""))
    cells, others = sheet.cells, [j for j in range(len(names)) if j not in roles]
    columns, assays = pd.factorize(cells.column(assay))
    ids, parts = cells.column(sample), [names[sample]]
    rows, samples = pd.factorize(ids)
    for j in others:  # a patient at several visits, or mouse 1 of each group, is several samples
        named, label = v.says(names[j], _OCCASION), target and j in sheet.find(target)
        unnamed = label or (cells.n_text[j] and not re.search(_REPEAT, names[j]))
        if not (named or unnamed) or (before := _pairs(rows, columns)) == len(rows):
            continue
        finer, split = pd.factorize(ids + " " + merge_spellings(cells.column(j)))
        was, now = (pd.Series(columns).groupby(by).nunique() for by in (rows, finer))
        if now.sum() > before and (named or now.min() > was.min() / 2):  # and not a slip or a flag
            rows, samples, ids, parts = finer, split, split[finer], [*parts, names[j]]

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
        column = cells.column(j) if j == sample else merge_spellings(cells.column(j))
        strings = pd.Series(column).replace("", None).groupby(rows)
        if strings.nunique().max() == 1:
            extras[names[j]] = strings.first().fillna("").to_numpy(object)
        elif target and j in sheet.find(target):
            mixed = samples[strings.nunique() > 1]
            raise ValueError(f"{names[j]!r} differs between the rows of {listed(mixed)}.")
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
    notes = sheet.notes + notes
    return Sheet(np.asarray(assays, object), wide, "rows", ids=index, extras=extras, notes=notes)


def _refuse_if_crossed(sheet: Sheet, target: str | None) -> None:
    """Under any headings, a row for each pair of two sets of names suggests a long table."""
    cells, rows = sheet.cells, len(sheet.cells.numbers)
    if sheet.samples_in or rows < 30 or len(sheet.names) > 20:
        return
    text = cells.n_text > cells.n_numbers
    text &= ~(sheet.called([target or ""]) | [v.says(name, _OCCASION) for name in sheet.names])
    named = np.flatnonzero(text | sheet.named(v.SAMPLE_ID))
    for a, b in combinations(named, 2) if (cells.n_numbers > cells.n_text).sum() < 5 else ():
        (first, ours), (second, theirs) = (pd.factorize(cells.column(j)) for j in (a, b))
        full = 0.8 * len(ours) * len(theirs) < rows == _pairs(first, second)
        if full and min(len(ours), len(theirs)) > 3:
            raise ValueError(
                f"The table has a row for each {sheet.names[a]!r} and {sheet.names[b]!r}. Name "
                "its columns of samples, assays and values, in that order, with --long. If each "
                "row is a sample, pass --samples-in rows."
            )


def _named(sheet: Sheet, long: Sequence[str]) -> list[int]:
    found = [j for name in long for j in sheet.find(name)[:1]]
    if not len(set(found)) == len(long) == 3:
        raise ValueError(
            f"--long takes the columns of samples, assays and values: {listed(sheet.names)}."
        )
    return found


def _recognised(sheet: Sheet, quantity: str | None, target: str | None) -> list[int] | None:
    """Columns of samples and of assays whose values repeat, each meeting many of the other's."""
    cells, names = sheet.cells, sheet.names
    if sheet.ids is not None or not 3 <= len(names) <= 100:
        return None
    assays = [j for j, name in enumerate(names) if re.match(_ASSAY, name) and cells.n_text[j]]
    if not matches(names, _VALUE[0]).any():  # `target` is then a label, as of paired samples
        assays = [j for j in assays if not re.match(v.LABEL, names[j])]
    assays = [j for j in assays if not (target and j in sheet.find(target))]
    samples = [j for j, name in enumerate(names) if re.match(_SAMPLE, name) and j not in assays]
    samples = [j for j in samples if assays and cells.n_distinct(j) <= len(cells.numbers) / 2]
    if not samples:
        return None
    codes = {j: pd.factorize(cells.column(j))[0] for j in samples + assays}
    size = {j: found.max() + 1 for j, found in codes.items()}
    sample = max(samples, key=lambda j: (bool(re.match(v.SUBJECT_ID, names[j])), size[j]))
    pairs = {j: _pairs(codes[sample], codes[j]) for j in assays}
    assays = [j for j in assays if pairs[j] >= size[sample] * max(1.8, 0.2 * size[j])]
    if not assays:
        return None

    def varies(j: int, within: int) -> bool:
        return size[within] * 1.5 < _pairs(cells.numbers[:, j], codes[within]) or size[sample] == 1

    numeric = np.flatnonzero((cells.n_numbers > cells.n_text) & ~sheet.named(v.GENE_FACT)).tolist()
    numeric = [j for j in numeric if j != sample and varies(j, sample) and varies(j, assays[0])]
    titled = ([j for j in numeric if re.search(pattern, names[j])] for pattern in _VALUE)
    values = (sheet.find(quantity) if quantity else []) or next(filter(None, titled), numeric)
    if values is numeric and len(values) > 8:
        return None
    if len(values) > 1:
        raise ValueError(
            f"The table has a row for each {names[sample]!r} and {names[assays[0]]!r}. If "
            f"those are samples and assays, say which of {listed(names[values], 10)} holds the "
            "values with --quantity. If each row is a sample, pass --samples-in rows."
        )

    def fit(j: int) -> tuple[int, bool, int, bool]:
        """A model's names; else the coarsest that has one value a sample; else the finest."""
        single = _pairs(cells.numbers[:, values[0]], codes[sample] * size[j] + codes[j]) == pairs[j]
        readable = not re.search("(?i)id$|uniprot", names[j])
        shared = len(set(sheet.keep).intersection(cells.column(j)))
        return shared, single, -size[j] if single else size[j], readable

    return [sample, max(assays, key=fit), values[0]] if values else None


def _pairs(values: np.ndarray, codes: np.ndarray) -> int:
    """How many different pairs two columns form."""
    return len(pd.unique(pd.factorize(values)[0] * (codes.max() + 1) + codes))
