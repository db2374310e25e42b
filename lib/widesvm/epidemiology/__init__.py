"""Classical statistics for a table of risk factors. Each function takes any DataFrame."""

from widesvm.epidemiology.components import RotatedComponents, sampling_adequacy
from widesvm.epidemiology.correlation import partial_correlations, pearson
from widesvm.epidemiology.regression import (
    SignificantVariables,
    logistic_regression,
    variable_importance,
)
from widesvm.epidemiology.variables import binary_outcome, continuous, encode

__all__ = [
    "RotatedComponents",
    "SignificantVariables",
    "binary_outcome",
    "continuous",
    "encode",
    "logistic_regression",
    "partial_correlations",
    "pearson",
    "sampling_adequacy",
    "variable_importance",
]
