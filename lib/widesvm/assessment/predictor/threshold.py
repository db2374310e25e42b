"""A threshold for a wanted sensitivity or specificity."""

from typing import Any

import numpy as np

from widesvm.estimators.base import check_number


def check_aim(n_classes: int, sensitivity: float | None, specificity: float | None) -> None:
    aims = {"sensitivity": sensitivity, "specificity": specificity}
    given = {name: aim for name, aim in aims.items() if aim is not None}
    if len(given) > 1:
        raise ValueError("One threshold can aim at a sensitivity or a specificity, not at both.")
    for name, aim in given.items():
        check_number(name, aim, high=1, strict=True)
        if n_classes != 2:
            raise ValueError(f"A {name} needs two classes, and there are {n_classes}.")


def choose_threshold(
    model: Any,
    codes: np.ndarray,
    positive: int,
    sensitivity: float | None,
    specificity: float | None,
) -> float | None:
    """The decision value that leaves the wanted share of a class on its own side.

    It is read from the model's inner folds, at the plotting position r / (n + 1), below which a
    new sample falls as often as expected. A model that keeps no such decisions gets None.
    """
    aim = sensitivity or specificity
    if aim is None or not hasattr(model, "held_out_decisions_"):
        return None
    wanted = positive if sensitivity else 1 - positive
    decisions = np.reshape(model.held_out_decisions_, (-1, len(codes)))[:, codes == wanted]
    share_below = 1 - aim if wanted else aim
    return float(np.quantile(decisions, share_below, axis=1, method="weibull").mean())
