"""Threads for work that releases Python's lock, and waits that Ctrl-C can end."""

import queue
import threading
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from functools import cache
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")
# On Windows, Ctrl-C cannot interrupt a wait that has no timeout.
WAIT_SECONDS = 0.2
# The limit is the whole process's, and only the thread that set it can lift it. So overlapping calls share the first's.
_limiting_blas = threading.Lock()


def map_on_threads(function: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
    """Apply the function to each item on several threads, and yield the results in order.

    Only `threads + 1` results exist at a time, so each may be large.
    """
    pool, pending = ThreadPoolExecutor(threads), deque[Future[Result]]()

    def oldest() -> Result:
        first_finished([pending[0]])
        return pending.popleft().result()

    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > threads:
                yield oldest()
        while pending:
            yield oldest()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def next_from(items: queue.Queue[Item]) -> Item:
    """Wait for the queue's next item, and return it."""
    while True:
        with suppress(queue.Empty):
            return items.get(timeout=WAIT_SECONDS)


def first_finished(futures: Collection[Future[Item]]) -> set[Future[Item]]:
    """Wait until any of the futures is done, and return those that are."""
    while True:
        if done := wait(futures, WAIT_SECONDS, FIRST_COMPLETED).done:
            return done


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Keep NumPy's BLAS to one thread within the block. Our workers fill the cores, so more would only spin."""
    if not _limiting_blas.acquire(blocking=False):
        yield
        return
    try:
        with _blas_libraries().limit(limits=1):
            yield
    finally:
        _limiting_blas.release()


@cache
def _blas_libraries() -> "ThreadpoolController":
    import numpy  # noqa: F401 (only libraries that are loaded can be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
