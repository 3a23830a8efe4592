"""The folder in which unfinished training waits for the same command to go on."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from fwberkeley.support.errors import FwberkeleyError


@contextmanager
def exclusive(folder: Path, output: Path) -> Iterator[None]:
    lock = FileLock(folder / ".lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise FwberkeleyError(f"Another command is writing {output}. Wait for it, or choose another output.") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def workspace(output: Path) -> Iterator[Path]:
    """Yield `OUTPUT.partial`, which is removed on success and kept if it holds work to go on from."""
    output = output.resolve()
    folder = output.with_name(f"{output.name}.partial")
    marker = folder / ".fwberkeley"
    if folder.is_dir() and any(folder.iterdir()) and not marker.exists():
        raise FwberkeleyError(f"{folder} is needed for unfinished work, but holds other files. Move it away.")
    folder.mkdir(exist_ok=True)
    marker.touch()
    with exclusive(folder, output):
        try:
            yield folder
        except BaseException:
            if not any(map(Path.is_file, folder.rglob("[!.]*"))):
                shutil.rmtree(folder, ignore_errors=True)
            raise
        shutil.rmtree(folder, ignore_errors=True)
