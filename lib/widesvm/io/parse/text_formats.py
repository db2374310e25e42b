"""Tell the text formats apart, and read those of machine learning: ARFF, Orange and LIBSVM."""

import io
import re
from dataclasses import replace
from functools import partial

import numpy as np

from widesvm.io.limits import require_cells
from widesvm.io.parse.cell_grid import Grid, matches, tidied
from widesvm.io.parse.delimited import read_delimited, read_rows, require_width
from widesvm.io.parse.genomics_formats import read_cls, read_gct, read_geo
from widesvm.io.parse.header import from_grid
from widesvm.io.parse.named_columns import Hints, Sheet, numbered
from widesvm.io.parse.text_rows import long_cells, split
from widesvm.io.parse.vocabulary import LABEL, LIKELY_LABEL, ORANGE_PREFIX

_LIBSVM_START = r"(\s*(#.*|[-+.\d]+\s*?)\n)*+\s*[-+.\deE]+[ \t]+(qid:\d+ +)?\d+:[-+.\deE]+\s"
_ARFF_ATTRIBUTE = (
    r"""(?im)^[ \t]*@attribute[ \t]+('(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|[^\s{]+)[ \t]*(.*)"""
)
_ARFF_REMARK = r"""('[^'\n]*'|"[^"\n]*")|%.*|,[ \t]*\{[\d.eE+-]+\}"""  # comments and weights
_CBIOPORTAL = r'(?:"?#.*+\n|\s*\n){0,5}?"?#(?:STRING|NUMBER|BOOLEAN)\b.*\n(?:"?#.*\n|\s*\n)*'
_ORANGE_TYPE = r"^(continuous|discrete|string|text|time|[cdst]|)$"
_ORANGE_ROLE = r"(?:class|meta|ignore|weight|[cmiw]|[\w-]+=(?:\\ |[^\s,])*)"
_ORANGE_ROWS = rf"(.*+\n)([^\d\n-].*+\n|\n)((?:[\t, ]*+{_ORANGE_ROLE}(?![^\s,]))*+[\t,]*+\r?\n)"


@long_cells()
def read_text(text: str, hints: Hints) -> Sheet:
    head = text[:4096].lstrip()
    if head.startswith(("!Series_", "!Sample_", '"!Series_')):
        return read_geo(text, hints.decimal)
    if re.match(r'"?#1\.[23]\b', head):
        return read_gct(text, hints.decimal)
    if re.match(r"(?i)(\s*%.*\n)*+\s*@(relation|attribute)", text):
        return read_arff(text)
    if re.match(r"\d+[ \t]+\d+[ \t]+1\s*\n\s*#", head):
        return read_cls(text, hints.cls_order)
    if re.match(_LIBSVM_START, head):
        return read_libsvm(text)
    read = partial(read_delimited, decimal=hints.decimal, keys=hints.keys)
    if hint := re.match(r'"?sep=([\t -~])"?\r?\n', head):  # for Excel
        body = text.lstrip()[hint.end() :]
        return from_grid(read(body, separator=hint[1], first_line=2), hints.known)
    if about := re.match(_CBIOPORTAL, text):
        body, first_line = text[about.end() :], about[0].count("\n") + 1
        return from_grid(read(body, first_line=first_line), hints.known).but(samples_in="rows")
    return _read_orange(text, hints) or _without_orange_prefixes(from_grid(read(text), hints.known))


def read_arff(text: str) -> Sheet:
    """Weka. SciPy's reader refuses the repeated attribute names that gene tables have."""
    marker = re.search(r"(?im)^[ \t]*@data[ \t\r]*(%.*)?\n", text)
    if marker is None:
        raise ValueError("The ARFF file has no @data line. It may be cut short or damaged.")
    header, body = text[: marker.end()], text[marker.end() :]
    attributes = re.findall(_ARFF_ATTRIBUTE, header)
    quote = '"' if '"' in re.sub(r"(?m)^%.*", "", body.partition("'")[0]) else "'"
    body = body.replace("\\" + quote, 2 * quote) if "\\" in body else body
    if "%" in body or "{" in body:
        body = re.sub(_ARFF_REMARK, r"\1", body)
    if re.match(r"\s*(\{|$)", body):
        raise ValueError("The ARFF file is sparse or has no data. Save it as dense ARFF or CSV.")
    grid = read_rows(body, ".", quote=quote, first_line=header.count("\n") + 1)
    names = tidied(
        re.sub(r"\\(.)", r"\1", name[1:-1]) if name[0] in "'\"" else name for name, _ in attributes
    )
    require_width(grid, len(names))
    kinds = [kind for _, kind in attributes]
    nominal = matches(kinds, r"^\{")
    for j in np.flatnonzero(nominal):
        declared = kinds[j].replace("\\", "")
        for value in set(grid.column(j)) - {"?"}:
            if not re.search(rf"""[{{,\s'"]{re.escape(value)}[}},\s'"]""", declared):
                raise ValueError(f"{value!r} is not among the declared values of {names[j]!r}.")
    titled = matches(names[nominal], f"{LABEL}|{LIKELY_LABEL}").any() or "class" in names
    return Sheet(
        names,
        grid.take(columns=slice(len(names))),
        "rows",
        target=names[-1] if nominal[-1] and not titled else None,
        not_features=list(names[matches(kinds, "(?i)^(string|date)")]),
        categorical=list(names[nominal]),
    )


def _read_orange(text: str, hints: Hints) -> Sheet | None:
    """The table, if it has Orange's rows of types and of roles below the names."""
    if not (rows := re.match(_ORANGE_ROWS, text)):
        return None
    separator = "\t" if "\t" in rows[1] else ","
    names, *below = (tidied(split(row, separator, '"')[0]) for row in rows.groups())
    types, roles = (np.append(row, [""] * len(names))[: len(names)] for row in below)
    typed = matches(types, _ORANGE_TYPE)
    if len(names) < 2 or typed.mean() <= 0.5 or not (any(roles) or all(types)):
        return None
    grid = read_rows(text[rows.end() :], hints.decimal, separator=separator, first_line=4)
    require_width(grid, len(names))
    types[~typed] = "d"  # a list of levels
    return _with_roles(Sheet(names, grid.take(columns=slice(len(names)))), types, roles)


def _without_orange_prefixes(sheet: Sheet) -> Sheet:
    """Orange's header of one line: `cD#diagnosis` is a discrete class, `mS#tube` a string."""
    marked = sheet.worded[matches(sheet.names[sheet.worded], ORANGE_PREFIX)]
    flags = [name.partition("#")[0] for name in sheet.names[marked]]
    if not matches(sheet.names[marked], r"^(\w\w|[cmiw])#\D").any():
        return sheet  # m#1 and WT#2 are samples
    recased = "".join(flags).isupper() or ("".join(flags).islower() and flags.count("c") > 1)
    names, (types, roles) = sheet.names.copy(), np.full((2, len(sheet.names)), "", object)
    for j, flag in zip(marked, flags, strict=True):
        if recased or flag.lower() != "c" * len(flag):  # only c is both a role and a type
            role = re.search("[miw]|c(?=.)|(?<=.)c|$", flag.lower())[0]  # type: ignore[index]
            flag = role + flag.lower().replace(role, "", 1).upper()
        types[j], roles[j] = flag.strip("cmiw").lower(), flag.strip("CDST")
        names[j] = names[j].partition("#")[2]
    return _with_roles(replace(sheet, names=names), types, roles)


def _with_roles(sheet: Sheet, types: np.ndarray, roles: np.ndarray) -> Sheet:
    targets = sheet.names[matches(roles, r"(^|[^\\] )(class|c)( |$)")]
    unused = matches(roles, r"(^|[^\\] )[a-z]+( |$)") | matches(types, "^[st]")
    return sheet.but(
        samples_in="rows",
        target=targets[0] if len(targets) == 1 else None,
        not_features=list(sheet.names[unused]),
        categorical=list(sheet.names[matches(types, "^d")]),
    )


def read_libsvm(text: str) -> Sheet:
    from sklearn.datasets import load_svmlight_file

    try:
        X, y = load_svmlight_file(io.BytesIO(text.encode()), zero_based=True)
    except (ValueError, OverflowError) as error:
        raise ValueError(f"The LIBSVM file is damaged ({error}).") from error
    if not text.endswith("\n") and X.shape[1] - 1 not in X[-1].indices:
        raise ValueError("The last line may be cut short. If it is whole, add a line break.")
    require_cells(*X.shape)
    first = min(X.indices.min(), 1)  # features keep the numbers that the file gives them
    grid = Grid.of(X.toarray()[:, first:])
    extras = {"class": Grid.of(y[:, None]).column(0)}
    return Sheet(numbered(grid.shape[1], first), grid, "rows", "class", extras=extras, sparse=True)
