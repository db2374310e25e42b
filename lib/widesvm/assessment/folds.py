"""Fits on training parts, and what each says of its held-out part."""

from typing import Any, NamedTuple

import numpy as np

from widesvm.assessment.design.covariates import clinical_models
from widesvm.assessment.design.settle import Design
from widesvm.estimators.exact import ExactSVC
from widesvm.estimators.screen import explained_variance
from widesvm.evaluation.balanced_accuracy import shares
from widesvm.evaluation.held_out import HeldOut, hold_out, rows
from widesvm.evaluation.splits import Split

_SIZES = (1, 2, 3, 5, 10, 20, 50, 100)


class Problem(NamedTuple):
    """What stays the same when the labels are shuffled."""

    X: np.ndarray
    design: Design


class Fold(NamedTuple):
    """Predictions are class codes, in the order of `split.test`.

    `others` are the models that come with the method's own: its formula, and those of covariates.
    """

    split: Split
    predicted: np.ndarray
    scores: Any
    support: np.ndarray
    by_size: dict[int, np.ndarray] = {}  # noqa: RUF012
    probabilities: Any = None
    others: dict[str, "Fold"] = {}  # noqa: RUF012


def predict_fold(predictor: Any, problem: Problem, codes: np.ndarray, split: Split) -> np.ndarray:
    return hold_out(predictor, problem.X, codes, split, **problem.design.per_sample).predicted


def fit_fold(
    predictor: Any, problem: Problem, codes: np.ndarray, split: Split, in_full: bool = False
) -> Fold:
    held = hold_out(predictor, problem.X, codes, split, **problem.design.per_sample)
    fold = Fold(split, held.predicted, held.scores(), held.model.support_)
    if not in_full:
        return fold
    staged = hasattr(held.model, "staged_predict")
    return fold._replace(
        by_size=held.ask("staged_predict") if staged else _cut_down(held, problem, codes, split),
        probabilities=held.ask("predict_proba"),
        others=_companions(held, fold, problem.design, codes),
    )


def _companions(held: HeldOut, fold: Fold, design: Design, codes: np.ndarray) -> dict[str, Fold]:
    held.model.add_formula()
    others = {"formula": fold._replace(predicted=held.ask("formula_predict"), scores=None)}
    if design.covariates is not None:
        train = fold.split.train
        weights = shares(codes[train], rows(design.strata, train))
        chances = clinical_models(
            design.covariates, codes, weights, fold.split, held.model, fold.scores
        )
        for name, table in chances.items():
            scores = table[:, 1] if table.shape[1] == 2 else table
            genes = fold.support & (name == "combined")
            others[name] = Fold(fold.split, table.argmax(axis=1), scores, genes)
    return others


def _cut_down(
    held: HeldOut, problem: Problem, codes: np.ndarray, split: Split
) -> dict[int, np.ndarray]:
    """A search gives its genes no order: rank them by F in training, and fit an SVM to the best."""
    scaled = held.model.estimator_._scaled_genes(
        held.model.prepared(problem.X, problem.design.strata)
    )
    train, test, truth = scaled[split.train], scaled[split.test], codes[split.train]
    order = np.argsort(-explained_variance(train, truth, truth >= 0), kind="stable")
    svm = ExactSVC(class_weight="balanced")
    tops = (order[:size] for size in _SIZES if size <= len(order))
    return {len(top): svm.fit(train[:, top], truth).predict(test[:, top]) for top in tops}
