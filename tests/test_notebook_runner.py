import json
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from papermill import PapermillExecutionError

from widesvm.notebooks import execute

ROOT = Path(__file__).parents[1]
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))


@pytest.fixture
def notebook(tmp_path):
    cells = [
        nbformat.v4.new_code_cell("size = 1", metadata={"tags": ["parameters"]}),
        nbformat.v4.new_code_cell("import sys\nprint(6 // size, sys.prefix)"),
    ]
    kernel = {"name": "python3", "language": "python", "display_name": "Python 3"}
    path = tmp_path / "small.ipynb"
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)
    return path


def test_it_runs_in_this_python_even_if_another_kernel_is_registered(notebook, monkeypatch):
    stale = notebook.parent / "kernels" / "python3"
    stale.mkdir(parents=True)
    spec = {"argv": ["false"], "language": "python", "display_name": "gone"}
    (stale / "kernel.json").write_text(json.dumps(spec))
    monkeypatch.setenv("JUPYTER_PATH", str(notebook.parent))
    execute(notebook, notebook, {"size": 2})
    assert nbformat.read(notebook, 4).cells[-1].outputs[0].text == f"3 {sys.prefix}\n"


def test_a_misspelt_parameter_is_an_error(notebook):
    with pytest.raises(ValueError, match="no parameter sise; it takes size"):
        execute(notebook, notebook, {"sise": 2})


def test_a_failed_run_leaves_the_notebook_alone(notebook):
    before = notebook.read_bytes()
    with pytest.raises(PapermillExecutionError):
        execute(notebook, notebook, {"size": 0})
    assert notebook.read_bytes() == before


def test_parameters_never_overwrite_the_source_or_its_figures(notebook):
    command = [sys.executable, "-m", "widesvm.notebooks", notebook, "-p", "size", "2"]
    refused = subprocess.run(command, capture_output=True, text=True)
    assert refused.returncode != 0
    assert "--out" in refused.stderr


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_committed_notebooks_are_executed_with_their_defaults(path):
    """nbval compares nothing in a notebook that was saved without outputs."""
    code = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    tags = [tag for cell in code for tag in cell.metadata.get("tags", [])]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert any(cell.outputs for cell in code)
    assert tags == code[0].metadata.tags == ["parameters"]
