"""Run jobs through joblib, here or on a Dask cluster. A job that fails takes no other with it."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from typing import Any

from joblib import Parallel, delayed, parallel_config

CONNECT_SECONDS = 10


def run_jobs(
    function: Callable[..., Any],
    jobs: Mapping[str, tuple],
    n_jobs: int | None = None,
    scheduler: str | None = None,
) -> Iterator[tuple[str, Any, str | None]]:
    """Yield (key, function(*arguments), None) or (key, None, error) as each job ends."""
    pending = dict(jobs)
    if not pending:
        return
    with _backend(n_jobs, scheduler) as crash:
        alone = False
        while pending:
            keys = list(pending)[: 1 if alone else None]
            parallel = Parallel(return_as="generator_unordered", batch_size=1)
            try:
                for outcome in parallel(delayed(_attempt)(function, k, pending[k]) for k in keys):
                    del pending[outcome[0]]
                    yield outcome
                alone = False
            except crash:
                # A dead worker takes every running job with it. Only one run alone is to blame.
                if alone:
                    del pending[keys[0]]
                    yield keys[0], None, "Its process died: it crashed or ran out of memory."
                alone = not alone


def _attempt(
    function: Callable[..., Any], key: str, arguments: tuple
) -> tuple[str, Any, str | None]:
    try:
        return key, function(*arguments), None
    except Exception as error:
        return key, None, f"{type(error).__name__}: {error}"


@contextmanager
def _backend(n_jobs: int | None, scheduler: str | None) -> Iterator[type[Exception]]:
    """Make joblib use the workers, and give the exception that tells of a dead one."""
    if not scheduler:
        with parallel_config(n_jobs=n_jobs):
            yield BrokenExecutor
        return
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise ValueError("A scheduler needs Dask: pip install 'widesvm[dask]'.") from error
    with Client(scheduler, timeout=CONNECT_SECONDS) as client:
        # With one job joblib would bypass the cluster, however small that is.
        workers = max(len(client.nthreads()), 2)
        with parallel_config("dask", n_jobs=workers):
            yield KilledWorker
