"""Find a gene panel, measure it on held-out samples, and write a report.

DIR receives report.html (start there), report.ipynb, panel.csv, formula.csv, heldout.csv,
summary.json, assessment.npz, and model.npz for `widesvm predict`.

examples:
  widesvm select colon --out results
  widesvm select my_data.xlsx --target diagnosis --groups patient --out results
  widesvm select expression.csv --labels samples.csv --max-features 8 --out results
"""

import argparse
from pathlib import Path
from typing import Any

from widesvm import report
from widesvm.cli import design_options, options
from widesvm.cli.conclusion import conclude
from widesvm.cli.new_data import shares
from widesvm.cli.options import whole_number
from widesvm.evaluation.methods import SEARCHES

METHODS = ("panel", *(name for name in SEARCHES if name != "random"))
_COPIES_MEMORY = 2.5e9  # bytes; unless --jobs asks, a large table is not copied for every core
_PANEL_OPTIONS, _SEARCH_OPTIONS = ("include",), ("population", "iterations")
_CHOICES = ("positive", "prevalence", "sensitivity", "specificity")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_data_arguments(parser)
    options.add_run_arguments(parser)
    parser.add_argument("--no-report", action="store_true", help="skip report.html and .ipynb")
    design_options.add_arguments(parser).add_argument(
        "--covariates",
        nargs="+",
        action="extend",
        metavar="COL",
        help="clinical variables: measure what the panel adds to them",
    )
    test = parser.add_argument_group("two classes")
    test.add_argument("--positive", metavar="CLASS", help="the class to detect (default: by name)")
    for flag, meaning in (
        ("--prevalence", "its share where the model will be used, for the probabilities"),
        ("--sensitivity", "move the threshold to aim at this, such as 0.9"),
        ("--specificity", "or at this"),
    ):
        test.add_argument(
            flag, type=shares if flag == "--prevalence" else float, metavar="X", help=meaning
        )
    method = parser.add_argument_group("method")
    method.add_argument(
        "--method",
        type=str.lower,
        choices=METHODS,
        default="panel",
        metavar="NAME",
        help=f"panel (default), or a search: {', '.join(METHODS[1:])}",
    )
    method.add_argument(
        "--include", nargs="+", action="extend", metavar="GENE", help="panel: always keep these"
    )
    effort = parser.add_argument_group("effort (by default, set by the table's size)")
    for group, flag, low, meaning in (
        (
            method,
            "--max-features",
            1,
            "the most genes (default: by the classes; a search has no cap)",
        ),
        (method, "--population", 2, "searches: agents (default: 50)"),
        (method, "--iterations", 0, "searches: iterations (default: 200)"),
        (effort, "--repeats", 1, "rounds of 5-fold cross-validation"),
        (
            effort,
            "--shuffles",
            0,
            "reruns on shuffled labels: 19 or more, or 0 to shuffle only held-out labels",
        ),
    ):
        group.add_argument(flag, type=whole_number(low), metavar="N", help=meaning)


def run(args: argparse.Namespace) -> None:
    parameters = _parameters(args)
    options.check_output(args, report.NAMES)
    columns = [*design_options.batch_columns(args), *(args.covariates or ())]
    table = options.read_data(args, metadata=columns, keep=args.include or ())

    from widesvm.assessment.assess import assess
    from widesvm.assessment.effort import LIBRARY_MEMORY, fit_memory
    from widesvm.evaluation.methods import make_method
    from widesvm.report import wording
    from widesvm.report.files import save_assessment

    estimator = make_method(args.method, **parameters)
    memory = fit_memory(estimator, table.X.shape, table.y.nunique())
    n_jobs = options.affordable_jobs(args, memory, "Selection")
    if args.jobs == -1:
        n_jobs = min(n_jobs, max(int(_COPIES_MEMORY // (memory - LIBRARY_MEMORY)), 2))
    effort = {"repeats": args.repeats, "shuffles": args.shuffles, "n_jobs": n_jobs}
    given = design_options.given(args) | {
        name: getattr(args, name) for name in (*_CHOICES, "covariates")
    }
    assessment = assess(
        table, method=estimator, seed=args.seed, progress=not args.quiet, **effort, **given
    )
    assessment.summary["data"]["name"] = Path(args.data).name
    save_assessment(assessment, args.out, args.overwrite)

    conclude(args, wording.figures(assessment.summary), wording.verdict(assessment.summary))


def _parameters(args: argparse.Namespace) -> dict[str, Any]:
    given = {
        name: value
        for name in (*_PANEL_OPTIONS, *_SEARCH_OPTIONS)
        if (value := getattr(args, name)) is not None
    }
    for name in given:
        if (name in _PANEL_OPTIONS) != (args.method == "panel"):
            raise ValueError(
                f"--{name.replace('_', '-')} does not apply to --method {args.method}."
            )
    if args.method != "panel":  # the verdict is on balanced accuracy, so the search aims at that
        given["class_weight"] = "balanced"
    return given | ({"max_features": args.max_features} if args.max_features else {})
