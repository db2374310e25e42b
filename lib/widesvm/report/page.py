"""Run the template notebook on a results folder, and save it as a notebook and as one HTML page."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from nbconvert import HTMLExporter

from widesvm.io.atomic import replacing
from widesvm.notebooks import execute
from widesvm.report import ASSESSMENT, MODEL, NOTEBOOK, PAGE
from widesvm.report.files import require_absent

_HERE = Path(__file__).parent


def write_report(folder: str | Path, overwrite: bool = False) -> Path:
    """Write report.ipynb and report.html beside a saved assessment; return the path of the page."""
    folder = Path(folder).expanduser()
    if not overwrite:
        require_absent(folder, (NOTEBOOK, PAGE))
    # Not in the folder itself, where the kernel would import a user's stray pandas.py.
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        for name in (MODEL, ASSESSMENT):
            shutil.copyfile(folder / name, Path(scratch, name))
        with replacing(folder / NOTEBOOK) as draft:
            execute(_HERE / "template.ipynb", draft, cwd=scratch)
    template = (_HERE / "page.html.j2").read_text(encoding="utf-8")
    exporter = HTMLExporter(raw_template=template, exclude_anchor_links=True)
    page, _ = exporter.from_filename(str(folder / NOTEBOOK))
    with replacing(folder / PAGE) as draft:
        draft.write_bytes(page.encode())
    return folder / PAGE
