"""Match a name that a user typed to those of columns or classes."""

import re
from collections.abc import Sequence
from typing import Any


def position_of(name: Any, names: Sequence[Any]) -> int | None:
    """None unless one matches. Case does not matter, nor whether a number is given as text."""
    for key in (str, _folded):
        found = [at for at, other in enumerate(names) if key(other) == key(name)]
        if len(found) == 1:
            return found[0]
    return None


def _folded(name: Any) -> str:
    return re.sub(r"(?<=\d)\.0+$", "", str(name).strip().casefold())
