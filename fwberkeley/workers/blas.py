"""Keep NumPy's BLAS to one thread during our calls. Our own threads fill the cores, and BLAS's would only spin."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

# The limit is the whole process's, and only the thread that set it can lift it. So overlapping calls share the first's.
_limiting = threading.Lock()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    if not _limiting.acquire(blocking=False):
        yield
        return
    try:
        with _libraries().limit(limits=1):
            yield
    finally:
        _limiting.release()


@cache
def _libraries() -> ThreadpoolController:
    import numpy  # noqa: F401 (only libraries that are loaded can be found)

    return ThreadpoolController().select(user_api="blas")
