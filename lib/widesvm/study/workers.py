"""Run jobs on local cores or on a Dask cluster. A job that fails takes no other with it."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from widesvm.evaluation.pool import WorkerDied, local_pool

CONNECT_SECONDS = 10
_DIED = "Its process died: it crashed or ran out of memory."

Outcome = tuple[str, Any, str | None]


def run_jobs(
    function: Callable[..., Any],
    jobs: Mapping[str, tuple],
    n_jobs: int | None = None,
    scheduler: str | None = None,
) -> Iterator[Outcome]:
    """Yield (key, function(*arguments), None) or (key, None, error) as each job ends."""
    if scheduler and jobs:
        return _on_cluster(function, jobs, scheduler)
    return _on_cores(function, dict(jobs), n_jobs)


def _on_cores(
    function: Callable[..., Any], pending: dict[str, tuple], n_jobs: int | None
) -> Iterator[Outcome]:
    alone = False
    while pending:
        keys = list(pending)[: 1 if alone else None]
        try:
            with local_pool(n_jobs, ordered=False) as pool:
                for outcome in pool(partial(_attempt, function, k, *pending[k]) for k in keys):
                    del pending[outcome[0]]
                    yield outcome
            alone = False
        except WorkerDied:  # only a job that ran alone is to blame
            if alone:
                del pending[keys[0]]
                yield keys[0], None, _DIED
            alone = not alone


def _on_cluster(
    function: Callable[..., Any], jobs: Mapping[str, tuple], scheduler: str
) -> Iterator[Outcome]:
    """Not through joblib's Dask backend, which waits for ever once a job has killed its worker."""
    try:
        from distributed import Client, KilledWorker, as_completed, wait
    except ImportError as error:
        raise ValueError("A scheduler needs Dask: pip install 'widesvm[dask]'.") from error
    with Client(scheduler, timeout=CONNECT_SECONDS) as client:
        if not client.nthreads():
            warnings.warn(f"Waiting for a worker to join {scheduler}.", stacklevel=2)
        # Each argument is sent once, and as a task: scattered data would die with its worker.
        shared = {id(argument): argument for arguments in jobs.values() for argument in arguments}
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            sent = {at: client.submit(partial(_same, it), pure=False) for at, it in shared.items()}
        wait(list(sent.values()))  # or a crash could be blamed on one of these
        batches = [list(jobs)]
        for batch in batches:
            keys = {}
            for key in batch:
                arguments = (sent[id(argument)] for argument in jobs[key])
                keys[client.submit(_attempt, function, key, *arguments, pure=False)] = key
            for future in as_completed(keys):
                key = keys.pop(future)
                try:
                    yield future.result()
                except KilledWorker:
                    if len(batch) > 1:  # Dask blames bystanders too, so each runs again alone
                        batches.append([key])
                    else:
                        yield key, None, _DIED
                except Exception as error:  # such as a worker that cannot import the estimator
                    yield key, None, f"{type(error).__name__}: {error}"


def _same(value: Any) -> Any:
    return value


def _attempt(function: Callable[..., Any], key: str, *arguments: Any) -> Outcome:
    try:
        return key, function(*arguments), None
    except Exception as error:
        return key, None, f"{type(error).__name__}: {error}"
