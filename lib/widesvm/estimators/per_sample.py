"""What the transformers that normalise each sample by itself share."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data


class SampleNormaliser(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """It learns a reference from the training samples, and then works on one sample at a time.

    `needed_` marks the features from which a sample is compared with that reference.
    """

    needed_: np.ndarray

    def _values(self, X: ArrayLike, reset: bool = False) -> np.ndarray:
        if not reset:
            check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, ensure_all_finite="allow-nan", reset=reset)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
