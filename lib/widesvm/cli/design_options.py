"""The options by which a command is told the design of a study."""

import argparse
from typing import Any


def add_batch_argument(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    group = parser.add_argument_group("study design (recognised by default; see --groups too)")
    group.add_argument(
        "--batch",
        nargs="+",
        action="extend",
        metavar="COL",
        help="plates, sites or studies, within which the classes are compared; or none",
    )
    return group


def add_arguments(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    group = add_batch_argument(parser)
    group.add_argument(
        "--normalise",
        "--normalize",
        type=str.lower,
        choices=("auto", "counts", "level", "none"),
        default="auto",
        help="per sample: read counts by size factors, or the overall level by quantiles",
    )
    return group


def batch_columns(args: argparse.Namespace) -> list[str]:
    return [name for name in args.batch or () if name.lower() != "none"]


def given(args: argparse.Namespace) -> dict[str, Any]:
    """As arguments of `assess`. A column of groups comes with the table."""
    return {
        "groups": "none" if (args.groups or "").lower() == "none" else None,
        "batch": batch_columns(args) or ("none" if args.batch else None),
    } | ({"normalise": args.normalise} if "normalise" in args else {})
