"""Cells that run in this process, against the same cells in a Jupyter kernel."""

import base64
import io
import json
import warnings

import matplotlib.pyplot as plt
import nbformat
import pytest

from widesvm.notebooks import execute
from widesvm.plots.style import use_style
from widesvm.report.cells import run_cells

PLOT = "import matplotlib.pyplot as plt\nfigure, ax = plt.subplots(figsize=(2, 1))"


def notebook(*sources):
    cells = [nbformat.v4.new_code_cell(source) for source in sources]
    cells[0].metadata.tags = ["parameters"]
    kernel = {"name": "python3", "language": "python", "display_name": "Python 3"}
    return json.loads(
        nbformat.writes(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}))
    )


def outputs(book):
    return [
        [(out.output_type, out.get("text"), {**out.get("data", {})}) for out in cell.outputs]
        for cell in nbformat.reads(json.dumps(book), 4).cells
    ]


def test_outputs_are_a_kernels_and_the_kernel_still_shows_figures_afterwards(tmp_path):
    block = "from widesvm.report.blocks import paragraphs\nparagraphs('a < b')"
    book = notebook("size = 2", "%precision\nprint(size)\nsize * 'β'", "None", "", block)
    nested = f"from widesvm.report.cells import run_cells\nrun_cells({notebook(PLOT)!r}, {{}})"
    path = tmp_path / "book.ipynb"
    path.write_text(
        json.dumps({**book, "cells": book["cells"] + notebook("", nested, PLOT)["cells"][1:]})
    )
    execute(path, path)
    *expected, of_nested, afterwards = outputs(json.loads(path.read_bytes()))

    run_cells(book, {})

    nbformat.validate(book)
    assert outputs(book) == expected
    assert of_nested == []
    assert "image/png" in afterwards[0][2]


def test_parameters_are_used_and_not_saved():
    book = notebook("folder = '.'", "len(folder)")
    run_cells(book, {"folder": "/private"})
    assert outputs(book)[1][0][2] == {"text/plain": "8"}
    assert "/private" not in json.dumps(book)


def test_a_warning_goes_to_the_caller_and_its_path_stays_out_of_the_notebook():
    book = notebook("import warnings\nwarnings.warn('IProgress not found')")
    with pytest.warns(UserWarning, match="IProgress"):
        run_cells(book, {})
    assert outputs(book) == [[]]


def test_the_callers_figures_and_settings_are_left_alone():
    def state():
        with plt.rc_context({"text.parse_math": True}):
            ticks = type(plt.Figure().add_subplot(xscale="log").xaxis.get_major_formatter())
        return plt.get_fignums(), dict(plt.rcParams), list(warnings.filters), ticks.__name__

    mine = plt.figure()
    before = state()
    setup = (
        f"import warnings\nwarnings.simplefilter('ignore')\nfrom {use_style.__module__} import *"
    )
    book = notebook(setup, f"use_style()\n{PLOT}")
    run_cells(book, {})
    assert state() == before
    assert before[-1] == "LogFormatterSciNotation"
    plt.close(mine)
    (picture,) = book["cells"][1]["outputs"]
    pixels = plt.imread(io.BytesIO(base64.b64decode(picture["data"]["image/png"])))
    assert picture["metadata"]["image/png"]["width"] == pixels.shape[1] // 2
    assert 190 < pixels.shape[1] // 2 < 220
