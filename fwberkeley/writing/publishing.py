"""Put a finished draft in its output's place, in one step that a kill cannot split.

For a file or a new folder that step is a rename, and for a folder that holds only our files it is a swap. A folder
that also holds the user's files must stay where it is. There, the step is to rename the whole update into a hidden
folder inside it. From then on `current_file` reads the update, and the next writer finishes unpacking it if this one
dies.
"""

import ctypes
import os
import shutil
import sys
from collections.abc import Collection
from pathlib import Path

_ARRIVING, _UPDATE = ".fwberkeley-arriving", ".fwberkeley-update"
# An update holds the new files, and an empty stand-in for each file that is to go.
_NEW, _OUTDATED = "new", "outdated"
_RELATIVE_TO_WORKING_FOLDER, _EXCHANGE = -100, 2  # AT_FDCWD and RENAME_EXCHANGE


def flush_to_disk(draft: Path) -> None:
    for file in [draft] if draft.is_file() else _files_under(draft):
        with file.open("rb+") as opened:
            os.fsync(opened.fileno())


def publish(draft: Path, output: Path, outdated: Collection[str]) -> None:
    """In a folder, the files named in `outdated` go, and all others that the draft lacks stay."""
    _keep_permissions(draft, output)
    if draft.is_file() or not output.exists():
        draft.replace(output)
        return
    if _may_be_swapped(draft, output, outdated) and _swap(draft, output):
        return
    _deliver_update(draft, output, outdated)
    finish_update(output)


def current_file(folder: Path, name: str) -> Path:
    """Where to read `name`, even if a writer was killed while it updated `folder`, or the run that holds it."""
    for waiting in (folder / _UPDATE / _NEW / name, folder.parent / _UPDATE / _NEW / folder.name / name):
        if waiting.exists():
            return waiting
    return folder / name


def finish_update(output: Path) -> None:
    """Only for the holder of the output's lock."""
    shutil.rmtree(output / _ARRIVING, ignore_errors=True)
    update = output / _UPDATE
    if not update.is_dir():
        return
    new, outdated = _names_under(update / _NEW), _names_under(update / _OUTDATED)
    # Old files go first, so that no other program ever finds parts of two different splits side by side.
    for name in [*outdated, *new]:
        (output / name).unlink(missing_ok=True)
    for name in new:
        (output / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(update / _NEW / name, output / name)
    shutil.rmtree(update)


def _deliver_update(draft: Path, output: Path, outdated: Collection[str]) -> None:
    arriving = output / _ARRIVING
    arriving.mkdir()
    for name in set(map(Path, outdated)).difference(_names_under(draft)):
        if not name.is_absolute() and ".." not in name.parts and (output / name).is_file():
            stand_in = arriving / _OUTDATED / name
            stand_in.parent.mkdir(parents=True, exist_ok=True)
            stand_in.touch()
    shutil.move(draft, arriving / _NEW)  # a copy, if the output is a disk of its own
    arriving.rename(output / _UPDATE)


def _may_be_swapped(draft: Path, output: Path, outdated: Collection[str]) -> bool:
    def is_replaced(entry: Path) -> bool:
        return entry.is_file() and (entry.name in outdated or (draft / entry.name).exists())

    old, new = output.stat(), draft.stat()
    has_same_owner = (old.st_uid, old.st_gid) == (new.st_uid, new.st_gid)
    return has_same_owner and not output.samefile(os.curdir) and all(map(is_replaced, output.iterdir()))


def _swap(draft: Path, output: Path) -> bool:
    """False where the system or the file system cannot."""
    rename = getattr(ctypes.CDLL(None), "renameat2", None) if sys.platform == "linux" else None
    here = _RELATIVE_TO_WORKING_FOLDER
    return rename is not None and rename(here, bytes(draft), here, bytes(output), _EXCHANGE) == 0


def _keep_permissions(draft: Path, output: Path) -> None:
    for name in [*_names_under(draft), Path()]:
        if (output / name).exists():
            shutil.copymode(output / name, draft / name)


def _files_under(folder: Path) -> list[Path]:
    return sorted(file for file in folder.rglob("*") if file.is_file())


def _names_under(folder: Path) -> list[Path]:
    return [file.relative_to(folder) for file in _files_under(folder)]
