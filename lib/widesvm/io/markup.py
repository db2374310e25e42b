"""Tables of text as Markdown and LaTeX, in which every cell stays text."""

import re

import pandas as pd
from tabulate import tabulate

_MARKDOWN = {"&": "&amp;", "<": "&lt;", ">": "&gt;"} | {c: f"\\{c}" for c in "\\`*_[]|~$:@"}
_LATEX = {
    **{c: f"\\{c}" for c in "&%$#_{}"},
    **{c: f"{{{c}}}" for c in "[*"},  # at the start of a row, the line break before would take it
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


def markdown_table(table: pd.DataFrame) -> str:
    """A pipe table, with the index on the left and the columns aligned right."""
    header, *rows = _cells(table, _MARKDOWN)
    align = ["left"] * table.index.nlevels + ["right"] * table.shape[1]
    return tabulate(rows, header, "pipe", disable_numparse=True, colalign=align if rows else None)


def latex_table(table: pd.DataFrame) -> str:
    """A tabular, for a document that loads booktabs."""
    header, *rows = (" & ".join(row) + r" \\" for row in _cells(table, _LATEX))
    align = "l" * table.index.nlevels + "r" * table.shape[1]
    body = [r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
    text = "\n".join([rf"\begin{{tabular}}{{{align}}}", *body, r"\end{tabular}"])
    return re.sub(r"(?<= )-(?=\d)", "$-$", text)


def _cells(table: pd.DataFrame, escapes: dict[str, str]) -> list[list[str]]:
    flat, rules = table.reset_index(), str.maketrans(escapes)
    rows = [flat.columns, *flat.to_numpy()]
    return [[" ".join(str(cell).split()).translate(rules) for cell in row] for row in rows]
