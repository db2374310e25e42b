"""Classify samples from another file, with the checks that keep a prediction from being void."""

import warnings
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from sklearn.utils import get_tags

from widesvm.assessment.predictor import Predictor
from widesvm.assessment.predictor.alignment import FEWEST, expected_shares
from widesvm.assessment.predictor.positive_class import class_shares
from widesvm.assessment.predictor.reference import Placement, TrainingReference, reference_of_scaler
from widesvm.assessment.predictor.steps import FEW_ABSENT
from widesvm.estimators.counts import CountNormaliser
from widesvm.evaluation.messages import listed

Align = bool | Literal["auto", "check"]
_TO_NORMALISE = 20  # values of one sample, from which its depth or level can be told


@dataclass(repr=False)
class NewSamples:
    """The samples that have values, on their way to a model's estimator.

    Attributes
    ----------
    measured : which rows of the given table they are.
    values : after the normaliser; `as_is`, after the scaling of cohorts too. That is None if the
        normaliser could not take them.
    inputs : what is classified: `as_is`, or the cohort as aligned.
    far : the samples too far from all training data to get a class.
    difference : how the scale differs from the training data's; empty if it does not.
    assumption : what the alignment assumed; empty if there was none.
    """

    measured: np.ndarray
    values: pd.DataFrame
    as_is: pd.DataFrame | None
    inputs: pd.DataFrame
    far: np.ndarray
    reference: TrainingReference | None
    shift: float | None = None
    difference: str = ""
    assumption: str = ""

    @property
    def aligned(self) -> bool:
        return bool(self.assumption)


def wanted_genes(model: Predictor) -> tuple[pd.Index, pd.Index]:
    """Those that a file must hold, and those together with the ones that are used if it does."""
    genes = model.genes_
    needed = genes.isin(model.panel_genes_) | genes.isin(model.normalising_genes_)
    optional = model.reference_.values.columns if model.reference_ else []
    return genes[needed], genes[needed | genes.isin(optional)]


def prepare(
    model: Predictor, X: Any, align: Align, case_share: Any = None, allow_absent: bool = False
) -> NewSamples:
    """`align` is True, False, "auto" (if the scale differs) or "check" (refuse if it does)."""
    if align not in (True, False, "auto", "check"):
        raise ValueError(f"align must be True, False, 'auto' or 'check'; got {align!r}.")
    X = _numbers(model, model.table(X), allow_absent)
    measured = _measured(model, X)
    X = X[measured].reindex(columns=X.columns.union(model.panel_genes_, sort=False))
    reference = model.reference_
    if reference is None and align in (True, "auto") and model.normaliser_ is None:
        reference = reference_of_scaler(getattr(model, "scaler_", None), model.panel_genes_)
    nobody = np.zeros(len(X), bool)
    try:
        values = model.normalised(X)
    except ValueError as error:  # ranks within a cohort can do without
        if reference is None or align is False:
            raise
        new = NewSamples(measured, X, None, X, nobody, reference, None, str(error))
    else:
        placed = reference.place(values) if reference else Placement.unchecked(len(X))
        as_is = model.scaled(values, placed.cohorts)
        far = placed.far if model.reference_ and align is not False else nobody
        shift = placed.shift if reference else None
        difference = _difference(model, X) if placed.other_scale else _not_counts(model, X)
        new = NewSamples(measured, values, as_is, as_is, far, reference, shift, difference)
    if align is True or (new.difference and align == "auto"):
        _align(model, new, case_share)
    elif new.difference and align == "check":
        raise ValueError(f"{new.difference} {_remedy(len(X))}")
    elif model.reference_ is None:
        _warn_outside_range(model, X)
    elif model.reference_.guesses_cohort(new.values):
        warnings.warn(
            "The training batches differ in scale, and so few samples and features may be matched "
            f"to the wrong one. Give the whole table, or at least {FEWEST} samples of a batch.",
            stacklevel=3,
        )
    return new


def _numbers(model: Predictor, X: pd.DataFrame, allow_absent: bool) -> pd.DataFrame:
    panel, wanted = model.panel_genes_, wanted_genes(model)[1]
    X = X.loc[:, X.columns.isin(wanted)]
    if X.columns.has_duplicates:
        raise ValueError(f"Several columns are called {listed(X.columns[X.columns.duplicated()])}.")
    X = X.apply(pd.to_numeric, errors="coerce") if (X.dtypes == "object").any() else X
    X = X.astype(float)
    if np.isinf(X.to_numpy()).any():
        raise ValueError(f"There are infinite values of {listed(X.columns[np.isinf(X).any()])}.")
    if not len(absent := panel[~panel.isin(X.columns)]):
        return X
    lack = f"The data lacks {len(absent)} of the model's features: {listed(absent, 30)}."
    most = int(FEW_ABSENT * len(panel)) if get_tags(model).input_tags.allow_nan else 0
    if len(absent) > most:
        limit = f" At most {most} of its {len(panel)} may be absent." if allow_absent else ""
        raise ValueError(lack + limit)
    if absent.isin(model.undetected_genes_).any():
        raise ValueError(f"{lack} To this model, a missing value there means “undetected”.")
    if not allow_absent:
        raise ValueError(f"{lack} --allow-absent treats them as missing values.")
    warnings.warn(f"{lack} They count as missing, which costs accuracy.", stacklevel=4)
    return X


def _measured(model: Predictor, X: pd.DataFrame) -> np.ndarray:
    """A sample with none of the panel is left out, unless that means that none was detected."""
    gaps = X[model.panel_genes_.intersection(X.columns)].isna()
    blank, telling = gaps.all(axis=1).to_numpy(), gaps.columns.isin(model.undetected_genes_)
    if telling.any():  # then only other genes can show that nothing was measured
        others = X.loc[:, ~X.columns.isin(model.undetected_genes_)]
        blank = blank & others.isna().all(axis=1).to_numpy() & (others.shape[1] > 0)
    gaps = gaps.loc[:, ~telling]
    if model.normaliser_ is not None:
        basis = X.loc[:, X.columns.isin(model.normalising_genes_)]
        blank = blank | (basis.count(axis=1) < min(_TO_NORMALISE, basis.shape[1] / 4)).to_numpy()
    few = "" if model.normaliser_ is None else " (or too few to normalise)"
    if blank.all():
        raise ValueError(f"No sample has a value for any of the model's features{few}.")
    if (partial := gaps.any(axis=1).to_numpy() & ~blank).any():
        genes = gaps.columns[gaps[partial].any()]
        where = f"{listed(X.index[partial])} lack values of {listed(genes)}"
        if not get_tags(model).input_tags.allow_nan:
            raise ValueError(f"This model cannot fill gaps, and the samples {where}.")
        warnings.warn(f"The samples {where}. Typical training values stand in.", stacklevel=4)
    if blank.any():
        warnings.warn(
            f"No values{few}, so no prediction, for {listed(X.index[blank])}.", stacklevel=4
        )
    return ~blank


def _align(model: Predictor, new: NewSamples, case_share: Any) -> None:
    if new.reference is None:
        raise ValueError("This model keeps nothing of its training data to align with.")
    if len(new.values) < FEWEST:
        raise ValueError(f"{new.difference} {_remedy(len(new.values))}".strip())
    shares, mix = expected_shares(new.reference.codes), "the classes as common as in training"
    if new.reference.whole:
        if case_share is not None:
            shares = class_shares(model.classes_, model.positive_at_, case_share, "--case-share")
        parts = (
            f"{share:.0%} “{name}”" for share, name in zip(shares, model.classes_, strict=True)
        )
        mix = f"about {', '.join(parts)}"
    elif case_share is not None:
        raise ValueError("This model file does not hold what --case-share needs. Run select again.")
    new.inputs = new.reference.aligned(new.values, shares)
    new.far = np.zeros(len(new.inputs), bool)
    new.assumption = (
        f"Each feature was mapped onto the training scale by its ranks among these "
        f"{len(new.inputs):,} samples, without their labels. That assumes one cohort, measured "
        f"alike, with {mix}. It needs at least {FEWEST} samples, and is wrong for a batch of only "
        "one class."
    )


def _difference(model: Predictor, X: pd.DataFrame) -> str:
    who = "This sample is" if len(X) == 1 else "These samples are"
    text = f"{who} not on the training scale, and no mix of the classes explains that."
    values = X[model.panel_genes_].to_numpy()
    if model.ranges_ is None or np.isnan(values).all():
        return text
    (low, high), (was_low, was_high) = (
        (np.nanmin(part), np.nanmax(part)) for part in (values, model.ranges_)
    )
    cause = "Another unit, normalisation, platform or laboratory would do this."
    if high < 25 and was_high > 10 * max(high, 10):
        cause = "They look like logarithms or shares, and the training values were not."
    elif was_high < 25 and high > 10 * max(was_high, 10):
        cause = "The training values look like logarithms or shares, and these do not."
    return (
        f"{text} The panel's values run from {low:.3g} to {high:.3g}, and in training from "
        f"{was_low:.3g} to {was_high:.3g}. {cause}"
    )


def _not_counts(model: Predictor, X: pd.DataFrame) -> str:
    """Size factors take away the level that would show this in a few samples."""

    def whole(values: np.ndarray) -> bool:
        return np.sum(values[values > 0] % 1 == 0) >= np.sum(values > 0) / 2

    if not isinstance(model.normaliser_, CountNormaliser) or model.ranges_ is None:
        return ""
    if whole(model.ranges_) and not whole(X.to_numpy()):
        return "The model takes read counts, and most of these values are not whole numbers."
    return ""


def _remedy(samples: int) -> str:
    first = "Measure and normalise them as the training samples were"
    if samples < FEWEST:
        return f"{first}. --align needs a cohort of at least {FEWEST}, and this has {samples}."
    return f"{first}, or pass --align if they are one cohort with a mix of the classes."


def _warn_outside_range(model: Predictor, X: pd.DataFrame) -> None:
    """All that can be said by a model without a reference."""
    scaler = reference_of_scaler(getattr(model, "scaler_", None), model.panel_genes_)
    ranges = model.ranges_
    if ranges is None and scaler and model.normaliser_ is None and not model.cohort_scaler_:
        ranges = np.array([scaler.values.min(), scaler.values.max()])
    if ranges is not None:
        values, (low, high) = X[model.panel_genes_].to_numpy(), ranges
        outside, measured = np.sum((values < low) | (values > high)), np.sum(~np.isnan(values))
        if outside > max(measured / 2, 2):
            warnings.warn(
                f"{outside / measured:.0%} of the values lie outside the range seen in training. "
                "Unless the data has the same units and normalisation, the predictions are void.",
                stacklevel=4,
            )
