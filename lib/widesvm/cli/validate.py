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
from pathlib import Path

from widesvm import report
from widesvm.cli import design_options, new_data, options
from widesvm.cli.conclusion import conclude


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
    design_options.add_batch_argument(parser)
    new_data.add_arguments(parser, align="auto")


def run(args: argparse.Namespace) -> None:
    if (args.out / report.MODEL).exists():
        raise FileExistsError(f"{args.out} holds a model and its report. Choose another --out.")
    options.check_output(args, report.VALIDATION_NAMES)

    from widesvm.assessment.predictor import Predictor
    from widesvm.assessment.validation.validate import validate
    from widesvm.io.model import load_model
    from widesvm.report import validation_wording as wording
    from widesvm.report.validation_files import save_validation

    model = Predictor.of(load_model(args.model))
    known = {"metadata": design_options.batch_columns(args), "codings": model.codings_}
    table = new_data.read_for(model, lambda names: options.read_data(args, features=names, **known))
    labels = table.y.astype(str)
    if unknown := [name for name, _ in args.rename if name not in set(labels)]:
        raise ValueError(f"--rename: the data has no class {unknown[0]!r}.")
    labels = labels.replace(dict(args.rename))
    given = design_options.given(args) | new_data.choices(args) | {"positive": args.positive}
    given["groups"] = given["groups"] or table.groups
    validation = validate(model, table.X, labels, metadata=table.metadata, **given)
    validation.summary["data"] = {"name": Path(args.data).name, "notes": table.notes}
    save_validation(validation, args.out, args.overwrite)

    s = validation.summary
    conclude(args, wording.figures(s), *wording.decisions(s), wording.verdict(s))


def _pair(text: str) -> tuple[str, str]:
    this, sign, models = text.partition("=")
    if not sign:
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form THIS=MODELS")
    return this, models
