"""Threads for work that releases Python's lock, and waits that Ctrl-C can end."""

import queue
import threading
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")
# On Windows, Ctrl-C cannot interrupt a wait that has no timeout.
WAIT_SECONDS = 0.2
# The limit is the whole process's, and only the thread that set it can lift it. So overlapping calls share the first's.
_limiting_blas = threading.Lock()


@dataclass(frozen=True)
class CoreShare:
    """How many cores a piece of work may keep busy: always `most`, or as many as a scheduler grants it through `file`.

    `most` is the same throughout a run. What is granted changes as other jobs start and end, so no result may depend
    on it. A share can be sent to another process of this machine.
    """

    most: int
    file: Path | None = None

    def now(self) -> int:
        """Return the cores granted at this moment, from 1 to `most`. It takes microseconds, so ask again often."""
        return self.file.stat().st_size if self.file else self.most

    def grant(self, cores: int) -> None:
        """Set the share. It is kept as the size of the file, which a reader never sees half changed."""
        assert self.file
        with self.file.open("ab") as file:
            file.truncate(max(1, min(cores, self.most)))


def map_on_threads(function: Callable[[Item], Result], items: Iterable[Item], threads: CoreShare) -> Iterator[Result]:
    """Apply the function to each item on as many threads as the share allows, and yield the results in order.

    Only one result more than there are threads exists at a time, so each may be large.
    """
    size = threads.now()
    pool, pending = ThreadPoolExecutor(size), deque[Future[Result]]()

    def oldest() -> Result:
        first_finished([pending[0]])
        return pending.popleft().result()

    try:
        for item in items:
            if (granted := threads.now()) != size:
                while pending:
                    yield oldest()
                pool.shutdown()
                size, pool = granted, ThreadPoolExecutor(granted)
            pending.append(pool.submit(function, item))
            if len(pending) > size:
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
