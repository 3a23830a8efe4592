"""Temporary folders that do not outlive a killed run for long."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

_PREFIX, _LOCK, _IN_USE = "fwberkeley-scratch-", ".lock", ".in-use"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A private folder in the system's temporary one. Those of runs that have died are removed first."""
    root = _temporary_root()
    _remove_abandoned(root)
    with tempfile.TemporaryDirectory(None, _PREFIX, root, ignore_cleanup_errors=True) as name:
        folder = Path(name)
        with FileLock(folder / _LOCK):
            (folder / _IN_USE).touch()  # only now does a free lock mean that the owner is dead
            yield folder


def _temporary_root() -> Path:
    """One with an ASCII path if possible: CRFsuite opens no other on Windows, where it holds the user's name."""
    usual = tempfile.gettempdir()
    candidates = [usual, os.environ.get("PROGRAMDATA", ""), "/tmp"]
    return Path(next((each for each in candidates if each.isascii() and os.access(each, os.W_OK)), usual))


def _remove_abandoned(root: Path) -> None:
    for folder in root.glob(f"{_PREFIX}*"):
        with suppress(OSError):  # it is in use, or is another user's
            if (folder / _IN_USE).exists():
                with FileLock(folder / _LOCK, timeout=0):
                    pass
                shutil.rmtree(folder)
