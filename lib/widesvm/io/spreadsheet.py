"""CSV output that a spreadsheet opens without running or garbling the text in it."""

import re
from pathlib import Path
from typing import IO, Any

import pandas as pd

# Excel and LibreOffice run a cell that starts like this. A signed number is no formula.
_FORMULA = re.compile(r"(?![+-]\d+(\.\d*)?\Z)\s*[=+\-@]")


def write_csv(
    frame: pd.DataFrame, target: str | Path | IO[str], *, index: bool = False, **options: Any
) -> None:
    """Write `frame` as CSV, with an apostrophe before any text that would run as a formula.

    A file with non-ASCII text starts with a byte-order mark, without which Excel misreads UTF-8.
    A stream gets none. `options` go to `DataFrame.to_csv`.
    """
    safe = frame.reset_index() if index else frame.copy(deep=False)
    for position, dtype in enumerate(safe.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            safe.isetitem(position, safe.iloc[:, position].astype(object).map(_as_text))
    text = safe.rename(columns=_as_text).to_csv(index=False, lineterminator="\n", **options)
    if isinstance(target, str | Path):
        Path(target).write_bytes(text.encode("ascii" if text.isascii() else "utf-8-sig"))
    else:
        target.write(text)


def _as_text(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    cell = cell.replace("\r", "\n")  # the csv module would leave a lone CR unquoted
    return f"'{cell}" if _FORMULA.match(cell) else cell
