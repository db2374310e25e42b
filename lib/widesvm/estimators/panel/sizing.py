"""How many of the ranked genes to keep, judged on samples that the ranking has not seen."""

import numpy as np
from scipy.special import expit

from widesvm.fitness import CVFitness
from widesvm.search import Candidates

_ENOUGH = 400  # training samples of a class: more barely move an SVM on a panel, but cost n²
_SOFTNESS = 0.15  # of an error, relative to the typical decision value


def panel_sizes(smallest: int, largest: int) -> np.ndarray:
    """Every size up to six, and then steps of about a quarter."""
    ladder = [1, 2, 3, 4, 5, 6, 8, 10, 12, 15]
    while ladder[-1] < largest:
        ladder.append(5 * -(-ladder[-1] // 4))
    return np.unique(np.clip([*ladder, largest], smallest, largest))


def held_out_decisions(
    genes: np.ndarray,
    codes: np.ndarray,
    shares: np.ndarray,
    settings: np.ndarray,
    n_jobs: int | None,
) -> np.ndarray:
    """Decisions on the samples without a share, shape (settings, those samples, class pairs).

    Each setting is (size, C, γ): an SVM on that many of the first rows of `genes`.
    """
    test = shares == 0
    # The engine also trains on the test fold. Without weight there, that is no work.
    weights = shares * np.count_nonzero(shares)
    for code in np.flatnonzero(np.bincount(codes[~test]) > _ENOUGH):
        rows = np.flatnonzero((codes == code) & ~test)
        kept = rows[np.arange(_ENOUGH) * len(rows) // _ENOUGH]
        weights[rows], weights[kept] = 0, weights[rows].sum() / _ENOUGH
    used = test | (weights > 0)
    genes, codes, test, weights = genes[:, used], codes[used], test[used], weights[used]
    masks = np.arange(len(genes)) < settings[:, :1]
    with CVFitness(genes.T, codes, test, weights=weights, n_jobs=n_jobs) as fitness:
        return fitness.decisions(Candidates(np.log2(settings[:, 1:]), masks))[:, 0, test]


def worst_margins(decisions: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """Each sample's margin against the nearest other class. `signs` is (samples, class pairs)."""
    return np.min(decisions * signs, axis=-1, where=signs != 0, initial=np.inf)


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
    return np.array([np.linalg.norm(np.bincount(units, row)) for row in residuals])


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
