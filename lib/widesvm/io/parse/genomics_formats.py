"""GenePattern's GCT and CLS, and GEO's series matrix."""

import re
from collections import Counter, defaultdict

import numpy as np

from widesvm.evaluation.messages import listed
from widesvm.io.parse.cell_grid import Grid, tidied
from widesvm.io.parse.delimited import find_separator, read_rows, require_width
from widesvm.io.parse.named_columns import Sheet, numbered, unique
from widesvm.io.parse.text_rows import split

_GEO_FIELD = r'(?m)^"?!Sample_(?:characteristics|source_name|title|description).*'


def read_gct(text: str, decimal: str | None) -> Sheet:
    """Versions 1.2 and 1.3. The second line counts what follows."""
    _, sizes, body = [*text.lstrip().split("\n", 2), "", ""][:3]
    counts = [int(count) for count in re.findall(r"\d+", sizes)]
    if len(counts) not in (2, 4):
        raise ValueError("The second line of a GCT file must count its genes and samples.")
    genes, samples, gene_notes, sample_notes = [*counts, 1, 0][:4]
    grid = read_rows(body, decimal, first_line=3)
    require_width(grid, 1 + gene_notes + samples)
    if grid.shape[0] != 1 + sample_notes + genes:
        raise ValueError(
            f"The file declares {genes:,} genes and holds {grid.shape[0] - 1 - sample_notes:,}. "
            "It may be cut short."
        )
    names = grid.column(0)
    cells = grid.take(columns=slice(1 + gene_notes, 1 + gene_notes + samples))
    extras = {  # -666 is cmapPy's missing annotation. Among the measurements it is a number.
        name: np.where(np.equal(cells.numbers[row], -666), "", cells.row(row))
        for row, name in enumerate(unique(names[1 : 1 + sample_notes]), 1)
    }
    below = slice(1 + sample_notes, None)
    return Sheet(names[below], cells.take(below).T, "rows", ids=cells.row(0), extras=extras)


def read_cls(text: str, order: str | None) -> Sheet:
    """Labels: counts, class names, then a name, a number or a symbol for each sample."""
    counts, _, rest = text.partition("#")
    names, _, rest = rest.partition("\n")
    classes, labels = names.split(), rest.split()
    samples, declared = map(int, counts.split()[:2])
    used = list(dict.fromkeys(labels))
    if len(labels) != samples or len(classes) != declared or len(used) > declared:
        raise ValueError(
            f"The file declares {samples} samples in {declared} classes, and holds {len(labels)} "
            f"labels of {len(used)} kinds and {len(classes)} class names."
        )

    def reading(*lists: list[str]) -> dict[str, str] | None:
        codes = next((codes for codes in lists if set(used) <= set(codes)), None)
        return None if codes is None else {code: classes[codes.index(code)] for code in used}

    by_number = reading(*([str(code + start) for code in range(declared)] for start in (0, 1)))
    initials = [name[0].upper() for name in classes], [name[0].lower() for name in classes]
    by_name = reading(classes, *(codes for codes in initials if len(set(codes)) == declared))
    meaning = by_name or (by_number if order == "number" else None) or reading(used) or {}
    if not (order or by_name) and by_number not in (None, meaning):
        raise ValueError(
            f"GSEA takes the label {used[0]} for {classes[0]!r}, as both come first, and "
            "GenePattern counts along the class names. Say which made the file with --cls-order "
            "appearance (GSEA) or --cls-order number (GenePattern)."
        )
    shown = listed(f"{code} → {name}" for code, name in meaning.items() if code != name)
    notes = [f"Read the CLS labels as {shown}."] if shown else []
    cells, extras = Grid.of(np.empty((samples, 0))), {"class": tidied(meaning[x] for x in labels)}
    return Sheet(numbered(0), cells, "rows", "class", extras=extras, notes=notes)


def read_geo(text: str, decimal: str | None) -> Sheet:
    """A series matrix. That of a sequencing study has no values, and can serve as labels."""
    begin = re.search(r'!series_matrix_table_begin[\t ,;"\r]*\n', text)
    end = text.rfind("\n!series_matrix_table_end")
    if begin is None or end < begin.end():
        raise ValueError("The series matrix has no complete table. It may be cut short or damaged.")
    header, body = text[: begin.start()], text[begin.end() : end + 1]
    separator = find_separator(body)
    grid = read_rows(body, decimal, separator=separator, first_line=header.count("\n") + 2)
    ids = grid.row(0)[1:]
    lines = re.findall(_GEO_FIELD, header)
    rows = [tidied(split(line, separator, '"', strict=True)[0]) for line in lines]
    extras = _characteristics(rows, len(ids))
    cells = grid.take(slice(1, None), slice(1, None)).T
    return Sheet(grid.column(0)[1:], cells, "rows", ids=ids, extras={"accession": ids} | extras)


def _characteristics(rows: list[np.ndarray], samples: int) -> dict[str, np.ndarray]:
    """A column for each tag, since samples may list them in any order; repeats are kept apart."""
    columns: dict[tuple, np.ndarray] = defaultdict(lambda: np.full(samples, "", object))
    seen: Counter = Counter()
    for row, (field, *values) in enumerate(rows):
        if len(values) != samples:
            raise ValueError(f"{field} has {len(values)} values for {samples} samples.")
        for sample, value in enumerate(values):
            tag, colon, rest = (part.strip() for part in value.partition(":"))
            if colon and "characteristics" in field:
                seen[field, tag, sample] += 1
                columns[tag, field, seen[field, tag, sample]][sample] = rest
            elif value:
                columns[field.removeprefix("!Sample_"), field, row][sample] = value
    first = {tag: field for tag, field, _ in reversed(columns)}
    names = [tag if first[tag] == field else f"{tag} {field[-3:]}" for tag, field, _ in columns]
    return dict(zip(unique(names), columns.values(), strict=True))
