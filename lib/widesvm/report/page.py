"""Run a template notebook on a results folder, and save it as a notebook and as one HTML page."""

import json
from pathlib import Path

import jinja2
import mistune

from widesvm.io.atomic import replacing
from widesvm.report import NOTEBOOK, PAGE
from widesvm.report.cells import run_cells
from widesvm.report.files import require_absent

_HERE = Path(__file__).parent


def write_report(
    folder: str | Path, overwrite: bool = False, *, template: str | Path = "template.ipynb"
) -> Path:
    """Write report.ipynb and report.html beside a saved assessment; return the path of the page.

    `template` is one of the notebooks beside this file, or the absolute path of another. Its
    parameter `folder` tells it where the results are.
    """
    folder = Path(folder).expanduser()
    if not overwrite:
        require_absent(folder, (NOTEBOOK, PAGE))
    notebook = json.loads((_HERE / template).read_bytes())  # importing nbformat can take a second
    run_cells(notebook, {"folder": folder})
    layout = jinja2.Template((_HERE / "page.html.j2").read_text("utf-8"), trim_blocks=True)
    page = layout.render(cells=notebook["cells"], markdown=mistune.html)
    for name, text in ((NOTEBOOK, json.dumps(notebook, indent=1) + "\n"), (PAGE, page)):
        with replacing(folder / name) as draft:
            draft.write_bytes(text.encode())
    return folder / PAGE
