"""Classify new samples with a model that `widesvm select` saved.

DATA needs the panel's genes, by name and in any order, and no labels. If its scale is not the
training data's, nothing is predicted until you mend that or pass --align.

The CSV on standard output has the columns sample, predicted, score, and a probability for
each class. With two classes, a positive score means the later class in sorted order. With
more, the score is the winner's lead over the runner-up. The probabilities assume equally
common classes, unless --prevalence was given here or to select.

examples:
  widesvm predict results new_patients.csv > predictions.csv
  widesvm predict results other_laboratory.csv --align --prevalence 0.05
"""

import argparse
import sys

from widesvm.cli import new_data, options, say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    new_data.add_model_argument(parser)
    parser.add_argument("data", metavar="DATA", help="a file of new samples, or a built-in name")
    parser.add_argument("--formula", action="store_true", help="add the linear formula's score")
    parser.add_argument("--quiet", action="store_true", help="print only results and decisions")
    new_data.add_arguments(parser, align="check")
    options.add_layout_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from widesvm.io.model import load_model
    from widesvm.io.predictions import prediction_table
    from widesvm.io.spreadsheet import write_csv

    model = load_model(args.model)
    codings = getattr(model, "codings_", None)
    X = new_data.read_for(model, lambda names: options.read_samples(args, names, codings, True))
    table = prediction_table(model, X, formula=args.formula, say=say, **new_data.choices(args))
    write_csv(table, sys.stdout, index=True, float_format="%.6g")
