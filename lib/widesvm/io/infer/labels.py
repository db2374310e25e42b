"""Find the class labels, and tidy their spelling."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from widesvm.evaluation.messages import listed
from widesvm.io.parse.cell_grid import MISSING, fold
from widesvm.io.parse.named_columns import Sheet
from widesvm.io.parse.vocabulary import DESIGN, LABEL, LIKELY_LABEL, VAGUE_LABEL, says

_MAX_CLASSES = 50
_COVARIATE = r"(?i)^(sex|gender|race|ethnicity|description)$"
_NAMED = f"{LIKELY_LABEL}|{VAGUE_LABEL}"
_SEXES = ({"male", "female"}, {"m", "f"})
_MAY_BE_A_CLASS = {"na", "none", "null", "-", "unknown", "not available", "not reported"}


def candidates(sheet: Sheet, skip: Collection[str] = ()) -> tuple[int, list[str]]:
    """The columns most like a label, and why: 3 or 2 for the name, 1 for text, 0 for numbers."""
    if sheet.target and sheet.target not in skip:
        return 3, [sheet.target]
    found: dict[bytes, tuple[int, str]] = {}
    skipped, sexes = set(map(fold, skip)), []
    for name, values in _few_valued(sheet):
        titled = 3 if re.match(LABEL, name) else 2 if re.match(_NAMED, name) else 0
        aside = fold(name) in skipped or re.match(_COVARIATE, name) or values is sheet.ids
        if aside or (says(name, DESIGN) and not titled):
            continue
        levels = merge_spellings(values)
        sizes = Counter(filter(None, levels))
        numbers = sum(size for level, size in sizes.items() if re.fullmatch(r"[-+]?[\d.]+", level))
        text = numbers < 0.7 * sizes.total()
        rank = titled or int(text)
        if not titled and set(map(fold, sizes)) in _SEXES:
            sexes.append(name)
            continue
        if len(sizes) == len(values) > 2:
            continue
        usable = sum(size >= (3 if len(values) > 5 else 2) for size in sizes.values()) > 1
        if rank < 3 and not (usable and _is_few(sizes) and (rank or len(sizes) <= 10)):
            continue
        if fold(name) == "y" and not text and min(sizes.values(), default=0) < 2:
            rank = 1  # more like the counts of a gene called Y
        partition = pd.factorize(levels)[0].tobytes()  # two codings of one label are no rivals
        if rank > found.get(partition, (-1, ""))[0]:
            found[partition] = rank, name
    best = max((rank for rank, _ in found.values()), default=0)
    only_y = all(fold(name) == "y" for rank, name in found.values() if rank == 3)
    vague = all(re.match(VAGUE_LABEL, name) for rank, name in found.values() if rank > 1)
    least = 0 if best == 1 else min(best, 1 if vague else 2 if only_y else 3)
    names = [name for rank, name in found.values() if rank >= least]
    return (best, names) if names or not sexes else (1, sexes)


def _few_valued(sheet: Sheet) -> Iterator[tuple[str, np.ndarray]]:
    """The extras, and the columns that are named like a label, hold text or are at an edge."""
    for name, values in sheet.extras.items():
        if len(set(values[:500])) <= 2 * _MAX_CLASSES:
            yield name, values
    cells = sheet.cells
    titled = sheet.named(LABEL, LIKELY_LABEL, VAGUE_LABEL)
    likely = titled.copy()
    likely[:3] = likely[-3:] = True
    likely[np.flatnonzero(cells.n_text > cells.n_numbers)[:100]] = True
    for j in np.flatnonzero(likely):
        numbers, words = len(np.unique(cells.numbers[:500, j])), np.unique(cells.codes[:500, j])
        few = numbers <= (_MAX_CLASSES if titled[j] else 11) and len(words) <= 2 * _MAX_CLASSES
        if few and sheet.names[j] not in sheet.extras:
            yield sheet.names[j], cells.column(j)


def choose(sheet: Sheet, skip: Collection[str], notes: list[str]) -> str:
    """The name of the label, where the user gives none."""
    rank, names = candidates(sheet, skip)
    if len(names) > 1:
        raise ValueError(f"The label may be any of {listed(names)}. Choose one with --target.")
    if not names:
        raise ValueError(
            "Found no class labels. Name their column or row with --target (first or last, if the "
            "table has no header), or their file with --labels."
        )
    if rank < 3:
        notes.append(f"Took {names[0]!r} for the label. Choose another with --target.")
    return names[0]


def holder(sheets: Sequence[Sheet], name: str, option: str) -> Sheet:
    """The first of the sheets that has a column of this name."""
    for sheet in sheets:
        if fold(name) in map(fold, sheet.extras) or sheet.find(name):
            return sheet
    likely = [known for sheet in sheets for known in (*candidates(sheet)[1], *sheet.extras)]
    known = [*likely, *(known for sheet in sheets for known in sheet.names[:30_000])]
    shown = dict.fromkeys([*get_close_matches(name, known), *known[:100]])
    raise ValueError(f"{option}: no column or row is called {name!r}. Found {listed(shown)}.")


def merge_spellings(values: np.ndarray) -> np.ndarray:
    """Give values that differ only in case or spacing their commonest spelling."""
    counts = Counter(values)
    if len({_key(value) for value in counts} - {""}) < 2 and len(counts) > 2:
        return values  # case is all that tells them apart, as in AA, Aa and aa
    best: dict[str, str] = {}
    for value in sorted(counts, key=lambda value: (-counts[value], value)):
        best.setdefault(_key(value), value)
    if len(best) == len(counts):
        return values
    spelling = {value: best[_key(value)] for value in counts}
    return np.array([spelling[value] for value in values], object)


def tidy_labels(
    name: str, values: np.ndarray, classes: Sequence[Any] | None, fewest: int, notes: list[str]
) -> tuple[np.ndarray, pd.Series]:
    """A mask of the samples to keep, and their labels."""
    labels = merge_spellings(values)
    if changed := {f"{values[i]} → {labels[i]}" for i in np.flatnonzero(values != labels)}:
        notes.append(f"Took these spellings for one class: {listed(sorted(changed))}.")
    sizes = Counter(labels)
    if classes is None:
        wanted = _present(sizes, notes)
        last = labels[-1]
        starts_another = any(label != last and label.startswith(last) for label in wanted)
        if last in wanted and sizes[last] == 1 and starts_another and _is_few(sizes):
            raise ValueError(
                f"The last label is {last!r}, so the file may be cut short. If it is whole, name "
                "the classes with --classes."
            )
    else:
        wanted = _requested(sizes, classes)
    keep = np.array([label in wanted for label in labels])
    if len(wanted) < fewest:
        needed = "Two classes or more are" if fewest > 1 else "A class is"
        found = f"one class, {listed(wanted)}" if wanted else "none"
        raise ValueError(f"{needed} needed, and {name!r} gives {found}.")
    if classes is None and not _is_few(Counter({label: sizes[label] for label in wanted})):
        raise ValueError(
            f"{name!r} has {len(wanted):,} different values in {keep.sum():,} samples, like a "
            "measurement or an id. Name a column of classes with --target."
        )
    which, kinds = pd.factorize(labels[keep])
    if all(re.fullmatch(r"-?\d{1,15}", _key(label)) for label in kinds):
        kinds = np.array([int(_key(label)) for label in kinds])
    return keep, pd.Series(kinds[which], name=name)


def _key(value: str) -> str:
    whole = re.fullmatch(r"([+-]?\d{1,15})(\.0*)?", value)
    return str(int(whole[1])) if whole else fold(value)


def _is_few(sizes: Counter) -> bool:
    return len(sizes) <= max(2, min(_MAX_CLASSES, sizes.total() / 2))


def _present(sizes: Counter, notes: list[str]) -> set[str]:
    """The labels that are classes, and not ways to write that the class is unknown."""
    real = {label for label in sizes if label.lower() not in MISSING | _MAY_BE_A_CLASS}
    if not real or (len(real) > 1 and all(re.fullmatch(r"-?\d+", _key(label)) for label in real)):
        return real
    classes = set(real)
    for label in (label for label in sizes if label.lower() in _MAY_BE_A_CLASS):
        if len(real) == 1 or sizes[label] >= max(2, 0.75 * min(sizes[other] for other in real)):
            classes.add(label)
            notes.append(f"Took {label!r} for a class. If it means unknown, pass --classes.")
        elif sizes[label] > max(2, sizes.total() / 10):
            raise ValueError(
                f"{sizes[label]} samples are labelled {label!r}, which may be a class or may mean "
                "unknown. Name the classes to keep with --classes."
            )
    return classes


def _requested(sizes: Counter, classes: Sequence[Any]) -> set[str]:
    spelling = {_key(label): label for label in sizes if label}
    wanted = set()
    for name in [classes] if isinstance(classes, str) else map(str, classes):
        for part in [name] if _key(name) in spelling else name.split(","):
            if _key(part) not in spelling:
                raise ValueError(
                    f"--classes: no class is called {part!r}. Found {listed(filter(None, sizes))}."
                )
            wanted.add(part if part in sizes else spelling[_key(part)])
    return wanted
