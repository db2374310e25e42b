"""How many of the ranked genes to keep, judged on samples that the ranking has not seen."""

import numpy as np
from scipy.special import expit

from widesvm.estimators.panel.design import Design
from widesvm.solvers.multiclass import leads, winners

_SOFTNESS = 0.15  # of an error, relative to the typical decision value


def panel_sizes(smallest: int, largest: int) -> np.ndarray:
    """Every size up to six, and then steps of about a quarter."""
    ladder = [1, 2, 3, 4, 5, 6, 8, 10, 12, 15]
    while ladder[-1] < largest:
        ladder.append(5 * -(-ladder[-1] // 4))
    return np.unique(np.clip([*ladder, largest], smallest, largest))


def soft_errors(margins: np.ndarray) -> np.ndarray:
    """Near 1 for a clear miss, near 0 for a clear hit, and ½ on the boundary.

    Counting errors would leave the choice to one or two samples. From shape
    (settings, repeats, samples) to (settings, samples).
    """
    typical = np.sqrt(np.square(margins).mean(axis=(1, 2), keepdims=True))
    return expit(-margins / (_SOFTNESS * typical + 1e-12)).mean(axis=1)


def standard_error(values: np.ndarray, shares: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Of each row's weighted mean. Samples of one unit (a patient) count as one observation."""
    residuals = (values - (values @ shares)[:, None]) * shares
    if units.max() + 1 < len(units):
        residuals = np.array([np.bincount(units, row) for row in residuals])
    return np.sqrt(np.vecdot(residuals, residuals))


def smallest_sufficient(
    errors: np.ndarray, shares: np.ndarray, units: np.ndarray, tolerance: float
) -> int:
    """The row to choose, of soft errors by rising size.

    A size qualifies if a one-sided test at 5% shows it to be within `tolerance` of the largest.
    Of those, take the smallest that is within `tolerance` of their best.
    """
    loss = errors @ shares
    upper = loss + 1.645 * standard_error(errors - errors[-1], shares, units)
    qualifies = upper <= loss[-1] + tolerance
    return int(np.argmax(qualifies & (loss <= loss[qualifies].min() + tolerance)))


def choose(
    decisions: np.ndarray, design: Design, tolerance: float | None
) -> tuple[int, np.ndarray, dict[str, np.ndarray]]:
    """From held-out decisions of shape (sizes, SVMs, repeats, samples, class pairs).

    Returns the size to keep, the best SVM of each size, and figures for each size and SVM.
    """
    classes, shares = design.codes.max() + 1, design.shares[0]
    settings = decisions.reshape(-1, *decisions.shape[2:])
    parts = np.array_split(settings, min(settings.size // 2**22 + 1, len(settings)))
    right = np.concatenate([winners(part, classes) == design.codes for part in parts]).mean(axis=1)
    others = np.arange(classes) != design.codes[:, None]
    margins = leads(settings, design.codes, classes)[..., others].reshape(*settings.shape[:-1], -1)
    errors = soft_errors(margins.min(axis=-1))
    figures = {
        "balanced_accuracy": (right @ shares).round(12),
        "error": standard_error(right, shares, design.units),
        "loss": errors @ shares,
    }
    figures = {name: values.reshape(decisions.shape[:2]) for name, values in figures.items()}
    best = figures["loss"].argmin(axis=1)
    if tolerance is None:
        return len(best) - 1, best, figures
    curve = errors.reshape(*decisions.shape[:2], -1)[np.arange(len(best)), best]
    return smallest_sufficient(curve, shares, design.units, tolerance), best, figures
