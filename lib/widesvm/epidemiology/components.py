"""Principal components of the correlation matrix, rotated to be easier to read."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from factor_analyzer import Rotator, calculate_bartlett_sphericity, calculate_kmo
from sklearn.base import BaseEstimator, TransformerMixin

from widesvm.epidemiology.variables import complete_rows, encode, independent_columns, text_levels


class Adequacy(NamedTuple):
    kmo: float
    kmo_by_variable: pd.Series
    chi_square: float
    freedom: int
    p: float


def sampling_adequacy(X: pd.DataFrame) -> Adequacy:
    """The Kaiser–Meyer–Olkin measure and Bartlett's test of sphericity, on the complete rows.

    A variable that is constant, or a linear combination of earlier ones, is left out.
    """
    rows = complete_rows(encode(X))
    rows = rows[independent_columns(rows)]
    if (count := rows.shape[1]) < 2:
        raise ValueError("KMO and Bartlett's test need two or more variables that vary.")
    standard = ((rows - rows.mean()) / rows.std()).to_numpy()
    each, overall = calculate_kmo(standard)
    chi_square, p = calculate_bartlett_sphericity(standard)
    return Adequacy(overall, pd.Series(each, rows.columns), chi_square, count * (count - 1) // 2, p)


class RotatedComponents(TransformerMixin, BaseEstimator):
    """Principal components after Kaiser-normalised varimax and then promax, as R computes them.

    By default the components with an eigenvalue above 1 are kept. `fit` uses the complete rows and
    leaves out constant variables. `transform` gives scores of unit variance, and NaN for a row
    with gaps.

    Attributes
    ----------
    eigenvalues_ : of the correlation matrix, largest first.
    loadings_ : the pattern matrix, variables × components, the strongest component first.
    correlations_ : between the components.
    """

    def __init__(self, n_components: int | None = None) -> None:
        self.n_components = n_components

    def fit(self, X: pd.DataFrame, y: object = None) -> Self:
        table = encode(X)
        complete = table.notna().all(axis=1).to_numpy()
        rows = table[complete]
        rows = rows.loc[:, rows.nunique() > 1]
        if rows.empty:
            raise ValueError("No variable varies among the rows without missing values.")
        values, vectors = np.linalg.eigh(rows.corr())
        self.eigenvalues_, vectors = values[::-1].clip(0), vectors[:, ::-1]
        rank, count = int((values > 1e-10).sum()), self.n_components
        if count is None:
            count = max(int((values > 1 + 1e-10).sum()), 1)
        if not isinstance(count, int | np.integer) or not 1 <= count <= rank:
            raise ValueError(
                f"n_components must be a whole number from 1 to {rank}; got {count!r}."
            )
        loadings = _rotate(vectors[:, :count] * np.sqrt(self.eigenvalues_[:count]))
        loadings = loadings[:, np.argsort(-(loadings**2).sum(axis=0))]
        loadings = loadings * np.where((loadings**3).sum(axis=0) < 0, -1, 1)
        names = [f"RC{number + 1}" for number in range(count)]
        self.loadings_ = pd.DataFrame(loadings, rows.columns, names).rename_axis("variable")
        self.mean_, self.scale_, self.levels_ = rows.mean(), rows.std(), text_levels(X)
        self.correlations_ = self.transform(X).loc[complete].corr()
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        table = encode(encode(X, levels=self.levels_), list(self.loadings_.index))
        standard = (table - self.mean_) / self.scale_
        scores = standard.to_numpy() @ np.linalg.pinv(self.loadings_).T
        return pd.DataFrame(scores, standard.index, self.loadings_.columns)


def _rotate(loadings: np.ndarray) -> np.ndarray:
    if loadings.shape[1] == 1:
        return loadings
    # Kaiser's normalisation divides by the length of each row, which may be zero.
    varimax = Rotator("varimax", normalize=True).fit_transform(loadings + 1e-30)
    # max_iter=0 skips the second, unnormalised varimax with which this promax would begin.
    return Rotator("promax", normalize=False, power=4, max_iter=0).fit_transform(varimax)
