"""A Python process that runs long calls one after another, and sends back their notes, progress and results.

Unlike a pool's worker, it can be measured and ended by itself, and a daemon such as a Dask worker may start one.
"""

import gc
import logging
import os
import pickle
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.progress import log, send_progress_to
from fwberkeley.workers.pools import WORKER_ENVIRONMENT, follow_parent, interrupts_blocked

Note = tuple[int, str]  # a level of `logging`, and the message
_START = f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import serve; serve(int(sys.argv[1]))"
_SECONDS_BETWEEN_REPORTS = 0.3
# Java and malloc hardly ever give memory back, so a process that has grown past this is not used again.
_MOST_BYTES_KEPT = 800 << 20
_DIED = (
    "A worker process died, most often for lack of memory. Run the command again, with fewer --jobs or on a larger "
    "machine: finished work is kept."
)


class JobProcess:
    """A process that ends when it is closed, or when this one does. It keeps temporary files under `scratch`."""

    def __init__(self, scratch: Path | None = None) -> None:
        self.progress = 0.0, "running"
        command = [sys.executable, "-c", _START, str(os.getpid()), *map(str, sys.path)]
        environment = os.environ | WORKER_ENVIRONMENT | ({"TMPDIR": str(scratch)} if scratch else {})
        # Dask sets this for its workers. Malloc then maps each large array anew, which slows a network by half.
        environment.pop("MALLOC_TRIM_THRESHOLD_", None)
        with interrupts_blocked():
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)

    def submit(self, pickled_call: bytes, on_note: Callable[[Note], object]) -> Future[Any]:
        """Start a call that takes no arguments. The one before it must have ended."""
        result = Future[Any]()
        self.progress = 0.0, "running"
        threading.Thread(target=self._converse, args=[pickled_call, on_note, result], daemon=True).start()
        return result

    def memory(self) -> int:
        """Return the resident bytes of the process."""
        with suppress(psutil.Error):
            return psutil.Process(self._process.pid).memory_info().rss
        return 0

    def is_worth_keeping(self) -> bool:
        return self._process.poll() is None and self.memory() <= _MOST_BYTES_KEPT

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        for pipe in filter(None, (self._process.stdin, self._process.stdout)):
            with suppress(OSError):
                pipe.close()

    def _converse(self, pickled_call: bytes, on_note: Callable[[Note], object], result: Future[Any]) -> None:
        assert self._process.stdin and self._process.stdout
        try:
            pickle.dump(pickled_call, self._process.stdin)
            self._process.stdin.flush()
            while not result.done():
                match pickle.load(self._process.stdout):
                    case "note", note:
                        on_note(note)
                    case "progress", progress:
                        self.progress = progress
                    case "result", value:
                        result.set_result(value)
                    case "error", error:
                        result.set_exception(error)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            result.set_exception(FwberkeleyError(_DIED))
        except Exception as error:
            result.set_exception(error)


def serve(parent: int) -> None:
    """Run each call that comes on standard input, and answer on standard output."""
    follow_parent(parent)
    answers, sending = os.fdopen(os.dup(1), "wb"), threading.Lock()
    os.dup2(2, 1)  # whatever a library prints must not get among the answers
    last_report = 0.0

    def send(kind: str, content: object) -> None:
        message = pickle.dumps((kind, content))
        with sending:
            try:
                answers.write(message)
                answers.flush()
            except OSError:  # the parent is gone
                os._exit(1)

    def report(done: float, status: str) -> None:
        nonlocal last_report
        if time.monotonic() - last_report >= _SECONDS_BETWEEN_REPORTS:
            last_report = time.monotonic()
            send("progress", (done, status))

    class Notes(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            send("note", (record.levelno, record.getMessage()))

    log.addHandler(Notes())
    log.setLevel(logging.INFO)
    log.propagate = False
    send_progress_to(report)
    gc.set_threshold(100_000)  # trees and features are many objects, with next to no cycles
    calls = os.fdopen(0, "rb", closefd=False)
    while calls.peek():
        try:
            send("result", pickle.loads(pickle.load(calls))())
        except Exception as error:
            send("error", _portable(error))
    os._exit(0)  # a normal exit would wait for threads that are still inside Java


def _portable(error: Exception) -> Exception:
    """Return the error in a form that the parent can raise. A bug takes its traceback along."""
    if isinstance(error, FwberkeleyError | OSError | MemoryError):
        return error
    return RuntimeError(f"A job failed in its worker process:\n{''.join(traceback.format_exception(error))}")
