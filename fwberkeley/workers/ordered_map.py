"""Apply a function to a stream of items, in chunks and in order, on threads, processes or a Dask cluster.

Items are read ahead into a *backlog*, on a thread of their own, so that results come out even while a pipe has nothing
more to give. Work stays on this process's threads until the backlog shows that starting processes will pay.
"""

import multiprocessing
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from contextvars import copy_context
from typing import Any, Generic, Self

from fwberkeley.workers.machine import Machines, cores, processes_that_fit
from fwberkeley.workers.pools import ChunkFunction, Pool, cluster_pool, process_pool, thread_pool
from fwberkeley.workers.threads import WAIT_SECONDS, Item

# Sizes count characters of input. A sentence has about 40, and takes about 2 ms.
_CHUNK_SIZE = 2_000
_CLUSTER_CHUNK_SIZE = 8_000  # each task costs Dask's scheduler some milliseconds
_BACKLOG_SIZE = 160_000
_SIZE_WORTH_PROCESSES, _SIZE_WORTH_A_PROCESS = 40_000, 10_000  # one takes a second to start
_PROCESS_BYTES = 500 << 20
_THREADS_UNDER_THE_LOCK = 3  # more only fight over Python's lock
_FIRST_LOOK_SECONDS = 0.3
# Chunks for each worker. Enough finished ones may wait that a long sentence does not leave the other workers idle.
_MOST_RUNNING, _MOST_PENDING = 2, 16


class Workers:
    """The threads, processes or cluster that run one function, until the `with` block ends.

    Args:
        function: Returns the result for a list of items. It must be picklable, and load what it needs when it is
            given an empty list.
        releases_lock: Whether the function is slow and works outside Python. Threads then fill the cores.
        one_by_one: Whether each item is a chunk, for a slow function that gains nothing from batches.
    """

    def __init__(
        self, function: ChunkFunction, machines: Machines, *, releases_lock: bool = False, one_by_one: bool = False
    ) -> None:
        self._function, self._machines, self._releases_lock = function, machines, releases_lock
        self._chunk_size = _CLUSTER_CHUNK_SIZE if machines.scheduler else _CHUNK_SIZE
        self._one_by_one = one_by_one
        # A daemon, such as a worker of `multiprocessing.Pool`, may have no children.
        self._may_start_processes = not (
            releases_lock or machines.scheduler or multiprocessing.current_process().daemon
        )
        self._pool: Pool | None = None
        self._resources = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: Any) -> None:
        self._resources.__exit__(*error)

    def expect(self, least_size: int) -> None:
        """Start the processes now if this much input will need them all, so that they load while it is checked."""
        if least_size >= _SIZE_WORTH_PROCESSES and least_size >= _SIZE_WORTH_A_PROCESS * cores(self._machines.jobs):
            self._pool_for(_BACKLOG_SIZE)

    def map(self, items: Iterable[Item], size_of: Callable[[Item], int]) -> Iterator[Any]:
        """Yield the result of each chunk. An error in reading the items comes after the results before it."""
        has_news = threading.Event()
        backlog = _Backlog(items, size_of, has_news)
        self._resources.callback(backlog.close)
        backlog.is_filled.wait(_FIRST_LOOK_SECONDS)
        pending: deque[Future[Any]] = deque()
        while True:
            has_news.clear()
            pool = self._pool_for(backlog.expected_size())
            workers = pool.poll()
            while backlog.size and _has_room(pending, workers):
                # A short backlog is shared out, so that all the workers finish together.
                chunk = backlog.take(1 if self._one_by_one else min(self._chunk_size, backlog.size // workers))
                pending.append(pool.submit(chunk))
                pending[-1].add_done_callback(lambda _: has_news.set())
            if pending and pending[0].done():
                yield pending.popleft().result()
            elif pending or not backlog.is_exhausted():
                has_news.wait(WAIT_SECONDS)
            else:
                break
        if backlog.error:
            raise backlog.error

    def _pool_for(self, waiting: int) -> Pool:
        """Return the pool that suits this much waiting input, and start it if need be."""
        jobs, start = self._machines.jobs, self._resources.enter_context
        if self._may_start_processes and waiting >= _SIZE_WORTH_PROCESSES:
            self._may_start_processes = False
            count = processes_that_fit(jobs, _PROCESS_BYTES)
            if waiting < _BACKLOG_SIZE:
                count = min(count, waiting // _SIZE_WORTH_A_PROCESS)
            if count > 1:
                with suppress(OSError):  # where no temporary file or semaphore can be had, threads still work
                    self._pool = start(process_pool(self._function, count))
        if not self._pool and self._machines.scheduler:
            self._pool = start(cluster_pool(self._function, self._machines.scheduler))
        if not self._pool:
            # A CPU quota hardly matters for a few threads, and asking for it takes longer than parsing a sentence.
            count = cores(jobs) if self._releases_lock else min(jobs or os.cpu_count() or 1, _THREADS_UNDER_THE_LOCK)
            self._pool = start(thread_pool(self._function, count))
        return self._pool


def _has_room(pending: deque[Future[Any]], workers: int) -> bool:
    running = sum(not future.done() for future in pending)
    return running < _MOST_RUNNING * workers and len(pending) < _MOST_PENDING * workers


class _Backlog(Generic[Item]):
    """The items that have been read and that no worker has yet. A thread of its own keeps it full."""

    def __init__(self, items: Iterable[Item], size_of: Callable[[Item], int], has_news: threading.Event) -> None:
        self.size, self.is_filled = 0, threading.Event()
        self.error: BaseException | None = None
        self._items: deque[tuple[Item, int]] = deque()
        self._has_news, self._has_room = has_news, threading.Condition()
        self._is_read = self._is_closed = False
        threading.Thread(target=copy_context().run, args=[self._read, items, size_of], daemon=True).start()

    def close(self) -> None:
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
