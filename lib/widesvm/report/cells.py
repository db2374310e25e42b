"""Run a notebook's cells in this process. A kernel would import every library a second time."""

import ast
import base64
import io
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.figure import Figure


def run_cells(notebook: dict, parameters: dict[str, Any]) -> None:
    """Fill in the outputs of `notebook`, the JSON of an .ipynb file, as Jupyter would.

    A cell shows what it prints, its last expression, and the figures that it opens. Lines of
    IPython magic are skipped. `parameters` replace those of the cell tagged so, and are not saved.
    """
    names: dict[str, Any] = {"__name__": "__report__"}
    cells = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
    with _no_windows(), plt.style.context("default"), warnings.catch_warnings():
        for count, cell in enumerate(cells, 1):
            cell.update(execution_count=count, outputs=_run("".join(cell["source"]), names, count))
            if "parameters" in cell["metadata"].get("tags", ()):
                names |= parameters


@contextmanager
def _no_windows() -> Iterator[None]:
    callers = plt.get_backend()
    plt.switch_backend(callers)  # Jupyter's sets itself up only if it is the first to be loaded
    plt.switch_backend("agg")
    try:
        yield
    finally:
        plt.switch_backend(callers)


def _run(source: str, names: dict[str, Any], count: int) -> list[dict]:
    code = ast.parse("\n".join(line for line in source.split("\n") if not line.startswith("%")))
    last = code.body[-1] if code.body else None
    shown = ast.Expression(last.value) if isinstance(last, ast.Expr) else None
    code.body = code.body[:-1] if shown else code.body
    callers = set(plt.get_fignums())
    try:
        with redirect_stdout(io.StringIO()) as printed:
            exec(compile(code, f"<cell {count}>", "exec"), names)
            value = eval(compile(shown, f"<cell {count}>", "eval"), names) if shown else None
    finally:
        figures = [plt.figure(number) for number in plt.get_fignums() if number not in callers]
        for figure in figures:
            plt.close(figure)

    outputs: list[dict] = []
    if text := printed.getvalue():
        outputs.append({"output_type": "stream", "name": "stdout", "text": text})
    if value is not None:
        html = {"text/html": value._repr_html_()} if hasattr(value, "_repr_html_") else {}
        result = {"data": {"text/plain": repr(value), **html}, "metadata": {}}
        outputs.append({"output_type": "execute_result", "execution_count": count, **result})
    return outputs + [_picture(figure) for figure in figures]


def _picture(figure: Figure) -> dict:
    """At twice the size that it is shown, for sharp screens."""
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=2 * figure.dpi, bbox_inches="tight")
    width, height = (pixels // 2 for pixels in struct.unpack_from(">II", png.getvalue(), 16))
    data = {"image/png": base64.b64encode(png.getvalue()).decode(), "text/plain": repr(figure)}
    size = {"image/png": {"width": width, "height": height}}
    return {"output_type": "display_data", "data": data, "metadata": size}
