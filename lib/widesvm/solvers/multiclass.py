"""One-vs-one: which two-class problems to solve, and how their decisions name a class."""

from functools import cache
from itertools import combinations

import numpy as np

# A decision this close to zero is rounding noise around an exact tie, as when K = I.
TIE = 1e-12


def class_pairs(n_classes: int) -> np.ndarray:
    """A (positive, negative) row of class codes for each problem, in the order and sign of SVC."""
    return np.array([(1, 0)] if n_classes == 2 else list(combinations(range(n_classes), 2)))


def pair_signs(codes: np.ndarray, n_classes: int) -> np.ndarray:
    """Labels for each problem, shape (pairs, samples): +1, −1, or 0 for the other classes."""
    positive, negative = class_pairs(n_classes).T[:, :, None]
    return (codes == positive).astype(float) - (codes == negative)


def votes(decisions: np.ndarray, n_classes: int) -> np.ndarray:
    """Problems won by each class: (..., pairs) to (..., classes)."""
    positive, negative = np.eye(n_classes)[class_pairs(n_classes).T]
    return (decisions > TIE) @ (positive - negative) + negative.sum(axis=0)


def winners(decisions: np.ndarray, n_classes: int) -> np.ndarray:
    """The code of the class with most votes; the first such class, if several."""
    if n_classes == 2:
        return (decisions[..., 0] > TIE).astype(np.intp)
    return votes(decisions, n_classes).argmax(axis=-1)


def leads(decisions: np.ndarray, codes: np.ndarray, n_classes: int) -> np.ndarray:
    """How far the class in `codes` is ahead of each class: (..., pairs) to (..., classes)."""
    column, sign = _pair_table(n_classes)
    samples = np.arange(codes.size).reshape(codes.shape)[..., None] * decisions.shape[-1]
    flat = decisions.reshape(*decisions.shape[: -codes.ndim - 1], -1)
    return flat.take(samples + column[codes], axis=-1) * sign[codes]


@cache
def _pair_table(n_classes: int) -> tuple[np.ndarray, np.ndarray]:
    """For each two classes, their problem, and the sign that the first has in it."""
    positive, negative = class_pairs(n_classes).T
    column, sign = np.zeros((n_classes, n_classes), int), np.zeros((n_classes, n_classes), np.int8)
    column[positive, negative] = column[negative, positive] = np.arange(len(positive))
    sign[positive, negative], sign[negative, positive] = 1, -1
    return column, sign


def class_scores(decisions: np.ndarray, n_classes: int) -> np.ndarray:
    """Votes, plus summed decisions squeezed into ±1/3 so that they only order equal votes."""
    positive, negative = np.eye(n_classes)[class_pairs(n_classes).T]
    confidence = decisions @ (positive - negative)
    return votes(decisions, n_classes) + confidence / (3 * (np.abs(confidence) + 1))


def worst_margins(decisions: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """Each sample's margin against the nearest other class. `signs` is (samples, class pairs)."""
    return np.min(decisions * signs, axis=-1, where=signs != 0, initial=np.inf)
