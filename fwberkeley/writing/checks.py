"""Find out now, and not after hours of work, that an output cannot be written or would replace an input."""

import os
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.reading import STANDARD_INPUT, PathLike


def check_output(path: PathLike, inputs: Iterable[object] = (), *, folder: bool = False) -> Path:
    """Return `path` as a `Path`, after checking that it can be written and would overwrite no path among `inputs`."""
    path = Path(path)
    for source in inputs:
        source = "/dev/stdin" if source == STANDARD_INPUT else source
        if isinstance(source, str | os.PathLike) and _overlap(path, Path(source)):
            raise FwberkeleyError(f"The output {path} would overwrite the input {source}. Choose another output.")
    if path.exists() and path.is_dir() != folder:
        raise FwberkeleyError(f"Cannot write {path}: it is a {'file' if folder else 'folder'}.")
    if not is_device(path):
        _try_writing_beside(path)
    return path


def is_device(path: Path) -> bool:
    """Return whether the path can be written to but not replaced, like `/dev/null` or a named pipe."""
    return path.exists() and not path.is_file() and not path.is_dir()


def require_space(folder: Path, size: int) -> None:
    free = shutil.disk_usage(folder).free
    if free < size:
        raise FwberkeleyError(
            f"The disk that holds {folder} has {free >> 20} MB of space left; training needs about {size >> 20} MB."
        )


def _overlap(output: Path, source: Path) -> bool:
    """Return whether two paths name the same file, or one of them holds the other."""
    if not output.exists() or not source.exists() or is_device(output):
        return False
    if output.samefile(source):
        return True
    output, source = output.resolve(), source.resolve()
    return output in source.parents or source in output.parents


def _try_writing_beside(path: Path) -> None:
    parent = path.resolve().parent
    try:
        parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=parent, buffering=0) as probe:
            probe.write(b"probe")
    except OSError as error:
        raise FwberkeleyError(f"Cannot write {path}: {error.strerror}.") from None
