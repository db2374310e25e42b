"""Which of two classes is the one to detect, and how common each class is taken to be."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from widesvm.assessment.names import position_of

_CONTROL = re.compile(
    r"controls?|ctrl?|ctl|con|cn|nc|hc|normals?|healthy|benign|adjacent|unaffected|uninfected"
    r"|untreated|placebo|vehicle|sham|mock|baseline|wt|wild|wildtype|absent|false|low|good|alive"
)
_CASE = re.compile(r"cases?|patients?|cancer|tumou?r|diseased?|malignant|pos|positive")
_NEGATION = re.compile(r"no|not|non\w*|without|free|neg|negative")


def class_position(classes: np.ndarray, name: Any) -> int:
    if (at := position_of(name, list(classes))) is not None:
        return at
    known = ", ".join(repr(str(label)) for label in classes)
    raise ValueError(f"There is no class {str(name)!r}. The model's classes are {known}.")


def positive_position(classes: np.ndarray, given: Any = None) -> int | None:
    """The class `given`, or the one whose name is less like a control's, or else the later one.

    More than two classes have no positive one.

    >>> positive_position(np.array(["cancer", "normal"]))
    0
    """
    if len(classes) != 2:
        if given is not None:
            raise ValueError(f"--positive needs two classes, and there are {len(classes)}.")
        return None
    if given is not None:
        return class_position(classes, given)
    first, second = map(_likeness_to_control, classes)
    return int(first >= second)


def class_shares(classes: np.ndarray, positive: int | None, given: Any, option: str) -> np.ndarray:
    """From the share of the positive class, or from a mapping with a share for each class."""
    shares = np.zeros(len(classes))
    if isinstance(given, Mapping):
        for name, share in given.items():
            shares[class_position(classes, name)] = share
    elif positive is not None:
        shares[[positive, 1 - positive]] = given, 1 - given
    if not (shares > 0).all() or abs(shares.sum() - 1) > 0.02:
        raise ValueError(
            f"{option} takes the share of the positive class, between 0 and 1, or a share for "
            "every class, as in A=0.2,B=0.3,C=0.5."
        )
    return shares / shares.sum()


def _likeness_to_control(name: Any) -> int:
    words = re.findall(r"[a-z]+", re.sub(r"[-−]$", " neg", str(name).lower()))
    control, case, negated = (
        any(map(pattern.fullmatch, words)) for pattern in (_CONTROL, _CASE, _NEGATION)
    )
    if negated:  # "not healthy" is a case, and "negative control" is none
        return -1 if control and words[0] in ("no", "not", "non") else 2
    return 2 * control - case
