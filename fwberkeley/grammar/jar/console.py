"""Listen to what Berkeley prints, thread by thread, and keep it off the user's terminal.

An exception raised by a listener unwinds the Java code that printed the line. That is how the stock trainer is
stopped, and how it is kept from reaching its `System.exit`.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import jpype

_thread = threading.local()


@contextmanager
def listening(listener: Callable[[str], None] = lambda line: None) -> Iterator[None]:
    outer = getattr(_thread, "listener", None)
    _thread.listener, _thread.pending = listener, ""
    try:
        yield
    finally:
        _thread.listener = outer


@cache
def install() -> None:
    system = jpype.JClass("java.lang.System")
    _Channel(system.out, system.setOut).attach()
    _Channel(system.err, system.setErr).attach()


class _Channel:
    def __init__(self, original: Any, replace: Callable[[Any], None]) -> None:
        self._original, self._replace = original, replace
        self._utf8 = jpype.JClass("java.nio.charset.StandardCharsets").UTF_8

    def attach(self) -> None:
        channel = jpype.JProxy("java.nio.channels.WritableByteChannel", inst=self)
        stream = jpype.JClass("java.nio.channels.Channels").newOutputStream(channel)
        self._replace(jpype.JClass("java.io.PrintStream")(stream, True, self._utf8))

    def write(self, buffer: Any) -> int:
        size, text = buffer.remaining(), str(self._utf8.decode(buffer).toString())
        listener = getattr(_thread, "listener", None)
        if listener is None:  # someone else's Java code in the same process
            self._original.print_(text)
            return size
        *lines, _thread.pending = (_thread.pending + text).split("\n")
        try:
            for line in lines:
                listener(line.rstrip())
        except BaseException:
            self.attach()  # the exception leaves the old stream's buffers half written
            raise
        return size

    def isOpen(self) -> bool:
        return True

    def close(self) -> None:
        pass
