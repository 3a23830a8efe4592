"""Notes and progress, both on standard error."""

import logging
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

log = logging.getLogger("fwberkeley")

Item = TypeVar("Item")
Report = Callable[[float, str], None]
"""Takes the share of the work that is done, from 0 to 1, and what is happening now."""

_SECONDS_BETWEEN_LINES = 15
_parent: Report | None = None
_summary: Report | None = None
_is_muted = ContextVar("is_muted", default=False)
log.addFilter(lambda record: not (_is_muted.get() and record.levelno == logging.WARNING))
log.addFilter(lambda record: not (_summary and record.levelno == logging.INFO))


@contextmanager
def muted() -> Iterator[None]:
    """Drop this thread's warnings within the block, as when input is read a first time only to check it."""
    token = _is_muted.set(True)
    try:
        yield
    finally:
        _is_muted.reset(token)


def send_progress_to(parent: Report) -> None:
    """Pass all of this worker process's progress on, since the bars of several workers would overwrite each other."""
    global _parent
    _parent = parent


def counted(items: Iterable[Item], total: int, title: str) -> Iterator[Item]:
    with progress(title) as report:
        for number, item in enumerate(items, 1):
            report(number / total, f"{number}/{total}")
            yield item


@contextmanager
def on_one_line(title: str) -> Iterator[None]:
    """Show all progress within the block in one bar, if any. Only warnings still get lines of their own."""
    global _summary
    if not _has_bars():
        log.info("%s ...", title)
    with progress(title) as report:
        _summary = report
        try:
            yield
        finally:
            _summary = None


def _has_bars() -> bool:
    return sys.stderr.isatty() or "ipykernel" in sys.modules


@contextmanager
def progress(title: str) -> Iterator[Report]:
    """Yield a function that reports progress: as a bar in a terminal or a notebook, and elsewhere in the log."""
    if summary := _summary:
        yield lambda done, status: summary(0, f"{title}: {status.partition(';')[0]}")
        return
    started = last_line = time.monotonic()
    reached = 0.0

    def describe(done: float, status: str) -> str:
        nonlocal started, reached
        if done < reached:  # a new phase, such as the epochs after encoding, has a pace of its own
            started = time.monotonic()
        reached = done
        if done <= 0:
            return status
        return f"{status}, {timedelta(seconds=round((time.monotonic() - started) * (1 - done) / done))} left"

    def write_line(done: float, status: str) -> None:
        nonlocal last_line
        if time.monotonic() - last_line >= _SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            log.info("%s: %s", title, describe(done, status))

    if parent := _parent:
        yield lambda done, status: parent(done, describe(done, status))
        return
    if not _has_bars():
        yield write_line
        return

    with _bars() as bar:
        task = bar.add_task(title, total=1, status="starting")
        yield lambda done, status: bar.update(task, completed=done, status=describe(done, status))


@contextmanager
def progress_of_several() -> Iterator[Callable[[str, Mapping[str, tuple[float, str]]], None]]:
    """Yield a function that shows a heading, and the share that is done and the status of each of several jobs."""
    if summary := _summary:
        yield lambda heading, rows: summary(0, heading)
        return
    last_lines = time.monotonic()

    def write_lines(heading: str, rows: Mapping[str, tuple[float, str]]) -> None:
        nonlocal last_lines
        if rows and time.monotonic() - last_lines >= _SECONDS_BETWEEN_LINES * len(rows):
            last_lines = time.monotonic()
            log.info("%s. Running:%s", heading, "".join(f"\n  {name}: {status}" for name, (_, status) in rows.items()))

    if not _has_bars():
        yield write_lines
        return
    with _bars() as bars:
        top, tasks = bars.add_task("", total=None, status=""), dict[str, "TaskID"]()

        def draw(heading: str, rows: Mapping[str, tuple[float, str]]) -> None:
            bars.update(top, description=heading)
            for name in tasks.keys() - rows.keys():
                bars.remove_task(tasks.pop(name))
            for name, (done, status) in rows.items():
                if name not in tasks:
                    tasks[name] = bars.add_task(f"  {name}", total=1, status=status)
                bars.update(tasks[name], completed=done, status=status)

        yield draw


def _bars() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(20), TextColumn("{task.fields[status]}")
    return Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
