"""Work on a stream of items with several threads, keeping their order."""

import os
import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.waiting import next_from, result_of

Item = TypeVar("Item")
Result = TypeVar("Result")

# Enough that one long sentence does not leave the other threads idle, and little enough that memory stays flat.
_AHEAD_FOR_EACH_THREAD = 32


def cores(jobs: int | None = None) -> int:
    """`jobs`, or by default all the cores that this process may use."""
    if jobs is not None and jobs < 1:
        raise FwberkeleyError("--jobs must be at least 1.")
    return jobs or (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


def map_in_order(function: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
    """Items are read on a thread of their own, so a result comes out even while a pipe has nothing more to give."""
    pool = ThreadPoolExecutor(threads)
    pending: queue.Queue[Future[Result] | BaseException | None] = queue.Queue(threads * _AHEAD_FOR_EACH_THREAD)

    def read() -> None:
        try:
            for item in items:
                pending.put(pool.submit(copy_context().run, function, item))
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
        pool.shutdown(wait=False, cancel_futures=True)
        while not pending.empty():
            pending.get()
