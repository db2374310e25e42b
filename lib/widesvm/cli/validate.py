"""Score a saved model on a labelled cohort that it has not seen, and write a report.

The model is not refitted, and the labels are used only for scoring. If the cohort's scale
differs from the training data's, it is aligned, and the result without that is shown too.

OUT receives report.html (start there), report.ipynb, validation.json, predictions.csv,
genes.csv and validation.npz.

examples:
  widesvm validate results second_cohort.csv --out validation
  widesvm validate results expression.csv --labels samples.csv --rename tumour=cancer --out v
"""

import argparse
import sys
from pathlib import Path

from widesvm import report
from widesvm.cli import new_data, options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    new_data.add_model_argument(parser)
    options.add_data_arguments(parser)
    parser.add_argument(
        "--out", required=True, type=options.path, metavar="OUT", help="the folder for the results"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace earlier results in OUT")
    parser.add_argument("--no-report", action="store_true", help="skip report.html and .ipynb")
    parser.add_argument("--quiet", action="store_true", help="print only results and decisions")
    parser.add_argument(
        "--rename",
        nargs="+",
        action="extend",
        type=_pair,
        default=[],
        metavar="THIS=MODELS",
        help="a class of DATA that the model knows by another name",
    )
    parser.add_argument("--positive", metavar="CLASS", help="(default: the model's)")
    new_data.add_arguments(parser, align="auto")


def run(args: argparse.Namespace) -> None:
    if (args.out / report.MODEL).exists():
        raise FileExistsError(f"{args.out} holds a model and its report. Choose another --out.")
    options.check_output(args, report.VALIDATION_NAMES)

    from widesvm.assessment.predictor import Predictor
    from widesvm.assessment.validation import validate
    from widesvm.io.model import load_model
    from widesvm.report import validation_wording as wording
    from widesvm.report.validation_files import save_validation

    model = Predictor.of(load_model(args.model))
    table = new_data.read_for(
        model, lambda names: options.read_data(args, features=names, codings=model.codings_)
    )
    labels = table.y.astype(str)
    if unknown := [name for name, _ in args.rename if name not in set(labels)]:
        raise ValueError(f"--rename: the data has no class {unknown[0]!r}.")
    labels = labels.replace(dict(args.rename))
    groups = args.groups if table.groups is None else table.groups  # None, "none", or the ids
    given = {"metadata": table.metadata, "positive": args.positive, **new_data.choices(args)}
    validation = validate(model, table.X, labels, groups, **given)
    validation.summary["data"] = {"name": Path(args.data).name, "notes": table.notes}
    save_validation(validation, args.out, args.overwrite)

    lines = [f"{name:28}{value}" for name, value in wording.figures(validation.summary).items()]
    try:
        told = wording.decisions(validation.summary)
        print(*lines, *told, wording.verdict(validation.summary), sep="\n", flush=True)
    finally:  # a closed pipe is no reason to go without the report
        if not args.no_report:
            from widesvm.report.page import write_report

            write_report(args.out)
    if not args.quiet:
        print(f"Wrote {args.out if args.no_report else args.out / report.PAGE}", file=sys.stderr)


def _pair(text: str) -> tuple[str, str]:
    this, sign, models = text.partition("=")
    if not sign:
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form THIS=MODELS")
    return this, models
