"""Write a file or a folder so that a kill at any moment loses nothing.

The *draft* is written in a *workspace*, `OUTPUT.partial`, beside any checkpoints. A finished file, or a new folder, is
then renamed into place. A folder that exists may hold the user's own files, so it is *updated* instead: the whole draft
is renamed into a hidden folder inside it, and its files are moved up from there. While that hidden folder exists,
readers refuse the output, and the next writer finishes the move. Checkpoints are deleted last.
"""

import errno
import os
import shutil
import signal
import stat
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.hashing import content_hash

# Everything in a workspace but these three is a checkpoint.
_MARKER, _LOCK, _DISPOSABLE = ".fwberkeley", ".lock", ".disposable"
_ARRIVING, _UPDATE = ".fwberkeley-arriving", ".fwberkeley-update"
# An update holds the new files, and an empty file for each old one that is to go.
_NEW, _OUTDATED = "new", "outdated"
_OUT_OF_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@dataclass
class Draft:
    """An output that is being written.

    Write it at `path`. Checkpoints go into `work`, which outlives a failure. `outdated` names the files of an earlier
    output folder that are to be deleted; all others that the draft lacks stay.
    """

    path: Path
    work: Path
    outdated: set[str] = field(default_factory=set)


@contextmanager
def drafting(output: Path, *, folder: bool = False, replace: bool = True) -> Iterator[Draft]:
    """Yield a draft, and put it in the output's place unless the block raises an error.

    With `replace=False`, an output that exists is refused.
    """
    if is_device(output):
        raise FwberkeleyError(f"Cannot write {output}: it is neither a file nor a folder.")
    target = output.resolve()
    with _workspace(output) as work:
        is_protected = not replace and _holds_something(target)
        # If a checkpoint equals the output, a run was killed just after publishing, and the same command may finish.
        if is_protected and not _equals_a_checkpoint(target, work):
            raise _exists_error(output)
        draft = Draft(work / _DISPOSABLE / "draft", work)
        if folder:
            draft.path.mkdir()
        yield draft
        if is_protected and content_hash(draft.path) != content_hash(target):
            raise _exists_error(output)
        _flush_to_disk(draft.path)
        with _interrupt_deferred():
            _publish(draft, target)
            _discard_checkpoints(work)


def is_device(path: Path) -> bool:
    """Return whether the path can be written to but not replaced, like `/dev/null` or a named pipe."""
    return path.exists() and not path.is_file() and not path.is_dir()


def check_whole(folder: Path) -> None:
    """Refuse to read a folder that is half-way through an update, by itself or as a part of its parent."""
    place = folder.resolve()
    if (place / _UPDATE).exists() or (place.parent / _UPDATE / _NEW / place.name).exists():
        raise FwberkeleyError(f"{folder} is half replaced. Run the command that was writing it again, to finish it.")


def recover(folder: Path) -> None:
    """Finish the update of a folder if a kill cut it short. `drafting` does so too."""
    if (folder / _UPDATE).exists():
        with _workspace(folder):
            pass


def discard_workspace(output: Path) -> None:
    """Delete the workspace of a finished output, which a kill just after publishing leaves behind."""
    if _workspace_path(output).exists():
        with _workspace(output) as work:
            _discard_checkpoints(work)


@contextmanager
def blaming(output: object, work: Path | None = None) -> Iterator[None]:
    """Make a failed write in the block name `output`. Python's own error names no file, or a draft under `work`."""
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


def _workspace_path(output: Path) -> Path:
    target = output.resolve()
    return target.with_name(f"{target.name}.partial")


@contextmanager
def _workspace(output: Path) -> Iterator[Path]:
    """Lock `OUTPUT.partial`, clear up after any killed writer, and yield it. It goes unless it holds checkpoints."""
    target, work = output.resolve(), _workspace_path(output)
    with blaming(output, work), _locked(work, output):
        try:
            if target.exists():  # it may be private
                with suppress(PermissionError):
                    work.chmod(work.stat().st_mode & ~(stat.S_IRWXG | stat.S_IRWXO))
            shutil.rmtree(work / _DISPOSABLE, ignore_errors=True)
            (work / _DISPOSABLE).mkdir()
            _finish_update(target)
            yield work
        finally:
            with _interrupt_deferred():
                shutil.rmtree(work / _DISPOSABLE, ignore_errors=True)
                if not any(file.is_file() for file in work.rglob("[!.]*")):
                    shutil.rmtree(work, ignore_errors=True)


@contextmanager
def _locked(work: Path, output: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout  # slow to import, and many commands write no file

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


def _exists_error(output: Path) -> FwberkeleyError:
    return FwberkeleyError(f"{output} exists. Choose another name, or replace it with --force.")


def _holds_something(target: Path) -> bool:
    return any(target.iterdir()) if target.is_dir() else target.exists()


def _checkpoints(work: Path) -> list[Path]:
    return [entry for entry in work.iterdir() if entry.name not in (_MARKER, _LOCK, _DISPOSABLE)]


def _equals_a_checkpoint(target: Path, work: Path) -> bool:
    kept = [each for entry in _checkpoints(work) for each in (entry, *entry.rglob("*"))]
    return bool(kept) and content_hash(target) in map(content_hash, kept)


def _discard_checkpoints(work: Path) -> None:
    """Rename each checkpoint into the disposable folder. A kill while deleting one would leave half of it."""
    for entry in _checkpoints(work):
        entry.rename(work / _DISPOSABLE / entry.name)


def _flush_to_disk(draft: Path) -> None:
    for name in _files_in(draft):
        with (draft / name).open("rb+") as opened:
            os.fsync(opened.fileno())


def _publish(draft: Draft, target: Path) -> None:
    """Put the draft in the target's place. Each file keeps the permissions of the one that it replaces."""
    for name in _files_in(draft.path):
        if (target / name).exists():
            shutil.copymode(target / name, draft.path / name)
    if draft.path.is_dir() and target.exists():
        _start_update(draft.path, target, draft.outdated)
        _finish_update(target)
    else:
        draft.path.replace(target)


def _start_update(draft: Path, folder: Path, outdated: Collection[str]) -> None:
    arriving = folder / _ARRIVING
    arriving.mkdir()
    for name in set(map(Path, outdated)).difference(_files_in(draft)):
        if not name.is_absolute() and ".." not in name.parts and (folder / name).is_file():
            (arriving / _OUTDATED / name).parent.mkdir(parents=True, exist_ok=True)
            (arriving / _OUTDATED / name).touch()
    shutil.move(draft, arriving / _NEW)  # a copy, if the folder is a disk of its own
    arriving.rename(folder / _UPDATE)


def _finish_update(folder: Path) -> None:
    """Move the files of the folder's update, if it has one, into place. This can be repeated after a kill."""
    shutil.rmtree(folder / _ARRIVING, ignore_errors=True)
    update = folder / _UPDATE
    if not update.is_dir():
        return
    new = _files_in(update / _NEW)
    # Old files go first, so that no program ever finds parts of two different splits side by side.
    for name in [*_files_in(update / _OUTDATED), *new]:
        (folder / name).unlink(missing_ok=True)
    for name in new:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(update / _NEW / name, folder / name)
    shutil.rmtree(update)


def _files_in(path: Path) -> list[Path]:
    """List the files at any depth under `path`, relative to it. A file lists itself, as `.`."""
    return sorted(file.relative_to(path) for file in (path, *path.rglob("*")) if file.is_file())


@contextmanager
def _interrupt_deferred() -> Iterator[None]:
    """Hold Ctrl-C back until the block has ended."""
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
