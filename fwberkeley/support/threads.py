"""Work on a stream of items with several threads, keeping their order."""

import os
import queue
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from typing import TypeVar

from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.waiting import next_from, result_of

Item = TypeVar("Item")
Result = TypeVar("Result")

# Enough that one long sentence does not leave the other threads idle, and little enough that memory stays flat.
_AHEAD_FOR_EACH_THREAD, _BATCHES_AHEAD = 32, 4


def cores(jobs: int | None = None) -> int:
    """`jobs`, or by default all the cores that this process may use."""
    if jobs is not None and jobs < 1:
        raise FwberkeleyError("--jobs must be at least 1.")
    return jobs or (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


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
    waiting: deque[tuple[Item, Future[Result]]] = deque()

    is_abandoned = threading.Event()

    def work() -> None:
        batch = _take(waiting, min(batch_size, len(waiting) // threads + 1))
        if batch:  # other threads may have taken all
            _settle([future for _, future in batch], lambda: function([item for item, _ in batch]), is_abandoned)

    def read() -> None:
        try:
            for item in items:
                future: Future[Result] = Future()
                waiting.append((item, future))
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


def _take(waiting: deque[Item], most: int) -> list[Item]:
    taken: list[Item] = []
    with suppress(IndexError):
        while len(taken) < most:
            taken.append(waiting.popleft())
    return taken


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
