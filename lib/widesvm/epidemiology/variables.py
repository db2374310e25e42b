"""Turn a table's columns into numbers, and its outcome into cases and controls."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api.types import is_numeric_dtype

MAX_VARIABLES = 100
MAX_LEVELS = 20


def encode(
    X: pd.DataFrame,
    variables: str | Sequence[Any] | None = None,
    levels: Mapping[str, list] | None = None,
) -> pd.DataFrame:
    """The columns of X, or those named in `variables`, as floats. Missing values stay missing.

    A column of text or categories becomes a 0/1 column `name=level` for each level but the first.
    Text is ordered alphabetically, with its case and the spaces around it ignored; a categorical
    column keeps its categories and their order. To encode new rows in the same way, pass the
    `levels` that `text_levels` found in the first table.
    """
    table = _with_categories(pd.DataFrame(X).rename(columns=str))
    if variables is not None:
        listed = variables.split(",") if isinstance(variables, str) else variables
        names = [str(name) if str(name) in table else str(name).strip() for name in listed]
        if absent := [name for name in names if name not in table]:
            raise ValueError(f"The table has no variable called {', '.join(map(repr, absent))}.")
        table = table[names]
    _check_size(table)
    parts = [_as_numbers(column, (levels or {}).get(name)) for name, column in table.items()]
    encoded = pd.concat(parts, axis=1)
    _check_size(encoded)
    if encoded.columns.has_duplicates:
        repeated = encoded.columns[encoded.columns.duplicated()][0]
        raise ValueError(f"Two variables are called {repeated!r}. Rename one.")
    if (infinite := np.isinf(encoded).any()).any():
        raise ValueError(f"{infinite.idxmax()!r} holds an infinite value.")
    return encoded


def text_levels(X: pd.DataFrame) -> dict[str, list]:
    """The levels of each column that is not numeric, the reference level first."""
    parsed = {str(name): _parse(column) for name, column in pd.DataFrame(X).items()}
    return {name: list(v.cat.categories) for name, v in parsed.items() if not is_numeric_dtype(v)}


def continuous(X: pd.DataFrame) -> pd.DataFrame:
    """The numeric columns with more than two distinct values."""
    table = encode(X)
    return table.loc[:, table.nunique() > 2]


def binary_outcome(y: ArrayLike, positive: Any = None) -> pd.Series:
    """1 for the `positive` class and 0 for any other, named `outcome=positive`; gaps stay gaps.

    Of two classes the later one in sorted order is positive by default.
    """
    labels = pd.Series(y)
    classes = pd.Categorical(labels).remove_unused_categories().categories.tolist()
    listed = ", ".join(map(str, classes[:MAX_LEVELS]))
    if len(classes) < 2:
        raise ValueError(f"The outcome needs two classes; it has {len(classes)}.")
    if positive is None and len(classes) > 2:
        raise ValueError(
            f"The outcome has {len(classes)} classes. Set positive to one of {listed}."
        )
    wanted = classes[-1] if positive is None else positive
    case = next((label for label in classes if label == wanted or str(label) == str(wanted)), None)
    if case is None:
        raise ValueError(f"positive={positive!r} is not among the classes {listed}.")
    name = f"{'y' if labels.name is None else labels.name}={case}"
    return labels.isin([case]).astype(float).where(labels.notna()).rename(name)


def complete_rows(table: pd.DataFrame) -> pd.DataFrame:
    """The rows without gaps, of which there must be more than there are variables."""
    rows = table.dropna()
    if len(rows) <= table.shape[1] + 1:
        gaps = table.isna().sum()
        hint = f" {gaps.idxmax()!r} is missing in {gaps.max()} rows." if gaps.any() else ""
        raise ValueError(
            f"{len(rows)} complete rows are too few for {table.shape[1]} variables. "
            f"Choose fewer variables.{hint}"
        )
    return rows


def independent_columns(rows: pd.DataFrame) -> list[str]:
    """The columns that are neither constant nor linear combinations of earlier ones."""
    varying = rows.loc[:, rows.nunique() > 1]
    correlations = varying.corr()
    kept: list[str] = []
    for name in varying:
        if np.linalg.eigvalsh(correlations.loc[[*kept, name], [*kept, name]])[0] > 1e-10:
            kept.append(name)
    return kept


def _with_categories(table: pd.DataFrame) -> pd.DataFrame:
    """Each full set of 0/1 columns `name=level`, as `read_table` gives, as one categorical column.

    Regression needs a reference level, which the full set does not leave.
    """
    stems = pd.Series([name.partition("=")[0] if "=" in name else None for name in table.columns])
    for stem, names in pd.Series(table.columns).groupby(stems):
        part = table[names]
        known = part.dropna()
        if (
            part.shape[1] > 2
            and known.isin([0, 1]).all(axis=None)
            and known.sum(axis=1).eq(1).all()
        ):
            levels = [name.partition("=")[2] for name in part]
            codes = np.where(part.isna().any(axis=1), -1, part.to_numpy().argmax(axis=1))
            table = table.assign(**{part.columns[0]: pd.Categorical.from_codes(codes, levels)})
            table = table.drop(columns=part.columns[1:]).rename(columns={part.columns[0]: stem})
    return table


def _check_size(table: pd.DataFrame) -> None:
    if not 0 < table.shape[1] <= MAX_VARIABLES:
        raise ValueError(
            f"These statistics take 1 to {MAX_VARIABLES} variables, not {table.shape[1]:,}. "
            "Name the ones to use in `variables`."
        )


def _parse(column: pd.Series) -> pd.Series:
    """As floats or, failing that, as categories."""
    if is_numeric_dtype(column := column.infer_objects()):
        return column.astype(float)
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.remove_unused_categories()
    text = column.astype("string").str.strip().replace("", pd.NA)
    numbers = pd.to_numeric(text, errors="coerce")
    if numbers.count() == text.count():
        return numbers.astype(float)
    if numbers.nunique() > text[numbers.isna()].nunique() + 1:
        stray = text[numbers.isna()].dropna().iloc[0]
        raise ValueError(f"{column.name!r} holds numbers, but also the text {stray!r}.")
    spelling = text.groupby(_folded(text)).first()
    return _categories(text, spelling.tolist())


def _folded(values: pd.Series) -> np.ndarray:
    return values.astype("string").str.strip().str.casefold().to_numpy(object, na_value=None)


def _categories(column: pd.Series, levels: Sequence[Any]) -> pd.Series:
    folded, known = _folded(column), pd.Index(_folded(pd.Series(levels)))
    if known.is_unique:
        codes = known.get_indexer(folded)
    else:  # categories that only their case tells apart, such as the genotypes Aa and aa
        codes = pd.Index(levels).get_indexer(column.to_numpy())
    if len(unseen := column[(codes < 0) & folded.astype(bool)]):
        raise ValueError(f"{column.name!r} has the unknown level {unseen.iloc[0]!r}.")
    return pd.Series(pd.Categorical.from_codes(codes, levels), column.index, name=column.name)


def _as_numbers(column: pd.Series, levels: Sequence[Any] | None) -> pd.DataFrame:
    column = _parse(column) if levels is None else _categories(column, levels)
    if is_numeric_dtype(column):
        return column.to_frame()
    count = len(column.cat.categories)
    if levels is None and (count > MAX_LEVELS or count == column.count() > 2):
        raise ValueError(
            f"{column.name!r} has {count} different values that are not numbers, like an "
            "identifier or a date. Leave it out."
        )
    indicators = pd.get_dummies(column, str(column.name), "=", drop_first=count > 1, dtype=float)
    indicators.loc[column.isna().to_numpy()] = np.nan
    return indicators
