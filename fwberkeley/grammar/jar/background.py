"""Train in a thread of its own: Python cannot interrupt a call into Java, and the caller must stay free for Ctrl-C."""

import queue
import threading
from collections.abc import Callable, Generator

import jpype

from fwberkeley.grammar.jar.console import listening
from fwberkeley.grammar.jar.jvm import memory_errors
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.workers.waiting import next_from


class Leave(Exception):
    """Unwinds a trainer that has finished, or that nobody waits for any more."""


class Background:
    def __init__(self) -> None:
        self._events: queue.Queue[int | BaseException | None] = queue.Queue()
        self._abandoned = False

    def run(self, training: Callable[[], None]) -> Generator[int, None, None]:
        """Yield each cycle that `training` announces. Closing the generator stops it at its next `check`."""
        threading.Thread(target=self._guarded, args=[training], name="fwberkeley-trainer").start()
        try:
            while (event := next_from(self._events)) is not None:
                if isinstance(event, BaseException):
                    raise event
                yield event
        finally:
            self._abandoned = True

    def announce(self, cycle: int) -> None:
        self._events.put(cycle)

    def check(self) -> None:
        if self._abandoned:
            raise Leave

    def _guarded(self, training: Callable[[], None]) -> None:
        try:
            with memory_errors(), listening():
                training()
        except Leave:
            pass
        except jpype.JException as error:
            self._events.put(FwberkeleyError(f"Berkeley's trainer failed on these trees and flags: {error}"))
        except BaseException as error:
            self._events.put(error)
        self._events.put(None)
