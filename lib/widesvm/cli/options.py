"""What the commands share: how DATA is read, how a run is set up, and where results may go."""

import argparse
import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from widesvm.io.table import Table

_LAYOUT = ("samples_in", "id_column", "sheet", "decimal", "encoding")
_STUDY = ("target", "labels", "groups", "classes", "ignore", "keep")


def add_data_arguments(parser: argparse.ArgumentParser) -> None:
    """DATA, and every option of `read_data`."""
    parser.add_argument(
        "data",
        metavar="DATA",
        help="a file, or a built-in name: colon, srbct, heart, leukemia, ...",
    )
    group = parser.add_argument_group("labels and features")
    group.add_argument("--target", metavar="COL", help="the column or row that holds the labels")
    group.add_argument("--labels", metavar="FILE", help="a second file that holds the labels")
    group.add_argument(
        "--groups", metavar="COL", help="patient ids: no patient is split between training and test"
    )
    several: dict[str, Any] = {"nargs": "+", "action": "extend"}
    group.add_argument("--classes", metavar="LABEL", help="keep only these classes", **several)
    group.add_argument("--ignore", metavar="COL", help="columns that are not features", **several)
    group.add_argument(
        "--keep", metavar="COL", help="features that look like an id or the label", **several
    )
    add_layout_arguments(parser)


def add_layout_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("file layout (needed only where a message asks for one)")
    group.add_argument("--samples-in", choices=("rows", "columns"), help="which way round it is")
    group.add_argument("--id-column", metavar="COL", help="the column of sample or gene names")
    group.add_argument("--sheet", metavar="NAME", help="the Excel sheet or MATLAB variable")
    group.add_argument("--decimal", choices=(".", ","), metavar="MARK", help="'.' or ','")
    group.add_argument("--encoding", metavar="NAME", help="of a text file, such as cp1251")


def add_run_arguments(parser: argparse.ArgumentParser) -> None:
    """--out, --overwrite, --seed, --jobs (as joblib's n_jobs) and --quiet."""
    parser.add_argument("--out", required=True, type=path, metavar="DIR", help="the results folder")
    parser.add_argument("--overwrite", action="store_true", help="replace earlier results in DIR")
    parser.add_argument(
        "--seed", type=whole_number(0, 2**32 - 1), default=0, metavar="N", help="(default: 0)"
    )
    parser.add_argument(
        "--jobs",
        type=lambda text: -1 if text == "-1" else whole_number(1)(text),
        default=-1,
        metavar="N",
        help="cores to use; results do not depend on it (default: all)",
    )
    parser.add_argument("--quiet", action="store_true", help="print only results and errors")


def whole_number(low: int, high: float = float("inf")) -> Callable[[str], int]:
    """An argparse `type`."""

    def parse(text: str) -> int:
        if not text.isdecimal() or not low <= int(text) <= high:
            span = f"{low} or more" if high == float("inf") else f"from {low} to {high}"
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number {span}")
        return int(text)

    return parse


def path(text: str) -> Path:
    """An argparse `type`. An unset shell variable gives "", which Path would take for "."."""
    if not text:
        raise argparse.ArgumentTypeError("the path is empty")
    return Path(os.path.expanduser(text))  # noqa: PTH111 (Path's own raises on an unknown user)


def layout_options(args: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(args, name) for name in _LAYOUT}


def read_data(args: argparse.Namespace) -> "Table":
    """The table that DATA names."""
    import pyarrow

    from widesvm import datasets
    from widesvm.io.table import read_study

    options = {name: getattr(args, name) for name in _STUDY} | layout_options(args)
    if datasets.is_builtin(args.data):
        return read_builtin(args.data, options, args.quiet)
    table = read_study(args.data, verbose=not args.quiet, **options)
    pyarrow.default_memory_pool().release_unused()  # or it keeps as much again as the table
    return table


def read_builtin(name: str, options: dict[str, Any], quiet: bool) -> "Table":
    from widesvm import datasets
    from widesvm.io.table import Table

    name, classes, ignore = name.lower(), options.pop("classes", None), options.pop("ignore", None)
    if given := [option for option, value in options.items() if value is not None]:
        raise ValueError(f"--{given[0].replace('_', '-')} is for files, and {name} is built in.")
    X, y = datasets.load(name)
    labels = y.astype(str).str.casefold()
    unknown = [label for label in classes or [] if label.casefold() not in set(labels)]
    if unknown := unknown + [column for column in ignore or [] if column not in X]:
        raise ValueError(f"{name} has no class or feature called {unknown[0]!r}.")
    X = X.drop(columns=ignore or [])
    X.index = y.index = (X.index + 1).astype(str)
    kept = labels.isin([label.casefold() for label in classes or labels]).to_numpy()
    codings = {column: c for column, c in datasets.CODINGS.get(name, {}).items() if column in X}
    table = Table(X=X[kept], y=y[kept], codings=codings)
    if not quiet:
        print(f"{name}: {table.describe()}", file=sys.stderr)
    return table


def affordable_jobs(args: argparse.Namespace, each: float, job: str) -> int:
    """--jobs, or as many processes of `each` bytes as the memory holds. If none, refuse `job`."""
    from joblib import effective_n_jobs

    from widesvm.io.limits import free_memory, require_memory

    require_memory(each, job)
    return max(min(effective_n_jobs(args.jobs), int(free_memory() // each)), 1)


def check_output(args: argparse.Namespace, names: Iterable[str]) -> None:
    """Refuse, before any work, to write `names` where that would fail or destroy something.

    Nothing is created here. With --overwrite, a command replaces those names and no other file.
    """
    nearest = next(p for p in (args.out, *args.out.absolute().parents) if os.path.lexists(p))
    if not nearest.is_dir():
        raise NotADirectoryError(f"--out needs a folder, and {nearest} is not one.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise PermissionError(f"Results cannot be written in {nearest}: it is read-only.")
    inputs = [path(name) for name in (args.data, args.labels) if name]
    present = [args.out / name for name in names if os.path.lexists(args.out / name)]
    for target in filter(Path.exists, present):
        if any(source.exists() and source.samefile(target) for source in inputs):
            raise FileExistsError(f"A result would replace the input {target}. Change --out.")
        if target.is_dir():
            raise IsADirectoryError(f"A result would replace the folder {target}. Change --out.")
    if present and not args.overwrite:
        raise FileExistsError(
            f"{present[0]} already exists. Choose another --out, or replace it with --overwrite."
        )
