"""What the ranking knows of the samples: their classes and study design, and who trains when."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from widesvm.estimators.base import encode_groups
from widesvm.estimators.screen import balanced_shares, class_contrasts
from widesvm.estimators.z_scores import z_scores


class Design(NamedTuple):
    """`training` and `shares` have a row for each weighting: all samples, and then each fold's."""

    codes: np.ndarray
    units: np.ndarray
    training: np.ndarray
    shares: np.ndarray
    contrasts: np.ndarray
    batches: np.ndarray | None
    covariates: np.ndarray | None

    @classmethod
    def of(
        cls,
        codes: np.ndarray,
        training: np.ndarray,
        groups: ArrayLike | None = None,
        batches: np.ndarray | None = None,
        covariates: ArrayLike | None = None,
    ) -> "Design":
        """`batches` are from `comparable_batches`."""
        known = None if covariates is None else _standardised(covariates, len(codes))
        shares = balanced_shares(codes, training, batches)
        contrasts = class_contrasts(codes, shares, batches, known)
        units = encode_groups(groups, len(codes))
        return cls(codes, units, training, shares, contrasts, batches, known)

    def weights(self, weighting: int) -> np.ndarray:
        """Each sample's multiplier of C. Those that have a share average 1."""
        return self.shares[weighting] * np.count_nonzero(self.shares[weighting])

    @property
    def independent(self) -> int:
        """The samples that have a share, or their groups if there are any."""
        return int(np.count_nonzero(np.bincount(self.units, self.shares[0])))


def comparable_batches(batches: ArrayLike | None, codes: np.ndarray) -> np.ndarray | None:
    """Each sample's batch, numbered from 0; None unless some batch holds two classes."""
    if batches is None:
        return None
    try:
        numbers = encode_groups(batches, len(codes))
    except ValueError as error:
        raise ValueError(str(error).replace("groups", "batches", 1)) from None
    cells = len(np.unique(numbers * (codes.max() + 1) + codes))
    return numbers if 1 < numbers.max() + 1 < cells else None


def _standardised(covariates: ArrayLike, n_samples: int) -> np.ndarray:
    values = check_array(covariates, dtype=np.float64, ensure_2d=False, input_name="covariates")
    if len(values) != n_samples:
        raise ValueError(f"covariates has {len(values)} rows, expected {n_samples}.")
    return z_scores(values.reshape(n_samples, -1))[0]
