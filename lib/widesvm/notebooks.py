"""Run notebooks through papermill: in place, or with other parameters into another folder."""

import argparse
import os
import shutil
import time
import weakref
from pathlib import Path
from tempfile import gettempdir, mkdtemp
from typing import Any

import nbformat
import papermill
import yaml
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager


def execute(
    source: str | Path,
    target: str | Path,
    parameters: dict[str, Any] | None = None,
    cwd: str | Path | None = None,
) -> None:
    """Run `source` with this Python, whatever kernels are registered, and save it as `target`.

    `target` is written only if every cell succeeds, and holds no timings or paths of the run.
    """
    known = papermill.inspect_notebook(str(source)) if parameters else {}
    if unknown := sorted(set(parameters or {}) - set(known)):
        raise ValueError(
            f"{Path(source).name} has no parameter {', '.join(unknown)}; "
            f"it takes {', '.join(known) or 'none'}."
        )
    notebook = papermill.execute_notebook(
        str(source),
        None,
        parameters,
        kernel_name="python3",
        cwd=str(cwd or Path(source).parent),
        progress_bar=False,
        shutdown_kernel="immediate",
        kernel_manager_class=_ThisPython,
        extra_arguments=["--IPKernelApp.log_level=ERROR"],
    )
    notebook.metadata = {"kernelspec": notebook.metadata.kernelspec}
    for cell in notebook.cells:
        cell.metadata = {"tags": tags} if (tags := cell.metadata.get("tags")) else {}
    nbformat.write(nbformat.from_dict(notebook), target)


class _ThisPython(AsyncKernelManager):
    def __init__(self, **options: Any) -> None:
        # Socket files open no port. Their paths hold about 100 bytes; past that, localhost serves.
        if os.name == "posix" and len(os.fsencode(gettempdir())) <= 75:
            sockets = mkdtemp(prefix="widesvm")
            weakref.finalize(self, shutil.rmtree, sockets, ignore_errors=True)
            options |= {"transport": "ipc", "ip": f"{sockets}/k"}
        # With no folders to search, "python3" means the ipykernel of this interpreter.
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m widesvm.notebooks", description=__doc__)
    parser.add_argument("notebooks", nargs="+", type=Path)
    parser.add_argument("-p", nargs=2, action="append", default=[], metavar=("NAME", "VALUE"))
    parser.add_argument("--out", type=Path, help="folder for the copies and their figures")
    args = parser.parse_args()
    if args.p and not args.out:
        parser.error("-p needs --out FOLDER, so that the notebook and its figures stay as they are")
    if args.out:
        os.environ.setdefault("WIDESVM_FIGURES", str(args.out.resolve()))
    parameters = {name: yaml.safe_load(value) for name, value in args.p}
    for path in args.notebooks:
        folder = args.out or path.parent
        folder.mkdir(parents=True, exist_ok=True)
        start = time.perf_counter()
        try:
            execute(path, folder / path.name, parameters)
        except (ValueError, OSError, papermill.PapermillExecutionError) as error:
            parser.exit(1, f"{path}: {error}\n")
        print(f"{path}: {time.perf_counter() - start:.0f} s", flush=True)


if __name__ == "__main__":
    main()
