"""Paragraphs and tables for a notebook. Everything passed in is text, never markup."""

from dataclasses import dataclass
from html import escape
from textwrap import fill
from typing import Self

import pandas as pd

# These keep Jupyter from typesetting a name such as $a_b$.
_NO_MATHS = "mathjax_ignore tex2jax_ignore"


@dataclass(frozen=True, repr=False)
class Block:
    text: str = ""
    html: str = ""

    def __add__(self, other: Self) -> "Block":
        return Block(f"{self.text}\n\n{other.text}".strip("\n"), self.html + other.html)

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return f'<div class="{_NO_MATHS}">{self.html}</div>'


def printable(value: object) -> str:
    """Control characters, and those that reverse the text around them, become spaces."""
    return "".join(c if c.isprintable() else " " for c in str(value))


def paragraphs(*texts: str) -> Block:
    shown = [printable(text) for text in texts if text]
    plain = "\n\n".join(fill(text, 100, break_on_hyphens=False) for text in shown)
    return Block(plain, "".join(f"<p>{escape(text)}</p>" for text in shown))


def code(text: str) -> Block:
    """To be copied: one click selects it all."""
    style = "white-space: pre-wrap; word-break: break-all; user-select: all; font-size: .75rem"
    return Block(printable(text), f'<pre style="{style}">{escape(printable(text))}</pre>')


def banner(headline: str, body: Block, colour: str) -> Block:
    style = f"border-left: 6px solid {colour}; background: {colour}14; padding: .2em 1.1em"
    lead = f'<p style="font-size: 1.25em"><strong>{escape(printable(headline))}</strong></p>'
    html = f'<div style="{style}">{lead}{body.html}</div>'
    return Block((paragraphs(headline) + body).text, html)


def table(frame: pd.DataFrame, words: tuple[str, ...] = ()) -> Block:
    """Columns named in `words` are aligned left, and the others right."""
    cells = frame.map(printable).rename(columns=printable)
    # Only `anywhere` lets a long name with no space in it give way to the other columns.
    loose = [
        f"left; overflow-wrap: anywhere; min-width: {_width(cells.iloc[:, at])}ch"
        for at in range(cells.shape[1])
    ]
    sides = [side if name in words else "right" for name, side in zip(frame, loose, strict=True)]

    def row(tag: str, texts: list[str]) -> str:
        pairs = zip(texts, sides, strict=True)
        tight = "; white-space: nowrap" * (tag == "td")
        inner = (
            f'<{tag} style="text-align: {side}{tight * (side == "right")}">{escape(text)}</{tag}>'
            for text, side in pairs
        )
        return f"<tr>{''.join(inner)}</tr>"

    body = "".join(row("td", texts) for texts in cells.to_numpy().tolist())
    html = f"<table><thead>{row('th', list(cells.columns))}</thead><tbody>{body}</tbody></table>"
    return Block(cells.to_string(index=False), f'<div style="overflow-x: auto">{html}</div>')


def _width(texts: pd.Series) -> int:
    """In characters: enough that ordinary words are not broken."""
    words = f"{texts.name} {' '.join(texts)}".split()
    return min(max(map(len, words), default=0) + 1, 14)
