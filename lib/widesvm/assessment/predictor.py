"""The fitted object that owns all that prediction needs."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if

from widesvm.evaluation.held_out import route_groups


class Predictor(ClassifierMixin, BaseEstimator):
    """A classifier with what comes before and after it. It also has its estimator's attributes.

    Attributes
    ----------
    estimator_ : the fitted classifier.
    codings_ : the number that stands for each level of a text feature.
    ranges_ : the least and the greatest training value of each gene that it uses.
    found_ : the verdict of its assessment, or None without one.
    """

    def __init__(self, estimator: Any = None) -> None:
        self.estimator = estimator

    @classmethod
    def of(cls, model: Any) -> Self:
        """The predictor of a model that is already fitted."""
        return model if isinstance(model, cls) else cls(clone(model))._adopt(model)

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        model = clone(self.estimator)
        model.fit(X, y, **{} if groups is None else route_groups(model, np.asarray(groups)))
        return self._adopt(model)

    def _adopt(self, model: Any) -> Self:
        self.estimator_ = model
        self.codings_: dict[str, dict[str, Any]] = {}
        self.ranges_: np.ndarray | None = None
        self.found_: bool | None = None
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        return self.estimator_.predict(X)

    @available_if(lambda self: hasattr(self.estimator, "decision_function"))
    def decision_function(self, X: ArrayLike) -> np.ndarray:
        return self.estimator_.decision_function(X)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or "estimator_" not in vars(self):
            raise AttributeError(f"'Predictor' object has no attribute {name!r}")
        return getattr(self.estimator_, name)

    def __sklearn_tags__(self) -> Tags:
        return get_tags(self.estimator)
