"""Classify new samples with a model that `widesvm select` saved.

DATA needs the panel's genes, by name and in any order, measured as the training data was.
It needs no labels. The CSV on standard output has the columns sample, predicted and score.
With two classes, a positive score means the later class in sorted order. With more, the
score is the winner's lead over the runner-up. A score is not a probability.

example:
  widesvm predict results new_patients.csv > predictions.csv
"""

import argparse
import sys

from widesvm.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", type=options.path, metavar="DIR", help="a results folder, or a model file"
    )
    parser.add_argument("data", metavar="DATA", help="a file of new samples, or a built-in name")
    parser.add_argument("--quiet", action="store_true", help="print only results and warnings")
    options.add_layout_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from widesvm.io.model import load_model
    from widesvm.io.predictions import needed_features, prediction_table
    from widesvm.io.spreadsheet import write_csv

    model = load_model(args.model)
    X = options.read_samples(args, needed_features(model), getattr(model, "codings_", None))
    write_csv(prediction_table(model, X), sys.stdout, index=True, float_format="%.6g")
