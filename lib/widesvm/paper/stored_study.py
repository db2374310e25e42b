"""The MDSH paper's study at full size. `python -m widesvm.paper` recomputes data/results/."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from widesvm import datasets
from widesvm.evaluation.methods import METHODS, make_method
from widesvm.evaluation.splits import outer_splits
from widesvm.io.results import save_results
from widesvm.study.run import run_study
from widesvm.study.trial import run_trial

TABLES = ("comparison", "ablation", "variants", "shuffled", "reshuffled")
DATASETS = ("colon", "leukemia", "ovarian")
TRIALS = 30
# L1 logistic scored above chance on the first shuffles. New ones tell luck from a leak.
SHUFFLES = {"shuffled": range(TRIALS), "reshuffled": range(TRIALS, TRIALS + 300)}

# Each differs from MDSHSVC() in one setting.
ABLATION: dict[str, dict[str, Any]] = {
    "hgs_only": {"optimizer_params": {"switch": 1.0}},
    "sma_only": {"optimizer_params": {"switch": 0.0}},
    **{f"sparsity={value}": {"sparsity": value} for value in (0, 0.1, 1)},
}
VARIANTS: dict[str, dict[str, Any]] = {
    **{
        f"{name}={value}": {"optimizer_params": {name: value}}
        for name, value in [
            ("switch", 0.5),
            ("alpha", 0),
            ("alpha", 0.5),
            ("transfer", "literal"),
            ("mutation", 0),
            ("mutation", 0.3),
            ("levy", True),
            ("chaotic", True),
        ]
    },
    **{f"density={value}": {"density": value} for value in (0.01, 0.1)},
}


def design(table: str) -> tuple[dict[str, tuple], dict[str, Any], int]:
    """The data sets, methods and number of trials of one table: `run_study`'s first arguments."""
    data = {name: datasets.load(name) for name in DATASETS[: 3 if table in TABLES[:2] else 1]}
    if table not in SHUFFLES:
        return data, estimators(table), TRIALS
    # A new shuffle for each trial: trials that shared one would share its chance correlations.
    X, y = data["colon"]
    shuffles = {
        f"colon_shuffle_{seed}": (X, np.random.default_rng(seed).permutation(y.to_numpy()))
        for seed in SHUFFLES[table]
    }
    return shuffles, estimators(table), 1


def estimators(table: str) -> dict[str, Any]:
    """The methods of one table, by name."""
    if table in ("comparison", "shuffled"):
        return {name: make_method(name) for name in METHODS}
    if table == "reshuffled":
        return {"l1": make_method("l1")}
    changes = {"mdsh": {}, **{"ablation": ABLATION, "variants": VARIANTS}[table]}
    return {name: make_method("mdsh", **options) for name, options in changes.items()}


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m widesvm.paper", description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES)
    parser.add_argument("--out", type=Path, default="data/results", help="default: %(default)s")
    parser.add_argument(
        "--store", default="results/paper", help="keeps finished trials; default: %(default)s"
    )
    parser.add_argument("--jobs", type=int, default=-1, help="processes; default: one a core")
    parser.add_argument("--scheduler", help="the address of a Dask scheduler")
    args = parser.parse_args(argv)
    try:
        designs = {table: design(table) for table in args.tables}  # missing data fails at once
        X, y = datasets.load("colon")
        run_trial(make_method("mdsh", iterations=2), X, y, outer_splits(y)[0])  # compile, untimed
        for table, arguments in designs.items():
            print(f"{table}:", file=sys.stderr)
            study = run_study(*arguments, args.store, args.jobs, args.scheduler, design=False)
            if len(study.failures):
                raise ValueError(f"{table} is incomplete, so its files were left as they were.")
            save_results(study, args.out, table)
    except (OSError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0
