"""What the commands share: how DATA is read, how a run is set up, and where results may go."""

import argparse
import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

    from widesvm.io.table import Table

_LAYOUT = (
    "samples_in",
    "id_column",
    "long",
    "quantity",
    "undetected",
    "sheet",
    "decimal",
    "encoding",
)
_LABELS = ("target", "labels", "labels_sheet", "join", "id_pattern", "cls_order")
_STUDY = (*_LABELS, "groups", "classes", "ignore", "keep")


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
        "--keep", metavar="COL", help="features that would be taken for metadata", **several
    )
    group.add_argument("--join", choices=("id", "position"), help="how to match the labels file")
    group.add_argument("--id-pattern", metavar="REGEX", help="the part of the ids that both share")
    group.add_argument("--labels-sheet", metavar="NAME", help="the sheet that holds the labels")
    group.add_argument(
        "--cls-order", choices=("appearance", "number"), help="how a CLS file names its classes"
    )
    add_layout_arguments(parser)


def add_layout_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("file layout (needed only where a message asks for one)")
    group.add_argument("--samples-in", choices=("rows", "columns"), help="which way round it is")
    group.add_argument("--id-column", metavar="COL", help="the column of sample or gene names")
    group.add_argument(
        "--long", nargs=3, metavar=("SAMPLE", "ASSAY", "VALUE"), help="the columns of a long table"
    )
    group.add_argument("--quantity", metavar="NAME", help="which of a sample's numbers, as iBAQ")
    group.add_argument("--undetected", type=float, metavar="X", help="the number for ND and such")
    group.add_argument("--sheet", metavar="NAME", help="the sheet, variable or AnnData layer")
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
    parser.add_argument("--quiet", action="store_true", help="hide progress")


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


def read_data(
    args: argparse.Namespace, metadata: Iterable[str] = (), keep: Iterable[str] = (), **more: Any
) -> "Table":
    """The table that DATA names, with these columns as metadata and as features."""
    import pyarrow

    from widesvm import datasets
    from widesvm.io.infer.study import NOT_CHOSEN
    from widesvm.io.table import read_study

    options = {name: getattr(args, name) for name in _STUDY} | layout_options(args) | more
    if (args.groups or "").lower() == "none":
        options["groups"] = None
    source, options["target"] = datasets.source(args.data, args.target, args.labels)
    table = read_study(
        source, metadata=list(metadata), include=list(keep), verbose=False, **options
    )
    pyarrow.default_memory_pool().release_unused()  # or it keeps as much again as the table
    decisions = [note for note in table.notes if NOT_CHOSEN not in note]  # that was the user's
    _tell(args, decisions if args.quiet else [table.describe()])
    return table


def read_samples(
    args: argparse.Namespace, features: list[str], codings: Any, absent_ok: bool = False
) -> "pd.DataFrame":
    """A model's features of the samples that DATA names."""
    from widesvm import datasets
    from widesvm.io.table import read_features

    options: dict = layout_options(args) | {"codings": codings, "absent_ok": absent_ok}
    X = read_features(datasets.source(args.data)[0], features, verbose=not args.quiet, **options)
    # The model's own names settle which way round the table is.
    decisions = [note for note in X.attrs["notes"] if not note.startswith("Samples are in")]
    _tell(args, decisions if args.quiet else [])
    return X


def _tell(args: argparse.Namespace, lines: list[str]) -> None:
    """--quiet hides the summary, and never a decision."""
    if lines:
        print(f"{Path(args.data).name}: " + "\n  ".join(lines), file=sys.stderr)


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
