"""Work on a stream of items with several threads, keeping their order."""

import os
import queue
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import Generic, TypeVar

from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.workers.waiting import next_from, result_of

Item = TypeVar("Item")
Result = TypeVar("Result")

# Enough that one long sentence does not leave the other threads idle, and little enough that memory stays flat.
_AHEAD_FOR_EACH_THREAD, _BATCHES_AHEAD = 32, 4


def cores(jobs: int | None = None) -> int:
    """`jobs`, or by default all the cores that this process may use."""
    if jobs is not None and jobs < 1:
        raise FwberkeleyError("--jobs must be at least 1.")
    return jobs or (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


def map_on_threads(function: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
    """Apply the function to each item on several threads, and yield the results in order.

    Only `threads + 1` results exist at a time, so each may be large.
    """
    pool, pending = ThreadPoolExecutor(threads), deque[Future[Result]]()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > threads:
                yield result_of(pending.popleft())
        while pending:
            yield result_of(pending.popleft())
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def map_in_order(function: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
    return map_in_batches(lambda batch: map(function, batch), items, threads, 1)


def map_in_batches(
    function: Callable[[list[Item]], Iterable[Result]], items: Iterable[Item], threads: int, batch_size: int
) -> Iterator[Result]:
    """A thread that comes free takes its share of the waiting items, up to `batch_size`, and never waits for more.

    Items are read on a thread of their own, so a result comes out even while a pipe has nothing more to give.
    """
    pool, ahead = ThreadPoolExecutor(threads), threads * max(_AHEAD_FOR_EACH_THREAD, _BATCHES_AHEAD * batch_size)
    pending: queue.Queue[Future[Result] | BaseException | None] = queue.Queue(ahead)
    waiting: _Waiting[tuple[Item, Future[Result]]] = _Waiting(threads, batch_size)
    is_abandoned = threading.Event()

    def work() -> None:
        batch = waiting.take()
        if batch:  # other threads may have taken all
            _settle([future for _, future in batch], lambda: function([item for item, _ in batch]), is_abandoned)

    def read() -> None:
        try:
            for item in items:
                future: Future[Result] = Future()
                if waiting.add((item, future)):
                    pool.submit(copy_context().run, work)
                pending.put(future)
            pending.put(None)
        except BaseException as error:  # also how this thread ends once the pool is shut down
            pending.put(error)

    threading.Thread(target=copy_context().run, args=[read], daemon=True).start()
    try:
        while (entry := next_from(pending)) is not None:
            if isinstance(entry, BaseException):
                raise entry
            yield result_of(entry)
    finally:
        is_abandoned.set()
        pool.shutdown(wait=False, cancel_futures=True)
        while not pending.empty():
            pending.get()


class _Waiting(Generic[Item]):
    """Items that no thread has taken, and how many calls of `take` are still to come."""

    def __init__(self, threads: int, batch_size: int) -> None:
        self._threads, self._batch_size = threads, batch_size
        self._items: deque[Item] = deque()
        self._takers, self._lock = 0, threading.Lock()

    def add(self, item: Item) -> bool:
        """Whether another taker is needed. Each takes several items, so one for every item would pile up."""
        with self._lock:
            self._items.append(item)
            if self._takers >= len(self._items):
                return False
            self._takers += 1
            return True

    def take(self) -> list[Item]:
        with self._lock:
            self._takers -= 1
            count = min(self._batch_size, len(self._items) // self._threads + 1, len(self._items))
            return [self._items.popleft() for _ in range(count)]


def _settle(futures: list[Future[Result]], work: Callable[[], Iterable[Result]], is_abandoned: threading.Event) -> None:
    """The results before an error are kept. They are handed over together, so that their reader wakes only once."""
    results: list[Result] = []
    try:
        for result in work():
            results.append(result)
            if is_abandoned.is_set():
                return
    except BaseException as error:
        for future in futures[len(results) :]:
            future.set_exception(error)
    for future, result in zip(futures, results):
        future.set_result(result)
