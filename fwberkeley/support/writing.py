"""Outputs that appear whole or not at all, and never in place of an input."""

import hashlib
import json
import os
import shutil
import sys
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.reading import STANDARD_INPUT, PathLike


def check_output(path: PathLike, inputs: Iterable[object] = (), *, folder: bool = False) -> Path:
    """Fail now, not after hours of work, if `path` cannot be written or would replace one of `inputs`."""
    path = Path(path)
    for source in inputs:
        source = "/dev/stdin" if source == STANDARD_INPUT else source
        if isinstance(source, str | os.PathLike) and _overlap(path, Path(source)):
            raise FwberkeleyError(f"The output {path} would overwrite the input {source}. Choose another output.")
    if path.exists() and path.is_dir() != folder:
        raise FwberkeleyError(f"Cannot write {path}: it is a {'file' if folder else 'folder'}.")
    if not _is_device(path):
        try:
            path.resolve().parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryFile(dir=path.resolve().parent, buffering=0) as probe:
                probe.write(b"probe")
        except OSError as error:
            raise FwberkeleyError(f"Cannot write {path}: {error.strerror}.") from None
    return path


def check_new_file(path: PathLike, inputs: Iterable[object], force: bool) -> Path:
    path = check_output(path, inputs)
    if path.exists() and not force:
        raise FwberkeleyError(f"{path} exists. Choose another name, or replace it with --force.")
    return path


def _overlap(output: Path, source: Path) -> bool:
    """Whether they are one file, under any names, or one holds the other."""
    if not output.exists() or not source.exists() or _is_device(output):
        return False
    return (
        output.samefile(source)
        or output.resolve() in source.resolve().parents
        or source.resolve() in output.resolve().parents
    )


def require_space(folder: Path, size: int) -> None:
    free = shutil.disk_usage(folder).free
    if free < size:
        raise FwberkeleyError(
            f"The disk that holds {folder} has {free >> 20} MB of space left; training needs about {size >> 20} MB."
        )


def _is_device(path: Path) -> bool:
    return path.exists() and not path.is_file() and not path.is_dir()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary name; the file written there becomes `path` once it is safely on disk."""
    if _is_device(path):
        yield path
        return
    path = path.resolve()
    draft = path.with_name(f".{uuid.uuid4().hex[:12]}.tmp")
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def text_output(path: PathLike | None) -> Iterator[IO[str]]:
    """A UTF-8 file, or standard output if there is no path."""
    if path is None or str(path) in ("-", "/dev/stdout"):
        yield sys.stdout
        return
    with replacing(Path(path)) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        yield file


def write_lines(path: PathLike | None, lines: Iterable[object]) -> None:
    with text_output(path) as file:
        for line in lines:
            file.write(f"{line}\n")


def write_json(path: Path, value: Any) -> None:
    write_lines(path, [json.dumps(value, ensure_ascii=False, indent=1)])


def copy_file(source: Path, target: Path) -> None:
    with replacing(target) as draft:
        shutil.copyfile(source, draft)


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fingerprint(*parts: object) -> str:
    """A short name for the work that these data and settings define."""
    return hashlib.sha256(json.dumps(parts, default=str, sort_keys=True).encode()).hexdigest()[:16]
