"""Run a template notebook on a results folder, and save it as a notebook and as one HTML page."""

import json
from pathlib import Path

import jinja2
import mistune

from widesvm.io.atomic import replacing
from widesvm.report import ASSESSMENT, NOTEBOOK, PAGE
from widesvm.report.cells import run_cells
from widesvm.report.folder import require_absent

_HERE = Path(__file__).parent


def write_report(
    folder: str | Path, overwrite: bool = False, *, template: str | Path | None = None
) -> Path:
    """Write report.ipynb and report.html beside a saved assessment or validation.

    Returns the path of the page. `template` is the absolute path of a notebook to use in place of
    ours. Its parameter `folder` tells it where the results are.
    """
    folder = Path(folder).expanduser()
    if not overwrite:
        require_absent(folder, (NOTEBOOK, PAGE))
    template = (
        template or ("template" if (folder / ASSESSMENT).exists() else "validation") + ".ipynb"
    )
    notebook = json.loads((_HERE / template).read_bytes())  # importing nbformat can take a second
    run_cells(notebook, {"folder": folder})
    layout = jinja2.Template((_HERE / "page.html.j2").read_text("utf-8"), trim_blocks=True)
    page = layout.render(cells=notebook["cells"], markdown=mistune.html)
    for name, text in ((NOTEBOOK, json.dumps(notebook, indent=1) + "\n"), (PAGE, page)):
        with replacing(folder / name) as draft:
            draft.write_bytes(text.encode())
    return folder / PAGE
