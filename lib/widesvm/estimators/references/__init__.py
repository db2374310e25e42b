"""The standard methods that every comparison includes, each tuned inside its own `fit`."""

from typing import Any

from widesvm.estimators.base import check_choice
from widesvm.estimators.references.base import SCALINGS, Reference
from widesvm.estimators.references.logistic import L1Logistic, LinearScores
from widesvm.estimators.references.svm import FTestSVM, LinearSVM, RankedSVM, RecursiveSVM
from widesvm.estimators.screen import explained_variance

__all__ = [
    "REFERENCES",
    "SCALINGS",
    "FTestSVM",
    "L1Logistic",
    "LinearSVM",
    "LinearScores",
    "RankedSVM",
    "RecursiveSVM",
    "Reference",
    "explained_variance",
    "reference",
]

_METHODS = {"linear": LinearSVM, "ftest": FTestSVM, "rfe": RecursiveSVM, "l1": L1Logistic}
REFERENCES = tuple(_METHODS)


def reference(name: str, random_state: Any = None, **parameters: Any) -> Reference:
    """An unfitted estimator; `parameters` are those of `Reference`."""
    check_choice("reference", name, REFERENCES)
    return _METHODS[name](random_state=random_state, **parameters)
