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
from fwberkeley.workers.threads import WAIT_SECONDS, one_blas_thread

ChunkFunction = Callable[[list[Any]], Any]
WORKER_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",  # each worker keeps to one core
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",  # loky would take a Java heap for a leak
    "PYTHONSAFEPATH": "1",  # or a user's `random.py` in the working folder would hide Python's own
}
_SECONDS_FOR_A_SCHEDULER, _SECONDS_FOR_A_WORKER = 10, 30
_OTHER_VERSION = (
    "A worker or a cluster's scheduler has another version of fwberkeley than this command, or none. Install the same "
    "one on each, and run the command again."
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
    with cluster_client(address) as client:
        # As a task's result, the function can be made again if the workers that have it are lost.
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of the task's size
            sent = client.submit(pickle.loads, pickle.dumps(function), pure=False)

        @lru_cache(maxsize=1)
        def threads_at(second: int) -> int:
            return sum(worker["nthreads"] for worker in running_workers(client).values())

        # Dask's own futures fail when the scheduler is lost, where those of its executor may never finish.
        submit = partial(client.submit, _run_on_cluster, code_hash(), sent, pure=False)
        yield Pool(submit, lambda: threads_at(int(time.monotonic())))


def _run_on_cluster(parents_code: str, function: ChunkFunction, chunk: list[Any]) -> Any:
    check_code(parents_code)
    with one_blas_thread():
        return function(chunk)


@contextmanager
def _processes(size: int) -> Iterator[Executor]:
    """Start worker processes, which are killed when the block ends, or when this process does."""
    # Loky starts fresh interpreters, as the JVM needs, without importing the user's script again in each.
    from multiprocessing import resource_tracker

    from loky import ProcessPoolExecutor

    if sys.platform != "win32":
        resource_tracker.ensure_running()  # starting this later would lift the block on interrupts
    pool = ProcessPoolExecutor(size, initializer=follow_parent, initargs=(os.getpid(),), env=WORKER_ENVIRONMENT)
    try:
        with interrupts_blocked():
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
def interrupts_blocked() -> Iterator[None]:
    """Block Ctrl-C for the processes that start within the block, or each would print a traceback as it loads."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def follow_parent(parent: int) -> None:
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
        raise FwberkeleyError(
            f"Workers of the cluster at {address} died, most often for lack of memory. Start them again with a higher "
            "limit, such as `dask worker --memory-limit 2GB`."
        ) from None
    except (CancelledError, CommClosedError, TimeoutError) as error:
        raise FwberkeleyError(f"The cluster at {address} has no workers, or was lost: {error}") from None


def running_workers(client: Any) -> dict[str, dict[str, Any]]:
    """Return the cluster's workers that take work, by address. Wait a while for one, and then say why there is none."""
    deadline = time.monotonic() + _SECONDS_FOR_A_WORKER
    while True:
        try:
            workers = client.run_on_scheduler(_describe_workers)
        except OSError as error:  # Dask raises a plain one if it cannot connect again to a lost scheduler
            raise TimeoutError(error) from None
        if running := {address: each for address, each in workers.items() if each["status"] == "running"}:
            return running
        if time.monotonic() < deadline:
            time.sleep(WAIT_SECONDS)
        elif limits := [each["memory_limit"] for each in workers.values() if each["status"] == "paused"]:
            raise FwberkeleyError(
                f"Dask has paused all its workers, as they are near their memory limit of {max(limits) >> 20} MB. "
                "Start them again with a higher one, such as `dask worker --memory-limit 2GB`."
            )
        else:
            raise TimeoutError(f"none came within {_SECONDS_FOR_A_WORKER} seconds.")


def _describe_workers(dask_scheduler: Any) -> dict[str, dict[str, Any]]:
    return {
        address: {
            "host": worker.host,
            "nthreads": worker.nthreads,
            "memory_limit": worker.memory_limit or 0,
            "status": worker.status.name,
        }
        for address, worker in dask_scheduler.workers.items()
    }


def check_code(expected: str) -> None:
    """Raise an error unless this process has the code with this hash, as results could otherwise differ."""
    if code_hash() != expected:
        raise FwberkeleyError(_OTHER_VERSION)
