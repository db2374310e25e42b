"""The largest input that is accepted, and the check that a job fits in memory."""

from collections.abc import Iterator
from pathlib import Path

import psutil

MAX_SAMPLES = 20_000
MAX_FEATURES = 2_000_000

_BYTES_PER_CELL = 24  # a number, a code for text, one copy of each
_FEW_CELLS = 10**6  # asking the system would take a good part of the reading time
_MEMBERSHIP, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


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
    """Bytes that this process can still take. psutil alone would miss a container's or a job's."""
    return max(min([psutil.virtual_memory().available, *_free_in_cgroups()]), 0)


def _free_in_cgroups() -> Iterator[int]:
    """What each cgroup round this process has left. SLURM limits the job, some levels above it."""
    for line in _text(_MEMBERSHIP).splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers:  # version 2
            root, limit_file, held = _CGROUPS, "memory.max", ("anon", "shmem")
        elif "memory" in controllers.split(","):
            root, limit_file = _CGROUPS / "memory", "memory.limit_in_bytes"
            held = ("total_rss", "total_shmem")
        else:
            continue
        group = Path(path.lstrip("/"))
        for folder in (root / level for level in (group, *group.parents)):
            if (limit := _text(folder / limit_file).strip()).isdigit():
                # Not the total in use, which counts cached files that the kernel would give back.
                use = dict(row.split() for row in _text(folder / "memory.stat").splitlines())
                used = sum(int(use.get(kind, 0)) for kind in held)
                yield int(limit) - (used or psutil.Process().memory_info().rss)


def _text(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""
