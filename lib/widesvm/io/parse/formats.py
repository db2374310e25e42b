"""Open a file of any supported format. The content decides which, not the extension."""

import codecs
import gzip
import logging
import re
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

from bs4.dammit import UnicodeDammit

from widesvm.io.limits import require_memory
from widesvm.io.parse import binary_formats as binary
from widesvm.io.parse import text_formats as text
from widesvm.io.parse.named_columns import Sheet

logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())  # our error says it better

_COPIES_OF_TEXT = 4  # the bytes, and a string that widens when it meets a non-Latin letter


def read_sheet(
    path: Path, known: Sequence[str], sheet: str | None, decimal: str | None, encoding: str | None
) -> Sheet:
    """`known` are the names that the user gave, those of the labels, groups and ids first.

    The other options are those of `read_study`.
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f"--decimal must be '.' or ',', not {decimal!r}.")
    try:
        expected = codecs.lookup(encoding).name if encoding else "utf"
    except LookupError:
        raise ValueError(f"--encoding: {encoding!r} is not a known encoding.") from None
    with path.open("rb", buffering=0) as stream:
        if not stream.seekable():
            raise ValueError("A pipe cannot be read. Save the data as a file.")
        magic = stream.read(8)
        stream.seek(0)
        if magic.startswith(b"PAR1"):
            return binary.read_parquet(path, decimal)
        if magic.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            return binary.read_workbook(path, sheet, decimal, known)
        if magic.startswith(b"MATLAB ") or path.suffix.lower() == ".mat":
            return binary.read_matlab(path, sheet)
        size = path.stat().st_size
        require_memory(_COPIES_OF_TEXT * size, "Reading the file")
        zipped = magic.startswith(b"\x1f\x8b")
        content, used = _decode(_gunzip(stream, size) if zipped else stream.read(), encoding)
    if not content or content.isspace():
        raise ValueError("The file is empty.")
    if re.search(rb"[\x01-\x08]|\0[^\0]\0[^\0]\0", content[:4096]) or bytes(4) in content[-4096:]:
        raise ValueError(
            "The file is damaged, or is none of the formats that can be read: delimited text, "
            "Excel, Parquet, ARFF, MATLAB, GCT, GEO, Orange or LIBSVM. If it is text, name its "
            "encoding, as in --encoding utf-16-le."
        )
    content = content if b"\n" in content else content.replace(b"\r", b"\n")
    if content.endswith(b"\r\r\n"):  # Python's csv.writer on Windows, without newline=""
        content = content.replace(b"\r\r\n", b"\n")
    result = text.read_text(content, decimal, known)
    if not codecs.lookup(used).name.startswith(expected):
        result.notes.append(f"Read as {used}. If names look garbled, pass --encoding.")
    return result


def _decode(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The text as UTF-8, and the encoding that it had."""
    if not encoding and data.isascii():
        return data, "utf-8"
    given = [encoding] if encoding else []
    decoded = UnicodeDammit(data, given, user_encodings=["utf-8", "windows-1252"])
    return (decoded.unicode_markup or "").encode(), decoded.original_encoding or "utf-8"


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
