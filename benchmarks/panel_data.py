"""The cohorts of PanelSVC's benchmarks, as arrays. data/README.md says where to get them."""

import argparse
from contextlib import suppress
from pathlib import Path

import pandas as pd

from widesvm import datasets

ROOT = Path(__file__).parents[1]
COHORTS = ("colon", "srbct", "prostate", "breast", "leukemia", "ovarian", "cns")


def add_folders(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--further", type=Path, default=ROOT / "results" / "further")
    parser.add_argument("--classes", type=Path, default=ROOT / "results" / "multiclass")


def named() -> dict[str, tuple]:
    """Those of COHORTS that are at hand."""
    found = {}
    for name in COHORTS:
        with suppress(FileNotFoundError):
            found[name] = tuple(part.to_numpy() for part in datasets.load(name))
    return found


def in_folder(folder: Path) -> dict[str, tuple]:
    tables = {path.name.split(".")[0]: pd.read_csv(path) for path in sorted(folder.glob("*.csv*"))}
    return {
        name: (rows.drop(columns="class").to_numpy(), rows["class"].to_numpy())
        for name, rows in tables.items()
    }


def every_cohort(args: argparse.Namespace) -> dict[str, tuple]:
    return named() | in_folder(args.further) | in_folder(args.classes)
