"""Measure many methods on the same held-out splits, and write tables, tests and figures.

Each finished trial is kept in DIR/trials. Run the command again to resume it, or to
add trials or methods.

examples:
  widesvm compare colon --out study --trials 5 --iterations 20
  widesvm compare my_data.csv --out study --methods panel mdsh l1 --groups patient
"""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from widesvm.cli import design_options, options
from widesvm.cli.options import whole_number
from widesvm.evaluation.methods import METHODS

METRICS = {
    "balanced_accuracy": "Held-out balanced accuracy",
    "auc": "Held-out AUC",
    "accuracy": "Held-out accuracy",
    "macro_f1": "Held-out macro-F1",
    "n_features": "Features used",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_data_arguments(parser)
    options.add_run_arguments(parser)
    design_options.add_arguments(parser)
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run the trials on a Dask cluster")
    study = parser.add_argument_group("study")
    search = parser.add_argument_group("searches (mdsh, ga, pso, gwo, hho, random)")
    name: dict[str, Any] = {"type": str.lower, "choices": METHODS, "metavar": "NAME"}
    listed = f"any of {', '.join(METHODS)} (default: all)"
    study.add_argument("--methods", nargs="+", action="extend", help=listed, **name)
    for group, flag, low, default, meaning in (
        (study, "--trials", 1, 30, "held-out splits"),
        (study, "--folds", 2, 5, "splits in a round"),
        (search, "--population", 2, 50, "agents"),
        (search, "--iterations", 0, 200, "with the agents, they set the budget"),
    ):
        text = f"{meaning} (default: {default})"
        group.add_argument(flag, type=whole_number(low), default=default, metavar="N", help=text)
    search.add_argument(
        "--sparsity", type=float, default=0.01, metavar="X", help="the paper's λ (default: 0.01)"
    )
    study.add_argument(
        "--max-features", type=whole_number(1), metavar="N", help="a cap for all methods but linear"
    )
    study.add_argument(
        "--baseline", help="the others are tested against it (default: mdsh, or the first)", **name
    )
    study.add_argument(
        "--metric",
        choices=METRICS,
        default="balanced_accuracy",
        metavar="NAME",
        help=f"what is tested: {', '.join(METRICS)} (default: the first)",
    )


def run(args: argparse.Namespace) -> int:
    names = list(dict.fromkeys(args.methods or METHODS))
    baseline = args.baseline or ("mdsh" if "mdsh" in names else names[0])
    if baseline not in names:
        raise ValueError(f"--baseline {baseline} is not among the --methods.")

    from widesvm.assessment.effort import fit_memory
    from widesvm.cli import compare_files
    from widesvm.estimators.base import check_number
    from widesvm.evaluation.methods import make_method
    from widesvm.evaluation.tables import summary_table
    from widesvm.study.run import run_study, study_data, study_settings

    check_number("--sparsity", args.sparsity)
    record = args.out / "comparison.json"
    replace = argparse.Namespace(**{**vars(args), "overwrite": args.overwrite or record.is_file()})
    options.check_output(replace, compare_files.NAMES)
    table = options.read_data(args, metadata=design_options.batch_columns(args))
    name = " ".join(Path(args.data).name.encode(errors="replace").decode().split())
    data = {name: study_data(name, table, design_options.given(args))}
    search = {key: getattr(args, key) for key in ("population", "iterations", "sparsity")}
    if args.max_features:
        search["max_features"] = args.max_features
    methods = {method: make_method(method, **search) for method in names}
    protocol = {"trials": args.trials, "folds": args.folds, "seed": args.seed}
    if record.is_file() and not args.overwrite:
        _require_extension(record, study_settings(data, methods, **protocol))

    memory = max(fit_memory(each, table.X.shape, table.y.nunique()) for each in methods.values())
    study = run_study(
        data,
        methods,
        store=args.out / "trials",
        n_jobs=None if args.scheduler else options.affordable_jobs(args, memory, "A trial"),
        scheduler=args.scheduler,
        progress=not args.quiet,
        **protocol,
    )
    if study.trials.empty:
        raise ValueError("No trial finished, so there are no results.")
    compare_files.write(study, args.out, table.X.columns, baseline, args.metric, METRICS)
    print(summary_table(study.summary()).droplevel("Data").reset_index().to_string(index=False))
    if not args.quiet:
        print(f"Tables and figures are in {args.out}", file=sys.stderr)
    return 1 if len(study.failures) else 0


def _require_extension(record: Path, new: dict[str, Any]) -> None:
    """Earlier tables may be rewritten unasked only by a study that holds all of their trials."""
    try:
        old = json.loads(record.read_bytes())
        changes = {
            "another design or other data": [*old["datasets"].values()]
            != [*new["datasets"].values()],
            "other splits": (old["seed"], old["folds"]) != (new["seed"], new["folds"]),
            "more trials": old["trials"] > new["trials"],
            "other methods or settings": any(
                json.dumps(settings) != json.dumps(new["methods"].get(method))
                for method, settings in old["methods"].items()
            ),
            "other library versions": old["versions"] != new["versions"],
        }
        found = [f"a study with {change}" for change, differs in changes.items() if differs]
    except (ValueError, KeyError, TypeError, AttributeError):
        found = [f"a {record.name} that is not a study"]
    if found:
        raise FileExistsError(
            f"{record.parent} holds {found[0]}. "
            "Choose another --out, or replace it with --overwrite."
        )
