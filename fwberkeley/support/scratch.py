"""Temporary folders that do not outlive a killed run for long."""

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
    _remove_abandoned()
    with tempfile.TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True) as name, FileLock(Path(name, _LOCK)):
        Path(name, _IN_USE).touch()  # only now does a free lock mean that the owner is dead
        yield Path(name)


def _remove_abandoned() -> None:
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):  # it is in use, or is another user's
            if (folder / _IN_USE).exists():
                with FileLock(folder / _LOCK, timeout=0):
                    pass
                shutil.rmtree(folder)
