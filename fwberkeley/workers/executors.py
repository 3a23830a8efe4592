"""Start worker processes on this machine, or connect to a Dask cluster."""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor
from contextlib import contextmanager, suppress
from typing import Any

from fwberkeley.support.errors import FwberkeleyError, require_extra
from fwberkeley.support.hashing import code_hash

_WORKER_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",  # each worker keeps to one core
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",  # loky would take a Java heap for a leak
    "PYTHONSAFEPATH": "1",  # or a user's `random.py` in the working folder would hide Python's own
}
_CLUSTER_TIMEOUT_SECONDS = 10


@contextmanager
def job_executor(jobs: int, scheduler: str | None) -> Iterator[tuple[Executor, int]]:
    """Yield the cluster's executor, or else local processes, and how many jobs to give it at a time."""
    if scheduler:
        with cluster_client(scheduler) as client:
            yield client.get_executor(pure=False), sys.maxsize
    else:
        with process_pool(jobs) as pool:
            yield pool, jobs


@contextmanager
def process_pool(size: int) -> Iterator[Executor]:
    """Start worker processes, which are killed when the block ends, or when this process does."""
    # Loky starts fresh interpreters, as the JVM needs, without importing the user's script again in each.
    from loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(size, initializer=_follow_parent, initargs=(os.getpid(),), env=_WORKER_ENVIRONMENT)
    try:
        with _interrupts_blocked():
            pool.submit(int)  # the first task starts all the processes
        yield pool
    except BrokenExecutor:
        raise FwberkeleyError(
            "A worker process died, most often for lack of memory. Run the command again, with fewer --jobs: "
            "with -o, finished work is kept."
        ) from None
    finally:
        pool.shutdown(kill_workers=True)


@contextmanager
def _interrupts_blocked() -> Iterator[None]:
    """Block Ctrl-C for the processes that start within the block, or each would print a traceback as it loads."""
    if sys.platform == "win32":
        yield
        return
    from multiprocessing import resource_tracker

    resource_tracker.ensure_running()  # starting this later would lift the block
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _follow_parent(parent: int) -> None:
    """Make this worker leave Ctrl-C to its parent, and exit as soon as the parent is gone."""
    import psutil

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
def cluster_client(address: str) -> Iterator[Any]:
    """Connect to a Dask scheduler, and report the cluster's faults within the block as errors of ours."""
    require_extra("cluster", "distributed")
    from distributed import Client, KilledWorker
    from distributed.comm import CommClosedError

    try:
        client = Client(address, timeout=_CLUSTER_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise FwberkeleyError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    try:
        with client:
            yield client
    except KilledWorker:
        raise FwberkeleyError(f"Workers of the cluster at {address} died, most often for lack of memory.") from None
    except (CancelledError, CommClosedError, TimeoutError) as error:
        raise FwberkeleyError(f"The cluster at {address} has no workers, or was lost: {error}") from None


def check_worker_code(parents_hash: str) -> None:
    """Refuse to work for a parent whose code differs from this worker's, as their results could differ."""
    if code_hash() != parents_hash:
        raise FwberkeleyError("A worker has another version of fwberkeley. Install the same one everywhere.")
