"""Start threads or worker processes on this machine, or connect to a Dask cluster."""

import gc
import logging
import os
import pickle
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from fwberkeley.support.errors import FwberkeleyError, require_extra
from fwberkeley.support.hashing import code_hash
from fwberkeley.support.progress import log
from fwberkeley.support.scratch import scratch_folder
from fwberkeley.workers.threads import one_blas_thread

ChunkFunction = Callable[[list[Any]], Any]
_WORKER_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",  # each worker keeps to one core
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",  # loky would take a Java heap for a leak
    "PYTHONSAFEPATH": "1",  # or a user's `random.py` in the working folder would hide Python's own
}
_SECONDS_FOR_A_SCHEDULER, _SECONDS_FOR_A_WORKER = 10, 30
_OTHER_VERSION = (
    "The cluster has another version of fwberkeley, or none. Install the same one on its scheduler and workers."
)


class Pool(NamedTuple):
    """Workers that all run one function. `poll` checks on them, and returns how many there are now."""

    submit: Callable[[list[Any]], Future[Any]]
    poll: Callable[[], int]


@contextmanager
def thread_pool(function: ChunkFunction, size: int) -> Iterator[Pool]:
    """Load the function in this thread, and run it on others. The block's end does not wait for them."""
    executor = ThreadPoolExecutor(size)
    try:
        with one_blas_thread():
            function([])
            yield Pool(lambda chunk: executor.submit(function, chunk), lambda: size)
    finally:
        executor.shutdown(wait=False, cancel_futures=True)


@contextmanager
def process_pool(function: ChunkFunction, size: int) -> Iterator[Pool]:
    """Load and run the function in worker processes. What they note, such as that they compile, is logged once."""
    # The function holds a whole model. Through a pipe, each process would wait for the one before it to take it.
    with scratch_folder() as folder, _processes(size) as executor, (folder / "notes").open("a+b") as notes:
        (folder / "function").write_bytes(pickle.dumps(function))
        log_once = cache(log.info)

        def poll() -> int:
            for note in notes:
                log_once(note.decode().strip())
            return size

        def submit(chunk: list[Any]) -> Future[Any]:
            return executor.submit(_run_in_process, folder, pickle.dumps(chunk))  # twice as fast as loky's cloudpickle

        for _ in range(size):
            submit([])
        yield Pool(submit, poll)


def _run_in_process(folder: Path, chunk: bytes) -> Any:
    return _function_in(folder)(pickle.loads(chunk))


@cache
def _function_in(folder: Path) -> ChunkFunction:
    """Set this worker process up, and return the function that its parent left in the folder."""
    log.addHandler(logging.FileHandler(folder / "notes", encoding="utf-8"))
    log.setLevel(logging.INFO)
    gc.set_threshold(100_000)  # loading and parsing make many objects, and next to no cycles
    return pickle.loads((folder / "function").read_bytes())


@contextmanager
def cluster_pool(function: ChunkFunction, address: str) -> Iterator[Pool]:
    """Run the function on a Dask cluster, whose workers may come and go."""
    with _cluster_client(address) as client:
        # As a task's result, the function can be made again if the workers that have it are lost.
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of the task's size
            sent = client.submit(pickle.loads, pickle.dumps(function), pure=False)

        @lru_cache(maxsize=1)
        def threads_at(second: int) -> int:
            client.wait_for_workers(1, _SECONDS_FOR_A_WORKER)
            return max(1, sum(client.nthreads().values()))

        # Dask's own futures fail when the scheduler is lost, where those of its executor may never finish.
        submit = partial(client.submit, _run_on_cluster, code_hash(), sent, pure=False)
        yield Pool(submit, lambda: threads_at(int(time.monotonic())))


def _run_on_cluster(parents_code: str, function: ChunkFunction, chunk: list[Any]) -> Any:
    check_code(parents_code)
    with one_blas_thread():
        return function(chunk)


@contextmanager
def job_executor(jobs: int, scheduler: str | None) -> Iterator[tuple[Executor, int]]:
    """Yield the cluster's executor, or else local processes, and how many jobs to give it at a time."""
    if scheduler:
        with _cluster_client(scheduler) as client:
            yield client.get_executor(pure=False), sys.maxsize
    else:
        with _processes(jobs) as pool:
            yield pool, jobs


@contextmanager
def _processes(size: int) -> Iterator[Executor]:
    """Start worker processes, which are killed when the block ends, or when this process does."""
    # Loky starts fresh interpreters, as the JVM needs, without importing the user's script again in each.
    from loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(size, initializer=_follow_parent, initargs=(os.getpid(),), env=_WORKER_ENVIRONMENT)
    try:
        with _interrupts_blocked():
            pool.submit(int)  # the first task starts all the processes
        yield pool
    except (BrokenExecutor, MemoryError):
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
def _cluster_client(address: str) -> Iterator[Any]:
    """Connect to a Dask scheduler, and report the cluster's faults within the block as errors of ours."""
    require_extra("cluster", "distributed")
    from distributed import Client, KilledWorker
    from distributed.comm import CommClosedError

    try:
        client = Client(address, timeout=_SECONDS_FOR_A_SCHEDULER, set_as_default=False)
    except (OSError, ValueError) as error:
        raise FwberkeleyError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    try:
        with client:
            try:
                hashes = {client.run_on_scheduler(code_hash), *client.run(code_hash).values()}
            except Exception as error:  # Dask has several ways to say that it cannot import a function
                raise FwberkeleyError(_OTHER_VERSION) from error
            for each in hashes:
                check_code(each)
            yield client
    except KilledWorker:
        raise FwberkeleyError(f"Workers of the cluster at {address} died, most often for lack of memory.") from None
    except (CancelledError, CommClosedError, TimeoutError) as error:
        raise FwberkeleyError(f"The cluster at {address} has no workers, or was lost: {error}") from None


def check_code(expected: str) -> None:
    """Raise an error unless this process has the code with this hash, as results could otherwise differ."""
    if code_hash() != expected:
        raise FwberkeleyError(_OTHER_VERSION)
