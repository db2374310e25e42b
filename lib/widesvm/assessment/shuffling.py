"""Shuffled-label tests: would labels that have nothing to do with the data score as well?"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from widesvm.assessment.design.batches import mixed_batches
from widesvm.estimators.base import encode_groups
from widesvm.estimators.folds import class_counts
from widesvm.evaluation.balanced_accuracy import shares
from widesvm.evaluation.held_out import rows
from widesvm.evaluation.splits import Split, outer_splits

ALPHA = 0.05
COMPLETE_ROUNDS = 19  # later ones end once they cannot catch up, which leaves the p-value the same
HELD_OUT_SHUFFLES = 1999
_ROUNDING = 1e-9

Predict = Callable[[np.ndarray, Split], np.ndarray]  # from all labels, the held-out predictions


class ShuffleTest(NamedTuple):
    """`rounds` has a row for each shuffle: `balanced_accuracy` (NaN if cut short), `as_good`."""

    observed: float
    p_value: float
    rounds: pd.DataFrame


def shuffler(
    codes: np.ndarray, groups: Any = None, batches: Any = None
) -> Callable[[np.random.Generator], np.ndarray]:
    """A function that deals the labels out again, keeping the design of the study.

    Patients with one label swap it as wholes, with others of their main batch. A patient with
    several, such as a tumour and its normal tissue, has them shuffled among those samples.
    """
    members = encode_groups(groups, len(codes))
    label = np.empty(members.max() + 1, codes.dtype)
    label[members] = codes
    pure = np.bincount(members, codes != label[members]) == 0
    home = (
        np.zeros(len(label)) if batches is None else class_counts(members, batches).argmax(axis=1)
    )
    mixed = np.flatnonzero(~pure[members])

    def shuffle(rng: np.random.Generator) -> np.ndarray:
        swapped = label.copy()
        swapped[pure] = _permuted_within(label[pure], home[pure], rng)
        shuffled = swapped[members]
        shuffled[mixed] = _permuted_within(codes[mixed], members[mixed], rng)
        return shuffled

    return shuffle


def _permuted_within(
    values: np.ndarray, blocks: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    result = np.empty_like(values)
    result[np.argsort(blocks, kind="stable")] = values[
        np.lexsort((rng.random(len(values)), blocks))
    ]
    return result


def round_score(
    predict: Predict,
    codes: np.ndarray,
    groups: Any,
    seed: int,
    floor: float = 0.0,
    *,
    batches: Any = None,
) -> float:
    """The statistic: held-out balanced accuracy in one round of folds drawn for these labels.

    NaN as soon as it is certain to end below `floor`.
    """
    weights, attainable = shares(codes, batches), 1.0
    for split in outer_splits(codes, groups=groups, repeats=1, seed=seed, batches=batches):
        if attainable < floor - _ROUNDING:
            return np.nan
        attainable -= weights[split.test] @ (predict(codes, split) != codes[split.test])
    return float(attainable)


def shuffled_score(
    predict: Predict,
    codes: np.ndarray,
    groups: Any,
    seed: int,
    observed: float,
    number: int,
    *,
    batches: Any = None,
) -> float:
    """`round_score` for shuffle `number`, counted from 0."""
    shuffled = shuffler(codes, groups, batches)(np.random.default_rng([seed, number, 0, 1]))
    floor = observed * (number >= COMPLETE_ROUNDS)
    return round_score(predict, shuffled, groups, seed, floor, batches=batches)


def sequential_test(observed: float, scores: Iterable[float], shuffles: int) -> ShuffleTest:
    """Besag and Clifford's (1991) Monte Carlo test, which takes only as many `scores` as it needs.

    It stops once h of the first l are as good as `observed`, and then p = h / l. Otherwise all m
    are used, g of them as good, and p = (g + 1) / (m + 1). h is so large that a stop means p > α.
    """
    enough, seen, as_good = max(int(ALPHA * shuffles + _ROUNDING) + 1, 5), [], 0
    for score in scores:
        seen.append(score)
        as_good += score >= observed - _ROUNDING
        if as_good == enough:
            return _result(observed, enough / len(seen), seen)
    return _result(observed, (as_good + 1) / (len(seen) + 1), seen)


def held_out_test(
    codes: np.ndarray,
    groups: Any,
    folds: list[tuple[Split, np.ndarray]],
    seed: int,
    batches: Any = None,
) -> ShuffleTest:
    """A test without refitting, from each split of one round and its held-out predictions.

    A model never saw its held-out labels, so shuffling those alone is an exact test of it. The
    folds' models share training samples, so the least p-value is multiplied by their number
    (Bonferroni), which holds under any dependence. The result describes that best fold.
    """
    rng, tests = np.random.default_rng([seed, 0, 0, 2]), []
    for split, predicted in folds:
        truth, strata = codes[split.test], rows(batches, split.test)
        if strata is not None and not mixed_batches(strata, truth).any():
            tests.append(impossible_test(float(np.mean(predicted == truth))))
            continue
        shuffle = shuffler(truth, rows(groups, split.test), strata)
        labellings = (shuffle(rng) if number else truth for number in range(HELD_OUT_SHUFFLES + 1))
        observed, *scores = (float(shares(y, strata) @ (predicted == y)) for y in labellings)
        as_good = sum(score >= observed - _ROUNDING for score in scores)
        p_value = min(len(folds) * (as_good + 1) / (len(scores) + 1), 1.0)
        tests.append(_result(observed, p_value, scores))
    return min(tests, key=lambda test: (test.p_value, -test.observed))


def impossible_test(observed: float) -> ShuffleTest:
    """Where no batch holds two classes, every shuffle within batches is the real labelling."""
    return _result(observed, 1.0, [])


def _result(observed: float, p_value: float, scores: list[float]) -> ShuffleTest:
    rounds = pd.DataFrame({"balanced_accuracy": scores}, dtype=float)
    rounds["as_good"] = rounds["balanced_accuracy"] >= observed - _ROUNDING
    return ShuffleTest(observed, float(p_value), rounds)
