"""Open a file of any supported format. The content decides which, not the extension."""

import gzip
import re
import zlib
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd
from bs4.dammit import UnicodeDammit

from widesvm.evaluation.messages import listed
from widesvm.io.limits import require_memory
from widesvm.io.parse import data_frames
from widesvm.io.parse.matlab import read_matlab
from widesvm.io.parse.named_columns import Hints, Part, Sheet
from widesvm.io.parse.text_formats import read_text
from widesvm.io.parse.unread_formats import refuse_by_name
from widesvm.io.parse.workbooks import read_workbook

_COPIES_OF_TEXT = 4  # the bytes, and a string that widens when it meets a non-Latin letter
_R = rb"(RD[ABX][23]\n)?(X\n\0\0\0|A\n[23]\n\d{6}\n)"
_STATISTICS = {
    "Stata": rb"<stata_dta>|[\x69-\x73][\x01\x02]\x01\0",
    "SPSS": rb"\$FL[23]",
    "SAS": rb"\0{12}\xc2\xea\x81\x60",
    "Feather": rb"ARROW1\0",
}


def open_parts(source: Any, hints: Hints) -> dict[str, Part]:
    """The tables in a file, a DataFrame or an AnnData object. Most hold one, which has no name."""
    if isinstance(source, Path):
        found = _read_file(source, hints)
    elif isinstance(source, pd.DataFrame | pd.Series):
        found = data_frames.from_frame(pd.DataFrame(source))
    elif hasattr(source, "obs_names"):
        found = data_frames.from_anndata(source)
    else:
        raise TypeError(f"Expected a path, a DataFrame or AnnData, not {type(source).__name__}.")
    return {"": Part(0, found.but)} if isinstance(found, Sheet) else found


def choose_part(parts: dict[str, Part], wanted: str | None, option: str = "--sheet") -> str:
    """The sheet or variable that the user names, or else the one that dwarfs the others."""
    if not parts:
        raise ValueError("The file holds no table.")
    if wanted and "" not in parts:
        rivals = [name for name in parts if name.casefold() == wanted.casefold()]
        why = f"No sheet or variable is called {wanted!r}"
    else:
        largest = max(part.size for part in parts.values())
        rivals = [name for name, part in parts.items() if part.size >= min(largest, largest / 3)]
        why = "Several sheets or variables may hold the data"
    if len(rivals) != 1:
        raise ValueError(f"{why}. Choose with {option} from {listed(rivals or parts)}.")
    return rivals[0]


def _read_file(path: Path, hints: Hints) -> Sheet | dict[str, Part]:
    with path.open("rb", buffering=0) as stream:
        if not stream.seekable():
            raise ValueError("A pipe cannot be read. Save the data as a file.")
        start, suffix = stream.read(2**13), path.suffix.lower()
        stream.seek(0)
        if start.startswith(b"PAR1"):
            return data_frames.read_parquet(path, hints.decimal)
        if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            return read_workbook(path, hints)
        if start.startswith(b"\x89HDF") and (suffix == ".h5ad" or b"anndata" in start):
            return data_frames.read_h5ad(path)
        if suffix in (".rds", ".rda", ".rdata") or re.match(_R, start):
            return data_frames.read_r(path)
        for kind, signature in _STATISTICS.items():
            if re.match(signature, start):
                return data_frames.read_statistics_file(path, kind)
        refuse_by_name(start[:512])
        if start.startswith(b"MATLAB ") or suffix == ".mat":
            return read_matlab(path)
        if (size := path.stat().st_size) > 10**7:  # asking takes longer than a small file does
            require_memory(_COPIES_OF_TEXT * size, "Reading the file")
        data = _gunzip(stream, size) if start.startswith(b"\x1f\x8b") else stream.read()
    if not data:
        raise ValueError("The file is empty.")
    if re.match(_R, data):
        return data_frames.read_r(path)
    refuse_by_name(data[:512])
    text, used = _decode(data, hints.encoding)
    del data
    sheet = read_text(_checked_lines(text), hints)
    if not (hints.encoding or used.startswith(("utf", "ascii"))):
        sheet.notes.append(f"Read as {used}. If names look garbled, pass --encoding.")
    return sheet


def _decode(data: bytes, encoding: str | None) -> tuple[str, str]:
    """The text, and the encoding that it had."""
    if not encoding:
        found = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
        return found.unicode_markup or "", found.original_encoding or "utf-8"
    try:
        return data.decode(encoding).removeprefix("\ufeff"), encoding
    except (LookupError, UnicodeError) as error:
        raise ValueError(f"--encoding: the file cannot be read as {encoding} ({error}).") from None


def _checked_lines(text: str) -> str:
    if not text or text.isspace():
        raise ValueError("The file is empty.")
    if re.search(r"[\x01-\x08]|\0[^\0]\0[^\0]\0", text[:4096]) or "\0" * 4 in text[-4096:]:
        raise ValueError(
            "The file is damaged, or is none of the formats that can be read. Export the table "
            "as CSV. If it is text already, name its encoding, as in --encoding utf-16-le."
        )
    if text.endswith("\r\r\n"):  # Python's csv.writer on Windows, without newline=""
        return text.replace("\r\r\n", "\n")
    return text if "\n" in text else text.replace("\r", "\n")


def _gunzip(stream: BinaryIO, size: int) -> bytes:
    """Unpack in steps, as a gzip file does not reliably state its size."""
    parts: list[bytes] = []
    try:
        with gzip.open(stream) as unpacked:
            while part := unpacked.read(2**26):
                parts.append(part)
                so_far = sum(map(len, parts))
                expected = so_far * size / stream.tell() if size else so_far
                require_memory(_COPIES_OF_TEXT * expected - so_far, "Unpacking the file")
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise ValueError(f"The gzip file is cut short or damaged ({error}).") from error
    return b"".join(parts)
