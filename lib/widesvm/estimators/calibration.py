"""From an SVM's decisions to probabilities, by one slope that is learnt on held-out samples.

The log odds of the predicted class against each other class are the slope times the decision
between those two. There is no intercept, so the most probable class is the predicted one.
"""

import numpy as np

from widesvm.solvers.multiclass import leads, winners

_SLOPES = np.geomspace(0.02, 20, 71)  # for each typical decision value
_NO_SIGNAL = 0.9  # the prior's weight on the first of them
_LEAST_LEAD = 1e-9  # in log odds, where the votes overrule a decision or it is a tie


def probabilities(decisions: np.ndarray, n_classes: int, slope: float) -> np.ndarray:
    """From (..., class pairs) to (..., classes)."""
    odds = np.exp(-np.maximum(slope * _winners_leads(decisions, n_classes), _LEAST_LEAD))
    np.put_along_axis(odds, winners(decisions, n_classes)[..., None], 1.0, axis=-1)
    return odds / odds.sum(axis=-1, keepdims=True)


def fit_slope(
    decisions: np.ndarray, codes: np.ndarray, shares: np.ndarray, units: np.ndarray
) -> float:
    """A posterior mean, from held-out decisions of shape (repeats, samples, class pairs).

    The likeliest slope would be infinite where no sample is missed, and would take a lucky
    cross-validation of noise at its word. The samples of one unit count as one observation.
    """
    ahead = _winners_leads(decisions, codes.max() + 1)
    typical = np.sqrt(np.square(ahead).sum(axis=-1).mean(axis=0) @ shares / codes.max())
    slopes = _SLOPES / max(typical, 1e-12)
    true = ahead[:, np.arange(len(codes)), codes].mean(axis=0) @ shares
    totals = [np.exp(np.multiply.outer(-slopes, part)).sum(axis=-1) for part in ahead]
    loss = slopes * true + np.log(totals).mean(axis=0) @ shares
    observations = 1 / np.square(np.bincount(units, shares)).sum()
    belief = np.exp(-observations * (loss - loss.min()))
    belief[0] *= _NO_SIGNAL / (1 - _NO_SIGNAL) * len(slopes)
    return float(np.exp(belief @ np.log(slopes) / belief.sum()))


def _winners_leads(decisions: np.ndarray, n_classes: int) -> np.ndarray:
    """How far the predicted class is ahead of each class, shape (..., classes)."""
    return np.maximum(leads(decisions, winners(decisions, n_classes), n_classes), 0)
