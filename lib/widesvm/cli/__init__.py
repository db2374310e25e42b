"""The `widesvm` command. Its modules import NumPy and the rest only in `run`: --help is quick."""

import argparse
import atexit
import gc
import io
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from typing import Any, NoReturn

import widesvm

COMMANDS = {
    "select": "find a gene panel, measure it on held-out samples, and write a report",
    "predict": "classify new samples with a saved model",
    "validate": "score a saved model on a second, labelled cohort, and write a report",
    "compare": "measure many methods on the same splits, with tests and figures",
}
_EXAMPLES = """examples:
  widesvm select colon --out results
  widesvm select my_data.csv --target diagnosis --out results
  widesvm predict results new_patients.csv > predictions.csv
  widesvm validate results second_cohort.csv --out validation

`widesvm COMMAND --help` lists a command's options."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {_one_line(message)}. See `{self.prog} --help`.\n")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows would refuse a name like β
        sys.stdout.reconfigure(encoding="utf-8")
    layout: dict[str, Any] = {"formatter_class": argparse.RawDescriptionHelpFormatter}
    parser = _Parser(prog="widesvm", description=widesvm.__doc__, epilog=_EXAMPLES, **layout)
    parser.add_argument("--version", action="version", version=f"widesvm {widesvm.__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, purpose in COMMANDS.items():
        command = commands.add_parser(name, help=purpose, allow_abbrev=False, **layout)
        if name in words:
            module = import_module(f"widesvm.cli.{name}")
            command.description = module.__doc__
            command.set_defaults(run=module.run)
            module.add_arguments(command)
    args = parser.parse_args(words or ["--help"])
    if argv is None:  # as the program itself: `kill` then stops workers and removes drafts too
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
        atexit.register(gc.freeze)  # or Python spends half a second tidying modules as it ends
    try:
        with warnings.catch_warnings():
            say_once = cache(say)  # a missing glyph would be reported for every figure
            warnings.showwarning = lambda message, *_, **__: say_once(f"warning: {message}")
            status = args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:  # as after `| head`; Python would complain again when it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        say("interrupted.")
        return 130
    except (ValueError, OSError, MemoryError) as error:
        if os.environ.get("WIDESVM_DEBUG"):
            raise
        say(_cause(error))
        return 1
    return status or 0


def _cause(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror and error.filename:
        return f"{error.filename}: {error.strerror}."
    if isinstance(error, MemoryError):
        return f"Out of memory. {error}"
    return str(error)


def say(message: str) -> None:
    print(f"widesvm: {_one_line(message)}", file=sys.stderr)


def _one_line(text: str) -> str:
    """Messages quote users' files, whose control characters must not reach the terminal."""
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())
