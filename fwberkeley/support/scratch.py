"""Temporary folders that do not outlive a killed run for long."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from fwberkeley.support.locks import LockHeld, locked

_PREFIX, _LOCK, _IN_USE = "fwberkeley-scratch-", ".lock", ".in-use"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Yield a private temporary folder, after removing those that killed runs left behind."""
    root = _temporary_root()
    for other in root.glob(f"{_PREFIX}*"):
        with suppress(LockHeld, OSError):  # it is in use, or is another user's
            if (other / _IN_USE).exists():
                with locked(other / _LOCK, wait=False):
                    pass
                shutil.rmtree(other)
    with tempfile.TemporaryDirectory(None, _PREFIX, root, ignore_cleanup_errors=True) as name:
        folder = Path(name)
        with locked(folder / _LOCK):
            (folder / _IN_USE).touch()  # only now does a free lock mean that the owner is dead
            yield folder


def _temporary_root() -> Path:
    """Return the system's temporary folder, or another if its path is not ASCII, which CRFsuite needs on Windows."""
    usual = tempfile.gettempdir()
    candidates = [usual, os.environ.get("PROGRAMDATA", ""), "/tmp"]
    return Path(next((each for each in candidates if each.isascii() and os.access(each, os.W_OK)), usual))
