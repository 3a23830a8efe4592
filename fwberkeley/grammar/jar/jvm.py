"""Start the JVM once, capture what Berkeley prints, and give each grammar its own copy of Berkeley's classes."""

import codecs
import gc
import locale
import os
import re
import subprocess
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import jpype
import jpype.config

from fwberkeley.grammar.jar.fetching import ensure_jar
from fwberkeley.grammar.jar.java import find_java
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.forks import check_not_forked, forbid_use_after_fork

JavaObject = Any
Result = TypeVar("Result")

_SMALLEST_HEAP_MEGABYTES = 32
# The throughput collector parses fastest. Capping its young generation keeps memory flat on long inputs.
_COLLECTOR_OPTIONS = ["-XX:+UseParallelGC", "-XX:MaxNewSize=256m"]
_QUIET_OPTIONS = [
    "-XX:+DisplayVMOutputToStderr",  # standard output is for trees
    "-XX:-UsePerfData",
    "-Xlog:disable",
    "-Djava.awt.headless=true",
]
_OPTIONS = [*_QUIET_OPTIONS, "-Xrs", "--enable-native-access=ALL-UNNAMED"]  # -Xrs leaves signals to Python
_PARSER_PACKAGE = "edu.berkeley.nlp.PCFGLA"
_starting = threading.Lock()
_thread = threading.local()
_compiler_options: list[str] = []


def expect_little_work() -> None:
    """Turn off Java's optimising compiler, which costs more than it saves if Java does no EM and no parsing."""
    _compiler_options[:] = ["-XX:TieredStopAtLevel=1"]


def _heap_option() -> str:
    heap = os.environ.get("FWBERKELEY_HEAP", "").strip().lower()
    if not heap:
        return "-XX:MaxRAMPercentage=70"
    size = re.fullmatch(r"(\d{1,6}(?:\.\d+)?)\s*([mg])b?", heap)
    megabytes = round(float(size[1]) * (1024 if size[2] == "g" else 1)) if size else 0
    if megabytes < _SMALLEST_HEAP_MEGABYTES:
        raise FwberkeleyError(f"--heap (FWBERKELEY_HEAP) takes a size such as 800m or 16g, from 32m up, not '{heap}'.")
    return f"-Xmx{megabytes}m"


def _collector_options() -> list[str]:
    """Return our garbage collector's options, or none if the environment names one: Java refuses to start with two."""
    given = " ".join(os.environ.get(name, "") for name in ("JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS"))
    return [] if re.search(r"-XX:\+Use\w+GC\b", given) else _COLLECTOR_OPTIONS


@contextmanager
def _utf8_file_names() -> Iterator[None]:
    """Replace an ASCII locale by UTF-8 while Java starts. Otherwise it could open no file with a Chinese path."""
    if codecs.lookup(locale.getencoding()).name != "ascii":
        yield
        return
    variable, setting = os.environ.get("LC_ALL"), locale.setlocale(locale.LC_ALL)
    os.environ["LC_ALL"] = "C.UTF-8"
    try:
        yield
    finally:
        locale.setlocale(locale.LC_ALL, setting)
        del os.environ["LC_ALL"]
        if variable is not None:
            os.environ["LC_ALL"] = variable


def start() -> None:
    check_not_forked()
    with _starting:
        if not jpype.isJVMStarted():
            options = [*_OPTIONS, *_collector_options(), *_compiler_options, _heap_option()]
            with _utf8_file_names():
                jpype.startJVM(*options, jvmpath=str(find_java().library), interrupt=False)
        _capture_console()
        forbid_use_after_fork(_remove_jpype_hooks)


def start_tool(tool: str, arguments: Sequence[str], allow_list: str, **streams: Any) -> subprocess.Popen[bytes]:
    """Start a tool's `main` in a process of its own, which uses UTF-8 and loads no object outside the allow-list."""
    utf8 = [f"-D{name}.encoding=UTF-8" for name in ("file", "stdout", "stderr")]
    options = [*_QUIET_OPTIONS, *utf8, f"-Djdk.serialFilter={allow_list}", *_collector_options(), _heap_option()]
    command = [str(find_java().executable), *options, "-cp", str(ensure_jar()), f"{_PARSER_PACKAGE}.{tool}", *arguments]
    with _utf8_file_names():
        return subprocess.Popen(command, **streams)


def in_background(task: Callable[[], Result]) -> Future[Result]:
    """Start Java and run the task on another thread. A missing jar or Java, or a bad heap size, is an error at once."""
    check_not_forked()
    ensure_jar()
    if not jpype.isJVMStarted():
        find_java()
        _heap_option()
    future = Future[Result]()

    def run() -> None:
        try:
            future.set_result(task())
        except BaseException as error:
            future.set_exception(error)
        if jpype.isJVMStarted():  # at the exit, Java would wait for the thread that started it
            jpype.JClass("java.lang.Thread").detach()

    threading.Thread(target=run, name="fwberkeley-java").start()
    return future


def _remove_jpype_hooks() -> None:
    """Stop JPype from calling Java when Python collects garbage or exits, since a forked child has no JVM."""
    gc.callbacks[:] = [callback for callback in gc.callbacks if getattr(callback, "__module__", None) != "_jpype"]
    jpype.config.onexit = False


def heap_megabytes() -> int:
    start()
    return int(jpype.JClass("java.lang.Runtime").getRuntime().maxMemory()) >> 20


def releasing_on_memory_error(owner: JavaObject, method: JavaObject, release: JavaObject) -> JavaObject:
    """Return a handle on `owner`'s `method` that calls `release` before an `OutOfMemoryError` reaches Python.

    JPype needs a little heap to pass an exception on, and aborts the process if it gets none.
    """
    handles = jpype.JClass("java.lang.invoke.MethodHandles")
    error = jpype.JClass("java.lang.OutOfMemoryError")
    release.setAccessible(True)
    call, cleanup = (handles.publicLookup().unreflect(each).bindTo(owner) for each in (method, release))
    rethrow = handles.throwException(method.getReturnType(), error)
    return handles.catchException(call, error, handles.foldArguments(rethrow, cleanup))


class Classes:
    """One grammar's own copy of Berkeley's classes, which keep label numbers and settings in static fields."""

    def __init__(self) -> None:
        jar = ensure_jar()
        start()
        url = jpype.JClass("java.net.URL")(jar.absolute().as_uri())
        platform = jpype.JClass("java.lang.ClassLoader").getPlatformClassLoader()
        self._loader = jpype.JClass("java.net.URLClassLoader")([url], platform)

    def __getitem__(self, name: str) -> JavaObject:
        """Return a class by its name under `edu.berkeley.nlp`, or by its bare name in the parser's own package."""
        package = "edu.berkeley.nlp" if "." in name else _PARSER_PACKAGE
        return jpype.JClass(f"{package}.{name}", loader=self._loader)


def field(owner: JavaObject, name: str) -> JavaObject:
    """Return a handle with `get` and `set` on a Java field, even one that is not public."""
    handle = owner.getClass().getDeclaredField(name)
    handle.setAccessible(True)
    return handle


def field_value(owner: JavaObject, name: str) -> JavaObject:
    return field(owner, name).get(owner)


def keys_of(java_map: JavaObject) -> list[str]:
    """Return the keys of a Java map from words, with one call into Java instead of one for each."""
    return str(jpype.JClass("java.lang.String").join("\n", java_map.keySet())).split("\n")


def call_with_pairs(owner: JavaObject, method: str, keys: JavaObject, which: JavaObject, values: JavaObject) -> None:
    """Call `owner.method(keys[which[n]], values[n])` for each n, given three Java arrays. The loop runs in Java.

    A call from Python for each of a lexicon's words would take several times as long, and would hold Python's lock.
    """
    handles, arrays = map(jpype.JClass, ("java.lang.invoke.MethodHandles", "java.util.Arrays"))
    lookup, value_type = handles.publicLookup(), values.getClass().getComponentType()
    found = owner.getClass().getMethod(method, jpype.JObject, value_type if value_type.isPrimitive() else jpype.JObject)
    call = lookup.unreflect(found).bindTo(owner)
    key_at = handles.arrayElementGetter(keys.getClass()).bindTo(keys)
    next_value = lookup.unreflect(jpype.JClass("java.util.Iterator").class_.getMethod("next"))
    next_value = next_value.bindTo(arrays.stream(values).iterator())
    step = handles.collectArguments(call.asType(call.type().generic()), 1, next_value)
    step = handles.filterArguments(step, 0, key_at.asType(key_at.type().erase()))
    consumer, proxies = map(jpype.JClass, ("java.util.function.IntConsumer", "java.lang.invoke.MethodHandleProxies"))
    arrays.stream(which).forEachOrdered(proxies.asInterfaceInstance(consumer, step))


def java_list(strings: tuple[str, ...]) -> JavaObject:
    return jpype.JClass("java.util.Arrays").asList(jpype.JArray(jpype.JString)(strings))


def java_array(element_class: JavaObject, items: list[JavaObject]) -> JavaObject:
    """Return a Java array of the items. `JArray` looks the class up by name, which fails for one from our loaders."""
    empty = jpype.JClass("java.lang.reflect.Array").newInstance(element_class.class_, 0)
    return jpype.JClass("java.util.ArrayList")(items).toArray(empty)


@contextmanager
def calling_java(listener: Callable[[str], None] = lambda line: None) -> Iterator[None]:
    """Send each line that Java prints on this thread to `listener`, and say how to raise the heap if it runs out.

    An exception from the listener unwinds the Java code that printed the line. That is how the stock trainer is
    stopped, and how it is kept from reaching its `System.exit`.
    """
    outer = getattr(_thread, "listener", None)
    _thread.listener, _thread.pending = listener, ""
    try:
        yield
    except jpype.JException as error:
        if not isinstance(error, jpype.JClass("java.lang.OutOfMemoryError")):
            raise
        raise FwberkeleyError(
            f"Java ran out of memory with a heap of {heap_megabytes()} MB. "
            "Raise it with --heap (such as --heap 16g) or FWBERKELEY_HEAP, or lower --jobs."
        ) from None
    finally:
        _thread.listener = outer


@cache
def _capture_console() -> None:
    system = jpype.JClass("java.lang.System")
    _ConsoleStream(system.out, system.setOut).attach()
    _ConsoleStream(system.err, system.setErr).attach()


class _ConsoleStream:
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
