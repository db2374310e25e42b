"""How `select` and `validate` end, once their tables are saved."""

import argparse
import sys

from widesvm import report


def conclude(args: argparse.Namespace, figures: dict[str, str], *sentences: str) -> None:
    """Print the results, and write the report."""
    lines = [f"{name:28}{value}" for name, value in figures.items()]
    try:
        print(*lines, *sentences, sep="\n", flush=True)
    finally:  # a closed pipe is no reason to go without the report
        if not args.no_report:
            _write_report(args)
    if not args.quiet:
        print(f"Wrote {args.out if args.no_report else args.out / report.PAGE}", file=sys.stderr)


def _write_report(args: argparse.Namespace) -> None:
    try:
        from widesvm.report.page import write_report

        write_report(args.out)
    except Exception as error:  # a cell may raise anything
        raise OSError(
            f"The results are saved in {args.out}, but the report failed: {error}"
        ) from error
