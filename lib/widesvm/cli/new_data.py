"""What `predict` and `validate` share: the model, and how new samples are brought to it."""

import argparse
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from widesvm.cli import options

Read = TypeVar("Read")


def add_model_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", type=options.path, metavar="DIR", help="a results folder, or a model file"
    )


def add_arguments(parser: argparse.ArgumentParser, align: str) -> None:
    """`align` is the default: "check" or "auto"."""
    group = parser.add_argument_group("scale, and class shares")
    scale = group.add_mutually_exclusive_group()
    for flag, value, meaning in (
        ("--align", "auto", "map the cohort onto the training scale if its own differs"),
        ("--always-align", True, "map it even if no difference is seen"),
        ("--as-is", False, "take the values as they are, whatever the checks say"),
    ):
        shown = f"{meaning} (default)" if value == align else meaning
        scale.add_argument(flag, dest="align", action="store_const", const=value, help=shown)
    parser.set_defaults(align=align)
    for flag, meaning in (
        ("--case-share", "the share of the positive class in this cohort, for alignment"),
        ("--prevalence", "its share where the test will be used, for the probabilities"),
    ):
        group.add_argument(flag, type=shares, metavar="SHARE", help=meaning)
    group.add_argument(
        "--allow-absent",
        action="store_true",
        help="treat up to a quarter of the panel as missing values if DATA lacks those genes",
    )


def read_for(model: Any, read: Callable[[list[str]], Read]) -> Read:
    """With the model's optional features too, unless one of them cannot be read."""
    from widesvm.io.predictions import needed_features, useful_features

    needed, useful = needed_features(model), useful_features(model)
    if len(useful) > len(needed):
        with suppress(ValueError):
            return read(useful)
    return read(needed)


def choices(args: argparse.Namespace) -> dict[str, Any]:
    """The keywords of `prediction_table` and `validate`."""
    names = "align", "case_share", "prevalence", "allow_absent"
    return {name: getattr(args, name) for name in names}


def shares(text: str) -> float | dict[str, float]:
    """An argparse `type`: 0.1 or 10%, or a share for each class, as in A=0.2,B=0.8."""

    def share(number: str) -> float:
        value = float(number.removesuffix("%")) / (100 if number.endswith("%") else 1)
        if not 0 < value < 1:
            raise ValueError
        return value

    try:
        if "=" not in text:
            return share(text)
        pairs = re.findall(r"(.+?)=([\d.eE%-]+)(?:,|$)", text)
        return {name: share(number) for name, number in pairs}
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a share between 0 and 1, nor a list such as A=0.2,B=0.8"
        ) from None
