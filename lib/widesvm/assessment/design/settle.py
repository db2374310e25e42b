"""The design of a study: what, besides the biology, could make samples of one class alike."""

import json
import sys
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from widesvm.assessment.design.batches import batch_columns, crossed, mixed_batches, worth_crossing
from widesvm.assessment.design.columns import find_column, names_a_batch, names_a_unit
from widesvm.assessment.design.covariates import encode
from widesvm.assessment.design.sample_level import NORMALISATIONS, Checks, choose_normaliser
from widesvm.assessment.design.units import find_groups
from widesvm.assessment.predictor import Predictor
from widesvm.estimators.base import check_choice, encode_groups
from widesvm.evaluation.messages import listed
from widesvm.evaluation.provenance import checked_data
from widesvm.evaluation.splits import outer_splits


@dataclass
class Design:
    """What every fit, split, score and shuffle of one table must respect.

    Attributes
    ----------
    groups, batches : a number from 0 for each sample, or None.
    covariates : a numeric matrix with a row for each sample, or None.
    normaliser : the unfitted per-sample step that comes before any method, or None.
    confounded : whether no batch holds two classes.
    sought : for groups, batch and normalise, False if the user turned it off.
    checks : how well the samples' depth, level and share of missing values predict the class.
    notes : each decision, as a sentence.
    """

    groups: np.ndarray | None = None
    batches: np.ndarray | None = None
    covariates: np.ndarray | None = None
    normaliser: Any = None
    confounded: bool = False
    batch_columns: list[str] = field(default_factory=list)
    batch_names: list[str] = field(default_factory=list)
    covariate_names: list[str] = field(default_factory=list)
    sought: dict[str, bool] = field(default_factory=dict)
    checks: Checks = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def strata(self) -> np.ndarray | None:
        """The batches within which classes are compared."""
        return None if self.confounded else self.batches

    @property
    def named_strata(self) -> np.ndarray | None:
        """The same by name, as the saved model knows them."""
        return None if self.strata is None else np.array(self.batch_names, object)[self.strata]

    @property
    def per_sample(self) -> dict[str, np.ndarray]:
        """The arguments of `Predictor.fit` beside X and y."""
        given = {"groups": self.groups, "batches": self.strata, "covariates": self.covariates}
        return {name: values for name, values in given.items() if values is not None}

    def announce(self, name: str = "") -> None:
        """Print the decisions to standard error."""
        for note in self.notes:
            print(f"{name}: {note}" if name else f"  {note}", file=sys.stderr)

    def predictor(self, estimator: Any, **options: Any) -> Predictor:
        return Predictor(estimator, self.normaliser, **options)


def metadata_of(y: Any) -> pd.DataFrame:
    """The metadata that labels from `read_table` carry, for the samples that `y` still holds."""
    if text := getattr(y, "attrs", {}).get("metadata"):
        metadata = pd.DataFrame(**json.loads(text))
        if y.index.isin(metadata.index).all():
            return metadata.loc[y.index]
        if lost := [name for name in metadata if names_a_unit(name) or names_a_batch(name)]:
            raise ValueError(
                f"The labels no longer have the file's sample ids, so its column {lost[0]!r} "
                "cannot be matched to them. Keep their index, or pass metadata=."
            )
    return pd.DataFrame(index=range(len(y)))


def designed(
    name: str, X: Any, y: Any = None, groups: Any = None, metadata: Any = None, **given: Any
) -> tuple[Any, np.ndarray, pd.DataFrame, Design]:
    """The checked features, labels, metadata and design of X and y, or of a `Table` alone."""
    if y is None:
        if isinstance(X, pd.DataFrame) or not hasattr(X, "metadata"):
            raise ValueError(f"Give {name} as X and y, or as a Table from read_study.")
        groups = X.groups if groups is None else groups
        X, y, metadata = X.X, X.y, X.metadata if metadata is None else metadata
    X, labels, _ = checked_data(name, (X, y))
    metadata, given = by_sample_id(X, y, metadata, groups=groups, **given)
    return X, labels, metadata, find_design(X, labels, metadata, **given)


def by_sample_id(X: Any, y: Any, metadata: Any, **given: Any) -> tuple[pd.DataFrame, dict]:
    """The metadata and the `given` arguments, in the order of the samples."""
    ids = next((it.index for it in (X, y) if isinstance(it, pd.DataFrame | pd.Series)), None)
    metadata = metadata_of(y) if metadata is None else pd.DataFrame(_in_order(metadata, ids))
    if len(metadata) != len(y):
        raise ValueError(f"metadata has {len(metadata)} rows, and there are {len(y)} samples.")
    metadata = metadata if ids is None else metadata.set_axis(ids)
    return metadata, {key: _in_order(value, ids) for key, value in given.items()}


def _in_order(values: Any, ids: pd.Index | None) -> Any:
    """A pandas object that lists the same samples is matched by id, and anything else by place."""
    indexed = isinstance(values, pd.Series | pd.DataFrame) and values.index.is_unique
    if not indexed or ids is None or pd.api.types.is_integer_dtype(ids):  # row numbers get reset
        return values
    return values.loc[ids] if ids.isin(values.index).all() else values


def find_design(
    X: Any,
    labels: np.ndarray,
    metadata: pd.DataFrame,
    groups: Any = None,
    batch: Any = None,
    covariates: Any = None,
    normalise: str = "auto",
) -> Design:
    """Settle the design from what is given, the metadata and the data; see `assess` for each.

    Raises ValueError where a column may or may not name repeated individuals.
    """
    check_choice("normalise", normalise, NORMALISATIONS)
    values = _numbers(X)
    outer_splits(labels, 1)  # its checks of the labels come before any work
    codes = np.unique(labels, return_inverse=True)[1]
    design = units_and_batches(
        values, labels, metadata, groups, batch, "is kept in one fold and counts once"
    )
    given = {"groups": groups, "batch": batch, "normalise": normalise}
    design.sought = {name: not _is_none(value) for name, value in given.items()}
    try:
        outer_splits(labels, 1, design.groups)
    except ValueError as error:
        raise ValueError(" ".join([*design.notes, str(error)])) from None
    if design.batches is not None:
        compared = mixed_batches(design.batches, codes)[design.batches]
        design.notes += _batch_notes(design, labels, compared)
    if adjusted := _column(covariates, metadata, "covariates"):
        design.covariates = encode(adjusted)
        design.covariate_names = [str(column.name) for column in adjusted]
    if values.shape[1] == X.shape[1]:  # a normaliser cannot take text
        design.normaliser, design.checks = choose_normaliser(
            values, codes, design.groups, design.strata, normalise
        )
    design.notes += _normaliser_notes(design, normalise)
    return design


def units_and_batches(
    values: np.ndarray,
    labels: np.ndarray,
    metadata: pd.DataFrame,
    groups: Any,
    batch: Any,
    treatment: str,
    rows: slice | np.ndarray = slice(None),
) -> Design:
    """The part of a design that a validation shares. `values` and `labels` are of those `rows`."""
    design, codes = Design(), np.unique(labels, return_inverse=True)[1]
    units = [column[rows] for column in _column(groups, metadata, "groups")]
    columns = [column[rows] for column in _column(batch, metadata, "batch")]
    if len(units) > 1:
        raise ValueError(f"groups takes one column, and was given {len(units)}.")
    if units and batch is None and names_a_batch(units[0].name):
        design.notes.append(
            f"{units[0].name!r} names batches, not individuals, so it is used as one."
        )
        units, columns = [], units
    if not _is_none(groups):
        named = encode_groups(units[0], len(codes)) if units else None
        design.groups = find_groups(values, codes, metadata[rows], design.notes, named, treatment)
    if batch is None and not columns:
        columns = worth_crossing(batch_columns(metadata[rows], labels), codes)
    if columns:
        design.batches, design.batch_names = crossed(columns)
        design.batch_columns = [str(column.name) for column in columns]
        design.confounded = not mixed_batches(design.batches, codes).any()
    return design


def _numbers(X: Any) -> np.ndarray:
    """A study's own estimator may take text columns too. They take no part in the checks."""
    numeric = pd.DataFrame(X, copy=False).infer_objects().select_dtypes(["number", "bool"])
    values = numeric.to_numpy(float, na_value=np.nan)
    if np.isinf(values).any():
        raise ValueError("X contains infinity. Replace it, or make it a missing value.")
    return values if values.size else np.zeros((len(values), 1))


def _is_none(given: Any) -> bool:
    return isinstance(given, str) and given.lower() == "none"


def _column(given: Any, metadata: pd.DataFrame, option: str) -> list[pd.Series]:
    """From nothing, names of metadata columns, a DataFrame, or a value for each sample."""
    if given is None or _is_none(given):
        return []
    names = [given] if isinstance(given, str) else given
    several = isinstance(names, list | tuple) and len(names) != len(metadata)
    if several and all(isinstance(name, str) for name in names):
        return [find_column(metadata, name, f"--{option}") for name in names]
    if np.shape(given)[:1] != (len(metadata),):
        raise ValueError(f"{option} has shape {np.shape(given)}, expected ({len(metadata)},).")
    return [column.rename(name or option) for name, column in pd.DataFrame(given).items()]


def _batch_notes(design: Design, labels: np.ndarray, compared: np.ndarray) -> list[str]:
    name = " × ".join(map(repr, design.batch_columns))
    if design.confounded:
        return [
            f"No batch of {name} holds two classes, so nothing can tell the classes from the "
            "batches. If that column is no batch, pass --batch none."
        ]
    if lost := np.setdiff1d(labels, labels[compared]).tolist():
        raise ValueError(
            f"No batch of {name} holds {listed(lost)} beside another class, so no model can tell "
            "that from the batch. Name the other classes with --classes or, if that column is no "
            "batch, pass --batch none."
        )
    notes = [
        f"{name} gives {len(design.batch_names):,} batches: classes are compared within each, so "
        "that a batch effect scores as chance. --batch none ignores them."
    ]
    if not compared.all():
        notes.append(
            f"{(~compared).sum():,} samples are in batches of one class, and are not scored."
        )
    return notes


def _normaliser_notes(design: Design, normalise: str) -> list[str]:
    if design.normaliser is None:
        return []
    if "depth" in design.checks:
        note = (
            "Read counts: each sample is divided by its size factor, and rare genes are left out."
        )
        if design.normaliser.shallow:
            note += " Depth differs by class, so counts that shallow samples miss are levelled."
    else:
        note = "Each sample is quantile-normalised."
        if normalise == "auto":
            what = "share of missing values" if design.normaliser.fill_gaps else "overall level"
            note = f"A sample's {what} predicts its class, so it is taken out. {note}"
    return [note + " --normalise none keeps the values as they are." * (normalise == "auto")]
