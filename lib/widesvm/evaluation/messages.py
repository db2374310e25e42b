"""Users' names in one-line messages."""

from collections.abc import Iterable


def listed(names: Iterable[object], limit: int = 6) -> str:
    names = list(names)
    shown = ", ".join(repr(str(name)[:60]) for name in names[:limit])
    return shown + (f" and {len(names) - limit:,} more" if len(names) > limit else "")
