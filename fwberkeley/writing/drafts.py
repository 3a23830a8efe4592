"""The one way to write a file or a folder: as a draft in `OUTPUT.partial`, which replaces the output when whole."""

import errno
import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout

from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.hashing import content_hash
from fwberkeley.writing.checks import is_device
from fwberkeley.writing.publishing import finish_update, flush_to_disk, publish

# Everything in a workspace but these three is kept work.
_MARKER, _LOCK, _DISPOSABLE = ".fwberkeley", ".lock", ".disposable"
_OUT_OF_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@dataclass
class Draft:
    """Write the output at `path`.

    Whatever is put into `work` outlives a failure, for the same command to go on from. `outdated` names the files
    of an earlier output folder that should not stay.
    """

    path: Path
    work: Path
    outdated: set[str] = field(default_factory=set)


@contextmanager
def drafting(output: Path, *, folder: bool = False, replace: bool = True) -> Iterator[Draft]:
    """Publish the draft if the block ends well. Unless `replace`, an output that exists is refused."""
    if is_device(output):
        raise FwberkeleyError(f"Cannot write {output}: it is neither a file nor a folder.")
    target = output.resolve()
    work = target.with_name(f"{target.name}.partial")
    with blaming(output, work), _locked(work, output):
        try:
            _clear_leftovers(work, target)
            is_protected = not replace and _holds_something(target)
            if is_protected and not _is_copy_of_kept_work(target, work):
                raise _exists(output)
            draft = _new_draft(work, folder)
            yield draft
            if is_protected and content_hash(draft.path) != content_hash(target):
                raise _exists(output)
            flush_to_disk(draft.path)
            with _interrupt_deferred():
                publish(draft.path, target, draft.outdated)
                _discard_kept_work(work)
        finally:
            with _interrupt_deferred():
                _tidy(work)


def _exists(output: Path) -> FwberkeleyError:
    return FwberkeleyError(f"{output} exists. Choose another name, or replace it with --force.")


def _holds_something(target: Path) -> bool:
    return any(target.iterdir()) if target.is_dir() else target.exists()


def _is_copy_of_kept_work(target: Path, work: Path) -> bool:
    """Then a run was killed between publishing and tidying, and the same command may finish that."""
    kept = [each for entry in _kept_work(work) for each in (entry, *entry.rglob("*"))]
    return bool(kept) and content_hash(target) in map(content_hash, kept)


@contextmanager
def _locked(work: Path, output: Path) -> Iterator[None]:
    if work.exists() and not _is_ours(work):
        raise FwberkeleyError(f"{work} is needed for unfinished work, but holds other files. Move it away.")
    work.mkdir(exist_ok=True)
    lock = FileLock(work / _LOCK, timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise FwberkeleyError(f"Another command is writing {output}. Wait for it, or choose another output.") from None
    try:
        (work / _MARKER).touch()
        yield
    finally:
        lock.release()
        with suppress(OSError):
            work.rmdir()  # on Windows, it could not go while its lock was open


def _is_ours(work: Path) -> bool:
    if not work.is_dir():
        return False
    return (work / _MARKER).exists() or all(entry.is_dir() or entry.name == _LOCK for entry in work.rglob("*"))


def _clear_leftovers(work: Path, target: Path) -> None:
    shutil.rmtree(work / _DISPOSABLE, ignore_errors=True)
    if target.is_dir():
        finish_update(target)


def _new_draft(work: Path, folder: bool) -> Draft:
    path = work / _DISPOSABLE / "draft"
    path.parent.mkdir()
    if folder:
        path.mkdir()
    return Draft(path, work)


def _kept_work(work: Path) -> list[Path]:
    return [entry for entry in work.iterdir() if entry.name not in (_MARKER, _LOCK, _DISPOSABLE)]


def _discard_kept_work(work: Path) -> None:
    """By renaming, so that a kill never leaves half a checkpoint to go on from."""
    for entry in _kept_work(work):
        entry.rename(work / _DISPOSABLE / entry.name)


def _tidy(work: Path) -> None:
    shutil.rmtree(work / _DISPOSABLE, ignore_errors=True)
    if not any(file.is_file() for file in work.rglob("[!.]*")):
        shutil.rmtree(work, ignore_errors=True)


@contextmanager
def blaming(output: object, work: Path | None = None) -> Iterator[None]:
    """A failed write names no file, or a draft that the user has never heard of. Name the output instead."""
    try:
        yield
    except OSError as error:
        if error.filename is None:
            is_about_output = error.errno in _OUT_OF_ROOM
        else:
            is_about_output = work is not None and Path(str(error.filename)).is_relative_to(work)
        if is_about_output:
            raise OSError(error.errno, error.strerror, str(output)) from None
        raise


@contextmanager
def _interrupt_deferred() -> Iterator[None]:
    """Ctrl-C takes effect after the block."""
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield
        return
    pressed = threading.Event()
    signal.signal(signal.SIGINT, lambda number, frame: pressed.set())
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if pressed.is_set():
            handler(signal.SIGINT, None)
