"""Worker processes that end quietly on an error, on Ctrl-C, and with their parent."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, suppress
from functools import cache, lru_cache, partial
from importlib import import_module
from typing import Any

import psutil
from joblib import Parallel, delayed, effective_n_jobs
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

Pool = Callable[[Iterable[Callable[[], Any]]], Iterator[Any]]


class WorkerDied(OSError):
    """It took every running call with it, so none of them in particular is to blame."""


@contextmanager
def local_pool(n_jobs: int | None, module: str = __name__, ordered: bool = True) -> Iterator[Pool]:
    """A function from calls to their results, each computed on one thread.

    The workers start at once and import `module`, while the caller does something else. They
    take calls only as they become free. Use up the results before passing more calls.
    """
    parent, workers = os.getpid(), effective_n_jobs(n_jobs)
    returned = "generator" if ordered else "generator_unordered"
    with Parallel(workers, "loky", returned, batch_size=1, pre_dispatch="n_jobs") as parallel:
        with _deaf_children():
            results = parallel(
                delayed(_work)(partial(_load, module), parent) for _ in range(workers)
            )

        def run(calls: Iterable[Callable[[], Any]]) -> Iterator[Any]:
            nonlocal results
            list(results)
            results = parallel(delayed(_work)(call, parent) for call in calls)
            return results

        try:
            yield run
        except BaseException as error:
            with suppress(InterruptedError):  # merely dropped, the generator would warn
                results.throw(InterruptedError())
            if isinstance(error, BrokenExecutor):
                message = "A worker process died, probably for lack of memory. Use fewer --jobs."
                raise WorkerDied(message) from error
            raise


@contextmanager
def _deaf_children() -> Iterator[None]:
    """Processes started here inherit this, and so leave Ctrl-C to their parent."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _load(module: str) -> None:
    import_module(module)


def _work(call: Callable[[], Any], parent: int) -> Any:
    if os.getpid() != parent:
        _become_worker(parent)
    with one_thread():
        return call()


def one_thread() -> Any:
    """A context. More BLAS threads would change the order of sums, and so the results."""
    return _thread_pools(len(sys.modules)).limit(limits=1)


@lru_cache(maxsize=1)
def _thread_pools(modules: int) -> ThreadpoolController:
    """Finding them takes as long as a small fit, and only an import can add one."""
    return ThreadpoolController()


@cache
def _become_worker(parent: int) -> None:
    """If the parent is killed, joblib leaves its workers, and their memory, for five minutes."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.status() != psutil.STATUS_ZOMBIE:  # killed, but not yet waited for
                time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    tqdm.set_lock(threading.RLock())  # its own lock would be reported as a leak after Ctrl-C
