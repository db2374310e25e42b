"""Tell the measurements from the columns that only describe the samples."""

import re
from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from widesvm.assessment.design.columns import names_a_batch, names_a_unit
from widesvm.evaluation.messages import listed
from widesvm.io.infer.id_columns import is_counter
from widesvm.io.infer.label_copies import NEAR, agreement, recodes, stepped
from widesvm.io.infer.labels import merge_spellings
from widesvm.io.infer.measurements import Measurements
from widesvm.io.parse import vocabulary as v
from widesvm.io.parse.cell_grid import MISSING, Grid, fold, matches
from widesvm.io.parse.named_columns import Sheet, unique

Column = tuple[str, np.ndarray, np.ndarray]  # its name, its strings and its numbers

_MAX_LEVELS = 20
_NO_DESIGN = v.CLINICAL - {"order", "density"} | {"tumor", "tumour"}  # as in `Tumor site`
_NO_LEVEL = MISSING - {"none", "-"}  # as in none/some and -/+


def split_columns(
    sheet: Sheet, y: pd.Series, unused: np.ndarray, notes: list[str], ask: bool = True
) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the features and of the metadata, among the columns that are not `unused`."""
    cells, names = sheet.cells, sheet.names
    usable, kept = ~unused, sheet.called(sheet.keep)
    metadata = np.zeros(len(names), bool)

    def set_aside(columns: np.ndarray | list, reason: str, describes: bool = True) -> None:
        columns = np.arange(len(names))[columns]
        if len(columns := columns[usable[columns] & ~kept[columns]]):
            what = "Metadata, not features" if describes else "Set aside"
            notes.append(f"{what} ({reason}): {listed(names[columns], 30)}.")
            usable[columns], metadata[columns] = False, describes

    def question(columns: np.ndarray | list[int], doubt: str) -> None:
        if ask and len(doubtful := names[columns][(usable & ~kept)[columns]]):
            raise ValueError(
                f"{listed(doubtful, 30)} {doubt} or a real feature. Name it with --ignore to leave "
                "it out, or with --keep to use it."
            )

    for j in (j for j, sure in sheet.id_columns.items() if sure and not kept[j]):
        if sheet.extras[names[j]] is sheet.ids or is_counter(sheet.extras[names[j]]):
            usable[j] = False  # the index or row numbers, which need no word
    set_aside([j for j, sure in sheet.id_columns.items() if sure], "ids")
    settled = ~usable
    empty = (cells.n_numbers == 0) & (cells.n_text == 0)
    if empty.any():
        set_aside(empty & ~cells.undetected(empty).any(axis=0), "no values", describes=False)
    declared = {*sheet.not_features, sheet.target or ""} - {"", *sheet.extras}
    set_aside(sheet.called(declared), "by the file's header")
    set_aside(sheet.named(v.UNASSIGNED), "reads of no gene", describes=False)
    text = text_columns(sheet)
    set_aside(_bookkeeping(sheet, text, y), "named like an id, a batch or a label")
    free = [j for j in np.flatnonzero(text & usable) if not _is_category(cells.column(j))]
    set_aside(free, "text that is no category")
    if ask and len(wanted := names[free][kept[free]]):
        raise ValueError(f"--keep: {listed(wanted)} is not a number, nor a few categories.")
    usual = Measurements(sheet, usable & ~text)
    agrees = agreement(cells, usable & (text | stepped(cells, y)), y)
    if usual.is_wide(texts := (usable & text).sum()) or not ask:
        genotypes = texts > max(100, usual.numeric.sum())
        unlike = usual.unlike((agrees >= NEAR) & (len(y) >= 12)) | (text & ~genotypes)
        unlike |= usual.enclosed(unlike | metadata | settled)
        set_aside(unlike, "unlike the measurements")
    elif usual.is_wide(texts, least=6):  # a few genes, beside which age may well be a feature
        set_aside([j for j in sheet.telling if v.says(names[j], v.FOLLOW_UP)], "what came later")
    copies = np.flatnonzero(usable & (agrees >= NEAR)).tolist()
    set_aside([j for j in copies if recodes(names[j], cells.column(j), y)], "a copy of the label")
    unsure = [j for j, sure in sheet.id_columns.items() if not sure]
    question(unsure, "holds whole numbers that tell the samples apart. It may be an id")
    if len(y) > 4 and len(exact := np.flatnonzero(agrees == 1)):
        # Among its like, a genotype or a gene of a few reads can follow the classes by chance.
        gene = matches(names[exact], r"\d|^[A-Z][A-Za-z-]*$" if usable.sum() > 100 else r"\d")
        natural = gene & (usable.sum() >= 10 and not usual.fractions)
        natural &= len(y) < 16 or usual.genotypes
        question(exact[~natural], "has one value for each class. It may be a recoded label")
    if ask and not usable.any():
        raise ValueError("The table holds no numeric features.")
    return usable, metadata


def text_columns(sheet: Sheet) -> np.ndarray:
    """A mask of the columns of words or declared levels. Numbers with a stray word are not."""
    cells = sheet.cells
    text = cells.n_text > 0
    for j in np.flatnonzero(text).tolist():
        numbers, levels = cells.numbers[:, j], cells.n_distinct(j)
        if cells.n_numbers[j] and np.nanmin(numbers) == np.nanmax(numbers):
            text[j] = levels > 2  # 0, or else the name of a mutation
        elif cells.n_numbers[j] or not 1 < levels <= 5:  # a few, as 40-49 and >49, are categories
            text[j] = cells.n_numbers[j] < cells.n_text[j] and not cells.is_measurement(j)
    declared = np.flatnonzero(sheet.called(sheet.categorical) & ~text)
    if len(declared) < max(100, len(text) / 2):  # otherwise they are genotypes or ranks
        text[[j for j in declared if len(levels_of(cells.column(j))) > 2]] = True
    return text


def levels_of(values: np.ndarray) -> list[str]:
    levels = sorted(set(merge_spellings(values)), key=lambda level: (fold(level), level))
    return [level for level in levels if level.lower() not in _NO_LEVEL]


def describing(sheet: Sheet, columns: np.ndarray) -> Iterable[Column]:
    """The extras, and these columns."""
    for name, values in sheet.extras.items():
        if not re.match(v.ANONYMOUS, name):
            yield name, values, Grid.of_strings(values[:, None]).numbers[:, 0]
    for j in np.flatnonzero(columns):
        if sheet.names[j] not in sheet.extras:
            yield sheet.names[j], sheet.cells.column(j), sheet.cells.numbers[:, j]


def metadata_frame(
    columns: Iterable[Column], ids: pd.Index, asked: Collection[str]
) -> pd.DataFrame:
    """Numbers as floats, all else as text. Copies of the index and of each other are left out."""
    names, series, asked = [], [], set(map(fold, asked))
    seen: set[tuple] = set()
    for name, strings, numbers in columns:
        absent = np.array([word.lower() in _NO_LEVEL for word in strings], bool)
        idle = absent.all() or list(strings) == list(ids) or re.match(v.ANONYMOUS, name)
        if (idle and fold(name) not in asked) or (key := (fold(name), *strings)) in seen:
            continue
        seen.add(key)
        worded = any(word.lower() not in MISSING for word in strings[np.isnan(numbers)])
        merged = len(set(numbers[~absent])) < len(set(strings[~absent]))  # 1.1 and 1.10
        if worded or (merged and v.says(name, v.DESIGN)) or re.match(v.SAMPLE_ID, name):
            series.append(pd.Series(merge_spellings(strings), ids, dtype=str).mask(absent))
        else:
            series.append(pd.Series(numbers, ids))
        names.append(name)
    return pd.DataFrame(dict(zip(unique(names), series, strict=True)) if names else None, ids)


def _is_category(values: np.ndarray) -> bool:
    levels = levels_of(values)
    return 2 <= len(levels) <= max(2, min(_MAX_LEVELS, len(values) / 3)) and not (
        matches(levels, v.DATE).all()
    )


def _bookkeeping(sheet: Sheet, text: np.ndarray, y: pd.Series) -> list[int]:
    """Columns that name a person, a batch or the label, in a table of any width."""
    cells, found = sheet.cells, []
    titled = sheet.named(v.SAMPLE_ID, v.LABEL) & ~sheet.named(v.ID_OR_GENE, "(?i:^y$)")
    every, reach = range(len(text)), 8 if len(text) > 100 else 50
    outer = {*every[:reach], *every[-reach:]} - sheet.id_columns.keys()
    for j in {*sheet.telling, *outer}:
        name = sheet.names[j]
        gene = r"[A-Z][A-Za-z]{2}\d" if j in outer else v.ALSO_A_GENE
        if re.fullmatch(gene, name) and not text[j]:
            continue  # PID1, or the fly's `run`
        design = v.says(name, v.DESIGN) and not v.words(name) & _NO_DESIGN
        design = design or (j in outer and (names_a_unit(name) or names_a_batch(name)))
        if (design or titled[j]) and (text[j] or cells.is_whole(j)):
            found.append(j)
        elif design and (len(name) > 4 or (cells.n_distinct(j) < 0.7 * len(y) and name != "PT")):
            found.append(j)  # but prothrombin time is a measurement
    namesakes = sheet.find(str(y.name)) if not str(y.name).isdigit() else []
    return sorted({*found, *(j for j in namesakes if cells.n_distinct(j) <= y.nunique() + 1)})
