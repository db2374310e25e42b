"""Readers that run in a process of their own, because a damaged file can crash or hang them.

This file is also that process's script, so it imports nothing of widesvm and starts quickly.
"""

import io
import pickle
import re
import subprocess
import sys
from pathlib import Path
from typing import Any
from zipfile import ZipFile, is_zipfile

_FAR = 10_000  # empty rows


def load_apart(kind: str, path: Path) -> dict[str, Any]:
    """What the reader of this kind of file returns."""
    command = [sys.executable, "-P", "-W", "ignore", __file__, kind, str(path)]
    try:
        done = subprocess.run(command, capture_output=True, timeout=60 + path.stat().st_size / 1e5)
    except subprocess.TimeoutExpired:
        raise ValueError(f"The {kind} is damaged: reading it does not end.") from None
    if done.returncode:
        last = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        if "Cell limit" in last:
            raise ValueError("A cell lies far outside the table. Delete it, or save as CSV.")
        reason = last if done.returncode == 1 else "it crashed the reader"
        raise ValueError(f"The file is damaged, too large or not a {kind} ({reason}).")
    return pickle.loads(done.stdout)  # written by this script, not taken from the file


def _load_matlab(path: Path) -> dict[str, Any]:
    from scipy.io import loadmat

    return loadmat(path, simplify_cells=True)


def _load_workbook(path: Path) -> dict[str, Any]:
    """For each sheet: its rows, its first cell, its merged ranges, and whether it is shown."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    content = path.read_bytes()
    merges = b"opendocument" not in content[:100]
    book = CalamineWorkbook.from_filelike(_without_strays(io.BytesIO(content)))
    sheets = {}
    for about in book.sheets_metadata:
        sheet = book.get_sheet_by_name(about.name, load_merged_cells=merges)
        merged = sheet.merged_cell_ranges if merges else []
        shown = about.visible == SheetVisibleEnum.Visible
        sheets[about.name] = sheet.to_python(), sheet.start, merged, shown
    return sheets


def _without_strays(file: io.BytesIO) -> io.BytesIO:
    """An xlsx file less a lone cell far below a table. Calamine would fill the gap."""
    if is_zipfile(file):
        book = ZipFile(file)
        if tall := [name for name in book.namelist() if _is_tall(book, name)]:
            with ZipFile(file := io.BytesIO(), "w") as trimmed:
                for name in book.namelist():
                    xml = book.read(name)
                    trimmed.writestr(name, _trimmed(xml) if name in tall else xml)
    file.seek(0)
    return file


def _is_tall(book: ZipFile, name: str) -> bool:
    last = re.search(rb'<dimension ref="\w+:[A-Z]+(\d+)', book.open(name).read(2000))
    return last is not None and int(last[1]) > max(_FAR, book.getinfo(name).file_size / 100)


def _trimmed(xml: bytes) -> bytes:
    previous, end = 0, xml.rfind(b"</sheetData>")
    for row in re.finditer(rb'<row r="(\d+)"', xml):
        if int(row[1]) > previous + _FAR and xml.count(b"</c>", row.start()) < 3:
            return xml[: row.start()] + xml[end:]
        previous = int(row[1])
    return xml


if __name__ == "__main__":
    load = {"MATLAB file": _load_matlab, "workbook": _load_workbook}[sys.argv[1]]
    pickle.dump(load(Path(sys.argv[2])), sys.stdout.buffer, protocol=5)
