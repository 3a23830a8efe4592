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
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.hashing import content_hash
from fwberkeley.support.locks import LockHeld, claim_file, locked

# Everything in a workspace that is not hidden, as these are, is a checkpoint.
_MARKER, _LOCK, _DISPOSABLE = ".fwberkeley", ".lock", ".disposable"
_ARRIVING, _UPDATE = ".fwberkeley-arriving", ".fwberkeley-update"
# An update holds the new files, and an empty file for each old one that is to go.
_NEW, _OUTDATED = "new", "outdated"
_OUT_OF_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# On Windows, a file that is made in a private folder stays private when it is moved out.
_PRIVATE = 0o700 if os.name == "posix" else 0o777
_ATTEMPTS = 20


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
    try:
        is_half_replaced = (place / _UPDATE).exists() or (place.parent / _UPDATE / _NEW / place.name).exists()
    except PermissionError:  # another user's update is private, and may well hold this folder
        is_half_replaced = (place.parent / _UPDATE).exists()
    if is_half_replaced:
        raise FwberkeleyError(f"{folder} is half replaced. Run the command that was writing it again, to finish it.")


@contextmanager
def inspecting(output: Path) -> Iterator[None]:
    """Keep other writers away while the block looks at an output, after finishing any update that a kill cut short."""
    with _workspace(output):
        yield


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
    work = _workspace_path(output)
    with blaming(output, work), _claimed(work, output):
        try:
            (work / _MARKER).touch()
            shutil.rmtree(work / _DISPOSABLE, ignore_errors=True)
            (work / _DISPOSABLE).mkdir()
            _finish_update(output.resolve())
            yield work
        finally:
            with _interrupt_deferred():
                _tidy(work)


@contextmanager
def _claimed(work: Path, output: Path) -> Iterator[None]:
    """Make the workspace if need be, keep other users out of it, and hold its lock."""
    with ExitStack() as stack:
        stack.callback(_remove_if_empty, work)  # last, since Windows and NFS keep a lock's file while it is open
        for attempts_left in reversed(range(_ATTEMPTS)):
            try:
                _make_workspace(work)
                stack.enter_context(locked(work / _LOCK, wait=False))
                break
            except (FileNotFoundError, FileExistsError):  # a writer that was finishing has just removed it
                if not attempts_left:
                    raise
            except LockHeld:
                raise _busy_error(work, output) from None
        with suppress(OSError):  # some file systems have no permissions
            work.chmod(work.stat().st_mode & ~(stat.S_IRWXG | stat.S_IRWXO))
        yield


def _make_workspace(work: Path) -> None:
    """Make the workspace, or check that the folder of that name is one."""
    with suppress(FileExistsError):
        work.mkdir(_PRIVATE)
    try:
        # Writers make the marker first and delete it last, so one listing tells even while they come and go.
        names = [entry.name for entry in work.iterdir()]
        is_ours = _MARKER in names or not any(_files_in(work / name) for name in names if not name.startswith("."))
    except NotADirectoryError:
        is_ours = False
    except PermissionError:
        raise FwberkeleyError(f"{work} holds another user's unfinished work. Choose another output.") from None
    if not is_ours:
        raise FwberkeleyError(f"{work} is needed for unfinished work, but holds other files. Move it away.")


def _tidy(work: Path) -> None:
    """Delete the draft, and all else unless there are checkpoints. The lock goes last: that lets another writer in."""
    shutil.rmtree(work / _DISPOSABLE, ignore_errors=True)
    if not any(file.is_file() for file in work.rglob("[!.]*")):
        with suppress(OSError):
            for folder in _checkpoints(work):
                shutil.rmtree(folder)
            (work / _MARKER).unlink(missing_ok=True)
            (work / _LOCK).unlink()


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _busy_error(work: Path, output: Path) -> FwberkeleyError:
    claim = claim_file(work / _LOCK)
    advice = f" If it was killed on another machine, delete {claim}." if claim.exists() else ""
    return FwberkeleyError(f"Another command is writing {output}. Wait for it, or choose another output.{advice}")


def _exists_error(output: Path) -> FwberkeleyError:
    return FwberkeleyError(f"{output} exists. Choose another name, or replace it with --force.")


def _holds_something(target: Path) -> bool:
    return any(target.iterdir()) if target.is_dir() else target.exists()


def _checkpoints(work: Path) -> list[Path]:
    return [entry for entry in work.iterdir() if not entry.name.startswith(".")]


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
            _copy_permissions(target / name, draft.path / name)
    if draft.path.is_dir() and target.exists():
        _start_update(draft.path, target, draft.outdated)
        _finish_update(target)
    else:
        draft.path.replace(target)


def _copy_permissions(old: Path, new: Path) -> None:
    """Give the new file the old one's group, mode and access list, and its owner too if we may."""
    before = old.stat()
    if os.name == "posix":
        with suppress(OSError):
            os.chown(new, -1, before.st_gid)
    shutil.copystat(old, new)
    os.utime(new)  # which `copystat` has set back
    if new.stat().st_gid != before.st_gid:  # what the old group could do is not meant for this one
        new.chmod(before.st_mode & (~stat.S_IRWXG | (before.st_mode & stat.S_IRWXO) << 3))
    if new.stat().st_uid != before.st_uid:
        with suppress(OSError):
            os.chown(new, before.st_uid, -1)


def _start_update(draft: Path, folder: Path, outdated: Collection[str]) -> None:
    arriving = folder / _ARRIVING
    arriving.mkdir(_PRIVATE)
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
