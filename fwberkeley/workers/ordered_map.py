"""Apply a function to a stream of items, in chunks and in order, on threads, processes or a Dask cluster.

Items are read ahead into a *backlog*, on a thread of their own, so that results come out even while a pipe has nothing
more to give. Work stays on this process's threads until the backlog shows that starting processes will pay.
"""

import gc
import hashlib
import logging
import multiprocessing
import os
import pickle
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from contextvars import copy_context
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any, Generic, Self, TextIO

from fwberkeley.support.hashing import code_hash
from fwberkeley.support.progress import log
from fwberkeley.support.scratch import scratch_folder
from fwberkeley.workers.executors import check_worker_code, cluster_client, process_pool
from fwberkeley.workers.machine import Machines, cores, processes_that_fit
from fwberkeley.workers.threads import WAIT_SECONDS, Item, Result, one_blas_thread

# Sizes count characters of input. A sentence has about 40, and takes about 2 ms.
_CHUNK_SIZE = 2_000
_CHUNKS_IN_A_CLUSTER_TASK = 4  # each task costs the scheduler some milliseconds
_BACKLOG_SIZE = 160_000
_SIZE_WORTH_PROCESSES, _SIZE_WORTH_A_PROCESS = 40_000, 10_000  # one takes a second to start
_PROCESS_BYTES = 400 << 20
_THREADS_UNDER_THE_LOCK = 3  # more only fight over Python's lock
_FIRST_LOOK_SECONDS = 0.3
# Chunks for each worker. Enough finished ones may wait that a long sentence does not leave the other workers idle.
_MOST_RUNNING, _MOST_PENDING = 2, 16


class Workers(ExitStack, Generic[Item, Result]):
    """The threads, processes or cluster that run one function, until the `with` block ends.

    Args:
        function: Returns a result for each item of a list. It must be picklable, and load what it needs when it is
            given an empty list.
        releases_lock: Whether the function spends nearly all its time outside Python, so that threads fill the cores.
        one_at_a_time: Whether items are so slow that each should be a chunk.
    """

    def __init__(
        self,
        function: Callable[[list[Item]], list[Result]],
        machines: Machines,
        *,
        releases_lock: bool = False,
        one_at_a_time: bool = False,
    ) -> None:
        super().__init__()
        self._function, self._machines, self._releases_lock = function, machines, releases_lock
        self._chunk_size = 1 if one_at_a_time else _CHUNK_SIZE
        # A daemon, such as a worker of `multiprocessing.Pool`, may have no children.
        self._may_start_processes = not releases_lock and not multiprocessing.current_process().daemon
        self._submit: Callable[[list[Item]], Future[list[Result]]] | None = None
        self._count = 0
        self._notes: TextIO | None = None
        self._relayed: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def expect(self, least_size: int) -> None:
        """Start the processes now if this much input will need them all, so that they load while it is checked."""
        if least_size >= _SIZE_WORTH_PROCESSES and least_size >= _SIZE_WORTH_A_PROCESS * cores(self._machines.jobs):
            self._scale(_BACKLOG_SIZE)

    def map(self, items: Iterable[Item], size_of: Callable[[Item], int]) -> Iterator[tuple[Item, Result]]:
        """Yield each item with its result. An error in reading the items comes after the results before it."""
        has_news = threading.Event()
        backlog = self.enter_context(_Backlog(items, size_of, has_news))
        backlog.is_filled.wait(_FIRST_LOOK_SECONDS)
        self._scale(backlog.expected_size())
        pending: deque[tuple[list[Item], Future[list[Result]]]] = deque()
        while pending or not backlog.is_exhausted():
            has_news.clear()
            self._scale(backlog.expected_size())
            while backlog.size and self._has_room([future for _, future in pending]):
                assert self._submit
                # A short backlog is shared out, so that all the workers finish together.
                chunk = backlog.take(min(self._chunk_size, backlog.size // self._count))
                future = self._submit(chunk)
                future.add_done_callback(lambda _: has_news.set())
                pending.append((chunk, future))
            if pending and pending[0][1].done():
                chunk, future = pending.popleft()
                yield from zip(chunk, future.result(), strict=True)
            elif (pending or not backlog.is_exhausted()) and not has_news.wait(WAIT_SECONDS):
                self._relay_notes()
        if backlog.error:
            raise backlog.error

    def _has_room(self, pending: list[Future[list[Result]]]) -> bool:
        running = sum(not future.done() for future in pending)
        return running < _MOST_RUNNING * self._count and len(pending) < _MOST_PENDING * self._count

    def _scale(self, waiting: int) -> None:
        """Start the workers that suit this much waiting input, unless better ones are running."""
        if self._machines.scheduler:
            if not self._submit:
                self._use_cluster(self._machines.scheduler)
            return
        if self._may_start_processes and waiting >= _SIZE_WORTH_PROCESSES:
            self._may_start_processes = False
            count = processes_that_fit(self._machines.jobs, _PROCESS_BYTES)
            if waiting < _BACKLOG_SIZE:
                count = min(count, waiting // _SIZE_WORTH_A_PROCESS)
            if count > 1:
                with suppress(OSError):  # where no temporary file or semaphore can be had, threads still work
                    self._use_processes(count)
        if not self._submit:
            self._use_threads()

    def _use_threads(self) -> None:
        jobs = self._machines.jobs
        self.enter_context(one_blas_thread())
        self._function([])
        if self._releases_lock:
            self._count = cores(jobs)
        else:  # a CPU quota hardly matters for so few, and asking for it takes longer than parsing a sentence
            self._count = min(jobs or os.cpu_count() or 1, _THREADS_UNDER_THE_LOCK)
        pool = ThreadPoolExecutor(self._count)
        self.callback(pool.shutdown, wait=False, cancel_futures=True)
        self._submit = lambda chunk: pool.submit(self._function, chunk)

    def _use_processes(self, count: int) -> None:
        # The function holds a whole model. Through a pipe, each process would wait for the one before it to take it.
        folder = self.enter_context(scratch_folder())
        pool = self.enter_context(process_pool(count))
        (folder / "function").write_bytes(pickle.dumps(self._function))
        self._notes = self.enter_context((folder / "notes").open("a+", encoding="utf-8"))
        self._count, self._submit = count, lambda chunk: pool.submit(_run_in_process, folder, chunk)
        for _ in range(count):
            pool.submit(_run_in_process, folder, [])

    def _use_cluster(self, address: str) -> None:
        client = self.enter_context(cluster_client(address))
        pickled = pickle.dumps(self._function)
        sent = client.scatter(_Pickled(hashlib.sha256(pickled).digest(), pickled), broadcast=True, hash=False)
        self._count = max(1, sum(client.nthreads().values()))
        self._chunk_size *= _CHUNKS_IN_A_CLUSTER_TASK
        # Dask's own futures fail when the scheduler is lost, where those of its executor may never finish.
        self._submit = partial(client.submit, _run_on_cluster, code_hash(), sent, pure=False)

    def _relay_notes(self) -> None:
        """Log, once each, what the worker processes have noted, such as that they are compiling."""
        for note in self._notes or ():
            if note not in self._relayed:
                self._relayed.add(note)
                log.info("%s", note.strip())


class _Backlog(Generic[Item]):
    """The items that have been read and that no worker has yet. A thread of its own keeps it full."""

    def __init__(self, items: Iterable[Item], size_of: Callable[[Item], int], has_news: threading.Event) -> None:
        self.size, self.is_filled = 0, threading.Event()
        self.error: BaseException | None = None
        self._items: deque[tuple[Item, int]] = deque()
        self._has_news, self._has_room = has_news, threading.Condition()
        self._is_read = self._is_closed = False
        threading.Thread(target=copy_context().run, args=[self._read, items, size_of], daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        with self._has_room:
            self._is_closed = True
            self._has_room.notify()

    def expected_size(self) -> int:
        """Return the size to start workers for. A large backlog with more to come is taken for a full one."""
        return _BACKLOG_SIZE if self.size >= _SIZE_WORTH_PROCESSES and not self._is_read else self.size

    def is_exhausted(self) -> bool:
        return self._is_read and not self._items

    def take(self, size: int) -> list[Item]:
        """Remove and return the first items: at least one, and no more than it takes to reach this size."""
        chunk: list[Item] = []
        with self._has_room:
            rest = self.size - max(size, 1)
            while self.size > rest:
                item, own_size = self._items.popleft()
                chunk.append(item)
                self.size -= own_size
            self._has_room.notify()
        return chunk

    def _read(self, items: Iterable[Item], size_of: Callable[[Item], int]) -> None:
        try:
            for item in items:
                size = size_of(item) + 1
                with self._has_room:
                    self._items.append((item, size))
                    self.size += size
                    if len(self._items) == 1:
                        self._has_news.set()
                    while self.size >= _BACKLOG_SIZE and not self._is_closed:
                        self.is_filled.set()
                        self._has_room.wait()
                if self._is_closed:
                    return
        except BaseException as error:
            self.error = error
        self._is_read = True
        self.is_filled.set()
        self._has_news.set()


def _run_in_process(folder: Path, chunk: list[Any]) -> list[Any]:
    return _function_in(folder)(chunk)


@cache
def _function_in(folder: Path) -> Callable[[list[Any]], list[Any]]:
    """Set this worker process up, and return the function that its parent left in the folder."""
    log.addHandler(logging.FileHandler(folder / "notes", encoding="utf-8"))
    log.setLevel(logging.INFO)
    gc.set_threshold(100_000)  # loading and parsing make many objects, and next to no cycles
    return pickle.loads((folder / "function").read_bytes())


@dataclass(frozen=True)
class _Pickled:
    """A pickled function, which is compared by its hash alone."""

    sha256: bytes
    content: bytes = field(compare=False, repr=False)


def _run_on_cluster(parents_code: str, function: _Pickled, chunk: list[Any]) -> list[Any]:
    check_worker_code(parents_code)
    with _unpickling:
        loaded = _unpickled(function)
    with one_blas_thread():
        return loaded(chunk)


_unpickling = threading.Lock()


@lru_cache(maxsize=2)
def _unpickled(function: _Pickled) -> Callable[[list[Any]], list[Any]]:
    return pickle.loads(function.content)
