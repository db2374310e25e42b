"""What the benchmarks share: timing, the thread limit and the results folder."""

import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

RESULTS = Path(__file__).parent / "results"


def one_thread() -> threadpool_limits:
    return threadpool_limits(1)


def best_time(job: Callable[[], object], repeats: int = 3) -> float:
    """The shortest wall time in seconds. Warm `job` up first if `repeats` is 1."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def save(name: str, rows: list[dict]) -> None:
    table = pd.DataFrame(rows)
    RESULTS.mkdir(exist_ok=True)
    table.to_csv(RESULTS / f"{name}.csv", index=False, float_format="%.4g")
    print(table.to_string(index=False, float_format="{:.4g}".format))
