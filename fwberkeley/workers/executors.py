"""Where jobs run: in local processes, or on a Dask cluster."""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor
from contextlib import contextmanager, suppress

import psutil

from fwberkeley.support.errors import FwberkeleyError, require_extra


@contextmanager
def job_executor(jobs: int, scheduler: str | None) -> Iterator[tuple[Executor, int]]:
    """An executor, and how many jobs to give it at a time."""
    if scheduler:
        with _cluster(scheduler) as executor:
            yield executor, sys.maxsize
        return
    # Loky starts fresh interpreters, as the JVM needs, without importing the user's script again in each.
    from loky import ProcessPoolExecutor

    # Each job keeps to one core; and Loky would take a Java heap for a leak.
    settings = {"OPENBLAS_NUM_THREADS": "1", "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}
    pool = ProcessPoolExecutor(jobs, initializer=_follow_parent, initargs=(os.getpid(),), env=settings)
    try:
        yield pool, jobs
    except BrokenExecutor:
        raise FwberkeleyError(
            "A worker process died, most often for lack of memory. Run the command again, with fewer --jobs: "
            "finished jobs are kept."
        ) from None
    finally:
        pool.shutdown(kill_workers=True)


def _follow_parent(parent: int) -> None:
    """The parent answers Ctrl-C for all. If it is killed outright, its workers must not go on for hours."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        # Not by `getppid`, which on Windows goes on naming a parent that has died.
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.3)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    require_extra("cluster", "distributed")
    from distributed import Client

    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise FwberkeleyError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        yield client.get_executor(pure=False)
