"""A model's predictions for the samples of a new file."""

import warnings
from collections.abc import Callable
from typing import Any

import pandas as pd

from widesvm.assessment.predictor import Predictor
from widesvm.assessment.validation.calls import about_broad_score, assumed_shares, calls
from widesvm.assessment.validation.new_samples import Align, prepare, wanted_genes
from widesvm.evaluation.messages import listed


def needed_features(model: Any) -> list[str]:
    """The names of the features that prediction needs, in the training order."""
    return list(wanted_genes(_named(model))[0])


def useful_features(model: Any) -> list[str]:
    """Those, and the ones that serve the checks and the alignment if a file holds them."""
    return list(wanted_genes(_named(model))[1])


def prediction_table(
    model: Any,
    X: pd.DataFrame,
    *,
    align: Align = "check",
    case_share: Any = None,
    prevalence: Any = None,
    allow_absent: bool = False,
    formula: bool = False,
    say: Callable[[str], None] = lambda decision: None,
) -> pd.DataFrame:
    """`predicted`, `score` and `probability_CLASS` for each sample.

    A sample with no values, or far from all training data, gets none of them.

    Parameters
    ----------
    align : "check" raises ValueError if the scale differs from the training data's, and "auto"
        aligns the cohort then. True always aligns, and False takes the values as they are.
    case_share : the share of the positive class that alignment assumes, or a mapping of all shares.
    prevalence : likewise, for the probabilities. By default it is the model's own.
    allow_absent : treat up to a quarter of the panel as missing if X lacks those columns.
    formula : add the score of the linear formula.
    say : is told each decision that bears on the result.
    """
    model = _named(model)
    new = prepare(model, X, align, case_share, allow_absent)
    table = calls(model, new, model.table(X).index, prevalence, formula)
    if model.found_ is False:
        warnings.warn("Its held-out test did not show this model to beat chance.", stacklevel=2)
    if new.far.any():
        far = listed(new.inputs.index[new.far])
        warnings.warn(f"Far from all training samples, so no prediction, for {far}.", stacklevel=2)
    if new.difference and not new.aligned:
        warnings.warn(f"{new.difference} The predictions may be void.", stacklevel=2)
    if new.aligned:
        rule = about_broad_score(model, new)
        say(" ".join(filter(None, [new.difference, new.assumption, rule])))
    elif align == "auto":
        checked = "are on the training scale" if new.reference else "could not be checked"
        say(f"These samples {checked}, and were taken as they are.")
    if len(set(shares := assumed_shares(model, prevalence))) > 1:
        parts = (f"{100 * s:.3g}% “{c}”" for s, c in zip(shares, model.classes_, strict=True))
        say(f"The probabilities assume {', '.join(parts)}. The predicted classes do not.")
    return table


def _named(model: Any) -> Predictor:
    if not hasattr(model, "feature_names_in_"):
        raise ValueError(
            "The model was fitted without feature names, so it cannot be matched to a file. "
            "Fit it on a DataFrame."
        )
    return Predictor.of(model)
