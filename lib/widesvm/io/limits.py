"""The largest input that is accepted, and the check that a job fits in memory."""

from pathlib import Path

import psutil

MAX_SAMPLES = 20_000
MAX_FEATURES = 2_000_000

_BYTES_PER_CELL = 24  # a number, a code for text, one copy of each
_FEW_CELLS = 10**6  # asking the system would take a good part of the reading time
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def require_shape(samples: int, features: int) -> None:
    """Refuse a table with more samples or features than the stated limits."""
    if samples > MAX_SAMPLES:
        raise ValueError(f"{samples:,} samples are more than the limit of {MAX_SAMPLES:,}.")
    if features > MAX_FEATURES:
        raise ValueError(f"{features:,} features are more than the limit of {MAX_FEATURES:,}.")


def require_cells(rows: int, columns: int) -> None:
    """Refuse a table that is too large whichever way round it is, before it is held in memory."""
    margin = 1000  # titles, ids and annotations
    if min(rows, columns) > MAX_SAMPLES + margin or max(rows, columns) > MAX_FEATURES + margin:
        raise ValueError(
            f"The table is past the limit of {MAX_SAMPLES:,} samples and {MAX_FEATURES:,} "
            f"features: it has {max(rows, columns):,} {'rows' if rows > columns else 'columns'}."
        )
    if (cells := int(rows) * int(columns)) > _FEW_CELLS:
        require_memory(_BYTES_PER_CELL * cells, "Reading the table")


def require_memory(needed: float, job: str) -> None:
    """Refuse `job`, such as "Reading data.csv", unless `needed` bytes of memory are free."""
    if needed > (free := free_memory()):
        raise ValueError(
            f"{job} needs about {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is "
            "free. Use fewer features or samples, or a larger machine."
        )


def free_memory() -> int:
    """Bytes that this process can still take. psutil alone would miss a container's limit."""
    free = psutil.virtual_memory().available
    for path in map(Path, _CONTAINER_LIMITS):
        if path.is_file() and (limit := path.read_text().strip()).isdigit():
            free = min(free, int(limit) - psutil.Process().memory_info().rss)
    return free
