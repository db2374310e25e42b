import re
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest

from widesvm.notebooks import execute

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"


def shown(notebook):
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    return [out.data["text/markdown"] for out in outputs if "text/markdown" in out.get("data", {})]


@pytest.mark.parametrize("path", sorted(NOTEBOOKS.glob("findings/*.md")), ids=lambda p: p.stem)
def test_the_committed_notebook_shows_every_finding_as_written(path):
    written = re.split(r"^# .+$", path.read_text("utf-8"), flags=re.MULTILINE)[1:]
    committed = shown(nbformat.read(NOTEBOOKS / f"{path.stem}.ipynb", 4))
    assert written
    assert [text for text in written if text.strip() not in committed] == []


def test_on_another_table_the_heart_notebook_keeps_no_finding(tmp_path):
    rng = np.random.default_rng(0)
    trial = pd.DataFrame(rng.normal(size=(150, 3)), columns=["dose", "weight", "pulse"])
    trial["pulse"] += trial["weight"]
    trial["relapse"] = np.where(trial["dose"] + rng.normal(size=150) > 0, "yes", "no")
    trial.to_csv(tmp_path / "trial.csv", index=False)
    # As in JupyterLab: the parameters are edited where they stand, and nothing is injected.
    notebook = nbformat.read(NOTEBOOKS / "03_heart_statistics.ipynb", 4)
    edits = f"\ndata, target, figure_formats = {str(tmp_path / 'trial.csv')!r}, 'relapse', ''"
    notebook.cells[1].source += edits
    nbformat.write(notebook, mine := tmp_path / "mine.ipynb")

    execute(mine, mine)

    notebook = nbformat.read(mine, 4)
    prose = [cell.source for cell in notebook.cells if cell.cell_type == "markdown"]
    printed = "".join(o.get("text", "") for c in notebook.cells for o in c.get("outputs", []))
    assert "p < 0.05 for: dose\n" in printed
    assert not re.search(
        "tobacco|ldl|adiposity|famil", " ".join([*prose, *shown(notebook), printed])
    )
