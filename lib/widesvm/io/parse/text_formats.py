"""The text formats. Each takes what its header declares and leaves the rest to `read_delimited`."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from widesvm.io.limits import require_cells
from widesvm.io.parse.cell_grid import Grid, matches, tidied
from widesvm.io.parse.delimited import find_separator, read_delimited
from widesvm.io.parse.named_columns import Sheet, from_grid, listed, numbered

_LIBSVM_START = r"(\s*(#.*|[-+.\d]+\s*?)\n)*+\s*[-+.\deE]+[ \t]+(qid:\d+ +)?\d+:[-+.\deE]+\s"
_ARFF_ATTRIBUTE = (
    r"""(?im)^[ \t]*@attribute[ \t]+('(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|[^\s{]+)[ \t]*(.*)"""
)
_ORANGE_TYPE = r"^(continuous|discrete|string|time|[cdst])$"
_ORANGE_ROLE = r"(class|meta|ignore|weight|[cmiw]|\w+=\S*)"


def read_text(text: bytes, decimal: str | None, known: Sequence[str]) -> Sheet:
    head = text[:4096].decode(errors="ignore").lstrip()
    if head.startswith(("!Series_", "!Sample_", '"!Series_')):
        return read_geo(text, decimal)
    if re.match(r'"?#1\.[23]\b', head):
        return read_gct(text, decimal)
    if re.match(rb"(?i)(\s*%.*\n)*+\s*@(relation|attribute)", text):
        return read_arff(text)
    if re.match(r"\d+[ \t]+\d+[ \t]+1\s*\n\s*#", head):
        return read_cls(text.decode())
    if re.match(_LIBSVM_START, head):
        return read_libsvm(text)
    read = partial(read_delimited, decimal=decimal, keys=[name for name in known[:3] if name])
    if hint := re.match(r'"?sep=([\t -~])"?\r?\n', head):  # for Excel
        body = text.lstrip()[hint.end() :]
        return from_grid(read(body, separator=hint[1], first_line=2), known)
    third_line = rf"(.*+\n).*+\n((?:[\t ]*+{_ORANGE_ROLE}\b)++\t*+)(?=\r?\n)"
    if roles := re.match(third_line.encode(), text):  # Orange lets its tabs be left off
        tabs = b"\t" * (roles[1].count(b"\t") - roles[2].count(b"\t"))
        text = roles[0] + tabs + text[roles.end() :]
    return with_orange_header(from_grid(read(text), known))


def read_arff(text: bytes) -> Sheet:
    """Weka. SciPy's reader refuses the repeated attribute names that gene tables have."""
    marker = re.search(rb"(?im)^[ \t]*@data[ \t\r]*(%.*)?\n", text)
    if marker is None:
        raise ValueError("The ARFF file has no @data line. It may be cut short or damaged.")
    header, body = text[: marker.end()].decode(), text[marker.end() :]
    attributes = re.findall(_ARFF_ATTRIBUTE, header)
    body = re.sub(rb"(?m)^[ \t]*%.*", b"", body) if b"%" in body else body
    if re.match(rb"\s*(\{|$)", body):
        raise ValueError("The ARFF file is sparse or has no data. Save it as dense ARFF or CSV.")
    quote = b'"' if b'"' in body.partition(b"'")[0] else b"'"  # whichever comes first
    body = body.replace(b"\\" + quote, 2 * quote) if b"\\" in body else body
    first_line = header.count("\n") + 1
    grid = _body(read_delimited(body, ".", quote=quote.decode(), first_line=first_line))
    names = tidied(
        re.sub(r"\\(.)", r"\1", name[1:-1]) if name[0] in "'\"" else name for name, _ in attributes
    )
    _require_width(grid, len(names))
    nominal = [j for j, (_, kind) in enumerate(attributes) if kind.startswith("{")]
    for j in nominal:
        declared = attributes[j][1].replace("\\", "")
        for value in set(grid.column(j)) - {"?"}:
            if not re.search(rf"""[{{,\s'"]{re.escape(value)}[}},\s'"]""", declared):
                raise ValueError(f"{value!r} is not among the declared values of {names[j]!r}.")
    target = names[-1] if len(names) - 1 in nominal and "class" not in names else None
    return Sheet(names, grid, "rows", target)


def with_orange_header(sheet: Sheet) -> Sheet:
    """Apply the rows of types and roles that Orange puts below the names, if they are there."""
    cells = sheet.cells
    if len(cells.numbers) < 2 or not np.isnan(cells.numbers[0]).all():
        return sheet
    if matches(cells.row(0), _ORANGE_TYPE).mean() <= 0.5:
        return sheet
    roles = cells.row(1)
    if matches(roles, rf"^({_ORANGE_ROLE} *)*$").mean() < 0.9:  # that row was empty
        return replace(sheet, cells=cells.take(slice(1, None)), samples_in="rows")
    targets = sheet.names[matches(roles, r"(^| )(class|c)( |$)")]
    return replace(
        sheet,
        cells=cells.take(slice(2, None)),
        samples_in="rows",
        target=targets[0] if len(targets) == 1 else None,
        not_features=list(sheet.names[matches(roles, r"(^| )[a-z]+( |$)")]),
    )


def read_gct(text: bytes, decimal: str | None) -> Sheet:
    """GenePattern, versions 1.2 and 1.3. The second line counts what follows."""
    _, sizes, body = [*text.lstrip().split(b"\n", 2), b"", b""][:3]
    counts = [int(count) for count in re.findall(rb"\d+", sizes)]
    if len(counts) not in (2, 4):
        raise ValueError("The second line of a GCT file must count its genes and samples.")
    genes, samples, gene_notes, sample_notes = [*counts, 1, 0][:4]
    grid = _body(read_delimited(body, decimal, first_line=3))
    _require_width(grid, 1 + gene_notes + samples)
    if grid.shape[0] != 1 + sample_notes + genes:
        raise ValueError(
            f"The file declares {genes:,} genes and holds {grid.shape[0] - 1 - sample_notes:,}. "
            "It may be cut short."
        )
    columns = slice(1 + gene_notes, 1 + gene_notes + samples)
    names, cells = grid.column(0)[1:], grid.take(slice(1, None), columns).T
    ids, unused = grid.row(0)[columns], list(names[:sample_notes])
    return Sheet(names, cells, "rows", ids=ids, not_features=unused)


def read_cls(text: str) -> Sheet:
    """GenePattern's labels: counts, class names, then a number or a name for each sample."""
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
    numberings = [[str(code + start) for code in range(declared)] for start in (0, 1)]
    codes = next((codes for codes in (classes, *numberings) if set(used) <= set(codes)), None)
    if codes is None:
        raise ValueError(f"The labels {listed(used)} are neither class names nor class numbers.")
    meaning = dict(zip(codes, classes, strict=True))
    extras = {"class": tidied(meaning[label] for label in labels)}
    return Sheet(numbered(0), Grid.of(np.empty((samples, 0))), "rows", "class", extras=extras)


def read_geo(text: bytes, decimal: str | None) -> Sheet:
    """A GEO series matrix. The samples' characteristics may serve as labels or groups."""
    begin = re.search(rb'!series_matrix_table_begin[\t ,;"\r]*\n', text)
    end = text.rfind(b"\n!series_matrix_table_end")
    if begin is None or end < begin.end():
        raise ValueError("The series matrix has no complete table. It may be cut short or damaged.")
    header, body = text[: begin.start()].decode(), text[begin.end() : end + 1]
    separator, first_line = find_separator(body), header.count("\n") + 2
    grid = _body(read_delimited(body, decimal, separator=separator, first_line=first_line))
    if grid.shape[0] < 2:
        raise ValueError(
            "The series matrix holds no values. GEO keeps those of sequencing studies in the "
            "series' supplementary files."
        )
    ids = grid.row(0)[1:]
    extras: dict[str, np.ndarray] = defaultdict(lambda: np.full(len(ids), "", object))
    for line in re.findall(r'(?m)^"?!Sample_(?:characteristics|source_name|title).*', header):
        field, *values = _cells(line, separator)
        if len(values) != len(ids):
            raise ValueError(f"{field} has {len(values)} values for {len(ids)} samples.")
        for sample, value in enumerate(values):
            # Samples need not list their characteristics in the same order.
            name, colon, rest = value.partition(":")
            if not (colon and "characteristics" in field):
                name, rest = field.removeprefix("!Sample_"), value
            if value:
                extras[name.strip()][sample] = rest.strip()
    cells = grid.take(slice(1, None), slice(1, None)).T
    return Sheet(grid.column(0)[1:], cells, "rows", ids=ids, extras=dict(extras))


def read_libsvm(text: bytes) -> Sheet:
    from sklearn.datasets import load_svmlight_file

    try:
        X, y = load_svmlight_file(io.BytesIO(text), zero_based=True)
    except (ValueError, OverflowError) as error:
        raise ValueError(f"The LIBSVM file is damaged ({error}).") from error
    if not text.endswith(b"\n") and X.shape[1] - 1 not in X[-1].indices:
        raise ValueError("The last line may be cut short. If it is whole, add a line break.")
    require_cells(*X.shape)
    first = min(X.indices.min(), 1)  # features keep the numbers that the file gives them
    grid = Grid.of(X.toarray()[:, first:])
    extras = {"class": Grid.of(y[:, None]).column(0)}
    return Sheet(numbered(grid.shape[1], first), grid, "rows", "class", extras=extras, sparse=True)


def _cells(line: str, separator: str) -> np.ndarray:
    try:
        return tidied(next(csv.reader([line.rstrip("\r")], delimiter=separator)))
    except csv.Error as error:
        raise ValueError(f"A header line is damaged ({error}).") from error


def _body(grid: Grid) -> Grid:
    return grid.take(grid.used_rows())


def _require_width(grid: Grid, width: int) -> None:
    spare = grid.take(columns=slice(width, None))
    if grid.shape[1] < width or spare.n_numbers.any() or spare.n_text.any():
        raise ValueError(f"The header declares {width:,} columns; the data has {grid.shape[1]:,}.")
