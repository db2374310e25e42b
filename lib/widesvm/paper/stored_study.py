"""The MDSH paper's study at full size. `python -m widesvm.paper` recomputes data/results/."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from widesvm import datasets
from widesvm.evaluation.methods import METHODS, SEARCHES, make_method
from widesvm.evaluation.splits import outer_splits
from widesvm.io.results import load_results, save_results
from widesvm.study.results import Study
from widesvm.study.run import run_study
from widesvm.study.trial import run_trial

TABLES = ("comparison", "ablation", "capped", "variants", "shuffled", "reshuffled")
DATASETS = ("colon", "leukemia", "ovarian")
TRIALS = 30
CAP = 20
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
            ("mutate", "after"),
            ("levy", True),
            ("chaotic", True),
        ]
    },
    **{f"density={value}": {"density": value} for value in (0.01, 0.1)},
}


def design(table: str) -> tuple[dict[str, tuple], dict[str, Any], int]:
    """The data sets, methods and number of trials of one table: `run_study`'s first arguments."""
    data = {name: datasets.load(name) for name in DATASETS[: 3 if table in TABLES[:3] else 1]}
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
    if table == "capped":
        return {name: make_method(name, max_features=CAP) for name in SEARCHES}
    if table == "reshuffled":
        return {"l1": make_method("l1")}
    changes = {"mdsh": {}, **{"ablation": ABLATION, "variants": VARIANTS}[table]}
    return {name: make_method("mdsh", **options) for name, options in changes.items()}


def updated(old: Study, new: Study, order: list[str]) -> Study:
    """`old` with the methods of `new` replaced or added."""
    if old.settings["datasets"] != new.settings["datasets"]:
        raise ValueError("The stored table is of other data: recompute all its methods.")
    methods = old.settings["methods"] | new.settings["methods"]
    order = [name for name in order if name in methods]
    places = {"dataset": pd.Index(list(new.settings["datasets"])), "method": pd.Index(order)}

    def merged(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
        rows = pd.concat([before[~before["method"].isin(list(new.settings["methods"]))], after])
        ranks = [places[column].get_indexer(rows[column]) for column in ("method", "dataset")]
        return rows.iloc[np.lexsort(ranks)].reset_index(drop=True)

    tables = merged(old.trials, new.trials), merged(old.curves, new.curves)
    settings = old.settings | {"methods": {name: methods[name] for name in order}}
    return Study(*tables, merged(old.genes, new.genes), settings)


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m widesvm.paper", description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES)
    parser.add_argument("--methods", nargs="+", help="recompute only these, and keep the others")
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
        for name in METHODS:  # compile, untimed
            run_trial(make_method(name, population=20, iterations=10), X, y, outer_splits(y)[0])
        for table, (data, methods, trials) in designs.items():
            print(f"{table}:", file=sys.stderr)
            chosen = {name: methods[name] for name in methods if name in (args.methods or methods)}
            where = args.store, args.jobs, args.scheduler
            study = run_study(data, chosen, trials, *where, design=False)
            if len(study.failures):
                raise ValueError(f"{table} is incomplete, so its files were left as they were.")
            if len(chosen) < len(methods):
                study = updated(load_results(args.out, table), study, list(methods))
            save_results(study, args.out, table)
    except (OSError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0
